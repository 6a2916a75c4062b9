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

bool can_be_masked(const For& loop, const Lowered& lowered) {
    bool all = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        for (const Expr load : accesses_in(expressions_in(stmt)))
            all = all && can_be_masked(load->type, load->args, loop.variable, lowered.target);
        if (const auto* store = stmt.as<Store>())
            for (const Expr value : store->values)
                all = all && can_be_masked(value->type, store->coordinates, loop.variable, lowered.target);
    });
    return all;
}

} // namespace

void roll_up(Block& edge, const Lowered& lowered) {
    for (Stmt& stmt : edge) {
        if (auto* loop = stmt.as<For>(); loop != nullptr && !constant_count(*loop) && !loop->indexes_registers)
            if (loop->kind == LoopKind::Unrolled || (loop->kind == LoopKind::Vector && !can_be_masked(*loop, lowered)))
                loop->kind = LoopKind::Serial;
        const bool has_own_edges = stmt.as<For>() != nullptr && stmt.as<For>()->interior;
        if (stmt.as<Kernel>() == nullptr && !has_own_edges)
            for (Block* inner : blocks_in(stmt)) roll_up(*inner, lowered);
    }
}

} // namespace hlsc
