// Where a func's points lie in its buffers.
#pragma once

#include "arith/lattice.hpp"
#include "lower/lowered.hpp"

namespace hlsc {

struct Layout {
    struct Dimension {
        Lattice points;
        Expr origin;      ///< the number, along `points`, of the first one that is stored; null for a parameter
        int64_t fold = 0; ///< if not 0, only this many are kept, each in the place of an earlier one
    };
    std::vector<BufferId> buffers; ///< one for each element of a tuple
    std::vector<Dimension> dimensions;
    std::vector<StorageAxis> axes; ///< the buffers' own dimensions

    /// The buffers' coordinates of a point.
    std::vector<Expr> locate(std::span<const Expr> point) const;
    /// The buffers' extents, if they were to hold `box`.
    std::vector<Expr> extents_for(const Box& box) const;
};

Layout parameter_layout(const Lowered& lowered, BufferId buffer);

/// The first point of the lattice that is at least `coordinate`.
Expr round_up_to(Lattice points, Expr coordinate);

/// A constant bound on an extent, which is a multiple of whatever the extent is.
int64_t largest_value_of(Expr extent);

/// Along one dimension, only the latest `length` coordinates need be kept.
struct Folding {
    size_t dimension;
    int64_t length;
    bool is_worthwhile; ///< if the schedule does not ask for it
};

/// Lays out a func's `points` within `box`, with no buffers yet. Reports a `fold_storage` that is too small.
Layout lay_out(const Func& func, const Storage& storage, std::span<const Lattice> points, const Box& box,
               std::optional<Folding> folding, Diagnostics& diagnostics);

/// Gives the layout its buffers, and returns their Allocates.
Block allocate(Lowered& lowered, FuncId func, Layout& layout, const Box& box, Runner owner, const Directive* store_in);

/// Adds a Free after the last use of each buffer that the block itself allocates and does not yet free.
void free_after_last_use(Block& block);

} // namespace hlsc
