// The statements of one nest over one region.
#pragma once

#include "lower/loop_builder.hpp"

namespace hlsc {

class NestLowering {
public:
    /// `condition` is the nest's, under what is assumed already.
    NestLowering(LoopBuilder& builder, NestId id, Expr condition, const Box& box, Context context);
    NestLowering(const NestLowering&) = delete;
    NestLowering& operator=(const NestLowering&) = delete;

    const Nest& nest() const { return nest_; }
    /// Whether there is anything to do. Nothing else about the nest means anything where this is false.
    Expr needed() const { return needed_; }
    const LoopSpace::Level& level(size_t position) const { return levels_[position]; }

    /// The loop at `position` and all that is inside it.
    Block build_from(size_t position, Context context);

    // For the loops that it shares with other nests, which are built for them all:

    /// `inside`, within the kernel that starts at this position, if one does.
    Block in_kernel(size_t position, Context context, const std::function<Block(Context)>& inside) const;
    Context entering(size_t position, const For& loop, Context context) const;
    /// Adds what the definition reads while `active` holds and the first `depth` loops have the given values.
    void add_demands(size_t depth, Expr active, Rewriter& values, Demands& demands) const;
    Block prefetches(size_t position, Context context) const;

private:
    std::vector<Steps> root_steps(const Box& box);
    int64_t vector_lanes() const;
    std::vector<int64_t> room_for_warm_up() const;
    std::vector<Interval> coordinates_at(size_t depth) const;
    void bind_roots(Rewriter& rewriter) const;
    bool ends_a_loop(Expr condition);
    void trim_loops();

    Block from(size_t position, Context context);
    Block loop_at(size_t position, Context context);
    Block start_sliding(const Slide& slide, For& loop, Runner runner);
    Block iteration(size_t position, Context context);
    Block store(Context context);
    void make_merging(Store& store, Rewriter& rewriter) const;

    // written_tiles.cpp
    Box touched_at(size_t depth) const;
    void hoist_tiles();
    Block in_tiles(size_t position, size_t first, Context context);
    Block transfer(size_t position, const Box& box, const Layout& from, const Layout& to, FuncId stage,
                   Runner runner) const;

    LoopBuilder& builder_;
    Graph& graph_;
    FuncId id_;
    const Nest& nest_;
    std::string name_;
    const Func& func_;
    const Definition& definition_; ///< with its callees inlined
    std::vector<LoopVariable> roots_;
    ExprMap assumed_;
    Expr needed_;
    LoopSpace space_;
    std::vector<LoopSpace::Level> levels_;
    Expr in_range_, where_; ///< what a step must test, first of the loops alone, then as the update says
    GpuMarks marks_;
    std::vector<WrittenTile> tiles_;
    std::optional<NestRegions> regions_; ///< empty if an error was reported
};

/// Rewrites what `assumed` speaks of.
Rewriter assuming(const ExprMap& assumed);

} // namespace hlsc
