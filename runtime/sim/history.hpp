// Finds races: remembers who touched each byte during a launch, and knows which accesses a barrier separates.
//
// Blocks run one after another, and a block's warps take turns between barriers. A race is found from the order that
// the program guarantees, never from the order in which the simulator happened to run it.
#pragma once

#include "warp.hpp"

namespace hlssim {

/// One access: when, by which thread of the block, and at which instruction.
class Stamp {
public:
    /// The time of an asynchronous copy's write until its wait. It comes before nothing.
    static constexpr uint32_t in_flight = UINT32_MAX;

    Stamp() = default;
    Stamp(uint32_t time, uint32_t thread, uint32_t pc) : bits_(uint64_t{time} << 32 | pc << thread_bits | thread) {}

    uint32_t time() const { return bits_ >> 32; } ///< 0 for no access
    uint32_t thread() const { return bits_ & low_mask(thread_bits); }
    uint32_t pc() const { return uint32_t(bits_) >> thread_bits; }

private:
    static constexpr int thread_bits = 10;
    uint64_t bits_ = 0;
};

struct Conflict {
    int lane;
    Stamp earlier;
};

/// Time within a launch. It advances when a block starts and at each barrier.
class Clock {
public:
    void start_block();
    void pass_barrier() { phase_start_ = tick(); }
    uint32_t tick();
    /// Records that `thread` has just met those `lanes` of its warp at a warp barrier.
    void meet(uint32_t thread, Lanes lanes);

    uint32_t now() const { return now_; }
    uint32_t block_start() const { return block_start_; }
    /// The number of the block that was running at `time`.
    uint64_t block_at(uint32_t time) const;

    /// Whether `earlier` is sure to come before what `thread` does now.
    bool precedes(Stamp earlier, uint32_t thread) const {
        if (earlier.time() < block_start_) return false;
        return earlier.time() < phase_start_ || (earlier.thread() == thread && earlier.time() != Stamp::in_flight) ||
               (!met_.empty() && has_met(earlier, thread));
    }

private:
    bool has_met(Stamp earlier, uint32_t thread) const;

    uint32_t now_ = 0;
    uint32_t block_start_ = 0;
    uint32_t phase_start_ = 0;
    std::vector<uint32_t> block_starts_;
    std::vector<std::array<uint32_t, warp_size>> met_; ///< when each thread last met each lane of its warp
};

/// The accesses to one region.
class History {
public:
    /// For shared memory, `per_block` says that each block starts afresh.
    explicit History(bool per_block) : per_block_(per_block) {}

    /// Records a request, up to its first conflict with an earlier access.
    std::optional<Conflict> record(const Request& request, const Clock& clock);
    /// Gives another stamp to the write that was last recorded at these bytes.
    void restamp_write(uint64_t offset, int bytes, Stamp stamp);

private:
    static constexpr int kind_count = 5; ///< of Access, where an atomic update counts as an atomic write

    /// A cell is as wide as the narrowest access that its page has seen.
    struct Page {
        int cell_bits = 0;
        unsigned kinds = 0; ///< those that have cells
        std::array<std::vector<Stamp>, kind_count> cells;
    };

    template <Access Kind>
    std::optional<Conflict> record_as(const Request& request, const Clock& clock);
    /// The page, with cells of `kind` that are no wider than the access.
    Page& prepare(uint64_t number, int kind, int size_log);
    static void split_cells(Page& page, int cell_bits);

    bool per_block_;
    std::vector<std::unique_ptr<Page>> pages_;
};

} // namespace hlssim
