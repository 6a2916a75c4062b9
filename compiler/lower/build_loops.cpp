// Makes the first statements: each definition's loops, with the funcs that are placed in them allocated and computed
// over the regions that each iteration needs. It reports the schedule's errors that depend on extents.
#include "arith/conditions.hpp"
#include "lower/loop_builder.hpp"
#include "lower/parameters.hpp"
#include "lower/passes.hpp"

namespace hlsc {

Block LoopBuilder::allocate(FuncId func, const Region& region, std::optional<Folding> folding, Runner owner) {
    const Storage& storage = schedule.of[func].storage;
    Layout& layout = layouts[func] =
        lay_out(schedule.funcs[func], storage, stored[func].points, region.boxes[0], folding, diagnostics);
    layout.buffers = add_buffers(lowered, func, owner);
    all_layouts[layout.buffers[0]] = layout;
    return hlsc::allocate(lowered, layout, region.boxes[0], lowered.bounds.boxes[func], storage.store_in);
}

Rewriter LoopBuilder::loads() const {
    return Rewriter([this](Expr e, Rewriter& self) {
        if (e->op != Op::Call) return Expr();
        const Layout& layout = layouts.at(Callee::of(e).func);
        const std::vector<Expr> point = self(e->args);
        return traced({Callee::of(e), false},
                      e->graph->make(Op::Load, e->type, layout.locate(point), layout.buffers[Callee::of(e).element]),
                      point);
    });
}

Expr LoopBuilder::traced(TracedAccess access, Expr value, std::vector<Expr> point) const {
    if (!lowered.target.traces) return value;
    point.insert(point.begin(), value);
    return value->graph->make(Op::Trace, value->type, point, access.payload());
}

Block LoopBuilder::compute(const Contents& contents, const Regions& regions, Context context,
                           const std::function<bool(FuncId)>& allocated_outside, const std::function<Block()>& rest) {
    const Regions* further_out = around_threads;
    if (!contents.placed.empty() && context.runner <= Runner::Block) around_threads = &regions;
    Block block;
    for (const auto& [func, reused_from] : contents.placed) {
        if (std::optional<Tile> tile = start_tile(*this, func, regions.at(func).boxes[0], context)) {
            block.push_back({std::move(*tile)});
            continue;
        }
        if (!allocated_outside(func)) append(block, allocate(func, regions.at(func), {}, context.runner));
        for (const Step& step : schedule.of[func].steps) append(block, lower_step(*this, step, regions, context));
    }
    append(block, rest());
    around_threads = further_out;
    for (const FuncId func : contents.hoisted) hoist_allocations(*this, func, regions.at(func).boxes[0], block);
    free_after_last_use(block);
    return block;
}

void build_loops(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics) {
    LoopBuilder builder{lowered, schedule, diagnostics, inline_funcs(schedule, lowered.pipeline, diagnostics)};
    if (builder.stored.empty()) return;
    Demands outputs;
    for (BufferId id = 0; id < lowered.buffers.size(); ++id) {
        const Parameter& parameter = *lowered.buffers[id].parameter;
        builder.layouts[parameter.func] = plain_layout(lowered.pipeline.funcs[parameter.func], {id});
        if (parameter.kind == Parameter::Kind::Output)
            outputs[parameter.func] = output_box(builder.variables(), parameter);
    }
    // The body is not called when nothing is needed.
    if (outputs.size() == 1 && !is_false(outputs.begin()->second.needed))
        outputs.begin()->second.needed = lowered.graph().boolean(true);

    const Regions regions =
        follow_demands(builder.variables(), schedule, outputs, {schedule.order.begin(), schedule.order.end()});
    for (Buffer& buffer : lowered.buffers)
        if (regions.contains(buffer.func)) buffer.region = regions.at(buffer.func).boxes[0];
    const ExprMap strides = known_strides(lowered);
    Block body = builder.compute(
        schedule.root, regions, {.assumed = &strides}, [&](FuncId func) { return lowered.pipeline.is_output(func); },
        [] { return Block(); });
    lowered.body = builder.tables.take_statements();
    append(lowered.body, std::move(body));
    free_after_last_use(lowered.body);
}

} // namespace hlsc
