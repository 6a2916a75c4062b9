#include "schedule/new_funcs.hpp"

#include "bounds/footprint.hpp"
#include "schedule/rfactor.hpp"
#include "schedule/stages.hpp"
#include "schedule/wrappers.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

void find_new_boxes(Extended& extended, const Program& program) {
    const Pipeline& pipeline = extended.pipeline;
    Bounds& bounds = extended.bounds;
    const Expr zero = pipeline.graph->index(0);
    const size_t first_new = program.pipeline.funcs.size();
    for (const Func& func : std::span(pipeline.funcs).subspan(first_new))
        bounds.boxes.push_back({pipeline.graph->boolean(false), {func.rank(), {zero, zero}}});

    Demands demands;
    for (const Parameter& parameter : pipeline.parameters)
        if (parameter.kind == Parameter::Kind::Output)
            demands[parameter.func] = output_box(*bounds.variables, parameter);
    const std::vector<FuncId> order = pipeline.producers_first();
    for (const FuncId id : std::views::reverse(order)) {
        const std::vector<Box> boxes = definition_boxes(*bounds.variables, id, demands.at(id));
        add_reads(*bounds.variables, id, boxes, demands);
        if (id < first_new) continue;
        bounds.boxes[id] = boxes[0];
        const auto unbounded = bounds.unbounded_at.find(pipeline.funcs[id].same_as.value_or(id));
        if (unbounded != bounds.unbounded_at.end() && !std::ranges::all_of(boxes[0].dims, &Interval::bounded))
            bounds.unbounded_at.emplace(id, Origin(unbounded->second));
    }
}

} // namespace

Nest Extended::first_nest(FuncId func, size_t definition) const {
    const auto found = factored.find({func, definition});
    return found != factored.end() ? found->second : plain_nest(pipeline.funcs[func], definition, *pipeline.graph);
}

std::shared_ptr<const Extended> add_new_funcs(const Program& program, const Bounds& bounds, const Target& target,
                                              Diagnostics& diagnostics) {
    auto extended = std::make_shared<Extended>(Extended{program.pipeline, bounds});
    extended->bounds.variables = std::make_shared<Variables>(*bounds.variables);
    extended->bounds.variables->move_to(extended->pipeline);
    if (program.schedule.new_funcs.empty()) return extended;
    for (const std::string& path : program.schedule.new_funcs) extended->pipeline.funcs.push_back({path});

    Wrappers wrappers(extended->pipeline, program.schedule.directives, diagnostics);
    std::map<std::pair<FuncId, size_t>, std::vector<const Directive*>> loop_directives;
    for (const Directive& directive : program.schedule.directives) {
        const Topic topic = syntax_of(directive.kind).topic;
        auto& earlier = loop_directives[{directive.subject.func, directive.subject.definition()}];
        if (topic == Topic::Loops) earlier.push_back(&directive);
        if (topic != Topic::NewFunc) continue;
        const bool is_made =
            directive.kind == DirectiveKind::Rfactor
                ? rfactor(*extended, directive, std::exchange(earlier, {}), target, diagnostics)
                : wrappers.add(directive, directive.kind == DirectiveKind::Stage
                                              ? readers_of_stage(*extended, program.schedule.directives, directive)
                                              : directive.funcs);
        if (!is_made) return nullptr;
    }
    find_new_boxes(*extended, program);
    return extended;
}

} // namespace hlsc
