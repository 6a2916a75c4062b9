// Everything that is written as a call: casts, built-ins, fns, reads of funcs, and reductions.
#include "elaborate/builtins.hpp"
#include "elaborate/evaluator.hpp"
#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

void check_count(Context& cx, size_t given, size_t fewest, size_t most, const Site& call) {
    if (given >= fewest && given <= most) return;
    const std::string_view bound = fewest == most ? "" : given < fewest ? "at least " : "at most ";
    fail(cx.error("argument-count", call.span, "`{}` takes {}{}, but is given {}", call.text, bound,
                  counted(given < fewest ? fewest : most, "argument"), given));
}

} // namespace

std::vector<Operand> Evaluator::evaluate_all(const ast::Exprs& items, Scope& scope, bool names_loops) {
    std::vector<Operand> operands;
    for (const ast::Expr* item : items) {
        const auto* name = std::get_if<ast::Variable>(&item->node);
        if (names_loops) cx_.charge(1 + cost::of_passing(scope.depth));
        if (const auto* spread = std::get_if<ast::Spread>(&item->node)) {
            for (const Value& value : elements_of(cx_, evaluate(*spread->inner, scope)))
                operands.push_back({value, item->span});
        } else if (names_loops && name != nullptr && visible_binding({name->text, item->span}, scope) == nullptr &&
                   find_builtin(name->text) == nullptr) {
            operands.push_back({Loop{name->text, item->span, &scope}, item->span});
        } else {
            operands.push_back(evaluate(*item, scope));
        }
    }
    return operands;
}

Value Evaluator::evaluate(const ast::Call& node, Span span, Scope& scope) {
    if (const auto* member = std::get_if<ast::Member>(&node.callee->node)) {
        cx_.charge(node.arguments.size() + cost::of_passing(span.end - member->name.span.begin));
        return direct(*member, node.arguments, span, scope);
    }

    const Operand callee = evaluate(*node.callee, scope);
    const auto* closure = std::get_if<Closure>(&callee.value);
    const auto* builtin = pointer_to<const Builtin>(callee.value);
    const bool takes_loops = closure != nullptr || (builtin != nullptr && builtin->name == "choose");
    const Override rounding(cx_.is_approx, cx_.is_approx && (builtin == nullptr || builtin->name != "_exact"));
    const std::vector<Operand> arguments = evaluate_all(node.arguments, scope, takes_loops && cx_.is_scheduling);
    cx_.spend(span, 0);
    if (closure != nullptr) return expand(*closure, arguments, {cx_.text(callee.span), span});
    if (builtin != nullptr) {
        const Site call{builtin->name, span};
        check_count(cx_, arguments.size(), builtin->fewest_arguments, builtin->most_arguments, call);
        return builtin->expand(cx_, arguments, call);
    }
    if (const auto* foreign = std::get_if<Foreign>(&callee.value)) {
        const size_t count = foreign->declaration->parameters.size();
        check_count(cx_, arguments.size(), count, count, {cx_.text(callee.span), span});
        return call_extern(*foreign, arguments);
    }
    if (const auto* type = std::get_if<Type>(&callee.value)) {
        check_count(cx_, arguments.size(), 1, 1, {cx_.text(callee.span), span});
        return cast(cx_, *type, arguments[0]);
    }
    const auto* func = std::get_if<FuncRef>(&callee.value);
    if (func == nullptr)
        expected(cx_, "something to call", callee,
                 list_in(callee.value) != nullptr ? "arrays and tuples are indexed with brackets: `a[i]`" : "");

    const std::vector<Expr> coordinates = to_coordinates(callee, arguments, span);
    return from_elements(cx_, read(func->func, coordinates, access_at(span, arguments)),
                         cx_.funcs[func->func].is_tuple);
}

Access Evaluator::access_at(Span span, Operands arguments) const {
    Access access{cx_.origin(span)};
    for (const Operand& argument : arguments) access.coordinates.push_back(argument.span);
    return access;
}

std::vector<Expr> Evaluator::to_coordinates(const Operand& func, Operands arguments, Span span) {
    const Func& called = cx_.pipeline.funcs[to_func(cx_, func).func];
    if (arguments.size() != called.rank())
        fail(cx_.error("argument-count", span, "`{}` has {}, but is given {}", cx_.text(func.span),
                       counted(called.rank(), "dimension"), counted(arguments.size(), "coordinate"))
                 .note(cx_.sources.user_span(called.origin),
                       fmt::format("its dimensions are ({})", listed(called.dimensions))));
    std::vector<Expr> coordinates;
    for (const Operand& argument : arguments) coordinates.push_back(to_i32(cx_, argument, "a coordinate"));
    return coordinates;
}

std::vector<Expr> Evaluator::read(FuncId func, std::span<const Expr> coordinates, const Access& access) {
    const std::vector<Type>& types = cx_.pipeline.funcs[func].types;
    cx_.spend(access.origin.span,
              types.size() * (1 + cost::of_passing(access.origin.calls.size() + coordinates.size())));
    std::vector<Expr> elements;
    for (uint32_t i = 0; i < types.size(); ++i) {
        elements.push_back(cx_.make(Op::Call, types[i], coordinates, Callee{func, i}.payload()));
        cx_.pipeline.accesses.try_emplace(elements.back(), access);
    }
    return elements;
}

Value Evaluator::expand(const Closure& closure, Operands arguments, const Site& call) {
    const ast::Parameters& parameters = closure.function->parameters;
    const auto is_required = [](const ast::Parameter* p) { return !p->gathers && p->default_value == nullptr; };
    const auto last_required = std::find_if(parameters.rbegin(), parameters.rend(), is_required);
    const bool gathers = !parameters.empty() && parameters.back()->gathers;
    check_count(cx_, arguments.size(), static_cast<size_t>(parameters.rend() - last_required),
                gathers ? Builtin::any_number : parameters.size(), call);

    const Mark mark(cx_.calls);
    cx_.check_limit(cx_.calls.size() + 1, limit::calls, "nested calls",
                    "recursion must end at an `if` or `?:` whose condition is known at compile time");
    Scope& outer = cx_.scope_within(closure.scope);
    outer.horizon = closure.horizon;
    bind_parameters(*closure.function, arguments, outer);
    cx_.calls.push_back(call.span);

    const size_t first_func = cx_.funcs.size();
    Scope& body = cx_.scope_within(&outer, true);
    Frame frame{Frame::Kind::Fn};
    run_body(closure.function->body, body, frame);
    if (!frame.result) return Nothing{};
    for_each_func(cx_, *frame.result, [&](FuncId func) {
        if (func >= first_func) cx_.funcs[func].frames.push_back(&body);
    });
    return frame.result->value;
}

void Evaluator::bind_parameters(const ast::Function& function, Operands arguments, Scope& scope) {
    for (size_t i = 0; i < function.parameters.size(); ++i) {
        const ast::Parameter& parameter = *function.parameters[i];
        if (parameter.gathers) {
            std::vector<Value> rest;
            for (size_t j = i; j < arguments.size(); ++j) rest.push_back(arguments[j].value);
            declare(cx_, scope, parameter.name, cx_.list(std::move(rest), false));
            return;
        }
        Operand argument = i < arguments.size() ? arguments[i] : evaluate(*parameter.default_value, scope);
        if (parameter.type != nullptr) argument.value = coerce(cx_, argument, evaluate(*parameter.type, scope));
        declare(cx_, scope, parameter.name, argument.value);
    }
}

Value Evaluator::evaluate(const ast::Reduction& node, Span span, Scope& scope) {
    return evaluate_reduction(node, span, scope).in_place(cx_);
}

Reduction Evaluator::evaluate_reduction(const ast::Reduction& node, Span span, Scope& scope) {
    // Only a reduction takes `over`, so here `sum` means it even where a func of that name hides it.
    const auto* variable = std::get_if<ast::Variable>(&node.callee->node);
    std::string_view name = variable != nullptr ? variable->text : "";
    const Binding* binding = scope.find(name);
    if (!Reduction::kind_named(name) || (binding != nullptr && pointer_to<const Builtin>(binding->value) != nullptr)) {
        const auto* builtin = pointer_to<const Builtin>(evaluate(*node.callee, scope).value);
        name = builtin != nullptr ? builtin->name : "";
    }
    const std::optional<Reduction::Kind> kind = Reduction::kind_named(name);
    if (!kind)
        fail(cx_.error("reduction-form", node.callee->span, "`{}` is not a reduction, so it takes no `over`",
                       cx_.text(node.callee->span))
                 .fix("the reductions are sum, product, minimum, maximum, any, all, argmin and argmax"));

    const Mark mark(cx_.open_variables);
    Scope& inner = cx_.scope_within(&scope);
    Domain domain = evaluate_domain(node.domain, inner);
    return {cx_, *kind, std::move(domain), evaluate_term(*node.body, inner), {name, span}};
}

Domain Evaluator::evaluate_domain(const ast::Domain& node, Scope& inner) {
    cx_.check_limit(node.loops.size(), limit::rank, "loops in one `over`");
    // In `over x in x - 1..=x + 1`, the range uses the outer x. Ranges see a loop only if it hides nothing.
    Scope& for_ranges = cx_.scope_within(inner.parent);
    Domain domain;
    std::vector<Expr> variables;
    for (const ast::Domain::Loop& loop : node.loops) {
        const Expr variable = variables.emplace_back(cx_.graph().variable(std::string(loop.name.text), types::i32));
        declare(cx_, inner, loop.name, variable);
        if (for_ranges.find(loop.name.text) == nullptr) declare(cx_, for_ranges, loop.name, variable);
        cx_.open_variables.push_back(variable);
    }
    for (size_t i = 0; i < variables.size(); ++i) {
        const Operand written = evaluate(*node.loops[i].range, for_ranges);
        const Range range = to_range(cx_, written);
        const std::span within = std::span(variables).first(i + 1);
        if (depends_on_any(range.min, within) || depends_on_any(range.end, within))
            fail(cx_.error("over-range", written.span, "this range uses a loop that does not enclose it")
                     .fix("`over` lists the innermost loop first. To skip points, use `where`."));
        domain.loops.push_back({std::string(node.loops[i].name.text), variables[i], range, node.loops[i].name.span});
    }
    if (node.where != nullptr) domain.where = to_condition(cx_, evaluate(*node.where, inner));
    if (domain.where && truth_value(domain.where) == true) domain.where = {};
    return domain;
}

} // namespace hlsc::elaboration
