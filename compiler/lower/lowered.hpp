// A pipeline as statements, ready for code generation.
#pragma once

#include "lower/lower.hpp"
#include "lower/stmt.hpp"

namespace hlsc {

/// The memory of one parameter, or of one element of a func's value at one place in the loops.
struct Buffer {
    std::string name;
    Type type;
    FuncId func = 0;
    BufferId first = 0; ///< the one for the first element of its tuple, which has the same coordinates
    /// A parameter's coordinates are its func's own, not counted from 0.
    const Parameter* parameter = nullptr;
    std::vector<int64_t> strides; ///< of a parameter: what the code assumes, or 0 for any
    int64_t alignment = 0; ///< of a parameter: the bytes that its first element and its other strides are multiples of
    bool is_merged_in_words = false; ///< the GPU's atomics touch the whole 32-bit word around each element
    uint32_t sides = 0;              ///< the Side values that touch it, or-ed together
};

struct Lowered {
    const Pipeline& pipeline;
    const Bounds& bounds;
    Target target;
    std::vector<Buffer> buffers; ///< by BufferId; the buffer parameters come first, in order
    Block body;
    std::vector<Lowered> variants; ///< the same for other strides of the parameters

    Graph& graph() const { return *pipeline.graph; }
    /// A buffer for one thread's or task's working values.
    BufferId add_temporary(std::string name, Type type) {
        const auto id = static_cast<BufferId>(buffers.size());
        buffers.push_back({.name = std::move(name), .type = type, .first = id});
        return id;
    }
};

} // namespace hlsc
