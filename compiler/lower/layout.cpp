#include "lower/layout.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"

#include <algorithm>
#include <bit>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

constexpr int64_t longest_fold = 1 << 20, longest_bound = 1 << 16;

void report_small_fold(const Func& func, size_t dimension, const Directive& fold, int64_t needed,
                       Diagnostics& diagnostics) {
    const std::string& name = func.dimensions[dimension];
    const bool is_bounded = needed <= longest_fold;
    diagnostics
        .error("fold-too-small", fold.origin,
               is_bounded
                   ? fmt::format("a fold of {} is too small: up to {} values of `{}` in `{}` are needed at once",
                                 fold.values[0]->payload, needed, name, func.path)
                   : fmt::format("no fold is known to be large enough: nothing limits how many values of `{}` in `{}` "
                                 "are needed at once",
                                 name, func.path))
        .fix(is_bounded ? fmt::format("write fold_storage({}, {}), or compute it in a loop further in", name, needed)
                        : fmt::format("compute it inside a loop that moves along `{}`, or remove the fold", name));
}

} // namespace

Expr Layout::Dimension::number_of(Expr coordinate) const {
    return ((offset ? coordinate - offset : coordinate) - points.shift) / points.stride;
}

Expr Layout::Dimension::point_at(Expr number) const {
    const Expr point = number * points.stride + points.shift;
    return offset ? point + offset : point;
}

std::vector<Expr> Layout::locate(std::span<const Expr> point) const {
    std::vector<Expr> coordinates;
    for (const StorageAxis& axis : axes) {
        const auto& [points, origin, fold, offset] = dimensions[axis.dimension];
        const Expr number = dimensions[axis.dimension].number_of(point[axis.dimension]);
        Expr coordinate = fold != 0 ? number % fold : origin ? number - origin : number;
        for (const auto [by, keeps_outer] : axis.cuts) coordinate = keeps_outer ? coordinate / by : coordinate % by;
        coordinates.push_back(coordinate);
    }
    return coordinates;
}

std::vector<Expr> Layout::extents_for(const Box& box) const {
    Graph& graph = *box.needed->graph;
    std::vector<Expr> extents;
    for (const StorageAxis& axis : axes) {
        const Dimension& dimension = dimensions[axis.dimension];
        Expr extent =
            dimension.fold != 0 ? graph.index(dimension.fold) : dimension.count_within(box.dims[axis.dimension]);
        extent = extent->op == Op::Const ? max(extent, 1) : select(box.needed, extent, graph.index(1));
        for (const auto [by, keeps_outer] : axis.cuts)
            extent = keeps_outer ? (extent + (by - 1)) / by : graph.index(by);
        extents.push_back((extent + (axis.multiple - 1)) / axis.multiple * axis.multiple +
                          (extents.empty() ? skew : 0));
    }
    return extents;
}

Layout plain_layout(const Func& func, std::vector<BufferId> buffers) {
    return {std::move(buffers), std::vector<Layout::Dimension>(func.rank()), plain_storage(func).axes};
}

Expr round_up_to(Lattice points, Expr coordinate) {
    const Layout::Dimension along{points};
    return along.point_at(along.first_from(coordinate));
}

int64_t largest_value_of(Expr extent) {
    std::unordered_map<Expr, Lattice> known;
    const Lattice values = lattice_of(extent, known);
    const int64_t bound = Prover().upper_bound(extent);
    const bool is_padded = values.stride > 1 && values.shift <= bound && bound != INT64_MAX;
    return std::max<int64_t>(is_padded ? bound - (bound - values.shift) % values.stride : bound, 1);
}

Layout lay_out(const Func& func, const Storage& storage, std::span<const Lattice> points, const Box& box,
               std::optional<Folding> folding, Diagnostics& diagnostics) {
    Layout layout{.axes = storage.axes};
    if (storage.skew != nullptr && !storage.skew->values.empty()) layout.skew = storage.skew->values[0]->payload;
    for (size_t d = 0; d < box.dims.size(); ++d) {
        Layout::Dimension& dimension = layout.dimensions.emplace_back(Layout::Dimension{points[d]});
        dimension.origin = dimension.first_from(box.dims[d].min);
        const auto written = storage.folds.find(d);
        const bool slides = folding && folding->dimension == d && folding->length <= longest_fold;
        if (written == storage.folds.end() && !(slides && folding->is_worthwhile)) continue;

        const int64_t whole = Prover().upper_bound(dimension.count_within(box.dims[d]));
        const int64_t kept =
            slides ? std::max<int64_t>((folding->length + points[d].stride - 1) / points[d].stride, 1) : whole;
        // The compiler's own choice is a power of two, so that finding a point's place takes no division.
        const int64_t fold = written != storage.folds.end()
                                 ? written->second->values[0]->payload
                                 : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(kept)));
        if (fold < std::min(kept, whole))
            report_small_fold(func, d, *written->second, std::min(kept, whole), diagnostics);
        if (fold < whole) dimension.fold = fold;
    }
    return layout;
}

std::vector<BufferId> add_buffers(Lowered& lowered, FuncId id, Runner owner) {
    const Func& func = lowered.pipeline.funcs[id];
    std::vector<BufferId> buffers;
    for (size_t element = 0; element < func.types.size(); ++element) {
        buffers.push_back(static_cast<BufferId>(lowered.buffers.size()));
        lowered.buffers.push_back(
            {.name = func.types.size() == 1 ? func.path : fmt::format("{}.{}", func.path, element),
             .type = func.types[element],
             .func = id,
             .first = buffers[0],
             .owner = owner});
    }
    return buffers;
}

Block allocate(Lowered& lowered, const Layout& layout, const Box& box, const Box& whole, const Directive* store_in) {
    Layout anywhere = layout;
    for (Layout::Dimension& dimension : anywhere.dimensions)
        if (dimension.offset) dimension = {};
    Allocate shape{0, layout.extents_for(box), anywhere.extents_for(whole), lowered.buffers[layout.buffers[0]].owner,
                   store_in};
    for (Expr& extent : shape.extents_at_root) extent = max(extent, 1);
    shape.keeps_rows =
        !layout.axes.empty() && (layout.axes[0].multiple > 1 || !layout.axes[0].cuts.empty() || layout.skew > 0);
    Layout tight = layout;
    tight.skew = 0;
    for (StorageAxis& axis : tight.axes) axis.multiple = 1;
    shape.unpadded = tight.extents_for(box);
    Block block;
    for (const BufferId buffer : layout.buffers) {
        lowered.buffers[shape.buffer = buffer].region = box;
        block.push_back({shape});
    }
    return block;
}

void bound_extents(Allocate& allocate) {
    for (size_t d = 0; d < allocate.extents.size(); ++d) {
        Expr& extent = allocate.extents[d];
        const int64_t bound = largest_value_of(extent);
        extent = bound <= longest_bound ? extent->graph->index(bound) : min(allocate.extents_at_root[d], bound);
    }
}

void give_slots(Allocate& allocate, std::span<const For* const> threads) {
    allocate.owner = Runner::Block;
    bound_extents(allocate);
    for (const For* loop : threads)
        for (auto* extents : {&allocate.extents, &allocate.extents_at_root})
            extents->push_back(loop->variable->graph->index(loop->max_count));
}

void use_slots(Block& block, const std::set<BufferId>& buffers, std::span<const For* const> threads) {
    relocate(block, buffers, [&](std::vector<Expr> point) {
        for (const For* loop : threads) point.push_back(iteration_number(*loop));
        return point;
    });
}

void free_after_last_use(Block& block) {
    std::set<BufferId> live;
    for (const Stmt& stmt : block) {
        if (const auto* allocate = stmt.as<Allocate>()) live.insert(allocate->buffer);
        if (const auto* free = stmt.as<Free>()) live.erase(free->buffer);
    }
    if (live.empty()) return;
    Block backward;
    for (Stmt& stmt : std::views::reverse(block)) {
        std::set<BufferId> used = live.empty() ? live : accesses_in(std::span(&stmt, 1)).all();
        if (const auto* allocate = stmt.as<Allocate>()) used.insert(allocate->buffer);
        for (const BufferId buffer : used)
            if (live.erase(buffer) > 0) backward.push_back({Free{buffer}});
        backward.push_back(std::move(stmt));
    }
    std::ranges::reverse(backward);
    block = std::move(backward);
}

} // namespace hlsc
