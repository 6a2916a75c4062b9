// The strides of the caller's buffers that code is compiled for.
#pragma once

#include "lower/lowered.hpp"

namespace hlsc {

/// The parameters' buffers, once for each copy of the code. Any call can be copied into the first layout. The others
/// are those that `specialize` names, and those that `stride` asks for but not every region fits. Empty if an error was
/// reported.
std::vector<std::vector<Buffer>> layouts_to_compile(const Extended& algorithm, const Schedule& schedule,
                                                    Diagnostics& diagnostics);

/// The value of each stride that the code assumes.
ExprMap known_strides(const Lowered& lowered);

} // namespace hlsc
