// Makes one dense store out of an unrolled loop, inside a vector loop, whose copies each write every n-th element: the
// channels of an interleaved image, or the phases of an upsampling.
//
// Each copy's value is still computed at the outer loop's width, with its own constants. It runs just before unrolling.
#include "arith/algebra.hpp"
#include "lower/passes.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr int64_t most_interleaved = 8;

/// Whether the copies write adjacent elements, and the next lane's copies the ones after those.
bool fills_gaps(const Store& store, const Buffer& buffer, const For& lanes, const For& copies, int64_t count) {
    const size_t dense = std::ranges::find(buffer.strides, 1) - buffer.strides.begin();
    if (dense == store.coordinates.size() || !store.merges.empty()) return false;
    const auto change = [&](Expr variable) {
        return as_integer(substitute(store.coordinates[dense], variable, variable + 1) - store.coordinates[dense]);
    };
    const std::optional<int64_t> per_lane = change(lanes.variable);
    return change(copies.variable) == 1 && (per_lane == 0 || per_lane == count);
}

void interleave(For& lanes, const Lowered& lowered) {
    For* copies = lanes.body.size() == 1 ? lanes.body[0].as<For>() : nullptr;
    if (copies == nullptr || copies->kind != LoopKind::Unrolled || copies->is_over || !is_constant(copies->step, 1))
        return;
    Store* store = copies->body.size() == 1 ? copies->body[0].as<Store>() : nullptr;
    const int64_t count = constant_count(*copies).value_or(0);
    if (store == nullptr || count < 2 || count > most_interleaved ||
        !fills_gaps(*store, lowered.buffers[store->buffers[0]], lanes, *copies, count))
        return;

    Graph& graph = *lanes.variable->graph;
    const Expr lane = graph.variable(graph.name(copies->variable), types::index, {0, count - 1});
    for (Expr& value : store->values) {
        std::vector<Expr> operands{lane};
        for (int64_t i = 0; i < count; ++i) operands.push_back(substitute(value, copies->variable, copies->first + i));
        value = graph.make(Op::Pick, value->type, operands);
    }
    for (Expr& coordinate : store->coordinates)
        coordinate = substitute(coordinate, copies->variable, copies->first + lane);
    *copies = For{lane,  graph.index(0),         graph.index(count - 1), copies->step, LoopKind::Vector,
                  count, std::move(copies->body)};
}

void find_vector_loops(Block& block, const Lowered& lowered) {
    for (Stmt& stmt : block) {
        if (auto* loop = stmt.as<For>(); loop != nullptr && loop->kind == LoopKind::Vector) interleave(*loop, lowered);
        for (Block* inner : blocks_in(stmt)) find_vector_loops(*inner, lowered);
    }
}

} // namespace

void interleave_stores(Lowered& lowered) { find_vector_loops(lowered.body, lowered); }

} // namespace hlsc
