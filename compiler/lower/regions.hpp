// The part of each func that one iteration of a loop computes, with sliding windows.
//
// A func that is stored outside a serial loop slides along it: each iteration computes only what the one before did
// not. Where it can, the loop then starts early, and those extra iterations fill the windows a step at a time. That way
// no window need hold more than its consumers read in one step, however long the chain of funcs.
#pragma once

#include "bounds/footprint.hpp"
#include "lower/loop_space.hpp"

namespace hlsc {

struct Region {
    Box read;               ///< what its consumers read, whether it was computed now or earlier
    Box computed;           ///< what is asked of it now
    std::vector<Box> boxes; ///< its `definition_boxes` for that
};
using Regions = std::map<FuncId, Region>;

/// Follows `demands` back through inlined funcs and those in `stored`. `adjust` may change what is asked of each.
Regions follow_demands(Variables& variables, const Schedule& schedule, Demands& demands, const std::set<FuncId>& stored,
                       const std::function<Box(FuncId, const Box&)>& adjust = {});

/// How one func slides along one loop.
struct Window {
    std::optional<size_t> dimension; ///< none if every iteration needs the same region
    Interval fresh;                  ///< what an iteration adds along it
    Expr adds;                       ///< whether it adds anything
    int64_t longest = INT64_MAX;     ///< the most that must be kept along it
};

struct Slide {
    size_t position;
    size_t deepest = 0;  ///< the position of the innermost loop in which one of the funcs is computed
    int64_t warm_up = 0; ///< the extra iterations before the first
    Expr is_live;        ///< false in those
    std::map<FuncId, Window> windows;
};

/// The most iterations that a loop starts early by.
constexpr int64_t longest_warm_up = 256;

/// The regions within one nest.
class NestRegions {
public:
    /// `cover` gives the `loop_box` that the definition covers while the first `depth` loops stand still.
    NestRegions(Variables& variables, const Schedule& schedule, NestId nest, std::span<const LoopSpace::Level> levels,
                std::function<Box(size_t depth)> cover);

    /// While the first `depth` loops stand still. It has the funcs that are computed inside those.
    const Regions& at(size_t depth) { return at(depth, slides_.size()); }
    const std::vector<Slide>& slides() const { return slides_; }
    /// The outermost loop that the func slides along, or null.
    const Slide* first_slide_of(FuncId func) const;

private:
    /// A func that can slide, with its region before it does.
    struct Candidate {
        FuncId func;
        size_t computed_at;
        std::optional<size_t> dimension;
        Interval along;
        std::optional<int64_t> warm_up;
    };

    const Regions& at(size_t depth, size_t slide_count);
    std::optional<Candidate> try_sliding(FuncId func, size_t position, size_t computed_at);
    bool outgrows_a_fold(const Candidate& candidate, size_t position);
    void plan_slide(size_t position);
    void measure_windows(std::span<const Candidate> candidates);

    Variables& variables_;
    const Schedule& schedule_;
    FuncId func_;

    const Nest& nest_;
    std::span<const LoopSpace::Level> levels_;
    std::function<Box(size_t)> cover_;
    std::vector<Slide> slides_; ///< outermost first
    std::map<std::pair<size_t, size_t>, Regions> known_;
};

} // namespace hlsc
