// What each name refers to, as far as the syntax tells. This covers the code that no algorithm evaluates.
#pragma once

#include "elaborate/modules.hpp"

namespace hlsc::lsp {

struct Declaration {
    enum class Kind : uint8_t { Algorithm, Fn, Extern, Func, Const, Let, Port, Dimension, Parameter, Variable };

    Kind kind;
    ast::Name name;
    Span whole;   ///< its statement, or the like
    Span heading; ///< what to quote of that
    std::string documentation;
};

struct Names {
    std::map<Span, Declaration> declarations; ///< by the spans of their names, as is the rest
    /// Also from a declaration that must have the same name as an earlier one, as an output's func must.
    std::map<Span, Span> uses;
    std::set<Span> directives, undeclared;
    std::set<Span> loops, members;                  ///< which only evaluation can resolve
    std::map<Span, std::vector<Span>> alternatives; ///< the bare names in a `choose`, by the first

    struct Reach {
        Span where;
        const Declaration* declaration;
    };
    std::vector<Reach> reaches; ///< in the main file. A later one hides an earlier one.
};

Names resolve_names(const elaboration::Modules& modules, const Sources& sources);

/// Null if there is none of that name.
const DirectiveSyntax* directive_named(std::string_view name);

} // namespace hlsc::lsp
