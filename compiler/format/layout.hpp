// Text with places where a line may end, and the choice of those at which it does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hlsc::formatting {

inline constexpr int64_t page_width = 120;
inline constexpr int64_t step = 4; ///< of indentation

/// How a group that is too wide for its line uses its breaks.
enum class Style : uint8_t {
    Together, ///< it takes them all
    Packed,   ///< it takes each one after which the next part would not fit
    Hanging,  ///< it has one, at its start, and takes it if the rest then fits
};

/// A place between two tokens.
struct Break {
    enum class Kind : uint8_t { Never, Optional, Forced };

    Kind kind = Kind::Never;
    bool is_spaced = false; ///< where the line goes on
    int64_t indent = step;  ///< of the next line, from the line on which the group starts
};

class Layout {
public:
    Layout() { open(Style::Together); }

    void add(std::string_view text);
    /// Text that ends its line. It may pass the margin, so that it never moves the code before it.
    void add_remark(std::string_view text);
    void add(Break place);
    void open(Style style);
    void close();

    /// Call it once, when every group is closed.
    std::string render(std::string_view line_ending);

private:
    struct Piece {
        enum class Kind : uint8_t { Text, Break, Open, Close };

        Kind kind;
        Style style = Style::Together;
        Break place;
        std::string_view text;
        int64_t start = 0; ///< its column, if nothing before it were broken
        size_t last = 0;   ///< the Close of an Open; for a Break, the next Break or the Close of its group
    };

    void push(Piece piece, int64_t width);
    void end_part();

    std::vector<Piece> pieces_;
    std::vector<std::pair<size_t, size_t>> open_; ///< of each open group, its Open and its last Break or 0
    int64_t width_ = 0;
};

} // namespace hlsc::formatting
