// Names, and what they stand for.
#pragma once

#include "elaborate/value.hpp"

namespace hlsc::elaboration {

class Context;

struct Binding {
    Value value;
    Span span;
    uint32_t serial = 0;       ///< counts declarations in blocks; 0 at the top level, where order does not matter
    bool is_for_index = false; ///< of a `for` statement
    std::optional<Span> rival; ///< another import declares the name too
};

struct Scope {
    Scope* parent = nullptr;
    /// Of the bindings outside this scope, it sees those up to this serial number: a fn sees what came before it.
    uint32_t horizon = UINT32_MAX;
    /// It is the body of an algorithm, fn, func or schedule, and so owns the families that are declared within it.
    bool is_body = false;
    uint16_t depth = 0; ///< the scopes around it, which finding a name may have to search
    std::map<std::string_view, Binding> names;

    const Binding* find(std::string_view name) const;
    Scope& body();
    /// Its own bindings, in the order in which they were declared.
    std::vector<std::pair<std::string_view, const Binding*>> in_order() const;
};

/// Fails if `scope` has the name already.
Binding& declare(Context& cx, Scope& scope, const ast::Name& name, const Value& value);

/// Declares `name[i][j]` in the body that encloses `scope`.
void declare_member(Context& cx, Scope& scope, const ast::Name& name, std::span<const int64_t> indices,
                    const Operand& member);

/// Fails with the likeliest reason why `name` is not declared.
[[noreturn]] void unknown_name(Context& cx, const Scope& scope, const ast::Name& name);

} // namespace hlsc::elaboration
