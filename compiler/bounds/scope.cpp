#include "bounds/scope.hpp"

#include "arith/conditions.hpp"
#include "ir/limits.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// The side of a comparison on which a bare variable meets something uniform.
std::optional<size_t> narrowed_side(Expr e, Variables& variables) {
    if (e->op != Op::Lt && e->op != Op::Le && e->op != Op::Eq && e->op != Op::Ne) return std::nullopt;
    for (const size_t side : {0, 1})
        if (e[side]->op == Op::Var && e[side]->type == types::i32 && !variables.is_uniform(e[side]) &&
            variables.is_uniform(e[1 - side]))
            return side;
    return std::nullopt;
}

} // namespace

bool narrows(Expr condition, Variables& variables) {
    return std::ranges::any_of(clauses_of(Op::And, condition),
                               [&](Expr clause) { return narrowed_side(clause, variables).has_value(); });
}

ValueRange Scope::range_of(Expr e) {
    if (const auto known = ranges_.find(e); known != ranges_.end()) return known->second;
    const ValueRange range = compute_range(e);
    return ranges_[e] = range;
}

ValueRange Scope::compute_range(Expr e) {
    Graph& graph = *e->graph;
    if (e->type.is_bool()) return ValueRange::whole(graph, e->type);
    if (variables_.is_uniform(e) && (e->args.empty() || e->type.is_float() || e->type.bits < 64))
        return range_of_uniform(e);
    switch (e->op) {
    case Op::Var: return bound_.contains(e) ? bound_[e] : ValueRange::whole(graph, e->type);
    case Op::Call: return range_of_call(e);
    case Op::Choose: return range_of_choice(e);
    case Op::Reinterpret:
    case Op::Seldom:
    case Op::Extern:
    case Op::Result: return ValueRange::whole(graph, e->type);
    case Op::Select:
    case Op::Pick: {
        ValueRange range = range_of(e[1]);
        for (const Expr element : e->args.subspan(2)) range = hull(e->type, range, range_of(element));
        return range;
    }
    default: break;
    }
    std::vector<ValueRange> operands;
    for (const Expr operand : e->args) operands.push_back(range_of(operand));
    return e->type.is_float() || e[0]->type.is_float() ? float_range(e, operands) : integer_range(e, operands);
}

ValueRange Scope::range_of_uniform(Expr e) {
    if (e->type.is_float()) return float_point(variables_.normalize(e));
    const Expr value = variables_.index_of(e);
    if (!fits(value->limits, e->type) && e->type.bits == 64) return ValueRange::whole(*e->graph, e->type);
    if (e->type.bits == 64 && e->op == Op::Const) return ValueRange::constant(*e->graph, value->limits);
    return {value, value, intersection(value->limits, Limits::of(e->type)), {}};
}

ValueRange Scope::range_of_call(Expr call) {
    const auto [callee_id, element] = Callee::of(call);
    const FuncId id = variables_.pipeline().funcs[callee_id].same_as.value_or(callee_id);
    const Func& func = variables_.pipeline().funcs[id];
    if (func.definitions.size() != 1) return ValueRange::whole(*call->graph, call->type);
    const Expr value = func.definitions[0].values[element];
    Scope callee(variables_);
    if (variables_.value_follows_coordinates(id)) {
        for (size_t d = 0; d < func.rank(); ++d) callee.bind(func.variables[d], range_of(call[d]));
        return callee.range_of(value);
    }
    if (!variables_.value_ranges.contains(call->payload)) {
        const ValueRange range = callee.range_of(value);
        variables_.value_ranges[call->payload] = range;
    }
    return variables_.value_ranges[call->payload];
}

ValueRange Scope::range_of_choice(Expr choice) {
    const Inner then = where(choice[0], true);
    const Inner otherwise = where(choice[0], false);
    // Narrowing is kept for what the sides share, except for the choices that came before this one.
    for (const Expr common : common_to_both_sides(choice))
        if (common->op == Op::Choose)
            for (Scope* side : {then.scope, otherwise.scope}) side->ranges_.try_emplace(common, range_of(common));
    const ValueRange a = then.scope->range_of(choice[1]);
    const ValueRange b = otherwise.scope->range_of(choice[2]);
    ValueRange range = hull(choice->type, a, b);
    if (range.is_open()) return range;
    range.min = select(then.reached, select(otherwise.reached, range.min, a.min), b.min);
    range.max = select(then.reached, select(otherwise.reached, range.max, a.max), b.max);
    return range;
}

ValueRange Scope::range_of_coordinate(Expr e, std::vector<Expr>& no_overflow) {
    if (e->args.empty() || e->op == Op::Cast || !variables_.is_checked(e)) return range_of(e);
    if (const auto known = checked_ranges_.find(e); known != checked_ranges_.end()) return known->second;
    std::vector<ValueRange> operands;
    for (const Expr operand : e->args) operands.push_back(range_of_coordinate(operand, no_overflow));
    ValueRange range = ideal_range(e, operands);
    if (range.limits.min < INT32_MIN) no_overflow.push_back(is_non_negative(range.min - INT32_MIN));
    if (range.limits.max > INT32_MAX) no_overflow.push_back(is_non_negative(-range.max + INT32_MAX));
    range.limits = {std::clamp<int64_t>(range.limits.min, INT32_MIN, INT32_MAX),
                    std::clamp<int64_t>(range.limits.max, INT32_MIN, INT32_MAX)};
    return checked_ranges_[e] = range;
}

Scope& Scope::make_inner() {
    Scope& inner = *owned_.emplace_back(std::make_unique<Scope>(variables_));
    inner.bound_ = bound_;
    return inner;
}

bool Scope::narrow(Expr comparison, bool holds, std::unordered_map<Expr, ValueRange>& ranges) {
    const std::optional<size_t> side = narrowed_side(comparison, variables_);
    const Op op = comparison->op;
    if (!side || op == (holds ? Op::Ne : Op::Eq)) return false;
    const Expr variable = comparison[*side];
    ValueRange& range = ranges.try_emplace(variable, range_of(variable)).first->second;
    const bool is_ordering = op == Op::Lt || op == Op::Le;
    const bool is_below = (*side == 0) == holds;
    const int64_t margin = is_ordering && (op == Op::Lt) == holds ? 1 : 0;
    const ValueRange other = range_of(comparison[1 - *side]);
    if (!is_ordering || is_below) {
        range.is_open_above = false;
        range.max = min(range.max, other.max - margin);
        range.limits.max = std::clamp(other.limits.max - margin, range.limits.min, range.limits.max);
    }
    if (!is_ordering || !is_below) {
        range.is_open_below = false;
        range.min = max(range.min, other.min + margin);
        range.limits.min = std::clamp(other.limits.min + margin, range.limits.min, range.limits.max);
    }
    return true;
}

Scope::Inner Scope::where(Expr condition, bool holds) {
    if (const auto known = inner_.find({condition->id, holds}); known != inner_.end()) return known->second;
    Inner inner{condition->graph->boolean(true), this};
    std::unordered_map<Expr, ValueRange> ranges;
    for (const Expr clause : holds ? clauses_of(Op::And, condition) : std::vector{condition}) {
        if (!narrow(clause, holds, ranges)) continue;
        if (inner.scope == this) inner.scope = &make_inner();
        const Expr variable = clause[*narrowed_side(clause, variables_)];
        inner.scope->bind(variable, ranges[variable]);
        inner.reached = both(inner.reached, ranges[variable].interval().is_not_empty());
    }
    return inner_[{condition->id, holds}] = inner;
}

Scope::Inner Scope::within(Expr node) {
    if (const auto known = inner_.find({node->id, true}); known != inner_.end()) return known->second;
    const Fold fold = Fold::of(node);
    const ValueRange first = range_of(fold.range.min);
    const ValueRange end = range_of(fold.range.end);
    const int64_t beyond = fold.range.inclusive ? 0 : 1;
    const ValueRange range{
        first.min, end.max - beyond, {first.limits.min, std::max(first.limits.min, end.limits.max - beyond)}, {}};
    // Where the end is unlimited, so is the variable, although it stops one short of the limit.
    const bool is_bounded = !first.is_open_below && !end.is_open_above;
    Scope& inner = make_inner();
    inner.bind(
        fold.variable,
        is_bounded
            ? range
            : ValueRange{
                  first.min, end.max, hull(range.limits, end.limits), {}, {}, first.is_open_below, end.is_open_above});
    if (!is_bounded) variables_.mark_unbounded(fold.variable);
    return inner_[{node->id, true}] = Inner{range.interval().is_not_empty(), &inner};
}

} // namespace hlsc
