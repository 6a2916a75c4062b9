// The machine that code is compiled for.
#pragma once

#include "ir/type.hpp"

namespace hlsc {

enum class Device : uint8_t { Cpu, Cuda };
enum class Architecture : uint8_t { X86, AArch64 };

/// The compute capability from which a GPU has `cp.async`.
constexpr int first_with_async_copies = 80;

struct Target {
    Device device = Device::Cpu;
    std::string processor = "x86-64-v3";           ///< the host processor, as LLVM names it
    std::string features;                          ///< LLVM's feature list, where the name does not say it all
    int vector_bytes = 32;                         ///< of the host processor
    int compute_capability = 75;                   ///< the oldest GPU that the kernels must run on
    Architecture architecture = Architecture::X86; ///< of the host

    bool profiles = false, traces = false; ///< `-profile` and `-trace`
    bool has_line_table = false;           ///< `-g`

    /// An output this large is written around the caches. A smaller one may still be in them when its caller reads it.
    int64_t smallest_streamed_bytes = 8 << 20;

    /// Lets calls small enough to interpret take the paths of large ones.
    void scale_down() { smallest_streamed_bytes = 256; }

    /// Whether the host has masked loads and stores of adjacent elements, and of scattered ones.
    bool masks_runs_of(Type type) const { return vector_bytes == 64 || (vector_bytes == 32 && type.bytes() >= 4); }
    bool masks_gathers_of(Type type) const { return vector_bytes == 64 && type.bytes() >= 4; }

    /// What `lanes(T)` gives: a host vector, or on `cuda` the 16 bytes that a thread can move at once.
    int lanes(Type type) const { return (device == Device::Cuda ? 16 : vector_bytes) / type.bytes(); }
};

} // namespace hlsc
