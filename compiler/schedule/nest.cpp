#include "schedule/nest.hpp"

#include "schedule/refused.hpp"

#include "arith/algebra.hpp"
#include "arith/conditions.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace hlsc {
namespace {

/// `vectorize(x)` takes a whole loop up to this long.
constexpr int64_t longest_whole_vector = 64;

class NestBuilder {
public:
    NestBuilder(const Func& func, Nest& nest, Variables& variables, Diagnostics& diagnostics)
        : func_(func), nest_(nest), variables_(variables), diagnostics_(diagnostics) {}

    void apply(const Directive& directive) {
        current_ = &directive;
        const std::vector<LoopName>& loops = directive.loops;
        switch (directive.kind) {
        case DirectiveKind::Split: split(find(loops[0]), loops[1], loops[2], factor(0)); break;
        case DirectiveKind::Fuse: fuse(loops[0], loops[1], loops[2]); break;
        case DirectiveKind::Align: align(); break;
        case DirectiveKind::Reorder: reorder(loops); break;
        case DirectiveKind::Tile: tile(); break;
        case DirectiveKind::Vectorize: vectorize(); break;
        case DirectiveKind::Unroll: mark_inner(LoopKind::Unrolled); break;
        case DirectiveKind::Parallel:
            if (!directive.values.empty()) split_off(find(loops[0]), factor(0), "task");
            mark(loops, LoopKind::Parallel);
            break;
        case DirectiveKind::GpuBlocks: mark(loops, LoopKind::Block); break;
        case DirectiveKind::GpuThreads: mark(loops, LoopKind::Thread); break;
        case DirectiveKind::GpuLanes:
            mark(loops, LoopKind::Thread);
            nest_.loops[find(loops[0])].is_lane = true;
            break;
        case DirectiveKind::GpuTile:
            mark(tile(), LoopKind::Block);
            mark(std::span(loops).last(directive.values.size()), LoopKind::Thread);
            break;
        case DirectiveKind::GpuSingleThread: nest_.single_thread = directive.origin; break;
        case DirectiveKind::Host: nest_.host = directive.origin; break;
        case DirectiveKind::Atomic: nest_.atomic = directive.origin; break;
        case DirectiveKind::Partition: nest_.loops[find(loops[0])].partitions = is_true(directive.values[0]); break;
        case DirectiveKind::Prefetch: nest_.loops[find(loops[0])].prefetches.push_back(&directive); break;
        default: break;
        }
    }

private:
    Origin at(const LoopName& name) const { return {name.span, current_->origin.calls}; }
    std::string subject() const { return definition_name(func_, nest_.definition); }

    size_t find(const LoopName& name) {
        if (const auto position = find_loop(func_, nest_, *current_, name, diagnostics_)) return *position;
        throw Refused{};
    }

    std::vector<size_t> find_distinct(std::span<const LoopName> names) {
        std::vector<size_t> positions;
        for (const LoopName& name : names) {
            if (std::ranges::find(positions, find(name)) != positions.end()) {
                diagnostics_.error("repeated-loop", at(name), fmt::format("the loop `{}` is named twice", name.name))
                    .fix("name each loop once");
                throw Refused{};
            }
            positions.push_back(find(name));
        }
        return positions;
    }

    Expr factor(size_t i) {
        const Expr size = variables_.index_of(current_->values[i]);
        if (size->op == Op::Const && size->payload < 1) {
            diagnostics_
                .error("split-factor", current_->origin, fmt::format("cannot split a loop by {}", size->payload))
                .fix("use a factor of 1 or more");
            throw Refused{};
        }
        return max(size, 1);
    }

    /// The name may be that of a loop that has since been split.
    void align() {
        const LoopName& name = current_->loops[0];
        const auto is_root = [&](const Axis& axis) {
            return axis.name == name.name && axis.roots == std::set{static_cast<size_t>(&axis - nest_.axes.data())};
        };
        const auto root = std::ranges::find_if(nest_.axes, is_root);
        if (root == nest_.axes.end()) {
            const Axis& whole = nest_.axes[*nest_.axes[nest_.loops[find(name)].axis].roots.begin()];
            diagnostics_
                .error("align-loop", at(name),
                       fmt::format("`{}` was made by a split or a fuse, so it has no coordinates to align", name.name))
                .fix(fmt::format("align the loop that it came from: `{}`", whole.name));
            throw Refused{};
        }
        const Expr multiple = factor(0);
        const Expr offset = current_->values.size() > 1 ? variables_.index_of(current_->values[1]) : multiple * 0;
        nest_.alignments[root - nest_.axes.begin()] = {multiple, offset};
    }

    AxisId add_axis(const LoopName& name, Axis like) {
        if (nest_.position_of(name.name)) {
            diagnostics_
                .error("loop-exists", at(name), fmt::format("`{}` already has a loop `{}`", subject(), name.name))
                .fix("give the new loop another name");
            throw Refused{};
        }
        like.name = name.name;
        like.extent = std::nullopt;
        nest_.axes.push_back(std::move(like));
        return nest_.axes.size() - 1;
    }

    Loop take(size_t position) {
        const Loop loop = nest_.loops[position];
        nest_.loops.erase(nest_.loops.begin() + static_cast<ptrdiff_t>(position));
        return loop;
    }

    void put(size_t position, Loop loop) {
        nest_.loops.insert(nest_.loops.begin() + static_cast<ptrdiff_t>(position), std::move(loop));
    }

    /// Lanes stay with the inner loop, and tasks, blocks and threads with the outer one.
    void split(size_t position, const LoopName& outer_name, const LoopName& inner_name, Expr by) {
        const Loop whole = take(position);
        Loop outer = whole;
        if (whole.kind == LoopKind::Vector) outer.kind = LoopKind::Serial;
        outer.axis = add_axis(outer_name, nest_.axes[whole.axis]);
        put(position, outer);
        const bool keeps_kind = whole.kind == LoopKind::Vector || whole.kind == LoopKind::Unrolled;
        const AxisId inner = add_axis(inner_name, nest_.axes[whole.axis]);
        put(position + 1,
            {inner, keeps_kind ? whole.kind : LoopKind::Serial, whole.marked_at, false, whole.partitions});
        if (by) nest_.axes[inner].extent = by->limits.max;
        nest_.reshapes.push_back({false, whole.axis, outer.axis, inner, by});
    }

    /// Splits off an inner loop that no directive can name. The outer one keeps the name.
    void split_off(size_t position, Expr by, std::string_view purpose) {
        const std::string name = nest_.name_of(nest_.loops[position]);
        std::string inner = fmt::format("{}.{}", name, purpose);
        while (nest_.position_of(inner)) inner += "'";
        split(position, {name, {}}, {inner, {}}, by);
    }

    void fuse(const LoopName& inner_name, const LoopName& outer_name, const LoopName& name) {
        find_distinct({{inner_name, outer_name}});
        const Loop outer = take(find(outer_name));
        const size_t position = find(inner_name);
        const Loop inner = take(position);
        if (inner.kind != LoopKind::Serial && outer.kind != LoopKind::Serial && !inner.runs_like(outer)) {
            diagnostics_
                .error("fuse-kinds", current_->origin,
                       fmt::format("`{}` and `{}` are marked to run in different ways, so they cannot be one loop",
                                   inner_name.name, outer_name.name))
                .fix(fmt::format("fuse them first, then say how `{}` runs", name.name));
            throw Refused{};
        }
        Axis fused = nest_.axes[inner.axis];
        fused.roots.insert(nest_.axes[outer.axis].roots.begin(), nest_.axes[outer.axis].roots.end());
        fused.is_over |= nest_.axes[outer.axis].is_over;
        Loop whole = inner.kind == LoopKind::Serial ? outer : inner;
        whole.axis = add_axis(name, fused);
        whole.partitions = inner.partitions && outer.partitions;
        whole.prefetches = inner.prefetches;
        whole.prefetches.insert(whole.prefetches.end(), outer.prefetches.begin(), outer.prefetches.end());
        put(position, whole);
        nest_.reshapes.push_back({true, whole.axis, outer.axis, inner.axis, {}});
        nest_.reordered_at = current_->origin;
    }

    void reorder(std::span<const LoopName> innermost_first) {
        const std::vector<size_t> from = find_distinct(innermost_first);
        std::vector<size_t> to = from;
        std::ranges::sort(to, std::greater{});
        const std::vector<Loop> before = nest_.loops;
        for (size_t i = 0; i < from.size(); ++i) nest_.loops[to[i]] = before[from[i]];
        if (from != to) nest_.reordered_at = current_->origin;
    }

    /// The directive names the loops first and their inner loops last. Returns the outer ones, which may lie between.
    std::span<const LoopName> tile() {
        const std::span<const LoopName> names = current_->loops;
        const size_t rank = current_->values.size();
        const auto outer = names.subspan(names.size() - 2 * rank, rank);
        const auto inner = names.last(rank);
        find_distinct(names.first(rank));
        for (size_t i = 0; i < rank; ++i) split(find(names[i]), outer[i], inner[i], factor(i));
        std::vector<LoopName> order(inner.begin(), inner.end());
        order.insert(order.end(), outer.begin(), outer.end());
        reorder(order);
        return outer;
    }

    void mark(size_t position, LoopKind kind) {
        nest_.loops[position].kind = kind;
        nest_.loops[position].is_lane = false;
        nest_.loops[position].marked_at = current_->origin;
    }

    void mark(std::span<const LoopName> names, LoopKind kind) {
        for (const size_t position : find_distinct(names)) mark(position, kind);
    }

    void mark_inner(LoopKind kind) {
        const size_t position = find(current_->loops[0]);
        if (current_->values.empty()) return mark(position, kind);
        const Loop before = nest_.loops[position];
        split_off(position, factor(0), kind == LoopKind::Vector ? "lane" : "copy");
        nest_.loops[position].kind = before.kind;
        mark(position + 1, kind);
    }

    void vectorize() {
        const size_t position = find(current_->loops[0]);
        const std::optional<int64_t> extent = nest_.axes[nest_.loops[position].axis].extent;
        if (!current_->values.empty() || extent.value_or(INT64_MAX) <= longest_whole_vector)
            return mark_inner(LoopKind::Vector);
        split_off(position, {}, "lane");
        mark(position + 1, LoopKind::Vector);
    }

    const Func& func_;
    Nest& nest_;
    Variables& variables_;
    Diagnostics& diagnostics_;
    const Directive* current_ = nullptr;
};

/// A definition's loops, or a copy of them that `specialize` made.
struct Branch {
    Nest nest;
    Expr test;
    std::vector<size_t> specializations;
};

/// The first specialization whose test holds is taken.
void flatten(std::map<size_t, Branch>& branches, size_t number, Expr reached, std::vector<Nest>& nests) {
    Branch& branch = branches.at(number);
    for (const size_t inner : branch.specializations) {
        flatten(branches, inner, both(reached, branches.at(inner).test), nests);
        reached = both(reached, negation(branches.at(inner).test));
    }
    branch.nest.condition = reached;
    nests.push_back(std::move(branch.nest));
}

} // namespace

std::optional<size_t> Nest::position_of(const std::string& name) const {
    for (size_t position = loops.size(); position-- > 0;)
        if (name_of(loops[position]) == name) return position;
    return std::nullopt;
}

std::vector<std::string> Nest::loop_names() const {
    std::vector<std::string> names;
    for (const Loop& loop : std::views::reverse(loops))
        if (can_name(loop)) names.push_back(name_of(loop));
    return names;
}

bool Nest::has(LoopKind kind) const { return std::ranges::find(loops, kind, &Loop::kind) != loops.end(); }

bool Nest::is_plain() const {
    return reshapes.empty() && !single_thread && !host &&
           std::ranges::all_of(loops, [](const Loop& loop) { return loop.kind == LoopKind::Serial; });
}

size_t Nest::merged_depth() const {
    return std::ranges::count_if(loops, [](const Loop& loop) { return loop.contents.sharers > 1; });
}

size_t Nest::depth_at(size_t position) const {
    for (const LoopKind kind : {LoopKind::Block, LoopKind::Thread}) {
        const auto is_kind = [&](const Loop& loop) { return loop.kind == kind && !loop.is_lane; };
        const size_t first = std::ranges::find_if(loops, is_kind) - loops.begin();
        const size_t end = std::find_if(loops.rbegin(), loops.rend(), is_kind).base() - loops.begin();
        if (first <= position && position + 1 < end) return kind == LoopKind::Block ? end : first;
    }
    return position + 1;
}

Expr Alignment::start_of(const Interval& range, bool is_reversed) const {
    const Expr phase = is_reversed ? range.min + range.max + 1 - offset : offset;
    return (range.min - phase) / multiple * multiple + phase;
}

Nest plain_nest(const Func& func, size_t definition, Graph& graph) {
    Nest nest{definition, graph.boolean(true), graph.boolean(true)};
    for (const LoopVariable& loop : loops_of(func, func.definitions[definition])) {
        const AxisId axis = nest.axes.size();
        nest.axes.push_back({loop.name, {axis}, !loop.dimension, std::nullopt});
        nest.loops.insert(nest.loops.begin(), {axis});
    }
    return nest;
}

std::vector<Nest> apply_loop_directives(const Func& func, Nest start, std::span<const Directive* const> directives,
                                        Variables& variables, Diagnostics& diagnostics) {
    const Expr always = start.condition;
    std::map<size_t, Branch> branches{{0, {std::move(start)}}};
    try {
        for (const Directive* directive : directives) {
            Branch& branch = branches.at(directive->subject.branch);
            NestBuilder(func, branch.nest, variables, diagnostics).apply(*directive);
            if (directive->kind != DirectiveKind::Specialize) continue;
            branch.specializations.push_back(directive->result.branch);
            Branch& copy =
                branches[directive->result.branch] = {branch.nest, variables.normalize(directive->values[0])};
            copy.nest.specialized = directive->origin;
            copy.nest.test = both(copy.nest.test, copy.test);
        }
    } catch (const Refused&) {
        return {};
    }
    std::vector<Nest> nests;
    flatten(branches, 0, always, nests);
    return nests;
}

std::optional<size_t> find_loop(const Func& func, const Nest& nest, const Directive& directive, const LoopName& name,
                                Diagnostics& diagnostics) {
    if (const auto position = nest.position_of(name.name)) return position;
    const std::vector<std::string> names = nest.loop_names();
    const bool was_replaced = std::ranges::find(nest.axes, name.name, &Axis::name) != nest.axes.end();
    Diagnostic& error =
        diagnostics
            .error("unknown-loop", {name.span, directive.origin.calls},
                   fmt::format("`{}` has no loop `{}`{}", definition_name(func, nest.definition), name.name,
                               was_replaced ? ": an earlier split or fuse replaced it" : ""))
            .fix(names.empty() ? "it has no loops at all; an update's are reached with .update(i)"
                               : fmt::format("its loops are, innermost first: {}", fmt::join(names, ", ")));
    for (const std::string& other : names)
        if (std::ranges::count(directive.loops, other, &LoopName::name) == 0) error.edit(name.span, other);
    if (!was_replaced) error.fix(respelling(name.name, name.span, names));
    return std::nullopt;
}

std::string definition_name(const Func& func, size_t definition) {
    return definition == 0 ? func.path : fmt::format("{}.update({})", func.path, definition - 1);
}

} // namespace hlsc
