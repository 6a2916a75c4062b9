// A func that is staged in its own update. The update's own loops over the func's variables load the tile and write it
// back, so no thread or task touches a point of another's.
#include "arith/conditions.hpp"
#include "lower/nest_lowering.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// Whether the loops from `position` on visit every point of a box, and leave none between theirs to other iterations.
bool covers_boxes(const Nest& nest, size_t position) {
    std::vector<bool> has_inner(nest.axes.size()), has_outer(nest.axes.size());
    for (size_t p = 0; p < nest.loops.size(); ++p) (p < position ? has_outer : has_inner)[nest.loops[p].axis] = true;
    for (auto split = nest.reshapes.rbegin(); split != nest.reshapes.rend(); ++split) {
        if (split->is_fuse || (has_inner[split->outer] && has_outer[split->inner] && !nest.axes[split->whole].is_over))
            return false;
        has_inner[split->whole] = has_inner[split->outer] || has_inner[split->inner];
        has_outer[split->whole] = has_outer[split->outer] || has_outer[split->inner];
    }
    return nest.alignments.empty();
}

} // namespace

/// What the update reads and writes of its func while the first `depth` loops stand still.
Box NestLowering::touched_at(size_t depth) const {
    const Box loops{graph_.boolean(true), coordinates_at(depth)};
    Box box = own_accesses(builder_.variables(), id_,
                           builder_.lowered.pipeline.funcs[id_].definitions[nest_.definition], loops);
    for (size_t root = 0; root < roots_.size(); ++root)
        if (const auto dimension = roots_[root].dimension) box.dims[*dimension] = loops.dims[root];
    return box;
}

/// Moves each tile out of the `over` loops that it does not depend on.
void NestLowering::hoist_tiles() {
    const auto can_leave = [&](size_t position) {
        const auto& [loop, guard] = levels_[position];
        if (marks_.kernel_at == position + 1 || marks_.lone_thread_at == position + 1 || !is_true(guard)) return false;
        const auto is_over = [&](AxisId root) { return nest_.axes[root].is_over; };
        if (!loop.runs_in_order() || !std::ranges::all_of(nest_.axes[nest_.loops[position].axis].roots, is_over))
            return false;
        const Box box = touched_at(position + 1);
        const auto moves = [variable = loop.variable](const Interval& range) {
            return depends_on(range.min, variable) || depends_on(range.max, variable);
        };
        return !loop.variable || std::ranges::none_of(box.dims, moves);
    };
    for (auto [stage, depth] : nest_.tiles) {
        while (depth > (tiles_.empty() ? 0 : tiles_.back().depth) && can_leave(depth - 1)) --depth;
        tiles_.push_back({stage, depth});
    }
}

/// The loop at `position`, or the store, inside those tiles from the `first` on that belong there.
Block NestLowering::in_tiles(size_t position, size_t first, Context context) {
    while (first < tiles_.size() && tiles_[first].depth != position) ++first;
    if (first == tiles_.size()) return position == levels_.size() ? store(context) : loop_at(position, context);

    const FuncId stage = tiles_[first].stage;
    Box box = touched_at(position);
    for (const Slide& slide : regions_ ? regions_->slides() : std::vector<Slide>())
        if (slide.position < position) box.needed = both(box.needed, slide.is_live);
    const Layout inner = plain_layout(func_, add_buffers(builder_.lowered, stage, context.runner));
    const Layout outer = std::exchange(builder_.layouts.at(id_), inner);
    Block block =
        block_of({Tile{stage, {inner.buffers}, box, {}, {}, builder_.stored[id_].points, context.runner, false, id_}});
    // Around a lone store, one test covers all three, or LLVM would load the tile before anything is in it.
    const Expr always = graph_.boolean(true);
    const Expr is_needed = position == levels_.size() ? std::exchange(box.needed, always) : always;
    Block steps = transfer(position, box, outer, inner, stage, context.runner);
    append(steps, in_tiles(position, first + 1, context));
    append(steps, transfer(position, box, inner, outer, stage, context.runner));
    append(block, guarded(is_needed, std::move(steps)));
    builder_.layouts.at(id_) = outer;
    return block;
}

Block NestLowering::transfer(size_t position, const Box& box, const Layout& from, const Layout& to, FuncId stage,
                             Runner runner) const {
    const Span span = builder_.schedule.funcs[stage].origin.span;
    const bool is_shared = builder_.schedule.of[stage].storage.store_in->memory == Memory::Shared;
    // Where a block has a whole box to itself, its threads go along the rows, so that their accesses coalesce.
    const auto is_dense = [](Lattice points) { return points.stride == 1; };
    const bool takes_box = runner == Runner::Block && is_shared && covers_boxes(nest_, position) &&
                           std::ranges::all_of(builder_.stored[id_].points, is_dense);
    std::vector<LoopSpace::Level> levels;
    for (size_t inner = position; inner < levels_.size() && !takes_box; ++inner) {
        if (nest_.axes[nest_.loops[inner].axis].is_over || !levels_[inner].loop.variable) continue;
        For& loop = levels.emplace_back(levels_[inner]).loop;
        loop.last = space_.levels()[inner].loop.last; // a `where` may have ended it early
        loop.shift_to = {};
    }
    const auto shares_out = [&](const LoopSpace::Level& level) {
        return level.loop.kind == LoopKind::Thread && (runner == Runner::Block || level.loop.lanes != 0);
    };
    const bool spreads = runner == Runner::Block && std::ranges::none_of(levels, shares_out);

    std::vector<Expr> point(func_.rank());
    const std::vector<Interval> roots = coordinates_at(levels_.size());
    for (size_t root = 0; root < roots_.size() && !takes_box; ++root)
        if (const auto dimension = roots_[root].dimension) point[*dimension] = roots[root].min;
    for (size_t d = point.size(); d-- > 0;) {
        if (point[d]) continue;
        const Interval& range = box.dims[d];
        const int64_t count = largest_value_of(range.extent());
        point[d] = count == 1 ? range.min
                              : graph_.variable(func_.path + "." + func_.dimensions[d], types::index, range.limits());
        if (count > 1)
            levels.push_back({{.variable = point[d],
                               .first = range.min,
                               .last = range.max,
                               .step = graph_.index(1),
                               .kind = spreads ? LoopKind::Thread : LoopKind::Serial,
                               .max_count = count,
                               .spreads = spreads,
                               .deals_out_func = spreads},
                              graph_.boolean(true)});
    }
    if ((runner == Runner::Block || runner == Runner::Warp) && std::ranges::none_of(levels, shares_out)) {
        levels.insert(levels.begin(),
                      {counting_loop(graph_, func_.path + ".thread", 1, LoopKind::Thread), graph_.boolean(true)});
        levels[0].loop.lanes = runner == Runner::Warp ? 1 : 0;
    }

    Store store{to.buffers, to.locate(point), {}, span};
    for (size_t i = 0; i < from.buffers.size(); ++i)
        store.values.push_back(graph_.make(Op::Load, func_.types[i], from.locate(point), from.buffers[i]));
    Block block = block_of({std::move(store)});
    for (auto level = levels.rbegin(); level != levels.rend(); ++level)
        block = wrapped(std::move(level->loop), guarded(level->guard, std::move(block), true));
    return guarded(box.needed, std::move(block));
}

} // namespace hlsc
