// What would make a loop's body simpler: full vectors, clamps that do nothing, the usual side of a `?:`.
#pragma once

#include "lower/stmt.hpp"

namespace hlsc {

/// Both are index expressions that are wished to be non-negative.
struct Wish {
    Expr fact; ///< as the body has it, with the variables of inner loops
    Expr need; ///< what makes that hold in every iteration of those loops
};

/// The wishes in `loop`'s body, but for those that depend on an inner loop that can grant them itself. Clamps are
/// wished away where they depend on a lane or on the innermost loop, with which `hot` counts as one.
std::vector<Wish> wishes_in(const For& loop, std::vector<Expr> hot);
/// The same for a loop around thread loops, with each made to hold for all the threads.
std::vector<Wish> wishes_of_block(const For& loop);

/// Simplifies what depends on `variables`, in a body where every wish holds.
void grant(Block& body, std::span<const Wish> wishes, std::span<const Expr> variables);

} // namespace hlsc
