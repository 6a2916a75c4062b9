// The automatic schedule's choices, by their effects and by what it prints.
#include "assembly.hpp"
#include "schedule/print.hpp"
#include "support.hpp"

using namespace hlsc;

namespace {

std::string printed_for(const std::string& text, const Target& target = {}) {
    const Compiled compiled(text, target);
    const Algorithm& algorithm = compiled.algorithm();
    CHECK(algorithm.refusal == "");
    const std::string printed =
        schedule_source(algorithm.extended->pipeline, algorithm.directives, target.device, algorithm.reasons);
    CHECK(to_string(*algorithm.lowered) == to_string(*Compiled(text + printed, target).algorithm().lowered));
    return printed;
}

int64_t lines_with(const std::string& text, std::initializer_list<const char*> words) {
    return count(lines_of(text), words);
}

constexpr const char* separable = R"(algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) {
    func rows(x, y) = sum([src(x + k, y) * f32(k * k + 1) for k in -3..=3]);
    func dst(x, y) = sum([rows(x, y + k) * f32(k * k + 1) for k in -3..=3]);
})";

constexpr const char* histogram = R"(algorithm a(src: u8[x, y]) -> (dst: i32[level: 256]) {
    func dst(level) = 0;
    dst(src(x, y)) += 1 over x in src.x, y in src.y;
})";

} // namespace

TEST_CASE("the first pass of a separable filter slides, with little repeated and few rows kept") {
    Effects effects = Compiled(separable).effects({{{"dst", {{0, 15}, {0, 511}}}}});
    CHECK(effects.stores["rows"] < 16 * 512 * 5 / 4);
    CHECK(effects.extents["rows"][1] == 8);
    CHECK(lines_with(printed_for(separable), {"// slides down the rows of `dst`"}) == 1);
}

TEST_CASE("on a GPU it is in the blocks of one kernel") {
    const std::string printed = printed_for(separable, cuda);
    CHECK(lines_with(printed, {"rows.compute_at(dst, x)"}) == 1);
    CHECK(lines_with(printed, {"gpu_"}) == 1);
}

TEST_CASE("a long chain of stencils is cut into a few groups") {
    const std::string printed = printed_for(R"(algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) {
        let s[0] = src;
        for i in 1..=24 {
            func s[i](x, y) = sum([s[i - 1](x + k, y + k) * s[i - 1](x - k, y + k) for k in -2..=2]);
        }
        let dst = s[24];
    })");
    CHECK(lines_with(printed, {"compute_root"}) >= 1);
    CHECK(lines_with(printed, {"compute_root"}) <= 8);
}

TEST_CASE("a product keeps its sums in registers, and packs its rows") {
    const std::string printed = printed_for(R"(algorithm a(p: f32[k, y], q: f32[x, k: p.k]) -> (dst: f32[x, y]) {
        func dst(x, y) = sum(p(k, y) * q(x, k) over k in p.k);
    })");
    CHECK(lines_with(printed, {"dst.stage(", "register"}) == 1);
    CHECK(lines_with(printed, {"q.stage(", "heap"}) == 1);
}

TEST_CASE("on a GPU, products, stencils and transpositions read through shared memory") {
    const auto staged = [](const std::string& body) {
        const std::string heading = "algorithm a(p: f32[x, y], q: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = ";
        return lines_with(printed_for(heading + body + "; }", cuda), {".stage(", "shared"});
    };
    CHECK(staged("sum(p(k, y) * q(x, k) over k in p.x)") == 2);
    CHECK(staged("sum([sum([p(x + i, y + j) for i in 0..3]) for j in 0..3]) + q(x, y)") == 1);
    CHECK(staged("p(y, x) + q(x, y)") == 1);
    CHECK(staged("p(x, y) + q(x, y)") == 0);
}

TEST_CASE("rows that lie across their buffer are turned as they are packed") {
    const std::string printed = printed_for(R"(algorithm a(p: f32[k, y], q: f32[k: p.k, x]) -> (dst: f32[x, y]) {
        func dst(x, y) = sum(p(k, y) * q(k, x) over k in p.k);
    })");
    CHECK(lines_with(printed, {"q.stage(", "heap).reorder_storage(x, k)"}) == 1);
}

TEST_CASE("sums along rows read turned squares") {
    const std::string text = "algorithm a(m: f32[k, y], v: f32[k: m.k]) -> (dst: f32[y]) {"
                             "    func dst(y) = sum(m(k, y) * v(k) over k in m.k); }";
    CHECK(lines_with(printed_for(text), {"m.stage(", "stack).reorder_storage(y, k)"}) == 1);
}

TEST_CASE("stencils over a volume slide through slabs of it") {
    const std::string printed = printed_for(R"(algorithm a(src: f32[x, y, z]) -> (dst: f32[x, y, z]) {
        fn cross(f, x, y, z) = sum([f(x + k, y, z) * f(x, y + k, z) * f(x, y, z + k) for k in -1..=1]);
        func first(x, y, z) = cross(src, x, y, z);
        func dst(x, y, z) = cross(first, x, y, z);
    })");
    CHECK(lines_with(printed, {"split(z, zo, z,", "reorder(x, z, y,"}) == 1);
    CHECK(lines_with(printed, {"first.store_at(dst, task).compute_at(dst, y)"}) == 1);
}

TEST_CASE("a vector covers one block of a block transform") {
    const std::string printed = printed_for(R"(algorithm a(src: f32[x, y], w: f32[u: 8, k: 8]) -> (dst: f32[x, y]) {
        func dst(x, y) = sum([w(x % 8, k) * src(x / 8 * 8 + k, y) for k in 0..8]);
    })");
    CHECK(lines_with(printed, {"align(x, 8)", "vectorize(x, 8)"}) == 1);
}

TEST_CASE("a histogram is shared out, but an exact float sum keeps its order") {
    CHECK(lines_with(printed_for(histogram), {"partial.update(0).parallel"}) == 1);
    CHECK(lines_with(printed_for(histogram, cuda), {"atomic()", "gpu_tile"}) == 1);
    const std::string total =
        "algorithm a(src: f32[x]) -> (dst: f32[i: 1]) { func total() = sum(src(x) over x in src.x);"
        "    func dst(i) = total() + total() * src(i); }";
    CHECK(lines_with(printed_for(total), {"rfactor"}) == 0);
    CHECK(lines_with(printed_for(total, cuda), {"atomic"}) == 0);
}

TEST_CASE("a reduction into a few points shares out its steps") {
    for (const char* body : {"func dst(c) = maximum(src(x, y, c) over x in src.x, y in src.y);",
                             "func all() = maximum(src(x, y, c) over x in src.x, y in src.y, c in src.c);"
                             "func twice() = 2 * all(); func dst(c) = twice();"}) {
        const std::string text = std::string("algorithm a(src: u8[x, y, c: 3]) -> (dst: u8[c: 3]) {") + body + "}";
        CHECK(lines_with(printed_for(text), {"parallel(number).atomic().vectorize(x"}) == 1);
        CHECK(lines_with(printed_for(text, cuda), {"atomic().gpu_tile(x"}) == 1);
    }
}

TEST_CASE("a wide stencil takes two rows at once, and a narrow one does not") {
    const auto unrolls_rows = [](const std::string& window) {
        const std::string text =
            "algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = sum([sum([src(x + i, y + j) for i in " +
            window + "]) for j in " + window + "]); }";
        return lines_with(printed_for(text), {"unroll(row)"}) == 1;
    };
    CHECK(unrolls_rows("0..5"));
    CHECK_FALSE(unrolls_rows("0..2"));
}

TEST_CASE("clamped bytes that are read many times are stored first") {
    const std::string printed = printed_for(R"(algorithm a(src: u8[x, y]) -> (dst: u32[x, y]) {
        let edge = repeat_edge(src);
        func dst(x, y) = sum(u32(edge(x, y + k)) over k in -24..=24);
    })");
    CHECK(lines_with(printed, {"edge.", "compute_"}) == 1);
}

TEST_CASE("a grid that data picks from keeps each cell's values together") {
    const std::string printed = printed_for(R"(algorithm a(src: u8[x, y]) -> (dst: f32[x, y]) {
        func grid(i, j, z) = exp(f32(i * j + z));
        func dst(x, y) = grid(x / 8, y / 8, i32(src(x, y)) / 32);
    })");
    CHECK(lines_with(printed, {"grid.reorder_storage(z, i, j)"}) == 1);
    CHECK(lines_with(printed, {"align(x, 8)", "vectorize(x, 8)"}) == 1);
}

TEST_CASE("lanes skip a dimension of one point") {
    const std::string printed = printed_for(R"(algorithm a(src: f32[x, y]) -> (dst: f32[x: 1, y]) {
        func dst(x, y) = src(x, y) * 2;
    })");
    CHECK(lines_with(printed, {"vectorize(y"}) == 1);
}

TEST_CASE("a product is tiled whatever bounds it, and whether or not its operands have names") {
    const std::string heading = "algorithm a(p: f32[k, y], q: f32[x, k: p.k]) -> (dst: f32[x, y]) {";
    const std::string nameless =
        heading + "func dst(x, y) = sum(repeat_edge(p)(k, y) * repeat_edge(q)(x, k) over k in p.k); }";
    const std::string two_regions = heading + R"(func pq(x, y) = sum(p(k, y) * q(x, k) over k in p.k);
        func peak(y) = maximum(pq(x, y) over x in q.x);
        func dst(x, y) = pq(x, y) - peak(y); })";
    for (const std::string& text : {nameless, two_regions}) CHECK(lines_with(printed_for(text), {"register)"}) == 1);
    CHECK(lines_with(printed_for(nameless, cuda), {"#"}) == 0);
}

TEST_CASE("a transposition goes in squares of vectors") {
    const std::string printed =
        printed_for("algorithm a(src: f32[x, y]) -> (dst: f32[x = src.y, y = src.x]) { func dst(x, y) = src(y, x); }");
    CHECK(lines_with(printed, {".vectorize(xi).vectorize(yi)"}) == 1);
}

TEST_CASE("an answer to a question gives another schedule") {
    Choices choices;
    const auto loops = [&] { return to_string(*compile(separable, {.choices = &choices})->algorithms.at(0).lowered); };
    const std::string usual = loops();
    CHECK(choices.questions.size() >= 4);
    choices.extents = {{"src", {38, 38}}, {"dst", {32, 32}}};
    for (const auto& [question, asked] : std::map(choices.questions)) {
        choices.answers = {{question, asked.answers - 1}};
        CHECK_MESSAGE(loops() != usual, question);
    }
}
