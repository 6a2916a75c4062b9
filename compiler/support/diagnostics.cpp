// Collecting diagnostics, and suggesting spellings.
#include "support/diagnostics.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace hlsc {
namespace {

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`, whatever their case.
size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [](unsigned char p, unsigned char q) { return std::tolower(p) == std::tolower(q); };
    std::vector<size_t> two_above(b.size() + 1);
    std::vector<size_t> above(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= a.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = std::min(row[j], two_above[j - 2] + 1);
        }
    }
    return row.back();
}

} // namespace

Diagnostic& Diagnostic::fix(std::string text) {
    remedy = std::move(text);
    return *this;
}

Diagnostic& Diagnostic::fix(Remedy better) {
    if (better.text.empty()) return *this;
    edits = std::move(better.edits);
    return fix(std::move(better.text));
}

Diagnostic& Diagnostic::edit(Span span, std::string text) {
    edits.push_back({span, std::move(text)});
    return *this;
}

Diagnostic& Diagnostic::note(Span span, std::string text) {
    notes.push_back({span, std::move(text)});
    return *this;
}

Diagnostic& Diagnostics::error(std::string_view code, Origin origin, std::string message) {
    ++error_count_;
    return all_.emplace_back(Diagnostic{Severity::Error, code, std::move(origin), std::move(message)});
}

Diagnostic& Diagnostics::warning(std::string_view code, Origin origin, std::string message) {
    return all_.emplace_back(Diagnostic{Severity::Warning, code, std::move(origin), std::move(message)});
}

std::string closest_spelling(std::string_view name, const std::vector<std::string>& candidates) {
    constexpr size_t longest_name = 64; // the comparison is quadratic
    if (name.size() > longest_name) return {};
    constexpr size_t most_work = 200'000; // pairs of letters
    size_t work = 0;
    std::string best;
    size_t too_far = (name.size() + 1) / 3 + 1;
    for (const std::string& candidate : candidates) {
        if (candidate == name || candidate.size() >= name.size() + too_far || name.size() >= candidate.size() + too_far)
            continue;
        if ((work += name.size() * candidate.size()) > most_work) break;
        if (const size_t distance = edit_distance(name, candidate); distance < too_far) {
            best = candidate;
            too_far = distance;
        }
    }
    return best;
}

Remedy respelling(std::string_view name, Span span, const std::vector<std::string>& candidates) {
    const std::string closest = closest_spelling(name, candidates);
    return closest.empty() ? Remedy{} : Remedy{"did you mean `" + closest + "`?", {{span, closest}}};
}

} // namespace hlsc
