#include "lower/wishes.hpp"

#include "arith/conditions.hpp"
#include "arith/dependents.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

/// Makes the wishes hold for every value of `variable` in `values`, and drops those for which that is not simple.
void generalize(std::vector<Wish>& wishes, Expr variable, const Interval& values) {
    std::vector<Wish> general;
    for (const auto [fact, need] : wishes) {
        const Trend trend = trend_of(need, variable);
        if (trend == Trend::Unknown) continue;
        const Expr worst =
            trend == Trend::Level ? need : substitute(need, variable, trend == Trend::Rising ? values.min : values.max);
        general.push_back({fact, worst});
    }
    wishes = std::move(general);
}

/// The side of a `?:` that most points take is taken to be the one that asks most of them, or else does more work.
bool is_usually_true(Expr choice) {
    if (choice[0]->op == Op::And || choice[0]->op == Op::Or) return choice[0]->op == Op::And;
    return std::pair(choice[1]->reads, choice[1]->depth) >= std::pair(choice[2]->reads, choice[2]->depth);
}

/// The same, for a loop whose iterations are threads or their shares of a tile. Those are worth a rough bound.
void generalize_roughly(std::vector<Wish>& wishes, Expr variable, const Interval& values) {
    for (Wish& wish : wishes) wish.need = bound_below(wish.need, variable, values.min, values.max);
    std::erase_if(wishes, [](const Wish& wish) { return !wish.need; });
}

/// No more than `e`. A fused loop's count has a floor of 1, which hides the ends that it comes from.
Expr without_floors(Expr e) {
    for (const auto [atom, coefficient] : terms_of(e))
        if (coefficient > 0 && atom->op == Op::Max && atom->args.size() == 2)
            for (const size_t side : {0, 1})
                if (atom[side]->op == Op::Const) return e + (atom[1 - side] - atom) * coefficient;
    return e;
}

class WishFinder {
public:
    WishFinder(bool over_threads, bool in_copy) : over_threads_(over_threads), in_copy_(in_copy) {}
    /// `hot` holds the innermost serial loop's variable, and the lanes.
    std::vector<Wish> in_block(const Block& block, const std::vector<Expr>& hot, bool in_vector) {
        std::vector<Wish> wishes;
        for (const Stmt& stmt : block) {
            std::vector<Wish> found;
            if (const auto* loop = stmt.as<For>()) found = in_loop(*loop, hot, in_vector);
            if (const auto* store = stmt.as<Store>()) found = in_store(*store, hot);
            if (const auto* branch = stmt.as<If>()) found = in_branch(*branch, hot, in_vector);
            wishes.insert(wishes.end(), found.begin(), found.end());
        }
        return wishes;
    }

private:
    /// A test outside a serial loop costs too little to be worth a second copy of that loop.
    std::vector<Wish> in_branch(const If& branch, const std::vector<Expr>& hot, bool in_vector) {
        std::vector<Wish> wishes = in_block(branch.then, hot, in_vector);
        const auto is_serial = [](const Stmt& stmt) {
            return stmt.as<For>() != nullptr && stmt.as<For>()->kind != LoopKind::Vector &&
                   stmt.as<For>()->kind != LoopKind::Unrolled;
        };
        if (!branch.is_usual || (!in_vector && !over_threads_ && contains(branch.then, is_serial))) return wishes;
        for (const Expr clause : clauses_of(Op::And, branch.condition))
            if (const Expr slack = slack_of(clause); slack && !slack->reads) wishes.push_back({slack, slack});
        return wishes;
    }

    std::vector<Wish> in_loop(const For& loop, std::vector<Expr> hot, bool in_vector) {
        const bool is_vector = loop.kind == LoopKind::Vector;
        const bool is_thread = over_threads_ && loop.kind == LoopKind::Thread && !loop.spreads;
        const bool is_fixed = is_vector || is_thread || loop.kind == LoopKind::Unrolled;
        const bool grants_its_own = !is_fixed && !loop.is_over && !in_vector;
        if (grants_its_own) hot.clear();
        if (loop.kind != LoopKind::Unrolled) hot.push_back(loop.variable);
        std::vector<Wish> wishes = in_block(loop.body, hot, in_vector || is_vector);
        if (grants_its_own) {
            std::erase_if(wishes, [&](const Wish& wish) { return depends_on(wish.need, loop.variable); });
            return wishes;
        }
        const Expr highest = is_fixed ? loop.first + loop.step * (loop.max_count - 1) : max(loop.last, loop.first);
        (over_threads_ || in_copy_ ? generalize_roughly : generalize)(wishes, loop.variable, {loop.first, highest});
        if (is_fixed)
            for (const Expr end : split_signs(loop.last - highest))
                for (const Expr part : split_signs(without_floors(end))) wishes.push_back({part, part});
        return wishes;
    }

    static std::vector<Wish> in_store(const Store& store, std::vector<Expr> hot) {
        std::vector<Fold> folds;
        visit(store.values, [&](Expr e) {
            if (e->op == Op::Fold) hot.push_back(folds.emplace_back(Fold::of(e)).variable);
            return e->reads;
        });
        std::vector<Wish> wishes;
        Dependents moves(hot);
        Rewriter interior([&](Expr e, Rewriter& self) {
            if (!e->reads && !moves(e)) return e;
            if (e->type.is_index() && (e->op == Op::Min || e->op == Op::Max) && !e->reads)
                return without_clamp(e->op, self(e->args), moves, wishes);
            if (e->op == Op::Choose || (e->op == Op::Select && e->type.is_index()))
                return usual_side(e, self, moves, wishes);
            return Expr();
        });
        interior(store.coordinates);
        interior(store.values);
        for (const Fold& fold : std::views::reverse(folds)) {
            if (fold.range.min->reads || fold.range.end->reads)
                std::erase_if(wishes, [&](const Wish& wish) { return depends_on(wish.need, fold.variable); });
            generalize(wishes, fold.variable, {fold.range.min, max(fold.range.end, fold.range.min)});
        }
        return wishes;
    }

    /// The operand that moves is the one that is clamped, and the others are its limits.
    static Expr without_clamp(Op op, const std::vector<Expr>& operands, Dependents& moves, std::vector<Wish>& wishes) {
        if (std::ranges::count_if(operands, std::ref(moves)) != 1) return extremum(op, operands);
        const Expr moving = *std::ranges::find_if(operands, std::ref(moves));
        for (const Expr limit : operands) {
            const Expr slack = op == Op::Min ? limit - moving : moving - limit;
            if (limit != moving) wishes.push_back({slack, slack});
        }
        return moving;
    }

    static Expr usual_side(Expr choice, Rewriter& interior, Dependents& moves, std::vector<Wish>& wishes) {
        const bool holds = is_usually_true(choice);
        bool is_decided = true;
        for (const Expr clause : clauses_of(holds ? Op::And : Op::Or, interior(choice[0]))) {
            const Expr slack = slack_of(holds ? clause : negation(clause));
            if (slack && !slack->reads && moves(slack))
                wishes.push_back({slack, slack});
            else
                is_decided = false;
        }
        const Expr usual = interior(choice[holds ? 1 : 2]);
        // The other side is rare, so what it would wish for does not count.
        return is_decided ? usual
                          : rebuild(choice, {{choice[0], holds ? usual : choice[1], holds ? choice[2] : usual}});
    }

    bool over_threads_, in_copy_;
};

std::vector<Wish> undecided(std::vector<Wish> wishes) {
    std::erase_if(wishes, [](const Wish& wish) { return wish.need->limits.max < 0 || wish.need->limits.min >= 0; });
    return wishes;
}

std::vector<Expr> without_losers(Op op, std::vector<Expr> operands, Prover& prover) {
    for (size_t i = operands.size(); i-- > 0;) {
        const auto beats = [&](Expr other) {
            return other != operands[i] && (op == Op::Min ? prover.proves_at_most(other, operands[i])
                                                          : prover.proves_at_most(operands[i], other));
        };
        if (std::ranges::any_of(operands, beats)) operands.erase(operands.begin() + static_cast<ptrdiff_t>(i));
    }
    return operands;
}

} // namespace

std::vector<Wish> wishes_in(const For& loop, std::vector<Expr> hot) {
    hot.push_back(loop.variable);
    return undecided(WishFinder(false, loop.copies_tile).in_block(loop.body, hot, false));
}

std::vector<Wish> wishes_of_block(const For& loop) {
    return undecided(WishFinder(true, false).in_block(loop.body, {loop.variable}, false));
}

void grant(Block& body, std::span<const Wish> wishes, std::span<const Expr> variables) {
    Prover prover;

    for (const auto [fact, need] : wishes) {
        prover.assume_non_negative(fact);
        prover.assume_non_negative(need);
    }
    const auto decided = [&](Expr condition) {
        const Expr slack = slack_of(condition);
        if (slack && prover.upper_bound(-slack) <= 0) return condition->graph->boolean(true);
        return slack && prover.upper_bound(slack) < 0 ? condition->graph->boolean(false) : condition;
    };
    // A fact may speak of a node's operands as they were, or as they become, so each node is tried both ways.
    Dependents may_change(variables);
    Rewriter simplify([&](Expr e, Rewriter& self) {
        if (!may_change(e)) return e;
        if (e->type.is_index() && (e->op == Op::Min || e->op == Op::Max)) {
            const std::vector<Expr> kept = without_losers(e->op, {e->args.begin(), e->args.end()}, prover);
            const std::vector<Expr> rewritten = self(kept);
            return extremum(e->op, rewritten == kept ? kept : without_losers(e->op, rewritten, prover));
        }
        if (!slack_of(e)) return Expr();
        const Expr condition = decided(e);
        return condition != e ? condition : decided(self.with_rewritten_operands(e));
    });
    rewrite(body, simplify);
}

} // namespace hlsc
