#include "nests.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc::fuzz {
namespace {

constexpr int64_t most_lanes = 64;
constexpr int64_t most_copies = 12;
constexpr int64_t most_threads = 256;
constexpr int64_t warp_size = 32;
constexpr int64_t unknown_extent = 4;

bool may_open(const ModelLoop& loop, const Surroundings& around) {
    if (loop.mark == Mark::Parallel) return !around.in_kernel() && !around.vector;
    if (loop.mark != Mark::Block && !loop.is_threads()) return true;
    return !around.parallel && !around.vector && !(loop.mark == Mark::Block ? around.thread : around.lane);
}

} // namespace

void Surroundings::enter(const ModelLoop& loop) {
    const bool is_unknown = loop.mark == Mark::Unknown;
    const bool has_lanes = loop.mark == Mark::Vector && !in_kernel();
    if (loop.mark == Mark::Vector || loop.mark == Mark::Unrolled)
        (has_lanes ? lanes : copies) *= loop.extent.value_or(unknown_extent);
    if (loop.is_threads()) threads *= loop.extent.value_or(unknown_extent);
    parallel |= is_unknown || loop.mark == Mark::Parallel;
    vector |= is_unknown || has_lanes;
    block |= is_unknown || loop.mark == Mark::Block;
    thread |= is_unknown || loop.is_threads();
    lane |= is_unknown || loop.mark == Mark::Lane;
}

ModelNest::ModelNest(const DefinitionSketch& definition)
    : algebra(definition.algebra), is_near_miss(definition.is_near_miss) {
    for (const LoopSketch& loop : definition.loops) {
        loops.push_back({loop, Mark::Serial, {loops.size()}});
        if (loops.back().has_name()) loops.back().roots = {loop.name};
    }
}

int64_t ModelNest::count(Mark mark) const { return std::ranges::count(loops, mark, &ModelLoop::mark); }

bool ModelNest::uses_gpu() const {
    return single_thread || count(Mark::Block) + count(Mark::Thread) + count(Mark::Lane) > 0;
}

size_t ModelNest::merged_depth(size_t depth) const {
    Surroundings around;
    for (size_t d = 0; d < loops.size(); ++d) {
        const ModelLoop& loop = at_depth(d);
        if (d < depth) around.enter(loop);
        if ((around.block && loop.mark == Mark::Block) || (around.thread && loop.is_threads()))
            depth = std::max(depth, d + 1);
    }
    return depth;
}

size_t ModelNest::settled_depth(size_t depth) const {
    for (const Mark mark : {Mark::Block, Mark::Thread}) {
        const size_t first = std::ranges::find(loops.rbegin(), loops.rend(), mark, &ModelLoop::mark) - loops.rbegin();
        const size_t end = loops.end() - std::ranges::find(loops, mark, &ModelLoop::mark);
        if (first <= depth && depth + 1 < end) return mark == Mark::Block ? end : first;
    }
    return depth + 1;
}

bool keeps_result(const ModelNest& nest) {
    if (nest.atomic) return nest.algebra == Algebra::Commutes;
    std::vector<size_t> previous;
    for (const ModelLoop& loop : nest.loops) {
        if (loop.freedom != Freedom::Independent && (loop.is_concurrent() || loop.mark == Mark::Vector)) return false;
        if (loop.freedom != Freedom::InOrder) continue;
        if (loop.order < previous) return false;
        previous = loop.order;
    }
    return true;
}

bool nests_well(const ModelNest& nest, Surroundings around) {
    const int64_t blocks = nest.count(Mark::Block);
    const int64_t threads = nest.count(Mark::Thread);
    if (blocks > 3 || threads > 3 || (blocks > 0 && around.in_kernel()) || (threads > 0 && around.thread)) return false;
    if (nest.single_thread && threads + nest.count(Mark::Lane) > 0) return false;
    if (nest.host && (around.in_kernel() || nest.uses_gpu())) return false;
    if (nest.single_thread && blocks == 0) {
        if (around.parallel || around.vector) return false;
        around.enter_single_thread();
    }
    for (const ModelLoop& loop : std::views::reverse(nest.loops)) {
        if (!may_open(loop, around)) return false;
        around.enter(loop);
    }
    return true;
}

bool keeps_merged_loops(const ModelNest& before, const ModelNest& after) {
    if (before.merged == 0) return true;
    if (after.loops.size() < before.merged || after.merged_depth(before.merged) != before.merged) return false;
    for (size_t depth = 0; depth < before.merged; ++depth) {
        const ModelLoop &old = before.at_depth(depth), &now = after.at_depth(depth);
        if (std::tie(old.name, old.mark, old.reshapes, old.order) !=
            std::tie(now.name, now.mark, now.reshapes, now.order))
            return false;
    }
    return after.single_thread == before.single_thread &&
           (!after.single_thread || after.count(Mark::Block) == before.count(Mark::Block));
}

bool hopes_for_extent(const ModelNest& nest) {
    return std::ranges::any_of(nest.loops, [](const ModelLoop& loop) {
        if (loop.mark == Mark::Lane) return loop.extent.value_or(INT64_MAX) > warp_size;
        return !loop.extent && (loop.mark == Mark::Vector || loop.mark == Mark::Unrolled || loop.mark == Mark::Thread);
    });
}

bool is_small(const ModelNest& nest, Surroundings around) {
    around.thread |= nest.single_thread;
    for (const ModelLoop& loop : std::views::reverse(nest.loops)) around.enter(loop);
    return around.threads <= most_threads && around.lanes <= most_lanes && around.copies <= most_copies;
}

} // namespace hlsc::fuzz
