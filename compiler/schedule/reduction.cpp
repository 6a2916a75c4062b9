#include "schedule/reduction.hpp"

#include "ir/traverse.hpp"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace hlsc {
namespace {

Op family_of(Op op) { return op == Op::Sub || op == Op::Fma ? Op::Add : op; }

/// Whether `e` is `old` combined, by one commutative operation, with values that do not depend on the func.
bool accumulates(Expr e, Expr old, Op family) {
    constexpr Op commutative[] = {Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor};
    if (e == old) return true;
    if (family_of(e->op) != family || std::ranges::find(commutative, family) == std::end(commutative)) return false;
    std::vector<size_t> own;
    for (size_t i = 0; i < e->args.size(); ++i)
        if (reads_func(e[i], Callee::of(old).func)) own.push_back(i);
    if (own.size() != 1 || (e->op == Op::Sub && own[0] != 0) || (e->op == Op::Fma && own[0] != 2)) return false;
    return accumulates(e[own[0]], old, family);
}

/// Spells the `min` or `max` of a comparison's two sides as a choice by it. Floats tell the orders of operands apart.
Expr as_choice(Expr e, Expr old, Expr is_less) {
    if ((e->op != Op::Min && e->op != Op::Max) || (e[1] != old && (e[0] != old || e->type.is_float()))) return e;
    const Expr other = e[e[1] == old ? 0 : 1];
    const size_t side = e->op == Op::Min ? 0 : 1;
    return is_less[side] == other && is_less[1 - side] == old
               ? e->graph->make(Op::Select, e->type, {is_less, other, old})
               : e;
}

/// Each element becomes a new value when one of them, the key, is strictly better than it was.
Reduction first_best(std::span<const Expr> values, std::span<const Expr> old) {
    const auto choice = std::ranges::find(values, Op::Select, [](Expr value) { return value->op; });
    const Expr is_better = choice != values.end() ? (*choice)[0] : Expr();
    if (!is_better || is_better->op != Op::Lt) return {};
    Reduction reduction{std::vector(values.size(), Op::Select)};
    for (size_t i = 0; i < values.size(); ++i) {
        const Expr value = as_choice(values[i], old[i], is_better);
        if (value->op != Op::Select || value[0] != is_better || value[2] != old[i] ||
            reads_func(value[1], Callee::of(old[i]).func))
            return {};
        for (const size_t side : {0, 1})
            if (is_better[side] == value[1] && is_better[1 - side] == old[i]) {
                reduction.key = i;
                reduction.merges[i] = side == 0 ? Op::Min : Op::Max;
            }
    }
    reduction.associates = true;
    return reduction.key ? reduction : Reduction{};
}

} // namespace

bool reads_func(Expr e, FuncId func) {
    return std::ranges::any_of(accesses_in({{e}}), [&](Expr call) { return Callee::of(call).func == func; });
}

std::string how_to_approximate(const Func& func) {
    return fmt::format("declare `approx func {}` and compile without -exact", func.path);
}

std::vector<Expr> elements_at(Graph& graph, const Func& func, FuncId id, std::span<const Expr> coordinates) {
    std::vector<Expr> calls;
    for (uint32_t element = 0; element < func.types.size(); ++element)
        calls.push_back(graph.make(Op::Call, func.types[element], coordinates, Callee{id, element}.payload()));
    return calls;
}

Reduction reduction_in(const Func& func, FuncId id, const Definition& update) {
    const auto reads_own = [&](Expr e) { return e && reads_func(e, id); };
    if (reads_own(update.where) || std::ranges::any_of(update.coordinates, reads_own)) return {};
    const std::vector<Expr> old = elements_at(*update.values[0]->graph, func, id, update.coordinates);
    Reduction reduction{.associates = true};
    for (size_t i = 0; i < old.size(); ++i) {
        const Expr value = update.values[i];
        const Op merge = family_of(value->op);
        if (!accumulates(value, old[i], merge)) return first_best(update.values, old);
        reduction.merges.push_back(merge);
        if (value == old[i] || !value->type.is_float() || func.approx) continue;
        reduction.rounds = true;
        // With the old value second, the first of equals stays and a NaN never enters, however the steps are grouped.
        reduction.associates &= (merge == Op::Min || merge == Op::Max) && value[1] == old[i];
    }
    reduction.commutes = !reduction.rounds;
    return reduction;
}

Expr identity_of(Graph& graph, Op merge, Type type) {
    if (type.is_float())
        return graph.real(type, merge == Op::Min   ? HUGE_VAL
                                : merge == Op::Max ? -HUGE_VAL
                                : merge == Op::Mul ? 1
                                                   : -0.0);
    const auto lowest = static_cast<int64_t>(type.is_signed_integer() ? uint64_t{1} << (type.bits - 1) : 0);
    switch (merge) {
    case Op::Mul: return graph.integer(type, 1);
    case Op::And: return graph.integer(type, -1);
    case Op::Min: return graph.integer(type, ~lowest);
    case Op::Max: return graph.integer(type, lowest);
    default: return graph.integer(type, 0);
    }
}

Expr merged(Op merge, Expr earlier, Expr later) {
    const bool may_round = earlier->type.is_float() && (merge == Op::Add || merge == Op::Mul);
    return earlier->graph->make(merge, earlier->type, {later, earlier}, 0, may_round);
}

std::vector<Expr> Reduction::identities(Graph& graph, std::span<const Type> types) const {
    std::vector<Expr> values;
    for (size_t i = 0; i < merges.size(); ++i) values.push_back(identity_of(graph, merges[i], types[i]));
    return values;
}

std::vector<Expr> Reduction::merge(std::span<const Expr> earlier, std::span<const Expr> later) const {
    Graph& graph = *earlier[0]->graph;
    Expr is_better;
    if (key)
        is_better = merges[*key] == Op::Min ? graph.make(Op::Lt, types::boolean, {later[*key], earlier[*key]})
                                            : graph.make(Op::Lt, types::boolean, {earlier[*key], later[*key]});
    std::vector<Expr> values;
    for (size_t i = 0; i < merges.size(); ++i)
        values.push_back(key ? graph.make(Op::Select, later[i]->type, {is_better, later[i], earlier[i]})
                         : merges[i] == Op::Call ? earlier[i]
                                                 : merged(merges[i], earlier[i], later[i]));
    return values;
}

} // namespace hlsc
