// A module after loading: kernels as arrays of decoded instructions, with their device functions inlined.
#pragma once

#include "memory.hpp"
#include "type.hpp"

#include <array>
#include <map>
#include <string>
#include <vector>

namespace hlssim {

struct Instruction;
struct Warp;

inline constexpr int warp_size = 32;

/// A set of a warp's threads, one bit each.
using Lanes = uint32_t;

/// Names a row of a warp's register file, which has one value for each lane. Every operand is a row: a register, a
/// special register or a constant.
using RowId = uint32_t;
inline constexpr RowId sink_row = 0; ///< the destination `_`

/// Executes an instruction for some lanes of a warp.
using Handler = void (*)(const Instruction&, Warp&, Lanes);

/// What the scheduler does with an instruction.
enum class Flow : uint8_t {
    Next,
    Branch,
    Switch, ///< operand 0 picks from a jump table
    Exit,
    Collective, ///< waits for the lanes that the last operand names
    Barrier,    ///< waits for the block. If it has a handler, operand 1 is a vote.
};

/// How an instruction touches memory, for finding races.
enum class Access : uint8_t { Read, Write, ReadOnly, AtomicRead, AtomicWrite, AtomicUpdate };

constexpr bool reads(Access access) { return access != Access::Write && access != Access::AtomicWrite; }
constexpr bool writes(Access access) { return !reads(access) || access == Access::AtomicUpdate; }

struct SourceLine {
    uint32_t file = 0;
    uint32_t line = 0;
    uint32_t column = 0;
};

struct Instruction {
    Handler run = nullptr;
    Flow flow = Flow::Next;
    bool guard_negated = false;
    RowId guard = sink_row; ///< none
    uint32_t rank = 0;      ///< of the diverged parts of a warp, the one at the lowest rank runs first
    uint32_t target = 0;    ///< a branch's instruction, or a switch's table
    uint8_t operand_count = 0;
    std::array<RowId, 8> operands{}; ///< in the order written, but an address comes first

    Type type;
    Type source_type;    ///< of a conversion
    uint8_t variant = 0; ///< the handler's own choice among modifiers
    Rounding rounding = Rounding::Nearest;
    bool flush = false;    ///< .ftz
    bool saturate = false; ///< .sat
    bool relu = false;
    bool negated = false; ///< `!` on the predicate of a vote

    Space space = Space::Generic;
    Access access = Access::Read;
    bool asynchronous = false; ///< a cp.async, whose destination the fields around this describe
    bool textured = false;     ///< a tex
    uint8_t elements = 1;
    uint8_t address_bits = 64;
    uint16_t used_bytes = 0; ///< one bit for each byte of the access whose value matters
    int64_t offset = 0;

    SourceLine source;
    uint32_t ptx_line = 0;
    std::string_view text;

    int access_bytes() const { return type.bytes() * elements; }
};

/// The special registers. Those with three dimensions take three values in a row.
enum class Special : uint8_t {
    Tid = 0,
    Ntid = 3,
    Ctaid = 6,
    Nctaid = 9,
    LaneId = 12,
    WarpId,
    LaneMaskEq,
    LaneMaskLt,
    LaneMaskLe,
    LaneMaskGt,
    LaneMaskGe,
    DynamicSharedBytes,
};

/// A shared, local or param variable.
struct Variable {
    std::string_view name;
    Space space = Space::Shared;
    uint64_t address = 0;
    uint64_t size = 0;
    bool dynamic = false; ///< the launch gives its size
};

struct Dim3 {
    uint32_t x = 1, y = 1, z = 1;

    bool operator==(const Dim3&) const = default;
    uint64_t volume() const { return uint64_t{x} * y * z; }
    uint32_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    /// The point that is number `index`, counting with x fastest.
    Dim3 point(uint64_t index) const { return {uint32_t(index % x), uint32_t(index / x % y), uint32_t(index / x / y)}; }
};

std::string to_string(Dim3 point);

struct Kernel {
    static constexpr uint32_t max_instructions = 1 << 20;
    static constexpr uint32_t max_rows = 1 << 18;

    std::string_view name;
    std::vector<Instruction> code; ///< ends in an exit
    std::vector<std::vector<uint32_t>> jump_tables;

    RowId row_count = 1;
    std::map<Bits, RowId> constants;
    std::map<Special, RowId> specials;

    std::vector<Variable> variables; ///< the parameters come first
    uint32_t parameter_count = 0;
    uint64_t static_shared_bytes = 0;

    std::optional<Dim3> max_block;      ///< .maxntid
    std::optional<Dim3> required_block; ///< .reqntid
};

struct Module {
    std::string text; ///< every string_view points into this
    std::map<uint32_t, std::string> files;
    std::map<std::string_view, Kernel> kernels;
    std::vector<uint64_t> globals; ///< the addresses of its global and const variables

    std::string file_name(uint32_t file) const { return files.contains(file) ? files.at(file) : ""; }
};

inline constexpr uint64_t max_static_shared_bytes = 48 << 10;

/// Decodes `ptx` for a device of compute capability `sm`, such as 90, and allocates its variables in `memory`.
std::shared_ptr<Module> load_module(std::string ptx, int sm, DeviceMemory& memory);

/// Sets each instruction's rank, so that lanes which part at a branch meet again where their paths join.
void rank_instructions(Kernel& kernel);

} // namespace hlssim
