// The schedule that the compiler writes when the program has none for the target.
#pragma once

#include "schedule/new_funcs.hpp"

namespace hlsc {

/// The written directives, and more for the funcs that they leave to the compiler.
std::vector<Directive> complete_schedule(const Program& program, const Extended& algorithm, const Target& target,
                                         Diagnostics& diagnostics);

} // namespace hlsc
