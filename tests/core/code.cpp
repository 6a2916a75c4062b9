// The instructions that are emitted.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "support.hpp"

using namespace hlsc;

namespace {

/// It never streams, which leaves no branch in a plain loop.
Target target_of(Device device, const std::string& arch = "x86-64-v3") {
    Target target = *find_target(device, arch);
    target.smallest_streamed_bytes = INT64_MAX;
    return target;
}

Code code_of(const std::string& text, Device device, const std::string& arch = "x86-64-v3") {
    const Target target = target_of(device, arch);
    const Compiled compiled(text, target);
    return generate_code({compiled.algorithm().lowered.get()}, compiled.sources(), target,
                         {.object = true, .assembly = true});
}

constexpr const char* smooth = R"(algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) {
    let edge = repeat_edge(src);
    func rows(x, y) = edge(x - 1, y) + edge(x + 1, y);
    func dst(x, y) = rows(x, y - 1) * rows(x, y + 1);
})";

Lines assembly_of(const std::string& arch) {
    return lines_of(
        code_of(std::string(smooth) + "schedule a for cpu { dst.vectorize(x); }", Device::Cpu, arch).assembly);
}

Lines ptx_of(const std::string& schedule) {
    return lines_of(code_of(std::string(smooth) + "schedule a for cuda {" + schedule + "}", Device::Cuda).ptx);
}

} // namespace

TEST_CASE("an interior loop is whole vectors, with no clamp, mask or call") {
    for (const auto& [arch, registers] : {std::pair("x86-64-v3", "%ymm"), std::pair("x86-64-v4", "%zmm")}) {
        const Lines interior = straight_loop_with(assembly_of(arch), "vmulps");
        CHECK(count(interior, {"vaddps", registers}) == 2);
        CHECK(count(interior, {"vmulps", registers}) == 1);
        for (const char* word : {"call", "cmov", "vpmin", "vpmax", "gather", "mask", "{%k"})
            CHECK_MESSAGE(count(interior, {word}) == 0, arch, " has ", word);
    }
}

TEST_CASE("each processor gets only its own instructions, and AVX-512 masks its tails") {
    const Lines v3 = assembly_of("x86-64-v3");
    CHECK(count(v3, {"%zmm"}) == 0);
    CHECK(count(v3, {"{%k"}) == 0);
    CHECK(count(assembly_of("x86-64-v4"), {"vmovups", ") {%k"}) > 0);
}

TEST_CASE("AArch64 gets NEON vectors, and neither runs nor links on another architecture") {
    const Lines interior = straight_loop_with(assembly_of("aarch64"), "fmul\tv");
    CHECK(count(interior, {"fadd", ".4s"}) == 2);
    CHECK(count(interior, {"fmul", ".4s"}) == 1);
    CHECK(count(interior, {"ldr\tq"}) + count(interior, {"ldur\tq"}) == 4);
    CHECK(count(interior, {"\tbl\t"}) + count(interior, {"csel"}) == 0);
    CHECK(links_here(*find_target(Device::Cpu, "aarch64")) != links_here(*find_target(Device::Cpu, "x86-64-v3")));
    CHECK(runs_here(*find_target(Device::Cpu, "aarch64")) == links_here(*find_target(Device::Cpu, "aarch64")));
}

TEST_CASE("AVX2 masks the tail of a dense loop over wide elements") {
    const Code code = code_of("algorithm a(src: f32[x]) -> (dst: f32[x]) { func dst(x) = src(x) * 3; }"
                              "schedule a for cpu { dst.vectorize(x); }",
                              Device::Cpu);
    CHECK(count(lines_of(code.assembly), {"maskmov"}) >= 2);
}

TEST_CASE("a block's tile lies in shared memory, behind the barriers that it needs and no more") {
    const std::string tiled = "dst.gpu_tile(x, y, xi, yi, 32, 8);";
    CHECK(count(ptx_of(tiled), {"bar.sync"}) == 0);

    const Lines one = ptx_of(tiled + "rows.compute_at(dst, x);");
    CHECK(count(one, {".shared .align", "[1280]"}) == 1);
    CHECK(count(one, {"st.shared"}) > 0);
    CHECK(count(one, {"ld.shared"}) > 0);
    CHECK(count(one, {"bar.sync"}) == 1);

    CHECK(count(ptx_of(tiled + "rows.compute_at(dst, x); edge.compute_at(dst, x);"), {"bar.sync"}) == 2);

    // A tile that is filled again also waits for its last readers.
    CHECK(count(ptx_of("dst.split(x, x, xi, 32).reorder(xi, y, x).gpu_blocks(x).gpu_threads(xi);"
                       "rows.compute_at(dst, y);"),
                {"bar.sync"}) == 2);
}

TEST_CASE("a thread's small tile lies in registers") {
    const Lines ptx = ptx_of("dst.split(y, y, row, 4).reorder(row, x).unroll(row).gpu_tile(x, y, xi, yi, 32, 2);"
                             "rows.compute_at(dst, xi).unroll(y);");
    CHECK(count(ptx, {"mul.rn.f32"}) >= 4);
    CHECK(count(ptx, {".local"}) == 0);
    CHECK(count(ptx, {".shared"}) == 0);
}

TEST_CASE("the same input gives the same object") {
    const std::string text = std::string(smooth) + R"(
        schedule a for cpu { dst.split(y, yo, y, 8).parallel(yo).vectorize(x); rows.store_at(dst, yo).compute_at(dst, y); }
        schedule a for cuda { dst.gpu_tile(x, y, xi, yi, 32, 8); rows.compute_at(dst, x); })";
    for (const Device device : {Device::Cpu, Device::Cuda}) {
        // It stays alive, so that the second compilation's addresses differ.
        const Compiled occupant(text, target_of(device));
        const std::string first = generate_code({occupant.algorithm().lowered.get()}, occupant.sources(),
                                                occupant.algorithm().lowered->target, {.object = true})
                                      .object;
        CHECK(first.size() > 1000);
        CHECK((first == code_of(text, device).object));
    }
}

TEST_CASE("unrolled channels are stored as whole vectors") {
    const Code code = code_of("algorithm a(src: u8[c: 3, x]) -> (dst: u8[c: 3, x]) {"
                              "    func dst(c, x) = src(2 - c, x) + [1, 2, 3][c]; }"
                              "schedule a for cpu { dst.unroll(c).vectorize(x); }",
                              Device::Cpu);
    const Lines interior = straight_loop_with(lines_of(code.assembly), "vpaddb");
    CHECK(count(interior, {"vmovdqu", "mm", ", ", "("}) >= 3);
    CHECK(count(interior, {"vpextrb"}) == 0);
    CHECK(count(interior, {"movb"}) == 0);
}

TEST_CASE("a constant array is data, not code") {
    const auto size_with = [](int length) {
        return code_of("algorithm a(src: u16[x]) -> (dst: u8[x]) { func dst(x) = [u8(i * 7 % 251) for i in 0.." +
                           std::to_string(length) + "][src(x)]; }",
                       Device::Cpu)
            .object.size();
    };
    CHECK(size_with(5000) - size_with(1000) < 4200);
}

TEST_CASE("PTX has none of the 16-bit negations that ptxas gets wrong") {
    const Lines ptx = lines_of(code_of("algorithm a(src: i16[x]) -> (dst: i32[x]) {"
                                       "    func dst(x) = i32(-src(x)) * 3 + i32(abs(src(x + 1))); }",
                                       Device::Cuda)
                                   .ptx);
    CHECK(count(ptx, {"neg.s16"}) + count(ptx, {"abs.s16"}) == 0);
    CHECK(count(ptx, {"mul.lo.s16", "-1"}) == 1);
    CHECK(count(ptx, {"abs.s32"}) == 1);
}
