#include "schedule/stages.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

/// The loops that a definition may have, whether or not it inherits any. Errors are left for the scheduler to report.
std::vector<Nest> nests_of(const Extended& algorithm, std::span<const Directive> directives, FuncId func,
                           size_t definition) {
    std::vector<const Directive*> own, first;
    for (const Directive& directive : directives) {
        if (directive.subject.func != func) continue;
        const bool is_own = directive.subject.definition() == definition;
        if (is_own && directive.kind == DirectiveKind::Rfactor) own.clear();
        if (syntax_of(directive.kind).topic != Topic::Loops) continue;
        if (is_own) own.push_back(&directive);
        if (directive.subject.definition() == 0) first.push_back(&directive);
    }
    Diagnostics unreported;
    const auto apply = [&](std::span<const Directive* const> list) {
        return apply_loop_directives(algorithm.pipeline.funcs[func], algorithm.first_nest(func, definition), list,
                                     *algorithm.bounds.variables, unreported);
    };
    std::vector<Nest> nests = apply(own);
    if (own.empty()) std::ranges::move(apply(first), std::back_inserter(nests));
    return nests;
}

/// How many of the nest's loops are around the func that `place` puts in one of them.
std::optional<size_t> depth_in(const Nest& nest, const Directive& place) {
    const std::optional<size_t> position = nest.position_of(place.loops[0].name);
    if (!position) return std::nullopt;
    return place.kind == DirectiveKind::Stage ? depth_of_stage(nest, *position, place) : nest.depth_at(*position);
}

/// Why a tile that is written cannot lie inside the first `depth` loops, and what would do.
std::optional<std::pair<std::string, std::string>> find_obstacle(const Nest& nest, size_t depth) {
    if (nest.merged_depth() > 0) return {{"its loops are merged with another func's", "remove compute_with"}};
    if (!nest.tiles.empty() && depth < nest.tiles.back().depth)
        return {{"the tile that it would copy lies further in", "write the stages from the outermost loop inward"}};
    const auto is_gpu = [](const Loop& loop) { return loop.kind == LoopKind::Block || loop.kind == LoopKind::Thread; };
    const auto is_pure = [&](AxisId root) { return !nest.axes[root].is_over; };
    const auto first_gpu = static_cast<size_t>(std::ranges::find_if(nest.loops, is_gpu) - nest.loops.begin());
    for (size_t position = 0; position < nest.loops.size(); ++position) {
        const Loop& loop = nest.loops[position];
        const Axis& axis = nest.axes[loop.axis];
        const std::string name = nest.written_name_of(loop);
        if (position < depth && axis.is_over && !loop.runs_in_order())
            return {
                {fmt::format("the steps of `{}` run at once, and each would write its own copy back", name),
                 fmt::format("stage it outside `{0}`, or give each step its own result with rfactor({0}, u)", name)}};
        if (position >= depth && axis.is_over && std::ranges::any_of(axis.roots, is_pure))
            return {{fmt::format("`{}` fuses one of its variables with an over loop", name),
                     fmt::format("stage it at `{}` or further in, or remove the fuse", name)}};
        if ((position >= depth && loop.kind == LoopKind::Block) || (position == first_gpu && position > depth))
            return {{"that loop is outside its kernel", "stage it at a block loop, or further in"}};
    }
    return std::nullopt;
}

} // namespace

std::vector<FuncRef> readers_of_stage(const Extended& algorithm, std::span<const Directive> directives,
                                      const Directive& stage) {
    std::map<FuncId, const Directive*> places;
    for (const Directive& directive : directives) {
        using enum DirectiveKind;
        if (directive.kind == ComputeAt || directive.kind == ComputeRoot || directive.kind == Stage)
            places[directive.result.func] = &directive;
        if (directive.kind == ComputeInline) places.erase(directive.subject.func);
    }
    const FuncRef consumer = stage.funcs[0];
    const Pipeline& pipeline = algorithm.pipeline;
    std::vector<Nest> nests;
    for (size_t k = 0; k < pipeline.funcs[consumer.func].definitions.size(); ++k)
        if (!consumer.update || consumer.definition() == k)
            std::ranges::move(nests_of(algorithm, directives, consumer.func, k), std::back_inserter(nests));
    const auto is_within_tile = [&](const Directive& place) {
        return std::ranges::any_of(nests, [&](const Nest& nest) {
            const FuncRef host = place.funcs[0];
            return (!host.update || host.definition() == nest.definition) && depth_in(nest, stage) &&
                   depth_in(nest, place) >= depth_in(nest, stage);
        });
    };
    std::vector<FuncRef> readers{consumer};
    std::set<FuncId> inside, used_outside;
    const std::vector<FuncId> order = pipeline.producers_first();
    // The host may be a func that a later directive makes.
    const auto is_inside = [&](const Directive* place) {
        for (size_t steps = 0; steps <= places.size() && !place->funcs.empty(); ++steps) {
            const FuncId host = place->funcs[0].func;
            if (host == consumer.func) return is_within_tile(*place);
            if (std::ranges::count(order, host) > 0 || !places.contains(host)) return inside.contains(host);
            place = places.at(host);
        }
        return false;
    };
    for (const FuncId id : std::views::reverse(order)) {
        const Func& func = pipeline.funcs[id];
        const auto place = places.find(id);
        const bool is_placed = place != places.end();
        if (id != consumer.func && !pipeline.is_output(id) &&
            (is_placed ? is_inside(place->second) : !used_outside.contains(id)))
            inside.insert(id);
        for (size_t k = 0; k < func.definitions.size(); ++k) {
            const bool is_consumer = id == consumer.func && (!consumer.update || consumer.definition() == k);
            if (!is_consumer && !inside.contains(id))
                std::ranges::copy(callees_of(func.definitions[k]), std::inserter(used_outside, used_outside.end()));
        }
        if (inside.contains(id) && !used_outside.contains(id) && (is_placed || func.has_updates()))
            readers.push_back({id});
    }
    return readers;
}

/// A thread's own tile goes inside the thread loops, whichever of those around them was named.
size_t depth_of_stage(const Nest& nest, size_t position, const Directive& stage) {
    const auto is_thread = [](const Loop& loop) { return loop.kind == LoopKind::Thread; };
    const size_t threads_end =
        std::find_if(nest.loops.rbegin(), nest.loops.rend(), is_thread).base() - nest.loops.begin();
    const bool is_own = stage.memory == Memory::Register || stage.memory == Memory::Stack;
    return is_own ? std::max(threads_end, nest.depth_at(position)) : nest.depth_at(position);
}

bool suits_stage(const Directive& directive, const Directive& stage, const Func& staged, Diagnostics& diagnostics) {
    using enum DirectiveKind;
    const DirectiveSyntax& syntax = syntax_of(directive.kind);
    const bool moves_it =
        syntax.topic == Topic::Placement || directive.kind == StoreIn || directive.kind == FoldStorage;
    const bool reorders_copies = stage.writes_back && (syntax.topic == Topic::Loops || directive.kind == Multibuffer);
    if (!moves_it && !reorders_copies) return true;
    diagnostics
        .error("stage-directive", directive.origin,
               fmt::format("{} cannot apply to `{}`, {}", syntax.name, staged.path,
                           moves_it ? "whose arguments say where it is kept"
                                    : "which is copied by the loops of its update"))
        .note(stage.origin.span, "it is made here")
        .fix(stage.writes_back ? "remove the directive"
                               : "remove the directive, or make the copy with in(g) and place it with compute_at");
    return false;
}

void place_written_tile(Schedule& schedule, const Directive& stage, Diagnostics& diagnostics) {
    const FuncRef host = stage.funcs[0];
    const Func& func = schedule.funcs[host.func];
    if (!func.has_updates())
        diagnostics.error("stage-place", stage.origin, fmt::format("`{}` has no update to be staged in", func.path))
            .fix(
                fmt::format("to compute it in a tile and copy that out, write {0}.compute_at({0}.in(), x)", func.path));
    for (Nest& nest : schedule.of[host.func].nests) {
        if (nest.definition == 0 || (host.update && host.definition() != nest.definition)) continue;
        const std::optional<size_t> position = find_loop(func, nest, stage, stage.loops[0], diagnostics);
        if (!position) return;
        const size_t depth = nest.depth_at(*position);
        auto obstacle = find_obstacle(nest, depth);
        if ((nest.tiles.empty() ? host.func : nest.tiles.back().stage) != stage.subject.func)
            obstacle = {"its stages there do not form one chain", "call stage on the last stage of the same update"};
        if (obstacle)
            return void(diagnostics
                            .error("stage-place", stage.origin,
                                   fmt::format("`{}` cannot be staged at `{}` in its own update: {}", func.path,
                                               stage.loops[0].name, obstacle->first))
                            .fix(obstacle->second));
        nest.tiles.push_back({stage.result.func, depth});
    }
}

} // namespace hlsc
