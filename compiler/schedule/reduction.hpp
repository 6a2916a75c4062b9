// How an update combines new values with the old one, which says how its steps may be moved.
#pragma once

#include "ir/pipeline.hpp"

namespace hlsc {

struct Reduction {
    /// For each element of the func, the operation that merges two results: Add, Mul, Min, Max, And, Or or Xor, Select
    /// for one that follows `key`, and Call for one that is left alone. Empty if the update is no reduction.
    std::vector<Op> merges;
    std::optional<size_t> key; ///< of an `argmin` or the like, the element that is compared. Its merge is Min or Max.
    bool commutes = false;     ///< the steps may run in any order
    bool associates = false;   ///< they may be grouped, while they keep their order
    bool rounds = false;       ///< only exact floats keep it from commuting

    /// The value of each element that merges into nothing.
    std::vector<Expr> identities(Graph& graph, std::span<const Type> types) const;
    std::vector<Expr> merge(std::span<const Expr> earlier, std::span<const Expr> later) const;
};

Reduction reduction_in(const Func& func, FuncId id, const Definition& update);

/// Calls of each element of a func.
std::vector<Expr> elements_at(Graph& graph, const Func& func, FuncId id, std::span<const Expr> coordinates);

bool reads_func(Expr e, FuncId func);

/// The advice for a float reduction that must keep its order.
std::string how_to_approximate(const Func& func);

/// For a merge from Add to Xor.
Expr identity_of(Graph& graph, Op merge, Type type);
Expr merged(Op merge, Expr earlier, Expr later);

} // namespace hlsc
