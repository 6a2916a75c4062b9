// Where each func is computed and stored.
#pragma once

#include "schedule/schedule.hpp"

namespace hlsc {

/// The loops around a point in the program, outermost first.
using Path = std::vector<Site>;

/// The last directive of each kind that was written for a func, or null.
struct WrittenPlacement {
    const Directive* compute = nullptr;
    const Directive* store = nullptr;
    const Directive* hoist = nullptr;
};

/// Puts each stored func into its loops, and returns by FuncId the paths to where it is computed. Empty if an error was
/// reported.
std::vector<std::set<Path>> place_funcs(Schedule& schedule, std::span<const WrittenPlacement> written,
                                        Variables& variables, Diagnostics& diagnostics);

} // namespace hlsc
