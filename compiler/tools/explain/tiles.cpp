// How a tile was fitted to its accesses, where its copy went, and how that copy runs.
#include "tools/explain/sections.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

bool is_named(Expr variable, const std::string& name) { return variable->graph->name(variable) == name; }

/// The last directive that places the func in a loop.
const Directive* placement_of(FuncId func, std::span<const Directive> directives) {
    const Directive* last = nullptr;
    for (const Directive& directive : directives)
        if ((directive.kind == DirectiveKind::Stage && directive.result.func == func) ||
            (directive.kind == DirectiveKind::ComputeAt && directive.subject.func == func))
            last = &directive;
    return last;
}

/// A loop that uses the buffer and has the given name. One of a single iteration may have left no trace.
const For* find_loop(const Lowered& lowered, const std::string& name, BufferId buffer) {
    const For* found = nullptr;
    for_each_stmt(lowered.outline, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop != nullptr && is_named(loop->variable, name) && accesses_in(loop->body).all().contains(buffer))
            found = loop;
    });
    return found;
}

std::string depth_of(BufferId id, const TileFacts& facts, const Lowered& lowered, const Algorithm& algorithm,
                     const Wording& wording) {
    std::string text =
        facts.loops.empty() ? "outside every loop" : "in the loop " + lowered.graph().name(facts.loops.back());
    const Directive* placement = placement_of(lowered.buffers[id].func, algorithm.directives);
    if (placement == nullptr) return text;
    const std::string named = lowered.pipeline.funcs[placement->funcs[0].func].path + "." + placement->loops[0].name;
    if (std::ranges::any_of(facts.loops, [&](Expr variable) { return is_named(variable, named); })) return text;
    const For* left = find_loop(lowered, named, id);
    if (left == nullptr) return text;
    return fmt::format("{}; {} names {}, but it moved out, because {}", text, wording.line(placement->origin), named,
                       left->kind == LoopKind::Thread ? "the threads share it" : "it does not change in that loop");
}

/// The most lanes of a vector loop that fills the buffer.
int64_t lanes_of_copy(const Lowered& lowered, BufferId buffer) {
    int64_t lanes = 1;
    for_each_stmt(lowered.outline, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop != nullptr && loop->kind == LoopKind::Vector && accesses_in(loop->body).written.contains(buffer))
            lanes = std::max(lanes, loop->max_count);
    });
    return lanes;
}

std::string copy_of(const Allocate& allocate, const TileFacts& facts, const Lowered& lowered) {
    if (facts.writes_back) return "loaded and written back by the loops of its update";
    if (facts.threads == 0) {
        if (allocate.owner != Runner::Host) return "by each thread for itself; not written back";
        const int64_t lanes = lanes_of_copy(lowered, allocate.buffer);
        return (lanes > 1 ? fmt::format("in vectors of {}", lanes) : "a point at a time") + "; not written back";
    }
    const int64_t element = lowered.buffers[allocate.buffer].type.bytes();
    std::string text = fmt::format("by the block's {}, {} at a time", counted(facts.threads, "thread"),
                                   counted(facts.width * element, "byte"));
    if (facts.width > 1) text += fmt::format(" ({} at edges or if unaligned)", element);
    if (facts.is_async && allocate.memory == Memory::Shared) text += ", with cp.async";
    return text + "; not written back";
}

} // namespace

std::vector<Row> describe_tile(const Allocate& allocate, const Lowered& lowered, const Algorithm& algorithm,
                               const Wording& wording) {
    const Buffer& buffer = lowered.buffers[allocate.buffer];
    const TileFacts facts = buffer.tile.value_or(TileFacts{});
    std::vector<Row> rows;
    for (size_t d = 0; d < facts.dimensions.size(); ++d) {
        const auto& [lowest, size, stride, shift] = facts.dimensions[d];
        rows.push_back(
            {d == 0 ? "tile" : "",
             fmt::format("{}: {} from {}, stride {}, shift {}", lowered.pipeline.funcs[buffer.func].dimensions[d],
                         size > 1 << 20 ? "any number of points" : counted(size, "point"), wording.text(lowest), stride,
                         wording.text(shift))});
    }
    rows.push_back(
        {"layout", fmt::format("skew {}, {} {}", facts.skew, facts.copies, facts.copies == 1 ? "copy" : "copies")});
    rows.push_back({"depth", depth_of(allocate.buffer, facts, lowered, algorithm, wording)});
    rows.push_back({"copy", copy_of(allocate, facts, lowered)});
    return rows;
}

} // namespace hlsc
