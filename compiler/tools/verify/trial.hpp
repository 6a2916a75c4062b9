// One call's buffers, laid out awkwardly in guarded memory.
#pragma once

#include "tools/arguments.hpp"
#include "tools/compile.hpp"
#include "tools/random.hpp"
#include "tools/verify/guarded.hpp"

namespace hlsc {

class Trial {
public:
    struct Style {
        DataKind data;
        bool dense;            ///< no gaps or reversals but those of the layout
        bool in_place;         ///< an output shares an input's memory, if any two can
        const Lowered* layout; ///< of the buffers: one of those that the code was compiled for
        bool strays;           ///< no buffer is aligned on purpose, and about half have other strides
    };

    /// `shapes` has the scalars and regions, and the elements of any input that is not to be made up. A call that is
    /// not `accepted` may touch nothing.
    Trial(const Algorithm& algorithm, const Arguments& shapes, bool accepted, Style style, Random& random);

    const Arguments& arguments() const { return arguments_; }
    bool in_place() const { return shared_.has_value(); }
    /// Every argument, a line for each.
    std::string description() const;

    /// Runs `call` on the guarded buffers, and says what it wrongly touched, or nothing.
    std::optional<std::string> watch(const std::function<void()>& call);

private:
    struct Shared {
        size_t input, output;
    };
    struct Allocation {
        std::string name;
        GuardedArray memory;
    };

    void choose_shared(Random& random);
    GuardedArray& allocate(size_t parameter, const Region& region, const Region& used, Style style, Random& random);

    const Pipeline& pipeline_;
    Arguments arguments_;
    std::optional<Shared> shared_;
    std::deque<Allocation> allocations_;
};

} // namespace hlsc
