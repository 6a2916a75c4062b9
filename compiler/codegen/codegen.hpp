// Machine code from lowered pipelines. Nothing outside this folder includes LLVM.
#pragma once

#include "lower/lower.hpp"

#include <hls/metadata.h>

namespace hlsc {

/// The target for an `-arch` value (`native`, `x86-64-v3`, `x86-64-v4` or `aarch64`), if it is one.
std::optional<Target> find_target(Device device, const std::string& arch);

/// This machine's processor, as LLVM names it, then a comma before each of its features.
std::string host_processor();
/// For what that gave, here or on another machine of this architecture.
Target target_for(Device device, const std::string& processor);

/// Whether this machine's own linker takes objects for `target`.
bool links_here(const Target& target);
/// Whether this processor can run code for `target`.
bool runs_here(const Target& target);

struct CodeRequest {
    bool object = false;
    bool assembly = false;
    bool llvm = false;
    bool embeds_kernel_lines = false; ///< for the simulator's reports. `-g` does so too.
    bool declared_ranges = false;     ///< define a DeclaredRanges for each algorithm
};

struct Code {
    std::string object, assembly, llvm; ///< each only if requested
    std::string ptx;                    ///< on `cuda`, always: one module with every kernel for the oldest GPU
};

/// One module for all of `pipelines`. For each algorithm NAME it defines NAME, NAME_with, NAME_bounds and
/// NAME_metadata. Scalars are passed in their C types, and f16 and bf16 as their bits in a uint16_t.
///
/// Neighbours of one name are forms of one algorithm: the first for `target`, and the rest for better machines, the
/// best last.
Code generate_code(const std::vector<const Lowered*>& pipelines, const Sources& sources, const Target& target,
                   CodeRequest request);

/// Takes what an hls_pipeline_t's `check` does. For each dimension of each buffer in turn, it writes the min and the
/// extent that an input must have, or that an output has by default. Where none is declared, the extent is -1.
using DeclaredRanges = void (*)(void** arguments, int64_t* ranges);

/// An object from generate_code, loaded into this process and linked to its runtime.
class LoadedCode {
public:
    /// Throws std::runtime_error if it cannot be linked.
    explicit LoadedCode(const std::string& object);
    LoadedCode(const LoadedCode&) = delete;
    LoadedCode& operator=(const LoadedCode&) = delete;
    ~LoadedCode();

    const hls_metadata_t& metadata(const std::string& algorithm) const;
    DeclaredRanges declared_ranges(const std::string& algorithm) const;

private:
    void* function(const std::string& algorithm, const char* suffix) const;

    struct Session;
    std::unique_ptr<Session> session_;
};

} // namespace hlsc
