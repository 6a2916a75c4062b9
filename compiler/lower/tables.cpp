#include "lower/tables.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "bounds/variables.hpp"
#include "ir/limits.hpp"
#include "lower/layout.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

/// The float operations that a table must save for each value that is read from it. A GPU has more arithmetic to spare.
constexpr int64_t host_saving = 2, device_saving = 4;
constexpr int64_t least_saving = 5;
/// With fewer uses of each entry, filling a table is most of the work.
constexpr int64_t least_reuse = 8;
constexpr int64_t largest_fixed_length = 1 << 16, sparsest_use = 4;

/// Finds the one variable that each expression depends on, of those that change within a definition.
class SoleVariables {
public:
    explicit SoleVariables(std::span<const Expr> roots, const std::vector<LoopVariable>& loops) {
        for (const LoopVariable& loop : loops) known_[loop.variable] = loop.variable;
        visit(roots, [&](Expr e) {
            if (e->op != Op::Fold) return e->reads;
            const Fold fold = Fold::of(e);
            known_[fold.variable] = std::nullopt;
            for (const Expr accumulator : fold.accumulators) known_[accumulator] = std::nullopt;
            return true;
        });
    }

    /// Null if there is none, and nothing if there are several, or it reads memory.
    std::optional<Expr> of(Expr e) {
        if (e->reads) return std::nullopt;
        if (const auto known = known_.find(e); known != known_.end()) return known->second;
        std::optional<Expr> sole = Expr();
        for (const Expr operand : e->args) {
            const std::optional<Expr> other = of(operand);
            if (sole && other != Expr()) sole = sole == Expr() || sole == other ? other : std::nullopt;
        }
        return known_[e] = sole;
    }

private:
    std::unordered_map<Expr, std::optional<Expr>> known_;
};

/// The float operations in `entries` that depend on `variable`.
int64_t work_in(std::span<const Expr> entries, Expr variable, SoleVariables& sole) {
    constexpr int64_t slow = 4;
    int64_t work = 0;
    visit(entries, [&](Expr e) {
        if (e->args.empty() || sole.of(e) != variable) return false;
        if (e->type.is_float() || e[0]->type.is_float())
            work += (e->op == Op::Div && e[1]->op != Op::Const) || e->op == Op::Sqrt ? slow : 1;
        return true;
    });
    return work;
}

/// The largest expressions that depend on `variable` alone. Indices and conditions stay, for other passes to see into.
std::vector<Expr> entries_for(std::span<const Expr> roots, Expr variable, SoleVariables& sole) {
    std::vector<Expr> entries;
    visit(roots, [&](Expr e) {
        if (sole.of(e) != variable || e->type.is_index() || e->type.is_bool())
            return !sole.of(e) || sole.of(e) == variable;
        if (work_in({{e}}, variable, sole) > 1) entries.push_back(e);
        return false;
    });
    return entries;
}

/// Whether a range is of the order of the caller's buffers. Any other may be vast, though few of its points are
/// computed.
bool is_modest(const Interval& range, const Lowered& lowered) {
    Expr limit = lowered.graph().index(largest_fixed_length);
    for (const Parameter& parameter : lowered.pipeline.parameters)
        for (const Dimension& dimension : parameter.dimensions)
            limit = limit + lowered.bounds.variables->index_of(dimension.extent) * sparsest_use;
    return Prover().proves_at_most(range.extent(), limit);
}

/// Whether the texture units may do the weighing, which they must then see.
bool may_filter(std::span<const Expr> roots, const Schedule& schedule) {
    bool is_approx = false, reads_texture = false;
    visit(roots, [&](Expr e) {
        is_approx |= e->approx;
        reads_texture |= e->op == Op::Call && schedule.of[Callee::of(e).func].storage.texture != nullptr;
        return e->reads;
    });
    return is_approx && reads_texture;
}

} // namespace

const Tables::Loads& Tables::loads_for(FuncId id, size_t definition, const StoredFunc& stored, const Schedule& schedule,
                                       bool on_device) {
    const auto [entry, is_new] = loads_.try_emplace({id, definition, on_device});
    const Definition& inlined = stored.definitions[definition];
    const std::vector<Expr> roots = inlined.expressions();
    if (!is_new || (on_device && may_filter(roots, schedule))) return entry->second;

    const Func& func = schedule.funcs[id];
    const Box& box = lowered_.bounds.boxes[id];
    const bool is_at_root =
        lowered_.pipeline.is_output(id) || std::ranges::count(schedule.root.placed, id, &Placed::func) > 0;
    const std::vector<LoopVariable> loops = loops_of(func, func.definitions[definition]);
    const auto range_of = [&](const LoopVariable& loop) {
        return loop.dimension ? box.dims[*loop.dimension] : Interval{loop.range->min, loop.range->end};
    };
    SoleVariables sole(roots, loops);
    for (const LoopVariable& loop : loops) {
        const std::vector<Expr> entries = entries_for(roots, loop.variable, sole);
        const int64_t price = std::ssize(entries) * (on_device ? device_saving : host_saving);
        if (work_in(entries, loop.variable, sole) < std::max(price, least_saving)) continue;
        Limits reuse = exactly(1);
        for (const LoopVariable& other : loops)
            if (&other != &loop) reuse = reuse * exactly(largest_value_of(range_of(other).extent()));
        const Interval range = range_of(loop);
        const bool is_all_computed =
            is_at_root && loop.dimension && stored.points[*loop.dimension].stride <= sparsest_use;
        if (reuse.max < least_reuse || !(is_all_computed || is_modest(range, lowered_))) continue;
        add(fmt::format("{}.by_{}", definition_name(func, definition), loop.name), loop.variable,
            {both(box.needed, range.is_not_empty()), {range}}, entries, on_device, inlined.origin.span, entry->second);
    }
    return entry->second;
}

/// A buffer for each type, with a row for each entry.
void Tables::add(const std::string& name, Expr variable, const Box& range, std::span<const Expr> entries,
                 bool on_device, const Span& span, Loads& loads) {
    Graph& graph = lowered_.graph();
    const Expr first = range.dims[0].min, length = range.dims[0].extent();
    const int64_t width = on_device ? default_threads : lowered_.target.vector_bytes / types::f32.bytes();
    const int64_t most_steps = (std::min(largest_value_of(length), int64_t{UINT32_MAX}) - 1) / width + 1;
    For steps = counting_loop(graph, name + ".step", most_steps, on_device ? LoopKind::Block : LoopKind::Serial);
    For lanes = counting_loop(graph, name + ".lane", width, on_device ? LoopKind::Thread : LoopKind::Vector);
    steps.last = (length - 1) / width;
    steps.partitions = lanes.partitions = false;
    if (on_device) steps.grid_extent = steps.last + 1;
    const Expr number = steps.variable * width + lanes.variable;
    // On the host the rows are padded to whole vectors, whose spare lanes repeat the last entry.
    if (on_device) lanes.last = min(length - 1 - steps.variable * width, lanes.last);
    Rewriter at_step(ExprMap{{variable, first + (on_device ? number : min(number, length - 1))}});
    const Expr row = select(range.needed, (steps.last + 1) * width, graph.index(1));

    Block stores;
    std::vector<Expr> left(entries.begin(), entries.end());
    while (!left.empty()) {
        const Type type = left[0]->type;
        const BufferId buffer = lowered_.add_temporary(fmt::format("{}.{}", name, to_string(type)), type);
        lowered_.buffers[buffer].is_table = true;
        int64_t count = 0;
        std::erase_if(left, [&](Expr e) {
            if (e->type != type) return false;
            const Expr which = graph.index(count++);
            stores.push_back({Store{{buffer}, {number, which}, {at_step(e)}, span}});
            loads[e] = graph.make(Op::Load, type, {variable - first, which}, buffer);
            return true;
        });
        statements_.push_back({Allocate{buffer, {row, graph.index(count)}, {row, graph.index(count)}}});
    }
    Block fill = wrapped(std::move(steps), wrapped(std::move(lanes), std::move(stores)));
    append(statements_, guarded(range.needed, on_device ? block_of({Kernel{name, std::move(fill)}}) : std::move(fill)));
}

} // namespace hlsc
