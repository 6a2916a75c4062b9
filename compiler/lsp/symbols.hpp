// Every place in a workspace that spells one name, and changing them all.
#pragma once

#include "lsp/links.hpp"

namespace hlsc::lsp {

/// The spans of a Symbol are in its own `sources`, which hold only the files that it occurs in.
struct Symbol {
    Sources sources;
    std::set<Span> occurrences;
    std::set<Span> declarations; ///< those of the occurrences that are
    size_t errors = 0;           ///< in the files that were compiled to find them
    bool is_extern = false;
    std::optional<Span> out_of_view; ///< the same word, in a statement of theirs that could not be read
    std::optional<Span> unevaluated; ///< the same word, where only evaluation could tell whether it is this symbol
};

/// What the word at `offset` names. It has no occurrences if that is nothing.
Symbol find_symbol(const Workspace& workspace, const std::string& path, uint32_t offset);

/// Throws a message for the user unless each occurrence can become `name`, with no change to what anything means.
void check_rename(const Workspace& workspace, const Symbol& symbol, const std::string& name);

} // namespace hlsc::lsp
