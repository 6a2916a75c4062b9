// The model of a texture unit: which texels a fetch reads, with what weights, and how it rounds their sum.
//
// The CUDA Programming Guide gives the formulas. The rounding is what the pantheonsim project measured on an RTX 3060.
// tests/gpu/textures.cpp compares this with a real GPU.
#pragma once

#include "type.hpp"

#include <array>

namespace hlssim {

/// CUaddress_mode.
enum class AddressMode : int { Wrap, Clamp, Mirror, Border };

/// A texel that a fetch reads. One with no weight, or in the border, has a weight of 0 and is not read.
struct Tap {
    int x = 0, y = 0;
    int weight = 0; ///< in 256ths
};

using Taps = std::array<Tap, 4>;

struct Sampler {
    struct Axis {
        int size;
        AddressMode mode;
    };

    int texel_bytes() const { return channel.bytes() * channels; }
    /// The type that a fetch must ask for: f32, u32 or s32.
    Type result_type() const;

    /// Any coordinates will do. A NaN is 0, and so is an infinity that would wrap or mirror.
    Taps taps(float x, float y) const;
    /// Integer coordinates name one texel, whatever the filter and the address modes. Outside, they read 0.
    Taps taps(int32_t x, int32_t y) const;
    /// One channel of the result, from that channel of each tap's texel.
    Bits blend(const Taps& taps, const std::array<Bits, 4>& values) const;

    Type channel;
    int channels = 1;
    std::array<Axis, 2> axes;
    bool linear = false;
    bool normalized_coordinates = false;
    bool read_as_integer = false;
};

} // namespace hlssim
