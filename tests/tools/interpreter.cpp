#include "interpret/interpreter.hpp"

#include "ir/constant.hpp"
#include "support.hpp"
#include "tools/random.hpp"

#include <cmath>

using namespace hlsc;
using namespace hlsc::types;

namespace {

Argument row(int64_t min, const std::vector<int64_t>& values) {
    const Array array = Array::allocate(i32, {{min, std::ssize(values)}});
    for_each_point(array.region, [&](Point point) { array.set(point, {values[point[0] - min]}); });
    return {{}, array};
}

/// Runs `src: i32[x]` to `dst: i32[x]`.
struct RowProgram : TestProgram {
    explicit RowProgram(const std::string& body)
        : TestProgram("algorithm f(src: i32[x]) -> (dst: i32[x]) {" + body + "}", LastStage::Bounds) {}

    std::vector<int64_t> run(const std::vector<int64_t>& input, Extent range) {
        const Pipeline& pipeline = algorithm().pipeline();
        const Arguments arguments{row(0, input), {{}, {i32, {range}}}};
        Interpreter interpreter(pipeline, algorithm().bounds, arguments, meter);
        const Array output = interpreter.compute({pipeline.parameters[1].func}, {range});
        reads = to_string(interpreter.reads_of(pipeline.parameters[0].func).value_or(Region{}));
        std::vector<int64_t> values;
        for_each_point(output.region, [&](Point point) { values.push_back(output.get(point).integer); });
        return values;
    }

    WorkMeter meter;
    std::string reads;
};

using Values = std::vector<int64_t>;

} // namespace

TEST_CASE("the reference's arithmetic is the language's") {
    CHECK(apply(Op::Div, i32, {-1}, {2}).integer == -1);
    CHECK(apply(Op::Mod, i32, {-7}, {-3}).integer == 2);
    CHECK(apply(Op::Div, i64, {INT64_MIN}, {-1}).integer == INT64_MIN);
    CHECK(apply(Op::Mod, u8, {7}, {0}).integer == 0);
    CHECK(apply(Op::Shr, i8, {-128}, {-1}).integer == -1);
    CHECK(apply(Op::Shl, u16, {1}, {16}).integer == 0);
    CHECK(convert(u8, f32, Value::of_real(300.5)).integer == 255);
    CHECK(convert(i32, f32, Value::of_real(NAN)).integer == 0);
    CHECK(nearest(f16, 65519).real() == 65504);
    CHECK(nearest(f16, 65520).real() == HUGE_VAL);
    CHECK(nearest(f16, 0x1p-25).real() == 0);
    CHECK(encode(f16, Value::of_real(0x1p-24)) == 1);
    CHECK(encode(bf16, Value::of_real(-NAN)) == 0x7fc0);
    // Just above a tie, by less than a double can hold.
    CHECK(convert(bf16, i64, {(int64_t{257} << 54) + 1}).real() == 0x1.02p62);
    CHECK(apply(Op::Fma, bf16, Value::of_real(17), Value::of_real(17), Value::of_real(0x1p-100)).real() == 290);
}

TEST_CASE("the reference and the constant folder agree") {
    Graph graph;
    Random random(1);
    int disagreements = 0;
    const auto check = [&](Op op, Type type, const std::vector<Expr>& operands, Value value) {
        const Expr folded = fold_constants(op, type, operands);
        if (storage_bits(folded) != encode(type, value) && ++disagreements < 5)
            FAIL_CHECK("op " << int(op) << " of " << to_string(operands[0]->type) << " " << operands[0]->payload);
    };
    for (int round = 0; round < 300; ++round)
        for (const Type type : all) {
            std::vector<Expr> e;
            std::vector<Value> v;
            for (int i = 0; i < 3; ++i) {
                const uint64_t bits = random.bits() >> (64 - type.bits);
                v.push_back(random.one_in(3) ? decode(type, bits) : random_value(type, DataKind::Extreme, random));
                e.push_back(type.is_float() ? graph.real(type, v[i].real()) : graph.integer(type, v[i].integer));
            }
            for (const Type to : all) check(Op::Cast, to, {e[0]}, convert(to, type, v[0]));
            for (Op op = Op::Neg; op <= Op::Fma; op = Op(int(op) + 1)) {
                const bool float_only = (op >= Op::Sqrt && op <= Op::Trunc) || op == Op::Fma;
                const bool integer_only = (op >= Op::Not && op <= Op::Clz) || (op >= Op::And && op <= Op::Shr);
                if (type.is_float() ? integer_only : float_only) continue;
                const int count = op == Op::Fma ? 3 : op >= Op::Add ? 2 : 1;
                check(op, op >= Op::Eq && op <= Op::Le ? boolean : type, {e.begin(), e.begin() + count},
                      apply(op, type, v[0], v[1], v[2]));
            }
        }
    CHECK(disagreements == 0);
}

TEST_CASE("index expressions") {
    Graph graph;
    const Expr a = graph.variable("a", i32);
    const Bindings bindings{{a, {-7}}};
    WorkMeter meter;
    Evaluator evaluator(bindings, meter);
    const Expr wide = graph.make(Op::Cast, types::index, {a});
    const Expr sum = graph.sum(std::vector{wide}, std::vector<int64_t>{int64_t{1} << 32}, 5);
    const auto value = [&](Expr e) { return evaluator.get(evaluator.add(e)).integer; };
    CHECK(value(sum) == -7 * (int64_t{1} << 32) + 5);
    CHECK(value(graph.make(Op::Cast, i32, {sum})) == 5);
    CHECK(value(graph.make(Op::Max, types::index, {sum, wide, graph.index(-2)})) == -2);
    CHECK(value(graph.make(Op::Div, types::index, {wide, graph.index(2)})) == -4);
}

TEST_CASE("select reads every value, and ?: and where read only what they choose") {
    RowProgram select("func dst(x) = select(x < 1, src(x), src(x + 2));");
    CHECK(select.run({1, 2, 3}, {0, 1}) == Values{1});
    CHECK(select.reads == "[0..3]");
    CHECK_THROWS_AS(select.run({1, 2}, {0, 1}), std::logic_error);

    RowProgram choose("func dst(x) = x < 1 ? src(x) : src(x + 2);");
    CHECK(choose.run({1}, {0, 1}) == Values{1});

    RowProgram where("func dst(x) = 0; dst(x) += src(i) * x over i in -9..9 where i >= 1 && i < 3;");
    CHECK(where.run({1, 2, 3, 4}, {-1, 3}) == Values{-5, 0, 5});
    CHECK(where.reads == "[1..3]");
}

TEST_CASE("updates and reductions run in the order written") {
    CHECK(RowProgram("func dst(x) = src(clamp(x, 0, 3)); dst(i) = 10 * dst(i + 1) + dst(i) over i in reverse(0..3);")
              .run({1, 2, 3, 4}, {0, 2}) == Values{4321, 432});
    CHECK(RowProgram("func p(x) = (0, 1); p(x) = (p(x)[1], p(x)[0] + p(x)[1]) over i in 0..10; func dst(x) = p(x)[0];")
              .run({}, {0, 1}) == Values{55});
    CHECK(RowProgram("func dst(x) = 1 + sum(sum(src(j) over j in 0..clamp(i, 0, 3)) over i in 0..=clamp(x, 0, 3));")
              .run({1, 10, 100}, {0, 4}) == Values{1, 2, 13, 124});
}

TEST_CASE("a pure func is computed once for each point, wherever it is read") {
    RowProgram doubling("func f[0](x) = x;"
                        "for i in 1..=20 { func f[i](x) = f[i - 1](x) + f[i - 1](x + 1); }"
                        "func dst(x) = f[20](src(x));");
    doubling.meter.limit = 10'000;
    CHECK(doubling.run({-9}, {0, 1}) == Values{1 << 20});

    RowProgram endless("func dst(x) = 1 + sum(i * x over i in 0..2000000000);");
    endless.meter.limit = 10'000;
    CHECK_THROWS_AS(endless.run({}, {0, 1}), TooMuchWork);
}
