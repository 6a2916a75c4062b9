// The syntax tree. It keeps everything that was written, parentheses and comments included, and its text points into
// the source.
#pragma once

#include "support/source.hpp"

#include <deque>
#include <optional>
#include <variant>

namespace hlsc::ast {

struct Expr;
struct Statement;
using Exprs = std::vector<const Expr*>;

struct Name {
    std::string_view text;
    Span span;
};

/// What `let`, `const`, `func` and `for` declare: `a`, a family's member `a[i]`, or `(a, b)`.
struct Pattern {
    Span span;
    Name name;
    Exprs indices;
    std::vector<const Pattern*> parts; ///< of `(a, b)`, which has no name
};

/// `over x in a, y in b where c`. Either half may be missing.
struct Domain {
    struct Loop {
        Name name;
        const Expr* range = nullptr;
    };
    std::vector<Loop> loops;
    const Expr* where = nullptr;
};

/// One dimension of a buffer: `x`, `c: demanded` or `x = default_range`.
struct Dimension {
    Name name;
    const Expr* demanded = nullptr;
    const Expr* default_range = nullptr;
};

/// A parameter of an algorithm, a fn or a func. The grammar decides which parts each may have.
struct Parameter {
    Name name;
    const Expr* type = nullptr;
    const Expr* default_value = nullptr;
    const Expr* allowed = nullptr; ///< after `in`
    std::optional<std::vector<Dimension>> dimensions;
    bool gathers = false; ///< `...name`
    const Expr* like = nullptr;
    Span span; ///< of an algorithm's
};
using Parameters = std::vector<const Parameter*>;

struct Block {
    Span span;
    std::vector<const Statement*> statements;
};

/// `= value;` or a block.
struct Body {
    const Expr* value = nullptr;
    Block block;
};

/// A `fn`. A lambda has no name.
struct Function {
    Name name;
    Parameters parameters;
    Body body;
};

// clang-format off
enum class Operator : uint8_t {
    Negate, Not, Complement,
    Multiply, Divide, Remainder, Add, Subtract, ShiftLeft, ShiftRight, BitAnd, BitXor, BitOr,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
    And, Or,
};

struct Integer { std::string_view text; };
struct Real { std::string_view text; };
struct Boolean { bool value; };
struct TypeName { std::string_view text; };
struct Variable { std::string_view text; };
/// `innermost` is inside all the parentheses of `((a))`.
struct Group { const Expr* inner; const Expr* innermost; };
struct Tuple { Exprs items; };
struct Array { Exprs items; };
struct Spread { const Expr* inner; };
struct Comprehension { const Expr* item; const Pattern* pattern; const Expr* source; };
struct Unary { Operator op; Name symbol; const Expr* operand; };
struct Binary { Operator op; Name symbol; const Expr* left; const Expr* right; };
struct Conditional { const Expr* condition; const Expr* then; const Expr* otherwise; };
struct Range { const Expr* min; const Expr* end; bool inclusive; };
struct Call { const Expr* callee; Exprs arguments; };
struct Reduction { const Expr* callee; const Expr* body; Domain domain; };
struct Index { const Expr* base; const Expr* index; };
struct Member { const Expr* base; Name name; };
struct Lambda { const Function* function; };

struct Expr {
    Span span;
    std::variant<Integer, Real, Boolean, TypeName, Variable, Group, Tuple, Array, Spread, Comprehension, Unary, Binary,
                 Conditional, Range, Call, Reduction, Index, Member, Lambda> node;
};

/// A file's path, or the name of a standard module.
struct Import { std::string target; Span span; bool is_file; };
struct Extern { Name name; Parameters parameters; const Expr* result; };
struct Algorithm { Name name; Parameters inputs; Parameters outputs; Block block; };
/// A missing `for` or `as` has empty text.
struct Schedule { Name algorithm; Name target; Name label; Block block; };
struct Let { bool is_const; const Pattern* pattern; const Expr* type; const Expr* value; };
struct Func { const Pattern* pattern; Parameters variables; const Expr* type; Body body; };
/// `=` has no operator.
struct Assignment { std::optional<Operator> op; Name symbol; const Expr* target; const Expr* value; Domain domain; };
struct Update { const Expr* func; Domain domain; Block block; };
struct Require { const Expr* condition; std::string message; };
struct Return { const Expr* value; };
struct For { const Pattern* pattern; const Expr* source; Block block; };
/// `else if` is an `otherwise` that holds one If and has its span.
struct If { const Expr* condition; Block then; Block otherwise; };
struct Effect { const Expr* call; };

/// A statement, or an item of a file.
struct Statement {
    Span span;
    std::variant<Import, Extern, Algorithm, Schedule, Function, Let, Func, Assignment, Update, Require, Return, For, If,
                 Effect> node;
    bool approx = false;
};
// clang-format on

struct Comment {
    std::string_view text; ///< with its delimiters
    Span span;
    uint32_t next_token = 0; ///< the offset of the token that follows it
};

/// Owns a tree. After a syntax error it holds the statements that could be read.
struct File {
    std::vector<const Statement*> items;
    std::vector<Comment> comments;
    std::vector<Span> tokens; ///< the last is empty, and stands for the end of the file

    // Every node, in no useful order.
    std::deque<Expr> expressions;
    std::deque<Statement> statements;
    std::deque<Pattern> patterns;
    std::deque<Parameter> parameters;
    std::deque<Function> lambdas;

    /// The `///` lines just before `item`, without their slashes.
    std::string documentation(Span item) const;
};

const Expr& without_parentheses(const Expr& e);

} // namespace hlsc::ast
