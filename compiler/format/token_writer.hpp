// Copies a file's tokens into a Layout, one by one, with the comments between them.
#pragma once

#include "format/layout.hpp"
#include "syntax/ast.hpp"

namespace hlsc::formatting {

/// Where blank lines may stand around the comments before a token.
struct Blanks {
    enum class First : uint8_t { None, Kept, Added };

    First first = First::None; ///< after the token before
    bool keeps_inner = false;  ///< between comments
    bool keeps_last = false;   ///< between the comments and the token
};

class TokenWriter {
public:
    TokenWriter(const ast::File& tree, std::string_view source, Layout& layout);

    /// The text of the token that is to be written next.
    std::string_view next() const { return text_of(next_); }
    bool next_starts_a_line() const;
    /// Whether the list that the next token opens has a comma after its last item.
    bool list_ends_in_comma() const { return text_of(closers_[next_] - 1) == ","; }
    /// Whether `span` ends with such a list, or with brackets around one.
    bool ends_in_open_list(Span span) const;

    /// Says what comes before the next token, unless that has been said. A comment that ends a line forces the break.
    void separate(Break place, Blanks blanks = {});
    void write();

private:
    /// The comments on each line from the last token to the next.
    std::vector<std::vector<std::string_view>> take_comments();
    std::string_view text_of(size_t token) const;
    uint32_t gap_start() const { return next_ == 0 ? 0 : tree_.tokens[next_ - 1].end; }

    const ast::File& tree_;
    std::string_view source_;
    Layout& layout_;
    std::vector<size_t> closers_; ///< by the token that opens a bracket
    size_t next_ = 0;
    size_t next_comment_ = 0;
    bool is_separated_ = false;
};

} // namespace hlsc::formatting
