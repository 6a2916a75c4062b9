// Each rule for the range of a value must hold every result, and give a narrower range for narrower operands.
#include "bounds/value_range.hpp"
#include "ir/constant.hpp"
#include "support.hpp"

#include <algorithm>
#include <cmath>

using namespace hlsc;

namespace {

/// Some values of one operand, in order, with a NaN perhaps after them.
struct Operand {
    std::vector<Expr> values;
    ValueRange range;
};

struct Rules {
    /// `points`, which are in order, with a range whose ends are constants or else variables.
    Operand operand(const std::vector<Expr>& points, bool has_nan) {
        Operand made{points};
        const Type type = points[0]->type;
        const auto end = [&](Expr point) {
            const Expr constant = type.is_float() ? point : graph.index(point->payload);
            if (!symbolic) return constant;
            const Expr variable = graph.variable("end", constant->type, Limits::of(type));
            value.set(variable, constant);
            return variable;
        };
        made.range = {end(points.front()), points.front() == points.back() ? Expr() : end(points.back())};
        if (!made.range.max) made.range.max = made.range.min;
        if (type.is_float()) {
            made.range.may_be_nan = graph.boolean(has_nan);
            made.range.float_limits = {number(points.front()), number(points.back()), has_nan};
        } else {
            made.range.limits = {points.front()->payload, points.back()->payload};
        }
        if (has_nan) made.values.push_back(graph.real(type, NAN));
        return made;
    }

    std::vector<Expr> three_points(Type type) {
        constexpr double reals[] = {-HUGE_VAL, -6e4, -300.5, -2.5, -1, -0.0, 0, 1e-7, 0.5, 1, 3, 3e38, HUGE_VAL};
        constexpr int64_t integers[] = {INT32_MIN, -129, -128, -9, -2, -1, 0, 1, 2, 3, 5, 7, 31, 127, 255, INT32_MAX};
        std::vector<Expr> points(3);
        for (Expr& point : points)
            point = type.is_float() ? graph.real(type, dice.one_of(reals))
                                    : graph.integer(type, type == types::u64 ? std::abs(dice.one_of(integers))
                                                                             : dice.one_of(integers));
        std::ranges::sort(points, {}, number);
        return points;
    }

    static double number(Expr constant) {
        if (constant->type.is_float()) return *as_real(constant);
        if (constant->type == types::u64) return static_cast<double>(static_cast<uint64_t>(constant->payload));
        return static_cast<double>(constant->payload);
    }

    /// Integer ends saturate, and then stand for everything beyond.
    std::pair<double, double> ends(const ValueRange& range) {
        const double low = number(value.constant(range.min)), high = number(value.constant(range.max));
        if (range.min->type.is_float()) return {low, high};
        return {low <= -0x1p62 ? -HUGE_VAL : low, high >= 0x1p62 ? HUGE_VAL : high};
    }

    ValueRange apply(Expr e, const std::vector<Operand>& operands) {
        std::vector<ValueRange> ranges;
        for (const Operand& each : operands) ranges.push_back(each.range);
        const ValueRange range =
            e->type.is_float() || e[0]->type.is_float() ? float_range(e, ranges) : integer_range(e, ranges);
        std::vector<Expr> chosen;
        check_holds(e, operands, range, chosen);
        return range;
    }

    void check_holds(Expr e, const std::vector<Operand>& operands, const ValueRange& range, std::vector<Expr>& chosen) {
        if (chosen.size() < operands.size()) {
            for (const Expr next : operands[chosen.size()].values) {
                chosen.push_back(next);
                check_holds(e, operands, range, chosen);
                chosen.pop_back();
            }
            return;
        }
        const double result = number(fold_constants(e->op, e->type, chosen));
        const auto [low, high] = ends(range);
        const bool holds = std::isnan(result) ? value(range.may_be_nan) != 0 : low <= result && result <= high;
        REQUIRE_MESSAGE(holds, show(graph.make(e->op, e->type, chosen)), " in ", to_string(e[0]->type));
    }

    /// The whole region has constant ends or not, and so has its part, independently.
    void check(Op op, Type to, Type from, size_t arity) {
        std::vector<Expr> variables;
        std::vector<Operand> whole, part;
        std::string described = to_string(from);
        for (size_t i = 0; i < arity; ++i) {
            variables.push_back(graph.variable("v", from));
            const std::vector<Expr> points = three_points(from);
            const bool has_nan = from.is_float() && dice.between(0, 3) == 0;
            symbolic = dice.between(0, 1) == 0;
            whole.push_back(operand(points, has_nan));
            symbolic = symbolic || dice.between(0, 1) == 0;
            const int64_t first = dice.between(0, 2);
            part.push_back(operand({points.begin() + first, points.begin() + dice.between(first, 2) + 1}, has_nan));
            ValueRange &of_whole = whole.back().range, &of_part = part.back().range;
            // Limits are often far wider than the ends, as for a scalar.
            if (dice.between(0, 2) == 0) {
                const ValueRange any = ValueRange::whole(graph, from);
                of_whole.limits = any.limits;
                of_whole.float_limits = any.float_limits;
            }
            of_part.limits = of_whole.limits;
            of_part.float_limits = of_whole.float_limits;
            of_part.is_open_below = of_whole.is_open_below = dice.between(0, 7) == 0;
            of_part.is_open_above = of_whole.is_open_above = dice.between(0, 7) == 0;
            described += " " + show(points.front()) + "..=" + show(points.back());
        }
        const Expr e = graph.make(op, to, variables);
        const ValueRange outer = apply(e, whole), inner = apply(e, part);
        const bool is_within =
            ends(outer).first <= ends(inner).first && ends(inner).second <= ends(outer).second &&
            (to.is_float() ? value(inner.may_be_nan) <= value(outer.may_be_nan) : inner.limits.within(outer.limits));
        REQUIRE_MESSAGE(is_within, show(e), " on ", described);
    }

    Graph graph;
    Dice dice;
    Valuation value;
    bool symbolic = false;
};

constexpr Type integers[] = {types::i8, types::u8, types::i16, types::i32, types::u32, types::i64, types::u64};
constexpr Type floats[] = {types::f16, types::bf16, types::f32, types::f64};
constexpr int rounds = 40;

} // namespace

TEST_CASE_FIXTURE(Rules, "integer ranges are sound and monotone") {
    for (int round = 0; round < rounds; ++round)
        for (const Type type : integers) {
            for (const Op op : {Op::Neg, Op::Abs, Op::Not, Op::Popcount, Op::Clz}) check(op, type, type, 1);
            for (const Op op : {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Mod, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor,
                                Op::Shl, Op::Shr})
                check(op, type, type, 2);
        }
}

TEST_CASE_FIXTURE(Rules, "float ranges are sound and monotone") {
    for (int round = 0; round < rounds; ++round)
        for (const Type type : floats) {
            for (const Op op : {Op::Neg, Op::Abs, Op::Sqrt, Op::Floor, Op::Ceil, Op::Round, Op::Trunc})
                check(op, type, type, 1);
            for (const Op op : {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Mod, Op::Min, Op::Max})
                check(op, type, type, 2);
            check(Op::Fma, type, type, 3);
        }
}

TEST_CASE_FIXTURE(Rules, "the ranges of casts are sound and monotone") {
    for (int round = 0; round < rounds / 2; ++round)
        for (const Type from : types::all)
            for (const Type to : types::all)
                if (!from.is_bool() && !to.is_bool()) check(Op::Cast, to, from, 1);
}
