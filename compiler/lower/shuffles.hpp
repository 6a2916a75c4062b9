// Reads of another lane's registers. Every lane must take part in each, so they move out of whatever only some lanes
// run.
#pragma once

#include "lower/lowered.hpp"

namespace hlsc {

/// Buffers that each lane has a part of. A load with one coordinate too many reads the part of that lane.
struct Lent {
    const std::set<BufferId>& buffers;
    std::span<const int64_t> extents;
};

/// False, with the block in no useful state, if some read cannot be moved.
bool make_shuffles(Block& block, const Lent& lent, Lowered& lowered);

/// Makes `count` threads run a thread loop's body, counting from 0, and returns the condition for those that did
/// before.
Expr admit_all_threads(For& loop, int64_t count);

} // namespace hlsc
