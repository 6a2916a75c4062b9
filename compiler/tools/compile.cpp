#include "tools/compile.hpp"

#include "autoschedule/autoschedule.hpp"
#include "tools/c_names.hpp"
#include "tools/errors.hpp"

namespace hlsc {
namespace {

/// The cost model does not know every limit. If the compiler refuses what it wants, it gets a plain schedule instead.
void complete_and_lower(Algorithm& algorithm, const Target& target, Choices* choices, Diagnostics& diagnostics) {
    const std::shared_ptr<const Extended> written = algorithm.extended;
    Graph& graph = *algorithm.pipeline().graph;
    const size_t nodes = graph.size();
    const Variables variables = *written->bounds.variables;
    for (const Ambition ambition : {Ambition::Full, Ambition::Plain}) {
        Diagnostics trial = diagnostics;
        auto [schedule, reasons] = complete_schedule(algorithm.program, *written, target, ambition, choices, trial);
        algorithm.directives = schedule.directives;
        algorithm.reasons = std::move(reasons);
        algorithm.extended = written;
        if (schedule.new_funcs.size() > algorithm.program.schedule.new_funcs.size()) {
            algorithm.completed = std::make_shared<Program>(Program{algorithm.pipeline(), std::move(schedule)});
            algorithm.extended = add_new_funcs(*algorithm.completed, algorithm.bounds, target, trial);
        }
        if (algorithm.extended) algorithm.lowered = lower(*algorithm.extended, algorithm.directives, target, trial);
        if (algorithm.lowered || ambition == Ambition::Plain) {
            diagnostics = std::move(trial);
            return;
        }
        algorithm.refusal = trial.all().back().message;
        // The attempt leaves no trace, so that the printed schedule gives the same code.
        *written->bounds.variables = variables;
        graph.forget_since(nodes);
    }
}

} // namespace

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
        if (needs_completing(algorithm.program, target)) {
            complete_and_lower(algorithm, target, options.choices, diagnostics);
        } else {
            algorithm.directives = algorithm.program.schedule.directives;
            algorithm.lowered = lower(*algorithm.extended, algorithm.directives, target, diagnostics);
        }
    }
    check_externs(*this);
}

} // namespace hlsc
