#include "elaborate/untyped.hpp"

#include "elaborate/context.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hlsc::elaboration {
namespace {

constexpr int exact_bits = 127;

/// Choices within choices multiply, so past this many constants they are left to run-time arithmetic.
constexpr size_t most_nested_constants = 4096;

bool is_unary(Op op) { return op == Op::Neg || op == Op::Abs || op == Op::Not; }
bool is_choice(const Untyped& number) { return number.varying != nullptr && !number.varying->options.empty(); }
size_t constants_in(const Untyped& number) { return number.varying != nullptr ? number.varying->constants : 1; }
Exact lowest_of(Type type) { return type.is_signed_integer() ? -(Exact{1} << (type.bits - 1)) : 0; }
Exact highest_of(Type type) { return (Exact{1} << (type.bits - (type.is_signed_integer() ? 1 : 0))) - 1; }

[[noreturn]] void too_large(Context& cx, Span span) {
    fail(cx.error("out-of-range", span, "this integer needs more than {} bits", exact_bits)
             .fix("cast an operand to a type, whose arithmetic wraps, or use floats"));
}

[[noreturn]] void does_not_fit(Context& cx, const std::string& value, Type type, Span span) {
    const std::string range = type.is_float() ? ""
                                              : fmt::format(", whose range is {}..={}", to_decimal(lowest_of(type)),
                                                            to_decimal(highest_of(type)));
    fail(cx.error("out-of-range", span, "{} does not fit in {}{}", value, to_string(type), range)
             .fix("work in a type that holds it"));
}

void refuse_inexact(Context& cx, const Untyped& number, Span span) {
    if (number.inexact)
        fail(cx.error("inexact-quotient", span, "an integer division drops its remainder here, and then meets a float")
                 .fix("divide floats, as in `1.0 / 3`; or if the whole quotient is meant, cast it: `f32(1 / 3)`"));
}

Untyped computed(Context& cx, Expr e, bool inexact) {
    return {.varying = cx.keep(Varying{.expr = e}), .is_float = e->type.is_float(), .inexact = inexact};
}

Untyped with_options(Context& cx, Op op, Expr selector, std::vector<Untyped> options) {
    Untyped result{.is_float = options[0].is_float};
    size_t constants = 0;
    for (const Untyped& option : options) {
        result.inexact |= option.inexact;
        constants += constants_in(option);
    }
    result.varying = cx.keep(Varying{op, selector, std::move(options), constants});
    return result;
}

Untyped for_each_option(Context& cx, const Untyped& choice, Span span, const std::function<Untyped(Untyped)>& change) {
    std::vector<Untyped> options = choice.varying->options;
    cx.spend(span, options.size());
    for (Untyped& option : options) option = change(option);
    return with_options(cx, choice.varying->choice, choice.varying->expr, std::move(options));
}

Untyped as_float(Context& cx, const Untyped& number, Span span) {
    if (number.is_float) return number;
    refuse_inexact(cx, number, span);
    if (number.varying == nullptr) return untyped_real(static_cast<double>(number.integer));
    if (!is_choice(number)) return computed(cx, cx.make(Op::Cast, types::f64, {number.varying->expr}), false);
    return for_each_option(cx, number, span, [&](const Untyped& option) { return as_float(cx, option, span); });
}

/// Null if the result needs too many bits.
std::optional<Exact> exact_result(Op op, Exact a, Exact b) {
    Exact result = 0;
    const auto unless = [&](bool overflowed) { return overflowed ? std::nullopt : std::optional(result); };
    switch (op) {
    case Op::Neg: return exact_result(Op::Sub, 0, a);
    case Op::Abs: return a < 0 ? exact_result(Op::Neg, a, 0) : a;
    case Op::Not: return ~a;
    case Op::Add: return unless(__builtin_add_overflow(a, b, &result));
    case Op::Sub: return unless(__builtin_sub_overflow(a, b, &result));
    case Op::Mul: return unless(__builtin_mul_overflow(a, b, &result));
    case Op::Div:
        if (b == 0 || b == -1) return exact_result(Op::Mul, a, b);
        return a / b - (a % b >= 0 ? 0 : b > 0 ? 1 : -1);
    case Op::Mod:
        if (b == 0 || b == -1) return 0;
        return a % b >= 0 ? a % b : b > 0 ? a % b + b : a % b - b;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl:
        if (b < 0 || a == 0) return 0;
        return b < exact_bits ? exact_result(Op::Mul, a, Exact{1} << b) : std::nullopt;
    default: return a >> (b < 0 || b > exact_bits ? exact_bits : b);
    }
}

Expr apply(Context& cx, Op op, Type type, const Untyped& a, const Untyped& b, Span span) {
    const Expr operands[] = {convert(cx, a, type, span), convert(cx, b, type, span)};
    return cx.make(op, op >= Op::Eq ? types::boolean : type, std::span(operands, is_unary(op) ? 1 : 2));
}

/// Integer arithmetic at run time, in a type that is wide enough to keep it exact.
Expr compute_exactly(Context& cx, Op op, const Untyped& a, const Untyped& b, Span span) {
    const Expr wide = apply(cx, op, types::i64, a, b, span);
    const auto holds_everything = [&](Type type) {
        return hlsc::fits(wide->limits, type) &&
               std::ranges::all_of(wide->args, [&](Expr arg) { return hlsc::fits(arg->limits, type); });
    };
    if (!holds_everything(types::i64)) does_not_fit(cx, "this value", types::i64, span);
    return holds_everything(types::i32) ? apply(cx, op, types::i32, a, b, span) : wide;
}

/// A float of `type`, rounded once.
Expr integer_to_float(Context& cx, Exact value, Type type) {
    if (type == types::f64) return cx.graph().real(type, static_cast<double>(value));
    // A set last bit stands for all that were shifted out, which is enough for a narrower type to round by.
    int scale = 0;
    for (; !fits(value >> 20, types::i32); ++scale) value = value >> 1 | (value & 1);
    return cx.graph().real(type, std::ldexp(static_cast<double>(value), scale));
}

Expr convert_constant(Context& cx, const Untyped& number, Type type, Span span) {
    if (number.is_float) return cx.make(Op::Cast, type, {cx.graph().real(types::f64, number.real)});
    if (type.is_bool()) return cx.graph().boolean(number.integer != 0);
    const Expr result = type.is_float() ? integer_to_float(cx, number.integer, type)
                                        : cx.graph().integer(type, static_cast<int64_t>(number.integer));
    if (type.is_float() ? std::isinf(*as_real(result)) : !fits(number.integer, type))
        does_not_fit(cx, to_decimal(number.integer), type, span);
    return result;
}

std::string without_underscores(std::string_view text) {
    std::string digits(text);
    std::erase(digits, '_');
    return digits;
}

} // namespace

bool fits(Exact value, Type type) { return value >= lowest_of(type) && value <= highest_of(type); }

std::string to_decimal(Exact value) { return fmt::format("{}", value); }

Untyped integer_literal(Context& cx, std::string_view text, Span span) {
    cx.charge(cost::of_passing(text.size()));
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    Exact value = 0;
    for (const char c : without_underscores(text.substr(is_hex ? 2 : 0))) {
        const int digit = c <= '9' ? c - '0' : (c | ' ') - 'a' + 10;
        if (__builtin_mul_overflow(value, is_hex ? 16 : 10, &value) || __builtin_add_overflow(value, digit, &value))
            too_large(cx, span);
    }
    return untyped_integer(value);
}

Untyped real_literal(Context& cx, std::string_view text, Span span) {
    cx.charge(cost::of_passing(text.size()));
    const std::string digits = without_underscores(text);
    double value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc())
        does_not_fit(cx, std::string(cx.text(span)), types::f64, span);
    return untyped_real(value);
}

Untyped compute(Context& cx, Op op, Untyped a, Untyped b, Span span) {
    if (a.is_float || b.is_float) {
        a = as_float(cx, a, span);
        b = as_float(cx, b, span);
    }
    if (is_choice(a) && b.varying == nullptr)
        return for_each_option(cx, a, span, [&](const Untyped& option) { return compute(cx, op, option, b, span); });
    if (is_choice(b) && a.varying == nullptr)
        return for_each_option(cx, b, span, [&](const Untyped& option) { return compute(cx, op, a, option, span); });

    if (a.is_float) {
        const Expr result = apply(cx, op, types::f64, a, b, span);
        return result->op == Op::Const ? untyped_real(*as_real(result)) : computed(cx, result, false);
    }
    const bool inexact = a.inexact || b.inexact;
    if (a.varying != nullptr || b.varying != nullptr)
        return computed(cx, compute_exactly(cx, op, a, b, span), inexact || op == Op::Div);

    const std::optional<Exact> result = exact_result(op, a.integer, b.integer);
    if (!result) too_large(cx, span);
    const bool drops_remainder = op == Op::Div && exact_result(Op::Mul, *result, b.integer) != a.integer;
    return {.integer = *result, .inexact = inexact || drops_remainder};
}

Expr compare(Context& cx, Op op, const Untyped& a, const Untyped& b, Span span) {
    if (a.is_float || b.is_float) return apply(cx, op, types::f64, a, b, span);
    if (a.varying != nullptr || b.varying != nullptr) {
        const bool is_narrow =
            in_exact_type(cx, a, span)->type == types::i32 && in_exact_type(cx, b, span)->type == types::i32;
        return apply(cx, op, is_narrow ? types::i32 : types::i64, a, b, span);
    }
    if (a.integer == b.integer) return cx.graph().boolean(op == Op::Eq || op == Op::Le);
    return cx.graph().boolean(op == Op::Ne || (op != Op::Eq && a.integer < b.integer));
}

Untyped choose_untyped(Context& cx, Op op, Expr selector, std::vector<Untyped> options, Span span) {
    const bool is_float = std::ranges::any_of(options, &Untyped::is_float);
    size_t constants = 0;
    for (Untyped& option : options) {
        if (is_float) option = as_float(cx, option, span);
        constants += constants_in(option);
    }
    if (selector->op == Op::Const) return options[selector->payload != 0 ? 0 : 1]; // a constant index never gets here
    if (constants > most_nested_constants)
        for (Untyped& option : options)
            if (is_choice(option)) option = computed(cx, in_exact_type(cx, option, span), option.inexact);
    return with_options(cx, op, selector, std::move(options));
}

Expr convert(Context& cx, const Untyped& number, Type type, Span span, Conversion how) {
    if (how == Conversion::Implicit) {
        if (type.is_bool() || (number.is_float && !type.is_float())) expected(cx, describe(type), {number, span});
        if (type.is_float()) refuse_inexact(cx, number, span);
    }
    if (number.varying == nullptr) return convert_constant(cx, number, type, span);

    const Expr e = number.varying->expr;
    if (is_choice(number)) {
        cx.spend(span, number.varying->options.size());
        std::vector<Expr> args{e};
        for (const Untyped& option : number.varying->options) args.push_back(convert(cx, option, type, span, how));
        return cx.make(number.varying->choice, type, args);
    }
    if (type.is_integer() && !number.is_float)
        for (const int64_t extreme : {e->limits.min, e->limits.max})
            if (!fits(extreme, type)) does_not_fit(cx, fmt::format("this may be {}, which", extreme), type, span);
    return e->type == type ? e : cx.make(Op::Cast, type, {e});
}

Expr in_exact_type(Context& cx, const Untyped& number, Span span) {
    const Expr wide = convert(cx, number, number.is_float ? types::f64 : types::i64, span);
    return !number.is_float && hlsc::fits(wide->limits, types::i32) ? convert(cx, number, types::i32, span) : wide;
}

} // namespace hlsc::elaboration
