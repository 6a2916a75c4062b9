// A text as tokens, whether or not it parses.
#pragma once

#include "support/diagnostics.hpp"
#include "syntax/ast.hpp"

#include <memory>

namespace hlsc::lsp {

class Tokens {
public:
    explicit Tokens(std::string text);
    Tokens(const Tokens&) = delete;
    Tokens& operator=(const Tokens&) = delete;

    const Diagnostics& errors() const { return errors_; }
    const ast::File& tree() const { return *tree_; }
    /// Past the last token, these give an empty one at the end of the text.
    Span span(size_t token) const;
    std::string_view operator[](size_t token) const { return sources_.text(span(token)); }

    /// The first token that starts at `offset` or later.
    size_t from(uint32_t offset) const;
    bool starts_line(size_t token) const;
    /// Whether it is `;`, a brace or the end.
    bool ends_statement(size_t token) const;
    /// The first token after the last of those before `token`.
    size_t statement_start(size_t token) const;
    /// The same, unless a line since then starts with a word that is not indented further: the last such word.
    size_t start_by_indentation(size_t token) const;

private:
    Sources sources_;
    Diagnostics errors_;
    std::unique_ptr<ast::File> tree_;
};

bool is_word_character(char c);
/// The name, keyword or number that touches `offset` in file 0. Empty if there is none.
Span word_around(std::string_view text, uint32_t offset);

} // namespace hlsc::lsp
