#include "interpret/value.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fmt/core.h>
#include <stdexcept>

namespace hlsc {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Holds every value of every integer type, and their differences.
using Wide = __int128;

Wide widen(Type type, Value value) {
    return type.is_unsigned() ? Wide{static_cast<uint64_t>(value.integer)} : Wide{value.integer};
}

Value truth(bool holds) { return {holds ? 1 : 0}; }

/// Rounds `real + residue` to f16 or bf16. The residue is below the last place of `real`, so it only breaks ties.
double round_to_16_bits(Type type, double real, double residue) {
    if (!std::isfinite(real) || real == 0) return real;
    const bool half = type == types::f16;
    int exponent = 0;
    std::frexp(real, &exponent);
    const double unit = std::ldexp(1.0, half ? std::max(exponent - 11, -24) : std::max(exponent - 8, -133));
    const double below = std::floor(real / unit);
    const double middle = (below + 0.5) * unit;
    const bool tie_goes_up = residue != 0 ? residue > 0 : std::fmod(below, 2) != 0;
    const bool up = real > middle || (real == middle && tie_goes_up);
    const double size = std::fabs(up ? below + 1 : below) * unit;
    return std::copysign(size >= (half ? 0x1p16 : 0x1p128) ? HUGE_VAL : size, real);
}

Value fused_multiply_add(Type type, double a, double b, double c) {
    if (type == types::f64) return Value::of_real(std::fma(a, b, c));
    if (type == types::f32)
        return Value::of_real(std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
    const double product = a * b; // exact
    const double sum = product + c;
    const double residue = std::fabs(product) > std::fabs(c) ? c - (sum - product) : product - (sum - c);
    return Value::of_real(round_to_16_bits(type, sum, residue));
}

/// A double has over twice the digits of each narrower type, so rounding its result once more is exact.
Value apply_float(Op op, Type type, double a, double b, double c) {
    switch (op) {
    case Op::Neg: return Value::of_real(-a);
    case Op::Abs: return Value::of_real(std::fabs(a));
    case Op::Sqrt: return nearest(type, std::sqrt(a));
    case Op::Floor: return Value::of_real(std::floor(a));
    case Op::Ceil: return Value::of_real(std::ceil(a));
    case Op::Round: return Value::of_real(std::rint(a));
    case Op::Trunc: return Value::of_real(std::trunc(a));
    case Op::Add: return nearest(type, a + b);
    case Op::Sub: return nearest(type, a - b);
    case Op::Mul: return nearest(type, a * b);
    case Op::Div: return nearest(type, a / b);
    case Op::Mod: return nearest(type, a - nearest(type, b * std::floor(nearest(type, a / b).real())).real());
    case Op::Min: return Value::of_real(a < b ? a : b);
    case Op::Max: return Value::of_real(a > b ? a : b);
    case Op::Eq: return truth(a == b);
    case Op::Ne: return truth(a != b);
    case Op::Lt: return truth(a < b);
    case Op::Le: return truth(a <= b);
    case Op::Fma: return fused_multiply_add(type, a, b, c);
    default: throw std::logic_error("the interpreter met an operation that floats do not have");
    }
}

/// The remainder in 0..abs(b).
Wide remainder_of(Wide a, Wide b) {
    const Wide remainder = a % b;
    return remainder < 0 ? remainder + (b < 0 ? -b : b) : remainder;
}

Value apply_integer(Op op, Type type, Value left, Value right) {
    const Wide a = widen(type, left);
    const Wide b = widen(type, right);
    const auto result = [type](Wide exact) { return wrap(type, static_cast<uint64_t>(exact)); };
    // A shift's count has a type of its own, but in any of them a negative one has these bits set.
    const auto count = static_cast<uint64_t>(right.integer);
    switch (op) {
    case Op::Neg: return result(-a);
    case Op::Abs: return result(a < 0 ? -a : a);
    case Op::Not: return result(~a);
    case Op::Popcount: return result(std::popcount(static_cast<uint64_t>(a) << (64 - type.bits)));
    case Op::Clz:
        return result(std::min<int>(std::countl_zero(static_cast<uint64_t>(a) << (64 - type.bits)), type.bits));
    case Op::Add: return result(a + b);
    case Op::Sub: return result(a - b);
    case Op::Mul: return wrap(type, static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
    case Op::Div: return result(b == 0 ? 0 : (a - remainder_of(a, b)) / b);
    case Op::Mod: return result(b == 0 ? 0 : remainder_of(a, b));
    case Op::Min: return a < b ? left : right;
    case Op::Max: return a > b ? left : right;
    case Op::And: return result(a & b);
    case Op::Or: return result(a | b);
    case Op::Xor: return result(a ^ b);
    case Op::Shl: return wrap(type, count < type.bits ? static_cast<uint64_t>(a) << count : 0);
    case Op::Shr: return result(a >> std::min<uint64_t>(count, 64));
    case Op::Eq: return truth(a == b);
    case Op::Ne: return truth(a != b);
    case Op::Lt: return truth(a < b);
    case Op::Le: return truth(a <= b);
    default: throw std::logic_error("the interpreter met an operation that integers do not have");
    }
}

Value integer_to_float(Type to, Wide integer) {
    if (to == types::f32) return Value::of_real(static_cast<float>(integer));
    const auto real = static_cast<double>(integer);
    if (to == types::f64) return Value::of_real(real);
    return Value::of_real(round_to_16_bits(to, real, static_cast<double>(integer - static_cast<Wide>(real))));
}

Value float_to_integer(Type to, double real) {
    if (std::isnan(real)) return {0};
    const Wide lowest = to.is_unsigned() ? 0 : -(Wide{1} << (to.bits - 1));
    const Wide highest = lowest + (Wide{1} << to.bits) - 1;
    const auto whole = static_cast<Wide>(std::clamp(real, -0x1p100, 0x1p100));
    return wrap(to, static_cast<uint64_t>(std::clamp(whole, lowest, highest)));
}

// An f16's bits, moved to the top of a float's fields, are its value times 2^-112, subnormals included.
uint64_t encode_half(double real) {
    if (std::isnan(real)) return 0x7e00;
    const uint64_t sign = std::signbit(real) ? 0x8000 : 0;
    if (std::isinf(real)) return sign | 0x7c00;
    return sign | std::bit_cast<uint32_t>(static_cast<float>(std::fabs(real) * 0x1p-112)) >> 13;
}

double decode_half(uint64_t bits) {
    const auto size = static_cast<uint32_t>(bits & 0x7fff);
    if (size > 0x7c00) return std::nan("");
    const double real = size == 0x7c00 ? HUGE_VAL : std::bit_cast<float>(size << 13) * 0x1p112;
    return (bits & 0x8000) != 0 ? -real : real;
}

} // namespace

Value wrap(Type type, uint64_t bits) {
    if (type.bits == 64) return {static_cast<int64_t>(bits)};
    const int64_t modulus = int64_t{1} << type.bits;
    const int64_t low = static_cast<int64_t>(bits) & (modulus - 1);
    return {type.is_signed_integer() && low >= modulus / 2 ? low - modulus : low};
}

Value nearest(Type type, double real) {
    if (type.bits == 32) return Value::of_real(static_cast<float>(real));
    return Value::of_real(type.bits == 64 ? real : round_to_16_bits(type, real, 0));
}

Value convert(Type to, Type from, Value value) {
    if (to.is_bool()) return truth(from.is_float() ? value.real() != 0 : value.integer != 0);
    if (from.is_float()) return to.is_float() ? nearest(to, value.real()) : float_to_integer(to, value.real());
    return to.is_float() ? integer_to_float(to, widen(from, value)) : wrap(to, static_cast<uint64_t>(value.integer));
}

Value apply(Op op, Type type, Value a, Value b, Value c) {
    return type.is_float() ? apply_float(op, type, a.real(), b.real(), c.real()) : apply_integer(op, type, a, b);
}

uint64_t encode(Type type, Value value) {
    if (!type.is_float()) return static_cast<uint64_t>(wrap({Type::Kind::UInt, type.bits}, value.integer).integer);
    const double real = value.real();
    if (type == types::f16) return encode_half(real);
    if (type == types::f64) return std::isnan(real) ? 0x7ff8000000000000 : std::bit_cast<uint64_t>(real);
    const uint32_t bits = std::isnan(real) ? 0x7fc00000 : std::bit_cast<uint32_t>(static_cast<float>(real));
    return bits >> (32 - type.bits);
}

Value decode(Type type, uint64_t bits) {
    if (type.is_bool()) return truth((bits & 0xff) != 0);
    if (!type.is_float() || type.bits == 64) return wrap(type, bits);
    if (type == types::f16) return Value::of_real(decode_half(bits));
    return Value::of_real(std::bit_cast<float>(static_cast<uint32_t>(bits << (32 - type.bits))));
}

Value load(Type type, const uint8_t* address) {
    uint64_t bits = 0;
    std::memcpy(&bits, address, type.bytes());
    return decode(type, bits);
}

void store(Type type, uint8_t* address, Value value) {
    const uint64_t bits = encode(type, value);
    std::memcpy(address, &bits, type.bytes());
}

std::string to_string(Type type, Value value) {
    if (type.is_bool()) return value.integer != 0 ? "true" : "false";
    if (type == types::f64) return fmt::format("{}", value.real());
    if (type.is_float()) return fmt::format("{}", static_cast<float>(value.real()));
    return type.is_unsigned() ? std::to_string(static_cast<uint64_t>(value.integer)) : std::to_string(value.integer);
}

} // namespace hlsc
