// Makes each vector loop count its lanes from 0, so that an address shows what is the same in every lane. Inside one,
// serial loops start together and each buffer gains a dimension for the lane.
//
// It runs after partitioning, which reasons in the original variables, and before storage is sized.
#include "lower/passes.hpp"

namespace hlsc {
namespace {

std::vector<Expr> prefixed(std::vector<Expr> prefix, std::span<const Expr> rest) {
    prefix.insert(prefix.end(), rest.begin(), rest.end());
    return prefix;
}

/// `lanes` holds the variables of the vector loops around the block, innermost first.
void number(Block& block, const std::vector<Expr>& lanes) {
    std::set<BufferId> per_lane;
    std::vector<Expr> widths;
    for (const Expr lane : lanes) widths.push_back(lane->graph->index(lane->limits.max + 1));
    for (Stmt& stmt : block) {
        if (auto* allocate = stmt.as<Allocate>(); allocate != nullptr && !lanes.empty()) {
            allocate->extents = prefixed(widths, allocate->extents);
            per_lane.insert(allocate->buffer);
        }
        auto* loop = stmt.as<For>();
        const bool is_vector = loop != nullptr && loop->kind == LoopKind::Vector;
        if (loop != nullptr && !lanes.empty()) loop->shift_to = {};
        if (is_vector) loop->max_count = std::max<int64_t>(constant_count(*loop).value_or(loop->max_count), 1);
        if (is_vector || (loop != nullptr && (depends_on_any(loop->first, lanes) || depends_on_any(loop->step, lanes))))
            count_from_zero(*loop);
        for (Block* inner : blocks_in(stmt)) number(*inner, is_vector ? prefixed({loop->variable}, lanes) : lanes);
    }
    if (!per_lane.empty())
        relocate(block, per_lane, [&](const std::vector<Expr>& point) { return prefixed(lanes, point); });
}

} // namespace

void number_lanes(Lowered& lowered) { number(lowered.body, {}); }

} // namespace hlsc
