#include "arith/algebra.hpp"

#include "ir/constant.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <numeric>

namespace hlsc {
namespace {

// Only a program that fails its overflow check on entry can make these wrap.
int64_t wrapping_add(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
int64_t wrapping_multiply(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// `e` is `quotient * divisor + rest`, and `rest` has no term that the divisor divides.
struct Division {
    Expr quotient, rest;
};

Division take_out_multiples(Expr e, int64_t divisor) {
    std::vector<Term> multiples;
    std::vector<Term> others;
    for (const auto [atom, coefficient] : terms_of(e)) {
        if (coefficient % divisor == 0)
            multiples.push_back({atom, coefficient / divisor});
        else
            others.push_back({atom, coefficient});
    }
    Graph& graph = *e->graph;
    const Expr quotient = sum_of(graph, multiples, euclidean_div(constant_of(e), divisor));
    const Expr rest = sum_of(graph, others, euclidean_mod(constant_of(e), divisor));
    const int64_t lowest = euclidean_div(rest->limits.min, divisor);
    const bool is_limited = rest->limits.min != INT64_MIN && rest->limits.max != INT64_MAX;
    if (is_limited && lowest == euclidean_div(rest->limits.max, divisor))
        return {quotient + lowest, rest - lowest * divisor};
    return {quotient, rest};
}

bool is_remainder(Expr e, int64_t divisor) { return e->limits.within({0, divisor - 1}); }

Expr divide_rest(Expr rest, int64_t divisor) {
    Graph& graph = *rest->graph;
    if (is_remainder(rest, divisor)) return graph.index(0);
    std::vector<Term> terms = terms_of(rest);
    int64_t common = divisor;
    for (const Term& term : terms) common = std::gcd(common, term.coefficient);
    if (common > 1) {
        for (Term& term : terms) term.coefficient /= common;
        return sum_of(graph, terms, constant_of(rest) / common) / (divisor / common);
    }
    const Expr base = rest->base;
    const int64_t inner = base->op == Op::Div ? as_integer(base[1]).value_or(0) : 0;
    if (inner > 0 && inner <= INT32_MAX && divisor <= INT32_MAX)
        return (base[0] + constant_of(rest) * inner) / (inner * divisor);
    return graph.make(Op::Div, types::index, {rest, graph.index(divisor)});
}

/// A quick, incomplete test of `a <= b`.
bool is_plainly_at_most(Expr a, Expr b, int depth) {
    if (a->limits.max <= b->limits.min && a->limits.max != INT64_MAX && b->limits.min != INT64_MIN) return true;
    if ((a->variable_hashes & b->variable_hashes) == 0) return false;
    if (a->base == b->base) return constant_of(a) <= constant_of(b);
    if ((a - b)->limits.max <= 0) return true;
    if (depth == 0) return false;
    const auto below = [&](Expr operand) { return is_plainly_at_most(operand + constant_of(a), b, depth - 1); };
    const auto above = [&](Expr operand) { return is_plainly_at_most(a, operand + constant_of(b), depth - 1); };
    if (a->base->op == Op::Max) return std::ranges::all_of(a->base->args, below);
    if (b->base->op == Op::Min) return std::ranges::all_of(b->base->args, above);
    return (a->base->op == Op::Min && std::ranges::any_of(a->base->args, below)) ||
           (b->base->op == Op::Max && std::ranges::any_of(b->base->args, above));
}

/// The operands of `e`, which is a Min or Max plus a constant.
std::vector<Expr> operands_of(Expr e) {
    std::vector<Expr> operands;
    for (const Expr operand : e->base->args) operands.push_back(operand + constant_of(e));
    return operands;
}

/// `max(a, min(b, max(c, d)))` does not need a `c` that is at most `a`, and likewise for `min`. So a clamp of a clamp
/// is no deeper than one, however many stages of a pipeline have them. `e` is one of `siblings`, the operands of an
/// `op`.
Expr without_needless_limits(Op op, Expr e, std::span<const Expr> siblings) {
    const Op opposite = op == Op::Min ? Op::Max : Op::Min;
    const auto is_nested = [&](Expr operand) { return operand->base->op == op; };
    if (e->base->op != opposite || std::ranges::none_of(e->base->args, is_nested)) return e;
    const auto is_needless = [&](Expr limit) {
        return std::ranges::any_of(siblings, [&](Expr sibling) {
            return base_of(sibling) == base_of(limit) && (op == Op::Min ? constant_of(sibling) <= constant_of(limit)
                                                                        : constant_of(sibling) >= constant_of(limit));
        });
    };
    std::vector<Expr> operands = operands_of(e);
    bool has_changed = false;
    for (Expr& operand : operands) {
        std::vector<Expr> limits = is_nested(operand) ? operands_of(operand) : std::vector<Expr>();
        if (std::erase_if(limits, is_needless) == 0 || limits.empty()) continue;
        operand = extremum(op, limits);
        has_changed = true;
    }
    return has_changed ? extremum(opposite, operands) : e;
}

} // namespace

std::vector<Term> terms_of(Expr e) {
    if (e->op == Op::Const) return {};
    if (e->op != Op::Sum) return {{e, 1}};
    std::vector<Term> terms(e->args.size());
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = {e[i], e->coefficients[i]};
    return terms;
}

int64_t constant_of(Expr e) { return e->op == Op::Const || e->op == Op::Sum ? e->payload : 0; }

Expr base_of(Expr e) { return e->op == Op::Const ? e->graph->index(0) : e->base; }

Expr sum_of(Graph& graph, std::span<const Term> terms, int64_t constant) {
    // Every operation on indices comes through here, so short sums stay off the heap.
    std::array<std::byte, 1024> room;
    std::pmr::monotonic_buffer_resource scratch(room.data(), room.size());
    std::pmr::vector<Term> flat(&scratch);
    flat.reserve(16);
    for (const auto [e, scale] : terms) {
        constant = wrapping_add(constant, wrapping_multiply(constant_of(e), scale));
        if (e->op == Op::Sum)
            for (size_t i = 0; i < e->args.size(); ++i)
                flat.push_back({e[i], wrapping_multiply(e->coefficients[i], scale)});
        else if (e->op != Op::Const)
            flat.push_back({e, scale});
    }
    std::ranges::sort(flat, ByCreation{}, &Term::atom);

    std::pmr::vector<Expr> atoms(&scratch);
    std::pmr::vector<int64_t> coefficients(&scratch);
    atoms.reserve(flat.size());
    coefficients.reserve(flat.size());
    for (size_t i = 0; i < flat.size();) {
        const Expr atom = flat[i].atom;
        int64_t total = 0;
        for (; i < flat.size() && flat[i].atom == atom; ++i) total = wrapping_add(total, flat[i].coefficient);
        if (total == 0) continue;
        atoms.push_back(atom);
        coefficients.push_back(total);
    }
    return graph.sum(atoms, coefficients, constant);
}

Expr operator+(Expr a, Expr b) { return sum_of(*a->graph, {{{a, 1}, {b, 1}}}); }
Expr operator+(Expr a, int64_t b) { return b == 0 ? a : sum_of(*a->graph, {{Term{a, 1}}}, b); }
Expr operator-(Expr a, Expr b) { return sum_of(*a->graph, {{{a, 1}, {b, -1}}}); }
Expr operator-(Expr a, int64_t b) { return a + wrapping_multiply(b, -1); }
Expr operator-(Expr a) { return a * -1; }
Expr operator*(Expr a, int64_t b) { return b == 1 ? a : sum_of(*a->graph, {{Term{a, b}}}); }

Expr operator*(Expr a, Expr b) {
    if (const auto factor = as_integer(b)) return a * *factor;
    if (const auto factor = as_integer(a)) return b * *factor;
    if (b->id < a->id) std::swap(a, b);
    return a->graph->make(Op::Mul, types::index, {a, b});
}

Expr operator/(Expr a, Expr b) {
    if (const auto divisor = as_integer(b)) return a / *divisor;
    if (is_constant(a, 0)) return a;
    return a->graph->make(Op::Div, types::index, {a, b});
}

Expr operator/(Expr a, int64_t b) {
    if (b == 0 || b == INT64_MIN) return a->graph->index(0);
    if (b < 0) return -(a / -b);
    if (b == 1) return a;
    const auto [quotient, rest] = take_out_multiples(a, b);
    return quotient + divide_rest(rest, b);
}

Expr operator%(Expr a, Expr b) {
    if (const auto divisor = as_integer(b)) return a % *divisor;
    if (is_constant(a, 0)) return a;
    return a->graph->make(Op::Mod, types::index, {a, b});
}

Expr operator%(Expr a, int64_t b) {
    if (b == 0 || b == INT64_MIN) return a->graph->index(0);
    b = std::abs(b);
    const Expr rest = take_out_multiples(a, b).rest;
    return is_remainder(rest, b) ? rest : a->graph->make(Op::Mod, types::index, {rest, a->graph->index(b)});
}

Expr extremum(Op op, std::span<const Expr> operands) {
    constexpr size_t most_compared_deeply = 8;
    std::vector<Expr> kept;
    const auto beats = [&](Expr a, Expr b) {
        if (op == Op::Max) std::swap(a, b);
        if (kept.size() <= most_compared_deeply) return is_plainly_at_most(a, b, 2);
        return base_of(a) == base_of(b) && constant_of(a) <= constant_of(b);
    };
    const auto add = [&](Expr next) {
        if (std::ranges::any_of(kept, [&](Expr other) { return beats(other, next); })) return;
        std::erase_if(kept, [&](Expr other) { return beats(next, other); });
        kept.push_back(next);
    };
    for (const Expr operand : operands) {
        if (operand->base->op != op)
            add(operand);
        else
            for (const Expr inner : operand->base->args) add(inner + constant_of(operand));
    }
    if (kept.size() == 1) return kept[0];
    for (size_t i = 0; i < kept.size() && kept.size() <= most_compared_deeply; ++i)
        if (const Expr simpler = without_needless_limits(op, kept[i], kept); simpler != kept[i]) {
            kept[i] = simpler;
            return extremum(op, kept);
        }

    std::ranges::sort(kept, {}, [](Expr e) { return e->op == Op::Const ? UINT32_MAX : e->base->id; });
    const int64_t offset = constant_of(kept[0]);
    for (Expr& operand : kept) operand = operand - offset;
    return kept[0]->graph->make(op, types::index, kept) + offset;
}

Expr min(Expr a, Expr b) { return a == b ? a : extremum(Op::Min, {{a, b}}); }
Expr min(Expr a, int64_t b) {
    // A bound this large stands for none, and would wrap when a constant is taken out.
    return b > INT64_MAX / 4 * 3 ? a : min(a, a->graph->index(b));
}
Expr max(Expr a, Expr b) { return a == b ? a : extremum(Op::Max, {{a, b}}); }
Expr max(Expr a, int64_t b) { return max(a, a->graph->index(b)); }

} // namespace hlsc
