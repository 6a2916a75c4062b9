// Follows each cp.async from its start to its wait. The bytes move at once, but their write is stamped as in flight, so
// the race checker lets nothing touch them until the wait gives it a time.
#include "launch.hpp"

#include <algorithm>
#include <cstring>

namespace hlssim {

void Launch::start_copies(const Instruction& instruction, Warp& warp, Lanes lanes) {
    const uint32_t bytes = instruction.access_bytes();
    const Pointers to = access(instruction, warp, lanes);
    Request reading{.access = Access::Read, .size_log = std::countr_zero(bytes)};
    uint64_t unread_bytes = 0;
    for_each_lane(lanes, [&](int lane) {
        const auto operand = [&](int index) { return warp.operand(instruction, index)[lane]; };
        const uint32_t thread = warp.first_thread + lane;
        const uint64_t destination = (operand(0) + instruction.offset) & low_mask(instruction.address_bits);
        Target& target = variable_targets_[variable_space::index(destination)];
        ThreadCopies& copies = copies_of(thread);
        Copy copy{.pc = pc_of(instruction),
                  .source_bytes = uint32_t(operand(3)),
                  .group = copies.groups,
                  .destination = &target,
                  .destination_offset = destination - target.region.base};
        find_source(copy, reading.offsets[lane] = operand(1) + operand(2), thread);
        std::memset(to[lane], 0, bytes);
        if (copy.source) {
            check_source(copy, thread);
            std::memcpy(to[lane], copy.source->region.data + copy.source_offset, copy.source_bytes);
            reading.lanes |= Lanes{1} << lane;
            unread_bytes += bytes - copy.source_bytes;
        }
        stamp_destination(copy, thread, Stamp::in_flight);
        copies.in_flight.push_back(copy);
    });
    if (reading.lanes == 0) return;
    LineCounts& counts = counts_[pc_of(instruction)];
    count_global_request(counts, reading);
    counts[HLS_SIM_GLOBAL_BYTES_READ] -= unread_bytes;
}

void Launch::wait_for_copies(uint32_t thread, uint64_t pending) {
    auto& [in_flight, groups] = copies_of(thread);
    auto copy = in_flight.begin();
    for (; copy != in_flight.end() && copy->group + pending < groups; ++copy) {
        stamp_destination(*copy, thread, clock_.now());
        if (!copy->source) continue;
        // The hardware may read as late as this.
        check_source(*copy, thread);
        const Region& source = copy->source->region;
        if (std::memcmp(source.data + copy->source_offset, copy->destination->region.data + copy->destination_offset,
                        copy->source_bytes) != 0)
            fault(Status::LaunchFailed,
                  "the source of a copy in flight was changed, at " +
                      source.describe(source.base + copy->source_offset),
                  kernel_.code[copy->pc], thread);
    }
    in_flight.erase(in_flight.begin(), copy);
}

/// Ends the copies that a block leaves in flight, so that the next block does not find them.
void Launch::abandon_copies() {
    for (uint32_t thread = 0; thread < copies_.size(); ++thread) {
        for (const Copy& copy : copies_[thread].in_flight) stamp_destination(copy, thread, clock_.now());
        copies_[thread].in_flight.clear();
    }
}

Launch::ThreadCopies& Launch::copies_of(uint32_t thread) {
    if (copies_.empty()) copies_.resize(block_threads());
    return copies_[thread];
}

/// Checks the size, alignment and bounds of what `copy` reads at `address`, and notes where that is.
void Launch::find_source(Copy& copy, uint64_t address, uint32_t thread) {
    Instruction load = kernel_.code[copy.pc];
    const uint32_t bytes = load.access_bytes();
    if (copy.source_bytes > bytes)
        fault(Status::LaunchFailed, fmt::format("a source size of {} in a copy of {} bytes", copy.source_bytes, bytes),
              load, thread);
    if (address % bytes != 0)
        fault(Status::MisalignedAddress,
              fmt::format("misaligned read of {} bytes at {}", bytes, memory_.describe(address)), load, thread);
    if (copy.source_bytes == 0) return;
    load.space = Space::Global;
    load.access = Access::Read;
    load.used_bytes = low_mask(int(copy.source_bytes));
    const View view = view_at(load, address, thread);
    copy.source = view.target;
    copy.source_offset = address - view.base;
}

void Launch::check_source(const Copy& copy, uint32_t thread) {
    // A request's size is a power of two, so a source of another size takes several.
    Request request{.access = Access::Read, .pc = copy.pc, .first_thread = thread, .lanes = 1};
    for (uint32_t done = 0; done < copy.source_bytes; done += 1 << request.size_log) {
        request.size_log = std::countr_zero(std::bit_floor(copy.source_bytes - done));
        request.offsets[0] = copy.source_offset + done;
        check({.target = copy.source}, request);
    }
}

void Launch::stamp_destination(const Copy& copy, uint32_t thread, uint32_t time) {
    copy.destination->history.restamp_write(copy.destination_offset, kernel_.code[copy.pc].access_bytes(),
                                            {time, thread, copy.pc});
}

} // namespace hlssim
