// The wrappers whose copy is left to the compiler become Tiles.
#include "arith/conditions.hpp"
#include "lower/loop_builder.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

/// Who is to have a copy of the tile. Nothing where the schedule asks for what only a func's own loops can do.
std::optional<Runner> owner_of(const LoopBuilder& builder, FuncId func, Runner runner) {
    const Directive* store_in = builder.schedule.of[func].storage.store_in;
    const std::optional<Memory> memory = store_in != nullptr ? store_in->memory : std::nullopt;
    const bool is_stage = store_in != nullptr && store_in->kind == DirectiveKind::Stage;
    if (runner == Runner::Host) return runner;
    if (memory != Memory::Shared) {
        const bool is_for_block = runner == Runner::Block && memory != Memory::Register && memory != Memory::Stack;
        return runner == Runner::Thread || is_for_block ? std::optional(runner) : std::nullopt;
    }
    for (const FuncId source : callees_of(builder.stored[func].definitions[0])) {
        if (builder.lowered.buffers[builder.layouts.at(source).buffers[0]].owner <= Runner::Block) continue;
        if (is_stage)
            builder.diagnostics
                .error("stage-place", store_in->origin,
                       fmt::format(
                           "the block's threads cannot copy this tile together, because each computes its own `{}`",
                           builder.schedule.funcs[source].path))
                .fix(fmt::format("compute `{}` outside the thread loops, or stage to register",
                                 builder.schedule.funcs[source].path));
        return std::nullopt;
    }
    return Runner::Block;
}

} // namespace

std::optional<Tile> start_tile(LoopBuilder& builder, FuncId id, const Box& box, Context context) {
    const FuncSchedule& schedule = builder.schedule.of[id];
    if (!schedule.is_tile) return std::nullopt;
    const Func& func = builder.schedule.funcs[id];
    const std::optional<Runner> owner = owner_of(builder, id, context.runner);
    if (!owner && schedule.storage.multibuffer != nullptr)
        builder.diagnostics
            .error(
                "multibuffer", schedule.storage.multibuffer->origin,
                fmt::format(
                    "`{}` is neither one thread's tile nor in the block's shared memory, so it cannot be loaded ahead",
                    func.path))
            .fix("stage it to shared, or to register in a loop inside the thread loops");
    const Definition& definition = builder.stored[id].definitions[0];
    if (!owner || !check_code_size(definition, func.path, context, builder.diagnostics)) return std::nullopt;
    if (owner != Runner::Host && !check_no_extern(definition, func.path, builder.diagnostics)) return std::nullopt;

    Tile tile{id,    {add_buffers(builder.lowered, id, *owner), {}, {}, definition.origin.span},
              box,   {},
              {},    builder.stored[id].points,
              *owner};
    Rewriter loads = builder.loads();
    for (const Expr variable : func.variables) {
        Graph& graph = *variable->graph;
        loads.bind(variable, tile.copy.coordinates.emplace_back(
                                 graph.variable(graph.name(variable), types::index, variable->limits)));
    }
    for (const Expr value : loads(definition.values))
        tile.copy.values.push_back(
            builder.traced({{id, static_cast<uint32_t>(tile.copy.values.size())}, true}, value, tile.copy.coordinates));
    builder.layouts[id] = plain_layout(func, tile.copy.buffers);

    // What all the threads need will be found from one thread's box, and may come out too large.
    const Box& safe = *owner == context.runner ? box : builder.around_threads->at(id).boxes[0];
    tile.box.needed = both(box.needed, safe.needed);
    for (size_t d = 0; d < func.rank(); ++d) {
        tile.lowest.push_back(safe.dims[d].min);
        if (*owner != context.runner) tile.highest.push_back(safe.dims[d].max);
        tile.box.dims[d].max = min(box.dims[d].max, safe.dims[d].max);
    }
    return tile;
}

} // namespace hlsc
