#include "ir/limits.hpp"

#include "ir/constant.hpp"

#include <algorithm>
#include <bit>

namespace hlsc {
namespace {

bool is_infinite(int64_t end) { return end == INT64_MIN || end == INT64_MAX; }

int64_t add_ends(int64_t a, int64_t b, int64_t infinity) {
    int64_t sum = 0;
    return is_infinite(a) || is_infinite(b) || __builtin_add_overflow(a, b, &sum) ? infinity : sum;
}

int64_t multiply_ends(int64_t a, int64_t b) {
    if (a == 0 || b == 0) return 0;
    int64_t product = 0;
    if (is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return product;
}

Limits negated(Limits a) { return a * exactly(-1); }

int64_t magnitude(Limits a) { return std::max(a.max, negated(a).max); }

Limits quotient(Limits a, Limits b) {
    if (b.min <= 0) return hull(a, negated(a));
    const auto divide = [](int64_t n, int64_t d) { return is_infinite(n) ? n : euclidean_div(n, d); };
    return {std::min(divide(a.min, b.min), divide(a.min, b.max)), std::max(divide(a.max, b.min), divide(a.max, b.max))};
}

Limits remainder(Limits a, Limits b) {
    const int64_t largest = is_infinite(magnitude(b)) ? INT64_MAX : std::max<int64_t>(magnitude(b) - 1, 0);
    return {0, a.min >= 0 ? std::min(largest, a.max) : largest};
}

Limits bitwise(Op op, Limits a, Limits b) {
    if (op == Op::And && (a.min >= 0 || b.min >= 0))
        return {0, std::min(a.min >= 0 ? a.max : INT64_MAX, b.min >= 0 ? b.max : INT64_MAX)};
    const auto width = [](int64_t v) {
        return static_cast<int>(std::bit_width(static_cast<uint64_t>(v < 0 ? ~v : v)));
    };
    const int bits = std::max({width(a.min), width(a.max), width(b.min), width(b.max)});
    if (bits >= 63) return {};
    return {a.min < 0 || b.min < 0 ? -(int64_t{1} << bits) : 0, (int64_t{1} << bits) - 1};
}

Limits shifted(Op op, Limits value, Limits count, int width) {
    const bool in_range = count.min >= 0 && count.max < std::min(width, 62);
    if (!in_range) return op == Op::Shr ? hull(value, exactly(0)) : Limits{};
    const Limits scale{int64_t{1} << count.min, int64_t{1} << count.max};
    return op == Op::Shr ? quotient(value, scale) : value * scale;
}

Limits counted_bits(Op op, Limits value, int width) {
    if (value.min < 0 || is_infinite(value.max)) return {0, width};
    const auto digits = [&](int64_t v) { return std::min<int64_t>(std::bit_width(static_cast<uint64_t>(v)), width); };
    return op == Op::Clz ? Limits{width - digits(value.max), width - digits(value.min)} : Limits{0, digits(value.max)};
}

Limits extremum(Op op, size_t count, const std::function<Limits(size_t)>& operand) {
    Limits result = operand(0);
    for (size_t i = 1; i < count; ++i) {
        const Limits next = operand(i);
        result = op == Op::Min ? Limits{std::min(result.min, next.min), std::min(result.max, next.max)}
                               : Limits{std::max(result.min, next.min), std::max(result.max, next.max)};
    }
    return result;
}

} // namespace

Limits Limits::of(Type type) {
    if (type.is_float() || type.bits == 64) return {};
    const int64_t count = int64_t{1} << type.bits;
    return type.is_signed_integer() ? Limits{-count / 2, count / 2 - 1} : Limits{0, count - 1};
}

Limits operator+(Limits a, Limits b) { return {add_ends(a.min, b.min, INT64_MIN), add_ends(a.max, b.max, INT64_MAX)}; }

Limits operator-(Limits a, Limits b) { return a + negated(b); }

Limits operator*(Limits a, Limits b) {
    const auto [low, high] = std::minmax({multiply_ends(a.min, b.min), multiply_ends(a.min, b.max),
                                          multiply_ends(a.max, b.min), multiply_ends(a.max, b.max)});
    // A product that overflowed says nothing as a limit on the side that it did not overflow toward.
    return {low == INT64_MAX ? INT64_MIN : low, high == INT64_MIN ? INT64_MAX : high};
}

Limits intersection(Limits a, Limits b) { return {std::max(a.min, b.min), std::min(a.max, b.max)}; }

Limits hull(Limits a, Limits b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

bool fits(Limits limits, Type type) {
    if (type.is_index()) return true;
    if (type.bits < 64) return limits.within(Limits::of(type));
    return limits.within({type.is_unsigned() ? 0 : INT64_MIN + 1, INT64_MAX - 1});
}

Limits ideal_limits(const Node& node) {
    // A u64 with no limits may be too large for int64_t, so nothing follows from it.
    const auto is_huge = [](Expr e) { return e->type == types::u64 && !fits(e->limits, e->type); };
    if (std::ranges::any_of(node.args, is_huge)) return {};
    return ideal_limits(node, [&](size_t i) { return node.args[i]->limits; });
}

Limits ideal_limits(const Node& node, const std::function<Limits(size_t)>& operand) {
    switch (node.op) {
    case Op::Const: return exactly(node.payload);
    case Op::Cast: return node.type.is_bool() ? Limits{} : operand(0);
    case Op::Neg: return negated(operand(0));
    case Op::Not:
        return node.type.is_bool() ? Limits{}
                                   : exactly(node.type.is_unsigned() ? Limits::of(node.type).max : -1) - operand(0);
    case Op::Abs: return {std::max({int64_t{0}, operand(0).min, negated(operand(0)).min}), magnitude(operand(0))};
    case Op::Popcount:
    case Op::Clz: return counted_bits(node.op, operand(0), node.type.bits);
    case Op::Add: return operand(0) + operand(1);
    case Op::Sub: return operand(0) - operand(1);
    case Op::Mul: return operand(0) * operand(1);
    case Op::Div: return quotient(operand(0), operand(1));
    case Op::Mod: return remainder(operand(0), operand(1));
    case Op::Min:
    case Op::Max: return extremum(node.op, node.args.size(), operand);
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(node.op, operand(0), operand(1));
    case Op::Shl:
    case Op::Shr: return shifted(node.op, operand(0), operand(1), node.type.bits);
    case Op::Select:
    case Op::Choose:
    case Op::Pick: {
        Limits result = operand(1);
        for (size_t i = 2; i < node.args.size(); ++i) result = hull(result, operand(i));
        return result;
    }
    case Op::Sum: {
        if (node.payload != 0) return node.base->limits + exactly(node.payload);
        Limits result = exactly(0);
        for (size_t i = 0; i < node.args.size(); ++i) result = result + operand(i) * exactly(node.coefficients[i]);
        return result;
    }
    default: return {};
    }
}

} // namespace hlsc
