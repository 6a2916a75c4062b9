#include "lower/loop_space.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

/// `vectorize(x)` takes a whole loop up to this long, or up to two vectors.
constexpr int64_t short_loop = 16;
constexpr int64_t longest_counted = 4096;

} // namespace

LoopSpace::LoopSpace(const Nest& nest, std::span<const Steps> roots, const std::string& func_name, int64_t vector_lanes,
                     std::span<const int64_t> room_before)
    : nest_(nest), root_count_(roots.size()), axes_(nest.axes.size()) {
    for (size_t root = 0; root < roots.size(); ++root) {
        axes_[root] = make_extent(roots[root]);
        axes_[root].is_unit = is_constant(roots[root].step, 1);
    }
    for (const Reshape& reshape : nest.reshapes) reshape.is_fuse ? fuse(reshape) : split(reshape, vector_lanes);

    for (size_t position = 0; position < nest.loops.size(); ++position) {
        const Loop& loop = nest.loops[position];
        const Extent& axis = axes_[loop.axis];
        const Steps& steps = axis.steps;
        Graph& graph = *steps.first->graph;
        For made{.first = steps.first,
                 .last = last_of(loop.axis),
                 .step = steps.step,
                 .kind = loop.kind,
                 .max_count = axis.max_count,
                 .is_over = loop.contents.is_over,
                 .lanes = loop.is_lane ? 1 : 0,
                 .partitions = loop.partitions,
                 .origin = loop.marked_at};
        if (axis.max_count > 1 || loop.contents.sharers > 1 || loop.kind == LoopKind::Block ||
            loop.kind == LoopKind::Thread) {
            Limits limits{steps.limits.min, std::min(steps.limits.max, made.last->limits.max)};
            limits = limits - hull(exactly(0), steps.step->limits * exactly(room_before[position]));
            made.variable = graph.variable(func_name + "." + nest.name_of(loop), types::index, limits);
        }
        if (loop.kind == LoopKind::Block) made.grid_extent = count_of(loop.axis);
        levels_.push_back({std::move(made), graph.boolean(true)});
    }
    for (size_t position = 0; position < levels_.size(); ++position) tighten(position);
    for (const auto& [root, alignment] : nest.alignments) mask_early_points(root);
}

LoopSpace::Extent LoopSpace::make_extent(Steps steps, int64_t at_most) {
    const Limits found = intersection(steps.limits, {steps.first->limits.min, steps.end->limits.max});
    if (found.min <= found.max) steps.limits = found;
    const int64_t length = std::min(Prover().upper_bound(steps.end - steps.first), (steps.limits - steps.limits).max);
    const int64_t count = length == INT64_MAX ? length : length / std::max<int64_t>(steps.step->limits.min, 1) + 1;
    // The inner loop of a split may have more steps than the loop that it came from had points.
    const Expr exact = max((steps.end - steps.first) / steps.step + 1, 1);
    return {steps, std::clamp<int64_t>(count, 1, at_most),
            count > at_most && at_most <= INT32_MAX ? min(exact, at_most) : exact};
}

Expr LoopSpace::last_of(AxisId axis) const {
    const Steps& steps = axes_[axis].steps;
    const Expr count = count_of(axis);
    return count->op == Op::Const ? steps.first + steps.step * (count->payload - 1) : steps.end;
}

void LoopSpace::split(const Reshape& reshape, int64_t vector_lanes) {
    Extent& whole = axes_[reshape.whole];
    const Steps steps = whole.steps;
    Graph& graph = *steps.first->graph;
    Expr factor = reshape.factor;
    if (!factor)
        factor =
            graph.index(whole.max_count <= std::max(short_loop, 2 * vector_lanes) ? whole.max_count : vector_lanes);
    // A factor beyond the loop's length changes nothing, and nested ones could overflow.
    factor = factor->op == Op::Const ? min(factor, whole.max_count) : factor;
    if ((steps.step * factor)->limits.max == INT64_MAX) factor = min(factor, count_of(reshape.whole));

    Extent& outer = axes_[reshape.outer] =
        make_extent({steps.first, steps.end, steps.step * factor, steps.limits}, whole.max_count);
    Extent& inner = axes_[reshape.inner] =
        make_extent({graph.index(0), factor - 1, graph.index(1), {}}, whole.max_count);
    outer.is_unit = whole.is_unit;
    outer.finer = whole.finer;
    outer.finer.push_back(reshape.inner);
    inner.is_unit = whole.is_unit && is_constant(steps.step, 1);
    // A loop that is shifted inward leaves its steps, but keeps its tile within the end.
    whole.is_exact = is_constant(count_of(reshape.whole) % factor, 0);
}

void LoopSpace::fuse(const Reshape& reshape) {
    const Expr count = count_of(reshape.inner) * count_of(reshape.outer);
    Graph& graph = *count->graph;
    const int64_t product = (exactly(axes_[reshape.inner].max_count) * exactly(axes_[reshape.outer].max_count)).max;
    // A bound near the limit of an index is no use, and would overflow in the next fuse.
    const bool is_bounded = product <= INT32_MAX;
    axes_[reshape.whole] =
        make_extent({graph.index(0), count - 1, graph.index(1), {0, is_bounded ? product - 1 : INT64_MAX}},
                    is_bounded ? product : INT64_MAX);
}

std::vector<LoopSpace::Cover> LoopSpace::cover_at(size_t depth) const {
    std::vector<Cover> covers(axes_.size());
    const auto whole = [&](AxisId axis) {
        const Expr first = axes_[axis].steps.first;
        return Cover{{first, axes_[axis].max_count == 1 ? first : last_of(axis)}, true};
    };
    for (size_t position = 0; position < levels_.size(); ++position) {
        const Expr variable = levels_[position].loop.variable;
        const AxisId axis = nest_.loops[position].axis;
        covers[axis] = variable && position < depth ? Cover{{variable, variable}, false} : whole(axis);
    }
    // The end of a loop that takes long steps may be well past its last value. A part of its range is cut as the whole
    // is, since a window's storage is sized further out than its points are computed.
    const auto highest = [&](AxisId axis) {
        const Extent& extent = axes_[axis];
        const bool is_range = covers[axis].is_whole || covers[axis].values.min != covers[axis].values.max;
        const bool is_short = is_range && extent.max_count <= longest_counted && extent.steps.step->op == Op::Const;
        return is_short ? min(covers[axis].values.max, extent.steps.first + extent.steps.step * (extent.max_count - 1))
                        : covers[axis].values.max;
    };
    for (const Reshape& reshape : std::views::reverse(nest_.reshapes)) {
        if (!reshape.is_fuse) {
            const Cover& outer = covers[reshape.outer];
            const Cover& inner = covers[reshape.inner];
            const Steps& steps = axes_[reshape.whole].steps;
            const Expr low = outer.values.min + inner.values.min * steps.step;
            const Expr high = highest(reshape.outer) + inner.values.max * steps.step;
            const bool stays_within = low == high || (axes_[reshape.whole].is_exact &&
                                                      outer.values.min == outer.values.max && !outer.is_whole);
            covers[reshape.whole] = outer.is_whole && inner.is_whole
                                        ? whole(reshape.whole)
                                        : Cover{{low, stays_within ? high : min(high, last_of(reshape.whole))}, false};
            continue;
        }
        const auto [fused, is_whole] = covers[reshape.whole];
        const Expr row = count_of(reshape.inner);
        const auto value = [&](AxisId axis, Expr count) {
            return axes_[axis].steps.first + count * axes_[axis].steps.step;
        };
        const Expr column = value(reshape.inner, fused.min % row);
        covers[reshape.inner] =
            is_whole || fused.min != fused.max ? whole(reshape.inner) : Cover{{column, column}, false};
        covers[reshape.inner].is_whole = is_whole;
        covers[reshape.outer] =
            is_whole ? whole(reshape.outer)
                     : Cover{{value(reshape.outer, fused.min / row), value(reshape.outer, fused.max / row)}, false};
    }
    return covers;
}

/// Stops a loop at the first iteration whose earliest point is past the end of a split.
void LoopSpace::tighten(size_t position) {
    auto& [loop, guard] = levels_[position];
    if (!loop.variable) return;
    const Extent& axis = axes_[nest_.loops[position].axis];
    const std::vector<Cover> covers = cover_at(position + 1);
    Expr end = axis.steps.end;
    for (const Reshape& reshape : nest_.reshapes) {
        if (reshape.is_fuse || axes_[reshape.whole].is_exact || is_constant(covers[reshape.inner].values.min, 0))
            continue;
        const Expr slack = axes_[reshape.whole].steps.end - covers[reshape.whole].values.min;
        if (!depends_on(slack, loop.variable)) continue;
        const std::optional<Solution> solution = solve_non_negative(slack, loop.variable);
        if (solution && !solution->is_lower_limit)
            end = min(end, solution->limit);
        else
            guard = both(guard, is_non_negative(slack));
    }
    loop.last = min(loop.last, end);

    const bool holds_its_tile = std::ranges::all_of(axis.finer, [&](AxisId finer) { return covers[finer].is_whole; });
    const bool may_have_tail = constant_of(end - loop.first + 1) % std::max<int64_t>(constant_of(loop.step), 1) != 0 ||
                               (end - loop.first)->op != Op::Const;
    if (axis.is_unit && !axis.finer.empty() && holds_its_tile && may_have_tail && loop.step->op == Op::Const &&
        is_true(guard))
        loop.shift_to = end - loop.step + 1;
}

/// No more than `e` in any iteration of the first `depth` loops.
Expr LoopSpace::least_within(size_t depth, Expr e) const {
    for (const auto& [loop, guard] : std::views::reverse(std::span(levels_).first(depth)))
        if (loop.variable && trend_of(e, loop.variable) == Trend::Rising) e = substitute(e, loop.variable, loop.first);
    return e;
}

/// Skips each iteration whose last point is before the root's true start.
void LoopSpace::mask_early_points(AxisId root) {
    const Expr start = axes_[root].steps.masked_below;
    const std::vector<Expr> given = split_minima(cover_at(0)[root].values.max - start);
    ExprSet known(given.begin(), given.end());
    known.insert(axes_[root].steps.end - start);
    for (size_t position = 0; position < levels_.size(); ++position) {
        auto& [loop, guard] = levels_[position];
        if (!loop.variable || !nest_.axes[nest_.loops[position].axis].roots.contains(root)) continue;
        loop.shift_to = {};
        for (const Expr slack : split_minima(cover_at(position + 1)[root].values.max - start)) {
            const bool rises = trend_of(slack, loop.variable) == Trend::Rising;
            const Expr least = rises ? substitute(slack, loop.variable, loop.first) : slack;
            if (known.insert(slack).second && !known.contains(rises ? least : Expr()) &&
                Prover().upper_bound(-least_within(position, least)) > 0)
                guard = both(guard, is_non_negative(slack));
        }
    }
}

std::vector<Interval> LoopSpace::roots_at(size_t depth) const {
    std::vector<Interval> roots;
    const std::vector<Cover> covers = cover_at(depth);
    for (size_t root = 0; root < root_count_; ++root) {
        Interval& values = roots.emplace_back(covers[root].values);
        if (const Expr start = axes_[root].steps.masked_below; start && values.min != values.max)
            values.min = covers[root].is_whole ? start : max(values.min, start);
    }
    return roots;
}

} // namespace hlsc
