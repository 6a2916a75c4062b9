// The declarations of a file, as a tree.
#pragma once

#include "lsp/analysis.hpp"

namespace hlsc::lsp {

struct Heading {
    std::optional<Declaration::Kind> kind; ///< none for a schedule
    std::string name, detail;
    Span whole, name_span;
    std::vector<Heading> inside;
};

std::vector<Heading> outline(Analysis& analysis);

} // namespace hlsc::lsp
