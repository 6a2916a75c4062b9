#include "lower/shuffles.hpp"

#include "arith/conditions.hpp"
#include "arith/trend.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// For one statement. A read whose place differs between lanes takes a shuffle for each place that it could be.
constexpr size_t most_shuffles = 256;

struct CannotMove {};

class Converger {
public:
    Converger(const Lent& lent, Lowered& lowered) : lent_(lent), lowered_(lowered), graph_(lowered.graph()) {}

    void find_lane_loops(Block& block) {
        for (Stmt& stmt : block) {
            auto* loop = stmt.as<For>();
            if (loop == nullptr || loop->lanes == 0) {
                for (Block* inner : blocks_in(stmt)) find_lane_loops(*inner);
            } else if (needs_every_lane(stmt)) {
                const Expr active = admit_all_threads(*loop, width_ = loop->lanes);
                lane_ = loop->variable;
                converge(loop->body, active);
            }
        }
    }

private:
    bool is_borrowed(Expr e) const {
        return e->op == Op::Load && lent_.buffers.contains(static_cast<BufferId>(e->payload)) &&
               e->args.size() > lent_.extents.size();
    }

    bool needs_every_lane(const Stmt& stmt) const {
        return contains(std::span(&stmt, 1), [&](const Stmt& inner) {
            return inner.as<Shuffle>() != nullptr || std::ranges::any_of(accesses_in(expressions_in(inner)),
                                                                         [&](Expr load) { return is_borrowed(load); });
        });
    }

    /// Every lane runs the block, but only those for which `active` holds have any effect.
    void converge(Block& block, Expr active) {
        replace_each(block, [&](Stmt stmt) {
            if (stmt.as<Allocate>() != nullptr || stmt.as<Free>() != nullptr || stmt.as<Shuffle>() != nullptr)
                return block_of(std::move(stmt));
            if (!needs_every_lane(stmt)) return guarded(active, block_of(std::move(stmt)));
            Block result = shuffles_for(stmt);
            std::vector<BufferId> received;
            for (const Stmt& made : result)
                if (const auto* shuffle = made.as<Shuffle>()) received.push_back(shuffle->buffer);
            if (auto* loop = stmt.as<For>())
                append(result, converge(std::move(*loop), active));
            else if (auto* branch = stmt.as<If>())
                append(result, converge(std::move(*branch), active));
            else
                append(result, guarded(active, block_of(std::move(stmt))));
            for (const BufferId buffer : received) result.push_back({Free{buffer}});
            return result;
        });
    }

    Block converge(If branch, Expr active) {
        const Expr condition = branch.condition;
        if (!condition->reads && !depends_on(condition, lane_)) {
            converge(branch.then, active);
            return block_of({std::move(branch)});
        }
        converge(branch.then, condition->reads
                                  ? build(Op::Choose, types::boolean, {active, condition, graph_.boolean(false)})
                                  : both(active, condition));
        return std::move(branch.then);
    }

    Block converge(For loop, Expr active) {
        if (depends_on(loop.first, lane_)) count_from_zero(loop);
        loop.partitions = false;
        if (const Trend trend = trend_of(loop.last, lane_); trend != Trend::Level) {
            active = both(active, has_iteration(loop, loop.variable));
            if (trend == Trend::Unknown && loop.max_count > most_threads) throw CannotMove{};
            const Expr most = loop.max_count > INT32_MAX ? Expr() : loop.first + loop.step * (loop.max_count - 1);
            const Expr longest = substitute(loop.last, lane_, graph_.index(trend == Trend::Rising ? width_ - 1 : 0));
            loop.last = trend == Trend::Unknown ? most : most ? min(most, longest) : longest;
        }
        converge(loop.body, active);
        return block_of({std::move(loop)});
    }

    /// Fetches what the statement itself borrows, and has it read that instead.
    Block shuffles_for(Stmt& stmt) {
        std::vector<Expr> inner_variables;
        visit(expressions_in(stmt), [&](Expr e) {
            if (e->op == Op::Fold) inner_variables.push_back(Fold::of(e).variable);
            return e->reads;
        });
        Block shuffles;
        Rewriter rewriter([&](Expr e, Rewriter&) {
            if (!is_borrowed(e)) return e->reads ? Expr() : e;
            for (const Expr coordinate : e->args)
                if (coordinate->reads || depends_on_any(coordinate, inner_variables)) throw CannotMove{};
            return fetch(e, {}, shuffles);
        });
        rewrite_own(stmt, rewriter);
        return shuffles;
    }

    /// The lender works out the place, so it must be the same in all lanes. `place` has the coordinates so far.
    Expr fetch(Expr load, std::vector<Expr> place, Block& shuffles) {
        const size_t d = place.size();
        if (d == lent_.extents.size()) {
            const auto lender = static_cast<BufferId>(load->payload);
            const BufferId buffer = lowered_.add_temporary(lowered_.buffers[lender].name + ".borrowed", load->type);
            shuffles.push_back({Allocate{.buffer = buffer, .owner = Runner::Thread, .memory = Memory::Register}});
            shuffles.push_back(
                {Shuffle{buffer, graph_.make(Op::Load, load->type, place, lender), load->args.back(), width_}});
            return graph_.make(Op::Load, load->type, {}, buffer);
        }
        const Expr wanted = min(max(load[d], 0), lent_.extents[d] - 1);
        place.push_back(wanted);
        if (!depends_on(wanted, lane_)) return fetch(load, place, shuffles);
        Expr value;
        for (int64_t slot = wanted->limits.min; slot <= wanted->limits.max; ++slot) {
            if (shuffles.size() / 2 > most_shuffles) throw CannotMove{};
            place.back() = graph_.index(slot);
            const Expr there = fetch(load, place, shuffles);
            value = value ? select(at_most(place.back(), wanted), there, value) : there;
        }
        return value;
    }

    const Lent& lent_;
    Lowered& lowered_;
    Graph& graph_;
    Expr lane_;
    int64_t width_ = 0;
};

} // namespace

bool make_shuffles(Block& block, const Lent& lent, Lowered& lowered) {
    try {
        Converger(lent, lowered).find_lane_loops(block);
        return true;
    } catch (const CannotMove&) {
        return false;
    }
}

Expr admit_all_threads(For& loop, int64_t count) {
    Graph& graph = *loop.variable->graph;
    const For all = counting_loop(graph, graph.name(loop.variable), count, LoopKind::Thread);
    const Expr value = loop.first + all.variable * loop.step;
    const Expr was_active = both(has_iteration(loop, value), at_most(all.variable, graph.index(loop.max_count - 1)));
    substitute(loop.body, loop.variable, value);
    std::tie(loop.variable, loop.first, loop.last, loop.step) = std::tie(all.variable, all.first, all.last, all.step);
    loop.max_count = count;
    loop.partitions = false;
    return was_active;
}

} // namespace hlsc
