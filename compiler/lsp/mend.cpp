#include "lsp/mend.hpp"

#include "lsp/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace hlsc::lsp {
namespace {

/// Each repair parses the text again, so this bounds both their number and the time that they take.
constexpr size_t most_bytes_parsed = size_t{8} << 20;
constexpr size_t least_cost = 64 << 10;

class Mender {
public:
    explicit Mender(std::string& text) : text_(text), tokens_(text) {}

    /// Removes the first error, and says whether there was one.
    bool repair() {
        if (tokens_.errors().error_count() == 0) return false;
        const Diagnostic& error = tokens_.errors().all().front();
        const Span where = error.origin.span;
        if (text_.compare(where.begin, 2, "/*") == 0 && where.end > where.begin) {
            text_.resize(where.begin);
            return true;
        }
        const size_t bad = tokens_.from(where.begin);
        if (!error.edits.empty() && write_before(bad, ';')) return true;

        const size_t first = tokens_.statement_start(bad);
        if (const size_t later = tokens_.start_by_indentation(bad); later > first)
            blank(first, later); // it ran on into the next
        else if (first < bad && (tokens_.starts_line(bad) || tokens_[bad].empty() || tokens_[bad] == "}"))
            blank(first, bad); // it is unfinished
        else if (first < bad || !starts_item(bad) || !write_before(bad, '}'))
            blank(first, end_of_statement(bad));
        return true;
    }

private:
    /// Whether every block must have closed before it.
    bool starts_item(size_t token) const {
        constexpr std::string_view words[] = {"algorithm", "schedule", "import", "extern"};
        return token > 0 && std::ranges::count(words, tokens_[token]) > 0 && tokens_.starts_line(token);
    }

    /// After its `;` or its block. One that has neither on its line ends with the line.
    size_t end_of_statement(size_t token) const {
        size_t depth = 0;
        for (const size_t first = token; !tokens_[token].empty(); ++token) {
            const std::string_view text = tokens_[token];
            if (token > first && (depth == 0 ? text == "}" || tokens_.starts_line(token) : starts_item(token))) break;
            if (text == "{") ++depth;
            if (text == "}" && depth > 0) --depth;
            if ((text == "}" || text == ";") && depth == 0) return token + 1;
        }
        return token;
    }

    void blank(size_t first, size_t end) {
        if (first == end) text_ += "\n}";
        const size_t value = kept_declaration(first, end);
        for (size_t token = value; token < end; ++token) {
            const Span span = tokens_.span(token);
            text_.replace(span.begin, span.end - span.begin, span.end - span.begin, ' ');
        }
        if (value > first) text_.replace(tokens_.span(value - 1).end, 2, "_;");
    }

    /// A declaration that later statements use keeps its name, and gets an unknown value. Returns the token after its
    /// `=`, or else `first`.
    size_t kept_declaration(size_t first, size_t end) const {
        constexpr std::string_view words[] = {"func", "let", "const", "fn"};
        size_t equals = first;
        while (equals < end && tokens_[equals] != "=") ++equals;
        bool is_used = false;
        for (size_t token = end; !is_used && !tokens_[token].empty(); ++token)
            is_used = tokens_[token] == tokens_[first + 1];
        const uint32_t after = tokens_.span(equals).end;
        const bool has_room =
            after + 2 <= tokens_.span(end).begin && text_.compare(after, 2, " /") != 0 && text_[after] != '/';
        const uint32_t error = tokens_.errors().all().front().origin.span.begin;
        return std::ranges::count(words, tokens_[first]) > 0 && equals < end && after <= error && is_used && has_room
                   ? equals + 1
                   : first;
    }

    /// Uses the white space just after the token before, if there is some.
    bool write_before(size_t token, char c) {
        char& space = text_[tokens_.span(token - 1).end];
        if (std::isspace(static_cast<unsigned char>(space)) == 0) return false;
        space = c;
        return true;
    }

    std::string& text_;
    const Tokens tokens_;
};

} // namespace

std::string mended(std::string text) {
    for (size_t work = 0; work < most_bytes_parsed; work += std::max(text.size(), least_cost))
        if (!Mender(text).repair()) return text;
    return {};
}

} // namespace hlsc::lsp
