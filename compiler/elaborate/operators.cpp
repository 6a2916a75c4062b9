#include "elaborate/operators.hpp"

#include "ir/constant.hpp"

#include <algorithm>
#include <cmath>

namespace hlsc::elaboration {
namespace {

Remedy write_cast(Context& cx, Type type, const Operand& operand) {
    return {fmt::format("write `{}({})`", to_string(type), cx.text(operand.span)),
            {{operand.span, fmt::format("{}({})", to_string(type), cx.sources.text(operand.span))}}};
}

/// Whether converting to `a` is likelier to be what was meant than converting to `b`.
bool is_roomier(Type a, Type b) { return a.is_float() != b.is_float() ? a.is_float() : a.bits > b.bits; }

void require_scalar(Context& cx, const Operand& operand) {
    if (!is_scalar(operand.value)) expected(cx, "a number", operand);
}

Type type_or_default(const Value& scalar) {
    const auto* untyped = std::get_if<Untyped>(&scalar);
    return untyped != nullptr ? default_type(*untyped) : std::get<Expr>(scalar)->type;
}

/// Fails unless `op` works on values like `operand`.
void check_operand(Context& cx, Op op, const Operand& operand, const Site& site) {
    require_scalar(cx, operand);
    const Type type = type_or_default(operand.value);
    const bool is_logical = op == Op::Not || op == Op::And || op == Op::Or || op == Op::Xor;
    const bool needs_bits = is_logical || op == Op::Shl || op == Op::Shr;
    if ((type.is_float() && needs_bits) || (type.is_bool() && !is_logical && op != Op::Eq && op != Op::Ne))
        fail(cx.error("operand-type", operand.span, "`{}` does not work on {}", cx.name_of(site),
                      describe(operand.value))
                 .fix(write_cast(cx, types::i32, operand)));
}

/// Applies `combine` to the first elements of all the lists, then to the second ones, and so on.
Value by_elements(Context& cx, Operands lists, const Site& site, const std::function<Value(Operands)>& combine) {
    const List& model = *list_in(lists[0].value);
    for (const Operand& operand : lists) {
        const List* list = list_in(operand.value);
        if (list == nullptr || list->is_tuple != model.is_tuple || list->items.size() != model.items.size())
            expected(cx, describe(lists[0].value), operand);
    }
    cx.spend(site.span, model.items.size() * lists.size());
    std::vector<Value> results;
    std::vector<Operand> elements(lists.begin(), lists.end());
    for (size_t i = 0; i < model.items.size(); ++i) {
        for (size_t j = 0; j < lists.size(); ++j) elements[j].value = list_in(lists[j].value)->items[i];
        results.push_back(combine(elements));
    }
    return cx.list(std::move(results), model.is_tuple);
}

/// The count has a type of its own, and only a constant count leaves the left side untyped.
Value shift(Context& cx, Op op, const Operand& left, const Operand& count, const Site& site) {
    const auto* untyped = std::get_if<Untyped>(&left.value);
    const std::optional<Exact> constant = exact_value(count.value);
    if (untyped != nullptr && constant) return compute(cx, op, *untyped, untyped_integer(*constant), site.span);

    const Expr value = to_scalar(cx, left);
    const Type type = value->type;
    Expr amount;
    if (const auto* typed = std::get_if<Expr>(&count.value))
        amount = *typed;
    else if (!constant)
        amount = in_exact_type(cx, std::get<Untyped>(count.value), count.span);
    else
        amount =
            cx.graph().integer(type, *constant < 0 || *constant > type.bits ? type.bits : static_cast<int>(*constant));
    return cx.make(op, type, {value, amount});
}

} // namespace

Expr to_scalar(Context& cx, const Operand& operand) {
    require_scalar(cx, operand);
    return to_type(cx, operand, type_or_default(operand.value));
}

Expr to_type(Context& cx, const Operand& operand, Type type) {
    if (const auto* untyped = std::get_if<Untyped>(&operand.value)) return convert(cx, *untyped, type, operand.span);
    const auto* typed = std::get_if<Expr>(&operand.value);
    if (typed == nullptr) expected(cx, describe(type), operand);
    if ((*typed)->type != type)
        fail(cx.error("type-mismatch", operand.span, "expected {}, but this is {}", describe(type),
                      describe(operand.value))
                 .fix(write_cast(cx, type, operand)));
    return *typed;
}

Expr to_condition(Context& cx, const Operand& operand) {
    const auto* typed = std::get_if<Expr>(&operand.value);
    if (typed == nullptr || !(*typed)->type.is_bool())
        expected(cx, "a bool", operand, is_scalar(operand.value) ? "compare it, as in `v != 0`" : "");
    return *typed;
}

Expr to_i32(Context& cx, const Operand& operand, std::string_view role) {
    require_scalar(cx, operand);
    const Type type = type_or_default(operand.value);
    if (type == types::i32) return to_scalar(cx, operand);
    if (!type.is_integer() || type.bits >= 32)
        fail(cx.error("type-mismatch", operand.span, "{} is an i32 or a narrower integer, but this is {}", role,
                      describe(operand.value))
                 .fix(write_cast(cx, types::i32, operand)));
    return cast(cx, types::i32, operand);
}

int64_t to_constant(Context& cx, const Operand& operand, std::string_view role) {
    if (!is_scalar(operand.value) || !type_or_default(operand.value).is_integer()) expected(cx, "an integer", operand);
    const std::optional<Exact> value = exact_value(operand.value);
    if (!value) fail(cx.error("not-constant", operand.span, "{} must be known at compile time", role));
    return convert(cx, untyped_integer(*value), types::i32, operand.span)->payload;
}

Type to_type_name(Context& cx, const Operand& operand) {
    if (const auto* type = std::get_if<Type>(&operand.value)) return *type;
    expected(cx, "a type", operand, is_scalar(operand.value) ? "`type_of(v)` gives a value's type" : "");
}

FuncRef to_func(Context& cx, const Operand& operand) {
    if (const auto* func = std::get_if<FuncRef>(&operand.value)) return *func;
    expected(cx, "a func or buffer", operand);
}

Value coerce(Context& cx, const Operand& value, const Operand& stated) {
    const List* list = list_in(value.value);
    if (list != nullptr && !list->is_tuple)
        return by_elements(cx, {&value, 1}, {"", value.span},
                           [&](Operands item) { return coerce(cx, item[0], stated); });
    if (list_in(stated.value) == nullptr) return to_type(cx, value, to_type_name(cx, stated));
    const Operand both[] = {stated, value};
    return by_elements(cx, both, {"", value.span}, [&](Operands pair) { return coerce(cx, pair[1], pair[0]); });
}

Expr cast(Context& cx, Type type, const Operand& operand) {
    require_scalar(cx, operand);
    if (const auto* untyped = std::get_if<Untyped>(&operand.value))
        return convert(cx, *untyped, type, operand.span, Conversion::Cast);
    const Expr e = std::get<Expr>(operand.value);
    return e->type == type ? e : cx.make(Op::Cast, type, {e});
}

std::optional<Type> common_type(Context& cx, Operands operands, const Site& site) {
    for (const Operand& operand : operands) require_scalar(cx, operand);
    const auto first =
        std::ranges::find_if(operands, [](const Operand& o) { return std::holds_alternative<Expr>(o.value); });
    if (first == operands.end()) return std::nullopt;

    const Type type = std::get<Expr>(first->value)->type;
    for (const Operand& other : operands) {
        const Type other_type = type_or_default(other.value);
        const bool adapts = std::holds_alternative<Untyped>(other.value) &&
                            (type.is_float() || (type.is_integer() && other_type.is_integer()));
        if (adapts || other_type == type) continue;
        const bool in_order = &*first < &other;
        fail(cx.error("type-mismatch", site.span, "`{}` mixes {} and {}", cx.name_of(site),
                      describe((in_order ? *first : other).value), describe((in_order ? other : *first).value))
                 .fix(is_roomier(other_type, type) ? write_cast(cx, other_type, *first) : write_cast(cx, type, other)));
    }
    return type;
}

Value unary(Context& cx, Op op, const Operand& operand, const Site& site) {
    if (op == Op::Neg && list_in(operand.value) != nullptr)
        return by_elements(cx, {&operand, 1}, site, [&](Operands item) { return unary(cx, op, item[0], site); });
    check_operand(cx, op, operand, site);
    if (const auto* untyped = std::get_if<Untyped>(&operand.value)) return compute(cx, op, *untyped, {}, site.span);
    const Expr e = std::get<Expr>(operand.value);
    return cx.make(op, e->type, {e});
}

Value binary(Context& cx, Op op, const Operand& left, const Operand& right, const Site& site) {
    const Operand both[] = {left, right};
    if ((op == Op::Add || op == Op::Sub) && list_in(left.value) != nullptr)
        return by_elements(cx, both, site, [&](Operands pair) { return binary(cx, op, pair[0], pair[1], site); });
    if ((op == Op::Eq || op == Op::Ne) && std::holds_alternative<Type>(left.value))
        return cx.graph().boolean((std::get<Type>(left.value) == to_type_name(cx, right)) == (op == Op::Eq));

    for (const Operand& operand : both) check_operand(cx, op, operand, site);
    if (op == Op::Shl || op == Op::Shr) return shift(cx, op, left, right, site);
    const bool compares = op >= Op::Eq;
    if (const std::optional<Type> type = common_type(cx, both, site))
        return cx.make(op, compares ? types::boolean : *type, {to_type(cx, left, *type), to_type(cx, right, *type)});
    const auto& a = std::get<Untyped>(left.value);
    const auto& b = std::get<Untyped>(right.value);
    return compares ? Value(compare(cx, op, a, b, site.span)) : Value(compute(cx, op, a, b, site.span));
}

Value choose(Context& cx, Op op, Expr selector, Operands options, const Site& site) {
    if (list_in(options[0].value) != nullptr)
        return by_elements(cx, options, site, [&](Operands items) { return choose(cx, op, selector, items, site); });
    if (!is_scalar(options[0].value) && selector->op == Op::Const) return options[selector->payload != 0 ? 0 : 1].value;

    if (const std::optional<Type> type = common_type(cx, options, site)) {
        std::vector<Expr> args{selector};
        for (const Operand& option : options) args.push_back(to_type(cx, option, *type));
        return cx.make(op, *type, args);
    }
    std::vector<Untyped> numbers;
    for (const Operand& option : options) numbers.push_back(std::get<Untyped>(option.value));
    return choose_untyped(cx, op, selector, std::move(numbers), site.span);
}

Term product(Context& cx, const Operand& left, const Operand& right, const Site& site) {
    Term term{{binary(cx, Op::Mul, left, right, site), join(left.span, right.span)}};
    const auto* typed = std::get_if<Expr>(&term.operand.value);
    if (typed != nullptr && ((*typed)->type == types::f32 || (*typed)->type == types::f64)) {
        term.left = to_type(cx, left, (*typed)->type);
        term.right = to_type(cx, right, (*typed)->type);
    }
    return term;
}

Value add_terms(Context& cx, Op op, const Term& left, const Term& right, const Site& site) {
    const Term& fused = right.left ? right : left;
    if (!fused.left) return binary(cx, op, left.operand, right.operand, site);

    const Operand both[] = {left.operand, right.operand};
    const Type type = *common_type(cx, both, site);
    Expr factor = fused.left;
    Expr addend = to_type(cx, both[right.left ? 0 : 1], type);
    if (op == Op::Sub) {
        Expr& subtracted = right.left ? factor : addend;
        subtracted = cx.make(Op::Neg, type, {subtracted});
    }
    return cx.make(Op::Fma, type, {factor, fused.right, addend});
}

Expr extreme_of(Graph& graph, Type type, bool highest) {
    if (type.is_float()) {
        const double largest = float_from_bits(type, float_to_bits(type, HUGE_VAL) - 1);
        return graph.real(type, highest ? largest : -largest);
    }
    const uint64_t lowest = type.is_signed_integer() ? uint64_t{1} << (type.bits - 1) : 0;
    return graph.integer(type, static_cast<int64_t>(highest ? ~lowest : lowest));
}

} // namespace hlsc::elaboration
