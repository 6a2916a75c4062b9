// Recognizes the expressions that one fetch from a texture can stand for.
#pragma once

#include "arith/dependents.hpp"
#include "lower/lowered.hpp"

namespace hlsc {

/// How a buffer is laid over textures.
struct TextureShape {
    Box box;                    ///< what may be read, in the buffer's coordinates
    std::vector<size_t> axes;   ///< the dimension along a row, then those that number the rows
    std::vector<size_t> planes; ///< short dimensions, with a texture for each of their points

    /// Whether the hardware's boundary is that dimension's own.
    bool has_edges(size_t d) const { return d == axes[0] || (axes.size() == 2 && d == axes[1]); }
};

/// A load with its boundary condition, or a blend of adjacent ones.
struct Texels {
    struct Coordinate {
        Expr position;  ///< before the boundary condition
        Expr low, high; ///< of that condition, or null
        Expr fraction;  ///< of the way to the next texel, or null

        bool operator==(const Coordinate&) const = default;
    };

    BufferId buffer;
    std::vector<Coordinate> coordinates;
    std::optional<Outside> outside;
    Expr condition; ///< where it fails, the value is 0
};

class TexelMatcher {
public:
    /// `in_kernel` holds the variables that the host does not know.
    TexelMatcher(const std::map<BufferId, TextureShape>& shapes, const Schedule& schedule, Variables& variables,
                 std::span<const Expr> in_kernel);

    /// A value that a fetch gives exactly.
    std::optional<Texels> point(Expr e) { return single(e, false); }
    /// An f32 that a filtered fetch would give, but for its rounding.
    const std::optional<Texels>& blend(Expr e);

    bool is_uniform(Expr e) { return !e->reads && !varies_(e); }
    /// The one term of an index that the host does not know, or null.
    Expr moving_part(Expr index);

private:
    /// `place` is where a periodic boundary condition sends `variable`.
    struct Period {
        Expr variable, place;
        Interval range;
        Outside outside;
    };

    std::optional<Texels> single(Expr e, bool may_repeat);
    std::optional<Texels> between(Expr a, Expr b, Expr fraction);
    bool take_clamp(Texels::Coordinate& coordinate);
    std::optional<Outside> take_period(Texels::Coordinate& coordinate);
    bool take_limit(Texels& texels, Expr clause);

    const std::map<BufferId, TextureShape>& shapes_;
    Dependents varies_;
    std::vector<Period> periods_;
    std::unordered_map<Expr, std::optional<Texels>> blends_;
};

} // namespace hlsc
