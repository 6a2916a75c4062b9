// Decodes a kernel's body, inlining the device functions that it calls.
#include "decoder.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace hlssim {
namespace {

/// Bounds the work of inlining, which can grow exponentially.
constexpr uint64_t max_statements = 4 * uint64_t{Kernel::max_instructions};

/// Stands where a device function ends. No label in the text can have this name.
constexpr std::string_view return_label = "<return>";

class KernelBuilder {
public:
    KernelBuilder(const ModuleScope& module, Kernel& kernel)
        : module_(module), kernel_(kernel), symbols_(module, kernel) {}

    void build(const Function& entry) {
        Tokens tokens = entry.body;
        symbols_.open_scope(true, tokens);
        for (const Declaration& parameter : entry.parameters) symbols_.declare_variable(parameter, tokens);
        kernel_.parameter_count = entry.parameters.size();
        parse_block(tokens);
        kernel_.code.push_back({.flow = Flow::Exit, .source = source_, .ptx_line = tokens.line(), .text = "}"});
        symbols_.close_scope(tokens);
        excuse_unused_elements();
        excuse_first_guesses();
        rank_instructions(kernel_);
    }

private:
    void parse_block(Tokens& tokens) {
        tokens.expect("{");
        symbols_.open_scope(false, tokens);
        while (!tokens.accept("}")) {
            if (++statements_ > max_statements || kernel_.code.size() >= Kernel::max_instructions)
                tokens.refuse("{} is too long: the limit is {} instructions", kernel_.name, Kernel::max_instructions);
            if (tokens.peek() == "{")
                parse_block(tokens);
            else if (tokens.peek().starts_with('.'))
                parse_directive(tokens);
            else
                parse_statement(tokens);
        }
        symbols_.close_scope(tokens);
    }

    void parse_directive(Tokens& tokens) {
        if (tokens.accept(".loc")) return parse_location(tokens);
        if (tokens.accept(".reg"))
            parse_registers(tokens);
        else if (tokens.accept(".shared"))
            symbols_.declare_variable(parse_declaration(tokens, Space::Shared), tokens);
        else if (tokens.accept(".local"))
            symbols_.declare_variable(parse_declaration(tokens, Space::Local), tokens);
        else if (tokens.accept(".param"))
            symbols_.declare_variable(parse_declaration(tokens, Space::Argument), tokens);
        else if (tokens.accept(".pragma"))
            parse_pragma(tokens);
        else
            tokens.expected("an instruction or a declaration");
        tokens.expect(";");
    }

    void parse_location(Tokens& tokens) {
        source_ = {uint32_t(tokens.integer()), uint32_t(tokens.integer()), uint32_t(tokens.integer())};
        while (tokens.accept(",")) {
            if (tokens.accept("function_name")) {
                tokens.word();
                tokens.displacement();
            } else {
                tokens.expect("inlined_at");
                for (int i = 0; i < 3; ++i) tokens.integer();
            }
        }
    }

    void parse_registers(Tokens& tokens) {
        const Type type = parse_type(tokens);
        do {
            const std::string_view name = tokens.word();
            std::optional<uint64_t> count;
            if (tokens.accept("<")) {
                count = tokens.integer();
                tokens.expect(">");
            }
            symbols_.declare_registers(name, count, type, tokens);
        } while (tokens.accept(","));
    }

    void parse_pragma(Tokens& tokens) {
        constexpr std::string_view mask_prefix = "used_bytes_mask ";
        const std::string pragma = tokens.string();
        if (pragma.starts_with(mask_prefix))
            used_bytes_ = Tokens(std::string_view(pragma).substr(mask_prefix.size())).integer();
        else if (pragma != "nounroll")
            tokens.refuse("unknown pragma \"{}\"", pragma);
    }

    void parse_statement(Tokens& tokens) {
        Instruction instruction{.source = source_, .ptx_line = tokens.line()};
        const auto* start = tokens.peek().begin();
        if (tokens.accept("@")) {
            instruction.guard_negated = tokens.accept("!");
            const auto guard = symbols_.find_register(tokens.word(), tokens);
            if (!guard || guard->bits != 1) tokens.refuse("a guard must be a predicate register");
            instruction.guard = guard->row;
        }
        const std::string_view opcode = tokens.word();
        if (instruction.guard == sink_row) {
            if (tokens.accept(":")) return parse_label(opcode, tokens);
            if (opcode == "call" || opcode == "call.uni") return inline_call(tokens);
        }
        if (opcode == "ret" && !calls_.empty()) {
            instruction.flow = Flow::Branch;
            symbols_.jump_to(return_label, tokens);
        } else {
            Decoder(opcode, tokens, symbols_, instruction).decode();
        }
        if (const uint16_t used = std::exchange(used_bytes_, 0) & instruction.used_bytes;
            used && instruction.access != Access::Write)
            instruction.used_bytes = used;
        instruction.text = {start, tokens.peek().begin()};
        tokens.expect(";");
        kernel_.code.push_back(instruction);
    }

    void parse_label(std::string_view name, Tokens& tokens) {
        if (!tokens.accept(".branchtargets")) return symbols_.declare_label(name, tokens);
        std::vector<std::string_view> labels;
        do labels.push_back(tokens.word());
        while (tokens.accept(","));
        symbols_.declare_jump_table(name, labels, tokens);
        tokens.expect(";");
    }

    /// The addresses of the .param variables in `(a, b)`.
    std::vector<uint64_t> parse_arguments(Tokens& tokens) {
        std::vector<uint64_t> addresses;
        tokens.expect("(");
        while (!tokens.accept(")")) {
            if (!addresses.empty()) tokens.expect(",");
            addresses.push_back(symbols_.address_of(tokens.word(), tokens));
        }
        return addresses;
    }

    void inline_call(Tokens& tokens) {
        std::vector<uint64_t> results, arguments;
        if (tokens.peek() == "(") {
            results = parse_arguments(tokens);
            tokens.expect(",");
        }
        const std::string_view name = tokens.word();
        if (tokens.accept(",")) arguments = parse_arguments(tokens);
        const auto found = module_.functions.find(name);
        if (found == module_.functions.end()) tokens.refuse("the function {} is not defined in this module", name);
        const Function& callee = found->second;
        if (results.size() != callee.results.size() || arguments.size() != callee.parameters.size())
            tokens.refuse("this call does not match the parameters of {}", name);
        if (std::ranges::count(calls_, name))
            tokens.refuse("{} is recursive, and the simulator has no call stack", name);

        const SourceLine caller = source_;
        Tokens body = callee.body;
        calls_.push_back(name);
        symbols_.open_scope(true, tokens);
        for (size_t i = 0; i < results.size(); ++i) symbols_.bind(callee.results[i].name, results[i], tokens);
        for (size_t i = 0; i < arguments.size(); ++i) symbols_.bind(callee.parameters[i].name, arguments[i], tokens);
        parse_block(body);
        symbols_.declare_label(return_label, body);
        symbols_.close_scope(body);
        calls_.pop_back();
        source_ = caller;
        tokens.expect(";");
    }

    /// LLVM widens three aligned loads to a vector of four. The element that nothing reads may lie anywhere.
    void excuse_unused_elements() {
        for (Instruction& load : kernel_.code) {
            if (load.access != Access::Read && load.access != Access::ReadOnly) continue;
            Bits used = 0;
            for (int i = 0; i < load.elements; ++i)
                if (symbols_.is_read(load.operands[1 + i]))
                    used |= low_mask(load.type.bytes()) << i * load.type.bytes();
            if (load.used_bytes & used) load.used_bytes &= used;
        }
    }

    /// LLVM starts a compare-and-swap loop with a plain load of its address. That is only a guess, and no race.
    void excuse_first_guesses() {
        std::set<std::pair<RowId, int64_t>> swapped;
        for (const Instruction& instruction : kernel_.code)
            if (is_compare_and_swap(instruction)) swapped.emplace(instruction.operands[0], instruction.offset);
        for (Instruction& load : kernel_.code)
            if (load.used_bytes && load.access == Access::Read && swapped.contains({load.operands[0], load.offset}))
                load.access = Access::AtomicRead;
    }

    const ModuleScope& module_;
    Kernel& kernel_;
    Symbols symbols_;
    std::vector<std::string_view> calls_; ///< the functions being inlined
    SourceLine source_;
    uint32_t used_bytes_ = 0; ///< from a pragma, for the next instruction
    uint64_t statements_ = 0;
};

} // namespace

void decode_kernel(const ModuleScope& module, const Function& entry, Kernel& kernel) {
    KernelBuilder(module, kernel).build(entry);
}

} // namespace hlssim
