#include "tools/compile.hpp"

#include "autoschedule/autoschedule.hpp"
#include "tools/c_names.hpp"
#include "tools/errors.hpp"

namespace hlsc {

Compilation::Compilation(SourceFile main_file, const ElaborateOptions& options, LastStage last_stage)
    : target(options.target) {
    Elaboration elaboration = elaborate(sources.add(std::move(main_file)), sources, options, diagnostics);
    if (!elaboration.usage_error.empty()) throw UsageError(elaboration.usage_error);

    for (Program& program : elaboration.programs) {
        Algorithm& algorithm = algorithms.emplace_back(Algorithm{std::move(program)});
        std::optional<Bounds> bounds = infer_bounds(algorithm.pipeline(), diagnostics);
        if (!bounds) continue;
        algorithm.bounds = std::move(*bounds);
        if (last_stage == LastStage::Bounds) continue;
        algorithm.extended = add_new_funcs(algorithm.program, algorithm.bounds, target, diagnostics);
        if (!algorithm.extended) continue;
        algorithm.directives = complete_schedule(algorithm.program, *algorithm.extended, target, diagnostics);
        algorithm.lowered = lower(*algorithm.extended, algorithm.directives, target, diagnostics);
    }
    check_externs(*this);
}

} // namespace hlsc
