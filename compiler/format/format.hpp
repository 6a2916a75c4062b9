// The formatter. It changes only the white space between tokens.
#pragma once

#include "support/diagnostics.hpp"

#include <optional>

namespace hlsc {

/// The file's text in the one style, or nothing if an error was reported. Call it inside run_with_large_stack.
std::optional<std::string> formatted(uint32_t file, const Sources& sources, Diagnostics& diagnostics);

} // namespace hlsc
