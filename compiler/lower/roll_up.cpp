#include "lower/roll_up.hpp"

#include "arith/algebra.hpp"

#include <algorithm>

namespace hlsc {
namespace {

bool can_be_masked(Type type, std::span<const Expr> coordinates, Expr lane, const Target& target) {
    bool varies = false;
    bool is_scattered = false;
    for (const Expr coordinate : coordinates)
        for (const Term& term : terms_of(coordinate)) {
            if (!depends_on(term.atom, lane)) continue;
            varies = true;
            is_scattered |= term.atom != lane;
        }
    return !varies || (is_scattered ? target.masks_gathers_of(type) : target.masks_runs_of(type));
}

/// AVX-512 holds such a table in registers, and needs no mask to read it.
bool is_small_lookup(Expr load, const Lowered& lowered) {
    constexpr int64_t largest_bytes = 2048;
    return lowered.target.vector_bytes == 64 && lowered.buffers[load->payload].parameter == nullptr &&
           load->args.size() == 1 && load[0]->limits.within({0, largest_bytes / load->type.bytes() - 1});
}

bool can_be_masked(const For& loop, const Lowered& lowered) {
    bool all = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        for (const Expr load : accesses_in(expressions_in(stmt)))
            all = all && (is_small_lookup(load, lowered) ||
                          can_be_masked(load->type, load->args, loop.variable, lowered.target));
        if (const auto* store = stmt.as<Store>())
            for (const Expr value : store->values)
                all = all && can_be_masked(value->type, store->coordinates, loop.variable, lowered.target);
    });
    return all;
}

/// A vector loop around another, as in a transposition, has more lanes than are worth a mask each.
bool is_large_ragged_tile(const For& loop) {
    constexpr int64_t most_masked_lanes = 64;
    const For* inner = loop.body.size() == 1 ? loop.body[0].as<For>() : nullptr;
    return loop.kind == LoopKind::Vector && !loop.indexes_registers && inner != nullptr &&
           inner->kind == LoopKind::Vector && loop.max_count * inner->max_count > most_masked_lanes &&
           !(constant_count(loop) && constant_count(*inner));
}

} // namespace

void roll_up(Block& edge, const Lowered& lowered) {
    for (Stmt& stmt : edge) {
        if (auto* loop = stmt.as<For>(); loop != nullptr && is_large_ragged_tile(*loop)) loop->kind = LoopKind::Serial;
        if (auto* loop = stmt.as<For>(); loop != nullptr && !constant_count(*loop) && !loop->indexes_registers)
            if (loop->kind == LoopKind::Unrolled || (loop->kind == LoopKind::Vector && !can_be_masked(*loop, lowered)))
                loop->kind = LoopKind::Serial;
        const bool has_own_edges = stmt.as<For>() != nullptr && stmt.as<For>()->interior;
        if (stmt.as<Kernel>() == nullptr && !has_own_edges)
            for (Block* inner : blocks_in(stmt)) roll_up(*inner, lowered);
    }
}

} // namespace hlsc
