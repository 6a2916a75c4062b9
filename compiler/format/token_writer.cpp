#include "format/token_writer.hpp"

#include <algorithm>
#include <utility>

namespace hlsc::formatting {
namespace {

bool is_closer(std::string_view token) { return token == ")" || token == "]" || token == "}"; }

size_t line_endings(std::string_view text) {
    return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

} // namespace

TokenWriter::TokenWriter(const ast::File& tree, std::string_view source, Layout& layout)
    : tree_(tree), source_(source), layout_(layout), closers_(tree.tokens.size()) {
    std::vector<size_t> open;
    for (size_t i = 0; i < closers_.size(); ++i) {
        const std::string_view token = text_of(i);
        if (token == "(" || token == "[" || token == "{") open.push_back(i);
        if (!is_closer(token)) continue;
        closers_[open.back()] = i;
        open.pop_back();
    }
}

std::string_view TokenWriter::text_of(size_t token) const {
    return source_.substr(tree_.tokens[token].begin, tree_.tokens[token].end - tree_.tokens[token].begin);
}

bool TokenWriter::next_starts_a_line() const {
    return line_endings(source_.substr(gap_start(), tree_.tokens[next_].begin - gap_start())) > 0;
}

bool TokenWriter::ends_in_open_list(Span span) const {
    constexpr size_t most = 4;
    const size_t last = std::ranges::lower_bound(tree_.tokens, span.end, {}, &Span::end) - tree_.tokens.begin();
    size_t count = 0;
    while (count < most && is_closer(text_of(last - count))) ++count;
    return text_of(last - count) == ",";
}

std::vector<std::vector<std::string_view>> TokenWriter::take_comments() {
    std::vector<std::vector<std::string_view>> lines(1);
    uint32_t at = gap_start();
    const auto skip_to = [&](uint32_t offset) {
        lines.resize(lines.size() + std::min<size_t>(line_endings(source_.substr(at, offset - at)), 2));
    };
    const uint32_t end = tree_.tokens[next_].begin;
    for (; next_comment_ < tree_.comments.size() && tree_.comments[next_comment_].span.begin < end; ++next_comment_) {
        const ast::Comment& comment = tree_.comments[next_comment_];
        skip_to(comment.span.begin);
        lines.back().push_back(comment.text.substr(0, comment.text.find_last_not_of(" \t") + 1));
        at = comment.span.end;
    }
    skip_to(end);
    if (next().empty() && !lines.back().empty()) lines.emplace_back();
    return lines;
}

void TokenWriter::separate(Break place, Blanks blanks) {
    if (std::exchange(is_separated_, true)) return;
    std::vector<std::vector<std::string_view>> lines = take_comments();
    // Before punctuation, a comment is about what it follows.
    if (lines.size() == 1 && !lines[0].empty() && (is_closer(next()) || next() == "," || next() == ";")) {
        for (const std::string_view comment : std::exchange(lines[0], {})) {
            layout_.add_remark(" ");
            layout_.add_remark(comment);
        }
        place.is_spaced = next() == "}";
    }
    const Break before_token{Break::Kind::Forced, false, place.indent};
    const Break before_comment{Break::Kind::Forced, false, is_closer(next()) ? step : place.indent};

    bool is_first = true;
    bool follows_blank = false;
    const auto start_line = [&](Break line, bool keeps_blank) {
        if (std::exchange(is_first, false)) {
            if (next_ == 0) return;
            follows_blank = follows_blank || blanks.first == Blanks::First::Added;
            keeps_blank = blanks.first != Blanks::First::None;
        }
        if (follows_blank && keeps_blank) layout_.add(line);
        layout_.add(line);
    };
    for (size_t i = 0; i + 1 < lines.size(); ++i) {
        const bool trails_code = i == 0 && next_ > 0;
        if (!lines[i].empty()) place.kind = Break::Kind::Forced;
        if (!lines[i].empty() && !trails_code) start_line(before_comment, blanks.keeps_inner);
        for (size_t k = 0; k < lines[i].size(); ++k) {
            if (trails_code || k > 0) layout_.add_remark(" ");
            layout_.add_remark(lines[i][k]);
        }
        follows_blank = lines[i].empty() && !trails_code;
    }

    if (place.kind != Break::Kind::Forced)
        layout_.add(place);
    else if (is_first && next_ > 0 && (next().empty() || is_closer(next())))
        layout_.add(before_token); // no blank line ends a block or a file
    else
        start_line(before_token, blanks.keeps_last);
    // A comment that has code after it on its line stays with that code.
    for (const std::string_view comment : lines.back()) {
        layout_.add(comment);
        layout_.add(" ");
    }
}

void TokenWriter::write() {
    separate({});
    layout_.add(text_of(next_++));
    is_separated_ = false;
}

} // namespace hlsc::formatting
