// An algorithm compiled into this process, and arguments in the form that it takes.
#pragma once

#include "codegen/codegen.hpp"
#include "interpret/entry.hpp"
#include "tools/compile.hpp"

#include <hls/runtime.h>

namespace hlsc {

hls_type_t runtime_type(Type type);

/// Describes `arguments`, whose elements must outlive it, to the runtime. Frees any device memory that they gain.
class PackedArguments {
public:
    /// Throws if a stride does not fit a buffer's 32 bits.
    PackedArguments(const Pipeline& pipeline, const Arguments& arguments);
    PackedArguments(const PackedArguments&) = delete;
    PackedArguments& operator=(const PackedArguments&) = delete;
    ~PackedArguments();

    void** pointers() { return pointers_.data(); }
    std::deque<hls_buffer_t>& buffers() { return buffers_; }

private:
    std::deque<uint64_t> scalars_;
    std::deque<std::vector<hls_dimension_t>> dimensions_;
    std::deque<hls_buffer_t> buffers_;
    std::vector<void*> pointers_;
};

struct CallResult {
    int code = 0; ///< an hls_error_t
    std::string message;
};

class Executable {
public:
    /// Throws if this processor cannot run the compilation's target.
    Executable(const Compilation& compilation, const Algorithm& algorithm);

    int call(PackedArguments& arguments) const { return metadata_.call(nullptr, arguments.pointers()); }
    CallResult call(const Arguments& arguments) const;

private:
    const Pipeline& pipeline_;
    LoadedCode code_;
    const hls_metadata_t& metadata_;
};

} // namespace hlsc
