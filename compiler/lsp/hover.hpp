// What to say of the name under the pointer.
#pragma once

#include "lsp/analysis.hpp"

namespace hlsc::lsp {

/// As Markdown. Empty if there is nothing to say.
std::string hover_text(Analysis& analysis, Span name);

/// A declaration as it was written, on one line and without its body.
std::string heading_of(const Declaration& declaration, const Analysis& analysis);

} // namespace hlsc::lsp
