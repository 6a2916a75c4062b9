// The compiler's diagnostics as an editor shows them: in the open file, and with edits that are ready to apply.
#pragma once

#include "lsp/analysis.hpp"

namespace hlsc::lsp {

struct QuickFix {
    std::string title;
    Edit edit;
};

struct Problem {
    Severity severity;
    std::string_view code;
    Span span; ///< in the main file
    std::string message;
    std::vector<Note> notes;
    std::vector<QuickFix> fixes;
};

/// The syntax errors, or if there are none, what compiling under each schedule reports. It asks `is_outdated` before
/// each compile, and gives nothing if that holds. Asked again, it goes on from there.
std::optional<std::vector<Problem>> find_problems(Analysis& analysis, const std::function<bool()>& is_outdated);

} // namespace hlsc::lsp
