#include "elaborate/collections.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

/// The integers of a constant range, lowest first.
struct Count {
    int64_t first;
    size_t size;
};

Count count_of(Context& cx, const RangeValue& range, std::string_view role) {
    const int64_t first = to_constant(cx, range.min, role);
    const int64_t end = to_constant(cx, range.end, role) + (range.inclusive ? 1 : 0);
    return {first, static_cast<size_t>(std::max<int64_t>(end - first, 0))};
}

[[noreturn]] void out_of_range(Context& cx, const Operand& base, const Operand& index, const std::string& position) {
    const List& list = *list_in(base.value);
    fail(cx.error("index-range", index.span, "index {} is out of range: this is {}, with indices {}..{}", position,
                  describe(base.value), list.first, list.first + std::ssize(list.items)));
}

Value slice(Context& cx, const Operand& base, const Operand& index, const RangeValue& range) {
    const List& list = *list_in(base.value);
    const auto [first, size] = count_of(cx, range, "a slice's range");
    if (size == 0) return cx.list({}, list.is_tuple);
    for (const int64_t position : {first, first + static_cast<int64_t>(size) - 1})
        if (position < list.first || position >= list.first + std::ssize(list.items))
            out_of_range(cx, base, index, std::to_string(position));
    const std::span part = std::span(list.items).subspan(static_cast<size_t>(first - list.first), size);
    return cx.list(range.reversed ? std::vector(part.rbegin(), part.rend()) : std::vector(part.begin(), part.end()),
                   list.is_tuple);
}

Value pick(Context& cx, const Operand& base, const Operand& index) {
    const List& list = *list_in(base.value);
    const auto* untyped = std::get_if<Untyped>(&index.value);
    const Expr position = untyped != nullptr ? in_exact_type(cx, *untyped, index.span) : to_scalar(cx, index);
    if (!position->type.is_integer())
        expected(cx, "an integer", index, fmt::format("write `i32({})`", cx.text(index.span)));
    if (list.items.empty()) out_of_range(cx, base, index, fmt::format("`{}`", cx.text(index.span)));
    if (list.is_tuple || list.holds_funcs || list.first != 0)
        fail(cx.error("not-constant", index.span, "this index must be known at compile time")
                 .fix("at run time, choose from an array of numbers, as in `[f(x), g(x)][k]`"));

    cx.spend(index.span, list.items.size());
    std::vector<Operand> options;
    for (const Value& item : list.items) options.push_back({item, base.span});
    return choose(cx, Op::Pick, position, options, {"[...]", base.span});
}

Value member_of(Context& cx, const Operand& base, const Family& family, const Operand& index) {
    const int64_t position = to_constant(cx, index, "an index");
    const auto found = family.members.find(position);
    if (found == family.members.end())
        fail(cx.error("unknown-name", index.span, "`{}[{}]` is not declared", cx.text(base.span), position));
    if (std::holds_alternative<Poison>(found->second.value)) fail_silently();
    return found->second.value;
}

} // namespace

Value make_range(Context& cx, Operand min, Operand end, bool inclusive, const Site& site) {
    for (Operand* limit : {&min, &end}) {
        const auto* typed = std::get_if<Expr>(&limit->value);
        if (typed != nullptr && (*typed)->type.is_integer() && (*typed)->type.bits < 32)
            limit->value = cast(cx, types::i32, *limit);
    }
    const Operand both[] = {min, end};
    common_type(cx, both, site);
    return static_cast<const RangeValue*>(cx.keep(RangeValue{min, end, inclusive}));
}

Value range_of(Context& cx, const Dimension& dimension, Span span) {
    const std::optional<Range>& demanded = dimension.demanded;
    const bool is_fixed = demanded && demanded->min->op == Op::Const && demanded->end->op == Op::Const;
    const Range range = is_fixed ? *demanded : Range{dimension.min, dimension.max, true};
    return static_cast<const RangeValue*>(cx.keep(RangeValue{{range.min, span},
                                                             {range.end, span},
                                                             range.inclusive,
                                                             false,
                                                             is_fixed ? Expr() : dimension.extent,
                                                             dimension.stride}));
}

Value ranges_of(Context& cx, const Parameter& buffer, Span span) {
    std::vector<Value> ranges;
    for (const Dimension& dimension : buffer.dimensions) ranges.push_back(range_of(cx, dimension, span));
    return cx.list(std::move(ranges), false);
}

const RangeValue& to_range_value(Context& cx, const Operand& operand) {
    if (const auto* range = pointer_to<const RangeValue>(operand.value)) return *range;
    expected(cx, "a range", operand,
             is_scalar(operand.value) ? fmt::format("write `0..{}`", cx.text(operand.span)) : "");
}

Range to_range(Context& cx, const Operand& operand) {
    const RangeValue& range = to_range_value(cx, operand);
    return {to_i32(cx, range.min, "a range's start"), to_i32(cx, range.end, "a range's end"), range.inclusive,
            range.reversed};
}

Value range_member(Context& cx, const RangeValue& range, const ast::Name& name) {
    const auto apply = [&](Op op, const Operand& a, const Operand& b) {
        return Operand{binary(cx, op, a, b, name), name.span};
    };
    const auto number = [&](int value) { return Operand{untyped_integer(value), name.span}; };
    const auto typed_alike = [&](const Operand& limit) {
        const Operand both[] = {range.min, range.end};
        const std::optional<Type> type = common_type(cx, both, name);
        return type ? Value(to_type(cx, limit, *type)) : limit.value;
    };
    if (name.text == "min") return typed_alike(range.min);
    if (name.text == "max") return typed_alike(range.inclusive ? range.end : apply(Op::Sub, range.end, number(1)));
    if (name.text == "stride" && cx.is_scheduling && range.stride) return range.stride;
    if (name.text != "extent")
        fail(
            cx.error("unknown-member", name.span, "a range has `.min`, `.max` and `.extent`, but no `.{}`", name.text));
    if (range.extent) return range.extent;

    // Raising the end first keeps a backward range from wrapping around to a large extent.
    const Operand end = range.inclusive ? apply(Op::Add, range.end, number(1)) : range.end;
    return apply(Op::Max, apply(Op::Sub, apply(Op::Max, end, range.min), range.min), number(0)).value;
}

std::vector<Value> elements_of(Context& cx, const Operand& operand) {
    if (const List* list = list_in(operand.value)) {
        cx.spend(operand.span, list->items.size());
        return list->items;
    }
    const auto* range = pointer_to<const RangeValue>(operand.value);
    if (range == nullptr) expected(cx, "an array or a range", operand);
    if (!is_compile_time(operand.value))
        fail(cx.error("not-constant", operand.span, "this range must be known at compile time")
                 .fix("for a loop at run time, write a reduction or an update with `over`"));

    const auto [first, size] = count_of(cx, *range, "this range");
    cx.spend(operand.span, 0);
    cx.check_limit(size, limit::list_size, "elements in an array or `for`", "write a long loop with `over`");
    cx.spend(operand.span, size);
    const Operand both[] = {range->min, range->end};
    const std::optional<Type> type = common_type(cx, both, {"..", operand.span});
    std::vector<Value> values;
    for (int64_t i = first; values.size() < size; ++i)
        values.push_back(type ? Value(cx.graph().integer(*type, i)) : Value(untyped_integer(i)));
    if (range->reversed) std::ranges::reverse(values);
    return values;
}

Value element(Context& cx, const Operand& base, const Operand& index) {
    const std::optional<Exact> position = exact_value(index.value);
    if (const Family* family = pointer_to<Family>(base.value))
        return position ? member_of(cx, base, *family, index) : element(cx, {settled(cx, base), base.span}, index);

    const List* list = list_in(base.value);
    if (list == nullptr)
        expected(cx, "an array or a tuple", base,
                 std::holds_alternative<FuncRef>(base.value) ? "funcs and buffers are read with parentheses: `f(x, y)`"
                                                             : "");
    if (const auto* range = pointer_to<const RangeValue>(index.value)) return slice(cx, base, index, *range);
    if (!position) return pick(cx, base, index);
    if (*position < list->first || *position >= list->first + std::ssize(list->items))
        out_of_range(cx, base, index, to_decimal(*position));
    return list->items[static_cast<size_t>(*position - list->first)];
}

Value settled(Context& cx, const Operand& operand) {
    if (std::holds_alternative<Poison>(operand.value)) fail_silently();
    const Family* family = pointer_to<Family>(operand.value);
    if (family == nullptr) return operand.value;

    const int64_t first = family->members.begin()->first;
    std::vector<Value> items;
    for (const auto& [position, member] : family->members) {
        if (position != first + std::ssize(items))
            fail(cx.error("index-range", operand.span, "this family has no member {}, so it cannot be used as an array",
                          first + std::ssize(items)));
        items.push_back(settled(cx, {member.value, operand.span}));
    }
    return cx.list(std::move(items), false, first);
}

void for_each_func(Context& cx, const Operand& operand, const std::function<void(FuncId)>& action) {
    if (const auto* func = std::get_if<FuncRef>(&operand.value)) action(func->func);
    const List* list = list_in(operand.value);
    if (list == nullptr || !list->holds_funcs) return;
    cx.spend(operand.span, list->items.size());
    for (const Value& item : list->items) for_each_func(cx, {item, operand.span}, action);
}

} // namespace hlsc::elaboration
