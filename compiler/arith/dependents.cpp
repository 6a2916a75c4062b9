#include "arith/dependents.hpp"

#include <algorithm>

namespace hlsc {

Dependents::Dependents(std::span<const Expr> variables) {
    for (const Expr variable : variables) {
        hashes_ |= variable->variable_hashes;
        oldest_ = std::min(oldest_, variable->id);
        known_[variable] = true;
    }
}

bool Dependents::operator()(Expr e) {
    if ((e->variable_hashes & hashes_) == 0 || e->id < oldest_) return false;
    if (const auto known = known_.find(e); known != known_.end()) return known->second;
    const bool depends = std::ranges::any_of(e->args, std::ref(*this));
    return known_[e] = depends;
}

} // namespace hlsc
