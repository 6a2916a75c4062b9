// Evaluates expressions on demand, each shared node once for each point.
#pragma once

#include "interpret/array.hpp"
#include "interpret/libm.hpp"

#include <stdexcept>
#include <unordered_map>

namespace hlsc {

using Bindings = std::unordered_map<Expr, Value>;

struct TooMuchWork : std::runtime_error {
    TooMuchWork() : std::runtime_error("the interpreter reached its limit of work") {}
};

/// Counts operations, roughly, and throws TooMuchWork past the limit.
struct WorkMeter {
    uint64_t limit = UINT64_MAX;
    uint64_t done = 0;

    void add(uint64_t operations) {
        if (operations > limit - done) throw TooMuchWork();
        done += operations;
    }
};

class Evaluator {
public:
    using Slot = uint32_t;
    /// Gives the value of a Call.
    using Reader = std::function<Value(Callee, Point)>;

    /// `bindings` and `meter` must outlive it.
    Evaluator(const Bindings& bindings, WorkMeter& meter, Reader read = {})
        : bindings_(&bindings), meter_(&meter), read_(std::move(read)) {}

    /// Makes room for a Var that `set` will change. It must come before the expressions that use it.
    Slot declare(Expr variable);
    Slot add(Expr e);

    void set(Slot variable, Value value) { steps_[variable].value = value; }
    /// Forgets what was computed, because variables or stored values have changed.
    void start_point() {
        meter_->add(steps_.size());
        ++now_;
    }
    Value get(Slot slot) {
        Step& step = steps_[slot];
        if (step.valid_until < now_) {
            step.value =
                step.is_binary ? apply(step.op, step.type, get(step.left), get(step.right)) : compute(details_[slot]);
            step.valid_until = now_;
        }
        return step.value;
    }

private:
    /// All that most nodes need. It is kept small, because the interpreter's time goes on fetching these.
    struct Step {
        Value value;
        uint64_t valid_until = 0;
        bool is_binary = false;
        Op op;
        Type type; ///< of the operands
        Slot left, right;
    };

    struct Details {
        Expr e;
        std::vector<Slot> operands;
        std::vector<int32_t> point;             ///< of a Call
        std::vector<Slot> varying;              ///< of a Fold: what changes between its iterations
        std::vector<Value> results;             ///< of a Fold
        const LibmFunction* function = nullptr; ///< of an Extern
    };

    Slot push(Details details, Step step);
    std::vector<Slot> varying_in(const Fold& fold) const;
    Value compute(Details& details);
    Value call(Details& details);
    Value call_extern(const Details& details);
    Value pick(const Details& details);
    void run_fold(Details& details);

    const Bindings* bindings_;
    WorkMeter* meter_;
    Reader read_;
    std::vector<Step> steps_;
    std::vector<Details> details_;
    std::unordered_map<Expr, Slot> slots_;
    uint64_t now_ = 1;
};

/// The coordinates of a range whose ends have these values.
Extent extent_of(const Range& range, Value min, Value end);

} // namespace hlsc
