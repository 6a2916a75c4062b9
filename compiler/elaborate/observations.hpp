// What evaluation learns of the names in the user's files, for an editor to show.
#pragma once

#include "ir/pipeline.hpp"

#include <map>
#include <set>

namespace hlsc {

/// The values that one declaration or member had: several, in a `for` or a fn. Only the first few are kept.
struct Observed {
    std::vector<std::string> types;             ///< as `u8`, `i32 = 3` or `u8[x, y]`
    std::vector<std::pair<Span, FuncId>> funcs; ///< each with the name of its algorithm
};

/// What may follow a dot.
struct Members {
    std::vector<std::string> funcs, ranges, values;
    bool takes_directives = false;
};

/// By the spans of names.
struct Observations {
    std::map<Span, Observed> declared;
    std::map<Span, std::set<Span>> declarations_used;
    std::map<Span, Members> members;
};

} // namespace hlsc
