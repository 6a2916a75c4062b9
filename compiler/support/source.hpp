// Source files held in memory, and positions in them.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace hlsc {

/// Bytes [begin, end) of one file.
struct Span {
    uint32_t file = 0;
    uint32_t begin = 0;
    uint32_t end = 0;

    bool contains(Span other) const { return file == other.file && begin <= other.begin && other.end <= end; }
    auto operator<=>(const Span&) const = default;
};

/// From the start of `first` to the end of `last`.
inline Span join(Span first, Span last) { return {first.file, first.begin, last.end}; }

/// Where something was written, with the `fn` calls that were being expanded there, innermost first.
struct Origin {
    Span span;
    std::vector<Span> calls;
};

/// Counted from 1. A column counts code points.
struct Position {
    int line = 1;
    int column = 1;
};

struct SourceFile {
    std::string path;
    std::string text;
    bool is_standard = false; ///< part of the embedded library, so its errors are reported at the user's call
};

class Sources {
public:
    uint32_t add(SourceFile file);
    const SourceFile& operator[](uint32_t file) const { return files_[file]; }
    uint32_t size() const { return static_cast<uint32_t>(files_.size()); }
    Position position(Span span) const;
    std::string_view text(Span span) const;
    /// The whole line on which `span` starts, without its line ending or a byte order mark.
    Span line_of(Span span) const;
    /// The same for a line's number, from 1. Past the last line it is empty, at the end of the file.
    Span line(uint32_t file, size_t number) const;
    /// The innermost span of `origin` that is in the user's own files.
    Span user_span(const Origin& origin) const;

private:
    std::deque<SourceFile> files_;
    // For each file, in order.
    std::vector<std::vector<uint32_t>> line_starts_;
    std::vector<std::vector<uint32_t>> continuations_; ///< the bytes that start no code point, and so fill no column
};

/// Whether `byte` starts a UTF-8 code point.
inline bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

} // namespace hlsc
