// What bounds inference learns about an algorithm's variables, kept so that every later analysis of a part of a region
// makes the same choices as the analysis of the whole.
#pragma once

#include "arith/rewrite.hpp"
#include "bounds/value_range.hpp"
#include "ir/pipeline.hpp"

namespace hlsc {

/// One loop of a definition, before any directive.
struct LoopVariable {
    std::string name;
    Expr variable;
    std::optional<size_t> dimension; ///< of the func, unless it is an `over` loop
    const Range* range = nullptr;    ///< of an `over` loop
};

/// Innermost first: the `over` loops, then the func's own variables that the definition loops over.
std::vector<LoopVariable> loops_of(const Func& func, const Definition& definition);

class Variables {
public:
    explicit Variables(const Pipeline& pipeline);

    const Pipeline& pipeline() const { return *pipeline_; }
    /// What has been learned holds for `extended` too: the same algorithm, with funcs that a schedule made.
    void move_to(const Pipeline& extended) { pipeline_ = &extended; }

    /// Whether `e` is made of nothing but scalars, constants and buffers' ranges.
    bool is_uniform(Expr e);
    /// A uniform expression, with each buffer's `max` spelled as `min + extent - 1` so that terms can cancel.
    Expr normalize(Expr uniform) { return normalize_(uniform); }
    Expr index_of(Expr uniform);
    Interval interval_of(const Range& uniform);

    /// Whether the coordinate is one whose overflow is checked on entry.
    bool is_checked(Expr coordinate);
    /// Coordinates that use this variable wrap, unchecked.
    void mark_unbounded(Expr variable) { unbounded_.insert(variable); }
    bool is_unbounded(Expr variable) const { return unbounded_.contains(variable); }

    void set_limits(Expr variable, Limits limits) { limits_[variable] = limits; }
    Limits limits(Expr variable) const;

    /// What is known at compile time of an `over` loop's variable.
    Limits limits(Expr variable, const Range& range);

    /// Whether a call's range is worth working out from its coordinates' ranges, as for `func half(x) = x / 2`.
    bool value_follows_coordinates(FuncId func);
    /// By a call's payload: the ranges of the other funcs' values.
    std::unordered_map<int64_t, ValueRange> value_ranges;

private:
    int cost_of_following(FuncId func);

    const Pipeline* pipeline_;
    Rewriter normalize_;
    std::unordered_map<Expr, bool> is_uniform_, is_checked_;
    ExprSet unbounded_;
    std::unordered_map<Expr, Limits> limits_;
    std::unordered_map<FuncId, int> costs_;
};

} // namespace hlsc
