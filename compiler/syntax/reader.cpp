// What the grammar's actions call: building nodes, and wording syntax errors.
#include "syntax/reader.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::grammar {
namespace {

bool is_comparison(ast::Operator op) { return op >= ast::Operator::Equal && op <= ast::Operator::GreaterEqual; }

template <class Items>
bool contains(const Items& items, std::string_view item) {
    return std::ranges::find(items, item) != std::end(items);
}

/// The tokens that may follow any expression, and so say nothing about what is missing.
constexpr std::string_view continuations[] = {"(", "[", ".",  "*",  "/", "%",  "+", "-",  "<<", ">>", "&",  "^",
                                              "|", "?", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "..", "..="};

std::string describe(const std::vector<std::string_view>& expected) {
    if (contains(expected, "import")) return "`algorithm`, `schedule`, `fn`, `const` or `import`";
    if (contains(expected, "let") && contains(expected, "}")) return "a statement or `}`";
    if (contains(expected, "an integer")) return "an expression";
    const bool after_expression = contains(expected, "+");
    std::vector<std::string> names;
    for (const std::string_view token : expected)
        if (!after_expression || !contains(continuations, token))
            names.push_back(token.find(' ') == std::string_view::npos ? fmt::format("`{}`", token)
                                                                      : std::string(token));
    std::string text;
    for (size_t i = 0; i < names.size(); ++i) text += (i == 0 ? "" : i + 1 < names.size() ? ", " : " or ") + names[i];
    return text;
}

} // namespace

Diagnostic& Reader::error(std::string_view code, Span span, std::string message) {
    ++errors_;
    return diagnostics_.error(code, {span}, std::move(message));
}

void Reader::unexpected(Span found, const std::vector<std::string_view>& expected) {
    const Span after_previous{file_, previous_.end, previous_.end};
    const std::string_view text = sources_.text(found);
    if (text.empty()) {
        // Skipping a bad statement may have swallowed a brace.
        if (errors_ == 0)
            error("syntax", after_previous, fmt::format("expected {}, but the file ends", describe(expected)));
        return;
    }
    if (contains(expected, ";") && sources_.line_of(found) != sources_.line_of(previous_)) {
        error("syntax", after_previous, "expected `;` at the end of this statement").edit(after_previous, ";");
        return;
    }
    constexpr size_t longest_quoted = 40;
    const std::string shown = text.size() > longest_quoted ? "this" : fmt::format("`{}`", text);
    Diagnostic& diagnostic =
        error("syntax", found, fmt::format("expected {}, but found {}", describe(expected), shown));
    const bool is_word = text.front() >= 'a' && text.front() <= 'z';
    if (is_word && contains(expected, "a name") && !contains(expected, "an integer"))
        diagnostic.fix(fmt::format("`{}` is reserved: choose another name", text));
    else if (contains(expected, "import") && (text == "let" || text == "func"))
        diagnostic.fix(fmt::format("`{}` belongs inside an algorithm or a fn", text));
}

std::string Reader::unquote(Span span) {
    const std::string_view quoted = sources_.text(span);
    std::string text;
    for (uint32_t i = 1; i + 1 < quoted.size(); ++i) {
        if (quoted[i] != '\\') {
            text += quoted[i];
        } else if (const size_t escape = std::string_view("\\\"nt").find(quoted[++i]);
                   escape != std::string_view::npos) {
            text += "\\\"\n\t"[escape];
        } else {
            error("syntax", {file_, span.begin + i - 1, span.begin + i + 1}, "unknown escape in a string")
                .fix(R"(the escapes are \\, \", \n and \t)");
            break;
        }
    }
    return text;
}

const ast::Expr* Reader::unary(ast::Operator op, Span symbol, const ast::Expr* operand) {
    return expression(join(symbol, operand->span), ast::Unary{op, name(symbol), operand});
}

const ast::Expr* Reader::binary(ast::Operator op, const ast::Expr* left, Span symbol, const ast::Expr* right) {
    const auto* before = std::get_if<ast::Binary>(&left->node);
    if (is_comparison(op) && before != nullptr && is_comparison(before->op))
        error("chained-comparison", symbol, "comparisons cannot be chained")
            .fix("join two of them with `&&`, as in `a < b && b < c`");
    return expression(join(left->span, right->span), ast::Binary{op, name(symbol), left, right});
}

ast::Parameters Reader::checked(ast::Parameters parameters) {
    for (const ast::Parameter* parameter : parameters)
        if (parameter->gathers && parameter != parameters.back())
            error("syntax", parameter->name.span, fmt::format("`...{}` must come last", parameter->name.text));
    return parameters;
}

} // namespace hlsc::grammar
