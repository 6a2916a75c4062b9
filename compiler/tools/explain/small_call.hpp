// A call that the simulator can run in a moment.
#pragma once

#include "tools/arguments.hpp"
#include "tools/compile.hpp"

namespace hlsc {

/// What is given, and for the rest a few whole tiles of seeded data. Throws UsageError if a scalar has no value.
Arguments small_call(const Algorithm& algorithm, const std::vector<Given>& given);

} // namespace hlsc
