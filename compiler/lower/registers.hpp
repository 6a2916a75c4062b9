// Storage of a block or a warp that is kept in its threads' registers, each point with the thread that computes it.
#pragma once

#include "lower/lowered.hpp"

namespace hlsc {

struct Obstacle {
    std::string reason;
    std::optional<Span> access;
    std::string fix = "write store_in(shared), or give it and its consumers the same thread loops";
};

/// Gives each thread its part of a tuple of buffers that `block` allocates, or else changes nothing and says why.
/// Unless the schedule `insists`, the part must be small.
std::optional<Obstacle> move_to_registers(Block& block, const std::set<BufferId>& tuple, bool insists,
                                          Lowered& lowered);

} // namespace hlsc
