#include "decoder.hpp"

#include <algorithm>

namespace hlssim {
namespace {

/// Removes from `text` what stands before `separator`, and the separator.
std::string_view split_off(std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    return head;
}

std::optional<int> position_in(std::string_view choices, std::string_view word) {
    for (int position = 0; !choices.empty(); ++position)
        if (split_off(choices, ' ') == word) return position;
    return std::nullopt;
}

const Mnemonic* find_mnemonic(std::string_view name, bool has_float_type) {
    for (const auto table :
         {has_float_type ? float_mnemonics() : std::span<const Mnemonic>(), move_mnemonics(), memory_mnemonics(),
          integer_mnemonics(), bit_mnemonics(), control_mnemonics(), async_mnemonics(), texture_mnemonics()})
        if (const auto found = std::ranges::find(table, name, &Mnemonic::name); found != table.end()) return &*found;
    return nullptr;
}

} // namespace

Decoder::Decoder(std::string_view opcode, Tokens& tokens, Symbols& symbols, Instruction& instruction)
    : instruction(instruction), opcode_(opcode), mnemonic_(split_off(opcode, '.')), tokens_(tokens), symbols_(symbols) {
    while (!opcode.empty()) modifiers_.push_back(split_off(opcode, '.'));
}

void Decoder::decode() {
    const Mnemonic* mnemonic = find_mnemonic(mnemonic_, has_float_type());
    if (!mnemonic) refuse("unknown instruction");
    instruction.run = mnemonic->decode(*this);
    if (!modifiers_.empty()) refuse(fmt::format("unknown modifier .{}", modifiers_.front()));
}

void Decoder::refuse(std::string_view reason) const { tokens_.refuse("{}: {}", opcode_, reason); }

std::optional<int> Decoder::take_one_of(std::string_view choices) {
    for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
        if (const auto position = position_in(choices, *modifier)) {
            modifiers_.erase(modifier);
            return position;
        }
    }
    return std::nullopt;
}

int Decoder::require_one_of(std::string_view choices) {
    const auto position = take_one_of(choices);
    if (!position) refuse(fmt::format("needs one of the modifiers {}", choices));
    return *position;
}

Type Decoder::take_type(std::string_view choices) {
    const auto found =
        std::ranges::find_if(modifiers_, [](std::string_view name) { return type_named(name).has_value(); });
    if (found == modifiers_.end() || !position_in(choices, *found))
        refuse(fmt::format("needs one of the types {}", choices));
    const Type type = *type_named(*found);
    modifiers_.erase(found);
    return type;
}

bool Decoder::has_float_type() const {
    return std::ranges::any_of(modifiers_,
                               [](std::string_view name) { return type_named(name).value_or(Type{}).is_float(); });
}

void Decoder::require_target(int sm) const {
    if (symbols_.target() < sm)
        refuse(fmt::format("needs sm_{} or later, and the module's .target is sm_{}", sm, symbols_.target()));
}

void Decoder::start_operand() {
    if (needs_comma_) tokens_.expect(",");
    needs_comma_ = true;
}

void Decoder::append(RowId row) {
    if (instruction.operand_count == instruction.operands.size()) refuse("too many operands");
    instruction.operands[instruction.operand_count++] = row;
}

Register Decoder::read_register(Type type, Width width) {
    const std::string_view name = tokens_.word();
    const auto found = symbols_.find_register(name, tokens_);
    if (!found) refuse(fmt::format("{} is not a register", name));
    if (width == Width::Exact ? found->bits != type.width() : found->bits < type.width())
        refuse(fmt::format("{} has {} bits, and this operand needs {}", name, found->bits, type.width()));
    return *found;
}

void Decoder::destination(Type type, Width width) {
    start_operand();
    append(tokens_.accept("_") ? sink_row : read_register(type, width).row);
}

void Decoder::second_destination() {
    if (!tokens_.accept("|")) return sink();
    needs_comma_ = false;
    destination(types::pred);
}

void Decoder::source(Type type, Width width) {
    start_operand();
    if (tokens_.at_number()) return constant(tokens_.literal(type));
    if (tokens_.accept("WARP_SZ")) return constant(warp_size);
    if (!symbols_.find_register(tokens_.peek(), tokens_)) {
        const uint64_t address = symbols_.address_of(tokens_.word(), tokens_);
        return constant(address + tokens_.displacement());
    }
    const RowId row = read_register(type, width).row;
    symbols_.note_read(row);
    append(row);
}

void Decoder::operands(Type type, int sources) {
    instruction.type = type;
    destination(type);
    for (int i = 0; i < sources; ++i) source(type);
}

void Decoder::vote() {
    start_operand();
    instruction.negated = tokens_.accept("!");
    needs_comma_ = false;
    source(types::pred);
}

int Decoder::vector(bool is_destination, Type element, Width width) {
    start_operand();
    tokens_.expect("{");
    needs_comma_ = false;
    int count = 0;
    do {
        if (is_destination)
            destination(element, width);
        else
            source(element, width);
        ++count;
    } while (!tokens_.accept("}"));
    return count;
}

int Decoder::vector_ahead() const {
    Tokens ahead = tokens_;
    if (needs_comma_) ahead.accept(",");
    if (!ahead.accept("{")) return 0;
    int count = 1;
    while (!ahead.accept("}")) count += ahead.next() == ",";
    return count;
}

void Decoder::address() {
    start_operand();
    tokens_.expect("[");
    if (const auto base = symbols_.find_register(tokens_.peek(), tokens_)) {
        append(read_register(types::b32, Width::AtLeast).row);
        symbols_.note_read(base->row);
        instruction.address_bits = base->bits;
    } else {
        constant(tokens_.at_number() ? tokens_.literal(types::b64) : symbols_.address_of(tokens_.word(), tokens_));
    }
    instruction.offset = tokens_.displacement();
    tokens_.expect("]");
    const auto last = instruction.operands.begin() + instruction.operand_count - 1;
    std::rotate(instruction.operands.begin(), last, last + 1);
}

int Decoder::texture_address(Type coordinate) {
    start_operand();
    tokens_.expect("[");
    needs_comma_ = false;
    source(types::b64);
    const int count = vector(false, coordinate, Width::Exact);
    tokens_.expect("]");
    return count;
}

void Decoder::carry() { append(symbols_.carry(tokens_)); }

void Decoder::constant(Bits value) { append(symbols_.constant(value, tokens_)); }

uint64_t Decoder::integer(uint64_t limit) {
    start_operand();
    return tokens_.integer(limit);
}

void Decoder::label() {
    start_operand();
    symbols_.jump_to(tokens_.word(), tokens_);
}

void Decoder::jump_table() {
    start_operand();
    instruction.target = symbols_.jump_table(tokens_.word(), tokens_);
}

} // namespace hlssim
