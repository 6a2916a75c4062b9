#include "bounds/indexed.hpp"

#include "arith/algebra.hpp"
#include "arith/convert.hpp"
#include "bounds/scope.hpp"

namespace hlsc {
namespace {

bool has_fold(Expr e) {
    bool found = false;
    visit(e, [&](Expr node) {
        found = found || node->op == Op::Fold;
        return !found && node->reads;
    });
    return found;
}

class Indexer {
public:
    explicit Indexer(Variables& variables)
        : variables_(variables), value_([this](Expr e, Rewriter&) { return rule(e); }) {}

    Func convert(Func func) {
        for (Expr& variable : func.variables) variable = rename(variable, variables_.limits(variable));
        for (Definition& definition : func.definitions) {
            for (OverLoop& loop : definition.over) {
                loop.variable = rename(loop.variable, variables_.limits(loop.variable, loop.range));
                loop.range = convert(loop.range);
            }
            for (ReplacedLoop& loop : definition.replaced) {
                loop.range = convert(loop.range);
                bind(loop.variable, loop.value = value_(loop.value));
            }
            for (Expr& e : definition.coordinates) e = coordinate(e);
            definition.values = value_(definition.values);
            definition.where = value_(definition.where);
        }
        return func;
    }

private:
    Range convert(const Range& uniform) {
        const Interval range = variables_.interval_of(uniform);
        return {range.min, range.max, true, uniform.reversed};
    }

    void bind(Expr variable, Expr index) { value_.bind(variable, variable->type.is_index() ? index : to_i32(index)); }

    Expr rename(Expr variable, Limits limits) {
        Graph& graph = *variable->graph;
        const Expr index = graph.variable(graph.name(variable), types::index, limits);
        bind(variable, index);
        return index;
    }

    Expr coordinate(Expr e) {
        if (e->args.empty() || e->op == Op::Cast || !variables_.is_checked(e)) return to_index(value_(e));
        if (const auto known = checked_.find(e); known != checked_.end()) return known->second;
        const Expr a = coordinate(e[0]);
        const Expr b = coordinate(e->args.back());
        const Expr result = e->op == Op::Neg   ? -a
                            : e->op == Op::Add ? a + b
                            : e->op == Op::Sub ? a - b
                                               : build(e->op, types::index, {a, b});
        return checked_[e] = result;
    }

    Expr rule(Expr e) {
        if (e->op == Op::Var) return variables_.normalize(e);
        if (e->op == Op::Fold) return convert_fold(Fold::of(e));
        if (e->op == Op::Call) {
            std::vector<Expr> coordinates;
            for (const Expr arg : e->args) coordinates.push_back(coordinate(arg));
            return e->graph->make(Op::Call, e->type, coordinates, e->payload);
        }
        // Both sides are within the region, and computing both costs less than a branch on data.
        if (e->op == Op::Choose && e[0]->reads && !narrows(e[0], variables_) && !has_fold(e))
            return build(Op::Select, e->type, {value_(e[0]), value_(e[1]), value_(e[2])});
        return {};
    }

    Expr convert_fold(Fold fold) {
        const Interval range{to_index(value_(fold.range.min)),
                             to_index(value_(fold.range.end)) - (fold.range.inclusive ? 0 : 1)};
        fold.range = {range.min, range.max, true, fold.range.reversed};
        fold.variable = rename(fold.variable, range.limits());
        fold.initial = value_(fold.initial);
        fold.step = value_(fold.step);
        return fold.node();
    }

    Variables& variables_;
    Rewriter value_;
    ExprMap checked_;
};

} // namespace

std::vector<Func> indexed_funcs(const Pipeline& pipeline, const Bounds& bounds) {
    std::vector<Func> funcs = pipeline.funcs;
    for (const FuncId id : pipeline.producers_first()) funcs[id] = Indexer(*bounds.variables).convert(funcs[id]);
    return funcs;
}

} // namespace hlsc
