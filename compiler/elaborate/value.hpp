// What an expression evaluates to at compile time. A Value is cheap to copy: its larger parts live in the Context.
#pragma once

#include "ir/directive.hpp"
#include "syntax/ast.hpp"

#include <map>
#include <variant>

namespace hlsc::elaboration {

struct Builtin;
struct Family;
struct Global;
struct List;
struct RangeValue;
struct Scope;
struct Varying;

using Exact = __int128;

/// A number that has not met a type yet.
struct Untyped {
    Exact integer = 0;
    double real = 0;
    const Varying* varying = nullptr; ///< null for a constant
    bool is_float = false;
    bool inexact = false; ///< an integer that comes from a division with a remainder
};

/// What a fn without `return` gives.
struct Nothing {};

/// Stands for a declaration that failed. Using it fails silently, so that one mistake gives one error.
struct Poison {};

struct Closure {
    const ast::Function* function;
    Scope* scope;
    uint32_t horizon; ///< the serial number of the last binding that it sees
};

/// An `extern fn`.
struct Foreign {
    const ast::Extern* declaration;
    Scope* scope;
};

/// An undeclared name that a schedule passed to a fn.
struct Loop {
    std::string_view name;
    Span span;
    const Scope* scope;
};

/// Poison, Family and Global occur only in bindings: evaluating a name never gives them.
using Value = std::variant<Nothing, Expr, Untyped, Type, FuncRef, Closure, Foreign, Loop, const Builtin*, const List*,
                           const RangeValue*, Poison, Family*, Global*>;

/// A value, and where it was written.
struct Operand {
    Value value;
    Span span;
};
using Operands = std::span<const Operand>;

/// An array or a tuple.
struct List {
    std::vector<Value> items;
    bool is_tuple = false;
    int64_t first = 0; ///< the index of items[0], which is not 0 only for a family

    // These count nested lists too.
    size_t size = 0;
    size_t depth = 1;
    bool is_constant = true;
    bool holds_funcs = false;
};

struct RangeValue {
    Operand min, end; ///< scalars
    bool inclusive = false;
    bool reversed = false;
    Expr extent, stride; ///< only of a buffer's dimension
};

/// The members that `name[i]` has declared so far. With several indices, a member is a Family itself.
struct Family {
    std::map<int64_t, Operand> members;
};

/// A top-level `const`, which is evaluated when it is first needed.
struct Global {
    const ast::Let* declaration;
    Scope* scope;
    bool in_progress = false;
    std::optional<Value> value;
};

/// The alternative that is a pointer to T, or null.
template <class T>
T* pointer_to(const Value& value) {
    T* const* found = std::get_if<T*>(&value);
    return found != nullptr ? *found : nullptr;
}

inline const List* list_in(const Value& value) { return pointer_to<const List>(value); }
inline bool is_scalar(const Value& value) {
    return std::holds_alternative<Expr>(value) || std::holds_alternative<Untyped>(value);
}

/// Whether a `const` may hold it.
bool is_compile_time(const Value& value);

/// The value of an integer that is known at compile time, typed or not.
std::optional<Exact> exact_value(const Value& value);
std::optional<bool> truth_value(const Value& value);

/// "a u8", "an array of 3", and so on.
std::string describe(const Value& value);
std::string describe(Type type);
/// "1 argument", "2 arguments".
std::string counted(size_t count, std::string_view noun);
/// "a, b, c".
std::string listed(const std::vector<std::string>& items);

} // namespace hlsc::elaboration
