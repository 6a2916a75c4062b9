// An algorithm from outside: its parameters, and the funcs that its outputs stand for.
#include "elaborate/evaluator.hpp"
#include "elaborate/paths.hpp"
#include "ir/constant.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

constexpr int64_t farthest_coordinate = int64_t{1} << 30;

bool is_less(Context& cx, Expr a, Expr b) { return cx.make(Op::Lt, types::boolean, {a, b})->payload != 0; }

Expr constant_of(Context& cx, Operand operand, Type type) {
    if (is_scalar(operand.value) && !is_compile_time(operand.value))
        fail(cx.error("not-constant", operand.span, "a scalar's range and default must be known at compile time")
                 .fix("to relate parameters to each other, use `require`"));
    return to_type(cx, operand, type);
}

/// An end of the range after `in`. Forming a range may have made it an i32, so only its value counts.
Expr limit_of(Context& cx, Operand operand, Type type, bool is_excluded) {
    const std::optional<Exact> integer = exact_value(operand.value);
    if (integer && type.is_integer())
        return convert(
            cx, compute(cx, Op::Sub, untyped_integer(*integer), untyped_integer(is_excluded ? 1 : 0), operand.span),
            type, operand.span);
    const Expr limit = constant_of(cx, operand, type);
    if (!is_excluded) return limit;
    const double value = *as_real(limit);
    const uint64_t bits = float_to_bits(type, value == 0 ? -0.0 : value);
    return cx.graph().real(type, float_from_bits(type, value > 0 ? bits - 1 : bits + 1));
}

/// The first input dimension that has this name.
std::optional<Range> range_named(Context& cx, const ast::Name& name) {
    for (const Parameter& parameter : cx.pipeline.parameters)
        for (const Dimension& dimension : parameter.dimensions)
            if (parameter.kind == Parameter::Kind::Input && dimension.name == name.text)
                return to_range(cx, {range_of(cx, dimension, name.span), name.span});
    return std::nullopt;
}

} // namespace

void Evaluator::run_algorithm(const Item<ast::Algorithm>& algorithm) {
    const ast::File& file = *algorithm.module->tree;
    cx_.pipeline.name = algorithm->name.text;
    cx_.pipeline.span = algorithm->name.span;
    cx_.pipeline.documentation = file.documentation(algorithm.statement->span);

    Scope& inputs = cx_.scope_within(file_scopes_.at(algorithm.module));
    Scope ports; // outputs are not in scope until their funcs are, but no two parameters may share a name
    for (const ast::Parameters* list : {&algorithm->inputs, &algorithm->outputs})
        for (const ast::Parameter* port : *list) {
            const bool is_output = list == &algorithm->outputs;
            const bool is_sound = cx_.attempt([&] {
                declare(cx_, ports, port->name, Nothing{});
                declare_port(*port, is_output, file, inputs);
            });
            if (!is_sound && !is_output) inputs.names[port->name.text] = {Poison{}, port->name.span};
        }
    if (algorithm->outputs.empty())
        cx_.error("signature", algorithm->name.span, "an algorithm needs at least one output");

    algorithm_ = &cx_.scope_within(&inputs, true);
    makes_approx_funcs_ = algorithm.statement->approx;
    Frame frame{Frame::Kind::Algorithm};
    cx_.attempt([&] { run(algorithm->block, *algorithm_, frame); });
    for (Parameter& parameter : cx_.pipeline.parameters)
        if (parameter.kind == Parameter::Kind::Output) cx_.attempt([&] { connect_output(parameter); });
    cx_.attempt([&] { assign_paths(cx_, *algorithm_); });
    algorithm_failed_ = cx_.has_failed();
}

void Evaluator::declare_port(const ast::Parameter& port, bool is_output, const ast::File& file, Scope& scope) {
    using Kind = Parameter::Kind;
    const Type type = to_type_name(cx_, evaluate(*port.type, scope));
    cx_.check_limit(cx_.pipeline.parameters.size() + 1, limit::parameters, "parameters",
                    "pass many values in a buffer");
    if (is_output && !port.dimensions)
        fail(cx_.error("signature", port.name.span, "an output is a buffer")
                 .fix(fmt::format("for one value, write `{}: {}[]`", port.name.text, to_string(type))));
    const Kind kind = is_output ? Kind::Output : port.dimensions ? Kind::Input : Kind::Scalar;
    Parameter& parameter = cx_.pipeline.parameters.emplace_back(
        Parameter{kind, std::string(port.name.text), port.name.span, file.documentation(port.name.span), type});
    if (kind == Kind::Scalar) {
        parameter.value = cx_.entry_variable(parameter.name, type);
        cx_.attempt([&] { describe_scalar(port, parameter, scope); });
        declare(cx_, scope, port.name, parameter.value);
        return;
    }

    parameter.func = UINT32_MAX; // an output's is known after the body
    cx_.check_limit(port.dimensions->size(), limit::rank, "dimensions");
    if (kind == Kind::Input) {
        Func func{.path = parameter.name, .origin = {port.name.span}, .types = {type}};
        for (const ast::Dimension& dimension : *port.dimensions) {
            func.variables.push_back(
                cx_.graph().variable(func.dimensions.emplace_back(dimension.name.text), types::i32));
            func.named_at.push_back(dimension.name.span);
        }
        parameter.func = add_func(std::move(func), {});
        declare(cx_, scope, port.name, FuncRef{parameter.func}); // first, for `m: f32[i, j: m.i]`
    }
    Scope names;
    for (const ast::Dimension& dimension : *port.dimensions) {
        cx_.attempt([&] { declare(cx_, names, dimension.name, Nothing{}); });
        add_dimension(dimension, parameter, scope);
    }
}

void Evaluator::describe_scalar(const ast::Parameter& port, Parameter& parameter, Scope& scope) {
    if (port.allowed != nullptr) {
        const RangeValue& range = to_range_value(cx_, evaluate(*port.allowed, scope));
        if (parameter.type.is_bool())
            fail(cx_.error("signature", port.allowed->span, "a bool cannot be limited with `in`"));
        parameter.lowest = limit_of(cx_, range.min, parameter.type, false);
        parameter.highest = limit_of(cx_, range.end, parameter.type, !range.inclusive);
        if (cx_.make(Op::Le, types::boolean, {parameter.lowest, parameter.highest})->payload == 0)
            fail(cx_.error("signature", port.allowed->span, "this range is empty, so no call could succeed"));
    }
    if (port.default_value == nullptr) return;
    const Expr value = parameter.default_value = constant_of(cx_, evaluate(*port.default_value, scope), parameter.type);
    if (parameter.lowest && (is_less(cx_, value, parameter.lowest) || is_less(cx_, parameter.highest, value)))
        fail(cx_.error("signature", port.default_value->span, "the default of `{}` is outside its range",
                       parameter.name));
}

void Evaluator::add_dimension(const ast::Dimension& written, Parameter& buffer, Scope& scope) {
    const auto bound = [&](std::string_view part, Limits limits) {
        return cx_.entry_variable(fmt::format("{}.{}.{}", buffer.name, written.name.text, part), types::i32, limits);
    };
    Dimension dimension{std::string(written.name.text),
                        written.name.span,
                        bound("min", {-farthest_coordinate, farthest_coordinate}),
                        bound("extent", {0, INT32_MAX}),
                        bound("max", {-farthest_coordinate - 1, farthest_coordinate}),
                        bound("stride", {})};
    cx_.attempt([&] {
        if (written.demanded != nullptr) dimension.demanded = dimension_range(*written.demanded, scope);
        if (buffer.kind == Parameter::Kind::Output)
            dimension.default_range = dimension.demanded ? dimension.demanded
                                      : written.default_range != nullptr
                                          ? dimension_range(*written.default_range, scope)
                                          : range_named(cx_, written.name);
        else if (written.default_range != nullptr)
            fail(cx_.error("signature", written.default_range->span, "only an output has a default range")
                     .fix(fmt::format("to demand this range, write `{}: {}`", dimension.name,
                                      cx_.text(written.default_range->span))));
    });
    buffer.dimensions.push_back(std::move(dimension));
}

/// A range, or `n` for `0..n`.
Range Evaluator::dimension_range(const ast::Expr& e, Scope& scope) {
    Operand written = evaluate(e, scope);
    if (is_scalar(written.value))
        written.value = make_range(cx_, {untyped_integer(0), e.span}, written, false, {"..", e.span});
    Range range = to_range(cx_, written);
    range.reversed = false;
    if (!cx_.is_known_on_entry(range))
        fail(cx_.error("signature", e.span, "a dimension's range may use only scalars and input ranges"));
    return range;
}

void Evaluator::connect_output(Parameter& output) {
    const auto found = algorithm_->names.find(output.name);
    if (found == algorithm_->names.end()) {
        algorithm_->names[cx_.sources.text(output.span)] = {Poison{}, output.span};
        std::vector<std::string> names;
        for (const Dimension& dimension : output.dimensions) names.push_back(dimension.name);
        fail(cx_.error("output", output.span, "the output `{}` is never defined", output.name)
                 .fix(fmt::format("add `func {}({}) = ...;`", output.name, listed(names))));
    }
    Binding& binding = found->second;
    const FuncId id = to_func(cx_, {settled(cx_, {binding.value, binding.span}), binding.span}).func;
    const Func& func = cx_.pipeline.funcs[id];
    const auto refuse = [&](const std::string& declared, const std::string& actual, std::string remedy) {
        fail(cx_.error("output", binding.span, "the output `{}` has {}, but its func has {}", output.name, declared,
                       actual)
                 .fix(std::move(remedy))
                 .note(output.span, "the output is declared here"));
    };
    if (func.rank() != output.dimensions.size())
        refuse(counted(output.dimensions.size(), "dimension"), std::to_string(func.rank()), "");
    if (cx_.funcs[id].is_tuple) refuse("one value at each point", "a tuple", "give each element an output of its own");
    if (func.types[0] != output.type)
        refuse("type " + to_string(output.type), to_string(func.types[0]),
               fmt::format("cast its value: `{}(...)`", to_string(output.type)));

    // Of several outputs that name one func, the first to name it keeps it.
    const bool is_taken = func.is_input() || std::ranges::any_of(cx_.pipeline.parameters, [&](const Parameter& other) {
                              const auto rival = algorithm_->names.find(other.name);
                              if (other.kind != Parameter::Kind::Output || rival == algorithm_->names.end())
                                  return false;
                              const auto* named = std::get_if<FuncRef>(&rival->second.value);
                              return named != nullptr && named->func == id && rival->second.serial < binding.serial;
                          });
    output.func = is_taken ? copy_of(id, binding.span) : id;
    binding.value = FuncRef{output.func};
}

FuncId Evaluator::copy_of(FuncId source, Span span) {
    const Func& original = cx_.pipeline.funcs[source];
    Func copy{
        .origin = {span}, .dimensions = original.dimensions, .types = original.types, .named_at = original.named_at};
    for (const std::string& name : copy.dimensions) copy.variables.push_back(cx_.graph().variable(name, types::i32));
    const Access access{{span}, std::vector(copy.rank(), span)};
    copy.definitions.push_back({{span}, copy.variables, read(source, copy.variables, access)});
    return add_func(std::move(copy), {});
}

} // namespace hlsc::elaboration
