#include "lsp/cursor.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::lsp {

Cursor::Cursor(const std::string& text, uint32_t offset)
    : text_(text), tokens_(text), word_(word_around(text, offset)) {
    next_ = tokens_.from(word_.begin);
    const bool is_in_statement = next_ > 0 && !tokens_.ends_statement(next_ - 1);
    first_ = tokens_.start_by_indentation(word_.begin == word_.end && is_in_statement ? next_ - 1 : next_);
    for (size_t token = tokens_.statement_start(next_); token < first_; ++token) // an unfinished one before it
        text_.replace(tokens_.span(token).begin, tokens_[token].size(), tokens_[token].size(), ' ');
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

bool Cursor::is_in_algorithm() const {
    for (size_t token = next_; token-- > 0;)
        if (tokens_[token] == "algorithm" || tokens_[token] == "schedule" ||
            (tokens_[token] == "fn" && (token == 0 || text_[tokens_.span(token).begin - 1] == '\n')))
            return tokens_[token] == "algorithm";
    return false;
}

std::vector<std::string> Cursor::dimensions_of(std::string_view buffer) const {
    std::vector<std::string> names;
    size_t token = next_;
    while (token > 0 && (tokens_[token] != buffer || tokens_[token + 1] != ":" || tokens_[token + 3] != "[")) --token;
    size_t depth = 0;
    for (token += 3; token > 3 && token + 1 < next_ && (depth > 0 || names.empty()); ++token) {
        if (tokens_[token] == "[" || tokens_[token] == "(") ++depth;
        if (tokens_[token] == "]" || tokens_[token] == ")") --depth;
        if (depth == 1 && (tokens_[token] == "[" || tokens_[token] == ",") && is_word_character(tokens_[token + 1][0]))
            names.emplace_back(tokens_[token + 1]);
    }
    return names;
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
        } else if (text == "(" && depth == 0 && tokens_[token - 1] == "choose") {
            call = {};
        } else if ((text == "(" || text == "[") && depth-- == 0) {
            call.name = tokens_.span(token - 1);
            call.first.begin = tokens_.span(token).end;
            return text == "(" && tokens_[token - 2] == "." ? std::optional(call) : std::nullopt;
        }
    }
    return std::nullopt;
}

std::string Cursor::finished(uint32_t cut, std::string_view ending) const {
    std::string closers;
    for (size_t token = first_; token < tokens_.from(cut); ++token) {
        if (tokens_[token] == "(" || tokens_[token] == "[") closers += tokens_[token] == "(" ? ')' : ']';
        if ((tokens_[token] == ")" || tokens_[token] == "]") && !closers.empty()) closers.pop_back();
    }
    std::ranges::reverse(closers);

    size_t rest = tokens_.from(word_.end);
    while (continues(rest)) ++rest;
    const std::string_view end = tokens_[rest] == "{" || tokens_[rest] == ";" ? "" : ";";
    return fmt::format("{}{}{}{}\n{}", text_.substr(0, cut), ending, closers, end,
                       text_.substr(tokens_.span(rest).begin));
}

std::optional<std::string> Cursor::replaced(const Call& call, std::string_view ending) const {
    size_t depth = 0;
    for (size_t token = tokens_.from(call.name.end); token <= next_ || continues(token); ++token) {
        if (tokens_[token] == "(") ++depth;
        if (tokens_[token] == ")" && --depth == 0)
            return fmt::format("{}{}{}", text_.substr(0, call.name.begin), ending,
                               text_.substr(tokens_.span(token).end));
    }
    return std::nullopt;
}

bool Cursor::continues(size_t token) const {
    return !tokens_.ends_statement(token) && (!tokens_.starts_line(token) || !is_word_character(tokens_[token][0]));
}

} // namespace hlsc::lsp
