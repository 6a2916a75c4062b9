// Where a func's points lie in its buffers.
#pragma once

#include "arith/algebra.hpp"
#include "lower/lowered.hpp"

namespace hlsc {

struct Layout {
    struct Dimension {
        Lattice points;
        Expr origin;      ///< the number, along `points`, of the first one that is stored; null for a parameter
        int64_t fold = 0; ///< if not 0, only this many are kept, each in the place of an earlier one
        Expr offset;      ///< if not null, it is added to the shift of `points`

        Expr number_of(Expr coordinate) const;
        Expr point_at(Expr number) const;
        /// The number of the first point that is at least `coordinate`.
        Expr first_from(Expr coordinate) const { return number_of(coordinate + (points.stride - 1)); }
        Expr count_within(const Interval& range) const { return number_of(range.max) - first_from(range.min) + 1; }
    };
    std::vector<BufferId> buffers; ///< one for each element of a tuple
    std::vector<Dimension> dimensions;
    std::vector<StorageAxis> axes; ///< the buffers' own dimensions
    int64_t skew = 0;              ///< the elements that follow each row

    /// The buffers' coordinates of a point.
    std::vector<Expr> locate(std::span<const Expr> point) const;
    /// The buffers' extents, if they were to hold `box`.
    std::vector<Expr> extents_for(const Box& box) const;
};

/// The buffers' coordinates are the func's own.
Layout plain_layout(const Func& func, std::vector<BufferId> buffers);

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

/// One for each element of the func's value.
std::vector<BufferId> add_buffers(Lowered& lowered, FuncId func, Runner owner);

/// The Allocates of the layout's buffers, for `box`, which lies within `whole`.
Block allocate(Lowered& lowered, const Layout& layout, const Box& box, const Box& whole, const Directive* store_in);

/// Makes the extents the same in every iteration of the loops around the Allocate.
void bound_extents(Allocate& allocate);

/// Makes a thread's or a warp's allocation the block's, with a slot for each iteration of `threads`, which are the
/// loops around it, innermost first.
void give_slots(Allocate& allocate, std::span<const For* const> threads);
/// Sends the accesses to such buffers to their slots.
void use_slots(Block& block, const std::set<BufferId>& buffers, std::span<const For* const> threads);

/// Adds a Free after the last use of each buffer that the block itself allocates and does not yet free.
void free_after_last_use(Block& block);

} // namespace hlsc
