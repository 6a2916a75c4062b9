// Which orders of an update's steps give its result.
#pragma once

#include "schedule/nest.hpp"

namespace hlsc {

/// Whether the nest neither reorders steps whose order matters, nor runs steps at once that may touch one element. If
/// it does, reports that. Under `atomic`, it marks the loops whose steps collide instead.
bool keeps_result(const Func& func, FuncId id, Nest& nest, Diagnostics& diagnostics);

/// Whether the axes in `required`, innermost first, are still visited in that order after the nest's directives.
bool keeps_order(const Nest& nest, std::vector<AxisId> required);

} // namespace hlsc
