// What may be written at a place in a text.
#pragma once

#include "lsp/workspace.hpp"

namespace hlsc::lsp {

struct Completion {
    enum class Kind : uint8_t { Keyword, Type, Module, Fn, Func, Constant, Value, Directive, Loop, Place };

    Kind kind;
    std::string text, detail;
    std::string documentation; ///< as Markdown
};

/// The likeliest come first. Each is for the whole word around `offset`. If it was only punctuation that asked, a list
/// of all names would be in the way, and is left out.
std::vector<Completion> complete(const Workspace& workspace, const std::string& path, uint32_t offset,
                                 bool is_by_punctuation);

} // namespace hlsc::lsp
