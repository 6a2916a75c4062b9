// Textures, tables and words, by the instructions and the points that they save.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "support.hpp"

using namespace hlsc;

namespace {

Code code_of(const std::string& text, const Target& target) {
    const Compiled compiled(text, target);
    return generate_code({compiled.algorithm().lowered.get()}, compiled.sources(), target, {.assembly = true});
}

/// The first kernel, which is the one with textures.
Lines textured_kernel(const std::string& mode, const std::string& type, const std::string& boundary,
                      const std::string& filter) {
    const std::string ptx = code_of(mode + " algorithm a(src: " + type +
                                        "[x, y], u: f32[x, y], v: f32[x, y]) -> (dst: f32[x, y]) {"
                                        "func dst(x, y) = sample(" +
                                        boundary + ", " + filter +
                                        ", u(x, y), v(x, y)); }"
                                        "schedule a for cuda { src.texture(); dst.gpu_tile(x, y, xi, yi, 32, 8); }",
                                    cuda)
                                .ptx;
    return lines_of(ptx.substr(0, ptx.find(".entry k1_")));
}

std::string zoom(const std::string& filter, const std::string& schedule) {
    return "algorithm a(src: f32[x, y], k: f32 in 0.25..=4 = 0.5) -> (dst: f32[x, y]) {"
           "func dst(x, y) = sample(repeat_edge(src), " +
           filter +
           ", k * f32(x), k * f32(y)); }"
           "schedule a { " +
           schedule + " } schedule a for cpu {} schedule a for cuda {}";
}

} // namespace

TEST_CASE("an approx bilinear sample is one fetch, with no arithmetic for its boundary") {
    for (const char* type : {"f32", "f16", "u8", "u16"})
        for (const char* boundary :
             {"repeat_edge(src)", "constant_exterior(src, 0)", "repeat_image(src)", "mirror_image(src)"}) {
            INFO(std::string(type), " ", std::string(boundary));
            const Lines ptx = textured_kernel("approx", type, boundary, "linear");
            CHECK(count(ptx, {"tex.2d"}) == 1);
            CHECK(count(ptx, {"tex.2d.v4.f32"}) == 1);
            CHECK(count(ptx, {"ld.global"}) == 2);
            for (const char* absent : {"\tmin.", "\tmax.", "\tselp.", "\trem.", "\tdiv."})
                CHECK(count(ptx, {absent}) == 0);
            // Whole periods are taken off, to keep the fraction's bits.
            CHECK(count(ptx, {"cvt.rmi"}) == (std::string(boundary).find("_image") != std::string::npos ? 2 : 0));
        }
}

TEST_CASE("an approx B-spline sample is four fetches") {
    const Lines ptx = textured_kernel("approx", "f32", "repeat_edge(src)", "bspline");
    CHECK(count(ptx, {"tex.2d"}) == 4);
    CHECK(count(ptx, {"min.s"}) + count(ptx, {"max.s"}) == 0);
}

TEST_CASE("the hardware filters nothing that is exact, nor what it would get wrong") {
    for (const auto& [mode, type] : {std::pair("", "f32"), {"approx", "i8"}, {"approx", "u32"}}) {
        const Lines ptx = textured_kernel(mode, type, "repeat_edge(src)", "linear");
        CHECK(count(ptx, {"tex.2d.v4.u32"}) == 4);
        CHECK(count(ptx, {"tex.2d.v4.f32"}) == 0);
        CHECK(count(ptx, {"max.s"}) == 0);
    }
    CHECK(count(textured_kernel("approx", "f32", "repeat_edge(src)", "cubic"), {"tex.2d.v4.u32"}) == 16);
}

TEST_CASE("axis-aligned weights are computed once for each column and row, under any schedule") {
    constexpr int64_t width = 64, height = 48, taps = 4;
    for (const char* schedule :
         {"", "dst.reorder(y, x);", "dst.tile(x, y, xi, yi, 8, 4).vectorize(xi).parallel(y);", "dst.fuse(x, y, xy);"}) {
        const Compiled compiled(zoom("cubic", schedule));
        Effects effects =
            compiled.effects({{{"src", {{0, 99}, {0, 99}}}, {"dst", {{0, width - 1}, {0, height - 1}}}}, {{"k", 0.5}}});
        CHECK(effects.stores["dst.by_x.f32"] == taps * width);
        CHECK(effects.stores["dst.by_y.f32"] == taps * height);
        const std::string loops = to_string(*compiled.algorithm().lowered);
        const size_t last_table = loops.find('\n', loops.rfind("dst.by_y.f32(8 * dst.by_y.step"));
        CHECK(loops.find("f32(i32(", last_table) == std::string::npos);
    }
}

TEST_CASE("a GPU takes a table only where it saves more than its loads cost") {
    const auto launches = [](const char* filter) {
        return count(lines_of(code_of(zoom(filter, "dst.gpu_tile(x, y, xi, yi, 32, 8);"), cuda).ptx), {".entry"});
    };
    CHECK(launches("linear") == 1);
    CHECK(launches("lanczos3") == 3);
}

TEST_CASE("a func that has few points in a vast region has no table") {
    const auto has_table = [](const std::string& dst, const std::string& place) {
        const Compiled compiled(
            "algorithm a(src: i32[x, y]) -> (dst: f32[x, y]) { func wave(x, y) = sin(f32(x)) * f32(y);"
            "func dst(x, y) = " +
            dst + "; } schedule a for cpu { wave." + place + "; }");
        return to_string(*compiled.algorithm().lowered).find("by_x") != std::string::npos;
    };
    CHECK(has_table("wave(x - 1, y) + wave(x + 1, y)", "compute_at(dst, y)"));
    CHECK(!has_table("wave(src(x, y) & 0xfffffff, y)", "compute_at(dst, y)"));
    CHECK(!has_table("wave(x, y); dst(x, y) += wave(0, y)", "compute_at(dst, y)"));
    CHECK(!has_table("wave(1000000 * x, y)", "compute_root()"));
}

TEST_CASE("the twelve bytes of a bilinear RGB sample take two words") {
    const Target server{.processor = "x86-64-v4", .vector_bytes = 64};
    const Code code = code_of("algorithm a(src: u8[c: 3, x, y], u: f32[x, y], v: f32[x, y]) -> (dst: f32[c: 3, x, y]) {"
                              "func dst(c, x, y) = sample(repeat_edge(src), linear, c, u(x, y), v(x, y)); }"
                              "schedule a for cpu { dst.unroll(c).vectorize(x, 8); }",
                              server);
    CHECK(count(lines_of(code.assembly), {"vpgatherdq"}) == 2);
}

TEST_CASE("a tile's fused channels and columns fill whole vectors in the interior") {
    const Compiled compiled("algorithm a(src: f32[c: 3, x, y]) -> (dst: f32[c: 3, x, y]) {"
                            "func twice(c, x, y) = 2 * src(c, x, y); func dst(c, x, y) = twice(c, x, y) + 1; }"
                            "schedule a for cpu { dst.split(x, x, xi, 8).fuse(c, xi, i).vectorize(i, 8).unroll(i);"
                            "twice.compute_at(dst, x).fuse(c, x, i).vectorize(i, 8).unroll(i); }");
    const std::string loops = to_string(*compiled.algorithm().lowered);
    const size_t start = loops.find("interior");
    const Lines interior = lines_of(loops.substr(start, loops.find("edges") - start));
    CHECK(count(interior, {"vector", "in 0..=7:"}) == 6);
    CHECK(count(interior, {"if "}) == 0);
}
