#include "format/layout.hpp"

#include "support/source.hpp"

#include <algorithm>
#include <utility>

namespace hlsc::formatting {
namespace {

/// Deeper nesting is not indented further, so the result grows only in proportion to the source.
constexpr int64_t deepest_indent = 80;

int64_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_code_point); }

} // namespace

void Layout::push(Piece piece, int64_t width) {
    piece.start = width_;
    width_ += width;
    pieces_.push_back(piece);
}

void Layout::end_part() {
    if (const size_t earlier = std::exchange(open_.back().second, pieces_.size()); earlier != 0)
        pieces_[earlier].last = pieces_.size();
}

void Layout::add(std::string_view text) { push({.kind = Piece::Kind::Text, .text = text}, width_of(text)); }

void Layout::add_remark(std::string_view text) { push({.kind = Piece::Kind::Text, .text = text}, 0); }

void Layout::add(Break place) {
    if (place.kind == Break::Kind::Never) return add(place.is_spaced ? " " : "");
    end_part();
    push({.kind = Piece::Kind::Break, .place = place},
         place.kind == Break::Kind::Forced ? page_width + 1 : static_cast<int64_t>(place.is_spaced));
}

void Layout::open(Style style) {
    open_.emplace_back(pieces_.size(), 0);
    push({Piece::Kind::Open, style}, 0);
}

void Layout::close() {
    end_part();
    pieces_[open_.back().first].last = pieces_.size();
    open_.pop_back();
    push({Piece::Kind::Close}, 0);
}

std::string Layout::render(std::string_view line_ending) {
    close();
    // What follows a piece must share its line up to the next break.
    std::vector<int64_t> next_break(pieces_.size() + 1, width_);
    for (size_t i = pieces_.size(); i-- > 0;)
        next_break[i] = pieces_[i].kind == Piece::Kind::Break ? pieces_[i].start : next_break[i + 1];

    struct Group {
        Style style;
        bool fits;
        int64_t indent;
        size_t part_line; ///< on which its latest part starts
    };
    std::vector<Group> groups;
    std::string text;
    size_t line = 0;
    int64_t indent = 0;
    int64_t column = 0;
    const auto fits = [&](int64_t from_column, size_t first, size_t last) {
        return from_column + next_break[last] - pieces_[first].start <= page_width;
    };
    const auto is_taken = [&](const Group& group, size_t i) {
        const Piece& piece = pieces_[i];
        if (group.fits) return false;
        if (piece.place.kind == Break::Kind::Forced || group.style == Style::Together) return true;
        if (group.style == Style::Packed) return line != group.part_line || !fits(column, i, piece.last);
        return fits(group.indent + piece.place.indent, i + 1, piece.last) || !fits(column, i, i + 1);
    };

    for (size_t i = 0; i < pieces_.size(); ++i) {
        const Piece& piece = pieces_[i];
        if (piece.kind == Piece::Kind::Open) {
            groups.push_back({piece.style, fits(column, i, piece.last), indent, line});
        } else if (piece.kind == Piece::Kind::Close) {
            groups.pop_back();
        } else if (piece.kind == Piece::Kind::Break && is_taken(groups.back(), i)) {
            text += line_ending;
            column = indent = std::min(groups.back().indent + piece.place.indent, deepest_indent);
            groups.back().part_line = ++line;
        } else {
            if (text.ends_with('\n')) text.append(indent, ' ');
            const std::string_view added = piece.place.is_spaced ? " " : piece.text;
            text += added;
            column += width_of(added);
        }
    }
    return text;
}

} // namespace hlsc::formatting
