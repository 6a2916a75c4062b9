// `compute_with`: independent definitions that share their outer loops.
#pragma once

#include "schedule/placement.hpp"

namespace hlsc {

/// Gives every loop its site and every func its steps, and brings merged funcs together in the schedule's order. False
/// if an error was reported.
bool merge_nests(const Pipeline& pipeline, Schedule& schedule, std::span<const Directive* const> merges,
                 Diagnostics& diagnostics);

/// Whether merged funcs are computed in the same places.
bool check_merged_places(const Schedule& schedule, std::span<const Directive* const> merges,
                         std::span<const std::set<Path>> paths, Diagnostics& diagnostics);

/// Once funcs are placed, completes each loop's contents, and copies them to the nests that share the loop.
void share_contents(Schedule& schedule);

} // namespace hlsc
