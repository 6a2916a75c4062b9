#include "lsp/tokens.hpp"

#include "syntax/parse.hpp"

#include <algorithm>
#include <cctype>

namespace hlsc::lsp {

Tokens::Tokens(std::string text) { tree_ = parse(sources_.add({"", std::move(text)}), sources_, errors_); }

Span Tokens::span(size_t token) const {
    const auto end = static_cast<uint32_t>(sources_[0].text.size());
    return token < tree_->tokens.size() ? tree_->tokens[token] : Span{0, end, end};
}

size_t Tokens::from(uint32_t offset) const {
    return std::ranges::lower_bound(tree_->tokens, offset, {}, &Span::begin) - tree_->tokens.begin();
}

bool Tokens::starts_line(size_t token) const {
    return token == 0 || sources_.line_of(span(token)) != sources_.line_of(span(token - 1));
}

bool Tokens::ends_statement(size_t token) const {
    const std::string_view text = (*this)[token];
    return text.empty() || text == ";" || text == "{" || text == "}";
}

size_t Tokens::statement_start(size_t token) const {
    while (token > 0 && !ends_statement(token - 1)) --token;
    return token;
}

size_t Tokens::start_by_indentation(size_t token) const {
    const size_t first = statement_start(token);
    const auto column = [&](size_t at) { return span(at).begin - sources_.line_of(span(at)).begin; };
    while (token > first && !(starts_line(token) && !(*this)[token].empty() && is_word_character((*this)[token][0]) &&
                              column(token) <= column(first)))
        --token;
    return token;
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

Span word_around(std::string_view text, uint32_t offset) {
    Span word{0, offset, offset};
    while (word.begin > 0 && is_word_character(text[word.begin - 1])) --word.begin;
    while (word.end < text.size() && is_word_character(text[word.end])) ++word.end;
    return word;
}

} // namespace hlsc::lsp
