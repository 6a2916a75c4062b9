#include "lower/references.hpp"

#include "arith/algebra.hpp"

namespace hlsc {
namespace {

void find_references(const std::set<BufferId>& buffers, std::span<Stmt> block, std::vector<For*>& loops,
                     std::vector<Reference>& found) {
    for (Stmt& stmt : block) {
        if (const auto* store = stmt.as<Store>(); store != nullptr && buffers.contains(store->buffers[0]))
            found.push_back({store->coordinates, loops, true});
        for (const Expr load : accesses_in(expressions_in(stmt)))
            if (buffers.contains(static_cast<BufferId>(load->payload)))
                found.push_back({{load->args.begin(), load->args.end()}, loops, false});
        auto* loop = stmt.as<For>();
        if (loop != nullptr) loops.push_back(loop);
        for (Block* inner : blocks_in(stmt)) find_references(buffers, *inner, loops, found);
        if (loop != nullptr) loops.pop_back();
    }
}

} // namespace

std::vector<Reference> references_to(const std::set<BufferId>& buffers, std::span<Stmt> block) {
    std::vector<For*> loops;
    std::vector<Reference> found;
    find_references(buffers, block, loops, found);
    return found;
}

Expr Counters::of(const For& loop) {
    Expr& counter = counters_[loop.variable];
    if (!counter) counter = all_.emplace_back(loop.variable->graph->variable("n", types::index, {0, INT64_MAX}));
    return counter;
}

std::vector<Expr> Counters::apply_to(const Reference& reference, bool unshifted) {
    ExprMap values;
    for (const For* loop : reference.loops) {
        const Expr first = Rewriter(values)(loop->first);
        const bool keeps_steps = unshifted || !loop->shift_to;
        values[loop->variable] =
            loop->max_count == 1 ? first : first + (keeps_steps ? of(*loop) * loop->step : of(*loop));
    }
    return Rewriter(values)(reference.coordinates);
}

} // namespace hlsc
