#include "arith/conditions.hpp"

#include "ir/constant.hpp"
#include "ir/traverse.hpp"

#include <algorithm>
#include <numeric>

namespace hlsc {
namespace {

bool implies(Expr a, Expr b) {
    if (a == b) return true;
    if (a->op != Op::Le || b->op != Op::Le || !a[0]->type.is_index() || !b[0]->type.is_index()) return false;
    if (a[0] == b[0] && a[1]->op == Op::Const && b[1]->op == Op::Const) return a[1]->payload <= b[1]->payload;
    return a[1] == b[1] && a[0]->op == Op::Const && b[0]->op == Op::Const && a[0]->payload >= b[0]->payload;
}

Expr join(Op op, Graph& graph, std::span<const Expr> clauses) {
    const bool identity = op == Op::And;
    const auto makes_needless = [&](Expr a, Expr b) { return identity ? implies(a, b) : implies(b, a); };
    std::vector<Expr> kept;
    for (const Expr clause : clauses) {
        if (clause->op == Op::Const && is_true(clause) != identity) return clause;
        if (clause->op == Op::Const) continue;
        if (std::ranges::any_of(kept, [&](Expr other) { return makes_needless(other, clause); })) continue;
        std::erase_if(kept, [&](Expr other) { return makes_needless(clause, other); });
        kept.push_back(clause);
    }
    if (kept.empty()) return graph.boolean(identity);
    std::ranges::sort(kept, ByCreation{});
    Expr result = kept[0];
    for (size_t i = 1; i < kept.size(); ++i) result = graph.make(op, types::boolean, {result, kept[i]});
    return result;
}

/// Past a few dozen clauses, comparing each with each would cost more than it saves.
bool is_long(Op op, Expr condition) {
    constexpr int most_compared = 64;
    int count = 0;
    for (; condition->op == op && count <= most_compared; condition = condition[0]) ++count;
    return count > most_compared;
}

Expr join(Op op, Expr a, Expr b) {
    if (is_long(op, b)) std::swap(a, b);
    if (is_long(op, a) && b->op != Op::Const) return a == b ? a : a->graph->make(op, types::boolean, {a, b});
    std::vector<Expr> clauses = clauses_of(op, a);
    for (const Expr clause : clauses_of(op, b)) clauses.push_back(clause);
    return join(op, *a->graph, clauses);
}

} // namespace

Expr is_non_negative(Expr e) {
    Graph& graph = *e->graph;
    if (e->limits.min >= 0) return graph.boolean(true);
    if (e->limits.max < 0) return graph.boolean(false);
    std::vector<Term> terms = terms_of(e);
    int64_t common = 0;
    for (const Term& term : terms) common = std::gcd(common, term.coefficient);
    const int64_t constant = euclidean_div(constant_of(e), common);
    const bool flipped = terms.back().coefficient < 0;
    for (Term& term : terms) term.coefficient /= flipped ? -common : common;
    const Expr base = sum_of(graph, terms);
    if (flipped) {
        if (base->limits.max <= constant || base->limits.min > constant)
            return graph.boolean(base->limits.min <= constant);
        return graph.make(Op::Le, types::boolean, {base, graph.index(constant)});
    }
    return graph.make(Op::Le, types::boolean, {graph.index(-constant), base});
}

Expr equal(Expr a, Expr b) {
    Graph& graph = *a->graph;
    const Expr difference = a - b;
    if (difference->limits.min > 0 || difference->limits.max < 0) return graph.boolean(false);
    if (difference->op == Op::Const) return graph.boolean(true);
    return graph.make(Op::Eq, types::boolean, {difference->base, graph.index(-constant_of(difference))});
}

Expr slack_of(Expr condition) {
    return condition->op == Op::Le && condition[0]->type.is_index() ? condition[1] - condition[0] : Expr();
}

Expr negation(Expr condition) {
    Graph& graph = *condition->graph;
    if (condition->op == Op::Const) return graph.boolean(is_false(condition));
    if (condition->op == Op::Not) return condition[0];
    if (const Expr slack = slack_of(condition)) return is_non_negative(-slack - 1);
    return graph.make(Op::Not, types::boolean, {condition});
}

Expr both(Expr a, Expr b) { return join(Op::And, a, b); }

Expr either(Expr a, Expr b) { return join(Op::Or, a, b); }

std::vector<Expr> clauses_of(Op op, Expr condition) {
    if (condition->op == Op::Const && is_true(condition) == (op == Op::And)) return {};
    if (condition->op != op) return {condition};
    std::vector<Expr> clauses;
    visit(condition, [&](Expr e) {
        if (e->op != op) clauses.push_back(e);
        return e->op == op;
    });
    return clauses;
}

Expr conjunction(Graph& graph, std::span<const Expr> clauses) { return join(Op::And, graph, clauses); }

Expr select(Expr condition, Expr a, Expr b) {
    if (condition->op == Op::Const) return is_true(condition) ? a : b;
    if (a == b) return a;
    if (a->type.is_index() && constant_of(a) != 0)
        return select(condition, base_of(a), b - constant_of(a)) + constant_of(a);
    return a->graph->make(Op::Select, a->type, {condition, a, b});
}

} // namespace hlsc
