// cp.async and its groups. Launch keeps the copies that are in flight.
#include "decoder.hpp"
#include "launch.hpp"

namespace hlssim {
namespace {

void run_copy(Op op, Warp& warp, Lanes lanes) { warp.launch->start_copies(op, warp, lanes); }

void run_commit(Op, Warp& warp, Lanes lanes) {
    for_each_lane(lanes, [&](int lane) { warp.launch->commit_copies(warp.first_thread + lane); });
}

void run_wait(Op op, Warp& warp, Lanes lanes) {
    const Row& pending = warp.operand(op, 0);
    for_each_lane(lanes, [&](int lane) { warp.launch->wait_for_copies(warp.first_thread + lane, pending[lane]); });
}

void run_wait_all(Op op, Warp& warp, Lanes lanes) {
    run_commit(op, warp, lanes);
    run_wait(op, warp, lanes);
}

/// Reads both addresses. An instruction has fields for one, so the source's displacement becomes an operand.
void read_addresses(Decoder& d) {
    Instruction& op = d.instruction;
    d.address();
    const int64_t offset = op.offset;
    const uint8_t address_bits = std::exchange(op.address_bits, 64);
    d.address();
    std::swap(op.operands[0], op.operands[1]);
    if (std::exchange(op.address_bits, address_bits) != 64) d.refuse("the source address needs 64 bits");
    d.constant(std::exchange(op.offset, offset));
}

Handler copy(Decoder& d) {
    Instruction& op = d.instruction;
    const bool skips_l1 = d.require_one_of("ca cg") == 1;
    d.require_one_of("shared shared::cta");
    d.require_one_of("global");
    read_addresses(d);
    const uint64_t bytes = d.integer(UINT32_MAX);
    if (bytes != 4 && bytes != 8 && bytes != 16) d.refuse("a copy has 4, 8 or 16 bytes");
    if (skips_l1 && bytes != 16) d.refuse(".cg copies 16 bytes");
    if (d.has_more())
        d.source(types::b32);
    else
        d.constant(bytes);
    op.space = Space::Shared;
    op.access = Access::Write;
    op.asynchronous = true;
    op.type = types::b32;
    op.elements = bytes / 4;
    op.used_bytes = low_mask(op.access_bytes());
    return run_copy;
}

Handler copy_or_group(Decoder& d) {
    d.require_one_of("async");
    d.require_target(80);
    if (d.take("commit_group")) return run_commit;
    if (d.take("wait_group")) {
        d.constant(d.integer(UINT32_MAX));
        return run_wait;
    }
    if (d.take("wait_all")) {
        d.constant(0);
        return run_wait_all;
    }
    return copy(d);
}

constexpr Mnemonic table[] = {{"cp", copy_or_group}};

} // namespace

std::span<const Mnemonic> async_mnemonics() { return table; }

} // namespace hlssim
