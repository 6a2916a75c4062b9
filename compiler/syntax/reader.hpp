// The state that the lexer and the parser share while they read one file.
#pragma once

#include "support/diagnostics.hpp"
#include "syntax/ast.hpp"

namespace hlsc::grammar {

class Reader {
public:
    Reader(uint32_t file, const Sources& sources, Diagnostics& diagnostics, ast::File& tree, size_t earlier_tokens)
        : tree(tree), file_(file), sources_(sources), diagnostics_(diagnostics), start_(sources[file].text.c_str()),
          cursor_(start_), earlier_tokens_(earlier_tokens) {}

    /// The offset of the first byte that is NUL or not UTF-8. The rest of the lexer needs this to be the text's end.
    size_t valid_length() const;
    /// The kind of the next token. Tokens carry no value: their text is found from their span.
    /// `pending` counts the tokens and phrases that the parser holds, which grows with nesting.
    int next_token(Span& span, size_t pending);

    ast::Name name(Span span) const { return {sources_.text(span), span}; }
    /// What a string literal stands for.
    std::string unquote(Span span);
    Diagnostic& error(std::string_view code, Span span, std::string message);
    /// Reports that the token at `found` is none of `expected`, which are the grammar's names for tokens.
    void unexpected(Span found, const std::vector<std::string_view>& expected);

    template <class Node>
    const ast::Expr* expression(Span span, Node node) {
        return &tree.expressions.emplace_back(ast::Expr{span, std::move(node)});
    }
    template <class Node>
    ast::Statement* statement(Span span, Node node) {
        return &tree.statements.emplace_back(ast::Statement{span, std::move(node)});
    }
    ast::Pattern* pattern(ast::Pattern node) { return &tree.patterns.emplace_back(std::move(node)); }
    ast::Parameter* parameter(ast::Parameter node) { return &tree.parameters.emplace_back(std::move(node)); }
    const ast::Expr* group(Span span, const ast::Expr* inner) {
        return expression(span, ast::Group{inner, &ast::without_parentheses(*inner)});
    }
    const ast::Expr* unary(ast::Operator op, Span symbol, const ast::Expr* operand);
    const ast::Expr* binary(ast::Operator op, const ast::Expr* left, Span symbol, const ast::Expr* right);
    /// Reports a `...name` that is not the last parameter.
    ast::Parameters checked(ast::Parameters parameters);

    ast::File& tree;

private:
    int scan();
    /// Reports a limit that the current token passes, and says whether there is one.
    bool passes_limit(size_t pending);
    int malformed(std::string message, std::string remedy, int kind);
    Span token() const {
        return {file_, static_cast<uint32_t>(token_ - start_), static_cast<uint32_t>(cursor_ - start_)};
    }

    uint32_t file_;
    const Sources& sources_;
    Diagnostics& diagnostics_;
    const char* start_;
    const char* cursor_;
    const char* token_ = nullptr;
    size_t earlier_tokens_;
    Span previous_, current_;
    int errors_ = 0;
};

} // namespace hlsc::grammar
