// Gives loops a second body for their interior, where the wishes of the first all hold.
//
// It runs while vector and unrolled loops are still loops with bounds to reason about, and so that the storage
// of the interior is sized by the interior's constant extents.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"
#include "lower/passes.hpp"
#include "lower/roll_up.hpp"
#include "lower/wishes.hpp"

#include <algorithm>
#include <utility>

namespace hlsc {
namespace {

/// A loop this short is not worth a second body, if it is a reduction or already lies at an edge.
constexpr int64_t longest_unpartitioned = 16;

struct Place {
    const Lowered* lowered;
    bool at_edge = false;
    bool in_kernel = false;
    bool in_thread = false;
    std::vector<Expr> gpu_variables;
    std::vector<Expr> kept_whole; ///< those of them whose loops must keep one body
};

void partition(Block& block, const Place& place);

void partition_edge(Block& block, Place place) {
    place.at_edge = true;
    partition(block, place);
    if (!place.in_kernel) roll_up(block, *place.lowered);
}

/// For iterations that run at once: each tests whether it is in the interior.
void branch_on_wishes(For& loop, const Place& place) {
    std::vector<Wish> wishes = wishes_in(loop, place.gpu_variables);
    std::erase_if(wishes, [&](const Wish& wish) {
        // A wish that compares two quotients holds for every other iteration, not for an interior.
        const auto rounds = [](const Term& term) { return term.atom->op == Op::Div || term.atom->op == Op::Mod; };
        return std::ranges::count_if(terms_of(wish.need), rounds) > 1 || depends_on_any(wish.need, place.kept_whole) ||
               (!place.in_kernel && !depends_on(wish.need, loop.variable));
    });
    Expr granted = loop.variable->graph->boolean(true);
    for (const Wish& wish : wishes) granted = both(granted, is_non_negative(wish.need));
    if (granted->op == Op::Const) return partition(loop.body, place);

    If branch{granted, loop.body, std::move(loop.body)};
    grant(branch.then, wishes,
          place.in_kernel ? std::span(place.gpu_variables) : std::span(&std::as_const(loop.variable), 1));
    partition(branch.then, place);
    partition_edge(branch.otherwise, place);
    loop.body = block_of({std::move(branch)});
}

/// Whether every iteration is known to be in the interior.
bool covers_loop(const For& loop, const Interval& range) {
    const std::optional<int64_t> count = constant_count(loop);
    Expr highest = count ? loop.first + loop.step * (*count - 1) : loop.last;
    if (loop.shift_to) highest = max(min(highest, loop.shift_to), loop.first);
    Prover prover;
    return prover.proves_at_most(range.min, loop.first) && prover.proves_at_most(highest, range.max);
}

/// Leaves in `range` the values for which the wish holds, or returns false. What does not depend on the variable goes
/// into `invariant`, if there is one.
bool narrow_to(const Wish& wish, Expr variable, Interval& range, Expr* invariant = nullptr) {
    Interval narrowed = range;
    Expr rest = variable->graph->boolean(true);
    for (const Expr part : split_minima(wish.need)) {
        if (part->limits.min >= 0) continue;
        if (invariant != nullptr && !depends_on(part, variable)) {
            rest = both(rest, is_non_negative(part));
            continue;
        }
        const std::optional<Solution> solution = solve_non_negative(part, variable);
        if (!solution) return false;
        if (solution->is_lower_limit)
            narrowed.min = max(narrowed.min, solution->limit);
        else
            narrowed.max = min(narrowed.max, solution->limit);
    }
    if (is_false(rest)) return false;
    range = narrowed;
    if (invariant != nullptr) *invariant = both(*invariant, rest);
    return true;
}

void split_off_interior(For& loop, const Place& place) {
    Interval range{loop.first, loop.last};
    std::vector<Wish> wishes = wishes_in(loop, {});
    std::erase_if(wishes, [&](const Wish& wish) { return !narrow_to(wish, loop.variable, range); });
    if (wishes.empty() || is_false(range.is_not_empty())) {
        loop.shift_to = {};
        return partition(loop.body, place);
    }
    if (loop.shift_to) range.max = min(range.max, loop.shift_to);

    Block interior = loop.body;
    grant(interior, wishes, {{loop.variable}});
    partition(interior, place);
    if (covers_loop(loop, range)) {
        loop.body = std::move(interior);
        return;
    }
    loop.interior = Interior{range, std::move(interior)};
    partition_edge(loop.body, place);
}

/// Whether it is the innermost loop in which a block copies tiles.
bool is_main_loop(const For& loop) {
    const auto copies = [](const Stmt& stmt) { return stmt.as<For>() != nullptr && stmt.as<For>()->copies_tile; };
    const auto repeats_copies = [&](const Stmt& stmt) {
        return stmt.as<For>() != nullptr && contains(stmt.as<For>()->body, copies);
    };
    return loop.kind == LoopKind::Serial && loop.max_count > 1 && contains(loop.body, copies) &&
           !contains(loop.body, repeats_copies);
}

/// The interior is for whole blocks, so it has barriers of its own, and what does not change is tested once.
void split_main_loop(For& loop, const Place& place) {
    Graph& graph = place.lowered->graph();
    Interval range{loop.first, loop.last};
    Expr is_inside = graph.boolean(true);
    std::vector<Wish> wishes = wishes_of_block(loop);
    std::vector<Expr> variables;
    std::erase_if(wishes, [&](const Wish& wish) {
        if (depends_on_any(wish.need, place.kept_whole) || !narrow_to(wish, loop.variable, range, &is_inside))
            return true;
        visit(wish.fact, [&](Expr e) {
            if (e->op == Op::Var) variables.push_back(e);
            return true;
        });
        return false;
    });
    loop.shift_to = {};
    if (wishes.empty() || is_false(both(is_inside, range.is_not_empty()))) return partition(loop.body, place);
    loop.interior = Interior{{range.min, select(is_inside, range.max, loop.first - 1)}, loop.body};
    grant(loop.interior->body, wishes, variables);
    partition(loop.interior->body, place);
    partition_edge(loop.body, place);
}

void partition_loop(For& loop, Place place) {
    if (place.in_kernel && !place.in_thread) place.gpu_variables.push_back(loop.variable);
    if (place.in_kernel && !place.in_thread && !loop.partitions) place.kept_whole.push_back(loop.variable);
    const bool is_short = loop.max_count <= longest_unpartitioned && (loop.is_over || place.at_edge);
    if (loop.kind == LoopKind::Thread && !contains(loop.body, is_thread_loop)) {
        place.in_thread = true;
        loop.partitions ? branch_on_wishes(loop, place) : partition(loop.body, place);
    } else if (place.in_kernel && loop.partitions && is_main_loop(loop)) {
        split_main_loop(loop, place);
    } else if (loop.kind == LoopKind::Parallel && loop.partitions) {
        branch_on_wishes(loop, place);
    } else if (loop.kind == LoopKind::Serial && loop.partitions && !is_short && place.in_kernel == place.in_thread &&
               constant_count(loop) != 1) {
        split_off_interior(loop, place);
    } else {
        loop.shift_to = {};
        // Each lane of a vector would have an interior of its own.
        if (loop.kind != LoopKind::Vector) partition(loop.body, place);
    }
}

void partition(Block& block, const Place& place) {
    for (Stmt& stmt : block) {
        if (auto* loop = stmt.as<For>())
            partition_loop(*loop, place);
        else if (auto* kernel = stmt.as<Kernel>())
            partition(kernel->body, {.lowered = place.lowered, .in_kernel = true});
        else
            for (Block* inner : blocks_in(stmt)) partition(*inner, place);
    }
}

} // namespace

void partition_loops(Lowered& lowered) { partition(lowered.body, {&lowered}); }

} // namespace hlsc
