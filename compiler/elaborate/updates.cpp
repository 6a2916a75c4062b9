// Updates, and the rules that make each of a func's own variables an independent loop.
#include "elaborate/evaluator.hpp"
#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

/// A variable that the update uses must stand alone in its own position, on the left and in every call of the func.
void check_variables(Context& cx, FuncId id, const Definition& update, const Access& left) {
    const Func& func = cx.pipeline.funcs[id];
    const std::vector<Expr> expressions = update.expressions();
    std::vector<size_t> used;
    for (size_t i = 0; i < func.rank(); ++i)
        if (std::ranges::any_of(expressions, [&](Expr e) { return depends_on(e, func.variables[i]); }))
            used.push_back(i);

    const auto check = [&](std::span<const Expr> coordinates, const Access& access) {
        for (const size_t i : used)
            if (coordinates[i] != func.variables[i])
                fail(cx.error("update-variable", access.coordinates[i],
                              "this update uses the variable `{}`, so it must stand alone in this position",
                              func.dimensions[i])
                         .fix("for a scan or a scatter, loop with `over`, as in `f(i) += f(i - 1) over i in 1..n`"));
    };
    check(update.coordinates, left);
    for (const Expr call : accesses_in(expressions))
        if (Callee::of(call).func == id) check(call->args, cx.pipeline.accesses.at(call));
}

const ast::Call& target_of(Context& cx, const ast::Assignment& node) {
    if (const auto* call = std::get_if<ast::Call>(&node.target->node)) return *call;
    fail(cx.error("update-target", node.target->span, "only a func's elements can be assigned to, as in `f(x, y) += 1`")
             .fix("a name keeps its value: declare a new one with `let`"));
}

} // namespace

void Evaluator::run(const ast::Assignment& node, Span span, Scope& scope, Frame& frame) {
    const ast::Call& target = target_of(cx_, node);
    if (frame.update == nullptr) {
        require_algorithm(span, "an update");
        const auto* name = std::get_if<ast::Variable>(&target.callee->node);
        if (name != nullptr && scope.find(name->text) == nullptr && !node.op)
            fail(cx_.error("unknown-name", target.callee->span, "there is no func `{}` to update", name->text)
                     .fix(fmt::format("to define it, write `func {} = ...`", cx_.text(node.target->span)))
                     .edit({span.file, span.begin, span.begin}, "func "));
        return update(evaluate(*target.callee, scope), node.domain, scope,
                      [&](OpenUpdate& open) { assign(node, span, open, *open.scope); });
    }
    if (frame.update->is_assigned)
        fail(cx_.error("update-block", span, "an `update` block holds exactly one assignment"));
    if (!node.domain.loops.empty() || node.domain.where != nullptr)
        fail(cx_.error("update-block", span, "in an `update` block, `over` and `where` go before the `{{`"));
    const Operand& func = frame.update->func;
    if (to_func(cx_, evaluate(*target.callee, scope)).func != to_func(cx_, func).func)
        fail(cx_.error("update-block", target.callee->span, "this block updates `{}`, and no other func",
                       cx_.text(func.span)));
    assign(node, span, *frame.update, scope);
}

void Evaluator::run(const ast::Update& node, Scope& scope) {
    require_algorithm(node.func->span, "an update");
    update(evaluate(*node.func, scope), node.domain, scope, [&](OpenUpdate& open) {
        Frame frame{Frame::Kind::Update, &open};
        run_body({nullptr, node.block}, cx_.scope_within(open.scope, true), frame);
        if (!open.is_assigned)
            fail(cx_.error("update-block", node.func->span,
                           "an `update` block holds exactly one assignment, and this has none"));
    });
}

void Evaluator::update(const Operand& func, const ast::Domain& domain, Scope& scope,
                       const std::function<void(OpenUpdate&)>& assign) {
    const FuncId id = to_func(cx_, func).func;
    if (cx_.pipeline.funcs[id].is_input())
        fail(cx_.error("update-target", func.span, "`{}` is an input, so it cannot be updated", cx_.text(func.span))
                 .fix("copy it into a func, and update that"));

    OpenUpdate open{func, cx_.open_variables};
    const Mark mark(cx_.open_variables);
    const Override rounding(cx_.is_approx, cx_.pipeline.funcs[id].approx);
    for (const Expr variable : cx_.pipeline.funcs[id].variables) cx_.open_variables.push_back(variable);

    Scope& variables = cx_.scope_within(&scope);
    for (const auto& [name, value] : cx_.funcs[id].variables) {
        const std::string_view text = name.text;
        // A variable that a loop hides cannot be used at all, so it hides nothing itself.
        if (std::ranges::any_of(domain.loops, [&](const auto& loop) { return loop.name.text == text; })) continue;
        if (const Binding* outer = scope.find(text); outer != nullptr && outer->is_for_index)
            cx_.report(Severity::Warning, "hidden-index", func.span,
                       fmt::format("in this update, `{}` is the func's variable and not the `for` index", text))
                .fix("rename one of them")
                .note(outer->span, "the index is declared here");
        declare(cx_, variables, name, value);
    }
    open.scope = &cx_.scope_within(&variables);
    open.domain = evaluate_domain(domain, *open.scope);
    for (size_t i = 0; i < domain.loops.size(); ++i)
        if (!cx_.is_known_on_entry(open.domain.loops[i].range))
            fail(cx_.error("over-range", domain.loops[i].range->span,
                           "an update's range may use only scalars and input ranges")
                     .fix("loop over a wider range, and skip points with `where`"));
    assign(open);
}

void Evaluator::assign(const ast::Assignment& node, Span span, OpenUpdate& update, Scope& scope) {
    const FuncId id = to_func(cx_, update.func).func;
    const std::vector<Operand> arguments = evaluate_all(target_of(cx_, node).arguments, scope);
    Definition definition{cx_.origin(span),
                          to_coordinates(update.func, arguments, node.target->span),
                          {},
                          update.domain.loops,
                          update.domain.where};
    const Access left = access_at(node.target->span, arguments);
    const Term right = evaluate_term(*node.value, scope);

    const bool is_tuple = cx_.funcs[id].is_tuple;
    Operand value = right.operand;
    if (node.op) {
        const Operand old{from_elements(cx_, read(id, definition.coordinates, left), is_tuple), node.target->span};
        value.value =
            node.op == ast::Operator::Multiply
                ? binary(cx_, Op::Mul, old, right.operand, node.symbol)
                : add_terms(cx_, node.op == ast::Operator::Add ? Op::Add : Op::Sub, {old}, right, node.symbol);
    }
    const std::vector<Type>& types = cx_.pipeline.funcs[id].types;
    const Value stated = is_tuple ? cx_.list({types.begin(), types.end()}, true) : types[0];
    definition.values = to_elements(cx_, {coerce(cx_, value, {stated, update.func.span}), value.span});

    if (const std::optional<Span> use = cx_.funcs[id].first_use)
        fail(cx_.error("update-after-use", update.func.span, "`{}` is updated after another func has used it",
                       cx_.text(update.func.span))
                 .fix("move this update before that use")
                 .note(*use, "it is used here"));
    check_variables(cx_, id, definition, left);
    add_definition(id, std::move(definition), update.outer_variables);
    update.is_assigned = true;
}

} // namespace hlsc::elaboration
