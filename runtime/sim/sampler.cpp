#include "sampler.hpp"

#include <algorithm>
#include <cmath>

namespace hlssim {
namespace {

constexpr int whole = 256;
constexpr int border = -1;

/// A coordinate in texels, no further than one texel outside.
double position(Sampler::Axis axis, bool normalized, double u) {
    const bool repeats = axis.mode == AddressMode::Wrap || axis.mode == AddressMode::Mirror;
    if (std::isnan(u) || (repeats && std::isinf(u))) u = 0;
    if (repeats) {
        const double period = std::floor(u);
        u -= period;
        if (axis.mode == AddressMode::Mirror && std::fmod(period, 2) != 0) u = 1 - u;
    }
    if (normalized) u = float(u) * float(axis.size);
    return axis.mode == AddressMode::Clamp ? std::clamp(u, 0.5, axis.size - 0.5) : std::clamp(u, -1.0, axis.size + 1.0);
}

int texel_index(Sampler::Axis axis, int index) {
    if (axis.mode == AddressMode::Wrap) return (index + axis.size) % axis.size;
    if (axis.mode == AddressMode::Border) return index >= 0 && index < axis.size ? index : border;
    return std::clamp(index, 0, axis.size - 1);
}

/// The two texels around a coordinate, and the weight of the second.
struct Pair {
    int low, high, weight;
};

Pair pair_at(const Sampler& sampler, Sampler::Axis axis, float coordinate) {
    const double at = position(axis, sampler.normalized_coordinates, coordinate);
    const int fixed = sampler.linear ? int(std::floor((at - 0.5) * whole + 0.5)) : int(std::floor(at)) * whole;
    return {texel_index(axis, fixed >> 8), texel_index(axis, (fixed >> 8) + 1), fixed & (whole - 1)};
}

/// The sum is rounded once, to the texels' own precision, with ties away from zero.
double blend_floats(Type type, const Taps& taps, const std::array<Bits, 4>& values) {
    const auto value_of = [&](Bits bits) {
        return to_double(type, type.bits == 32 ? flush_subnormal(type, bits) : bits);
    };
    int weights = 0;
    double sum = -0.0;
    for (size_t i = 0; i < taps.size(); ++i) {
        if (taps[i].weight != 0) sum += value_of(values[i]) * taps[i].weight / whole;
        weights += taps[i].weight;
    }
    if (weights != whole) sum += 0.0; // the border's zero is positive
    return value_of(from_double(type, std::nextafter(sum, 2 * sum)));
}

/// The filter's result is a 16-bit integer. `sum` is in 256ths of a code.
double blend_normalized(Type type, int64_t sum) {
    if (!type.is_signed()) return double((sum * (type.bits == 8 ? 257 : 1) + whole / 2) >> 8) / 65535;
    const int64_t code = type.bits == 8 ? sum + ((257 * (sum >> 4) + 1024) >> 11) : (sum + whole / 2) >> 8;
    return std::max(double(code) / 32767, -1.0);
}

} // namespace

Type Sampler::result_type() const {
    return channel.is_float() || (channel.bits < 32 && !read_as_integer) ? types::f32 : Type{channel.kind, 32};
}

Taps Sampler::taps(float x, float y) const {
    const Pair across = pair_at(*this, axes[0], x), down = pair_at(*this, axes[1], y);
    // The weights are integers too, and add up to a whole.
    const int corner = (across.weight * down.weight + whole / 2) / whole;
    Taps taps{{{across.low, down.low, whole - across.weight - down.weight + corner},
               {across.high, down.low, across.weight - corner},
               {across.low, down.high, down.weight - corner},
               {across.high, down.high, corner}}};
    for (Tap& tap : taps)
        if (tap.x == border || tap.y == border) tap = {};
    return taps;
}

Taps Sampler::taps(int32_t x, int32_t y) const {
    return x >= 0 && x < axes[0].size && y >= 0 && y < axes[1].size ? Taps{{{x, y, whole}}} : Taps{};
}

Bits Sampler::blend(const Taps& taps, const std::array<Bits, 4>& values) const {
    if (channel.is_float() && linear) return from_double(types::f32, blend_floats(channel, taps, values));
    if (channel.is_float()) {
        if (taps[0].weight == 0) return 0;
        return channel.bits == 32 ? values[0] : from_double(types::f32, to_double(channel, values[0]));
    }
    int64_t sum = 0;
    for (size_t i = 0; i < taps.size(); ++i) sum += int64_t(extend(channel, values[i])) * taps[i].weight;
    const int64_t code = sum / whole;
    if (!result_type().is_float()) return uint32_t(code);
    const auto largest = double(low_mask(channel.bits - channel.is_signed()));
    return from_double(types::f32, linear ? blend_normalized(channel, sum) : std::max(double(code) / largest, -1.0));
}

} // namespace hlssim
