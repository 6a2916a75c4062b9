#include "tools/explain/page/formula.hpp"

namespace hlsc::page {
namespace {

/// The evaluator knows one kind of access, the Call. These elements, which no tuple has, mark the other two.
constexpr uint32_t of_buffer = INT32_MAX, of_store = INT32_MAX - 1;

Expr as_call(Expr e, Rewriter& self) {
    const auto call = [&](Callee callee, std::span<const Expr> point) {
        return e->graph->make(Op::Call, e->type, self(point), callee.payload());
    };
    if (e->op == Op::Load) return call({static_cast<FuncId>(e->payload), of_buffer}, e->args);
    if (e->op != Op::Trace) return {};
    const auto [callee, is_store] = TracedAccess::of(e);
    return is_store ? call({callee.func, of_store}, {}) : call(callee, e->args.subspan(1));
}

Value answer(Surroundings& surroundings, Callee callee, Point point) {
    if (callee.element == of_buffer) return surroundings.read_buffer(callee.func, point);
    if (callee.element != of_store) return surroundings.read_func(callee, point);
    surroundings.has_stored = true;
    return {};
}

} // namespace

Formula::Formula(std::span<const Expr> expressions, Surroundings& surroundings)
    : evaluator_(surroundings.variables, surroundings.meter, std::bind_front(answer, std::ref(surroundings))) {
    const std::vector<Expr> with_calls = Rewriter(as_call)(expressions);
    visit(with_calls, [&](Expr e) {
        if (e->op == Op::Var) variables_.emplace_back(evaluator_.declare(e), &surroundings.variables[e]);
        return true;
    });
    for (const Expr e : with_calls) results_.push_back(e ? evaluator_.add(e) : 0);
}

void Formula::start() {
    for (const auto& [slot, value] : variables_) evaluator_.set(slot, *value);
    evaluator_.start_point();
}

} // namespace hlsc::page
