// Optimizations that leave no trace but the instructions.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "support.hpp"

using namespace hlsc;

namespace {

Lines x86_of(const std::string& text, const std::string& arch = "x86-64-v4") {
    const Target target = *find_target(Device::Cpu, arch);
    const Compiled compiled(text, target);
    return lines_of(
        generate_code({compiled.algorithm().lowered.get()}, compiled.sources(), target, {.assembly = true}).assembly);
}

Lines look_up_in(int entries, const std::string& arch) {
    return x86_of("algorithm a(src: u16[x], k: f32) -> (dst: f32[x: 1024]) {"
                  "    func curve(v) = f32(v) * k;"
                  "    func dst(x) = curve(src(x) % " +
                      std::to_string(entries) +
                      "); }"
                      "schedule a for cpu { curve.compute_root(); dst.vectorize(x, lanes(f32)); }",
                  arch);
}

} // namespace

TEST_CASE("a small table is looked up in registers, and a large one in memory") {
    const Lines small = straight_loop_with(look_up_in(32, "x86-64-v4"), "vperm");
    CHECK(count(small, {"vperm", "2", "%zmm"}) == 1);
    CHECK(count(small, {"gather"}) + count(small, {"vinsertps"}) == 0);
    CHECK(count(straight_loop_with(look_up_in(16, "x86-64-v3"), "vperm"), {"vperm", "%ymm"}) == 2);
    CHECK(count(look_up_in(4096, "x86-64-v4"), {"vperm", "2", "%zmm"}) == 0);
}

TEST_CASE("an output may be written around the caches, with a fence, unless it is small or updated") {
    const std::string head = "algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = src(x, y) * 3;";
    const Lines written = x86_of(head + "} schedule a for cpu { dst.vectorize(x); }");
    CHECK(count(written, {"vmovnt", "%zmm"}) > 0);
    CHECK(count(written, {"sfence"}) == 1);

    for (const char* update : {"dst(x, y) += 1;", "dst(3, y) = 1;"}) {
        const Lines updated = x86_of(head + update + "} schedule a for cpu { dst.vectorize(x); }");
        CHECK(count(updated, {"vmovnt"}) + count(updated, {"sfence"}) == 0);
    }

    const Lines small = x86_of("algorithm a(src: f32[x]) -> (dst: f32[x: 1024]) { func dst(x) = src(x) * 3; }");
    CHECK(count(small, {"vmovnt"}) + count(small, {"sfence"}) == 0);
}

TEST_CASE("a loop along a row asks for the next one") {
    const auto prefetches = [](const std::string& schedule) {
        return count(x86_of("algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = src(x, y) * 3; }"
                            "schedule a for cpu {" +
                            schedule + "}"),
                     {"prefetcht0"});
    };
    CHECK(prefetches("dst.vectorize(x);") >= 2);
    CHECK(prefetches("dst.split(x, x, xi, 16).reorder(xi, y, x).vectorize(xi);") == 0);
}

TEST_CASE("a square of vectors is turned over in a round of shuffles for each bit") {
    const Lines lines = x86_of("algorithm a(src: f32[x, y]) -> (dst: f32[x: 16, y: 16]) {"
                               "    func dst(x, y) = src(y, x); }"
                               "schedule a for cpu { dst.vectorize(x).vectorize(y); }");
    int64_t shuffles = 0;
    for (const char* name : {"vperm", "vshuf", "vunpck", "vinsert", "vblend", "dup"}) shuffles += count(lines, {name});
    CHECK(shuffles >= 32);
    CHECK(shuffles <= 4 * 16);
}

TEST_CASE("a short reduction is written out, and a long one is a loop") {
    const auto multiplies = [](int taps) {
        return count(
            straight_loop_with(x86_of("algorithm a(src: f32[x]) -> (dst: f32[x: 1024]) {"
                                      "    func dst(x) = 2 + sum(src(x + k) * src(x - k) over k in 0.." +
                                      std::to_string(taps) + "); } schedule a for cpu { dst.vectorize(x, 16); }"),
                               "vfmadd"),
            {"vfmadd"});
    };
    CHECK(multiplies(7) == 7);
    CHECK(multiplies(70) == 1);
}

TEST_CASE("the distance between two widened bytes is found in bytes") {
    const Lines loop = straight_loop_with(x86_of("algorithm a(p: u8[x], q: u8[x]) -> (dst: u8[x: 1024]) {"
                                                 "    func dst(x) = u8(abs(i32(p(x)) - i32(q(x)))); }"
                                                 "schedule a for cpu { dst.vectorize(x, 64); }"),
                                          "vpsub");
    CHECK(count(loop, {"vpsub", "b\t"}) > 0);
    CHECK(count(loop, {"vpmovzx"}) + count(loop, {"vpabs"}) == 0);
}
