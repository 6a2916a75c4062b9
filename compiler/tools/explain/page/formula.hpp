// A statement's expressions, as the reference interpreter's evaluator can take them.
#pragma once

#include "interpret/evaluator.hpp"
#include "lower/lowered.hpp"

namespace hlsc::page {

/// Where a formula's values come from.
struct Surroundings {
    Bindings variables; ///< the parameters' and the loops'. Any other, such as a buffer's phase, is 0.
    WorkMeter meter;
    std::function<Value(Callee, Point)> read_func;
    std::function<Value(BufferId, Point)> read_buffer; ///< for the loads that have no Trace
    bool has_stored = false;                           ///< the Trace of a store was reached
};

class Formula {
public:
    /// `surroundings` must outlive it. A null expression may not be asked for.
    Formula(std::span<const Expr> expressions, Surroundings& surroundings);

    /// Takes the variables' present values.
    void start();
    Value operator[](size_t expression) { return evaluator_.get(results_[expression]); }

private:
    Evaluator evaluator_;
    std::vector<std::pair<Evaluator::Slot, const Value*>> variables_;
    std::vector<Evaluator::Slot> results_;
};

} // namespace hlsc::page
