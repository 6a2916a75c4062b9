#include "ir/addresses.hpp"

#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// Every place in a pipeline that may hold an approx operation.
std::vector<Expr*> expressions_of(Pipeline& pipeline) {
    std::vector<Expr*> places;
    for (Requirement& requirement : pipeline.requirements) places.push_back(&requirement.condition);
    for (Func& func : pipeline.funcs)
        for (Definition& definition : func.definitions) {
            for (Expr& coordinate : definition.coordinates) places.push_back(&coordinate);
            for (Expr& value : definition.values) places.push_back(&value);
            for (OverLoop& loop : definition.over) places.insert(places.end(), {&loop.range.min, &loop.range.end});
            if (definition.where) places.push_back(&definition.where);
        }
    return places;
}

/// Finds the nodes whose values a region may depend on.
class AddressFinder {
public:
    AddressFinder(const Pipeline& pipeline, std::span<const Expr> nodes) : pipeline_(pipeline) {
        for (const Requirement& requirement : pipeline.requirements) values_.push_back(requirement.condition);
        for (const Func& func : pipeline.funcs)
            for (const Definition& definition : func.definitions) {
                values_.insert(values_.end(), definition.coordinates.begin(), definition.coordinates.end());
                for (const OverLoop& loop : definition.over)
                    values_.insert(values_.end(), {loop.range.min, loop.range.end});
                conditions_.push_back(definition.where);
            }
        for (const Expr e : nodes) {
            if (e->op == Op::Call) values_.insert(values_.end(), e->args.begin(), e->args.end());
            if (e->op == Op::Fold) values_.insert(values_.end(), {Fold::of(e).range.min, Fold::of(e).range.end});
            if (e->op == Op::Choose) conditions_.push_back(e[0]);
        }
    }

    ExprSet find() {
        // Only a comparison of integers can narrow a variable. Those of floats are left free, as in `v > 0 ? v : 0`.
        walk(conditions_, [&](Expr e) {
            const bool compares_integers = e->op >= Op::Eq && e->op <= Op::Le && e[0]->type.is_integer();
            if (compares_integers) values_.push_back(e);
            return e->type.is_bool();
        });
        // A reduction's result and an extern's have their types' whole ranges, however they are rounded.
        return walk(values_, [](Expr e) { return e->op != Op::Result && e->op != Op::Extern; });
    }

private:
    /// Like `visit`, but goes on into the pure funcs that are called. Returns the nodes that it met.
    ExprSet walk(std::vector<Expr> pending, const std::function<bool(Expr)>& enter) const {
        ExprSet seen;
        while (!pending.empty()) {
            const Expr e = pending.back();
            pending.pop_back();
            if (!e || !seen.insert(e).second || !enter(e)) continue;
            pending.insert(pending.end(), e->args.begin(), e->args.end());
            if (e->op != Op::Call) continue;
            const auto [func, element] = Callee::of(e);
            const std::vector<Definition>& definitions = pipeline_.funcs[func].definitions;
            if (definitions.size() == 1) pending.push_back(definitions[0].values[element]);
        }
        return seen;
    }

    const Pipeline& pipeline_;
    std::vector<Expr> values_, conditions_;
};

} // namespace

void keep_addresses_exact(Pipeline& pipeline) {
    if (std::ranges::none_of(pipeline.funcs, &Func::approx)) return;
    const std::vector<Expr*> places = expressions_of(pipeline);
    std::vector<Expr> roots, nodes;
    for (const Expr* place : places) roots.push_back(*place);
    visit(roots, [&](Expr e) {
        nodes.push_back(e);
        return true;
    });
    const ExprSet exact = AddressFinder(pipeline, nodes).find();

    std::ranges::sort(nodes, ByCreation{});
    ExprMap remade;
    for (const Expr e : nodes) {
        std::vector<Expr> operands;
        for (const Expr operand : e->args) operands.push_back(remade.at(operand));
        remade[e] = pipeline.graph->make(e->op, e->type, operands, e->payload, e->approx && !exact.contains(e));
        if (e->op != Op::Call) continue;
        if (const auto access = pipeline.accesses.find(e); access != pipeline.accesses.end())
            pipeline.accesses.try_emplace(remade[e], access->second);
    }
    for (Expr* place : places) *place = remade.at(*place);
}

} // namespace hlsc
