#include "elaborate/builtins.hpp"

#include "elaborate/collections.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

Value absolute(Context& cx, Operands arguments, const Site& call) { return unary(cx, Op::Abs, arguments[0], call); }

Value fold_left(Context& cx, Op op, Operands arguments, const Site& call) {
    Operand result = arguments[0];
    for (const Operand& next : arguments.subspan(1)) result.value = binary(cx, op, result, next, call);
    return result.value;
}

template <Op op>
Value extremum(Context& cx, Operands arguments, const Site& call) {
    return fold_left(cx, op, arguments, call);
}

Value clamp(Context& cx, Operands arguments, const Site& call) {
    common_type(cx, arguments, call);
    return binary(cx, Op::Min, {fold_left(cx, Op::Max, arguments.first(2), call), arguments[0].span}, arguments[2],
                  call);
}

Value select(Context& cx, Operands arguments, const Site& call) {
    if (arguments.size() % 2 == 0)
        fail(cx.error("argument-count", call.span,
                      "`select` takes pairs of a condition and a value, then a last value"));
    Operand result = arguments.back();
    for (size_t i = arguments.size() - 1; i > 0; i -= 2) {
        const Operand options[] = {arguments[i - 1], result};
        result = {choose(cx, Op::Select, to_condition(cx, arguments[i - 2]), options, call), options[0].span};
    }
    return result.value;
}

std::vector<Expr> to_floats(Context& cx, Operands arguments, const Site& call) {
    const Type type = common_type(cx, arguments, call).value_or(types::f32);
    std::vector<Expr> operands;
    for (const Operand& argument : arguments) {
        if (!type.is_float() && std::holds_alternative<Expr>(argument.value))
            fail(cx.error("operand-type", argument.span, "`{}` does not work on {}", cx.name_of(call), describe(type))
                     .fix(fmt::format("write `f32({})`", cx.text(argument.span))));
        operands.push_back(to_type(cx, argument, type));
    }
    return operands;
}

template <Op op>
Value float_math(Context& cx, Operands arguments, const Site& call) {
    const std::vector<Expr> operands = to_floats(cx, arguments, call);
    return cx.make(op, operands[0]->type, operands);
}

Value floats(Context& cx, Operands arguments, const Site& call) {
    const std::vector<Expr> operands = to_floats(cx, arguments, call);
    return cx.list({operands.begin(), operands.end()}, false);
}

Value integers(Context& cx, Operands arguments, const Site& call) {
    const Type type = common_type(cx, arguments, call).value_or(types::i32);
    if (!type.is_integer())
        fail(cx.error("operand-type", call.span, "`{}` does not work on {}", cx.name_of(call), describe(type)));
    std::vector<Value> operands;
    for (const Operand& argument : arguments) operands.emplace_back(to_type(cx, argument, type));
    return cx.list(std::move(operands), false);
}

template <Op op>
Value count_bits(Context& cx, Operands arguments, const Site& call) {
    const Expr value = std::get<Expr>(list_in(integers(cx, arguments, call))->items[0]);
    return cx.make(op, value->type, {value});
}

/// Cheaper than `reinterpret`, since a NaN keeps whichever bits the processor gave it.
Value raw_bits(Context& cx, Operands arguments, const Site&) {
    const Expr value = to_scalar(cx, arguments[0]);
    return cx.make(Op::Reinterpret, Type{Type::Kind::Int, value->type.bits}, {&value, 1}, 1);
}

/// The evaluator has turned `approx` off for the argument.
Value exact(Context&, Operands arguments, const Site&) { return arguments[0].value; }

Value reinterpret(Context& cx, Operands arguments, const Site& call) {
    const Type type = to_type_name(cx, arguments[0]);
    const Expr value = to_scalar(cx, arguments[1]);
    if (type.bits != value->type.bits)
        fail(cx.error("type-mismatch", call.span, "`reinterpret` keeps every bit, but {} has {} and {} has {}",
                      to_string(type), type.bits, to_string(value->type), value->type.bits));
    return type == value->type ? value : cx.make(Op::Reinterpret, type, {value});
}

template <bool highest>
Value extreme(Context& cx, Operands arguments, const Site&) {
    return extreme_of(cx.graph(), to_type_name(cx, arguments[0]), highest);
}

Value needs_over(Context& cx, Operands, const Site& call) {
    fail(cx.error("reduction-form", call.span, "`{}` is a reduction, and needs `over`", call.text)
             .fix(fmt::format("write `{}(f(i) over i in 0..n)`", call.text)));
}

Value sum(Context& cx, Operands arguments, const Site& call) {
    if (list_in(arguments[0].value) == nullptr) return needs_over(cx, arguments, call);
    std::vector<Operand> terms;
    for (const Value& item : elements_of(cx, arguments[0])) terms.push_back({item, arguments[0].span});
    return terms.empty() ? untyped_integer(0) : fold_left(cx, Op::Add, terms, call);
}

Value length(Context& cx, Operands arguments, const Site&) {
    if (const List* list = list_in(arguments[0].value)) return untyped_integer(list->items.size());
    expected(cx, "an array or a tuple", arguments[0]);
}

Value reverse(Context& cx, Operands arguments, const Site&) {
    if (const List* list = list_in(arguments[0].value))
        return cx.list({list->items.rbegin(), list->items.rend()}, list->is_tuple);
    RangeValue range = to_range_value(cx, arguments[0]);
    range.reversed = !range.reversed;
    return static_cast<const RangeValue*>(cx.keep(range));
}

Value rank(Context& cx, Operands arguments, const Site&) {
    return untyped_integer(cx.pipeline.funcs[to_func(cx, arguments[0]).func].rank());
}

Value type_of(Context& cx, Operands arguments, const Site& call) {
    const auto& [value, span] = arguments[0];
    if (const auto* untyped = std::get_if<Untyped>(&value)) return default_type(*untyped);
    if (const auto* func = std::get_if<FuncRef>(&value)) {
        const std::vector<Type>& types = cx.pipeline.funcs[func->func].types;
        return cx.funcs[func->func].is_tuple ? cx.list({types.begin(), types.end()}, true) : types[0];
    }
    const List* list = list_in(value);
    if (list == nullptr || list->items.empty()) return to_scalar(cx, arguments[0])->type;

    std::vector<Operand> items;
    for (const Value& item : elements_of(cx, arguments[0])) items.push_back({item, span});
    if (list->is_tuple) {
        std::vector<Value> types;
        for (const Operand& item : items) types.push_back(type_of(cx, {&item, 1}, call));
        return cx.list(std::move(types), true);
    }
    // An array's elements have the type that a run-time index would give.
    const Operand any{list->holds_funcs ? items[0].value
                                        : choose(cx, Op::Pick, cx.graph().variable("i", types::i32), items, call),
                      span};
    return type_of(cx, {&any, 1}, call);
}

Value is_float(Context& cx, Operands arguments, const Site&) {
    return cx.graph().boolean(to_type_name(cx, arguments[0]).is_float());
}

Value is_signed(Context& cx, Operands arguments, const Site&) {
    const Type type = to_type_name(cx, arguments[0]);
    return cx.graph().boolean(type.is_signed_integer() || type.is_float());
}

Value bits(Context& cx, Operands arguments, const Site&) {
    return untyped_integer(to_type_name(cx, arguments[0]).bits);
}

Value widen(Context& cx, Operands arguments, const Site& call) {
    const Type type = to_type_name(cx, arguments[0]);
    if (type.is_bool() || type.bits == 64)
        fail(cx.error("operand-type", call.span, "there is no type twice as wide as {}", to_string(type)));
    return Type{type.is_float() ? Type::Kind::Float : type.kind, static_cast<uint8_t>(2 * type.bits)};
}

Value is_const(Context& cx, Operands arguments, const Site&) {
    return cx.graph().boolean(is_compile_time(arguments[0].value));
}

Value lanes(Context& cx, Operands arguments, const Site& call) {
    if (!cx.is_scheduling)
        fail(cx.error("misplaced", call.span, "`lanes` depends on the target, so only a schedule may use it"));
    return untyped_integer(cx.options.target.lanes(to_type_name(cx, arguments[0])));
}

/// What values must share to stand in each other's place in a schedule.
std::string kind_of(const Value& value) {
    if (exact_value(value)) return "an integer";
    if (truth_value(value)) return "a bool";
    if (is_scalar(value)) return "a float";
    return std::holds_alternative<Type>(value) ? "a type" : describe(value);
}

void check_choice(Context& cx, const Operand& choice, const Value& first) {
    const List* list = list_in(choice.value);
    if (list == nullptr && !is_compile_time(choice.value) && !std::holds_alternative<FuncRef>(choice.value))
        fail(cx.error("not-constant", choice.span, "each value of `choose` must be known at compile time"));
    if (kind_of(choice.value) != kind_of(first))
        expected(cx, kind_of(first), choice, "every value of `choose` must be able to take the first one's place");
    for (size_t i = 0; list != nullptr && i < list->items.size(); ++i)
        check_choice(cx, {list->items[i], choice.span}, list_in(first)->items[i]);
}

Value chosen(Context& cx, Operands arguments, const Site& call) {
    if (!cx.is_scheduling)
        fail(cx.error("misplaced", call.span, "`choose` lists values to tune, so only a schedule may use it")
                 .fix("an algorithm has one meaning: use a `const`, which `-D` can override"));
    for (const Operand& argument : arguments) check_choice(cx, argument, arguments[0].value);
    const std::string question = fmt::format("choose {} {}", call.span.file, call.span.begin);
    return arguments[ask(cx.options.choices, question, arguments.size())].value;
}

Value buffer_ranges(Context& cx, Operands arguments, const Site& call) {
    const Parameter* buffer = cx.pipeline.parameter_of(to_func(cx, arguments[0]).func);
    if (buffer == nullptr || buffer->kind != Parameter::Kind::Input)
        fail(cx.error("no-range", call.span, "a func has no edges, so this call needs ranges")
                 .fix("pass them as arguments, as in `repeat_edge(gray, src.x, src.y)`"));
    return ranges_of(cx, *buffer, call.span);
}

/// Notes that a boundary condition repeats its ranges, and how, for bounds inference and for texture units.
Value repeats(Context& cx, Operands arguments, const Site&) {
    std::vector<Range> periods;
    for (const Operand& range : arguments.subspan(2)) periods.push_back(to_range(cx, range));
    Func& func = cx.pipeline.funcs[to_func(cx, arguments[0]).func];
    func.periods = std::move(periods);
    func.repetition = static_cast<Func::Repetition>(to_constant(cx, arguments[1], "a kind of repetition"));
    return arguments[0].value;
}

Value is_func(Context& cx, Operands arguments, const Site&) {
    return cx.graph().boolean(std::holds_alternative<FuncRef>(arguments[0].value));
}

Value is_buffer(Context& cx, Operands arguments, const Site&) {
    const auto* func = std::get_if<FuncRef>(&arguments[0].value);
    return cx.graph().boolean(func != nullptr && cx.pipeline.funcs[func->func].is_input());
}

Value is_tuple(Context& cx, Operands arguments, const Site&) {
    const List* list = list_in(arguments[0].value);
    return cx.graph().boolean(list != nullptr && list->is_tuple);
}

/// Whether both came from one `const`.
Value is_same_list(Context& cx, Operands arguments, const Site&) {
    return cx.graph().boolean(list_in(arguments[0].value) == list_in(arguments[1].value));
}

constexpr size_t many = Builtin::any_number;

constexpr Builtin table[] = {
    {"abs", 1, 1, absolute, "abs(v)", "The magnitude."},
    {"min", 1, many, extremum<Op::Min>, "min(a, b, ...)", "`select(a < b, a, b)`, folded from the left."},
    {"max", 1, many, extremum<Op::Max>, "max(a, b, ...)", "`select(a > b, a, b)`, folded from the left."},
    {"clamp", 3, 3, clamp, "clamp(v, lo, hi)", "`min(max(v, lo), hi)`, so NaN gives `lo`."},
    {"select", 3, many, select, "select(c, a, ..., b)", "The first value whose condition holds, else the last."},
    {"floor", 1, 1, float_math<Op::Floor>, "floor(v)", "Rounds down to a whole float."},
    {"ceil", 1, 1, float_math<Op::Ceil>, "ceil(v)", "Rounds up to a whole float."},
    {"round", 1, 1, float_math<Op::Round>, "round(v)", "The nearest whole float, with ties to even."},
    {"trunc", 1, 1, float_math<Op::Trunc>, "trunc(v)", "Rounds toward 0, to a whole float."},
    {"sqrt", 1, 1, float_math<Op::Sqrt>, "sqrt(v)", "The square root, rounded once."},
    {"fma", 3, 3, float_math<Op::Fma>, "fma(a, b, c)", "`a * b + c`, rounded once."},
    {"popcount", 1, 1, count_bits<Op::Popcount>, "popcount(v)", "How many bits are set."},
    {"clz", 1, 1, count_bits<Op::Clz>, "clz(v)", "How many zeros lie above the highest set bit."},
    {"_floats", 1, many, floats},
    {"_integers", 1, many, integers},
    {"_bits", 1, 1, raw_bits},
    {"_exact", 1, 1, exact},
    {"_seldom", 1, 1, float_math<Op::Seldom>},
    {"reinterpret", 2, 2, reinterpret, "reinterpret(T, v)", "The same bits as another type of that width."},
    {"lowest", 1, 1, extreme<false>, "lowest(T)", "The lowest finite value of a type."},
    {"highest", 1, 1, extreme<true>, "highest(T)", "The highest finite value of a type."},
    {"sum", 1, 1, sum, "sum(v over i in range)", "Adds in order. It also takes an array."},
    {"product", 0, many, needs_over, "product(v over i in range)", "Multiplies in order."},
    {"minimum", 0, many, needs_over, "minimum(v over i in range)", "The least value."},
    {"maximum", 0, many, needs_over, "maximum(v over i in range)", "The greatest value."},
    {"any", 0, many, needs_over, "any(c over i in range)", "Whether one holds."},
    {"all", 0, many, needs_over, "all(c over i in range)", "Whether each holds."},
    {"argmin", 0, many, needs_over, "argmin(v over i in range)", "The first least value, as `(i, v)`."},
    {"argmax", 0, many, needs_over, "argmax(v over i in range)", "The first greatest value, as `(i, v)`."},
    {"len", 1, 1, length, "len(a)", "The length of an array or a tuple."},
    {"reverse", 1, 1, reverse, "reverse(r)", "The same range or array, visited backward."},
    {"rank", 1, 1, rank, "rank(f)", "The number of dimensions."},
    {"type_of", 1, 1, type_of, "type_of(v)", "The type of a value, or of its elements."},
    {"is_float", 1, 1, is_float, "is_float(T)", "Whether a type is a float."},
    {"is_signed", 1, 1, is_signed, "is_signed(T)", "Whether a type is signed, as floats are."},
    {"bits", 1, 1, bits, "bits(T)", "The width of a type."},
    {"widen", 1, 1, widen, "widen(T)", "The type of twice the width."},
    {"is_const", 1, 1, is_const, "is_const(v)", "Whether `v` is known at compile time."},
    {"lanes", 1, 1, lanes, "lanes(T)", "In a schedule, how many of a type fill a vector."},
    {"choose", 1, many, chosen, "choose(a, b, ...)", "In a schedule, `a`. `hlsc tune` tries the others."},
    {"_ranges", 1, 1, buffer_ranges},
    {"_repeats", 2, many, repeats},
    {"_is_func", 1, 1, is_func},
    {"_is_buffer", 1, 1, is_buffer},
    {"_is_tuple", 1, 1, is_tuple},
    {"_is_same", 2, 2, is_same_list},
};

} // namespace

std::span<const Builtin> builtins() { return table; }

const Builtin* find_builtin(std::string_view name) {
    const Builtin* found = std::ranges::find(table, name, &Builtin::name);
    return found == std::end(table) ? nullptr : found;
}

} // namespace hlsc::elaboration
