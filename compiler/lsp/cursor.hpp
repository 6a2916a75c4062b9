// What is being typed at a place in a text, told from the tokens before it.
#pragma once

#include "lsp/tokens.hpp"

namespace hlsc::lsp {

class Cursor {
public:
    Cursor(const std::string& text, uint32_t offset);

    /// The word that the cursor is in or after, which may be empty.
    Span word() const { return word_; }
    bool is_in_comment_or_string() const;
    /// The token that is `count` before the word, in its statement.
    std::string_view before(size_t count = 1) const { return next_ >= first_ + count ? tokens_[next_ - count] : ""; }
    std::string_view first_of_statement() const { return first_ < next_ ? tokens_[first_] : ""; }
    std::string_view after() const { return tokens_[tokens_.from(word_.end)]; }
    /// Whether no block is open.
    bool is_at_top_level() const;

    /// `.name(first, ..., ` before the word.
    struct Call {
        Span name;
        size_t argument; ///< the number of the one that the word starts
        Span first;      ///< if that is not 0
    };
    std::optional<Call> member_call() const;

    /// The text with the statement cut at `cut` and finished there by `ending`, the brackets that are open, and `more`.
    std::string finished(uint32_t cut, std::string_view ending, std::string_view more = "") const;

private:
    std::string text_;
    Tokens tokens_;
    Span word_;
    size_t first_, next_; ///< the tokens that start the statement and the word
};

} // namespace hlsc::lsp
