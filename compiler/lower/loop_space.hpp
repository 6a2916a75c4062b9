// The arithmetic of one nest over one region: each loop's bounds, and what its iterations cover.
//
// The outer loop of a split keeps the coordinates of the loop that it came from and takes longer steps, so no bound
// needs a division. Where a split does not divide, the loops inside it stop early: there are no padded points.
#pragma once

#include "lower/stmt.hpp"

namespace hlsc {

/// The values `first`, `first + step`, ... that do not pass `end`.
struct Steps {
    Expr first, end, step;
    Limits limits;
    Expr masked_below; ///< of a root that `align` starts early, where it would have started
};

class LoopSpace {
public:
    struct Level {
        /// The loop, with no body. Its variable is null if it has only one iteration and need not exist.
        For loop;
        /// What its body must test as well, where a fuse or `align` keeps that out of the bounds.
        Expr guard;
    };

    /// `roots` has one entry for each of `loops_of` the definition. `vector_lanes` is the width to pick where
    /// `vectorize` gave none, and `room_before` the iterations that may be added before each serial loop's first.
    LoopSpace(const Nest& nest, std::span<const Steps> roots, const std::string& func_name, int64_t vector_lanes,
              std::span<const int64_t> room_before);

    const std::vector<Level>& levels() const { return levels_; }
    /// The values that the roots take while the first `depth` loops stand still.
    std::vector<Interval> roots_at(size_t depth) const;

private:
    struct Extent {
        Steps steps;
        int64_t max_count = INT64_MAX;
        Expr count;
        bool is_unit = false;      ///< one more of it is one more point of its root
        std::vector<AxisId> finer; ///< the axes that fill the gaps between its values
        bool is_exact = true;      ///< its parts cannot overshoot it
    };
    struct Cover {
        Interval values;
        bool is_whole;
    };

    Extent make_extent(Steps steps, int64_t at_most = INT64_MAX);
    void split(const Reshape& reshape, int64_t vector_lanes);
    void fuse(const Reshape& reshape);
    Expr last_of(AxisId axis) const;
    Expr count_of(AxisId axis) const { return axes_[axis].count; }
    std::vector<Cover> cover_at(size_t depth) const;
    void tighten(size_t position);
    Expr least_within(size_t depth, Expr e) const;
    void mask_early_points(AxisId root);

    const Nest& nest_;
    size_t root_count_;
    std::vector<Extent> axes_;
    std::vector<Level> levels_;
};

} // namespace hlsc
