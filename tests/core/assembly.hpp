// Searches in emitted assembly.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace hlsc {

using Lines = std::vector<std::string>;

inline Lines lines_of(const std::string& text) {
    Lines lines;
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
        lines.push_back(text.substr(start, end - start));
    return lines;
}

/// How many lines have all of `words`.
inline int64_t count(const Lines& lines, std::initializer_list<const char*> words) {
    return std::ranges::count_if(lines, [&](const std::string& line) {
        return std::ranges::all_of(words, [&](const char* word) { return line.find(word) != std::string::npos; });
    });
}

/// On x86 or AArch64.
inline bool is_branch(const std::string& line) {
    return line.starts_with('\t') && line.find(".LBB") != std::string::npos;
}

/// The first loop that has `instruction` and no branch but the one back to its start.
inline Lines straight_loop_with(const Lines& lines, const char* instruction) {
    for (auto label = lines.begin(); label != lines.end(); ++label) {
        if (!label->starts_with(".LBB")) continue;
        const auto jump = std::find_if(label, lines.end(), is_branch);
        if (jump == lines.end() || !jump->ends_with(label->substr(0, label->find(':')))) continue;
        if (Lines body(label, jump); count(body, {instruction}) > 0) return body;
    }
    return {};
}

} // namespace hlsc
