// Source files held in memory, and positions in them.
#include "support/source.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

size_t line_index(const std::vector<uint32_t>& starts, uint32_t offset) {
    const auto next = std::upper_bound(starts.begin() + 1, starts.end(), offset);
    return static_cast<size_t>(next - starts.begin()) - 1;
}

} // namespace

uint32_t Sources::add(SourceFile file) {
    std::vector<uint32_t>& starts = line_starts_.emplace_back();
    starts.push_back(file.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    for (size_t at = file.text.find('\n'); at != std::string::npos; at = file.text.find('\n', at + 1))
        starts.push_back(static_cast<uint32_t>(at + 1));
    std::vector<uint32_t>& continuations = continuations_.emplace_back();
    for (uint32_t at = 0; at < file.text.size(); ++at)
        if (!starts_code_point(file.text[at])) continuations.push_back(at);
    files_.push_back(std::move(file));
    return size() - 1;
}

std::string_view Sources::text(Span span) const {
    const std::string_view all = files_[span.file].text;
    if (span.begin >= span.end || span.begin >= all.size()) return {};
    return all.substr(span.begin, span.end - span.begin);
}

Span Sources::line_of(Span span) const {
    const std::string& all = files_[span.file].text;
    const std::vector<uint32_t>& starts = line_starts_[span.file];
    const size_t line = line_index(starts, span.begin);
    uint32_t end = line + 1 < starts.size() ? starts[line + 1] - 1 : static_cast<uint32_t>(all.size());
    if (end > starts[line] && all[end - 1] == '\r') --end;
    return {span.file, starts[line], end};
}

Span Sources::line(uint32_t file, size_t number) const {
    const auto end = static_cast<uint32_t>(files_[file].text.size());
    if (number > line_starts_[file].size()) return {file, end, end};
    return line_of({file, line_starts_[file][number - 1], end});
}

Position Sources::position(Span span) const {
    const std::vector<uint32_t>& starts = line_starts_[span.file];
    const size_t line = line_index(starts, span.begin);
    const std::vector<uint32_t>& skipped = continuations_[span.file];
    const auto code_points_before = [&](uint32_t offset) {
        return static_cast<int>(offset - (std::ranges::lower_bound(skipped, offset) - skipped.begin()));
    };
    return {static_cast<int>(line) + 1,
            std::max(code_points_before(span.begin) - code_points_before(starts[line]), 0) + 1};
}

Span Sources::user_span(const Origin& origin) const {
    if (!files_[origin.span.file].is_standard) return origin.span;
    for (const Span call : origin.calls)
        if (!files_[call.file].is_standard) return call;
    return origin.span;
}

} // namespace hlsc
