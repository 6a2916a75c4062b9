// Declarations, and what their names mean within one kernel.
#pragma once

#include "program.hpp"
#include "tokens.hpp"

#include <unordered_map>

namespace hlssim {

/// A variable as written.
struct Declaration {
    std::string_view name;
    Space space = Space::Global;
    Type type;
    uint64_t alignment = 1;
    uint64_t size = 0;    ///< 0 for `name[]`
    uint64_t address = 0; ///< of a global or const variable
};

/// Reads what follows the state space: `.align 4 .b8 name[16]`.
Declaration parse_declaration(Tokens& tokens, Space space);

/// Reads a directive such as `.b32`.
Type parse_type(Tokens& tokens);

struct Function {
    std::string_view name;
    std::vector<Declaration> results;
    std::vector<Declaration> parameters;
    Tokens body; ///< at its `{`
};

/// What a module declares outside its functions' bodies.
struct ModuleScope {
    int target = 0; ///< 80 for sm_80
    std::unordered_map<std::string_view, Declaration> variables;
    std::unordered_map<std::string_view, Function> functions;
};

struct Register {
    RowId row = sink_row;
    int bits = 0;
};

/// The nested scopes of a kernel under construction. Rows and addresses are given out on first use.
class Symbols {
public:
    Symbols(const ModuleScope& module, Kernel& kernel) : module_(module), kernel_(kernel) {}

    int target() const { return module_.target; }

    /// Opens a `{ }`. The scope of a function hides those of its caller.
    void open_scope(bool is_function, const Tokens& at);
    /// Closes it, and points the jumps to its labels at them.
    void close_scope(const Tokens& at);

    /// Declares `name`, or if `count` is given, `name0` and those after it.
    void declare_registers(std::string_view name, std::optional<uint64_t> count, Type type, const Tokens& at);
    void declare_variable(const Declaration& declaration, const Tokens& at);
    /// Makes `name` stand for a variable of the caller.
    void bind(std::string_view name, uint64_t address, const Tokens& at);
    /// Declares a label at the next instruction.
    void declare_label(std::string_view name, const Tokens& at);
    void declare_jump_table(std::string_view name, const std::vector<std::string_view>& labels, const Tokens& at);

    std::optional<Register> find_register(std::string_view name, const Tokens& at);
    /// The address of a variable, within its own state space.
    uint64_t address_of(std::string_view name, const Tokens& at);
    uint32_t jump_table(std::string_view name, const Tokens& at);
    /// Makes the next instruction jump to `label`.
    void jump_to(std::string_view label, const Tokens& at);

    RowId constant(Bits value, const Tokens& at);
    /// The row of the carry flag.
    RowId carry(const Tokens& at);

    /// Notes that some instruction reads `row`.
    void note_read(RowId row) { read_[row] = true; }
    bool is_read(RowId row) const { return read_[row]; }

private:
    struct Symbol {
        enum class Kind : uint8_t { Register, Variable, Label, JumpTable } kind;
        uint64_t value = 0; ///< a row (the sink until used), an address, an instruction or a table
        int bits = 0;
    };
    struct RegisterRange {
        uint64_t count;
        int bits;
    };
    /// An instruction's target, or an entry of a jump table, that waits for its label.
    struct Jump {
        std::string_view label;
        uint32_t ptx_line;
        uint32_t index;
        std::optional<uint32_t> table;
    };
    struct Scope {
        bool is_function = false;
        std::unordered_map<std::string_view, Symbol> symbols;
        std::unordered_map<std::string_view, RegisterRange> ranges;
        std::vector<Jump> jumps;
    };

    void declare(std::string_view name, Symbol symbol, const Tokens& at);
    Symbol* find(std::string_view name);
    RowId new_row(const Tokens& at);
    uint64_t place(const Declaration& declaration, const Tokens& at);

    const ModuleScope& module_;
    Kernel& kernel_;
    std::vector<Scope> scopes_;
    std::unordered_map<const char*, uint64_t> placed_; ///< addresses, by where the declared name stands in the text
    std::vector<bool> read_ = {false};
    uint64_t local_bytes_ = 0;
    RowId carry_ = sink_row;
};

/// Decodes the body of `entry` into `kernel`.
void decode_kernel(const ModuleScope& module, const Function& entry, Kernel& kernel);

} // namespace hlssim
