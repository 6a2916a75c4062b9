#include "lsp/cursor.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::lsp {

Cursor::Cursor(const std::string& text, uint32_t offset)
    : text_(text), tokens_(text), word_(word_around(text, offset)) {
    next_ = tokens_.from(word_.begin);
    first_ = tokens_.statement_start(next_);
}

bool Cursor::is_in_comment_or_string() const {
    const auto holds_word = [&](const ast::Comment& comment) {
        return comment.span.begin < word_.begin &&
               word_.end + (comment.text.starts_with("//") ? 0 : 1) <= comment.span.end;
    };
    return std::ranges::any_of(tokens_.tree().comments, holds_word) ||
           (next_ > 0 && tokens_[next_ - 1].starts_with('"') && tokens_.span(next_ - 1).end >= word_.end);
}

bool Cursor::is_at_top_level() const {
    size_t depth = 0;
    for (size_t token = 0; token < next_; ++token) {
        if (tokens_[token] == "{") ++depth;
        if (tokens_[token] == "}" && depth > 0) --depth;
    }
    return depth == 0;
}

std::optional<Cursor::Call> Cursor::member_call() const {
    if (before() != "(" && before() != ",") return std::nullopt;
    Call call{};
    size_t depth = 0;
    for (size_t token = next_; token-- > first_ + 2;) {
        const std::string_view text = tokens_[token];
        if (text == ")" || text == "]") {
            ++depth;
        } else if (text == "," && depth == 0) {
            ++call.argument;
            call.first.end = tokens_.span(token).begin;
        } else if ((text == "(" || text == "[") && depth-- == 0) {
            call.name = tokens_.span(token - 1);
            call.first.begin = tokens_.span(token).end;
            return text == "(" && tokens_[token - 2] == "." ? std::optional(call) : std::nullopt;
        }
    }
    return std::nullopt;
}

std::string Cursor::finished(uint32_t cut, std::string_view ending, std::string_view more) const {
    std::string closers;
    for (size_t token = first_; token < tokens_.from(cut); ++token) {
        if (tokens_[token] == "(" || tokens_[token] == "[") closers += tokens_[token] == "(" ? ')' : ']';
        if ((tokens_[token] == ")" || tokens_[token] == "]") && !closers.empty()) closers.pop_back();
    }
    std::ranges::reverse(closers);

    // The next line is another statement unless it starts as a continuation does.
    const auto continues = [&](size_t token) {
        return !tokens_.starts_line(token) || !is_word_character(tokens_[token][0]);
    };
    size_t rest = tokens_.from(word_.end);
    while (!tokens_.ends_statement(rest) && continues(rest)) ++rest;
    const std::string_view end = tokens_[rest] == "{" || tokens_[rest] == ";" ? "" : ";";
    return fmt::format("{}{}{}{}{}\n{}", text_.substr(0, cut), ending, closers, more, end,
                       text_.substr(tokens_.span(rest).begin));
}

} // namespace hlsc::lsp
