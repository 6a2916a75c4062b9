#include "ir/constant.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hlsc {
namespace {

struct FloatFormat {
    int digits; ///< significant bits, the implicit one included
    int highest_exponent;
};

FloatFormat format_of(Type type) {
    if (type == types::f16) return {11, 15};
    if (type == types::bf16) return {8, 127};
    return type == types::f32 ? FloatFormat{24, 127} : FloatFormat{53, 1023};
}

/// The exponent of the last place of a finite, nonzero `value`.
int last_place(FloatFormat format, double value) {
    return std::max(std::ilogb(value), 1 - format.highest_exponent) - format.digits + 1;
}

/// a + b rounded to odd, which a second rounding to a narrower type cannot tell from the exact sum.
double sum_rounded_to_odd(double a, double b) {
    const double sum = a + b;
    if (!std::isfinite(sum)) return sum;
    const double from_b = sum - a;
    const double error = (a - (sum - from_b)) + (b - from_b);
    if (error == 0 || (std::bit_cast<uint64_t>(sum) & 1) != 0) return sum;
    return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

Expr integer_to_float(Graph& graph, Type type, Expr from) {
    const int64_t low = from->payload & 0xffffffff;
    const int64_t high = from->type.is_unsigned() ? static_cast<int64_t>(static_cast<uint64_t>(from->payload) >> 32)
                                                  : from->payload >> 32;
    const double upper = std::ldexp(static_cast<double>(high), 32);
    const auto lower = static_cast<double>(low);
    return graph.real(type, type == types::f64 ? upper + lower : sum_rounded_to_odd(upper, lower));
}

Expr float_to_integer(Graph& graph, Type type, double value) {
    if (std::isnan(value)) return graph.integer(type, 0);
    const int magnitude_bits = type.bits - (type.is_unsigned() ? 0 : 1);
    const auto highest = static_cast<int64_t>(~uint64_t{0} >> (64 - magnitude_bits));
    const double limit = std::ldexp(1.0, magnitude_bits);
    if (value >= limit) return graph.integer(type, highest);
    if (type.is_unsigned())
        return graph.integer(type, static_cast<int64_t>(static_cast<uint64_t>(std::max(value, 0.0))));
    return graph.integer(type, value <= -limit ? ~highest : static_cast<int64_t>(value));
}

Expr fold_cast(Graph& graph, Type type, Expr from) {
    if (const auto real = as_real(from)) {
        if (type.is_bool()) return graph.boolean(*real != 0);
        return type.is_float() ? graph.real(type, *real) : float_to_integer(graph, type, *real);
    }
    if (type.is_bool()) return graph.boolean(from->payload != 0);
    return type.is_float() ? integer_to_float(graph, type, from) : graph.integer(type, from->payload);
}

/// A double holds over twice the digits of the narrower types, so rounding its result again is harmless.
Expr fold_float(Graph& graph, Op op, Type type, std::span<const Expr> args) {
    const auto operand = [&](size_t i) { return i < args.size() ? std::bit_cast<double>(args[i]->payload) : 0.0; };
    const double a = operand(0);
    const double b = operand(1);
    const auto result = [&](double value) { return graph.real(type, value); };
    switch (op) {
    case Op::Neg: return result(-a);
    case Op::Abs: return result(std::fabs(a));
    case Op::Sqrt: return result(std::sqrt(a));
    case Op::Floor: return result(std::floor(a));
    case Op::Ceil: return result(std::ceil(a));
    case Op::Round: return result(std::nearbyint(a));
    case Op::Trunc: return result(std::trunc(a));
    case Op::Add: return result(a + b);
    case Op::Sub: return result(a - b);
    case Op::Mul: return result(a * b);
    case Op::Div: return result(a / b);
    case Op::Mod: return result(a - round_to(type, b * std::floor(round_to(type, a / b))));
    case Op::Min: return result(a < b ? a : b);
    case Op::Max: return result(a > b ? a : b);
    case Op::Eq: return graph.boolean(a == b);
    case Op::Ne: return graph.boolean(a != b);
    case Op::Lt: return graph.boolean(a < b);
    case Op::Le: return graph.boolean(a <= b);
    case Op::Fma:
        return result(type == types::f64 ? std::fma(a, b, operand(2)) : sum_rounded_to_odd(a * b, operand(2)));
    default: return {};
    }
}

Expr fold_integer(Graph& graph, Op op, Type type, std::span<const Expr> args) {
    const int64_t a = args.front()->payload;
    const int64_t b = args.back()->payload;
    const auto bits_a = static_cast<uint64_t>(a);
    const auto bits_b = static_cast<uint64_t>(b);
    const bool is_signed = args[0]->type.is_signed_integer();
    const bool less = is_signed ? a < b : bits_a < bits_b;
    const auto result = [&](auto value) { return graph.integer(type, static_cast<int64_t>(value)); };
    switch (op) {
    case Op::Neg: return result(0 - bits_a);
    case Op::Abs: return result(is_signed && a < 0 ? 0 - bits_a : bits_a);
    case Op::Not: return result(~bits_a);
    case Op::Popcount: return result(std::popcount(storage_bits(args[0])));
    case Op::Clz: return result(type.bits - std::bit_width(storage_bits(args[0])));
    case Op::Add: return result(bits_a + bits_b);
    case Op::Sub: return result(bits_a - bits_b);
    case Op::Mul: return result(bits_a * bits_b);
    case Op::Div: return is_signed || b == 0 ? result(euclidean_div(a, b)) : result(bits_a / bits_b);
    case Op::Mod: return is_signed || b == 0 ? result(euclidean_mod(a, b)) : result(bits_a % bits_b);
    case Op::Min: return result(less ? a : b);
    case Op::Max: return result(less ? b : a);
    case Op::And: return result(bits_a & bits_b);
    case Op::Or: return result(bits_a | bits_b);
    case Op::Xor: return result(bits_a ^ bits_b);
    case Op::Shl: return result(bits_b < type.bits ? bits_a << bits_b : 0);
    case Op::Shr:
        if (is_signed) return result(a >> std::min<uint64_t>(bits_b, 63));
        return result(bits_b < type.bits ? bits_a >> bits_b : 0);
    case Op::Eq: return result(a == b);
    case Op::Ne: return result(a != b);
    case Op::Lt: return result(less);
    case Op::Le: return result(less || a == b);
    default: return {};
    }
}

} // namespace

Expr fold_constants(Op op, Type type, std::span<const Expr> args) {
    if (op < Op::Cast || op > Op::Pick) return {};
    if (!std::ranges::all_of(args, [](Expr arg) { return arg->op == Op::Const; })) return {};
    Graph& graph = *args[0]->graph;
    switch (op) {
    case Op::Cast: return fold_cast(graph, type, args[0]);
    case Op::Reinterpret: {
        const uint64_t bits = storage_bits(args[0]);
        return type.is_float() ? graph.real(type, float_from_bits(type, bits))
                               : graph.integer(type, static_cast<int64_t>(bits));
    }
    case Op::Seldom: return args[0];
    case Op::Select:
    case Op::Choose: return args[0]->payload != 0 ? args[1] : args[2];
    case Op::Pick: {
        if (args[0]->type.is_signed_integer() && args[0]->payload < 0) return args[1];
        return args[1 + std::min<uint64_t>(static_cast<uint64_t>(args[0]->payload), args.size() - 2)];
    }
    default: return args[0]->type.is_float() ? fold_float(graph, op, type, args) : fold_integer(graph, op, type, args);
    }
}

double round_to(Type type, double value) {
    if (std::isnan(value)) return std::numeric_limits<double>::quiet_NaN();
    if (type == types::f64 || value == 0 || std::isinf(value)) return value;
    const FloatFormat format = format_of(type);
    const int place = last_place(format, value);
    const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -place)), place);
    return std::fabs(rounded) >= std::ldexp(1.0, format.highest_exponent + 1) ? std::copysign(HUGE_VAL, value)
                                                                              : rounded;
}

uint64_t float_to_bits(Type type, double value) {
    const FloatFormat format = format_of(type);
    const int fraction_bits = format.digits - 1;
    const uint64_t infinity = static_cast<uint64_t>(2 * format.highest_exponent + 1) << fraction_bits;
    if (std::isnan(value)) return infinity | uint64_t{1} << (fraction_bits - 1);
    const uint64_t sign = uint64_t{std::signbit(value)} << (type.bits - 1);
    if (value == 0 || std::isinf(value)) return sign | (value == 0 ? 0 : infinity);
    // The implicit bit of a normal significand carries into the exponent field.
    const int place = last_place(format, value);
    const int field = place + fraction_bits + format.highest_exponent - 1;
    return sign | ((static_cast<uint64_t>(field) << fraction_bits) +
                   static_cast<uint64_t>(std::ldexp(std::fabs(value), -place)));
}

double float_from_bits(Type type, uint64_t bits) {
    const FloatFormat format = format_of(type);
    const int fraction_bits = format.digits - 1;
    const uint64_t implicit_bit = uint64_t{1} << fraction_bits;
    const uint64_t fraction = bits & (implicit_bit - 1);
    const int top_field = 2 * format.highest_exponent + 1;
    const int field = static_cast<int>(bits >> fraction_bits) & top_field;
    const double sign = (bits >> (type.bits - 1) & 1) != 0 ? -1 : 1;
    if (field == top_field) return fraction != 0 ? std::numeric_limits<double>::quiet_NaN() : sign * HUGE_VAL;
    const auto significand = static_cast<double>(field == 0 ? fraction : fraction | implicit_bit);
    return sign * std::ldexp(significand, std::max(field, 1) - format.highest_exponent - fraction_bits);
}

uint64_t storage_bits(Expr constant) {
    if (const auto real = as_real(constant)) return float_to_bits(constant->type, *real);
    return static_cast<uint64_t>(constant->payload) & (~uint64_t{0} >> (64 - constant->type.bits));
}

int64_t euclidean_div(int64_t a, int64_t b) {
    if (b == 0) return 0;
    if (b == -1) return static_cast<int64_t>(0 - static_cast<uint64_t>(a));
    if (a % b >= 0) return a / b;
    return b > 0 ? a / b - 1 : a / b + 1;
}

int64_t euclidean_mod(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    if (a % b >= 0) return a % b;
    return b > 0 ? a % b + b : a % b - b;
}

} // namespace hlsc
