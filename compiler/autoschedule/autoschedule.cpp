#include "autoschedule/autoschedule.hpp"

#include "autoschedule/plan.hpp"
#include "autoschedule/script.hpp"

#include <algorithm>

namespace hlsc {

bool needs_completing(const Program& program, const Target& target) {
    const bool may_need_the_host = target.device == Device::Cuda && !program.pipeline.externs.empty();
    return program.schedule.automatic || may_need_the_host ||
           std::ranges::count(program.schedule.directives, DirectiveKind::Auto, &Directive::kind) > 0;
}

CompletedSchedule complete_schedule(const Program& program, const Extended& algorithm, const Target& target,
                                    Ambition ambition, Choices* choices, Diagnostics& diagnostics) {
    using namespace autoschedule;
    // Planning leaves no trace, so that the printed schedule gives the same code.
    Graph& graph = *algorithm.pipeline.graph;
    const size_t nodes = graph.size();
    Extended scratch = algorithm;
    scratch.bounds.variables = std::make_shared<Variables>(*algorithm.bounds.variables);

    UsualSizes sizes(program, scratch, choices);
    const Freedoms freedoms(program, scratch.pipeline, target.device);
    const Problem problem{scratch, target, sizes, freedoms, ambition == Ambition::Full, choices};
    freedoms.warn_of_idle_directives(diagnostics);
    Plan plan = make_plan(problem);
    Script script(program.schedule, scratch.pipeline);
    (target.device == Device::Cuda ? write_for_gpu : write_for_cpu)(plan, problem, script);

    CompletedSchedule completed{script.take(), std::move(plan.reasons)};
    std::vector<std::tuple<Expr*, Type, int64_t>> sizes_to_remake;
    for (Directive& directive : completed.schedule.directives)
        for (Expr& value : directive.values)
            if (value->id > nodes) sizes_to_remake.emplace_back(&value, value->type, value->payload);
    graph.forget_since(nodes);
    for (const auto& [value, type, payload] : sizes_to_remake) *value = graph.integer(type, payload);
    return completed;
}

} // namespace hlsc
