// `stage`: a wrapper that is placed by its arguments, for everything that runs in one loop.
#pragma once

#include "schedule/schedule.hpp"

namespace hlsc {

/// The stage's consumer, and the funcs that `directives` put inside the loop that it names.
std::vector<FuncRef> readers_of_stage(const Extended& algorithm, std::span<const Directive> directives,
                                      const Directive& stage);

/// How many of the nest's loops are around a tile that is only read, when `stage` names the one at `position`.
size_t depth_of_stage(const Nest& nest, size_t position, const Directive& stage);

/// Reports a directive on a stage that would say again what the stage's arguments say.
bool suits_stage(const Directive& directive, const Directive& stage, const Func& staged, Diagnostics& diagnostics);

/// Adds a stage that writes back to the nests of its update.
void place_written_tile(Schedule& schedule, const Directive& stage, Diagnostics& diagnostics);

} // namespace hlsc
