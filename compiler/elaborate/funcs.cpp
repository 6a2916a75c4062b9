// A func's first definition.
#include "elaborate/evaluator.hpp"
#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

bool has_dimension(const Func& func, std::string_view name) {
    return std::ranges::find(func.dimensions, name) != func.dimensions.end();
}

} // namespace

void Evaluator::require_algorithm(Span span, std::string_view what) {
    if (algorithm_ == nullptr || cx_.is_scheduling)
        fail(cx_.error("misplaced", span, "{} belongs in the body of an algorithm", what));
}

void Evaluator::declare_variables(const ast::Parameters& variables, Func& func, FuncInfo& info, Scope& scope) {
    const auto add_dimension = [&](const std::string& name, Span named_at) {
        func.dimensions.push_back(name);
        func.named_at.push_back(named_at);
        cx_.check_limit(func.dimensions.size(), limit::rank, "dimensions");
        return func.variables.emplace_back(cx_.graph().variable(name, types::i32));
    };
    for (const ast::Parameter* variable : variables) {
        Value value;
        if (variable->gathers) {
            const FuncId model = to_func(cx_, evaluate(*variable->like, *scope.parent)).func;
            const std::vector<std::string>& names = cx_.pipeline.funcs[model].dimensions;
            std::vector<Value> rest;
            for (size_t i = func.rank(); i < names.size(); ++i) {
                std::string name = has_dimension(func, names[i]) ? fmt::format("_{}", i) : names[i];
                while (has_dimension(func, name)) name += '_';
                rest.emplace_back(add_dimension(name, cx_.pipeline.funcs[model].named_at[i]));
            }
            value = cx_.list(std::move(rest), false);
        } else {
            value = add_dimension(std::string(variable->name.text), variable->name.span);
        }
        declare(cx_, scope, variable->name, value);
        info.variables.emplace_back(variable->name, value);
    }
}

void Evaluator::define(const ast::Func& node, Scope& scope, bool approx) {
    const Span span = node.pattern->span;
    require_algorithm(span, "a func");
    Func func{std::string(node.pattern->name.text), cx_.origin(span)};
    func.approx = (approx || makes_approx_funcs_) && !cx_.options.exact;
    FuncInfo info;
    Scope& variables = cx_.scope_within(&scope);
    declare_variables(node.variables, func, info, variables);

    const std::vector<Expr> outer_variables = cx_.open_variables;
    const Mark open(cx_.open_variables);
    const Mark defining(cx_.defining);
    const Override rounding(cx_.is_approx, func.approx);
    cx_.open_variables.insert(cx_.open_variables.end(), func.variables.begin(), func.variables.end());
    cx_.defining.push_back(node.pattern->name.text);
    Scope& body = cx_.scope_within(&variables, true);
    Frame frame{Frame::Kind::Func};
    run_body(node.body, body, frame);
    if (!frame.result)
        fail(cx_.error("no-value", span, "`{}` has no value", func.path).fix("end its block with `return value;`"));

    Operand value = *frame.result;
    const auto is_fixed = [&](const OverLoop& loop) { return cx_.is_known_on_entry(loop.range); };
    const bool becomes_update = frame.reduction && std::ranges::all_of(frame.reduction->domain().loops, is_fixed);
    if (frame.reduction)
        value.value = becomes_update ? from_elements(cx_, frame.reduction->initial(), frame.reduction->is_tuple())
                                     : frame.reduction->in_place(cx_);
    if (node.type != nullptr) value.value = coerce(cx_, value, evaluate(*node.type, scope));
    Definition definition{func.origin, func.variables, to_elements(cx_, value)};
    for (const Expr element : definition.values) func.types.push_back(element->type);
    info.is_tuple = list_in(value.value) != nullptr;
    info.frames.push_back(&body);

    const FuncId id = add_func(std::move(func), std::move(info));
    add_definition(id, std::move(definition), outer_variables);
    if (becomes_update) add_definition(id, as_update(id, *frame.reduction), outer_variables);
    bind(*node.pattern, {FuncRef{id}, span}, scope);
}

FuncId Evaluator::add_func(Func func, FuncInfo info) {
    cx_.check_limit(cx_.funcs.size() + 1, limit::funcs, "funcs");
    cx_.pipeline.funcs.push_back(std::move(func));
    cx_.funcs.push_back(std::move(info));
    return static_cast<FuncId>(cx_.funcs.size() - 1);
}

Definition Evaluator::as_update(FuncId id, const Reduction& reduction) {
    const Func& func = cx_.pipeline.funcs[id];
    const Access access{cx_.origin(reduction.span()), std::vector(func.rank(), reduction.span())};
    Definition update{access.origin, func.variables, reduction.step(cx_, read(id, func.variables, access)),
                      reduction.domain().loops, reduction.domain().where};
    // The update also loops over the variables that `over` hides, and a schedule needs a name for each.
    for (OverLoop& loop : update.over) {
        if (!has_dimension(func, loop.name)) continue;
        std::string name = loop.name + "_over";
        while (has_dimension(func, name) || std::ranges::count(update.over, name, &OverLoop::name) > 0) name += '_';
        loop.name = name;
    }
    return update;
}

void Evaluator::add_definition(FuncId id, Definition definition, std::span<const Expr> outer_variables) {
    const Span span = definition.origin.span;
    visit(definition.expressions(), [&](Expr e) {
        cx_.spend(span);
        if (e->op == Op::Var && std::ranges::find(outer_variables, e) != outer_variables.end())
            fail(cx_.error("captured-variable", span, "this func uses `{}`, a variable of the definition around it",
                           cx_.graph().name(e))
                     .fix("define it outside, with a dimension for that value"));
        if (e->op == Op::Call && Callee::of(e).func != id) {
            std::optional<Span>& first_use = cx_.funcs[Callee::of(e).func].first_use;
            if (!first_use) first_use = cx_.sources.user_span(cx_.pipeline.origin_of(e, definition.origin));
        }
        return true;
    });
    cx_.pipeline.funcs[id].definitions.push_back(std::move(definition));
}

} // namespace hlsc::elaboration
