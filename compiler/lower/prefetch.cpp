// The loops that prefetch a box, a cache line at a time.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "lower/loop_builder.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr int64_t host_line = 64, gpu_line = 128;

/// How many of a dimension's points one line holds.
int64_t points_per_line(const Layout& layout, const Buffer& buffer, size_t dimension, int64_t line) {
    const int64_t stride = buffer.parameter != nullptr             ? buffer.strides[dimension]
                           : layout.axes[0].dimension == dimension ? 1
                                                                   : 0;
    const bool is_cut = buffer.parameter == nullptr && !layout.axes[0].cuts.empty();
    const int64_t count = stride == 0 ? 1 : std::max<int64_t>(line / (stride * buffer.type.bytes()), 1);
    return is_cut ? std::min(count, layout.axes[0].cuts.back().by) : count;
}

} // namespace

Block prefetch_box(const LoopBuilder& builder, FuncId func, const Box& box, bool over_threads) {
    Graph& graph = builder.lowered.graph();
    const Layout& layout = builder.layouts.at(func);
    const int64_t line = builder.lowered.target.device == Device::Cuda ? gpu_line : host_line;
    Block all;
    for (const BufferId id : layout.buffers) {
        const Buffer& buffer = builder.lowered.buffers[id];
        std::vector<For> loops;
        std::vector<Expr> point;
        for (size_t d = 0; d < box.dims.size(); ++d) {
            const Lattice points = layout.dimensions[d].points;
            const Expr first = round_up_to(points, box.dims[d].min);
            const int64_t step = points.stride * points_per_line(layout, buffer, d, line);
            const int64_t length = std::min<int64_t>(Prover().upper_bound(box.dims[d].max - first), UINT32_MAX);
            point.push_back(graph.variable(buffer.name + "." + builder.schedule.funcs[func].dimensions[d], types::index,
                                           Limits::of(types::i32)));
            loops.push_back({.variable = point.back(),
                             .first = first,
                             .last = box.dims[d].max,
                             .step = graph.index(step),
                             .kind = over_threads ? LoopKind::Thread : LoopKind::Serial,
                             .max_count = std::max<int64_t>(length, 0) / step + 1,
                             .spreads = over_threads,
                             .partitions = false});
        }
        Block block = block_of({Prefetch{graph.make(Op::Load, buffer.type, layout.locate(point), id)}});
        for (For& loop : loops) block = wrapped(std::move(loop), std::move(block));
        append(all, std::move(block));
    }
    return guarded(box.needed, std::move(all));
}

} // namespace hlsc
