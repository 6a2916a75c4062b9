// A tile's stride and shift, as in PPCG. Along each dimension, the part of a coordinate that the loops inside the tile
// leave alone is the shift, and the stride is what all the other parts are multiples of.
#include "arith/dependents.hpp"
#include "lower/references.hpp"
#include "lower/tiles.hpp"

namespace hlsc {

Layout fit_layout(const Tile& tile, std::span<Stmt> uses, const Schedule& schedule, Diagnostics& diagnostics) {
    Layout layout =
        lay_out(schedule.funcs[tile.func], schedule.of[tile.func].storage, tile.points, tile.box, {}, diagnostics);
    layout.buffers = tile.copy.buffers;

    Counters counters;
    std::vector<std::vector<Expr>> points;
    for (const Reference& reference : references_to({layout.buffers.begin(), layout.buffers.end()}, uses))
        points.push_back(counters.apply_to(reference));
    if (points.empty()) return layout;
    // The variable of a reduction that runs in place is inside too.
    std::vector<Expr> inside = counters.all();
    for_each_stmt(uses, [&](const Stmt& stmt) {
        visit(expressions_in(stmt), [&](Expr e) {
            if (e->op != Op::Fold) return e->reads;
            const Fold fold = Fold::of(e);
            inside.push_back(fold.variable);
            inside.insert(inside.end(), fold.accumulators.begin(), fold.accumulators.end());
            return true;
        });
    });
    Dependents moves(inside);

    std::unordered_map<Expr, Lattice> known;
    for (size_t d = 0; d < layout.dimensions.size(); ++d) {
        std::vector<Term> fixed = terms_of(points[0][d]);
        std::erase_if(fixed, [&](const Term& term) { return term.atom->reads || moves(term.atom); });
        const Expr offset = sum_of(*tile.box.needed->graph, fixed);
        Lattice touched = lattice_of(points[0][d] - offset, known);
        for (const std::vector<Expr>& point : points) touched = merge(touched, lattice_of(point[d] - offset, known));

        // The source may hold no other points than those that the func is read at anywhere.
        Layout::Dimension& dimension = layout.dimensions[d];
        if (touched.stride <= dimension.points.stride || touched.stride % dimension.points.stride != 0) continue;
        dimension = {.points = touched, .offset = offset};
        dimension.origin = dimension.first_from(tile.box.dims[d].min);
    }
    return layout;
}

} // namespace hlsc
