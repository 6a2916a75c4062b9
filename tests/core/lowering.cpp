// Each optimization, by its effect on how much is computed and stored.
#include "schedule/print.hpp"
#include "support.hpp"

#include <algorithm>

using namespace hlsc;
using Sizes = std::vector<int64_t>;

namespace {

constexpr int64_t width = 12, height = 20;

std::string source(const std::string& funcs) {
    return "algorithm a(src: i32[x, y]) -> (dst: i32[x, y]) {" + funcs + "}";
}

Effects effects_of(const std::string& funcs, const std::string& schedule) {
    return Compiled(source(funcs) + "schedule a for cpu {" + schedule + "}")
        .effects({{{"dst", {{-3, width - 4}, {5, height + 4}}}}});
}

Effects launches_of(const std::string& funcs, const std::string& schedule, Extents dst) {
    return Compiled(source(funcs) + "schedule a for cuda {" + schedule + "}", cuda)
        .effects({{{"dst", std::move(dst)}}});
}

constexpr const char* stencil = "func f(x, y) = src(x, y) * 2; func dst(x, y) = f(x, y - 1) + f(x, y + 1);";
constexpr const char* chain = R"(
    func f(x, y) = src(x, y) * 2;
    func g(x, y) = f(x, y - 1) + f(x, y + 1);
    func h(x, y) = g(x, y - 1) + g(x, y + 1);
    func dst(x, y) = h(x, y - 1) + h(x, y + 1);)";

} // namespace

TEST_CASE("compute_at recomputes just the overlap") {
    CHECK(effects_of(stencil, "f.compute_root();").stores["f"] == width * (height + 2));
    CHECK(effects_of(stencil, "f.compute_at(dst, y);").stores["f"] == width * height * 3);

    Effects strips = effects_of(stencil, "dst.split(y, yo, yi, 8); f.compute_at(dst, yo);");
    CHECK(strips.stores["f"] == width * (10 + 10 + 6));
    CHECK(strips.extents["f"][1] <= 10);
    CHECK(strips.stores["dst"] == width * height);
}

TEST_CASE("the bounds of a chain of clamped stencils are no larger at its far end") {
    const auto depth_after = [](int stages) {
        const Compiled chain(source("let s[0] = src; for i in 1..=" + std::to_string(stages) + R"( {
            let e[i] = repeat_edge(s[i - 1], src.x, src.y);
            func s[i](x, y) = e[i](x - 1, y) + e[i](x + 1, y);
        } let dst = s[)" + std::to_string(stages) +
                                    "];"));
        const Interval& columns = chain.algorithm().bounds.boxes[0].dims[0];
        return std::max(columns.min->depth, columns.max->depth);
    };
    CHECK(depth_after(40) == depth_after(4));
}

TEST_CASE("an inlined func has no storage") { CHECK(effects_of(stencil, "dst.unroll(y, 2);").extents.empty()); }

TEST_CASE("a sliding window computes each point once, and folds its storage") {
    Effects sliding = effects_of(stencil, "f.store_root().compute_at(dst, y);");
    CHECK(sliding.stores["f"] == width * (height + 2));
    CHECK(sliding.extents["f"][1] == 4);
    CHECK(sliding.stores["dst"] == width * height);

    Effects strips =
        effects_of(stencil, "dst.split(y, yo, y, 8).parallel(yo); f.store_at(dst, yo).compute_at(dst, y);");
    CHECK(strips.stores["f"] == width * (10 + 10 + 6));
    CHECK(strips.extents["f"][1] == 4);
}

TEST_CASE("in a chain of windows, each holds only what one step reads") {
    Effects effects = effects_of(chain, "for p in [f, g, h] { p.store_root().compute_at(dst, y); }");
    CHECK(effects.stores["f"] == width * (height + 6));
    CHECK(effects.stores["g"] == width * (height + 4));
    CHECK(effects.stores["h"] == width * (height + 2));
    for (const char* func : {"f", "g", "h"}) CHECK(effects.extents[func][1] == 4);
}

TEST_CASE("a window slides along two nested loops") {
    Effects effects = effects_of("func f(x, y) = src(x, y) * 2; func dst(x, y) = f(x - 1, y - 1) + f(x + 1, y + 1);",
                                 "f.store_root().compute_at(dst, x);");
    CHECK(effects.stores["f"] == (width + 2) * (height + 2));
    CHECK(effects.extents["f"][1] == 4);
}

TEST_CASE("a window slides at its consumer's pace") {
    const auto sliding = [](const std::string& value) {
        return effects_of("func f(x, y) = src(x, y) * 2; func dst(x, y) = " + value + ";",
                          "f.store_root().compute_at(dst, y);");
    };
    Effects fast = sliding("f(x, 2 * y - 1) + f(x, 2 * y + 2)");
    CHECK(fast.stores["f"] == width * (2 * height + 2));
    CHECK(fast.extents["f"][1] == 4);

    Effects slow = sliding("f(x, y / 2) + f(x, y / 2 + 1)"); // rows 2..=13
    CHECK(slow.stores["f"] == width * 12);
    CHECK(slow.extents["f"][1] == 2);

    Effects strided = sliding("f(x, 2 * y + 1) + f(x, 2 * y + 3)");
    CHECK(strided.stores["f"] == width * (height + 1));
    CHECK(strided.extents["f"][1] == 2);
}

TEST_CASE("a func that every iteration needs alike is computed in the first") {
    CHECK(effects_of("func f(x) = src(x, 0) * 2; func dst(x, y) = f(x) + y;", "f.store_root().compute_at(dst, y);")
              .stores["f"] == width);
}

TEST_CASE("storage keeps strides") {
    Effects effects = effects_of(R"(
        func f(x, y) = src(x, y) * 2;
        func g(x, y) = f(x, 3 * y) + 1;
        func dst(x, y) = g(x, 2 * y + 1);)",
                                 "f.compute_root(); g.compute_root();");
    for (const char* func : {"f", "g"}) {
        CHECK(effects.stores[func] == width * height);
        CHECK(effects.extents[func][1] == height);
    }
}

TEST_CASE("an unplaced func with updates leaves the loops that its region does not depend on") {
    const auto stores = [](const std::string& value) {
        return effects_of("func f(i) = 0; f(i) += src(i, r) over r in 0..3; func dst(x, y) = " + value + ";", "")
            .stores["f"];
    };
    CHECK(stores("f(0) + x") == 4);
    CHECK(stores("f(y) + x") == 4 * height);
    CHECK(stores("f(x + y)") == 4 * width * height);
}

TEST_CASE("a buffer is freed after its last use") {
    CHECK(effects_of(chain, "for p in [f, g, h] { p.compute_root(); }").most_live_buffers == 2);
    CHECK(effects_of(chain, "for p in [f, g, h] { p.compute_at(dst, y); }").most_live_buffers == 2);
}

TEST_CASE("a tail repeats points of a first definition, and never of an update") {
    const auto stores = [](const std::string& update) {
        return effects_of("func dst(x, y) = src(x, y);" + update, "dst.vectorize(x, 8);").stores["dst"];
    };
    CHECK(stores("") == 16 * height);
    CHECK(stores("dst(x, y) += 1;") == (16 + width) * height);
}

TEST_CASE("a grid past CUDA's limits is launched in pieces") {
    const auto grids = [](int64_t rows) {
        return launches_of("func dst(x, y) = src(x, y);", "dst.gpu_tile(x, y, xi, yi, 32, 2);", {{0, 99}, {1, rows}})
            .grids;
    };
    CHECK(grids(131070) == std::vector<Sizes>{{4, 65535}});
    CHECK(grids(131071) == std::vector<Sizes>{{4, 65535}, {4, 1}});
}

TEST_CASE("scratch for a kernel stays within its budget, however large the grid") {
    Effects effects = launches_of(stencil, "dst.gpu_blocks(y); f.compute_at(dst, y);", {{1, 1 << 20}, {1, 100}});
    int64_t bytes = 4;
    for (const int64_t extent : effects.extents["f"]) bytes *= extent;
    CHECK(bytes <= 256 << 20);
    int64_t blocks = 0;
    for (const Sizes& grid : effects.grids) blocks += grid[0];
    CHECK(blocks == 100);
}

TEST_CASE("the automatic schedule inlines cheap funcs and stores costly ones") {
    Effects effects = Compiled(source(R"(
        func costly(x, y) = sum([src(x + k, y) * k for k in 0..9]);
        func cheap(x, y) = costly(x, y) + 1;
        func dst(x, y) = cheap(x, y - 1) + cheap(x, y + 1);)"))
                          .effects({{{"dst", {{0, 15}, {0, 3}}}}});
    CHECK(effects.stores == std::map<std::string, int64_t>{{"costly", 16 * 6}, {"dst", 16 * 4}});
}

TEST_CASE("the automatic schedule makes a table over data only if it is small") {
    const auto stores_table = [](const std::string& type) {
        const Compiled compiled("algorithm a(src: " + type +
                                    "[x]) -> (dst: f32[x]) {"
                                    "    func table(p, q) = sqrt(f32(p * p) + f32(q)) / (1 + sqrt(f32(q)));"
                                    "    func dst(x) = table(src(x), src(x + 1)) + table(src(x + 1), src(x)); }",
                                Target{});
        return compiled.algorithm().lowered->buffers.size() > 2;
    };
    CHECK(stores_table("u8"));
    CHECK_FALSE(stores_table("u16"));
}

TEST_CASE("a printed schedule gives the same loops") {
    const std::string algorithm = R"(algorithm a(src: u8[x, y, c], n: i32) -> (dst: i32[x, y, c]) {
        let level[0] = repeat_edge(src);
        func total(x, y, c) = sum(i32(level[0](x + k, y, c)) over k in 0..n);
        func dst(x, y, c) = total(x, y - 1, c) + total(x, y + 1, c);
    })";
    const std::string written = R"(schedule a {
        dst.split(y, y, row, max(n, src.y.extent / 4)).fuse(y, c, task).vectorize(x, 2 * 4);
        level[0].compute_at(total.update(), y);
        total.store_at(dst, task).compute_at(dst, row).update().unroll(k, 2);
    }
    schedule a for cpu { dst.parallel(task); }
    schedule a for cuda { dst.gpu_blocks(task); })";
    for (const Target& target : {Target{}, cuda})
        for (const std::string& schedule : {std::string(), written}) {
            const Compiled first(algorithm + schedule, target);
            const std::string printed =
                schedule_source(first.algorithm().extended->pipeline, first.algorithm().directives, target.device);
            const Compiled second(algorithm + printed, target);
            CHECK(to_string(*first.algorithm().lowered) == to_string(*second.algorithm().lowered));
        }
}
