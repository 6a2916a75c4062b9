// The parts of the pass that makes tiles. tiles.cpp puts them in order.
#pragma once

#include "lower/layout.hpp"
#include "lower/loop_kinds.hpp"

namespace hlsc {

// tile_groups.cpp

/// Splits each Tile that is read in places far apart into one for each group of nearby references.
void group_references(Block& block, Lowered& lowered);

// tile_depth.cpp

/// The Tiles that `block` holds directly or under conditions, which they take over.
std::vector<Tile> tiles_in(const Block& block);
void remove_tile(Block& block, const Tile& tile);
/// A buffer that the tile is copied from, and that `block` allocates or writes.
std::optional<BufferId> changing_source(const Tile& tile, const Block& block);
/// Moves each Tile out of the loops that it does not depend on, as far as its owner stays the same.
void hoist_tiles(Block& block, const Schedule& schedule);

// cooperation.cpp

/// Cuts thread loops apart at each of the block's Tiles inside them, which then covers what all the threads need.
void free_tiles_from_threads(Kernel& kernel, const Lowered& lowered, const Schedule& schedule,
                             Diagnostics& diagnostics);

// tile_layout.cpp

/// The layout with the fewest gaps for the accesses in `uses`.
Layout fit_layout(const Tile& tile, std::span<Stmt> uses, const Schedule& schedule, Diagnostics& diagnostics);

// skew.cpp

/// Pads the rows of an allocation for the accesses in `uses`, and returns by how much if that is a constant.
int64_t pick_skew(Allocate& allocate, std::span<Stmt> uses, const Lowered& lowered);

// copies.cpp and block_copies.cpp

/// The points of a tile, by their numbers from 0 along each dimension.
class TilePoints {
public:
    /// `slot` says which copy of the tile, and is null if there is only one.
    TilePoints(const Tile& tile, const Layout& layout, Expr slot);

    Expr count(size_t dimension) const { return layout.dimensions[dimension].count_within(tile.box.dims[dimension]); }
    int64_t most(size_t dimension) const { return largest_value_of(count(dimension)); }
    std::vector<Expr> point_at(std::span<const Expr> numbers) const;
    /// Whether the point is not below those that may be copied.
    Expr is_allowed(std::span<const Expr> numbers) const;
    Store store_at(std::span<const Expr> numbers) const;
    /// The dimension along which the first source's elements are adjacent, or else the tile's own.
    size_t dense_dimension(const Lowered& lowered) const;
    /// How many copies of the store may be written out.
    int64_t most_copies(Context context) const;

    const Tile& tile;
    const Layout& layout;

private:
    Expr slot_;
};

/// The copy by one thread or task: vectorized on the host, and unrolled if it fills registers.
Block own_copy(const TilePoints& points, bool unrolls, Context context, TileFacts& facts, const Lowered& lowered);

struct BlockCopy {
    Block fragments; ///< the Allocates of the registers that hold a thread's share meanwhile
    Block start;
    Block finish; ///< empty unless other work is to come between
};

/// The copy by all of a block's threads. It completes `facts`, which come with the number of threads, and say whether
/// it may be async.
BlockCopy block_copy(const TilePoints& points, bool is_ahead, Context context, TileFacts& facts, Lowered& lowered);

} // namespace hlsc
