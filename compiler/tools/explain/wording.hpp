// Expressions, places and tables as short text.
#pragma once

#include "lower/lowered.hpp"
#include "tools/arguments.hpp"

namespace hlsc {

/// Stands for an expression that is too long to help.
inline constexpr const char* long_expression = "(a long expression)";

class Wording {
public:
    /// Expressions will have the sizes that are given or estimated in place of their names.
    Wording(const Program& program, const std::vector<Given>& given, const Sources& sources);

    /// Which those are, as `dst[0..8, 0..4] gain=1.5`. Empty if there are none.
    const std::string& sizes() const { return sizes_; }
    Expr sized(Expr e) const { return Rewriter(values_)(e); }
    /// Makes each loop's name mean what it does in `outline`, in expressions that were made earlier too.
    void follow(const Block& outline);

    std::string text(Expr e) const;
    std::string range(Expr min, Expr max) const;
    /// `line 3`, or `other.hls:3` outside the main file.
    std::string line(const Origin& origin) const;

private:
    void learn_region(const Parameter& parameter, const std::optional<Region>& given);

    const Sources& sources_;
    ExprMap values_, former_;
    ExprMap by_maxima_; ///< each buffer's extents, in terms of its maxima
    std::string sizes_;
};

using Row = std::vector<std::string>;

/// Lines with aligned columns. `alignment` has `<` or `>` for each.
std::string table(std::span<const Row> rows, std::string_view alignment, size_t indent);

/// `1 byte`, `2 bytes`
std::string counted(int64_t count, std::string_view noun);

} // namespace hlsc
