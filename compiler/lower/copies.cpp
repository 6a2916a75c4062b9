// The points of a tile, and their copy by a single thread or task.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "ir/limits.hpp"
#include "lower/tiles.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

constexpr int64_t most_unrolled = 4096, most_copy_operations = 100'000;
/// Of each side of a block that is transposed in vectors.
constexpr int64_t longest_side = 16;
constexpr int64_t widest_panel = 256;

/// A loop of the copy. A point's number is the sum of its dimension's parts, each times its weight.
struct Part {
    size_t dimension;
    int64_t weight, count;
    bool is_filled = false; ///< it has all its iterations, and those past the end store zeros
    int64_t lanes = 1;      ///< if more, it takes steps this long, and a vector loop fills them
};

/// Whether the axis runs across a panel.
bool is_panel_width(const StorageAxis& axis) {
    const int64_t by = axis.cuts.size() == 1 && !axis.cuts[0].keeps_outer ? axis.cuts[0].by : INT64_MAX;
    return by <= widest_panel;
}

/// One for each of the tile's stored dimensions, innermost first.
std::vector<Part> parts_of(const TilePoints& points) {
    std::vector<Part> parts;
    for (const StorageAxis& axis : points.layout.axes) {
        Part part{axis.dimension, 1, points.most(axis.dimension)};
        for (const auto [by, keeps_outer] : axis.cuts) {
            part.count = keeps_outer ? (part.count - 1) / by + 1 : std::min(part.count, by);
            if (keeps_outer) part.weight = std::min<int64_t>(part.weight * by, INT32_MAX);
        }
        if (is_panel_width(axis) && points.tile.owner == Runner::Host)
            part = {axis.dimension, 1, axis.cuts[0].by, true};
        parts.push_back(part);
    }
    return parts;
}

/// Vectors run along the source and along the tile. Where those are one short dimension, they take the next too.
void choose_vectors(std::vector<Part>& parts, size_t dense, int64_t lanes) {
    auto second =
        std::ranges::find_if(parts, [&](const Part& part) { return part.dimension == dense && part.weight == 1; });
    if (second == parts.end()) return;
    if (second == parts.begin() && parts.size() > 1 && 2 * parts[0].count <= lanes && parts[1].weight == 1) ++second;
    if (second != parts.begin()) lanes = std::min(lanes, longest_side);
    for (Part* part : {parts.data(), &*second})
        part->lanes = part->count < 2 * lanes && part->count <= std::max(lanes, longest_side) ? part->count : lanes;
}

} // namespace

TilePoints::TilePoints(const Tile& tile, const Layout& layout, Expr slot) : tile(tile), layout(layout), slot_(slot) {}

std::vector<Expr> TilePoints::point_at(std::span<const Expr> numbers) const {
    std::vector<Expr> point;
    for (size_t d = 0; d < numbers.size(); ++d)
        point.push_back(layout.dimensions[d].point_at(layout.dimensions[d].origin + numbers[d]));
    return point;
}

Expr TilePoints::is_allowed(std::span<const Expr> numbers) const {
    Expr all = tile.box.needed->graph->boolean(true);
    const std::vector<Expr> point = point_at(numbers);
    for (size_t d = 0; d < point.size(); ++d)
        if (!Prover().proves_at_most(tile.lowest[d], tile.box.dims[d].min))
            all = both(all, at_most(tile.lowest[d], point[d]));
    return all;
}

Store TilePoints::store_at(std::span<const Expr> numbers) const {
    const std::vector<Expr> point = point_at(numbers);
    ExprMap values;
    for (size_t d = 0; d < point.size(); ++d) values[tile.copy.coordinates[d]] = point[d];
    Store store{layout.buffers, layout.locate(point), Rewriter(values)(tile.copy.values), tile.copy.span};
    if (slot_) store.coordinates.push_back(slot_);
    return store;
}

size_t TilePoints::dense_dimension(const Lowered& lowered) const {
    for (const Expr load : accesses_in(tile.copy.values)) {
        const size_t dense = lowered.buffers[load->payload].dense_dimension();
        for (size_t d = 0; d < tile.copy.coordinates.size() && dense < load->args.size(); ++d)
            if (depends_on(load[dense], tile.copy.coordinates[d])) return d;
    }
    return layout.axes.empty() ? 0 : layout.axes[0].dimension;
}

int64_t TilePoints::most_copies(Context context) const {
    int64_t operations = 1;
    visit(tile.copy.values, [&](Expr e) {
        operations += e->args.empty() ? 0 : 1;
        return true;
    });
    return std::min(most_unrolled, most_copy_operations / operations) / context.copies;
}

Block own_copy(const TilePoints& points, bool unrolls, Context context, TileFacts& facts, const Lowered& lowered) {
    Graph& graph = lowered.graph();
    const Func& func = lowered.pipeline.funcs[points.tile.func];
    std::vector<Part> parts = parts_of(points);
    facts.filled.clear();
    if (points.tile.owner == Runner::Host && context.lanes == 1)
        choose_vectors(parts, points.dense_dimension(lowered),
                       lowered.target.vector_bytes / std::ranges::min(func.types, {}, &Type::bytes).bytes());
    for (const Part& part : parts) facts.filled.push_back(part.is_filled ? part.count : 0);
    Limits copies = exactly(1);
    for (const Part& part : parts) copies = copies * exactly((part.count - 1) / part.lanes + 1);
    unrolls &= copies.max <= points.most_copies(context);

    std::vector<Expr> numbers(func.rank(), graph.index(0));
    std::vector<For> loops;
    const auto add_loop = [&](const Part& part, int64_t count, int64_t step, LoopKind kind) {
        const int64_t iterations = count == INT64_MAX ? count : (count - 1) / step + 1;
        if (iterations == 1) return;
        const int64_t highest = count == INT64_MAX ? INT32_MAX : (iterations - 1) * step;
        const std::string name =
            fmt::format("copy.{}{}", func.dimensions[part.dimension], kind == LoopKind::Vector ? ".lane" : "");
        Expr& number = numbers[part.dimension];
        const Expr last = part.is_filled ? graph.index(count - 1)
                                         : min((points.count(part.dimension) - 1 - number) / part.weight, count - 1);
        For& loop = loops.emplace_back(For{graph.variable(name, types::index, {0, highest}), graph.index(0), last,
                                           graph.index(step), kind, iterations});
        // A last vector that overlaps the one before needs no mask.
        const bool has_tail = step > 1 && count % step != 0;
        if (step > 1 && !unrolls && !part.is_filled && std::ranges::count(parts, part.dimension, &Part::dimension) == 1)
            loop.shift_to = last - step + 1;
        number = number + ((unrolls || part.is_filled) && has_tail ? min(loop.variable, count - step) : loop.variable) *
                              part.weight;
    };
    for (const Part& part : std::views::reverse(parts))
        add_loop(part, part.count, part.lanes, unrolls ? LoopKind::Unrolled : LoopKind::Serial);
    for (const Part& part : std::views::reverse(parts)) add_loop(part, part.lanes, 1, LoopKind::Vector);

    Store store = points.store_at(numbers);
    Expr exists = graph.boolean(true);
    for (const Part& part : parts)
        if (part.is_filled) exists = both(exists, at_most(numbers[part.dimension] + 1, points.count(part.dimension)));
    for (Expr& value : store.values) value = or_zero(exists, value);
    Block block = block_of({std::move(store)});
    for (For& loop : std::views::reverse(loops)) block = wrapped(std::move(loop), std::move(block));
    Expr needed = points.tile.box.needed;
    for (size_t d = 0; d < func.rank(); ++d)
        if (points.layout.dimensions[d].points.stride > 1) needed = both(needed, is_non_negative(points.count(d) - 1));
    return guarded(needed, std::move(block));
}

} // namespace hlsc
