#include "ir/verify.hpp"

#include "ir/traverse.hpp"

#include <algorithm>
#include <stdexcept>

namespace hlsc {
namespace {

bool all_have(std::span<const Expr> operands, Type type) {
    return std::ranges::all_of(operands, [&](Expr e) { return e->type == type; });
}

bool is_well_typed(Expr e) {
    const size_t count = e->args.size();
    const auto takes = [&](size_t operands) { return count == operands && all_have(e->args, e->type); };
    switch (e->op) {
    case Op::Const:
    case Op::Var: return count == 0;
    case Op::Cast: return count == 1;
    case Op::Reinterpret: return count == 1 && e[0]->type.bits == e->type.bits;
    case Op::Neg:
    case Op::Abs: return takes(1) && !e->type.is_index();
    case Op::Not: return takes(1) && !e->type.is_float();
    case Op::Popcount:
    case Op::Clz: return takes(1) && e->type.is_integer() && !e->type.is_index();
    case Op::Seldom:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::Trunc: return takes(1) && e->type.is_float();
    case Op::Add:
    case Op::Sub: return takes(2) && !e->type.is_index();
    case Op::Mul:
    case Op::Div:
    case Op::Mod: return takes(2);
    case Op::Min:
    case Op::Max: return takes(e->type.is_index() ? std::max<size_t>(count, 2) : 2);
    case Op::And:
    case Op::Or:
    case Op::Xor: return takes(2) && !e->type.is_float();
    case Op::Shl:
    case Op::Shr: return count == 2 && e[0]->type == e->type && e->type.is_integer() && e[1]->type.is_integer();
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le: return count == 2 && e[0]->type == e[1]->type && e->type.is_bool();
    case Op::Fma: return takes(3) && e->type.is_float();
    case Op::Select:
    case Op::Choose: return count == 3 && e[0]->type.is_bool() && all_have(e->args.subspan(1), e->type);
    case Op::Pick: return count >= 2 && e[0]->type.is_integer() && all_have(e->args.subspan(1), e->type);
    case Op::Call: return all_have(e->args, types::i32) || all_have(e->args, types::index);
    case Op::Extern: return std::ranges::none_of(e->args, [](Expr argument) { return argument->type.is_index(); });
    case Op::Fold: {
        const Fold fold = Fold::of(e);
        const auto same_type = [](Expr a, Expr b) { return a->type == b->type; };
        return std::ranges::equal(fold.accumulators, fold.initial, same_type) &&
               std::ranges::equal(fold.accumulators, fold.step, same_type);
    }
    case Op::Result: return count == 1 && e[0]->op == Op::Fold;
    case Op::Fetch: return count == 3 && e[0]->type == types::u64 && all_have(e->args.subspan(1), types::f32);
    case Op::Trace: return count >= 1 && e[0]->type == e->type && all_have(e->args.subspan(1), types::index);
    case Op::Sum:
    case Op::Load: return all_have(e->args, types::index);
    }
    return false;
}

void verify_definition(const Pipeline& pipeline, const Func& func, const Definition& definition,
                       const ExprSet& parameters) {
    ensure(definition.coordinates.size() == func.rank(), "a definition has its func's rank");
    ensure(std::ranges::equal(definition.values, func.types, {}, [](Expr e) { return e->type; }),
           "a definition has its func's types");
    ExprSet in_scope(func.variables.begin(), func.variables.end());
    for (const OverLoop& loop : definition.over) in_scope.insert(loop.variable);
    visit(definition.expressions(), [&](Expr e) {
        verify_node(e);
        if (e->op == Op::Fold) {
            const Fold fold = Fold::of(e);
            in_scope.insert(fold.variable);
            in_scope.insert(fold.accumulators.begin(), fold.accumulators.end());
        }
        if (e->op == Op::Var)
            ensure(in_scope.contains(e) || parameters.contains(e), "a definition uses only its own variables");
        if (e->op == Op::Call) {
            const Callee callee = Callee::of(e);
            const Func& called = pipeline.funcs.at(callee.func);
            ensure(e->args.size() == called.rank() && e->type == called.types.at(callee.element),
                   "a call fits its func");
        }
        return true;
    });
}

} // namespace

void ensure(bool holds, const char* what) {
    if (!holds) throw std::logic_error(std::string("this should hold, and does not: ") + what);
}

void verify_node(Expr e) { ensure(is_well_typed(e), "every expression is well typed"); }

void verify(const Pipeline& pipeline) {
    ExprSet parameters;
    for (const Parameter& parameter : pipeline.parameters) {
        parameters.insert(parameter.value);
        for (const Dimension& dimension : parameter.dimensions)
            parameters.insert({dimension.min, dimension.extent, dimension.max});
    }
    for (const FuncId id : pipeline.producers_first())
        for (const Definition& definition : pipeline.funcs[id].definitions)
            verify_definition(pipeline, pipeline.funcs[id], definition, parameters);
}

} // namespace hlsc
