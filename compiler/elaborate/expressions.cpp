// Evaluating expressions, except calls.
#include "elaborate/builtins.hpp"
#include "elaborate/evaluator.hpp"
#include "elaborate/observe.hpp"
#include "ir/verify.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

using ast::Operator;

/// `>` and `>=` also swap their operands.
Op operation_of(Operator op) {
    switch (op) {
    case Operator::Negate: return Op::Neg;
    case Operator::Not:
    case Operator::Complement: return Op::Not;
    case Operator::Multiply: return Op::Mul;
    case Operator::Divide: return Op::Div;
    case Operator::Remainder: return Op::Mod;
    case Operator::Add: return Op::Add;
    case Operator::Subtract: return Op::Sub;
    case Operator::ShiftLeft: return Op::Shl;
    case Operator::ShiftRight: return Op::Shr;
    case Operator::And:
    case Operator::BitAnd: return Op::And;
    case Operator::Or:
    case Operator::BitOr: return Op::Or;
    case Operator::BitXor: return Op::Xor;
    case Operator::Equal: return Op::Eq;
    case Operator::NotEqual: return Op::Ne;
    case Operator::Less:
    case Operator::Greater: return Op::Lt;
    case Operator::LessEqual:
    case Operator::GreaterEqual: break;
    }
    return Op::Le;
}

std::vector<Value> values_of(Operands operands) {
    std::vector<Value> values;
    for (const Operand& operand : operands) values.push_back(operand.value);
    return values;
}

} // namespace

Operand Evaluator::evaluate_place(const ast::Expr& e, Scope& scope) {
    const auto level = cx_.enter(e.span);
    return {std::visit([&](const auto& node) { return evaluate(node, e.span, scope); }, e.node), e.span};
}

Operand Evaluator::evaluate(const ast::Expr& e, Scope& scope) {
    return {settled(cx_, evaluate_place(e, scope)), e.span};
}

Term Evaluator::evaluate_term(const ast::Expr& e, Scope& scope) {
    const auto* node = std::get_if<ast::Binary>(&ast::without_parentheses(e).node);
    if (node == nullptr || node->op != Operator::Multiply) return {evaluate(e, scope)};
    const Operand left = evaluate(*node->left, scope);
    return product(cx_, left, evaluate(*node->right, scope), node->symbol);
}

Value Evaluator::evaluate(const ast::Integer& node, Span span, Scope&) { return integer_literal(cx_, node.text, span); }

Value Evaluator::evaluate(const ast::Real& node, Span span, Scope&) { return real_literal(cx_, node.text, span); }

Value Evaluator::evaluate(const ast::Boolean& node, Span, Scope&) { return cx_.graph().boolean(node.value); }

Value Evaluator::evaluate(const ast::TypeName& node, Span, Scope&) {
    return *std::ranges::find_if(types::all, [&](Type type) { return to_string(type) == node.text; });
}

const Binding* Evaluator::visible_binding(const ast::Name& name, const Scope& scope) const {
    const Binding* binding = scope.find(name.text);
    const bool is_hidden =
        binding != nullptr && cx_.is_private(name.text, binding->span) && !cx_.is_private(name.text, name.span);
    return is_hidden ? nullptr : binding;
}

Value Evaluator::evaluate(const ast::Variable& node, Span span, Scope& scope) {
    cx_.charge(cost::of_passing(scope.depth));
    const Binding* binding = visible_binding({node.text, span}, scope);
    if (binding == nullptr) {
        const Builtin* builtin = find_builtin(node.text);
        if (builtin == nullptr || node.text.starts_with('_') != cx_.is_private(node.text, span))
            unknown_name(cx_, scope, {node.text, span});
        return builtin;
    }
    if (binding->rival)
        fail(cx_.error("ambiguous-name", span, "two imported files declare `{}`", node.text)
                 .note(binding->span, "one is here")
                 .note(*binding->rival, "the other is here"));
    observe_use(cx_, span, binding->span);
    Global* global = pointer_to<Global>(binding->value);
    const Value value = global != nullptr ? value_of(*global, span) : binding->value;
    if (std::holds_alternative<Poison>(value)) fail_silently();
    return value;
}

Value Evaluator::evaluate(const ast::Group& node, Span, Scope& scope) { return evaluate(*node.inner, scope).value; }

Value Evaluator::evaluate(const ast::Tuple& node, Span, Scope& scope) {
    return cx_.list(values_of(evaluate_all(node.items, scope)), true);
}

Value Evaluator::evaluate(const ast::Array& node, Span, Scope& scope) {
    return cx_.list(values_of(evaluate_all(node.items, scope)), false);
}

Value Evaluator::evaluate(const ast::Spread&, Span, Scope&) {
    ensure(false, "`...` occurs only in lists, which spread it themselves");
    return {};
}

Value Evaluator::evaluate(const ast::Comprehension& node, Span, Scope& scope) {
    std::vector<Value> items = elements_of(cx_, evaluate(*node.source, scope));
    for (Value& item : items) {
        Scope& inner = cx_.scope_within(&scope, true);
        bind(*node.pattern, {item, node.source->span}, inner);
        item = evaluate(*node.item, inner).value;
    }
    return cx_.list(std::move(items), false);
}

Value Evaluator::evaluate(const ast::Unary& node, Span span, Scope& scope) {
    const Operand operand = evaluate(*node.operand, scope);
    if (node.op == Operator::Not) to_condition(cx_, operand);
    return unary(cx_, operation_of(node.op), operand, {node.symbol.text, span});
}

Value Evaluator::evaluate(const ast::Binary& node, Span, Scope& scope) {
    if (node.op == Operator::And || node.op == Operator::Or) return evaluate_logical(node, scope);
    const Op op = operation_of(node.op);
    if (op == Op::Add || op == Op::Sub) {
        const Term left = evaluate_term(*node.left, scope);
        return add_terms(cx_, op, left, evaluate_term(*node.right, scope), node.symbol);
    }
    Operand left = evaluate(*node.left, scope);
    Operand right = evaluate(*node.right, scope);
    if (node.op == Operator::Greater || node.op == Operator::GreaterEqual) std::swap(left, right);
    return binary(cx_, op, left, right, node.symbol);
}

Value Evaluator::evaluate_logical(const ast::Binary& node, Scope& scope) {
    const Expr left = to_condition(cx_, evaluate(*node.left, scope));
    const std::optional<bool> known = truth_value(left);
    if (known == (node.op == Operator::Or)) return left;
    const Expr right = to_condition(cx_, evaluate(*node.right, scope));
    return known ? right : cx_.make(operation_of(node.op), types::boolean, {left, right});
}

Value Evaluator::evaluate(const ast::Conditional& node, Span span, Scope& scope) {
    const Expr condition = to_condition(cx_, evaluate(*node.condition, scope));
    if (const std::optional<bool> known = truth_value(condition))
        return evaluate(*known ? *node.then : *node.otherwise, scope).value;
    const Operand options[] = {evaluate(*node.then, scope), evaluate(*node.otherwise, scope)};
    return choose(cx_, Op::Choose, condition, options, {"?:", span});
}

Value Evaluator::evaluate(const ast::Range& node, Span span, Scope& scope) {
    const Operand min = evaluate(*node.min, scope);
    return make_range(cx_, min, evaluate(*node.end, scope), node.inclusive, {node.inclusive ? "..=" : "..", span});
}

Value Evaluator::evaluate(const ast::Index& node, Span, Scope& scope) {
    const Operand base = evaluate_place(*node.base, scope);
    return element(cx_, base, evaluate(*node.index, scope));
}

Value Evaluator::evaluate(const ast::Member& node, Span, Scope& scope) {
    Operand base = evaluate(*node.base, scope);
    // The funcs that one call returned all lead to what was made inside it.
    while (list_in(base.value) != nullptr && list_in(base.value)->holds_funcs)
        base.value = list_in(base.value)->items[0];
    observe_members(cx_, node.name.span, base.value);
    if (const auto* range = pointer_to<const RangeValue>(base.value)) return range_member(cx_, *range, node.name);
    if (!std::holds_alternative<FuncRef>(base.value)) expected(cx_, "a buffer, a func or a range", base);
    return func_member(base, node.name);
}

Value Evaluator::func_member(const Operand& base, const ast::Name& name) {
    const FuncId func = std::get<FuncRef>(base.value).func;
    cx_.charge(cx_.funcs[func].members.size() + cost::of_passing(cx_.pipeline.parameters.size() / 4));
    std::vector<std::string> candidates;
    const bool is_input = cx_.pipeline.funcs[func].is_input();
    const bool shows_output =
        cx_.is_scheduling && cx_.pipeline.is_output(func) && !cx_.funcs[func].members.contains(std::string(name.text));
    if (is_input || shows_output) {
        const Parameter& buffer = *cx_.pipeline.parameter_of(func);
        std::vector<std::string> quoted;
        for (const Dimension& dimension : buffer.dimensions) {
            quoted.push_back("`" + dimension.name + "`");
            if (dimension.name != name.text) continue;
            observe_use(cx_, name.span, dimension.span);
            return range_of(cx_, dimension, name.span);
        }
        if (name.text == "dim") return ranges_of(cx_, buffer, name.span);
        if (is_input)
            fail(cx_.error("unknown-member", name.span, "`{}` has no dimension `{}`", buffer.name, name.text)
                     .fix(quoted.empty() ? "" : "its dimensions are " + listed(quoted)));
    }
    if (!cx_.is_scheduling)
        fail(cx_.error("no-range", name.span, "`{}` is a func, so it has no `.{}`", cx_.text(base.span), name.text)
                 .fix("only an input has ranges: an algorithm cannot see those of its funcs and outputs"));

    for (const auto& [member, declared] : cx_.funcs[func].members) {
        candidates.push_back(member);
        if (member != name.text) continue;
        observe_use(cx_, name.span, declared.span);
        observe_value(cx_, name.span, declared.value);
        return declared.value;
    }
    fail(cx_.error("unknown-member", name.span, "no func `{}` was made inside `{}`", name.text,
                   cx_.pipeline.funcs[func].path)
             .fix(fmt::format("if it is a directive, call it: `.{}()`", name.text))
             .fix(respelling(name.text, name.span, candidates)));
}

Value Evaluator::evaluate(const ast::Lambda& node, Span, Scope& scope) {
    return Closure{node.function, &scope, cx_.declarations};
}

} // namespace hlsc::elaboration
