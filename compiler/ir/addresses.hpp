// Bounds inference rounds as an exact program does, so its regions hold only for coordinates that are rounded so too.
#pragma once

#include "ir/pipeline.hpp"

namespace hlsc {

/// Takes `approx` off each operation that a region may depend on: those under a coordinate, a loop's range, a
/// `require` or a condition that compares integers, and those of the pure funcs that any of these call.
void keep_addresses_exact(Pipeline& pipeline);

} // namespace hlsc
