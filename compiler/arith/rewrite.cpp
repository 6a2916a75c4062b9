#include "arith/rewrite.hpp"

#include "arith/conditions.hpp"
#include "arith/convert.hpp"
#include "ir/constant.hpp"

#include <algorithm>
#include <bit>

namespace hlsc {
namespace {

Expr compare(Op op, Expr a, Expr b) {
    // A bare variable's comparisons are the ones that loops are partitioned by.
    const bool on_variable = (is_from_index(a) || is_from_index(b)) && !a->reads && !b->reads;
    if (!a->type.is_index() && !on_variable) return {};
    a = to_index(a);
    b = to_index(b);
    if (op == Op::Lt) return at_most(a + 1, b);
    if (op == Op::Le) return at_most(a, b);
    return op == Op::Eq ? equal(a, b) : negation(equal(a, b));
}

Expr simplify_index(Op op, std::span<const Expr> args) {
    switch (op) {
    case Op::Cast: return to_index(args[0]);
    case Op::Mul: return args[0] * args[1];
    case Op::Div: return args[0] / args[1];
    case Op::Mod: return args[0] % args[1];
    case Op::Min:
    case Op::Max: return extremum(op, args);
    default: return {};
    }
}

Expr simplify_logic(Op op, std::span<const Expr> args) {
    switch (op) {
    case Op::Not: return negation(args[0]);
    case Op::And: return both(args[0], args[1]);
    case Op::Or: return either(args[0], args[1]);
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le: return compare(op, args[0], args[1]);
    default: return {};
    }
}

/// `x % 2` and `x & 1`, once an aligned loop has been unrolled.
Expr constant_remainder(Op op, Expr a, Expr b) {
    if (!is_from_index(a) || b->op != Op::Const) return {};
    if (op == Op::And && (b->payload < 0 || !std::has_single_bit(b->payload + uint64_t{1}))) return {};
    const Expr remainder = a[0] % (op == Op::And ? b->payload + 1 : b->payload);
    return remainder->op == Op::Const ? to_i32(remainder) : Expr();
}

Expr simplify_integer(Op op, std::span<const Expr> args) {
    switch (op) {
    case Op::Add: return is_constant(args[0], 0) ? args[1] : is_constant(args[1], 0) ? args[0] : Expr();
    case Op::Mul: return is_constant(args[0], 1) ? args[1] : is_constant(args[1], 1) ? args[0] : Expr();
    case Op::Mod:
    case Op::And: return constant_remainder(op, args[0], args[1]);
    case Op::Sub:
    case Op::Shl:
    case Op::Shr: return is_constant(args[1], 0) ? args[0] : Expr();
    default: return {};
    }
}

Expr pick(Expr position, std::span<const Expr> elements) {
    if (position->op != Op::Const) return {};
    const bool is_huge = position->type.is_unsigned() && position->payload < 0;
    const auto last = static_cast<int64_t>(elements.size()) - 1;
    return elements[is_huge ? last : std::clamp<int64_t>(position->payload, 0, last)];
}

/// Null if no rule applies.
Expr simplify(Op op, Type type, std::span<const Expr> args) {
    if (args.empty()) return {};
    if (op == Op::Select) return select(args[0], args[1], args[2]);
    if (op == Op::Choose) {
        const bool needs_guard = (args[1]->reads || args[2]->reads) && args[0]->op != Op::Const;
        return needs_guard ? Expr() : select(args[0], args[1], args[2]);
    }
    if (op == Op::Pick) return pick(args[0], args.subspan(1));
    if (type.is_index()) return simplify_index(op, args);
    if (const Expr folded = fold_constants(op, type, args)) return folded;
    if (type.is_bool()) return simplify_logic(op, args);
    return type.is_integer() ? simplify_integer(op, args) : Expr();
}

} // namespace

Expr build(Op op, Type type, std::initializer_list<Expr> operands) {
    if (const Expr simple = simplify(op, type, std::span(operands.begin(), operands.size()))) return simple;
    return (*operands.begin())->graph->make(op, type, operands);
}

Expr rebuild(Expr e, std::span<const Expr> operands) {
    if (e->op == Op::Sum) {
        std::vector<Term> terms;
        for (size_t i = 0; i < operands.size(); ++i) terms.push_back({operands[i], e->coefficients[i]});
        return sum_of(*e->graph, terms, e->payload);
    }
    if (is_from_index(e)) return to_i32(operands[0]);
    if (const Expr simple = simplify(e->op, e->type, operands)) return simple;
    return e->graph->make(e->op, e->type, operands, e->payload, e->approx);
}

Rewriter::Rewriter(ExprMap replacements) : rewritten_(std::move(replacements)) {
    for (const auto& [variable, value] : rewritten_) {
        hashes_ |= variable->variable_hashes;
        oldest_ = std::min(oldest_, variable->id);
    }
}

Expr Rewriter::operator()(Expr e) {
    if (!e || e->op == Op::Const) return e;
    if (const auto known = rewritten_.find(e); known != rewritten_.end()) return known->second;
    if (!rule_ && ((e->variable_hashes & hashes_) == 0 || e->id < oldest_)) return e;
    Expr result = rule_ ? rule_(e, *this) : Expr();
    if (!result) result = with_rewritten_operands(e);
    return rewritten_[e] = result;
}

std::vector<Expr> Rewriter::operator()(std::span<const Expr> items) {
    std::vector<Expr> results;
    results.reserve(items.size());
    for (const Expr item : items) results.push_back((*this)(item));
    return results;
}

Expr Rewriter::with_rewritten_operands(Expr e) {
    // Only the chosen operand is visited, so unrolling a loop over a table costs no more than the table.
    if (e->op == Op::Pick)
        if (const Expr chosen = pick((*this)(e[0]), e->args.subspan(1))) return (*this)(chosen);
    const std::vector<Expr> operands = (*this)(e->args);
    return std::ranges::equal(operands, e->args) ? e : rebuild(e, operands);
}

Expr substitute(Expr e, Expr variable, Expr value) { return Rewriter(ExprMap{{variable, value}})(e); }

} // namespace hlsc
