// Schedule blocks. A directive's arguments are checked for their kinds here; whether it is legal is decided later.
#include "elaborate/evaluator.hpp"
#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

/// What takes the place of Halide's other directives.
constexpr std::pair<std::string_view, std::string_view> from_halide[] = {
    {"bound", "give the buffer's dimension a range, as in `c: 3`, or limit an extent with `require`"},
    {"bound_extent", "give the buffer's dimension a range, as in `c: 3`, or limit an extent with `require`"},
    {"align_bounds", "write align(x, n)"},
    {"serial", "a loop is serial until a directive marks it"},
    {"rename", "write split(x, new, unused, 1), or name the variable so in the func"},
    {"never_partition", "write partition(x, false)"},
    {"set_estimate", "write estimate(extent, ...) on a buffer, or estimate(value) on a scalar"},
    {"set_estimates", "write estimate(extent, ...) on a buffer, or estimate(value) on a scalar"},
    {"set_stride", "write stride(x, n) on the buffer"},
    {"set_host_alignment", "write aligned(bytes) on the buffer"},
    {"ring_buffer", "write multibuffer(n) on a stage"},
    {"allow_race_conditions", "no schedule may race: write atomic(), or rfactor(r, u)"},
};

constexpr std::string_view tail_strategies[] = {
    "GuardWithIf",    "RoundUp",         "ShiftInwards",    "Predicate",
    "PredicateLoads", "PredicateStores", "RoundUpAndBlend", "ShiftInwardsAndBlend"};

constexpr int64_t largest_constant = 1 << 30;

/// Null for `update`, which only selects a definition.
const DirectiveSyntax* find_directive(Context& cx, const ast::Name& name) {
    const auto found = std::ranges::find(directive_syntax(), name.text, &DirectiveSyntax::name);
    const bool is_known = found != directive_syntax().end() || name.text == "update";
    if (!cx.is_scheduling && is_known)
        fail(cx.error("misplaced", name.span, "`{}` is a directive, and belongs in a schedule", name.text)
                 .fix(fmt::format("move it into `schedule {} for cpu {{ ... }}`", cx.pipeline.name)));
    if (!cx.is_scheduling)
        fail(cx.error("unknown-member", name.span, "`.{}` cannot be called", name.text)
                 .fix("ranges have plain members, as in `src.x.min` and `src.dim[0].extent`"));
    if (is_known) return name.text == "update" ? nullptr : &*found;

    std::vector<std::string> names{"update"};
    for (const DirectiveSyntax& syntax : directive_syntax()) names.emplace_back(syntax.name);
    const auto* known = std::ranges::find(from_halide, name.text, [](const auto& entry) { return entry.first; });
    fail(cx.error("unknown-directive", name.span, "unknown directive `{}`", name.text)
             .fix(known != std::end(from_halide) ? Remedy{std::string(known->second)}
                                                 : respelling(name.text, name.span, names)));
}

/// Whether `e` uses a stride, or the range of an output.
bool looks_at_layout(const Pipeline& pipeline, Expr e) {
    std::vector<Expr> variables;
    for (const Parameter& parameter : pipeline.parameters)
        for (const Dimension& dimension : parameter.dimensions) {
            variables.push_back(dimension.stride);
            if (parameter.kind == Parameter::Kind::Output)
                variables.insert(variables.end(), {dimension.min, dimension.extent, dimension.max});
        }
    return depends_on_any(e, variables);
}

Expr to_size(Context& cx, const Operand& operand) {
    const std::optional<Exact> constant = exact_value(operand.value);
    const Expr size = to_i32(cx, constant ? Operand{untyped_integer(*constant), operand.span} : operand, "a size");
    if (!cx.is_known_on_entry(size) || looks_at_layout(cx.pipeline, size))
        fail(cx.error("not-constant", operand.span, "a size may use only constants, scalars and input ranges"));
    return size;
}

Expr to_positive_constant(Context& cx, const Operand& operand) {
    const int64_t value = to_constant(cx, operand, "this argument");
    if (value < 1 || value > largest_constant)
        fail(cx.error("directive-argument", operand.span, "this must be from 1 to 2^30, but is {}", value));
    return cx.graph().integer(types::i32, value);
}

Expr to_entry_condition(Context& cx, const Operand& operand, bool must_be_constant) {
    const Expr condition = to_condition(cx, operand);
    if (must_be_constant && condition->op != Op::Const)
        fail(cx.error("not-constant", operand.span, "this must be `true` or `false`"));
    if (!cx.is_known_on_entry(condition))
        fail(cx.error("not-constant", operand.span, "this may test only scalars, and buffers' ranges and strides"));
    return condition;
}

Memory to_memory(Context& cx, const LoopName& name) {
    const std::vector<std::string> names(std::begin(memory_names), &memory_names[static_cast<int>(Memory::Device)]);
    const auto found = std::ranges::find(names, name.name);
    if (found != names.end()) return static_cast<Memory>(found - names.begin());
    fail(cx.error("directive-argument", name.span, "there is no memory called `{}`", name.name)
             .fix("the memories are " + listed(names))
             .fix(respelling(name.name, name.span, names)));
}

/// The scalar parameter or the buffer that `estimate` is called on.
const Parameter& estimated_parameter(Context& cx, const Operand& subject) {
    const auto* func = std::get_if<FuncRef>(&subject.value);
    const auto* scalar = std::get_if<Expr>(&subject.value);
    for (const Parameter& parameter : cx.pipeline.parameters)
        if (parameter.is_buffer() ? func != nullptr && func->func == parameter.func
                                  : scalar != nullptr && *scalar == parameter.value)
            return parameter;
    fail(cx.error("directive-subject", subject.span, "`{}` is not a parameter, so it takes no estimate",
                  cx.text(subject.span))
             .fix("estimate the inputs, outputs and scalars, from which every other region follows"));
}

std::vector<Expr> to_estimates(Context& cx, const Parameter& parameter, Operands arguments, Span span) {
    const size_t count = parameter.is_buffer() ? parameter.dimensions.size() : 1;
    if (arguments.size() != count)
        fail(cx.error("argument-count", span, "the estimate of `{}` takes {}, but has {}", parameter.name,
                      counted(count, parameter.is_buffer() ? "extent" : "value"), arguments.size()));
    std::vector<Expr> values;
    for (const Operand& argument : arguments) {
        values.push_back(parameter.is_buffer() ? to_positive_constant(cx, argument)
                                               : to_type(cx, argument, parameter.type));
        if (values.back()->op != Op::Const)
            fail(cx.error("not-constant", argument.span, "an estimate must be a constant"));
    }
    return values;
}

/// An argument before it is known whether a bare name in its place is a loop.
struct Argument {
    const ast::Expr* written;
    std::optional<Operand> spread;
};

} // namespace

void Evaluator::run_schedule(const Item<ast::Schedule>& schedule) {
    // The algorithm's names, in front of those of the schedule's own file.
    Scope& names = cx_.scope_within(file_scopes_.at(schedule.module));
    names.names = algorithm_->names;
    names.names.insert(algorithm_->parent->names.begin(), algorithm_->parent->names.end());

    const Override scheduling(cx_.is_scheduling, true);
    Frame frame{Frame::Kind::Schedule};
    Scope& block = cx_.scope_within(&names, true);
    cx_.attempt([&] { run(schedule->block, block, frame); });
    name_new_funcs(block);
}

FuncRef Evaluator::to_scheduled(const Operand& operand, bool takes_inputs) {
    if (const List* list = list_in(operand.value); list != nullptr && list->holds_funcs)
        expected(cx_, "one func", operand,
                 fmt::format("name a member, as in `{}[0]`, or loop with `for`", cx_.text(operand.span)));
    const FuncRef func = to_func(cx_, operand);
    if (!takes_inputs && cx_.pipeline.funcs[func.func].is_input())
        fail(cx_.error("input-scheduled", operand.span, "`{}` is an input: it has no loops, and is not computed",
                       cx_.pipeline.parameter_of(func.func)->name)
                 .fix(fmt::format("schedule a copy of it: `{}.in()`", cx_.text(operand.span))));
    return func;
}

FuncRef Evaluator::select_update(FuncRef func, Operands arguments, Span span) {
    if (arguments.size() > 1)
        fail(cx_.error("argument-count", span, "`update` cannot take {} arguments", arguments.size())
                 .fix("write update() or update(i)"));
    const int64_t index = arguments.empty() ? 0 : to_constant(cx_, arguments[0], "the number of an update");
    const Func& updated = cx_.pipeline.funcs[func.func];
    const size_t updates = updated.definitions.size() - 1;
    if (index >= 0 && static_cast<size_t>(index) < updates) return {func.func, static_cast<size_t>(index)};
    if (algorithm_failed_) fail_silently();
    fail(cx_.error("no-update", span, "`{}` has {}, so there is no `update({})`", updated.path,
                   counted(updates, "update"), index)
             .fix(updates > 0 ? "updates are counted from 0"
                              : "a reduction is an update only if it is the func's whole body, with ranges that use "
                                "neither variables nor data"));
}

void Evaluator::read_arguments(const DirectiveSyntax& syntax, const ast::Exprs& written, Directive& directive,
                               Scope& scope) {
    std::vector<Argument> arguments;
    for (const ast::Expr* e : written) {
        if (!std::holds_alternative<ast::Spread>(e->node))
            arguments.push_back({e});
        else
            for (const Operand& item : evaluate_all({e}, scope)) arguments.push_back({e, item});
    }
    const auto value_of = [&](const Argument& argument) {
        return argument.spread ? *argument.spread : evaluate(*argument.written, scope);
    };
    const auto name_of = [&](const Argument& argument, std::string_view what) -> LoopName {
        if (const auto* name = std::get_if<ast::Variable>(&argument.written->node)) {
            const Binding* binding = scope.find(name->text);
            if (binding == nullptr || !std::holds_alternative<Loop>(binding->value))
                return {std::string(name->text), argument.written->span};
        }
        const Operand operand = value_of(argument);
        if (const auto* loop = std::get_if<Loop>(&operand.value)) return {std::string(loop->name), loop->span};
        expected(cx_, what, operand, fmt::format("write {}", syntax.usage));
    };

    if (const auto* last = arguments.empty() ? nullptr : std::get_if<ast::Variable>(&arguments.back().written->node);
        last != nullptr && syntax.forms.ends_with('N') && scope.find(last->text) == nullptr &&
        std::ranges::count(tail_strategies, last->text) > 0)
        fail(cx_.error("directive-argument", arguments.back().written->span, "there are no tail strategies to choose")
                 .fix("remove it: any factor works for any size"));
    const std::optional<std::string> form = syntax.form_for(arguments.size());
    if (!form)
        fail(cx_.error("argument-count", directive.origin.span, "`{}` cannot take {}", syntax.name,
                       counted(arguments.size(), "argument"))
                 .fix(fmt::format("write {}", syntax.usage)));
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        switch ((*form)[i]) {
        case 'L': directive.loops.push_back(name_of(argument, "the name of a loop")); break;
        case 'M': directive.memory = to_memory(cx_, name_of(argument, "the name of a memory")); break;
        case 'N': directive.values.push_back(to_size(cx_, value_of(argument))); break;
        case 'K': directive.values.push_back(to_positive_constant(cx_, value_of(argument))); break;
        case 'F':
            directive.funcs.push_back(to_scheduled(value_of(argument), syntax.kind == DirectiveKind::Prefetch));
            break;
        default: directive.values.push_back(to_entry_condition(cx_, value_of(argument), (*form)[i] == 'B'));
        }
    }
}

Value Evaluator::direct(const ast::Member& callee, const ast::Exprs& written, Span call, Scope& scope) {
    const Operand base = evaluate(*callee.base, scope);
    const DirectiveSyntax* syntax = find_directive(cx_, callee.name);
    const Span span = join(callee.name.span, call);
    if (syntax == nullptr) return select_update(to_scheduled(base, false), evaluate_all(written, scope), span);

    Directive directive{syntax->kind, cx_.origin(span)};
    if (syntax->kind != DirectiveKind::Estimate) {
        directive.subject = to_scheduled(base, syntax->takes_inputs);
        if (directive.subject.branch != 0 && syntax->topic != Topic::Loops && syntax->kind != DirectiveKind::Rfactor)
            fail(cx_.error("directive-subject", span,
                           "a specialization has only loops of its own, so `{}` cannot apply to it", syntax->name)
                     .fix(fmt::format("write it on `{}` itself, for every call",
                                      cx_.pipeline.funcs[directive.subject.func].path)));
        read_arguments(*syntax, written, directive, scope);
        return record(std::move(directive));
    }
    const Parameter& parameter = estimated_parameter(cx_, base);
    directive.subject = {parameter.func};
    directive.scalar = parameter.value;
    directive.values = to_estimates(cx_, parameter, evaluate_all(written, scope), span);
    directives_.push_back(std::move(directive));
    return parameter.is_buffer() ? base.value : Nothing{};
}

} // namespace hlsc::elaboration
