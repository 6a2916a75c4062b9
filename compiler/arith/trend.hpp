// How an index expression changes as one variable grows.
#pragma once

#include "ir/expr.hpp"

namespace hlsc {

/// Rising and Falling include staying level.
enum class Trend : uint8_t { Level, Rising, Falling, Unknown };

Trend trend_of(Expr e, Expr variable);

/// No less than `e` for any value of `variable` from `lowest` to `highest`. Null if it finds no such index.
Expr bound_above(Expr e, Expr variable, Expr lowest, Expr highest);
Expr bound_below(Expr e, Expr variable, Expr lowest, Expr highest);

/// `0 <= e` holds exactly when `variable` is at least, or at most, `limit`.
struct Solution {
    Expr limit;
    bool is_lower_limit;
};

/// Nothing unless the variable occurs once, under nothing but constant factors and divisors.
std::optional<Solution> solve_non_negative(Expr e, Expr variable);

} // namespace hlsc
