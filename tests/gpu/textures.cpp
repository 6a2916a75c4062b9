// Compares the GPU's texture units, as the runtime sets them up, with the simulator's model of them.
#include "runtime/sampling.hpp"
#include "sim/sampler.hpp"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <span>

using namespace hlssim;
namespace cuda = hlsrt::cuda;

namespace {

using Kind = Type::Kind;

struct Format {
    const char* name;
    hls_texels_t texels;
    Type channel;
    int channels = 1;
    double precision = 0; ///< of a filtered value between -1 and 1
};

constexpr Format exact_formats[] = {{"b8", hls_texels_bits, {Kind::Unsigned, 8}},
                                    {"b16", hls_texels_bits, {Kind::Unsigned, 16}},
                                    {"b32", hls_texels_bits, {Kind::Unsigned, 32}},
                                    {"b64", hls_texels_bits, {Kind::Unsigned, 32}, 2}};

constexpr Format filtered_formats[] = {{"u8", hls_texels_unsigned, {Kind::Unsigned, 8}, 1, 0x1p-15},
                                       {"u16", hls_texels_unsigned, {Kind::Unsigned, 16}, 1, 0x1p-15},
                                       {"i8", hls_texels_signed, {Kind::Signed, 8}, 1, 0x1p-14},
                                       {"i16", hls_texels_signed, {Kind::Signed, 16}, 1, 0x1p-14},
                                       {"f16", hls_texels_float, {Kind::Float, 16}, 1, 0x1p-10},
                                       {"f32", hls_texels_float, types::f32, 1, 0x1p-22}};

struct Mode {
    const char* name;
    hls_outside_t outside;
    AddressMode address;
};

constexpr Mode modes[] = {{"clamp", hls_outside_clamp, AddressMode::Clamp},
                          {"zero", hls_outside_zero, AddressMode::Border},
                          {"wrap", hls_outside_wrap, AddressMode::Wrap},
                          {"mirror", hls_outside_mirror, AddressMode::Mirror}};

struct Shape {
    int width, height;
    int pitch; ///< in texels
};

std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): a failure should repeat

/// Random texels, in an allocation that ends with the last of them. Floats lie between -1 and 1.
std::vector<uint8_t> random_texels(const Format& format, Shape shape) {
    const size_t bytes = format.channel.bytes();
    std::vector<uint8_t> texels(((shape.height - 1) * shape.pitch + shape.width) * bytes * format.channels);
    for (size_t at = 0; at < texels.size(); at += bytes) {
        Bits bits = generator();
        if (format.channel.is_float()) bits = from_double(format.channel, int32_t(bits) * 0x1p-31);
        std::memcpy(&texels[at], &bits, bytes);
    }
    return texels;
}

/// Points in texels, up to two sizes outside. Each is `phase` past a multiple of `step`.
std::vector<Point> random_points(Shape shape, double step, double phase) {
    const auto coordinate = [&](int size) {
        return float(double(generator() % uint64_t(5 * size / step)) * step + phase - 2 * size);
    };
    std::vector<Point> points(2000);
    for (Point& point : points) point = {coordinate(shape.width), coordinate(shape.height)};
    return points;
}

/// The first two channels, as the kernels store them.
uint64_t modelled(const Sampler& sampler, const std::vector<uint8_t>& texels, int pitch, Point point) {
    const Taps taps = sampler.taps(point.x, point.y);
    const size_t bytes = sampler.channel.bytes();
    uint64_t result = 0;
    for (int channel = 0; channel < sampler.channels; ++channel) {
        std::array<Bits, 4> values{};
        for (size_t i = 0; i < taps.size(); ++i)
            std::memcpy(&values[i], &texels[((taps[i].y * pitch + taps[i].x) * sampler.channels + channel) * bytes],
                        bytes);
        result |= sampler.blend(taps, values) << 32 * channel;
    }
    return result;
}

struct Difference {
    int points = 0; ///< at which any bit differs
    double largest = 0;
};

Difference compare(const Format& format, const Mode& mode, Shape shape, std::vector<Point> at) {
    const Sampler sampler{.channel = format.channel,
                          .channels = format.channels,
                          .axes = {{{shape.width, mode.address}, {shape.height, mode.address}}},
                          .linear = format.texels != hls_texels_bits,
                          .normalized_coordinates = mode.outside != hls_outside_clamp,
                          .read_as_integer = format.texels == hls_texels_bits};
    if (sampler.normalized_coordinates)
        for (Point& point : at) point = {point.x / float(shape.width), point.y / float(shape.height)};
    const Resident<uint8_t> texels(random_texels(format, shape));
    const Resident<Point> points(at);
    Resident<uint64_t> results(std::vector<uint64_t>(at.size()));
    succeeds(run_with_fetches([&](hls_call_t* call) {
        uint64_t texture = 0;
        const int bytes = sampler.texel_bytes();
        const hls_texture_axis_t axes[] = {{shape.width, bytes}, {shape.height, int64_t(shape.pitch) * bytes}};
        succeeds(hls_texture(call, texels.buffer.device, axes, 2, bytes, format.texels, mode.outside, &texture));
        REQUIRE(texture != 0);
        return fetch(call, sampler.linear ? Fetch::Floats : Fetch::Integers, texture, points, results.buffer.device);
    }));
    results.download();
    Difference difference;
    for (size_t i = 0; i < at.size(); ++i) {
        const uint64_t expected = modelled(sampler, texels.values, shape.pitch, at[i]), found = results.values[i];
        if (found == expected) continue;
        const double error = std::abs(to_double(types::f32, found) - to_double(types::f32, expected));
        difference.largest = std::isnan(error) ? INFINITY : std::max(difference.largest, error);
        if (difference.points++ > 0) continue;
        std::printf("%s, %s, %d x %d: at (%a, %a) the GPU gives %#lx and the model %#lx\n", format.name, mode.name,
                    shape.width, shape.height, at[i].x, at[i].y, found, expected);
    }
    if (difference.points > 0) std::printf("  %d of %zu points differ\n", difference.points, at.size());
    return difference;
}

/// Compares each format in each mode.
void each_pair(std::span<const Format> formats, const std::function<void(const Format&, const Mode&)>& check) {
    for (const Format& format : formats) {
        for (const Mode& mode : modes) {
            INFO(std::string(format.name), ", ", std::string(mode.name));
            check(format, mode);
        }
    }
}

} // namespace

TEST_CASE("allocations of any size are aligned for a texture") {
    const Resident<uint8_t> first({1}), second({1}), third(std::vector<uint8_t>(700));
    succeeds(run_with_fetches([&](hls_call_t* call) {
        uint64_t texture = 0;
        succeeds(hls_texture(call, first.buffer.device, nullptr, 0, 1, hls_texels_bits, hls_outside_clamp, &texture));
        const cuda::TextureLimits limits = call->gpu->texture_limits;
        std::printf("textures: up to %d x %d, aligned to %d, with a pitch up to %d that is a multiple of %d\n",
                    limits.width, limits.height, limits.alignment, limits.pitch, limits.pitch_alignment);
        for (const auto* array : {&first, &second, &third}) CHECK(array->buffer.device % limits.alignment == 0);
        return 0;
    }));
}

TEST_CASE("a fetch at a texel's centre is exact, in place and from a copy, inside and outside") {
    each_pair(exact_formats, [](const Format& format, const Mode& mode) {
        for (const Shape shape : {Shape{37, 5, 64}, {37, 5, 39}, {5, 1, 5}, {1, 1, 1}, {131072, 1, 0}})
            CHECK(compare(format, mode, shape, random_points(shape, 1, 0.5)).points == 0);
    });
}

TEST_CASE("weights are the model's where no coordinate is rounded") {
    each_pair(filtered_formats, [](const Format& format, const Mode& mode) {
        for (const Shape shape : {Shape{16, 8, 32}, {16, 1, 16}})
            CHECK(compare(format, mode, shape, random_points(shape, 0x1p-9, 0x1p-10)).largest <= format.precision);
    });
}

TEST_CASE("a weight halfway between two steps rounds up") {
    constexpr Shape shape{16, 8, 32};
    for (const Format& format : filtered_formats)
        CHECK(compare(format, modes[0], shape, random_points(shape, 0x1p-8, 0x1p-9)).largest <= format.precision);
}

TEST_CASE("anywhere else, each axis is within one step of the model") {
    each_pair(filtered_formats, [](const Format& format, const Mode& mode) {
        constexpr Shape shape{37, 11, 64};
        constexpr double spread = 2, steps = 3; // one for each axis, and one for the corner's weight
        CHECK(compare(format, mode, shape, random_points(shape, 1e-5, 0)).largest <=
              spread * steps / 256 + format.precision);
    });
}

// The values are not documented, so differences are only printed.
TEST_CASE("coordinates that are not finite do not fault") {
    for (const Mode& mode : modes) {
        const std::vector<Point> points{{NAN, 1}, {1, NAN}, {INFINITY, 1}, {1, -INFINITY}, {3e38, -3e38}};
        CHECK(std::isfinite(compare(filtered_formats[0], mode, {16, 8, 32}, points).largest));
    }
}

// NVIDIA's documents disagree on this, so the runtime does not use it.
TEST_CASE("a border with coordinates that count texels is refused, clamps or gives zero") {
    const Resident<uint32_t> texels({7});
    const Resident<Point> outside({{5.5, 0.5}});
    Resident<uint64_t> results({1});
    succeeds(run_with_fetches([&](hls_call_t* call) {
        const cuda::Session session(*call);
        const cuda::PitchedResource resource{.first = texels.buffer.device,
                                             .format = cuda::format_u32,
                                             .channels = 1,
                                             .width = 1,
                                             .height = 1,
                                             .pitch = 512};
        const cuda::TextureSettings settings{.address_modes = {cuda::address_border, cuda::address_border},
                                             .flags = cuda::texture_read_as_integer};
        cuda::TextureObject texture = 0;
        if (const int refusal = cuda::driver.cuTexObjectCreate(&texture, &resource, &settings, nullptr)) {
            std::printf("a border without normalized coordinates is refused with error %d\n", refusal);
            return 0;
        }
        succeeds(fetch(call, Fetch::Integers, texture, outside, results.buffer.device));
        const uint64_t found = results.download()[0];
        std::printf("a border without normalized coordinates %s\n", found == 0 ? "gives zero" : "clamps");
        CHECK((found == 0 || found == 7));
        return cuda::driver.cuTexObjectDestroy(texture);
    }));
}
