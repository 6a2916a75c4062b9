// What a directive could name, found by trying it on the rest of the schedule.
#pragma once

#include "lsp/stand_in.hpp"

namespace hlsc::lsp {

/// The loops that the subject of directive number `at` has there, innermost first. By default, after all of them.
std::vector<std::string> loops_at(const Algorithm& algorithm, const Target& target, FuncRef subject,
                                  size_t at = SIZE_MAX);

/// The same for the dimensions of its storage.
std::vector<std::string> dimensions_at(const Algorithm& algorithm, FuncId subject, size_t at);

struct Place {
    std::string host, loop; ///< as a schedule spells them
};

/// The places that the compiler accepts if every instance of the stand-in becomes a `kind(host, loop)`, the nearest
/// first.
std::vector<Place> legal_places(const StandIn& stand_in, DirectiveKind kind);

} // namespace hlsc::lsp
