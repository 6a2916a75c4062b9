// The funcs that `in`, `clone_in`, `stage` and `rfactor` add to an algorithm.
//
// Each shares its variables with the func that it is made from, and so inherits what bounds inference learned of them.
// That keeps every region inside the one that the entry checks test.
#pragma once

#include "bounds/bounds.hpp"
#include "ir/target.hpp"
#include "schedule/nest.hpp"

namespace hlsc {

/// An algorithm as its schedule sees it.
struct Extended {
    Pipeline pipeline;
    Bounds bounds; ///< those of the algorithm, and the new funcs' boxes
    /// By func and definition, the loops that `rfactor` left to an update or gave to a partial func.
    std::map<std::pair<FuncId, size_t>, Nest> factored;

    /// What a definition's remaining directives apply to.
    Nest first_nest(FuncId func, size_t definition) const;
};

/// Null if an error was reported. The result refers to the program's directives.
std::shared_ptr<const Extended> add_new_funcs(const Program& program, const Bounds& bounds, const Target& target,
                                              Diagnostics& diagnostics);

} // namespace hlsc
