// Texture objects: what the driver refuses, what a fetch gives, and the ways to misuse one.
#include "gpu.hpp"

#include <cmath>
#include <functional>

namespace {

constexpr auto wrap = CU_TR_ADDRESS_MODE_WRAP, mirror = CU_TR_ADDRESS_MODE_MIRROR, border = CU_TR_ADDRESS_MODE_BORDER;
constexpr auto clamp = CU_TR_ADDRESS_MODE_CLAMP;

/// Describes `a` as 4 x 2 integers, with rows 8 words apart.
struct Textured : Gpu {
    Textured() { plane = {a, CU_AD_FORMAT_UNSIGNED_INT32, 1, 4, 2, 32}; }

    CUresult create() { return cuTexObjectCreate(&texture, &resource, &settings, nullptr); }

    /// Makes it 2 x 2 filtered texels.
    template <class T>
    void filter(CUarray_format format, const std::vector<T>& texels) {
        plane = {a, format, 1, 2, 2, 32};
        settings.filterMode = CU_TR_FILTER_MODE_LINEAR;
        require_success(cuMemcpyHtoD(a, &texels[0], 2 * sizeof(T)));
        require_success(cuMemcpyHtoD(a + 32, &texels[2], 2 * sizeof(T)));
    }

    void normalize(CUaddress_mode mode) {
        settings.addressMode[0] = settings.addressMode[1] = mode;
        settings.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    }

    /// Code that fetches into %r0 to %r3, on line 7. `coordinates` may use %r4 and %r5.
    std::string tex(const char* types = "u32.s32", const char* coordinates = "%t, 0") const {
        return fmt::format(
            "mov.b64 %d0, {};\n.loc 1 7 5\ntex.2d.v4.{} {{%r0, %r1, %r2, %r3}}, [%d0, {{{}}}];\n.loc 1 9 12\n", texture,
            types, coordinates);
    }

    /// The channels at each of `points`, which are x and y in turn.
    template <class T, class Coordinate = float>
    std::vector<T> channels(const char* types, const std::vector<Coordinate>& points) {
        require_success(create());
        require_success(cuMemcpyHtoD(a + 2048, points.data(), 4 * points.size()));
        require_success(run("mad.wide.u32 %d1, %t, 8, %a; ld.global.v2.b32 {%r4, %r5}, [%d1+2048];" +
                                tex(types, "%r4, %r5") +
                                "mad.wide.u32 %d1, %t, 16, %b; st.global.v4.b32 [%d1], {%r0, %r1, %r2, %r3};",
                            {.threads = unsigned(points.size() / 2)}));
        return read<T>(b, 2 * points.size());
    }

    template <class T, class Coordinate = float>
    std::vector<T> firsts(const char* types, const std::vector<Coordinate>& points) {
        const std::vector<T> all = channels<T>(types, points);
        std::vector<T> values;
        for (size_t i = 0; i < all.size(); i += 4) values.push_back(all[i]);
        return values;
    }

    CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_PITCH2D};
    decltype(resource.res.pitch2D)& plane = resource.res.pitch2D;
    CUDA_TEXTURE_DESC settings{.addressMode = {clamp, clamp}};
    CUtexObject texture = 0;
};

using Words = std::vector<uint32_t>;
using Floats = std::vector<float>;

void check_refused(const std::string& phrase, const std::function<void(Textured&)>& spoil) {
    Textured t;
    spoil(t);
    check_failure(t.create(), CUDA_ERROR_INVALID_VALUE, {phrase});
}

} // namespace

TEST_SUITE_BEGIN("textures");

TEST_CASE("a description that the driver may refuse is refused") {
    check_refused("not a multiple of 512", [](Textured& t) { t.plane.devPtr += 256; });
    check_refused("a pitch of 48", [](Textured& t) { t.plane.pitchInBytes = 48; });
    check_refused("a pitch of 2097152", [](Textured& t) { t.plane.pitchInBytes = 1 << 21; });
    check_refused("too small for rows of 36", [](Textured& t) { t.plane.width = 9; });
    check_refused("not 0 x 2", [](Textured& t) { t.plane.width = 0; });
    check_refused("not 4 x 65001", [](Textured& t) { t.plane.height = 65001; });
    check_refused("4112 bytes cannot start", [](Textured& t) { t.plane.height = 129; });
    check_refused("not 3", [](Textured& t) { t.plane.numChannels = 3; });
    check_refused("array format", [](Textured& t) { t.plane.format = CU_AD_FORMAT_NV12; });
    check_refused("resource type 2", [](Textured& t) { t.resource.resType = CU_RESOURCE_TYPE_LINEAR; });
    check_refused("linear filter", [](Textured& t) { t.settings.filterMode = CU_TR_FILTER_MODE_LINEAR; });
    check_refused("needs normalized", [](Textured& t) { t.settings.addressMode[1] = border; });
    check_refused("border colours", [](Textured& t) { t.settings.borderColor[0] = 1; });
}

TEST_CASE_FIXTURE(Textured, "a point filter takes the texel under a coordinate, in each address mode") {
    CHECK(firsts<uint32_t>("u32.f32", {0.99, 0, 1, 1, -7, 9, 4, 0.5, NAN, INFINITY, 3e38, -INFINITY}) ==
          Words{0, 9, 8, 3, 8, 3});
    CHECK(firsts<uint32_t, int>("u32.s32", {3, 1, 4, 1, 1, -1}) == Words{11, 0, 0});
    const Floats points{0.3, 0.6, -0.1, 0.6, 1.1, 0.6, 2.3, 1.1, NAN, 0.6, INFINITY, 0.6};
    for (const auto& [mode, expected] : std::map<CUaddress_mode, Words>{{clamp, {9, 8, 11, 11, 8, 11}},
                                                                        {border, {9, 0, 0, 0, 8, 0}},
                                                                        {wrap, {9, 11, 8, 1, 8, 8}},
                                                                        {mirror, {9, 8, 11, 9, 8, 8}}}) {
        CAPTURE(mode);
        normalize(mode);
        CHECK(firsts<uint32_t>("u32.f32", points) == expected);
    }
}

TEST_CASE_FIXTURE(Textured, "missing channels are zero, and narrow integers are extended or normalized") {
    plane.numChannels = 2;
    CHECK(channels<uint32_t>("u32.f32", {1.5, 1.5}) == Words{10, 11, 0, 0});
    filter<int8_t>(CU_AD_FORMAT_SIGNED_INT8, {-128, 127, 0, 0});
    settings.filterMode = CU_TR_FILTER_MODE_POINT;
    CHECK(firsts<float>("f32.f32", {0, 0, 1, 0}) == Floats{-1, 1});
    settings.flags = CU_TRSF_READ_AS_INTEGER;
    CHECK(firsts<int>("s32.f32", {0, 0, 1, 0}) == std::vector{-128, 127});
}

TEST_CASE_FIXTURE(Textured, "weights are whole 256ths") {
    filter<float>(CU_AD_FORMAT_FLOAT, {0, 256, 0, 65536});
    // Just under a tie, a tie, a carry into the index, and corners of 1 * 127 / 256 and 1 * 128 / 256.
    CHECK(firsts<float>("f32.f32", {0.5 + 0x1.fp-10, 0, 0.5 + 0x1p-9, 0, 1.499, 0, 0.5 + 0x1p-8, 1 - 0x1p-8,
                                    0.5 + 0x1p-8, 1}) == Floats{0, 1, 256, 1, 256});
    // At the right edge of the top row.
    for (const auto& [mode, expected] :
         std::map<CUaddress_mode, float>{{clamp, 256}, {border, 192}, {wrap, 192}, {mirror, 256}}) {
        normalize(mode);
        CHECK(firsts<float>("f32.f32", {0.875, 0.25}) == Floats{expected});
    }
    normalize(wrap);
    CHECK(firsts<float>("f32.f32", {0.125, 0.25}) == Floats{64});
}

TEST_CASE_FIXTURE(Textured, "each format rounds its sum in its own way") {
    const Floats between{1, 0.5, 1, 1.5};
    filter<float>(CU_AD_FORMAT_FLOAT, {1, 1 + 0x1p-23, 1e-40, 1e-40});
    CHECK(firsts<float>("f32.f32", between) == Floats{1 + 0x1p-23, 0});
    filter<uint16_t>(CU_AD_FORMAT_HALF, {0x3c00, 0x3c01, 0x7c00, 0});
    CHECK(firsts<float>("f32.f32", between) == Floats{1 + 0x1p-10, INFINITY});
    filter<uint8_t>(CU_AD_FORMAT_UNSIGNED_INT8, {0, 1, 255, 255});
    CHECK(firsts<float>("f32.f32", between) == Floats{129.0 / 65535, 1});
    filter<int16_t>(CU_AD_FORMAT_SIGNED_INT16, {-3, 0, -32768, -32768});
    CHECK(firsts<float>("f32.f32", between) == Floats{-1.0 / 32767, -1});
    filter<int8_t>(CU_AD_FORMAT_SIGNED_INT8, {127, 127, 0, 1});
    CHECK(firsts<float>("f32.f32", between) == Floats{1, 129.0 / 32767});
}

TEST_CASE_FIXTURE(Textured, "only texels with weight must be initialized") {
    filter<float>(CU_AD_FORMAT_FLOAT, {5, NAN, 0, 0});
    hls_sim_forget(a + 32, 8);
    CHECK(firsts<float>("f32.f32", {0.501, 0.501}) == Floats{5});
    check_failure(run("mov.f32 %r4, 0.51;" + tex("f32.f32", "%r4, %r4")), CUDA_ERROR_LAUNCH_FAILED,
                  {"uninitialized read at offset 32", "planted.hls:7:5"});
}

TEST_CASE_FIXTURE(Textured, "the ways to misuse a texture") {
    require_success(create());
    const std::string store = "st.global.b32 [%at], 0;";
    const std::vector<std::string> race{"must not write what it reads through a texture", "texture fetch by",
                                        "planted.hls:7:5"};
    SUBCASE("a write before") { check_failure(run(store + "bar.sync 0;" + tex()), CUDA_ERROR_LAUNCH_FAILED, race); }
    SUBCASE("a write after") { check_failure(run(tex() + store), CUDA_ERROR_LAUNCH_FAILED, race); }
    SUBCASE("the wrong type") {
        check_failure(run(tex("f32.s32")), CUDA_ERROR_LAUNCH_FAILED, {"asks for .f32, but the texture gives .u32"});
    }
    SUBCASE("freed texels") {
        require_success(cuMemFree(a));
        check_failure(run(tex()), CUDA_ERROR_ILLEGAL_ADDRESS, {"fetch from a texture", "was freed"});
    }
    SUBCASE("an object destroyed before its kernel has run") {
        require_success(launch(function(load(kernel(tex())))));
        require_success(cuTexObjectDestroy(texture));
        check_failure(cuTexObjectDestroy(texture), CUDA_ERROR_INVALID_HANDLE, {"texture object"});
        check_failure(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS, {"was destroyed", "planted.hls:7:5"});
    }
}

TEST_CASE_FIXTURE(Textured, "lanes may name different textures, and fetches and objects are counted") {
    require_success(create());
    const CUtexObject first = texture;
    plane.devPtr += 512;
    require_success(create());
    require_success(run(fmt::format(R"(setp.lt.u32 %p0, %t, 5; selp.b64 %d0, {}, {}, %p0;
        .loc 1 7 5
        tex.2d.v4.u32.s32 {{%r0, %r1, %r2, %r3}}, [%d0, {{1, 1}}];
        .loc 1 9 12
        st.global.b32 [%bt], %r0;)",
                                    first, texture)));
    check_b(64, [](uint32_t i) { return i < 5 ? 9 : 137; });
    CHECK(by_line(HLS_SIM_TEXTURE_FETCHES) == std::map<uint32_t, uint64_t>{{0, 0}, {7, 64}, {9, 0}});
    CHECK_EQ(hls_sim_count(HLS_SIM_TEXTURE_FETCHES), 64);
    require_success(cuTexObjectDestroy(first));
    CHECK_EQ(hls_sim_count(HLS_SIM_TEXTURE_CREATIONS), 2);
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_TEXTURES), 1);
}

TEST_SUITE_END();
