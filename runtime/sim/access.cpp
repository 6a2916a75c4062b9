// Checks each access to memory: its space, bounds and alignment, races, and whether what it reads was ever written.
#include "launch.hpp"

#include <algorithm>
#include <cstring>

namespace hlssim {
namespace {

/// How long a launch runs on after an uninitialized read, in search of the race behind it.
constexpr uint64_t steps_to_find_a_race = 1 << 24;

constexpr uint8_t all_initialized[16] = {255, 255, 255, 255, 255, 255, 255, 255,
                                         255, 255, 255, 255, 255, 255, 255, 255};

/// The same request for only byte number `byte` of each access.
Request one_byte_of(const Request& whole, int byte) {
    Request request = whole;
    request.size_log = 0;
    for_each_lane(request.lanes, [&](int lane) { request.offsets[lane] += byte; });
    return request;
}

std::string place_of(const Region& region, const Request& request, int lane) {
    return region.describe(region.base + request.offsets[lane]);
}

const char* to_string(Access access) {
    constexpr const char* names[] = {"read", "write", "read-only load", "atomic read", "atomic write", "atomic update"};
    return names[int(access)];
}

std::string role_of(const Instruction& instruction) {
    if (instruction.textured) return "texture fetch by";
    return fmt::format("{} by", instruction.asynchronous ? "asynchronous copy" : to_string(instruction.access));
}

/// Whether an address in `space` may name a variable that is in `actual`.
bool may_name(Space space, Space actual) {
    if (actual == Space::Argument) return space == Space::Param || space == Space::Local;
    return space == actual || (space == Space::Generic && (actual == Space::Global || actual == Space::Const));
}

} // namespace

Pointers Launch::access(const Instruction& instruction, Warp& warp, Lanes lanes) {
    const int bytes = instruction.access_bytes();
    const Row& bases = warp.operand(instruction, 0);
    const auto address_of = [&bases, offset = instruction.offset, mask = low_mask(instruction.address_bits)](int lane) {
        return (bases[lane] + offset) & mask;
    };
    Request request;
    request.access = instruction.access;
    request.size_log = std::countr_zero(unsigned(bytes));
    request.pc = pc_of(instruction);
    request.first_thread = warp.first_thread;
    Pointers pointers;
    // Nearly always, all the lanes are in one region and this runs once.
    for (; lanes != 0; lanes &= ~request.lanes) {
        const int first = std::countr_zero(lanes);
        View& cached = views_[request.pc];
        if (address_of(first) - cached.base >= cached.starts)
            cached = view_at(instruction, address_of(first), warp.first_thread + first);
        const View view = cached;
        const Region& region = view.target->region;
        uint8_t* const data = region.data + warp.first_thread * view.thread_stride;
        Lanes elsewhere = 0;
        for_each_lane(lanes, [&](int lane) {
            const uint64_t offset = request.offsets[lane] = address_of(lane) - view.base;
            if (offset >= view.starts)
                elsewhere |= Lanes{1} << lane;
            else if (((offset + view.base) & (bytes - 1)) != 0)
                misaligned(region, request, lane);
            else
                pointers[lane] = data + lane * view.thread_stride + offset;
        });
        request.lanes = lanes & ~elsewhere;
        request.base = region.base;
        if (region.space == Space::Param || region.space == Space::Const) continue; // initialized, and never written

        if (instruction.used_bytes == low_mask(bytes))
            check(view, request);
        else
            for_each_lane(instruction.used_bytes, [&](int byte) { check(view, one_byte_of(request, byte)); });
        if (region.space == Space::Global) count_global_request(counts_[request.pc], request);
        if (region.space == Space::Shared) count_shared_request(counts_[request.pc], request);
    }
    return pointers;
}

const Texture& Launch::find_texture(const Instruction& instruction, uint64_t handle, uint32_t thread) const {
    const auto found = textures_.find(handle);
    if (found == textures_.end())
        fault(Status::IllegalAddress, fmt::format("{:#x} is not a texture object, or was destroyed", handle),
              instruction, thread);
    return found->second;
}

const uint8_t* Launch::access_texels(const Instruction& instruction, const Warp& warp, Lanes lanes,
                                     const Texture& texture, const std::array<Taps, warp_size>& taps) {
    const Region* region = memory_.near(texture.first);
    if (!region || !region->ready)
        fault(Status::IllegalAddress, "illegal fetch from a texture at " + memory_.describe(texture.first), instruction,
              warp.first_thread + std::countr_zero(lanes));
    const View view{.target = &device_targets_.try_emplace(region, *region).first->second};
    const uint64_t start = texture.first - region->base;
    Request request{.access = instruction.access,
                    .size_log = std::countr_zero(unsigned(texture.sampler.texel_bytes())),
                    .pc = pc_of(instruction),
                    .first_thread = warp.first_thread,
                    .base = region->base};
    for (size_t i = 0; i < std::tuple_size_v<Taps>; ++i) {
        request.lanes = 0;
        for_each_lane(lanes, [&](int lane) {
            request.lanes |= Lanes(taps[lane][i].weight != 0) << lane;
            request.offsets[lane] = start + texture.offset_of(taps[lane][i]);
        });
        check(view, request);
    }
    counts_[request.pc][HLS_SIM_TEXTURE_FETCHES] += std::popcount(lanes);
    return region->data + start;
}

void Launch::check(const View& view, const Request& request) {
    if (!is_private(view.target->region.space))
        if (const auto conflict = view.target->history.record(request, clock_))
            race(view.target->region, request, *conflict);
    switch (request.size_log) {
    case 0: return track_initialization<1>(view, request);
    case 1: return track_initialization<2>(view, request);
    case 2: return track_initialization<4>(view, request);
    case 3: return track_initialization<8>(view, request);
    default: return track_initialization<16>(view, request);
    }
}

template <int Bytes>
void Launch::track_initialization(const View& view, const Request& request) {
    const Region& region = view.target->region;
    const uint64_t stride = view.thread_stride;
    uint8_t* const first = region.initialized + request.first_thread * stride;
    const auto flags = [&](int lane) { return first + lane * stride + request.offsets[lane]; };
    if (!reads(request.access))
        return for_each_lane(request.lanes, [&](int lane) { std::memset(flags(lane), 0xff, Bytes); });
    // An atomic on a narrow element takes the word around it, and puts back whatever else it finds there.
    const bool is_atomic = request.access == Access::AtomicRead || request.access == Access::AtomicUpdate;
    for_each_lane(request.lanes, [&](int lane) {
        if (is_atomic && Bytes == 4 && std::memchr(flags(lane), 0xff, Bytes) != nullptr) return;
        if (std::memcmp(flags(lane), all_initialized, Bytes) != 0) note_uninitialized(region, request, lane);
    });
}

/// Finds the region that holds the access at `address`, or fails.
Launch::View Launch::view_at(const Instruction& instruction, uint64_t address, uint32_t thread) {
    Space space = instruction.space;
    uint64_t window = 0;
    if (space == Space::Generic && variable_space::is_in_a_window(address) &&
        variable_space::space_of_window(address) <= Space::Param) {
        space = variable_space::space_of_window(address);
        window = variable_space::window(space);
    }
    const bool in_variable = space == Space::Shared || space == Space::Local || space == Space::Param;
    Target* target = nullptr;
    if (in_variable) {
        const uint64_t index = variable_space::index(address - window);
        if (index < variable_targets_.size()) target = &variable_targets_[index];
    } else if (const Region* region = memory_.near(address); region && region->ready) {
        target = &device_targets_.try_emplace(region, *region).first->second;
    }

    const auto refuse = [&](std::string_view problem) {
        const std::string place = target        ? target->region.describe(address - window)
                                  : in_variable ? fmt::format("{:#x}, which is in no variable", address)
                                                : memory_.describe(address);
        fault(Status::IllegalAddress,
              fmt::format("{} {} {} of {} bytes at {}", problem, to_string(space), to_string(instruction.access),
                          instruction.access_bytes(), place),
              instruction, thread);
    };
    if (!target || !may_name(space, target->region.space)) refuse("illegal");
    const Region& region = target->region;
    const uint64_t extent = std::bit_width(instruction.used_bytes);
    if (!region.contains(address - window, extent)) refuse("out-of-bounds");
    if (writes(instruction.access) && (region.space == Space::Const || region.space == Space::Param)) refuse("illegal");
    return {.target = target,
            .base = region.base + window,
            .starts = region.size - extent + 1,
            .thread_stride = is_private(region.space) ? region.size : 0};
}

void Launch::misaligned(const Region& region, const Request& request, int lane) const {
    fault(Status::MisalignedAddress,
          fmt::format("misaligned {} of {} bytes at {}", to_string(request.access), 1 << request.size_log,
                      place_of(region, request, lane)),
          kernel_.code[request.pc], request.first_thread + lane);
}

void Launch::note_uninitialized(const Region& region, const Request& request, int lane) {
    if (uninitialized_read_) return;
    uninitialized_read_ = {Status::LaunchFailed,
                           heading("uninitialized read at " + place_of(region, request, lane)) +
                               describe("in", kernel_.code[request.pc], block_, request.first_thread + lane)};
    steps_left_ = std::min(steps_left_, steps_to_find_a_race);
}

void Launch::race(const Region& region, const Request& request, Conflict conflict) {
    const auto [lane, earlier] = conflict;
    const Instruction& first = kernel_.code[earlier.pc()];
    const Instruction& second = kernel_.code[request.pc];
    const uint64_t first_block = clock_.block_at(earlier.time());
    const char* cause = "no barrier separates the two accesses";
    if (first.asynchronous) cause = "no barrier comes after the wait for the copy";
    if (earlier.time() == Stamp::in_flight) cause = "the copy is in flight until its own thread waits for its group";
    if (first_block != block_) cause = "nothing orders the blocks of a launch";
    if (first.access == Access::ReadOnly || second.access == Access::ReadOnly)
        cause = "a kernel must not write what it reads with ld.global.nc";
    if (first.textured || second.textured) cause = "a kernel must not write what it reads through a texture";
    uninitialized_read_.reset();
    fail(Status::LaunchFailed, "{}{}{}",
         heading(
             fmt::format("{} memory race at {}: {}", to_string(region.space), place_of(region, request, lane), cause)),
         describe(role_of(first), first, first_block, earlier.thread()),
         describe(role_of(second), second, block_, request.first_thread + lane));
}

} // namespace hlssim
