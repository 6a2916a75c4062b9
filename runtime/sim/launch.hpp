// One run of a kernel. launch.cpp schedules its threads, access.cpp checks their use of memory, and copies.cpp follows
// their asynchronous copies.
#pragma once

#include "counts.hpp"
#include "error.hpp"
#include "history.hpp"
#include "sampler.hpp"

namespace hlssim {

inline constexpr uint64_t default_step_limit = uint64_t{1} << 32;

struct LaunchRequest {
    std::shared_ptr<const Module> module;
    const Kernel* kernel = nullptr;
    Dim3 grid;
    Dim3 block;
    uint32_t dynamic_shared_bytes = 0;
    std::vector<uint8_t> parameters; ///< their values, with no padding
    uint64_t step_limit = default_step_limit;
};

/// A texture object.
struct Texture {
    uint64_t offset_of(Tap tap) const { return tap.y * pitch + uint64_t(tap.x) * sampler.texel_bytes(); }

    uint64_t first; ///< the address of texel (0, 0)
    uint64_t pitch;
    Sampler sampler;
};

/// By handle.
using Textures = std::map<uintptr_t, Texture>;

/// Where each lane's bytes are on the host.
using Pointers = std::array<uint8_t*, warp_size>;

class Launch {
public:
    Launch(const LaunchRequest& request, DeviceMemory& memory, const Textures& textures);

    /// Runs every block, and adds to `counts`. Throws the first fault.
    void run(Counts& counts);

    /// Checks, records and counts the access that `instruction` makes at its address operand.
    Pointers access(const Instruction& instruction, Warp& warp, Lanes lanes);

    const Texture& find_texture(const Instruction& instruction, uint64_t handle, uint32_t thread) const;
    /// Checks, records and counts a fetch of each lane's taps. Returns where texel (0, 0) is on the host.
    const uint8_t* access_texels(const Instruction& instruction, const Warp& warp, Lanes lanes, const Texture& texture,
                                 const std::array<Taps, warp_size>& taps);

    /// Starts each lane's cp.async. The operands are the destination, the source, its displacement and its size.
    void start_copies(const Instruction& instruction, Warp& warp, Lanes lanes);
    void commit_copies(uint32_t thread) { ++copies_of(thread).groups; }
    /// Completes all but the latest `pending` of the groups that `thread` has committed.
    void wait_for_copies(uint32_t thread, uint64_t pending);

    [[noreturn]] void fault(Status status, std::string_view headline, const Instruction& instruction,
                            uint32_t thread) const;

    Clock& clock() { return clock_; }
    uint32_t block_threads() const { return request_.block.volume(); }
    /// How many threads voted true at the barrier that is opening.
    uint32_t votes() const { return votes_; }

private:
    /// A region, with what this launch has done to it.
    struct Target {
        explicit Target(const Region& region) : region(region), history(region.space == Space::Shared) {}

        const Region& region;
        History history;
    };

    /// A region as an instruction addresses it.
    struct View {
        Target* target = nullptr;
        uint64_t base = 0;
        uint64_t starts = 0; ///< how many addresses from `base` an access may start at
        uint64_t thread_stride = 0;
    };

    /// One thread's cp.async, from its start until the wait that covers it.
    struct Copy {
        uint32_t pc = 0;
        uint32_t source_bytes = 0; ///< the rest is zeros
        uint64_t group = 0;
        Target* source = nullptr; ///< null if it reads nothing
        uint64_t source_offset = 0;
        Target* destination = nullptr;
        uint64_t destination_offset = 0;
    };

    struct ThreadCopies {
        std::vector<Copy> in_flight; ///< oldest first
        uint64_t groups = 0;         ///< how many it has committed
    };

    void run_block();
    void start_warp(Warp& warp);
    Bits special(Special which, uint32_t thread) const;
    void run_warp(Warp& warp);
    void follow(Warp& warp, Path path);
    void divert(Warp& warp, uint32_t pc, Lanes lanes);
    void jump_through_table(Warp& warp, const Instruction& instruction, Lanes lanes);
    void run_collective(Warp& warp, uint32_t pc, Lanes lanes);
    bool open_barrier();
    [[noreturn]] void divergent_barrier(uint32_t pc, uint32_t thread) const;

    View view_at(const Instruction& instruction, uint64_t address, uint32_t thread);
    void check(const View& view, const Request& request);
    template <int Bytes>
    void track_initialization(const View& view, const Request& request);
    void note_uninitialized(const Region& region, const Request& request, int lane);
    [[noreturn]] void misaligned(const Region& region, const Request& request, int lane) const;
    [[noreturn]] void race(const Region& region, const Request& request, Conflict conflict);

    ThreadCopies& copies_of(uint32_t thread);
    void find_source(Copy& copy, uint64_t address, uint32_t thread);
    void check_source(const Copy& copy, uint32_t thread);
    void stamp_destination(const Copy& copy, uint32_t thread, uint32_t time);
    void abandon_copies();

    uint32_t pc_of(const Instruction& instruction) const { return &instruction - kernel_.code.data(); }
    /// The first line of a report.
    std::string heading(std::string_view headline) const;
    /// The lines of a report that say who was where.
    std::string describe(std::string_view role, const Instruction& instruction, uint64_t block, uint32_t thread) const;

    const LaunchRequest& request_;
    const Kernel& kernel_;
    DeviceMemory& memory_;
    const Textures& textures_;

    std::vector<Region> variables_;
    std::vector<Target> variable_targets_;
    std::unordered_map<const Region*, Target> device_targets_;
    Clock clock_;

    uint64_t block_ = 0;
    std::vector<Warp> warps_;
    std::vector<std::vector<Row>> spare_registers_; ///< of finished warps, with the constants still in place
    std::vector<Dim3> thread_ids_;
    std::vector<ThreadCopies> copies_; ///< by thread; empty until the kernel uses one
    uint32_t votes_ = 0;
    uint64_t steps_left_ = 0;

    /// A read of uninitialized memory is often the first sign of a race, which makes the better report. So the launch
    /// runs on for a while, and fails with this only if it finds no race.
    std::optional<Error> uninitialized_read_;

    // By instruction.
    std::vector<LineCounts> counts_;
    std::vector<View> views_; ///< the region that it used last
};

} // namespace hlssim
