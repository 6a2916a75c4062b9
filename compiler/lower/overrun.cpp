// At the edge of a region, a loop over a register tile would need a test for each point. It runs to its full length
// instead, where the extra iterations write only registers that nothing needs. They read zeros in place of memory,
// except from a tile that is large enough, and was cleared or filled up.
//
// The loops are found before partitioning, which then keeps them, and lengthened after it, in the edges alone.
#include "arith/conditions.hpp"
#include "lower/layout.hpp"
#include "lower/passes.hpp"
#include "lower/references.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

/// Whether every iteration that the loops could have stays inside the allocation, and if `is_store`, has its own place.
bool has_room(const Reference& reference, const Allocate& allocate) {
    Counters counters;
    const std::vector<Expr> coordinates = counters.apply_to(reference, true);
    for (size_t d = 0; d < coordinates.size(); ++d) {
        std::vector<Term> terms = terms_of(coordinates[d]);
        std::ranges::sort(terms, {}, &Term::coefficient);
        int64_t span = 0;
        for (const auto [atom, coefficient] : terms) {
            const auto loop =
                std::ranges::find(reference.loops, atom, [&](const For* each) { return counters.of(*each); });
            if (loop == reference.loops.end() || !(*loop)->indexes_registers ||
                coefficient <= (reference.is_store ? span : 0))
                return false;
            span += coefficient * ((*loop)->max_count - 1);
        }
        const int64_t first = constant_of(coordinates[d]);
        if (first < 0 || first + span >= largest_value_of(allocate.extents[d])) return false;
    }
    return true;
}

/// The same for a read of a block's tile, whose place also depends on the thread and on the copy.
bool stays_inside(const Reference& reference, const Allocate& allocate) {
    ExprMap values;
    for (const For* loop : reference.loops) {
        if (loop->max_count > INT32_MAX) continue;
        const For counter = counting_loop(*loop->variable->graph, "n", loop->max_count, loop->kind);
        values[loop->variable] = Rewriter(values)(loop->first) + counter.variable * loop->step;
    }
    const auto is_inside = [](Expr coordinate, Expr extent) {
        return !coordinate->reads && coordinate->limits.within({0, largest_value_of(extent) - 1});
    };
    return reference.is_store ||
           std::ranges::equal(Rewriter(values)(reference.coordinates), allocate.extents, is_inside);
}

/// Marks the loops around a store, from the innermost out, for as long as each holds nothing else.
void mark_around(const Reference& store) {
    std::vector<Expr> bounds; // of the loops inside that keep their ends
    for (For* loop : std::views::reverse(store.loops)) {
        const Stmt* inner = loop->body.size() == 1 ? loop->body.data() : nullptr;
        const bool is_plain =
            inner != nullptr &&
            (inner->as<For>() != nullptr || (inner->as<Store>() != nullptr && inner->as<Store>()->merges.empty()));
        if (!is_plain || (loop->kind != LoopKind::Unrolled && loop->kind != LoopKind::Vector)) return;
        const auto moves = [&](Expr e) { return depends_on(e, loop->variable); };
        loop->may_overrun = loop->indexes_registers && !loop->is_over && !loop->is_trimmed &&
                            std::ranges::any_of(store.coordinates, moves) && std::ranges::none_of(bounds, moves);
        bounds.insert(bounds.end(), {loop->first, loop->step});
        if (!loop->may_overrun) bounds.push_back(loop->last);
    }
}

void mark(Block& block, Lowered& lowered) {
    for (size_t i = 0; i < block.size(); ++i) {
        for (Block* inner : blocks_in(block[i])) mark(*inner, lowered);
        const auto* allocate = block[i].as<Allocate>();
        if (allocate == nullptr) continue;
        // Clearing a tile is worth it if that is done once for a whole loop.
        const std::optional<TileFacts>& tile = lowered.buffers[allocate->buffer].tile;
        const bool is_streamed = allocate->wants(Memory::Shared) && tile && tile->copies > 1;
        if (!is_streamed && !allocate->is_for_registers()) continue;
        const std::vector<Reference> references = references_to({allocate->buffer}, std::span(block).subspan(i + 1));
        const auto fits = [&](const Reference& reference) {
            return (is_streamed ? stays_inside : has_room)(reference, *allocate);
        };
        lowered.buffers[allocate->buffer].holds_overruns = std::ranges::all_of(references, fits);
        for (const Reference& reference : references)
            if (!is_streamed && reference.is_store && fits(reference)) mark_around(reference);
    }
}

class Lengthener {
public:
    explicit Lengthener(const Lowered& lowered) : lowered_(lowered) {}

    void lengthen(Block& block) {
        const std::set<BufferId> outside = std::exchange(touched_, {});
        for (Stmt& stmt : block) {
            auto* loop = stmt.as<For>();
            const bool is_short = loop != nullptr && loop->may_overrun && !constant_count(*loop);
            if (is_short) {
                count_from_zero(*loop);
                ends_.push_back({loop->variable, has_iteration(*loop, loop->variable)});
                loop->last = lowered_.graph().index(loop->max_count - 1);
            }
            if (auto* store = stmt.as<Store>(); store != nullptr && !ends_.empty()) guard_reads(*store);
            for (Block* inner : blocks_in(stmt)) lengthen(*inner);
            if (is_short) ends_.pop_back();
        }
        replace_each(block, [&](Stmt stmt) {
            auto* allocate = stmt.as<Allocate>();
            Block clearing;
            if (allocate != nullptr && touched_.contains(allocate->buffer)) clearing = clear(*allocate);
            clearing.insert(clearing.begin(), std::move(stmt));
            return clearing;
        });
        touched_.insert(outside.begin(), outside.end());
    }

private:
    struct End {
        Expr variable, is_before;
    };

    Expr zero(Type type) const {
        return type.is_float() ? lowered_.graph().real(type, 0) : lowered_.graph().integer(type, 0);
    }

    /// Returns what must follow the Allocate.
    Block clear(Allocate& allocate) const {
        allocate.is_zeroed = allocate.owner != Runner::Block;
        if (allocate.is_zeroed) return {};
        const Buffer& buffer = lowered_.buffers[allocate.buffer];
        std::vector<For> loops;
        Store store{{allocate.buffer}, {}, {zero(buffer.type)}, lowered_.pipeline.funcs[buffer.func].origin.span};
        for (const Expr extent : allocate.extents) {
            loops.push_back(counting_loop(lowered_.graph(), "cleared", largest_value_of(extent), LoopKind::Thread));
            loops.back().spreads = true;
            store.coordinates.push_back(loops.back().variable);
        }
        Block block = block_of({std::move(store)});
        for (For& loop : loops) block = wrapped(std::move(loop), std::move(block));
        return block;
    }

    Expr is_real(Expr e) const {
        Expr all = lowered_.graph().boolean(true);
        for (const auto& [variable, is_before] : std::views::reverse(ends_))
            if (depends_on(e, variable) || depends_on(all, variable)) all = both(all, is_before);
        return all;
    }

    /// Whether the extra iterations only move across a panel that was filled up.
    bool stays_in_panel(Expr load) const {
        const std::vector<int64_t> filled = lowered_.buffers[load->payload].tile.value_or(TileFacts{}).filled;
        for (size_t d = 0; d < load->args.size(); ++d)
            if (load[d]->reads ||
                (!is_true(is_real(load[d])) && (d >= filled.size() || !load[d]->limits.within({0, filled[d] - 1}))))
                return false;
        return true;
    }

    void guard_reads(Store& store) {
        Rewriter guard([&](Expr e, Rewriter&) {
            if (!e->reads) return e;
            if (e->op == Op::Load && lowered_.buffers[e->payload].holds_overruns) {
                touched_.insert(static_cast<BufferId>(e->payload));
                return e;
            }
            if (e->op != Op::Load && e->op != Op::Choose && e->op != Op::Result) return Expr();
            return e->op == Op::Load && stays_in_panel(e) ? e : or_zero(is_real(e), e);
        });
        store.values = guard(store.values);
    }

    const Lowered& lowered_;
    std::vector<End> ends_;      ///< of the loops around the statement that have been lengthened
    std::set<BufferId> touched_; ///< the buffers that extra iterations read, which must not be left undefined
};

} // namespace

void find_overruns(Lowered& lowered) { mark(lowered.body, lowered); }

void overrun_edges(Lowered& lowered) { Lengthener(lowered).lengthen(lowered.body); }

} // namespace hlsc
