// Loads, stores and atomics. Launch::access does all the checking.
#include "decoder.hpp"
#include "launch.hpp"

#include <cstring>

namespace hlssim {
namespace {

using Width = Decoder::Width;

constexpr std::string_view scopes = "cta gpu sys";

void read_space(Decoder& d, bool writes) {
    using enum Space;
    constexpr Space spaces[] = {Global, Shared, Shared, Local, Param, Const};
    const auto found =
        d.take_one_of(writes ? "global shared shared::cta local param" : "global shared shared::cta local param const");
    d.instruction.space = found ? spaces[*found] : Generic;
}

/// Reads what ld and st have in common. Says whether the access is of a kind that may meet an atomic without a race.
bool read_modifiers(Decoder& d, bool writes) {
    Instruction& op = d.instruction;
    read_space(d, writes);
    if (const auto vector = d.take_one_of("v2 v4")) op.elements = 2 << *vector;
    op.type = d.take_type("b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64");
    if (op.access_bytes() > 16) d.refuse("an access has at most 16 bytes");
    op.used_bytes = low_mask(op.access_bytes());
    d.take_one_of(writes ? "wb cg cs wt" : "ca cg cs lu cv"); // caches change no result
    if (!d.take_one_of(writes ? "relaxed release" : "relaxed acquire")) return d.take("volatile");
    d.require_one_of(scopes);
    return true;
}

void read_data(Decoder& d, bool is_destination) {
    const Instruction& op = d.instruction;
    if (op.elements > 1) {
        if (d.vector(is_destination, op.type, Width::AtLeast) != op.elements)
            d.refuse("the vector has the wrong length");
    } else if (is_destination) {
        d.destination(op.type, Width::AtLeast);
    } else {
        d.source(op.type, Width::AtLeast);
    }
}

template <class T>
void run_load(Op op, Warp& warp, Lanes lanes) {
    const Pointers from = warp.launch->access(op, warp, lanes);
    for (int i = 0; i < op.elements; ++i) {
        Row& row = warp.operand(op, 1 + i);
        for_each_lane(lanes, [&](int lane) {
            T value;
            std::memcpy(&value, from[lane] + i * sizeof(T), sizeof(T));
            row[lane] = Bits(value);
        });
    }
}

template <class T>
void run_store(Op op, Warp& warp, Lanes lanes) {
    const Pointers to = warp.launch->access(op, warp, lanes);
    for (int i = 0; i < op.elements; ++i) {
        const Row& row = warp.operand(op, 1 + i);
        for_each_lane(lanes, [&](int lane) { std::memcpy(to[lane] + i * sizeof(T), &row[lane], sizeof(T)); });
    }
}

Handler load(Decoder& d) {
    Instruction& op = d.instruction;
    if (read_modifiers(d, false))
        op.access = Access::AtomicRead;
    else if (op.space == Space::Global && d.take("nc"))
        op.access = Access::ReadOnly;
    read_data(d, true);
    d.address();
    constexpr Handler zero_extending[] = {run_load<uint8_t>, run_load<uint16_t>, run_load<uint32_t>,
                                          run_load<uint64_t>};
    constexpr Handler sign_extending[] = {run_load<int8_t>, run_load<int16_t>, run_load<int32_t>, run_load<uint64_t>};
    return (op.type.is_signed() ? sign_extending : zero_extending)[std::countr_zero(unsigned(op.type.bytes()))];
}

Handler store(Decoder& d) {
    d.instruction.access = read_modifiers(d, true) ? Access::AtomicWrite : Access::Write;
    d.address();
    read_data(d, false);
    constexpr Handler handlers[] = {run_store<uint8_t>, run_store<uint16_t>, run_store<uint32_t>, run_store<uint64_t>};
    return handlers[std::countr_zero(unsigned(d.instruction.type.bytes()))];
}

enum class Update : uint8_t { And, Or, Xor, Exchange, Swap, Add, Increment, Decrement, Min, Max };

Bits add_floats(Type type, Bits a, Bits b, bool flush) {
    const auto flushed = [&](Bits bits) { return flush ? flush_subnormal(type, bits) : bits; };
    Bits packed = 0;
    for (int at = 0; at < type.width(); at += type.bits)
        packed |= flushed(from_double(type, to_double(type, flushed(a >> at)) + to_double(type, flushed(b >> at))))
                  << at;
    return packed;
}

Bits updated(Op op, Bits old, Bits b, Bits c, bool is_global) {
    if (op.type.is_float()) return add_floats(op.type, old, b, is_global && op.type == types::f32);
    old = extend(op.type, old);
    b = extend(op.type, b);
    const bool less = op.type.is_signed() ? int64_t(old) < int64_t(b) : old < b;
    switch (Update(op.variant)) {
    case Update::And: return old & b;
    case Update::Or: return old | b;
    case Update::Xor: return old ^ b;
    case Update::Exchange: return b;
    case Update::Swap: return old == b ? c : old;
    case Update::Add: return old + b;
    case Update::Increment: return old >= b ? 0 : old + 1;
    case Update::Decrement: return old == 0 || old > b ? b : old - 1;
    case Update::Min: return less ? old : b;
    default: return less ? b : old;
    }
}

/// Operands: the address, the old value, b, c.
void run_atomic(Op op, Warp& warp, Lanes lanes) {
    const Pointers at = warp.launch->access(op, warp, lanes);
    for_each_lane(lanes, [&](int lane) {
        const bool is_global = DeviceMemory::is_device_address(warp.operand(op, 0)[lane]) && op.space != Space::Shared;
        Bits old = 0;
        std::memcpy(&old, at[lane], op.type.bytes());
        const Bits value = updated(op, old, warp.operand(op, 2)[lane], warp.operand(op, 3)[lane], is_global);
        std::memcpy(at[lane], &value, op.type.bytes());
        warp.operand(op, 1)[lane] = old;
    });
}

Handler atomic(Decoder& d, bool has_result) {
    constexpr std::string_view choices[] = {"b32 b64",
                                            "b32 b64",
                                            "b32 b64",
                                            "b32 b64",
                                            "b16 b32 b64",
                                            "u32 s32 u64 f32 f64 f16 f16x2 bf16 bf16x2",
                                            "u32",
                                            "u32",
                                            "u32 s32 u64 s64",
                                            "u32 s32 u64 s64"};
    Instruction& op = d.instruction;
    read_space(d, true);
    if (op.space == Space::Local || op.space == Space::Param) d.refuse("an atomic needs global or shared memory");
    d.take_one_of("relaxed acquire release acq_rel");
    d.take_one_of(scopes);
    op.access = Access::AtomicUpdate;
    op.variant = d.require_one_of("and or xor exch cas add inc dec min max");
    op.type = d.take_type(choices[op.variant]);
    op.used_bytes = low_mask(op.access_bytes());
    if (op.type.is_float() && op.type.bits == 16) d.require_one_of("noftz");
    if (has_result)
        d.destination(op.type);
    else
        d.sink();
    d.address();
    d.source(op.type);
    if (Update(op.variant) == Update::Swap) d.source(op.type);
    return run_atomic;
}

/// Memory is always coherent here. A fence orders nothing for the race checker, which trusts only barriers.
void run_fence(Op, Warp&, Lanes) {}

Handler fence(Decoder& d) {
    d.take_one_of("sc acq_rel");
    d.require_one_of(scopes);
    return run_fence;
}

Handler memory_barrier(Decoder& d) {
    d.require_one_of("cta gl sys");
    return run_fence;
}

/// It touches nothing, whatever its address.
Handler prefetch(Decoder& d) {
    d.require_one_of("global");
    d.require_one_of("L1 L2");
    d.address();
    return run_fence;
}

constexpr Mnemonic table[] = {
    {"ld", load},
    {"st", store},
    {"atom", [](Decoder& d) { return atomic(d, true); }},
    {"red", [](Decoder& d) { return atomic(d, false); }},
    {"fence", fence},
    {"membar", memory_barrier},
    {"prefetch", prefetch},
};

} // namespace

std::span<const Mnemonic> memory_mnemonics() { return table; }

bool is_compare_and_swap(const Instruction& instruction) {
    return instruction.run == run_atomic && Update(instruction.variant) == Update::Swap;
}

} // namespace hlssim
