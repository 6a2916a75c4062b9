// Decodes one instruction. Each family of instructions has a file `ops_*.cpp` with a table of its mnemonics.
#pragma once

#include "symbols.hpp"

#include <span>

namespace hlssim {

/// Hands an instruction's modifiers and operands to the function that knows its mnemonic. Whatever that function leaves
/// untaken fails the load. A list of choices is one string, with spaces between them.
class Decoder {
public:
    Decoder(std::string_view opcode, Tokens& tokens, Symbols& symbols, Instruction& instruction);

    void decode();

    /// Takes `modifier` if it is there.
    bool take(std::string_view modifier) { return take_one_of(modifier).has_value(); }
    /// Takes the first modifier that is among `choices`, and gives its position in them.
    std::optional<int> take_one_of(std::string_view choices);
    int require_one_of(std::string_view choices);
    /// Takes the first modifier that names a type.
    Type take_type(std::string_view choices);
    /// Whether some modifier is a float type.
    bool has_float_type() const;
    /// Refuses a module whose .target is older than `sm`.
    void require_target(int sm) const;

    /// Whether a register must be as wide as the type. Those of ld, st and cvt may be wider.
    enum class Width : uint8_t { Exact, AtLeast };

    // Each of these reads operands and appends their rows to the instruction.
    void destination(Type type, Width width = Width::Exact);
    /// The `|p` that may follow a destination. Without it, appends the sink.
    void second_destination();
    void source(Type type, Width width = Width::Exact);
    /// A destination and `sources` sources, all of one type.
    void operands(Type type, int sources);
    /// A predicate, perhaps after `!`.
    void vote();
    /// `{a, b}`, and gives the number of elements.
    int vector(bool is_destination, Type element, Width width);
    /// The number of elements if the next operand is a vector, else 0.
    int vector_ahead() const;
    /// `[base+offset]`, which becomes operand 0.
    void address();
    /// `[texture, {x, y}]`, and gives the number of coordinates.
    int texture_address(Type coordinate);
    // These append an operand that is not written.
    void sink() { append(sink_row); }
    void carry();
    void constant(Bits value);

    /// An integer that is no operand row.
    uint64_t integer(uint64_t limit);
    void label();
    void jump_table();
    /// Whether another operand follows.
    bool has_more() const { return tokens_.peek() == ","; }

    [[noreturn]] void refuse(std::string_view reason) const;

    Instruction& instruction;

private:
    void start_operand();
    void append(RowId row);
    Register read_register(Type type, Width width);

    std::string_view opcode_;
    std::string_view mnemonic_;
    std::vector<std::string_view> modifiers_;
    Tokens& tokens_;
    Symbols& symbols_;
    bool needs_comma_ = false;
};

struct Mnemonic {
    std::string_view name;
    /// Reads the modifiers and operands, and gives the handler, if the instruction needs one.
    Handler (*decode)(Decoder&);
};

std::span<const Mnemonic> integer_mnemonics();
std::span<const Mnemonic> bit_mnemonics();
std::span<const Mnemonic> float_mnemonics(); ///< for instructions with a float type; the first choice for those
std::span<const Mnemonic> move_mnemonics();
std::span<const Mnemonic> memory_mnemonics();
std::span<const Mnemonic> async_mnemonics();
std::span<const Mnemonic> texture_mnemonics();
std::span<const Mnemonic> control_mnemonics();

bool is_compare_and_swap(const Instruction& instruction);

} // namespace hlssim
