// What a func reads when a box of it is computed. Applied from the outputs backward, this is bounds inference; applied
// from one iteration of a loop, it gives the regions of the funcs that are computed there.
#pragma once

#include "bounds/variables.hpp"

#include <map>

namespace hlsc {

/// The box that is wanted of each func so far.
using Demands = std::map<FuncId, Box>;

void add_demand(Demands& demands, FuncId func, const Box& box);

/// Hears of each access as it is found.
class FootprintListener {
public:
    virtual ~FootprintListener() = default;
    /// `call` is null for what an update writes.
    virtual void on_access(FuncId func, Expr call, const Box& box, const Definition& definition) = 0;
    virtual void on_overflow_check(Expr needed, Expr no_overflow, const Definition& definition) = 0;
};

/// For each of a func's definitions, the box that its own variables must cover so that `demand` comes out right. The
/// first includes all that the updates read and write.
std::vector<Box> definition_boxes(Variables& variables, FuncId func, const Box& demand);

/// The range of each of `loops_of` a definition, when it covers `box`.
Box loop_box(Variables& variables, const Func& func, const Definition& definition, const Box& box);

/// What an update reads and writes of its own func while its loops cover `loops`.
Box own_accesses(Variables& variables, FuncId func, const Definition& update, const Box& loops);

/// Adds what a definition reads of other funcs while its loops cover `loops`.
void add_reads(Variables& variables, FuncId func, const Definition& definition, const Box& loops, Demands& demands,
               FootprintListener* listener = nullptr);

/// The same for all of a func's definitions, given their `definition_boxes`.
void add_reads(Variables& variables, FuncId func, std::span<const Box> boxes, Demands& demands,
               FootprintListener* listener = nullptr);

} // namespace hlsc
