// Simplifies the places that loops touch. A loop counts its iterations where that takes a division out of a tile's or a
// panel's coordinates, and is unrolled where that makes constants of a register's.
//
// It runs once every buffer has its layout and its owner, and before partitioning, which treats unrolled loops as
// whole.
#include "arith/algebra.hpp"
#include "lower/loop_kinds.hpp"
#include "lower/passes.hpp"
#include "lower/references.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// For the loops that the schedule did not ask to unroll. A processor has far fewer registers than a GPU's thread.
constexpr int64_t most_host_copies = 64, most_thread_copies = 1024, most_unrolled_operations = 50'000;

int64_t divisions_of(Expr variable, std::span<const Expr> coordinates) {
    int64_t count = 0;
    visit(coordinates, [&](Expr e) {
        const bool moves = depends_on(e, variable);
        count += moves && (e->op == Op::Div || e->op == Op::Mod) ? 1 : 0;
        return moves;
    });
    return count;
}

bool counting_helps(For& loop, const std::set<BufferId>& buffers) {
    std::vector<Expr> coordinates;
    for (const Reference& reference : references_to(buffers, loop.body))
        coordinates.insert(coordinates.end(), reference.coordinates.begin(), reference.coordinates.end());
    const int64_t before = divisions_of(loop.variable, coordinates);
    if (before == 0) return false;
    For counted{loop.variable, loop.first, loop.last, loop.step, loop.kind, loop.max_count};
    count_from_zero(counted);
    Rewriter in_steps(ExprMap{{loop.variable, loop.first + counted.variable * loop.step}});
    return divisions_of(counted.variable, in_steps(coordinates)) < before;
}

void count_loops(Block& block, std::set<BufferId> buffers, const Lowered& lowered, const Schedule& schedule) {
    const auto is_cut = [](const StorageAxis& axis) { return !axis.cuts.empty(); };
    for (Stmt& stmt : block) {
        if (const auto* allocate = stmt.as<Allocate>()) {
            const Buffer& buffer = lowered.buffers[allocate->buffer];
            if (buffer.tile || std::ranges::any_of(schedule.of[buffer.func].storage.axes, is_cut))
                buffers.insert(allocate->buffer);
        }
        for (Block* inner : blocks_in(stmt)) count_loops(*inner, buffers, lowered, schedule);
        auto* loop = stmt.as<For>();
        if (loop != nullptr && loop->kind != LoopKind::Block && !buffers.empty() && counting_helps(*loop, buffers))
            count_from_zero(*loop);
    }
}

/// Whether the code stays of a modest size.
bool is_modest(std::span<const Stmt> block, Context context, int64_t& operations) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
        visit(expressions_in(stmt), [&](Expr e) {
            operations += e->args.empty() ? 0 : context.copies;
            return e->reads;
        });
        const Context inside = stmt.as<For>() != nullptr ? entering(*stmt.as<For>(), context) : context;
        return inside.copies <= (context.runner == Runner::Host ? most_host_copies : most_thread_copies) &&
               operations <= most_unrolled_operations && std::ranges::all_of(blocks_in(stmt), [&](const Block* inner) {
                   return is_modest(*inner, inside, operations);
               });
    });
}

/// Changes nothing unless every coordinate becomes a constant.
void unroll_for(BufferId buffer, std::span<Stmt> uses, Context context) {
    Counters counters;
    std::set<For*> serial, indexing;
    for (const Reference& reference : references_to({buffer}, uses)) {
        const std::vector<Expr> coordinates = counters.apply_to(reference, true);
        ExprMap zeros;
        for (For* loop : reference.loops) {
            const auto moves = [&](Expr coordinate) { return depends_on(coordinate, counters.of(*loop)); };
            if (loop->runs_in_order() || loop->kind == LoopKind::Vector)
                zeros[counters.of(*loop)] = loop->variable->graph->index(0);
            if (std::ranges::none_of(coordinates, moves)) continue;
            indexing.insert(loop);
            if (loop->kind == LoopKind::Serial) serial.insert(loop);
        }
        if (!std::ranges::all_of(Rewriter(zeros)(coordinates), [](Expr e) { return e->op == Op::Const; })) return;
    }
    for (For* loop : serial) loop->kind = LoopKind::Unrolled;
    if (int64_t operations = 0; serial.empty() || is_modest(uses, context, operations))
        for (For* loop : indexing) loop->indexes_registers = true;
    else
        for (For* loop : serial) loop->kind = LoopKind::Serial;
}

void unroll_for_registers(Block& block, Context context) {
    for (size_t i = 0; i < block.size(); ++i) {
        if (const auto* allocate = block[i].as<Allocate>(); allocate != nullptr && allocate->is_for_registers())
            unroll_for(allocate->buffer, std::span(block).subspan(i + 1), context);
        Context inside = block[i].as<For>() != nullptr ? entering(*block[i].as<For>(), context) : context;
        if (block[i].as<Kernel>() != nullptr) inside.runner = Runner::Block;
        for (Block* inner : blocks_in(block[i])) unroll_for_registers(*inner, inside);
    }
}

} // namespace

void simplify_indices(Lowered& lowered, const Schedule& schedule) {
    count_loops(lowered.body, {}, lowered, schedule);
    unroll_for_registers(lowered.body, {});
}

} // namespace hlsc
