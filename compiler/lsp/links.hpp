// Which names in a file and its imports mean the same thing, by their syntax and by what evaluating them shows.
#pragma once

#include "lsp/analysis.hpp"

namespace hlsc::lsp {

/// From each name to the declarations that it refers to: several, where it is evaluated for several funcs. A name that
/// a directive gives to a loop is declared where it is first written.
using Links = std::map<Span, std::set<Span>>;

Links find_links(Analysis& analysis);

/// What `name` refers to, or itself if it is a declaration. Empty if it is neither.
std::set<Span> declarations_of(Span name, const Links& links, const Names& names);

} // namespace hlsc::lsp
