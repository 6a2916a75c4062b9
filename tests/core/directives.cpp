// Each directive that changes no result, by what it does change.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "schedule/print.hpp"
#include "support.hpp"

using namespace hlsc;
using Sizes = std::vector<int64_t>;

namespace {

constexpr int64_t width = 32, height = 20;

std::string source(const std::string& funcs, const std::string& schedule) {
    return "algorithm a(src: i32[x, y], n: i32) -> (dst: i32[x, y]) {" + funcs + "} schedule a {" + schedule +
           "} schedule a for cpu {} schedule a for cuda {}";
}

Effects effects_of(const std::string& funcs, const std::string& schedule, double n = 0) {
    const Extents all{{-3, width - 4}, {5, height + 4}};
    return Compiled(source(funcs, schedule)).effects({{{"src", all}, {"dst", all}}, {{"n", n}}});
}

Lines loops_of(const std::string& funcs, const std::string& schedule, const Target& target = {}) {
    return lines_of(to_string(*Compiled(source(funcs, schedule), target).algorithm().lowered));
}

Code code_of(const std::string& funcs, const std::string& schedule, const Target& target = {}) {
    const Compiled compiled(source(funcs, schedule), target);
    return generate_code({compiled.algorithm().lowered.get()}, compiled.sources(), target, {.assembly = true});
}

Lines assembly_of(const std::string& funcs, const std::string& schedule) {
    return lines_of(code_of(funcs, schedule).assembly);
}
Lines ptx_of(const std::string& funcs, const std::string& schedule) {
    return lines_of(code_of(funcs, schedule, cuda).ptx);
}

constexpr const char* copy = "func dst(x, y) = src(x, y) + 1;";
constexpr const char* stencil = "func f(x, y) = src(x, y) * 2; func dst(x, y) = f(x, y - 1) + f(x, y + 1);";
constexpr const char* slope = "func f(x, y) = src(x, y) * 2; func dst(x, y) = f(x + 1, y) - f(x - 1, y);";
constexpr const char* totals = "func t(y) = sum(src(x, y) over x in src.x); func dst(x, y) = t(y);";
constexpr const char* diamond = R"(
    func f(x, y) = src(x, y) * 2;
    func g(x, y) = f(x, y) + 1;
    func h(x, y) = f(x, y + 10) - 1;
    func dst(x, y) = g(x, y) * h(x, y);)";

} // namespace

TEST_CASE("align folds remainders, and computes no extra point") {
    const std::string mosaic = "func dst(x, y) = select(x % 2 == 0, src(x / 2, y), 7);";
    CHECK(count(loops_of(mosaic, "dst.unroll(x, 2);"), {"% 2"}) > 0);
    CHECK(count(loops_of(mosaic, "dst.align(x, 2).unroll(x, 2).partition(x, false);"), {"select", "src("}) == 0);
    CHECK(effects_of(mosaic, "dst.align(x, 8, 2).unroll(x, 4);").stores["dst"] == width * height);
}

TEST_CASE("an atomic reduction merges once for each point, not for each step") {
    const std::string schedule = "t.compute_root().update().atomic().vectorize(x, 8)";
    CHECK(count(assembly_of(totals, schedule + ";"), {"lock"}) == 0);
    CHECK(effects_of(totals, schedule + ";").stores["t"] == height + height * 8);
    const Lines tasks = assembly_of(totals, schedule + ".parallel(x, 64);");
    CHECK(count(tasks, {"lock"}) == 1);
    CHECK(count(straight_loop_with(tasks, "vpaddd"), {"%ymm"}) == 1);
}

TEST_CASE("threads that reduce into one point do so in a tree") {
    const std::string schedule = "dst.host(); t.compute_root().host().update().atomic()";
    const Lines wide = ptx_of(totals, schedule + ".gpu_tile(x, xi, 128);");
    CHECK(count(wide, {"shfl.sync"}) == 5);
    CHECK(count(wide, {"atom.", ".add"}) == 1);
    CHECK(count(ptx_of(totals, schedule + ".gpu_tile(x, xi, 24);"), {"shfl.sync"}) == 3);
}

TEST_CASE("rfactor takes each step once, into a partial result for each value of the loop") {
    Effects factored = effects_of(totals, "t.compute_root(); let p = t.update().split(x, xo, xi, 5).rfactor(xi, u);"
                                          "p.compute_root();");
    CHECK(factored.extents["p"][1] == 5);
    CHECK(factored.stores["p"] == height * 5 + height * width);
    CHECK(factored.stores["t"] == height + height * 5);
}

TEST_CASE("merged funcs have one loop, their own regions, and one copy of what both read") {
    const std::string schedule = "g.compute_root(); h.compute_root().compute_with(g, y);";
    CHECK(count(loops_of(diamond, schedule), {"for ", ".y in"}) == 2);
    Effects shared = effects_of(diamond, schedule + "f.compute_at(h, y);");
    CHECK(shared.stores["g"] == width * height);
    CHECK(shared.stores["h"] == width * height);
    CHECK(shared.allocations["f"] == height);
}

TEST_CASE("the first specialization that holds runs, and knows its condition") {
    const std::string schedule = "dst.specialize(n == 1).split(y, y, yi, 4); dst.specialize(n > 0).split(y, y, yi, 10);"
                                 "f.compute_at(dst, y);";
    CHECK(effects_of(stencil, schedule, 1).allocations["f"] == height / 4);
    CHECK(effects_of(stencil, schedule, 2).allocations["f"] == height / 10);
    CHECK(effects_of(stencil, schedule, 0).allocations["f"] == height);

    const std::string scaled = "func dst(x, y) = select(n == 1, src(x, y), src(x, y) / n);";
    CHECK(count(loops_of(scaled, "dst.specialize(n == 1);"), {"dst(", "/ n"}) == 1);
    CHECK(count(loops_of(copy, "dst.specialize(dst.x.extent == 3).unroll(x);"), {"dst(", "src("}) == 3 + 1);
}

TEST_CASE("code is compiled for the strides that a schedule names") {
    const auto strides = [](const std::string& schedule) {
        const Compiled compiled(source(copy, schedule));
        const Lowered& lowered = *compiled.algorithm().lowered;
        std::vector<Sizes> all{lowered.buffers[0].strides};
        for (const Lowered& variant : lowered.variants) all.push_back(variant.buffers[0].strides);
        return all;
    };
    CHECK(strides("") == std::vector<Sizes>{{1, 0}});
    CHECK(strides("src.reorder_storage(y, x);") == std::vector<Sizes>{{0, 1}});
    CHECK(strides("src.stride(x, 4);") == std::vector<Sizes>{{4, 0}});
    CHECK(strides("src.stride(y, 64);") == std::vector<Sizes>{{1, 0}, {1, 64}});
    CHECK(strides("dst.specialize(src.x.stride == 3);") == std::vector<Sizes>{{1, 0}, {3, 0}});
    CHECK(strides("dst.specialize(src.x.stride > 1);") == std::vector<Sizes>{{1, 0}, {0, 0}});
}

TEST_CASE("an aligned output gets aligned stores") {
    CHECK(count(assembly_of(copy, "dst.vectorize(x, 8);"), {"vmovdqa\t%ymm", "(%r"}) == 0);
    CHECK(count(assembly_of(copy, "dst.aligned(32).vectorize(x, 8);"), {"vmovdqa\t%ymm", "(%r"}) == 1);
}

TEST_CASE("partition keeps one body") {
    CHECK(count(loops_of(copy, "dst.vectorize(x, 8);"), {"dst(", "src("}) == 2);
    CHECK(count(loops_of(copy, "dst.vectorize(x, 8).partition(x, false);"), {"dst(", "src("}) == 1);
}

TEST_CASE("prefetch asks for each line that a later iteration reads") {
    CHECK(effects_of(copy, "dst.prefetch(src, y, 2);").prefetches["src"] == (height - 2) * width / 16);
    CHECK(count(assembly_of(copy, "dst.prefetch(src, y, 2);"), {"prefetcht0"}) == 1);
    CHECK(count(ptx_of(copy, "dst.reorder(y, x).gpu_tile(x, xi, 32).prefetch(src, y, 2);"), {"prefetch.global"}) > 0);
}

TEST_CASE("hoisted storage is allocated once, at the size of one iteration") {
    CHECK(effects_of(stencil, "f.compute_at(dst, y);").allocations["f"] == height);
    Effects hoisted = effects_of(stencil, "f.compute_at(dst, y).hoist_storage_root();");
    CHECK(hoisted.allocations["f"] == 1);
    CHECK(effects_of(stencil, "f.compute_at(dst, x).store_at(dst, y);").allocations["f"] == height);
    CHECK(hoisted.extents["f"] == Sizes{width, 3});
    CHECK(hoisted.stores["f"] == width * height * 3);
}

TEST_CASE("storage has the shape that the schedule gives it") {
    const auto extents = [](const std::string& directives) {
        return effects_of(stencil, "f" + directives).extents["f"];
    };
    CHECK(extents(".store_root().compute_at(dst, y).fold_storage(y, 3);") == Sizes{width, 3});
    CHECK(extents(".compute_root().align_storage(x, 25);") == Sizes{50, height + 2});
    CHECK(extents(".compute_at(dst, y).reorder_storage(y, x);") == Sizes{3, width});
    CHECK(extents(".compute_root().split_storage(x, xo, xi, 6).reorder_storage(xi, y, xo);") ==
          Sizes{6, height + 2, 6});
    CHECK(count(loops_of(stencil, "f.compute_at(dst, x).store_in(heap);"), {"allocate f", "heap"}) == 1);
    CHECK(count(loops_of(stencil, "f.compute_root().store_in(stack);"), {"allocate f", "stack"}) == 1);
}

TEST_CASE("lanes share registers through shuffles, with no memory or barrier") {
    const std::string warps = "dst.tile(x, y, xi, yi, 30, 2).gpu_lanes(xi).gpu_threads(yi).gpu_blocks(x, y);"
                              "f.compute_at(dst, yi).gpu_lanes(x)";
    const Lines registers = ptx_of(slope, warps + ";");
    CHECK(count(registers, {"shfl.sync"}) == 1);
    for (const char* word : {".shared", ".local", "bar."}) CHECK_MESSAGE(count(registers, {word}) == 0, word);
    const Lines shared = ptx_of(slope, warps + ".store_in(shared);");
    CHECK(count(shared, {"bar.warp.sync"}) == 1);
    CHECK(count(shared, {"bar.sync"}) == 0);
}

TEST_CASE("a wrapper or a clone covers only what its consumers read") {
    Effects wrapped = effects_of(diamond, "f.compute_root().in(g).compute_root();");
    CHECK(wrapped.stores["f"] == width * (height + 10));
    CHECK(wrapped.stores["f.in(g)"] == width * height);
    Effects cloned = effects_of(diamond, "f.compute_root().clone_in(h).compute_root();");
    CHECK(cloned.stores["f"] == width * height);
    CHECK(cloned.stores["f.clone_in(h)"] == width * height);
    Effects twice = effects_of(diamond, "src.in().compute_root().in().compute_at(dst, y);");
    CHECK(twice.stores["src.in()"] == width * (height + 10));
    CHECK(twice.stores["src.in().in()"] == width * height * 2);
}

TEST_CASE("auto schedules only what it is asked to, by the estimates") {
    CHECK(count(loops_of(totals, "t.auto();"), {"parallel t."}) > 0);
    CHECK(count(loops_of(totals, "t.auto();"), {"parallel dst."}) == 0);
    CHECK(count(loops_of(totals, "t.auto(); src.in().compute_at(dst, y);"), {"allocate t"}) == 1);
    CHECK(count(loops_of(copy, "dst.auto();"), {"parallel"}) == 1);
    CHECK(count(loops_of(copy, "src.estimate(32, 32); dst.auto();"), {"parallel"}) == 0);
}

TEST_CASE("a printed schedule gives the same loops") {
    const std::string schedule = R"(
        n.estimate(2); src.estimate(9, 9).stride(x, 2).in(t).compute_root().store_in(heap);
        let p = t.update().split(x, xo, xi, 4).rfactor(xi, u);
        p.compute_root().specialize(n == 1 && dst.x.extent > 2).parallel(y).specialize(src.x.stride == 1).unroll(u);
        let w = t.in(); w.compute_root().in().compute_at(dst, y); p.update().partition(xo, false); t.in().unroll(y, 2); dst.auto();)";
    const Compiled first(source(totals, schedule));
    const Algorithm& algorithm = first.algorithm();
    const std::string printed = schedule_source(algorithm.extended->pipeline, algorithm.directives, Device::Cpu);
    const std::string text = source(totals, "");
    const Compiled second(text.substr(0, text.find("schedule")) + printed);
    CHECK(to_string(*algorithm.lowered) == to_string(*second.algorithm().lowered));
}

TEST_CASE("a specialization's test bounds its loops") {
    const std::string schedule = "dst.specialize(dst.x.extent <= 40).unroll(x);";
    CHECK(count(loops_of(copy, schedule), {"dst(dst.x.min + 39, "}) > 0);
    CHECK(effects_of(copy, schedule).stores["dst"] == width * height);
}

TEST_CASE("a consumer that has its own copy of an inlined func can still wrap that func") {
    const std::string schedule =
        "g.compute_root(); h.compute_root(); src.in(g).compute_root(); f.in(g).compute_root();";
    Effects effects = effects_of(diamond, schedule);
    CHECK(effects.stores["src.in(g)"] == width * height);
    CHECK(effects.stores["f.in(g)"] == width * height);
}
