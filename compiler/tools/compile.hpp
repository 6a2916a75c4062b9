// The compiler's stages in order, from source text to lowered pipelines.
#pragma once

#include "elaborate/elaborate.hpp"
#include "lower/lower.hpp"

namespace hlsc {

struct Algorithm {
    Program program;
    Bounds bounds;
    std::shared_ptr<const Extended> extended; ///< with the funcs that the schedule adds
    std::vector<Directive> directives;        ///< the written ones and the automatic ones
    std::shared_ptr<const Lowered> lowered;

    std::map<FuncId, std::string> reasons;    ///< for the automatic schedule's choices
    std::string refusal;                      ///< of its first attempt, if it had to make a plain one
    std::shared_ptr<const Program> completed; ///< what `extended` refers to, if that schedule made funcs

    const Pipeline& pipeline() const { return program.pipeline; }
};

enum class LastStage : uint8_t { Bounds, Lowering };

/// Build it inside run_with_large_stack. If an error was reported, only the sources and diagnostics mean anything.
struct Compilation {
    /// Throws UsageError if the options name something that the file lacks.
    Compilation(SourceFile main_file, const ElaborateOptions& options, LastStage last_stage = LastStage::Lowering);
    Compilation(const Compilation&) = delete;
    Compilation& operator=(const Compilation&) = delete;

    Target target;
    Sources sources;
    Diagnostics diagnostics;
    std::deque<Algorithm> algorithms; ///< they stay in place, because what is lowered refers to them
};

} // namespace hlsc
