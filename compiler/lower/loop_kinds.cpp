#include "lower/loop_kinds.hpp"

#include "ir/limits.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

constexpr int64_t most_lanes = 1024;
constexpr int64_t most_copies = 4096;
constexpr int64_t most_operations = 200'000;

int64_t times(int64_t a, int64_t b) { return (exactly(a) * exactly(b)).max; }

/// Marks the first run of serial loops over the func's own variables, and returns the position after it. A warp's lanes
/// take only the last of them.
std::optional<size_t> spread(const Nest& nest, size_t from, bool over_lanes, std::span<LoopSpace::Level> levels) {
    std::vector<size_t> run;
    for (size_t position = from; position < levels.size(); ++position) {
        const For& loop = levels[position].loop;
        const Contents& contents = nest.loops[position].contents;
        if (!run.empty() && contents.sharers != nest.loops[run[0]].contents.sharers) break;
        if (loop.variable && loop.kind == LoopKind::Serial && !loop.is_over)
            run.push_back(position);
        else if (loop.variable && !run.empty())
            break;
        const bool has_tile = std::ranges::count(nest.tiles, position + 1, &WrittenTile::depth) > 0;
        if (!run.empty() && (!contents.placed.empty() || !contents.hoisted.empty() || has_tile)) break;
    }
    if (run.empty()) return std::nullopt;
    for (const size_t position : std::span(run).last(over_lanes ? 1 : run.size())) {
        For& loop = levels[position].loop;
        loop.kind = LoopKind::Thread;
        loop.spreads = true;
        loop.lanes = over_lanes ? 1 : 0;
    }
    return run.back() + 1;
}

/// The position after the last loop for which `test` holds, or 0.
size_t end_of(const Nest& nest, bool (*test)(const Loop&)) {
    return std::find_if(nest.loops.rbegin(), nest.loops.rend(), test).base() - nest.loops.begin();
}

struct Budget {
    int64_t used, most;
    const char* of;
    const char* example; ///< a format for the loop's name
};

void report_too_long(const For& loop, const std::string& loop_name, const std::string& func_name, const Budget& budget,
                     Diagnostics& diagnostics) {
    const bool is_known = loop.max_count < no_real_bound;
    const std::string problem =
        is_known ? fmt::format("has {} iterations, which makes {} {} in all", loop.max_count, budget.used, budget.of)
                 : fmt::format("has no constant largest extent to count its {} by", budget.of);
    diagnostics
        .error("loop-too-long", loop.origin,
               fmt::format("the loop `{}` of `{}` {}; at most {} fit", loop_name, func_name, problem, budget.most))
        .fix(is_known
                 ? "use a smaller tile or factor, for this loop or one around it"
                 : fmt::format("split it by a small constant, as in {}, or limit its extent or factor with `require`",
                               fmt::format(fmt::runtime(budget.example), loop_name)));
}

} // namespace

GpuMarks assign_gpu_roles(const Nest& nest, Runner outside, std::span<LoopSpace::Level> levels) {
    GpuMarks marks;
    if (outside == Runner::Host && !nest.uses_gpu()) return marks;
    const auto is_gpu = [](const Loop& loop) { return loop.kind == LoopKind::Block || loop.kind == LoopKind::Thread; };
    const size_t first_gpu = std::ranges::find_if(nest.loops, is_gpu) - nest.loops.begin();
    if (outside == Runner::Host) marks.kernel_at = first_gpu == nest.loops.size() ? 0 : first_gpu;
    for (auto& [loop, guard] : levels.subspan(marks.kernel_at.value_or(0)))
        if (loop.kind == LoopKind::Vector) loop.kind = LoopKind::Unrolled;
    if (outside == Runner::Thread) return marks;

    const size_t threads_end = end_of(nest, [](const Loop& l) { return l.kind == LoopKind::Thread && !l.is_lane; });
    const size_t lanes_end = end_of(nest, [](const Loop& l) { return l.is_lane; });
    const size_t warp_level_end = end_of(nest, [](const Loop& l) { return l.contents.holds_lanes; });
    const size_t block_level_end =
        end_of(nest, [](const Loop& l) { return l.kind == LoopKind::Block || l.contents.holds_threads; });
    if (threads_end > 0 && std::max(lanes_end, warp_level_end) >= threads_end) marks.warps_from = threads_end;
    const bool in_warp = outside == Runner::Warp || marks.warps_from;
    const size_t shared_end = in_warp ? warp_level_end : block_level_end;
    if (lanes_end > 0 || (threads_end > 0 && !in_warp))
        marks.threads_from = std::max(lanes_end, threads_end);
    else if (outside != Runner::Host && threads_end == 0 && !nest.single_thread)
        marks.threads_from = spread(nest, shared_end, in_warp, levels);
    if (!marks.threads_from) marks.lone_thread_at = std::max(shared_end, nest.merged_depth());
    return marks;
}

Context entering(const For& loop, Context outside) {
    if (loop.kind == LoopKind::Vector) outside.lanes = times(outside.lanes, loop.max_count);
    if (loop.kind == LoopKind::Unrolled) outside.copies = times(outside.copies, loop.max_count);
    return outside;
}

bool check_code_size(const Definition& inlined, const std::string& name, Context context, Diagnostics& diagnostics) {
    int64_t operations = 0;
    visit(inlined.expressions(), [&](Expr e) {
        operations += e->args.empty() ? 0 : 1;
        // Each copy of an unrolled loop over an array keeps just one element.
        return e->op != Op::Pick || context.copies == 1;
    });
    if (times(operations, context.copies) <= most_operations) return true;
    diagnostics
        .error("code-too-large", inlined.origin,
               fmt::format(
                   "`{}` has {} operations once its callees are inlined, in {} unrolled copies; at most {} fit in all",
                   name, operations, context.copies, most_operations))
        .fix("unroll less, or store some of the funcs that it uses, with compute_root() or compute_at(...)");
    return false;
}

bool check_no_extern(const Definition& inlined, const std::string& name, Diagnostics& diagnostics) {
    Expr call;
    visit(inlined.expressions(), [&](Expr e) {
        if (e->op == Op::Extern) call = e;
        return e->reads;
    });
    if (!call) return true;
    diagnostics
        .error("extern-in-kernel", inlined.origin,
               fmt::format("`{}` runs on the GPU, which cannot call the extern `{}`", name, call->graph->name(call)))
        .fix(fmt::format("give the func that calls `{}` compute_root().host()", call->graph->name(call)));
    return false;
}

bool check_lengths(const Nest& nest, const std::string& name, Context outside, std::span<const LoopSpace::Level> levels,
                   Diagnostics& diagnostics) {
    int64_t threads = 1;
    for (size_t position = 0; position < levels.size(); ++position) {
        const For& loop = levels[position].loop;
        outside = entering(loop, outside);
        if (loop.kind == LoopKind::Thread && !loop.spreads) threads = times(threads, loop.max_count);
        if (loop.lanes != 0 && !loop.spreads && loop.max_count > warp_size) {
            report_too_long(loop, nest.written_name_of(nest.loops[position]), name,
                            {loop.max_count, warp_size, "lanes in a warp", "split({0}, {0}, {0}i, 32).gpu_lanes({0}i)"},
                            diagnostics);
            return false;
        }
        if (threads <= most_threads && outside.lanes <= most_lanes && outside.copies <= most_copies) continue;

        const Budget budget =
            threads > most_threads ? Budget{threads, most_threads, "threads in a block", "gpu_tile({0}, {0}i, 32)"}
            : outside.lanes > most_lanes ? Budget{outside.lanes, most_lanes, "vector lanes", "vectorize({0}, 8)"}
                                         : Budget{outside.copies, most_copies, "unrolled copies", "unroll({0}, 4)"};
        report_too_long(loop, nest.written_name_of(nest.loops[position]), name, budget, diagnostics);
        return false;
    }
    return true;
}

} // namespace hlsc
