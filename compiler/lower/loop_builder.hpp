// What the nests of one pipeline share while its first statements are made.
#pragma once

#include "lower/inline.hpp"
#include "lower/layout.hpp"
#include "lower/loop_kinds.hpp"
#include "lower/regions.hpp"
#include "lower/tables.hpp"

namespace hlsc {

struct LoopBuilder {
    Lowered& lowered;
    const Schedule& schedule;
    Diagnostics& diagnostics;
    std::vector<StoredFunc> stored;
    std::map<FuncId, Layout> layouts;        ///< of the storage that was allocated last
    std::map<BufferId, Layout> all_layouts;  ///< by their first buffers
    const Regions* around_threads = nullptr; ///< at the last place outside all thread loops where funcs were computed

    Tables tables{lowered};

    Variables& variables() const { return *lowered.bounds.variables; }

    Block allocate(FuncId func, const Region& region, std::optional<Folding> folding, Runner owner);

    /// Makes loads of the calls in what it rewrites.
    Rewriter loads() const;
    /// `value`, which under `-trace` also reports that it is loaded or stored at `point`.
    Expr traced(TracedAccess access, Expr value, std::vector<Expr> point) const;

    /// The funcs that are placed in a loop, followed by `rest`. It allocates those that are not `allocated_outside`.
    Block compute(const Contents& contents, const Regions& regions, Context context,
                  const std::function<bool(FuncId)>& allocated_outside, const std::function<Block()>& rest);
};

/// The nests of one step, each over its func's region. It is in merged_loops.cpp.
Block lower_step(LoopBuilder& builder, const Step& step, const Regions& regions, Context context);

/// The Tile of a wrapper, or nothing if it is to be computed like any func. It is in start_tiles.cpp.
std::optional<Tile> start_tile(LoopBuilder& builder, FuncId func, const Box& box, Context context);

/// Moves the func's Allocates out of the serial loops in `block`, which needs `box` of it in all. It is in hoist.cpp.
void hoist_allocations(const LoopBuilder& builder, FuncId func, const Box& box, Block& block);

/// Prefetches each cache line of a box of a func or input. It is in prefetch.cpp.
Block prefetch_box(const LoopBuilder& builder, FuncId func, const Box& box, bool over_threads);

} // namespace hlsc
