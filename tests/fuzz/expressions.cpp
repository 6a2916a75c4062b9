#include "expressions.hpp"

#include <array>
#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace hlsc::fuzz {
namespace {

std::string plus(int64_t offset) {
    return offset == 0 ? "" : fmt::format(" {} {}", offset < 0 ? '-' : '+', std::abs(offset));
}

/// Casts in a way that seldom gives the same result for different values.
Text converted(Text value, Type from, Type to) {
    if (from == to) return value;
    if (from.is_float() && !to.is_float()) return converted(sequence({"i32(", value, " * 64.0)"}), types::i32, to);
    if (to.is_bool()) return sequence({"bool(", value, " & 1)"});
    if (to.is_float() && !from.is_float()) return sequence({to_string(to), "(i8(", value, "))"});
    return sequence({to_string(to), "(", value, ")"});
}

} // namespace

Text typed(Type type, std::vector<Text> parts) {
    return replaceable(to_string(type), to_string(type) + "(1)", std::move(parts));
}

size_t ExpressionWriter::pick_func() {
    const size_t first = style_.uses_ranges ? 1 : 0;
    return random_.one_in(2) ? funcs_.size() - 1 : first + random_.index(funcs_.size() - first);
}

std::string ExpressionWriter::variable() {
    if (!offsets_.empty() && random_.one_in(2)) return random_.pick(offsets_);
    return variables_.empty() ? "k" : random_.pick(variables_);
}

Text ExpressionWriter::read(size_t func, Type type, int depth) {
    const FuncSketch& callee = funcs_[func];
    if (style_.samples && !is_approx_ && depth > 0 && callee.rank > 0 && callee.types.size() == 1 && random_.one_in(2))
        return sample(func, type, depth - 1);
    const double outer_spread = std::exchange(spread_, is_in_reduction_ ? 3 : 1);
    const std::bitset<3> outer_far = std::exchange(far_, {});
    std::vector<Text> coordinates;
    // Every call of one func runs along the same dimension, or its tile would have no constant size.
    for (size_t d = 0; d < callee.rank; ++d)
        coordinates.push_back(!contracted_.empty() && d == func % callee.rank ? contracted_ : coordinate(d, depth));
    // One box holds all the calls of a func, so it spans the distance between them.
    const std::bitset<3> far = far_in_earlier_calls_[func] |= std::exchange(far_, outer_far);
    double& points = definition_.reads[func];
    points += (points > 0 ? 3 * std::pow(8, far.count()) : 1) * std::exchange(spread_, outer_spread);

    const size_t element = random_.index(callee.types.size());
    const Text call = sequence(
        {callee.name, "(", listed(coordinates), ")", callee.types.size() > 1 ? fmt::format("[{}]", element) : ""});
    return typed(type, {converted(typed(callee.types[element], {call}), callee.types[element], type)});
}

/// Along the axes, as in a resize, or where data says.
Text ExpressionWriter::sample(size_t func, Type type, int depth) {
    constexpr std::pair<const char*, int> filters[] = {{"nearest", 1}, {"linear", 2}, {"linear", 2},
                                                       {"linear", 2},  {"cubic", 4},  {"bspline", 4}};
    const auto [filter, taps] = random_.pick(filters);
    const FuncSketch& callee = funcs_[func];
    const bool is_fixed = taps <= 2 && callee.types[0].is_integer() && callee.types[0].bits <= 16 && random_.one_in(3);
    std::vector<Text> arguments{callee.name, filter};
    double points = 8;
    for (size_t d = 0; d < callee.rank; ++d) {
        Text at = d < variables_.size() ? variables_[d] : variable();
        if (d == 0 || (d == 1 && !random_.one_in(3))) {
            points *= taps + 1;
            const Text data = removable({random_.one_in(2) ? sequence({" + ", lookup(depth)}) : ""});
            const char* factor = random_.pick(std::array{"scale", "scale", "0.7", "1.0", "-0.4"});
            at = is_fixed ? sequence({"fixed(5 * ", at, data, ", 3)"})
                          : sequence({"fma(f32(", at, data, "), ", factor, ", 0.25) * 0.875"});
        }
        arguments.push_back(at);
    }
    far_in_earlier_calls_[func].set();
    definition_.reads[func] += definition_.reads[func] > 0 ? 8 * points : points;
    const Type result = is_fixed || callee.types[0] == types::f64 ? callee.types[0] : types::f32;
    return typed(type, {converted(typed(result, {"sample(", listed(arguments), ")"}), result, type)});
}

Text ExpressionWriter::mix(Type type, Text first, Text second) {
    const char* joint = type.is_bool()    ? " != "
                        : type.is_float() ? random_.pick(std::array{" + ", " - ", " * 0.75 + "})
                                          : random_.pick(std::array{" + ", " - ", " ^ ", " * 3 + "});
    return typed(type, {"(", std::move(first), joint, std::move(second), ")"});
}

Text ExpressionWriter::body(Type type) {
    Text result = read(funcs_.size() - 1, type, 1);
    for (size_t func = funcs_.size() - 1; funcs_[func].is_sibling; --func)
        result = mix(type, result, read(func - 1, type, 1));
    if (style_.calls_externs && random_.one_in(2)) result = mix(type, result, extern_call(type, value(types::f32, 0)));
    for (int64_t terms = random_.between(0, 2); terms > 0; --terms)
        result = mix(type, result, value(type, random_.one_in(3) ? 2 : 0));
    return result;
}

Text ExpressionWriter::small_whole(Type type, bool is_sign) {
    is_approx_ = true;
    // Shrinking must not put one of its operands in its place, whose sums would not be exact.
    return replaceable("whole", to_string(type) + "(1)",
                       {to_string(type), "((", body(types::i32), is_sign ? " & 2" : " & 3", ") - 1)"});
}

Text ExpressionWriter::extern_call(Type type, Text argument) {
    definition_.calls_extern = true;
    switch (random_.between(0, 2)) {
    case 0: return converted(typed(types::f32, {"cbrtf(", std::move(argument), ")"}), types::f32, type);
    case 1: return converted(typed(types::i32, {"ilogbf(", std::move(argument), ")"}), types::i32, type);
    default:
        return converted(typed(types::f64, {"ldexp(f64(", std::move(argument), "), ", variable(), " % 3)"}), types::f64,
                         type);
    }
}

Text ExpressionWriter::number(Type type) {
    // A constant condition would fold away reads that the schedule counts on.
    if (random_.one_in(2) || type.is_bool()) return typed(type, {converted(variable(), types::i32, type)});
    return typed(type, {to_string(type), "(", random_.between(1, 9), ")"});
}

Text ExpressionWriter::value(Type type, int depth) {
    if (depth == 0 || random_.one_in(4)) return random_.one_in(6) ? number(type) : read(pick_func(), type, depth);
    const auto operand = [&] { return value(type, depth - 1); };
    switch (random_.between(0, 7)) {
    case 0: return typed(type, {"select(", condition(depth - 1), ", ", operand(), ", ", operand(), ")"});
    case 1:
    case 2: return typed(type, {"(", condition(depth - 1), " ? ", operand(), " : ", operand(), ")"});
    case 3: return typed(type, {"[", operand(), ", ", operand(), ", ", number(type), "][", variable(), "]"});
    case 4: return is_in_reduction_ ? operand() : reduction(type, depth - 1);
    default: return operation(type, depth - 1);
    }
}

Text ExpressionWriter::operation(Type type, int depth) {
    const auto operand = [&] { return value(type, depth); };
    const auto infix = [&](const auto& operators) {
        return typed(type, {"(", operand(), random_.pick(operators), operand(), ")"});
    };
    if (type.is_bool()) return infix(std::array{" && ", " || ", " == "});
    if (random_.one_in(4))
        return typed(type, {random_.pick(std::array{"min(", "max("}), operand(), ", ", operand(), ")"});
    if (type.is_float()) {
        if (random_.one_in(2)) return infix(std::array{" * ", " / ", " + "});
        const std::array functions{"abs(", "floor(", "round(", "sqrt(", "-(", "sin(", "tanh("};
        return typed(type, {random_.pick(functions), operand(), ")"});
    }
    if (random_.one_in(2)) return infix(std::array{" * ", " / ", " % ", " & ", " | ", " >> ", " << "});
    return typed(type,
                 {"(", operand(), random_.pick(std::array{" / ", " % ", " >> ", " << "}), random_.between(1, 7), ")"});
}

/// A serial loop in place, whose range may depend on variables or data.
Text ExpressionWriter::reduction(Type type, int depth) {
    Text bounds = range(0, true).text;
    if (random_.one_in(3))
        bounds = sequence({"0..", variable(), " % 4"});
    else if (random_.one_in(3))
        bounds = sequence({"0..", lookup(0)});
    is_in_reduction_ = true;
    offsets_.emplace_back("q");
    const char* name = type.is_bool() ? random_.pick(std::array{"any(", "all("})
                                      : random_.pick(std::array{"sum(", "sum(", "maximum(", "minimum("});
    Text result = typed(type, {name, value(type, depth), " over q in ", bounds,
                               random_.one_in(3) ? removable({" where ", condition(0)}) : "", ")"});
    offsets_.pop_back();
    is_in_reduction_ = false;
    return result;
}

Text ExpressionWriter::condition(int depth) {
    const char* compare = random_.pick(std::array{" < ", " <= ", " > ", " >= ", " < ", " >= ", " == ", " != "});
    switch (random_.between(0, 6)) {
    case 0: return typed(types::boolean, {"(", condition(depth), " && ", condition(0), ")"});
    case 1: return read(pick_func(), types::boolean, depth);
    case 2: return typed(types::boolean, {"((", variable(), " + ", variable(), ") % 3", compare, "1)"});
    case 3: {
        const char* limit = style_.uses_ranges ? random_.pick(std::array{"a.x.max", "a.x.min + 2", "n"}) : "n";
        return typed(types::boolean, {"(", variable(), compare, limit, ")"});
    }
    default: {
        const std::string name = variable();
        return typed(types::boolean, {"(", name, compare, random_.between(-2, name == "k" ? 2 : 9), ")"});
    }
    }
}

Text ExpressionWriter::lookup(int depth) {
    spread_ *= 5;
    const size_t func = pick_func();
    switch (random_.between(0, 3)) {
    case 0: return sequence({"clamp(", read(func, types::i32, depth), ", -2, 4)"});
    case 1: return sequence({"i32(", read(func, types::u8, depth), " >> 6)"});
    case 2: return sequence({"i32(clamp(", read(func, types::f32, depth), ", -1.0, 1.0) * 2.5)"});
    default: return sequence({read(func, types::i32, depth), random_.pick(std::array{" % 5", " % 3"})});
    }
}

Text ExpressionWriter::coordinate(size_t dimension, int depth) {
    const bool has_own = dimension < variables_.size();
    const std::string own = has_own ? variables_[dimension] : offsets_.empty() ? "1" : random_.pick(offsets_);
    if (own != "1" && random_.between(1, 100) <= style_.oddness)
        return replaceable("coordinate", own, {odd_coordinate(own, dimension, depth)});
    if (has_own && dimension >= style_.stencil_rank) return own;
    Text offset = removable({random_.one_in(2) ? plus(random_.between(-2, 2)) : ""});
    if (has_own && !offsets_.empty() && !random_.one_in(3))
        offset = sequence({removable({random_.one_in(5) ? " - " : " + ", random_.pick(offsets_)}), offset});
    return replaceable("coordinate", own, {own, offset});
}

Text ExpressionWriter::odd_coordinate(const std::string& v, size_t dimension, int depth) {
    const auto offset = [&] { return removable({plus(random_.between(-2, 2))}); };
    const std::string range = "a." + dimension_names[std::min(dimension, style_.rank - 1)];
    const int64_t choice = random_.between(0, style_.is_local ? 2 : 20);
    if (choice > 2) far_.set(dimension);
    switch (choice) {
    case 0: return sequence({v, random_.pick(std::array{" + k", " - k", " + n"})});
    case 1: return depth > 0 ? sequence({v, " + ", lookup(depth - 1)}) : v;
    case 2: return sequence({"select(", condition(0), ", ", v, offset(), ", ", v, offset(), ")"});
    case 3:
    case 4: return sequence({"(", v, offset(), ") / ", random_.pick(std::array{"2", "2", "3", "n"}), offset()});
    case 5: return sequence({v, " / 2 + ", v, " % 2"});
    case 6: return sequence({random_.between(0, 5), " - ", v});
    case 7: spread_ *= 4; return sequence({v, random_.pick(std::array{" % 4", " % 3", " & 3", " % (n + 1)"})});
    case 8: return sequence({random_.pick(std::array{"min(", "max("}), v, offset(), ", ", random_.between(0, 6), ")"});
    case 9:
        return sequence(
            {"clamp(", v, offset(), style_.uses_ranges ? fmt::format(", {0}.min, {0}.max)", range) : ", -1, 6)"});
    case 10: spread_ *= 8; return depth > 0 ? lookup(depth - 1) : random_.between(-1, 3);
    case 11: spread_ *= 8; return sequence({variable(), offset()});
    case 12:
        return sequence({"i32(", random_.pick(std::array{"floor", "ceil", ""}), "(f32(", v, ") * ",
                         random_.pick(std::array{"scale", "0.7", "-0.4"}), " + 0.25))", offset()});
    case 13:
    case 14:
    case 15:
    case 16: return enlarging_coordinate(v);
    default:
        spread_ *= 8;
        return random_.one_in(4) ? sequence({tangle(v, 2), " % 11"}) : sequence({"clamp(", tangle(v, 3), ", -12, 20)"});
    }
}

/// An i32 whose range takes every rule of the range analysis to find.
Text ExpressionWriter::tangle(const std::string& v, int depth) {
    if (depth == 0) return replaceable("tangle", v, {random_.one_in(4) ? variable() : v});
    const Text inner = tangle(v, static_cast<int>(random_.between(0, depth - 1)));
    const auto made_of = [&](std::vector<Text> parts) { return replaceable("tangle", v, std::move(parts)); };
    const char* operation =
        random_.pick(std::array{" + ", " - ", " * ", " / ", " % ", " & ", " | ", " ^ ", " << ", " >> "});
    switch (random_.between(0, 7)) {
    case 0: return made_of({"(", inner, operation, tangle(v, depth - 1), ")"});
    case 1: return made_of({"(", inner, operation, random_.pick(std::array{"k", "n"}), ")"});
    case 2:
        return made_of(
            {"i32(", random_.pick(std::array{"i8", "u8", "i16", "u32", "i64", "u64", "f16", "f64"}), "(", inner, "))"});
    case 3:
        return made_of(
            {"i32(f32(", inner, ") ", random_.pick(std::array{"* 0.5", "* scale", "/ f32(k)", "- 2.5"}), ")"});
    case 4: return made_of({random_.pick(std::array{"abs(", "-(", "~("}), inner, ")"});
    case 5: return made_of({"(", condition(0), " ? ", inner, " : ", tangle(v, depth - 1), ")"});
    default: return made_of({"(", inner, operation, random_.pick(std::array{1, 2, 3, 4, 5, -2, -4}), ")"});
    }
}

Text ExpressionWriter::enlarging_coordinate(const std::string& v) {
    if (style_.enlargements == 0) return v;
    --style_.enlargements;
    spread_ *= 4;
    if (random_.one_in(4)) return sequence({v, random_.pick(std::array{" + ", " - "}), variable()});
    return sequence({random_.pick(std::array{"2", "2", "2", "3", "-2", "k"}), " * ", v, plus(random_.between(-1, 2))});
}

Range ExpressionWriter::range(size_t dimension, bool is_window) {
    const int64_t first = random_.between(-2, 2);
    const int64_t extent = random_.between(1, is_window ? 4 : 11);
    Range result{fmt::format("{}..{}", first, first + extent), extent, static_cast<double>(extent)};
    switch (random_.between(0, 7)) {
    case 0: result = {"0..n", 6, 4}; break;
    case 1: result = {"k..=2", 6, 4}; break;
    case 2:
    case 3:
        if (style_.uses_ranges && !is_window)
            result = {"a." + dimension_names[std::min(dimension, style_.rank - 1)], std::nullopt, 20};
    }
    if (random_.one_in(4)) result.text = replaceable("", result.text.word, {"reverse(", result.text, ")"});
    return result;
}

Range ExpressionWriter::long_range() {
    if (random_.one_in(5)) return {"0..8 * n", 48, 24};
    const int64_t first = random_.pick(std::array{0, 0, 0, 0, -4, 1});
    const int64_t extent = random_.pick(std::array{16, 24, 32, 32, 36, 37, 48});
    return {fmt::format("{}..{}", first, first + extent), extent, static_cast<double>(extent)};
}

} // namespace hlsc::fuzz
