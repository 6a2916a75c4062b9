// Mutations for the `parser` target. Most changes to bytes end at a syntax error, so these change whole words,
// operators and lines, which leaves a program for elaboration to look at.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

using Pieces = std::vector<std::string_view>;

// clang-format off
constexpr std::string_view operands[] = {
    "0", "(-1)", "64", "2147483647", "(-2147483648)", "18446744073709551615", "(1 << 126)", "(-1 << 126)", "(-0.0)",
    "1e308", "(0.0 / 0)", "(1.0 / 0)", "true", "bool", "i8", "u64", "f16", "bf16", "[]", "[1, 2]", "(1, 0.5)", "(0..0)",
    "(-2..=2)", "(fn(t) => t)", "lowest(i64)", "highest(u64)", "reverse", "sum", "argmax", "select", "type_of",
};
constexpr std::string_view operators[] = {"+", "-", "*", "/", "%", "<<", ">>", "&", "^", "|", "==", "<", "&&", ".."};
// clang-format on

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }
bool in_operator(unsigned char c) { return std::string_view("+-*/%<>&^|").find(c) != std::string_view::npos; }
bool in_line(unsigned char c) { return c != '\n'; }

/// The longest runs of characters that pass `belongs`, outside `//` comments.
Pieces runs_of(std::string_view text, bool (*belongs)(unsigned char)) {
    Pieces runs;
    while (!text.empty()) {
        const bool is_comment = text.starts_with("//");
        const size_t length = std::ranges::find_if_not(text, is_comment ? in_line : belongs) - text.begin();
        if (length > 0 && !is_comment) runs.push_back(text.substr(0, length));
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return runs;
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
    std::minstd_rand random(seed);
    const auto any_of = [&](const auto& pieces) { return pieces[random() % std::size(pieces)]; };
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    constexpr bool (*kinds[])(unsigned char) = {in_word, in_word, in_word, in_operator, in_line};
    const auto kind = any_of(kinds);
    const Pieces pieces = runs_of(text, kind);
    if (pieces.empty() || random() % 4 == 0) return LLVMFuzzerMutate(data, size, most);

    const std::string_view old = any_of(pieces);
    std::string_view replacement = any_of(pieces);
    if (random() % 2 == 0) replacement = kind == in_word ? any_of(operands) : kind == in_line ? "" : any_of(operators);
    const std::string result = std::string(text).replace(old.data() - text.data(), old.size(), replacement);
    return result.copy(reinterpret_cast<char*>(data), most);
}
