// From an algorithm and its schedule to loops over buffers.
#pragma once

#include "schedule/new_funcs.hpp"

namespace hlsc {

struct Lowered;

/// Applies `directives`, checks that they are legal, and runs every pass. Null if an error was reported. The result
/// refers to `algorithm` and `directives`.
std::shared_ptr<const Lowered> lower(const Extended& algorithm, const std::vector<Directive>& directives,
                                     const Target& target, Diagnostics& diagnostics);

/// Whether texture units do some of its filtering, with their coarse weights.
bool filters_in_hardware(const Lowered& lowered);

/// The loop nest, as `-emit loops` writes it.
std::string to_string(const Lowered& lowered);

} // namespace hlsc
