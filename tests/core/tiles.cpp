// Tiles, by what they store, where they are copied and the instructions that copy them.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "support.hpp"

using namespace hlsc;
using Sizes = std::vector<int64_t>;

namespace {

constexpr int64_t width = 32, height = 12;
const Target ampere{.device = Device::Cuda, .compute_capability = 80};

std::string source(const std::string& funcs, const std::string& schedule) {
    return "algorithm a(src: f32[x, y], w: f32[i: 3]) -> (dst: f32[x, y]) {" + funcs + "} schedule a {" + schedule +
           "} schedule a for cpu {} schedule a for cuda {}";
}

Effects effects_of(const std::string& funcs, const std::string& schedule) {
    const Extents all{{-3, width - 4}, {5, height + 4}};
    return Compiled(source(funcs, schedule))
        .effects({{{"src", {{-999, 999}, {0, 99}}}, {"w", {{0, 2}}}, {"dst", all}}});
}

Lines loops_of(const std::string& funcs, const std::string& schedule, const Target& target) {
    return lines_of(to_string(*Compiled(source(funcs, schedule), target).algorithm().lowered));
}

Code code_of(const std::string& funcs, const std::string& schedule, const Target& target) {
    const Compiled compiled(source(funcs, schedule), target);
    return generate_code({compiled.algorithm().lowered.get()}, compiled.sources(), target, {.assembly = true});
}

/// Without the lines that point at the source.
Lines ptx_of(const std::string& funcs, const std::string& schedule, const Target& target = cuda) {
    Lines lines = lines_of(code_of(funcs, schedule, target).ptx);
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("\t.loc\t"); });
    return lines;
}

constexpr const char* copy = "func dst(x, y) = src(x, y) + 1;";
constexpr const char* filter = "func dst(x, y) = w(0) * src(x - 1, y) + w(1) * src(x, y) + w(2) * src(x + 1, y);";
constexpr const char* columns = "func t(x, y) = sum(src(x, k) * w(k % 3) over k in src.y); func dst(x, y) = t(x, y);";
const std::string blocks = "dst.gpu_tile(x, y, xi, yi, 32, 4);";
const std::string streamed =
    blocks + "t.compute_at(dst, xi).update().split(k, ko, ki, 16).unroll(ki); src.stage(t.update(), ko, shared)";

} // namespace

TEST_CASE("a strided read stores no gaps, wherever they fall") {
    const std::string schedule = "dst.split(x, x, xi, 8); let tile = src.stage(dst, x, stack);";
    for (const char* funcs : {"func dst(x, y) = src(4 * x + 1, y);", "func dst(x, y) = src(4 * x + y, y);"}) {
        Effects effects = effects_of(funcs, schedule);
        CHECK(effects.extents["tile"] == Sizes{8, 1});
        CHECK(effects.stores["tile"] == width * height);
    }
}

TEST_CASE("a copy leaves the loops that its tile does not depend on") {
    const std::string schedule = "dst.tile(x, y, xi, yi, 8, 4); let tile = ";
    CHECK(effects_of(filter, schedule + "w.stage(dst, xi, register);").stores["tile"] == 3);
    CHECK(effects_of("func dst(x, y) = src(0, y) * f32(x);", "let tile = src.stage(dst, x, stack);").stores["tile"] ==
          height);
    CHECK(effects_of(columns, "t.compute_root(); let tile = t.stage(t.update(), k, register);").allocations["tile"] ==
          width * height);
    // Each task needs registers of its own.
    CHECK(effects_of(filter, "dst.parallel(y); let tile = w.stage(dst, x, register);").stores["tile"] == 3 * height);
}

TEST_CASE("a register tile holds exactly the points that are read") {
    const std::string schedule =
        "dst.split(x, x, xi, 2).gpu_threads(x).unroll(xi).partition(x, false); let tile = src.stage(dst, x, register);";
    const std::string funcs = "require src.x.extent < 99, \"small\"; func dst(x, y) = src(x, y) + src(x + 9, y + 2);";
    const Lines loops = loops_of(funcs, "dst.split(x, xo, x, 64).gpu_blocks(xo, y);" + schedule, cuda);
    CHECK(count(loops, {"allocate", "tile: f32[11, 2] in register"}) == 1);
    CHECK(count(loops, {" tile(", "src("}) == 4);
}

TEST_CASE("a register tile unrolls the loops that index it") {
    const std::string serial = "dst.tile(x, y, xi, yi, 32, 32).split(yi, yi, row, 8).reorder(row, xi, "
                               "yi).gpu_threads(xi, yi).gpu_blocks(x, y);";
    const Lines loops = loops_of(filter, serial + "src.stage(dst, xi, register);", cuda);
    CHECK(count(loops_of(filter, serial, cuda), {"for dst.row"}) > 0);
    CHECK(count(loops, {"for dst.row"}) == 0);
    CHECK(count(ptx_of(filter, serial + "src.stage(dst, xi, register);"), {".local"}) == 0);
}

TEST_CASE("in() and in().in() reach the same code as stages") {
    const std::string by_hand =
        "src.in().compute_at(dst, x).store_in(shared); src.in().in().compute_at(dst, xi).store_in(register);";
    const std::string staged = "src.stage(dst, x, shared).stage(dst, xi, register);";
    for (const Target& target : {cuda, ampere})
        CHECK(ptx_of(filter, blocks + by_hand, target) == ptx_of(filter, blocks + staged, target));
}

TEST_CASE("a block copies 16 bytes at a time, and asynchronously where the GPU can") {
    const std::string schedule = blocks + "src.stage(dst, x, shared);";
    CHECK(count(ptx_of(copy, schedule), {"ld.global.nc.v"}) == 1);
    CHECK(count(ptx_of(copy, schedule), {"cp.async"}) == 0);
    CHECK(count(ptx_of(copy, schedule, ampere), {"cp.async.cg", ", 16;"}) == 1);
    CHECK(count(ptx_of(copy, schedule, ampere), {"ld.global"}) == 0);
    // A row of 34 is no whole number of accesses.
    CHECK(count(ptx_of(filter, schedule, ampere), {"cp.async.cg"}) == 0);
}

TEST_CASE("multibuffer leaves one barrier in each step, and its interior tests nothing") {
    const auto interior_of = [](const Lines& loops) {
        const auto is = [](const char* word) {
            return [word](const std::string& line) { return count({line}, {word}) > 0; };
        };
        const auto first = std::ranges::find_if(loops, is("interior"));
        return Lines(first, std::find_if(first, loops.end(), is("edges:")));
    };
    CHECK(count(interior_of(loops_of(columns, streamed + ";", ampere)), {"barrier"}) == 2);
    for (const Target& target : {cuda, ampere}) {
        const Lines step = interior_of(loops_of(columns, streamed + ".multibuffer(3);", target));
        CHECK(count(step, {"barrier"}) == 1);
        CHECK(count(step, {"if "}) == count(step, {"if thread <= "}));
        CHECK(count(step, {"but for the last 1 group"}) == (target.compute_capability >= 80 ? 1 : 0));
    }
}

TEST_CASE("skew pads rows") {
    const std::string turned = "func dst(x, y) = src(y, x);";
    const std::string square = "dst.gpu_tile(x, y, xi, yi, 32, 32); let tile = src.stage(dst, x, shared)";
    CHECK(count(loops_of(turned, square + ".skew(5);", cuda), {"tile: f32[37, 32]"}) == 1);
    CHECK(count(loops_of(turned, square + ".skew();", cuda), {"tile: f32[33, 32]"}) == 1);
    CHECK(count(loops_of(copy, square + ".skew();", cuda), {"tile: f32[32, 32]"}) == 1);
    CHECK(effects_of(copy, "dst.tile(x, y, xi, yi, 32, 4); let tile = src.stage(dst, x, stack).skew();")
              .extents["tile"] == Sizes{48, 4});
}

TEST_CASE("a packed panel is read in vectors, into sums that stay in registers at the edges too") {
    const std::string schedule = R"(
        t.compute_root().update().split(k, ko, ki, 64).split(x, xo, x, 64).split(x, x, xr, 16).reorder(xr, ki, x, xo, y, ko).vectorize(xr, 8).unroll(xr);
        t.stage(t.update(), x, register);
        src.stage(t.update(), xo, stack).split_storage(x, panel, xi, 16).reorder_storage(xi, y, panel);)";
    const Lines assembly = lines_of(code_of(columns, schedule, {}).assembly);
    const Lines steps = straight_loop_with(assembly, "vfmadd");
    CHECK(count(steps, {"vfmadd", "ymm"}) == 2);
    CHECK(count(steps, {"vmovups\t%ymm"}) + count(steps, {"vmovaps\t%ymm"}) == 0);
    CHECK(count(assembly, {"vfmadd", "ss\t"}) + count(assembly, {"gather"}) == 0);
}

TEST_CASE("references that lie any distance apart get a tile each") {
    const Lines loops =
        loops_of("func dst(x, y) = src(0, x) * src(0, y);", blocks + "let tile = src.stage(dst, x, shared);", cuda);
    CHECK(count(loops, {"allocate tile: f32[1, 32] in shared"}) == 1);
    CHECK(count(loops, {"allocate tile: f32[1, 4] in shared"}) == 1);
}

TEST_CASE("a thread's tile stays in registers with no store_in, and with several copies") {
    const std::string mirrored =
        "let e = mirror_image(src); func dst(x, y) = sum([e(x + n % 3, y + n / 3) for n in 0..18]);";
    CHECK(count(ptx_of(mirrored, blocks + "e.in().compute_at(dst, xi);"), {".local"}) == 0);
    const std::string steps = blocks + "t.compute_at(dst, xi).update().split(k, ko, ki, 4);";
    CHECK(count(ptx_of(columns, steps + "src.stage(t.update(), ko, register).multibuffer(2);"), {".local"}) == 0);
}

TEST_CASE("a tile with one copy does not wait for the later tiles of another") {
    const std::string schedule = streamed + ".multibuffer(3); other.stage(t.update(), ko, shared);";
    const std::string funcs = "func other(k) = src(0, k); func t(x, y) = sum(src(x, k) * other(k) over k in src.y); "
                              "func dst(x, y) = t(x, y);";
    const Lines ptx = ptx_of(funcs, "other.compute_root().gpu_tile(k, ki, 32);" + schedule, ampere);
    CHECK(count(ptx, {"cp.async.wait_group", "1;"}) > 0);
    CHECK(count(ptx, {"cp.async.wait_group", "0;"}) == 0);
}

TEST_CASE("a reduction that is staged for a block is computed for the block") {
    const std::string funcs =
        "func t(x, y) = sum(src(x + i, y) over i in 0..3); func dst(x, y) = t(x, y) + t(x, y + 1);";
    CHECK(count(loops_of(funcs, blocks + "let tile = t.stage(dst, xi, shared);", cuda),
                {"tile: f32[32, 5] in shared"}) == 1);
}
