// The sizes of a usual call, which are all that the cost model knows of the caller.
#pragma once

#include "schedule/new_funcs.hpp"
#include "support/choices.hpp"

namespace hlsc::autoschedule {

class UsualSizes {
public:
    UsualSizes(const Program& program, const Extended& algorithm, Choices* choices);

    /// Of an integer that is known on entry.
    std::optional<int64_t> value(Expr e) { return as_integer(known_(e)); }
    /// At least 1.
    int64_t extent(const Interval& range);
    /// How many steps a loop takes. One whose range is not known on entry is taken to be short.
    int64_t steps(const Range& range);
    const std::vector<int64_t>& extents(FuncId func);
    double points(FuncId func);
    int64_t bytes_per_point(FuncId func) const;

private:
    const Extended& algorithm_;
    Rewriter known_;
    std::map<FuncId, std::vector<int64_t>> extents_;
};

} // namespace hlsc::autoschedule
