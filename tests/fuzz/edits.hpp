// Random loop directives, applied to the model of a nest.
#pragma once

#include "ir/target.hpp"
#include "nests.hpp"

namespace hlsc::fuzz {

/// What one schedule leans toward.
struct Taste {
    Device device = Device::Cpu;
    bool is_reckless = false;   ///< some directives break the rules
    bool is_sparing = false;    ///< few loop directives, which leaves the compiler's analyses able to succeed
    bool likes_sliding = false; ///< storage outside the compute loop, and so few parallel loops
    bool likes_host = false;    ///< on cuda: loops on the host, around the kernels or in their place
    bool likes_warps = false;   ///< on cuda: lanes, and registers that they share
    bool likes_tiles = false;   ///< loops that step through tiles of whole vectors, and stages there
    size_t size_shift = 0;      ///< with the same random numbers, this changes only the factors
};

enum class Effort : uint8_t { Reshape, Touch, Whole };

void add_loop_directives(ModelNest& nest, Effort effort, const Surroundings& outside, const Taste& taste,
                         Random& random);

} // namespace hlsc::fuzz
