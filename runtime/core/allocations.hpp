// Allocations that the runtime gave to buffers, found by any address within them.
#pragma once

#include "core/call.hpp"

#include <optional>

namespace hlsrt {

struct Allocation {
    uint64_t base, bytes;
    uint64_t address; ///< the one that the buffer was given
    cuda::Gpu* gpu;   ///< null for host memory
};

/// Thread-safe.
class Allocations {
public:
    /// Returns false if memory ran out. Replaces any that it overlaps, whose memory went with a CUDA context.
    bool add(const Allocation& allocation);
    std::optional<Allocation> find(uint64_t address);
    void remove(uint64_t address);
    void clear();

private:
    void* tree_ = nullptr;
};

} // namespace hlsrt
