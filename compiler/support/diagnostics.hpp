// Errors and warnings about a program. They are collected, so that one run can report several.
#pragma once

#include "support/source.hpp"

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace hlsc {

enum class Severity : uint8_t { Warning, Error };

struct Note {
    Span span;
    std::string message;
};

/// A change to the source that an editor may offer. Removing a directive takes its dot too, or its whole statement.
struct Edit {
    Span span;
    std::string text;
};

/// What to write instead, in words, and the edits that would each do it.
struct Remedy {
    std::string text;
    std::vector<Edit> edits;
};

struct Diagnostic {
    Severity severity;
    std::string_view code; ///< a kebab-case literal that names this kind of diagnostic, for tests and editors
    Origin origin;
    std::string message;
    std::string remedy;
    std::vector<Note> notes;
    std::vector<Edit> edits; ///< alternatives

    /// Says what to write instead.
    Diagnostic& fix(std::string text);
    /// Changes nothing if the remedy is empty.
    Diagnostic& fix(Remedy better);
    Diagnostic& edit(Span span, std::string text);
    /// Points at a second place that is involved.
    Diagnostic& note(Span span, std::string text);
};

class Diagnostics {
public:
    Diagnostic& error(std::string_view code, Origin origin, std::string message);
    Diagnostic& warning(std::string_view code, Origin origin, std::string message);
    int error_count() const { return error_count_; }
    const std::deque<Diagnostic>& all() const { return all_; }

private:
    std::deque<Diagnostic> all_;
    int error_count_ = 0;
};

/// Each diagnostic as `file:line:column: error: message`, the source line, a caret, the fix, the notes and the
/// chain of calls. One that repeats an earlier one is left out.
std::string render(const Diagnostics& diagnostics, const Sources& sources);

/// The candidate that `name` is most likely a misspelling of, or an empty string.
std::string closest_spelling(std::string_view name, const std::vector<std::string>& candidates);
/// Asks whether that one was meant, in place of `name` at `span`. Empty if there is none.
Remedy respelling(std::string_view name, Span span, const std::vector<std::string>& candidates);

} // namespace hlsc
