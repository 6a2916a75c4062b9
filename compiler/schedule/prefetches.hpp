// Which prefetches make sense.
#pragma once

#include "schedule/placement.hpp"

namespace hlsc {

/// `paths` has, by FuncId, the places where each func is computed. An update silently drops an inherited prefetch that
/// makes no sense for it.
void check_prefetches(const Pipeline& pipeline, Schedule& schedule, std::span<const std::set<Path>> paths,
                      Diagnostics& diagnostics);

} // namespace hlsc
