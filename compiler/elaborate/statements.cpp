// Running blocks: declarations, `if`, `for`, `require` and `return`, and going on after an error.
#include "elaborate/evaluator.hpp"

namespace hlsc::elaboration {
namespace {

/// A failed member spoils its whole family: later members may be missing too.
void poison(Context& cx, const ast::Pattern& pattern, Scope& scope) {
    cx.charge(cost::of_entry(scope.names.size()));
    if (!pattern.indices.empty())
        scope.body().names[pattern.name.text] = {Poison{}, pattern.span};
    else if (pattern.parts.empty())
        scope.names.try_emplace(pattern.name.text, Binding{Poison{}, pattern.span});
    for (const ast::Pattern* part : pattern.parts) poison(cx, *part, scope);
}

/// Poisons the names that a failed statement might have declared.
void poison(Context& cx, const ast::Statement& statement, Scope& scope) {
    cx.charge(1);
    const auto poison_block = [&](const ast::Block& block, Scope& target) {
        for (const ast::Statement* inner : block.statements) poison(cx, *inner, target);
    };
    if (const auto* let = std::get_if<ast::Let>(&statement.node)) {
        poison(cx, *let->pattern, scope);
    } else if (const auto* func = std::get_if<ast::Func>(&statement.node)) {
        poison(cx, *func->pattern, scope);
    } else if (const auto* function = std::get_if<ast::Function>(&statement.node)) {
        poison(cx, ast::Pattern{function->name.span, function->name}, scope);
    } else if (const auto* choice = std::get_if<ast::If>(&statement.node)) {
        poison_block(choice->then, scope);
        poison_block(choice->otherwise, scope);
    } else if (const auto* loop = std::get_if<ast::For>(&statement.node)) {
        Scope iteration{&scope};
        poison_block(loop->block, iteration);
    }
}

bool declares(const ast::Statement& statement) {
    return std::holds_alternative<ast::Let>(statement.node) || std::holds_alternative<ast::Func>(statement.node);
}

} // namespace

void Evaluator::run_body(const ast::Body& body, Scope& scope, Frame& frame) {
    if (body.value != nullptr)
        give_result(*body.value, scope, frame);
    else
        run(body.block, scope, frame);
    if (frame.has_failed) fail_silently();
}

void Evaluator::run(const ast::Block& block, Scope& scope, Frame& frame) {
    const auto level = cx_.enter(block.span);
    for (const ast::Statement* statement : block.statements) {
        if (frame.result) return;
        if (cx_.attempt([&] { run(*statement, scope, frame); })) continue;
        frame.has_failed = true;
        // In a fn, anything else that failed may have been the `return` or the `require` that guards the rest.
        const bool is_outermost = frame.kind == Frame::Kind::Algorithm || frame.kind == Frame::Kind::Schedule;
        if (cx_.has_given_up() || (!is_outermost && !declares(*statement))) fail_silently();
        poison(cx_, *statement, scope);
    }
}

void Evaluator::run(const ast::Statement& statement, Scope& scope, Frame& frame) {
    const auto level = cx_.enter(statement.span);
    const auto& node = statement.node;
    const Span span = statement.span;
    if (const auto* let = std::get_if<ast::Let>(&node)) return run(*let, scope, statement.approx);
    if (const auto* func = std::get_if<ast::Func>(&node)) return define(*func, scope, statement.approx);
    if (const auto* assignment = std::get_if<ast::Assignment>(&node)) return run(*assignment, span, scope, frame);
    if (const auto* block = std::get_if<ast::Update>(&node)) return run(*block, scope);
    if (const auto* choice = std::get_if<ast::If>(&node)) return run(*choice, scope, frame);
    if (const auto* loop = std::get_if<ast::For>(&node)) return run(*loop, scope, frame);
    if (const auto* requirement = std::get_if<ast::Require>(&node)) return run(*requirement, span, scope);
    if (const auto* effect = std::get_if<ast::Effect>(&node)) return run(*effect, scope);
    if (const auto* function = std::get_if<ast::Function>(&node)) {
        declare(cx_, scope, function->name, Closure{function, &scope, cx_.declarations + 1}); // it sees itself
        return;
    }
    if (frame.kind != Frame::Kind::Fn && frame.kind != Frame::Kind::Func)
        fail(cx_.error("misplaced", span, "`return` belongs in a fn or a func"));
    give_result(*std::get<ast::Return>(node).value, scope, frame);
}

void Evaluator::give_result(const ast::Expr& value, Scope& scope, Frame& frame) {
    const auto* reduction = std::get_if<ast::Reduction>(&ast::without_parentheses(value).node);
    if (reduction == nullptr || frame.kind != Frame::Kind::Func) {
        frame.result = evaluate(value, scope);
        return;
    }
    frame.reduction = evaluate_reduction(*reduction, value.span, scope);
    frame.result = {Nothing{}, value.span};
}

void Evaluator::run(const ast::Let& node, Scope& scope, bool approx) {
    if (node.is_const) return bind(*node.pattern, {constant_value(node, scope, false), node.value->span}, scope);
    const Override ambient(makes_approx_funcs_, makes_approx_funcs_ || approx);
    const size_t funcs_before = cx_.funcs.size();
    Operand value = evaluate(*node.value, scope);
    if (approx && cx_.funcs.size() == funcs_before)
        cx_.report(Severity::Warning, "approx-unused", node.pattern->span,
                   "`approx` does nothing here: the right side makes no func")
            .fix("put `approx` on the func that computes the value");
    if (node.type != nullptr) value.value = coerce(cx_, value, evaluate(*node.type, scope));
    bind(*node.pattern, value, scope);
}

std::vector<int64_t> Evaluator::indices_of(const ast::Pattern& pattern, Scope& scope) {
    cx_.check_limit(pattern.indices.size(), limit::list_depth, "indices in a family");
    std::vector<int64_t> indices;
    for (const ast::Expr* index : pattern.indices)
        indices.push_back(to_constant(cx_, evaluate(*index, scope), "the index of a family's member"));
    return indices;
}

void Evaluator::bind(const ast::Pattern& pattern, const Operand& value, Scope& scope) {
    if (std::holds_alternative<Nothing>(value.value)) expected(cx_, "a value", value);
    if (!pattern.indices.empty()) {
        declare_member(cx_, scope, pattern.name, indices_of(pattern, scope), {value.value, pattern.span});
        for_each_func(cx_, value, [&](FuncId func) { cx_.funcs[func].in_family = true; });
    } else if (pattern.parts.empty()) {
        declare(cx_, scope, pattern.name, value.value);
    } else {
        const List* list = list_in(value.value);
        if (list == nullptr || list->items.size() != pattern.parts.size())
            expected(cx_, fmt::format("a tuple or an array of {}", pattern.parts.size()), value);
        for (size_t i = 0; i < pattern.parts.size(); ++i) bind(*pattern.parts[i], {list->items[i], value.span}, scope);
    }
}

void Evaluator::run(const ast::If& node, Scope& scope, Frame& frame) {
    const std::optional<bool> holds = truth_value(to_condition(cx_, evaluate(*node.condition, scope)));
    if (!holds)
        fail(cx_.error("not-constant", node.condition->span, "the condition of `if` must be known at compile time")
                 .fix("to choose at run time, use `select(c, a, b)`, `c ? a : b` or `where`"));
    run(*holds ? node.then : node.otherwise, scope, frame);
}

void Evaluator::run(const ast::For& node, Scope& scope, Frame& frame) {
    for (const Value& item : elements_of(cx_, evaluate(*node.source, scope))) {
        if (frame.result) return;
        Scope& indices = cx_.scope_within(&scope);
        bind(*node.pattern, {item, node.source->span}, indices);
        for (auto& [name, binding] : indices.names) binding.is_for_index = true;

        const size_t first_func = cx_.funcs.size();
        const bool failed_before = std::exchange(frame.has_failed, false);
        Scope& iteration = cx_.scope_within(&indices);
        run(node.block, iteration, frame);
        if (frame.has_failed) fail_silently(); // the later iterations would only say it again
        frame.has_failed = failed_before;

        for (const auto& entry : iteration.in_order()) {
            const Span name = entry.second->span;
            for_each_func(cx_, {entry.second->value, name}, [&](FuncId func) {
                if (func >= first_func && !cx_.funcs[func].in_family && !frame.result)
                    fail(cx_.error("func-in-for", name, "a func made inside a `for` must be a member of a family")
                             .fix(fmt::format("declare it as `{}[{}]`, so that a schedule can tell each one apart",
                                              entry.first, cx_.text(node.pattern->span))));
            });
        }
    }
}

void Evaluator::run(const ast::Require& node, Span span, Scope& scope) {
    const Expr condition = to_condition(cx_, evaluate(*node.condition, scope));
    if (const std::optional<bool> holds = truth_value(condition)) {
        if (!*holds) fail(cx_.error("require", span, "a requirement fails: {}", node.message));
        return;
    }
    require_algorithm(span, "a `require` that is tested at run time");
    if (!cx_.is_known_on_entry(condition))
        fail(cx_.error("require", node.condition->span,
                       "`require` is tested on entry, so it may use only scalars and ranges")
                 .fix("it cannot read a buffer or a func, or call an extern"));
    cx_.charge(cost::of_passing(node.message.size()));
    cx_.pipeline.requirements.push_back({condition, node.message, cx_.origin(span)});
}

void Evaluator::run(const ast::Effect& node, Scope& scope) {
    const Operand result = evaluate(*node.call, scope);
    const bool may_be_dropped =
        std::holds_alternative<Nothing>(result.value) || std::holds_alternative<FuncRef>(result.value);
    if (!may_be_dropped || !std::holds_alternative<ast::Call>(node.call->node))
        fail(cx_.error("unused-value", result.span, "this value is not used")
                 .fix("name it with `let`, or give it back with `return`"));
}

} // namespace hlsc::elaboration
