#include "bounds/footprint.hpp"

#include "arith/conditions.hpp"
#include "arith/trend.hpp"
#include "bounds/scope.hpp"

namespace hlsc {
namespace {

/// Finds a definition's accesses: either those of its own func, or all the others.
class AccessFinder {
public:
    AccessFinder(Variables& variables, FuncId func, const Definition& definition, bool own, Demands& demands,
                 FootprintListener* listener)
        : variables_(variables), func_(func), definition_(definition), own_(own), demands_(demands),
          listener_(listener) {}

    void find(const Box& loops) {
        Scope scope(variables_);
        const std::vector<LoopVariable> all = loops_of(variables_.pipeline().funcs[func_], definition_);
        for (size_t i = 0; i < all.size(); ++i) {
            // The limits of a func's variables come from its box, which its own accesses are still deciding.
            const Limits limits = all[i].range != nullptr ? variables_.limits(all[i].variable, *all[i].range)
                                  : own_                  ? Limits::of(types::i32)
                                                          : variables_.limits(all[i].variable);
            ValueRange range{loops.dims[i].min, loops.dims[i].max, limits};
            range.is_open_below = variables_.is_unbounded(all[i].variable) && limits.min == INT32_MIN;
            range.is_open_above = variables_.is_unbounded(all[i].variable) && limits.max == INT32_MAX;
            scope.bind(all[i].variable, range);
        }
        Scope::Inner step{both(loops.needed, bind_replaced(scope)), &scope};
        if (definition_.where) {
            walk(definition_.where, step);
            step = nested(step, scope.where(definition_.where, true));
        }
        for (const Expr e : definition_.coordinates) walk(e, step);
        for (const Expr e : definition_.values) walk(e, step);
        if (&definition_ != variables_.pipeline().funcs[func_].definitions.data())
            record(func_, {}, definition_.coordinates, step);
    }

private:
    /// A replaced loop's variable stays within its range, so the reads stay within those of the update as written.
    /// Returns whether any step does.
    Expr bind_replaced(Scope& scope) {
        Expr reached = variables_.pipeline().graph->boolean(true);
        for (const auto& [variable, range, value] : definition_.replaced) {
            const Interval whole = variables_.interval_of(range);
            const Interval part = values_of(value, scope).value_or(whole);
            const Interval within{max(part.min, whole.min), min(part.max, whole.max)};
            scope.bind(variable, {within.min, within.max, variables_.limits(variable, range)});
            reached = both(reached, within.is_not_empty());
        }
        return reached;
    }

    /// Of an index expression in the loops' variables, if it moves steadily with each that has several values.
    std::optional<Interval> values_of(Expr e, Scope& scope) {
        ExprMap lowest, highest;
        bool is_steady = true;
        visit(e, [&](Expr node) {
            if (node->op != Op::Var || variables_.is_uniform(node)) return true;
            const ValueRange range = scope.range_of(node);
            const Trend trend = trend_of(e, node);
            is_steady &= trend != Trend::Unknown || range.min == range.max;
            lowest[node] = trend == Trend::Falling ? range.max : range.min;
            highest[node] = trend == Trend::Falling ? range.min : range.max;
            return false;
        });
        return is_steady ? std::optional(Interval{Rewriter(lowest)(e), Rewriter(highest)(e)}) : std::nullopt;
    }

    static Scope::Inner nested(Scope::Inner outer, Scope::Inner inner) {
        return {both(outer.reached, inner.reached), inner.scope};
    }

    void walk(Expr e, Scope::Inner at) {
        if (!e->reads || !seen_[at.scope].insert(e).second) return;
        if (e->op == Op::Choose) {
            walk(e[0], at);
            const std::vector<Expr> common = common_to_both_sides(e);
            for (const Expr part : common) walk(part, at);
            for (const bool holds : {true, false}) {
                const Scope::Inner side = nested(at, at.scope->where(e[0], holds));
                seen_[side.scope].insert(common.begin(), common.end());
                walk(e[holds ? 1 : 2], side);
            }
        } else if (e->op == Op::Fold) {
            const Fold fold = Fold::of(e);
            for (const Expr end : {fold.range.min, fold.range.end}) walk(end, at);
            for (const Expr start : fold.initial) walk(start, at);
            for (const Expr step : fold.step) walk(step, nested(at, at.scope->within(e)));
        } else {
            for (const Expr operand : e->args) walk(operand, at);
            if (e->op == Op::Call) record(Callee::of(e).func, e, e->args, at);
        }
    }

    /// Ranges alone would say that a periodic boundary condition reads its whole period for any point.
    void narrow_periods(Box& read, Scope& scope) {
        const Func& func = variables_.pipeline().funcs[func_];
        for (size_t d = 0; d < func.periods.size() && &definition_ == func.definitions.data(); ++d) {
            const ValueRange points = scope.range_of(func.variables[d]);
            if (points.is_open() || !variables_.is_uniform(func.periods[d].min) ||
                !variables_.is_uniform(func.periods[d].end))
                continue;
            const Interval period = variables_.interval_of(func.periods[d]);
            Expr holds = both(period.is_not_empty(), is_non_negative(-period.extent() + INT32_MAX)); // or it wraps
            // A reflection takes a point no further into the period than it was outside.
            Interval near{min(points.min, period.max * 2 - points.max), max(points.max, period.min * 2 - points.min)};
            if (func.repetition == Func::Repetition::Plain) {
                near.min = period.min + (points.min - period.min) % max(period.extent(), period.min->graph->index(1));
                near.max = near.min + points.max - points.min;
                holds = both(holds, at_most(near.max, period.max));
            }
            Interval& all = read.dims[d];
            all = {max(all.min, select(holds, near.min, all.min)), min(all.max, select(holds, near.max, all.max))};
        }
    }

    void record(FuncId callee, Expr call, std::span<const Expr> coordinates, Scope::Inner at) {
        const bool is_wanted = (callee == func_) == own_;
        if (!is_wanted && listener_ == nullptr) return;
        std::vector<Expr> no_overflow;
        Box box{at.reached, {}};
        for (const Expr e : coordinates) box.dims.push_back(at.scope->range_of_coordinate(e, no_overflow).interval());
        narrow_periods(box, *at.scope);
        if (is_wanted) add_demand(demands_, callee, box);
        if (listener_ == nullptr) return;
        listener_->on_access(callee, call, box, definition_);
        for (const Expr check : no_overflow) listener_->on_overflow_check(at.reached, check, definition_);
    }

    Variables& variables_;
    FuncId func_;
    const Definition& definition_;
    bool own_;
    Demands& demands_;
    FootprintListener* listener_;
    std::unordered_map<Scope*, ExprSet> seen_;
};

} // namespace

void add_demand(Demands& demands, FuncId func, const Box& box) {
    const auto [entry, is_new] = demands.try_emplace(func, box);
    if (!is_new) entry->second = unite(entry->second, box);
}

std::vector<Box> definition_boxes(Variables& variables, FuncId id, const Box& demand) {
    const Func& func = variables.pipeline().funcs[id];
    std::vector<Box> boxes(func.definitions.size(), demand);
    for (size_t k = boxes.size(); k-- > 1;) {
        const Definition& update = func.definitions[k];
        Demands touched{{id, boxes[k]}};
        AccessFinder(variables, id, update, true, touched, nullptr).find(loop_box(variables, func, update, boxes[k]));
        boxes[k - 1] = touched[id];
    }
    return boxes;
}

Box own_accesses(Variables& variables, FuncId func, const Definition& update, const Box& loops) {
    Demands touched;
    AccessFinder(variables, func, update, true, touched, nullptr).find(loops);
    return touched.at(func);
}

Box loop_box(Variables& variables, const Func& func, const Definition& definition, const Box& box) {
    Box loops{box.needed, {}};
    for (const LoopVariable& loop : loops_of(func, definition)) {
        loops.dims.push_back(loop.dimension ? box.dims[*loop.dimension] : variables.interval_of(*loop.range));
        if (!loop.dimension) loops.needed = both(loops.needed, loops.dims.back().is_not_empty());
    }
    return loops;
}

void add_reads(Variables& variables, FuncId func, const Definition& definition, const Box& loops, Demands& demands,
               FootprintListener* listener) {
    AccessFinder(variables, func, definition, false, demands, listener).find(loops);
}

void add_reads(Variables& variables, FuncId id, std::span<const Box> boxes, Demands& demands,
               FootprintListener* listener) {
    const Func& func = variables.pipeline().funcs[id];
    for (size_t k = 0; k < boxes.size(); ++k) {
        const Definition& definition = func.definitions[k];
        add_reads(variables, id, definition, loop_box(variables, func, definition, boxes[k]), demands, listener);
    }
}

} // namespace hlsc
