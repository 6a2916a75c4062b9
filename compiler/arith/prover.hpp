// Constant bounds on index expressions. Slower and tighter than a node's own Limits, because it lets terms cancel
// across minima, maxima and quotients.
#pragma once

#include "ir/traverse.hpp"

namespace hlsc {

class Prover {
public:
    /// From now on, `e >= 0`.
    void assume_non_negative(Expr e);

    /// INT64_MAX if it finds none, or runs out of patience.
    int64_t upper_bound(Expr e);
    bool proves_at_most(Expr a, Expr b);

private:
    int64_t bound(Expr e);
    int64_t bound_by_facts(Expr base) const;
    int64_t bound_by_cases(Expr base);

    std::vector<Expr> facts_;
    std::unordered_map<Expr, int64_t> known_;
    int steps_left_ = 0;
};

/// Expressions that are all non-negative exactly when `e` is, with its minima taken apart.
std::vector<Expr> split_minima(Expr e);
/// The same, with the minima inside a lone quotient too. Only the signs of the results mean anything.
std::vector<Expr> split_signs(Expr e);

} // namespace hlsc
