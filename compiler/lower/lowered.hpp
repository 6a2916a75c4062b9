// A pipeline as statements, ready for code generation.
#pragma once

#include "lower/lower.hpp"
#include "lower/stmt.hpp"

#include <algorithm>

namespace hlsc {

/// How a tile was fitted to its accesses, and how it is filled.
struct TileFacts {
    struct Dimension {
        Expr lowest;    ///< the first point that is stored
        int64_t size;   ///< the most points, or INT64_MAX
        int64_t stride; ///< the points are `shift + k * stride`
        Expr shift;
    };
    std::vector<Dimension> dimensions;
    std::vector<Expr> loops; ///< the variables of those that are around its copy, outermost first
    int64_t skew = 0, copies = 1;
    bool writes_back = false;
    int64_t threads = 0; ///< that share the copy, or 0 if it is one thread's or task's own
    int64_t width = 1;   ///< the elements that one of them moves at once, where the source is aligned
    bool is_async = false;
    /// For each stored dimension, the width of its panels if the last is filled up with zeros, or else 0.
    std::vector<int64_t> filled;
};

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
    Runner owner = Runner::Host;     ///< who asked for it
    Box region;                      ///< of its func, in terms of the loops around it
    std::optional<TileFacts> tile;
    bool is_table = false; ///< it has a row for each value that depends on one loop alone
    bool holds_overruns =
        false; ///< it is on the chip, and has room for its accesses even if their loops ran to their full lengths
    /// Null, or a Var that kernels may use: how many elements past a widest access the one at coordinate 0 lies. It is
    /// at least one access if the rows differ in that.
    Expr phase;

    /// The dimension whose elements are adjacent. A parameter that has none gives its rank.
    size_t dense_dimension() const {
        return parameter != nullptr ? std::ranges::find(strides, 1) - strides.begin() : 0;
    }
};

struct Lowered {
    const Pipeline& pipeline;
    const Bounds& bounds;
    Target target;
    std::vector<Buffer> buffers; ///< by BufferId; the buffer parameters come first, in order
    Block body;
    std::vector<Lowered> variants; ///< the same for other strides of the parameters
    Block outline;                 ///< for people: the body once its storage is sized, while every loop is still a loop

    Graph& graph() const { return *pipeline.graph; }
    /// A buffer for one thread's or task's working values.
    BufferId add_temporary(std::string name, Type type) {
        const auto id = static_cast<BufferId>(buffers.size());
        buffers.push_back({.name = std::move(name), .type = type, .first = id});
        return id;
    }
};

} // namespace hlsc
