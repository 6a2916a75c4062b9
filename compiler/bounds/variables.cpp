#include "bounds/variables.hpp"

#include "arith/algebra.hpp"
#include "arith/convert.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr int64_t buffer_limit = int64_t{1} << 30;
/// Following coordinates visits a callee once for each call, which grows exponentially down a pyramid.
constexpr int most_calls_followed = 256;

ExprMap spell_out_maxima(const Pipeline& pipeline) {
    ExprMap maxima;
    for (const Parameter& parameter : pipeline.parameters)
        for (const Dimension& dimension : parameter.dimensions) {
            const Expr end = to_index(dimension.min) + to_index(dimension.extent);
            pipeline.graph->assume(end, {-buffer_limit, buffer_limit + 1});
            maxima[dimension.max] = to_i32(end - 1);
        }
    return maxima;
}

} // namespace

std::vector<LoopVariable> loops_of(const Func& func, const Definition& definition) {
    std::vector<LoopVariable> loops;
    for (const OverLoop& loop : definition.over) loops.push_back({loop.name, loop.variable, std::nullopt, &loop.range});
    for (size_t d = 0; d < func.rank(); ++d)
        if (definition.coordinates[d] == func.variables[d]) loops.push_back({func.dimensions[d], func.variables[d], d});
    return loops;
}

Variables::Variables(const Pipeline& pipeline) : pipeline_(&pipeline), normalize_(spell_out_maxima(pipeline)) {
    for (const Parameter& parameter : pipeline.parameters) {
        if (parameter.value) is_uniform_[parameter.value] = true;
        for (const Dimension& dimension : parameter.dimensions)
            for (const Expr variable : {dimension.min, dimension.extent, dimension.max, dimension.stride})
                is_uniform_[variable] = true;
    }
}

bool Variables::is_uniform(Expr e) {
    if (e->reads) return false;
    if (const auto known = is_uniform_.find(e); known != is_uniform_.end()) return known->second;
    const bool result = e->op != Op::Var && std::ranges::all_of(e->args, [&](Expr arg) { return is_uniform(arg); });
    return is_uniform_[e] = result;
}

Expr Variables::index_of(Expr uniform) { return to_index(normalize(uniform)); }

Interval Variables::interval_of(const Range& uniform) {
    return {index_of(uniform.min), index_of(uniform.end) - (uniform.inclusive ? 0 : 1)};
}

bool Variables::is_checked(Expr coordinate) {
    switch (coordinate->op) {
    case Op::Const: return true;
    case Op::Var: return coordinate->type == types::i32 && !unbounded_.contains(coordinate);
    case Op::Cast: return coordinate[0]->op == Op::Var && is_uniform(coordinate) && coordinate[0]->type.bits < 32;
    case Op::Neg:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div:
    case Op::Min:
    case Op::Max: break;
    default: return false;
    }
    if (const auto known = is_checked_.find(coordinate); known != is_checked_.end()) return known->second;
    const bool result = std::ranges::all_of(coordinate->args, [&](Expr arg) { return is_checked(arg); });
    return is_checked_[coordinate] = result;
}

Limits Variables::limits(Expr variable) const {
    const auto found = limits_.find(variable);
    return found == limits_.end() ? Limits::of(types::i32) : found->second;
}

Limits Variables::limits(Expr variable, const Range& range) {
    // The loops that rfactor makes count in indices, and may be longer than an i32.
    return variable->type.is_index() ? variable->limits : interval_of(range).limits();
}

bool Variables::value_follows_coordinates(FuncId func) {
    const int cost = cost_of_following(func);
    return cost > 0 && cost <= most_calls_followed;
}

int Variables::cost_of_following(FuncId id) {
    if (const auto known = costs_.find(id); known != costs_.end()) return known->second;
    const Func& func = pipeline_->funcs[id];
    if (func.same_as) return cost_of_following(*func.same_as);
    if (func.definitions.size() != 1) return 0;
    bool uses_variables = false;
    int cost = 1;
    visit(func.definitions[0].values, [&](Expr e) {
        if (e->op == Op::Var && !is_uniform(e)) uses_variables = true;
        if (e->op != Op::Call) return e->op != Op::Fold && !e->type.is_bool();
        const FuncId callee = Callee::of(e).func;
        if (!value_follows_coordinates(callee)) return false;
        cost = std::min(cost + cost_of_following(callee), most_calls_followed + 1);
        return true;
    });
    return costs_[id] = uses_variables ? cost : 0;
}

} // namespace hlsc
