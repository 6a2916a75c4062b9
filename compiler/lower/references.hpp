// The places where statements touch a buffer, each with the loops around it.
#pragma once

#include "lower/stmt.hpp"

namespace hlsc {

struct Reference {
    std::vector<Expr> coordinates;
    std::vector<For*> loops; ///< outermost first
    bool is_store;
};

std::vector<Reference> references_to(const std::set<BufferId>& buffers, std::span<Stmt> block);

/// Gives each loop a variable that counts its iterations.
class Counters {
public:
    /// The coordinates in terms of those, and of what lies outside the loops. A loop that may shift its last iteration
    /// is taken to have every value, unless it is `unshifted`.
    std::vector<Expr> apply_to(const Reference& reference, bool unshifted = false);
    Expr of(const For& loop);
    const std::vector<Expr>& all() const { return all_; }

private:
    ExprMap counters_;
    std::vector<Expr> all_;
};

} // namespace hlsc
