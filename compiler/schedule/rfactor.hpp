// `rfactor`: an update becomes a partial func with a dimension for one of its loops, and a merge along that dimension.
#pragma once

#include "schedule/new_funcs.hpp"

namespace hlsc {

/// `earlier` are the update's loop directives so far, which both halves keep. False if an error was reported.
bool rfactor(Extended& extended, const Directive& directive, std::span<const Directive* const> earlier,
             const Target& target, Diagnostics& diagnostics);

} // namespace hlsc
