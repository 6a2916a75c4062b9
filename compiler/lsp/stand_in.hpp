// Compiling a schedule with another directive in place of the one that is being typed, to learn what it applies to.
#pragma once

#include "lsp/analysis.hpp"
#include "lsp/cursor.hpp"

namespace hlsc::lsp {

struct StandIn {
    /// One for each time that it is evaluated, as in a `for`.
    struct Instance {
        size_t at; ///< its number among the directives
        FuncRef subject;
        std::optional<FuncRef> first; ///< the func in its first argument, if that has been typed
    };

    std::unique_ptr<Analysis> analysis; ///< which owns the rest
    const Algorithm* algorithm;
    Target target;
    std::vector<Instance> instances;

    bool is_in_fn() const { return !algorithm->program.schedule.directives[instances[0].at].origin.calls.empty(); }
};

/// Nothing if no algorithm evaluates the call. Other statements that are in error are left out.
std::optional<StandIn> compile_stand_in(const Workspace& workspace, const std::string& path, const Cursor& cursor,
                                        const Cursor::Call& call, const DirectiveSyntax& syntax);

} // namespace hlsc::lsp
