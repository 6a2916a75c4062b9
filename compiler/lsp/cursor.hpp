// What is being typed at a place in a text, told from the tokens before it.
#pragma once

#include "lsp/tokens.hpp"

namespace hlsc::lsp {

class Cursor {
public:
    Cursor(const std::string& text, uint32_t offset);

    /// The word that the cursor is in or after, which may be empty.
    Span word() const { return word_; }
    std::string text_of(Span span) const { return text_.substr(span.begin, span.end - span.begin); }
    bool is_in_comment_or_string() const;
    /// The token that is `count` before the word, in its statement.
    std::string_view before(size_t count = 1) const { return next_ >= first_ + count ? tokens_[next_ - count] : ""; }
    std::string_view first_of_statement() const { return first_ < next_ ? tokens_[first_] : ""; }
    std::string_view after() const { return tokens_[tokens_.from(word_.end)]; }
    /// Whether no block is open.
    bool is_at_top_level() const;
    /// Whether the last item to start is an algorithm.
    bool is_in_algorithm() const;
    /// The dimensions of the last parameter of that name.
    std::vector<std::string> dimensions_of(std::string_view buffer) const;

    /// `.name(first, ..., ` before the word, with perhaps a `choose(` after it.
    struct Call {
        Span name;
        size_t argument; ///< the number of the one that the word starts
        Span first;      ///< if that is not 0
    };
    std::optional<Call> member_call() const;

    /// The text with the statement cut at `cut`, and finished there by `ending` and the brackets that are open.
    std::string finished(uint32_t cut, std::string_view ending) const;
    /// The text with `ending` in place of the call, if that is closed.
    std::optional<std::string> replaced(const Call& call, std::string_view ending) const;
    uint32_t statement_offset() const { return std::min(tokens_.span(first_).begin, word_.begin); }

private:
    /// Whether the token is in the statement of the one before it.
    bool continues(size_t token) const;

    std::string text_;
    Tokens tokens_;
    Span word_;
    size_t first_, next_; ///< the tokens that start the statement and the word
};

} // namespace hlsc::lsp
