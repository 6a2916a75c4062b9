#include "tools/explain/page/recorder.hpp"

#include "schedule/reduction.hpp"
#include "tools/explain/page/formula.hpp"
#include "tools/explain/page/points.hpp"

namespace hlsc::page {
namespace {

enum EventTag : uint8_t { LoopEvent, StoreEvent, LossEvent, CutEvent };

/// One for each element that the statement computes. There are none if it only moves values.
std::vector<Expr> store_traces(const Store& store) {
    std::vector<Expr> traces;
    visit(store.values, [&](Expr e) {
        if (e->op == Op::Trace && TracedAccess::of(e).is_store) traces.push_back(e);
        return e->reads && e->op != Op::Trace;
    });
    return traces;
}

/// The outermost loops that a call may reach.
uint64_t count_stages(const Block& block) {
    uint64_t count = 0;
    for (const Stmt& stmt : block) {
        uint64_t inside = 0;
        for (const Block* inner : blocks_in(stmt)) inside = std::max(inside, count_stages(*inner));
        count += stmt.as<For>() != nullptr ? 1 : inside;
    }
    return count;
}

class Recorder {
public:
    Recorder(const Lowered& traced, const Arguments& arguments, Allowance allowance, bool samples)
        : lowered_(traced), points_(traced.pipeline, arguments), allowance_(allowance), samples_(samples),
          stages_left_(samples ? count_stages(traced.outline) : 1), most_numbers_(allowance.numbers) {
        around_.variables = Entry(traced.pipeline, arguments).bindings();
        around_.meter.limit = allowance.operations;
        around_.read_func = [this](Callee callee, Point point) {
            spend(1);
            return points_.value(reads_.emplace_back(points_.find(callee.func, point)), callee.element);
        };
        around_.read_buffer = [this](BufferId buffer, Point point) {
            return tables_[buffer][Key(point.begin(), point.end())];
        };
        for (const Buffer& buffer : traced.buffers)
            for (size_t d = 0; d < buffer.strides.size(); ++d)
                around_.variables[buffer.parameter->dimensions[d].stride] = {buffer.strides[d]};
    }

    Recording run() {
        Json events = Json::array();
        try {
            run(lowered_.outline, events);
        } catch (const TooMuchWork&) {
            is_whole_ = false;
        }
        return {{{"points", points_.table()}, {"sites", sites_}, {"loops", loops_}, {"events", std::move(events)}},
                is_whole_};
    }

private:
    /// Its formula has the first value, the buffers' coordinates, and then what each kind of store needs.
    struct StorePlan {
        std::vector<Expr> traces;
        std::vector<Op> merges;
        size_t site = 0;
        std::optional<Formula> formula;
    };

    void spend(uint64_t numbers) {
        numbers_ += numbers;
        if (numbers_ + points_.table().size() > most_numbers_) throw TooMuchWork();
    }

    static size_t index_in(Json& list, const Json& item) {
        const auto index = static_cast<size_t>(std::find(list.begin(), list.end(), item) - list.begin());
        if (index == list.size()) list.push_back(item);
        return index;
    }

    size_t site_of(const Store& store, Expr trace) {
        const FuncId func = TracedAccess::of(trace).callee.func;
        return index_in(sites_, {{"func", func}, {"definition", definition_of(store, lowered_.pipeline.funcs[func])}});
    }

    /// A loop's copies, in the interior and at the edges of those around it, share a number.
    size_t number_of(const For& loop) {
        if (const auto known = loop_numbers_.find(&loop); known != loop_numbers_.end()) return known->second;
        Json facts{{"name", lowered_.graph().name(loop.variable)},
                   {"word", word_for(loop)},
                   {"parent", open_loops_.empty() ? Json() : Json(open_loops_.back())},
                   {"site", nullptr}};
        for_each_stmt(loop.body, [&](const Stmt& stmt) {
            if (const auto* store = stmt.as<Store>())
                for (const Expr trace : store_traces(*store)) facts["site"] = site_of(*store, trace);
        });
        return loop_numbers_[&loop] = index_in(loops_, facts);
    }

    Formula& started(const void* statement, std::initializer_list<Expr> expressions) {
        Formula& formula = formulas_.try_emplace(statement, expressions, around_).first->second;
        formula.start();
        return formula;
    }

    void run(const Block& block, Json& events) {
        for (const Stmt& stmt : block) std::visit([&](const auto& node) { this->execute(node, events); }, stmt.node);
    }

    void execute(const For& loop, Json& events) {
        if (!open_loops_.empty() || !samples_) return run_loop(loop, events);
        const uint64_t shares = std::max<uint64_t>(stages_left_, 1), used = numbers_ + points_.table().size();
        stages_left_ = shares - 1;
        most_numbers_ = used + (allowance_.numbers - std::min(used, allowance_.numbers)) / shares;
        around_.meter.limit = around_.meter.done + (allowance_.operations - around_.meter.done) / shares;
        try {
            run_loop(loop, events);
        } catch (const TooMuchWork&) {
            is_whole_ = false;
            events.push_back(Json::array({CutEvent}));
            open_loops_.clear();
            thread_.clear();
            reads_.clear();
        }
        most_numbers_ = allowance_.numbers;
        around_.meter.limit = allowance_.operations;
    }

    void run_loop(const For& loop, Json& events) {
        const Interval inner = loop.interior ? loop.interior->range : Interval{};
        Formula& bounds = started(&loop, {loop.first, loop.last, loop.step, loop.shift_to, inner.min, inner.max});
        const int64_t first = bounds[0].integer, last = bounds[1].integer,
                      step = std::max<int64_t>(bounds[2].integer, 1);
        const int64_t latest = loop.shift_to ? std::max(bounds[3].integer, first) : last;
        const bool is_thread = loop.kind == LoopKind::Thread;

        open_loops_.push_back(number_of(loop));
        events.push_back({LoopEvent, open_loops_.back()});
        Json& iterations = events.back();
        if (is_thread) thread_.push_back(0);
        for (int64_t unshifted = first, count = 0; unshifted <= last && count < loop.max_count;
             unshifted += step, ++count) {
            spend(2);
            const int64_t position = std::min(unshifted, latest);
            const bool is_inside = loop.interior && bounds[4].integer <= position && position <= bounds[5].integer;
            around_.variables[loop.variable] = {position};
            if (is_thread) thread_.back() = static_cast<char32_t>(count);
            iterations.push_back(Json::array({position}));
            run(is_inside ? loop.interior->body : loop.body, iterations.back());
        }
        if (is_thread) thread_.pop_back();
        open_loops_.pop_back();
        spend(2);
        if (std::all_of(iterations.begin(), iterations.end(), [](const Json& one) { return one.size() == 1; }))
            events.erase(events.size() - 1);
    }

    /// What a condition reads counts as read by the next store.
    void execute(const If& branch, Json& events) {
        const size_t earlier_reads = reads_.size();
        run(started(&branch, {branch.condition})[0].integer != 0 ? branch.then : branch.otherwise, events);
        reads_.resize(std::min(reads_.size(), earlier_reads));
    }

    StorePlan& plan_for(const Store& store) {
        StorePlan& plan = plans_[&store];
        if (plan.formula) return plan;
        plan.traces = store_traces(store);
        std::vector<Expr> expressions{store.values[0]};
        const auto add = [&](std::span<const Expr> more) {
            expressions.insert(expressions.end(), more.begin(), more.end());
        };
        add(store.coordinates);
        if (plan.traces.empty() && store.values[0]->op == Op::Load) add(store.values[0]->args);
        if (!plan.traces.empty()) {
            add(plan.traces[0]->args.subspan(1));
            for (const Expr trace : plan.traces) expressions.push_back(trace[0]);
            plan.site = site_of(store, plan.traces[0]);
            const FuncId id = TracedAccess::of(plan.traces[0]).callee.func;
            const Func& func = lowered_.pipeline.funcs[id];
            const size_t definition = definition_of(store, func);
            // An atomic update's Trace has only the step's own part, even on its way into a running total.
            if (definition > 0 && (!store.merges.empty() || store.values[0] != plan.traces[0]))
                plan.merges = reduction_in(func, id, func.definitions[definition]).merges;
        }
        plan.formula.emplace(expressions, around_);
        return plan;
    }

    static Key key_from(Formula& formula, size_t first, size_t count) {
        Key key;
        for (size_t i = first; i < first + count; ++i) key.push_back(static_cast<char32_t>(formula[i].integer));
        return key;
    }

    /// Each thread has its own registers, even where they are allocated outside the thread loops.
    Key slot_in(BufferId buffer, const Key& coordinates) const {
        return threads_own_.contains(buffer) ? coordinates + thread_ : coordinates;
    }

    std::optional<PointId> compute(const StorePlan& plan, Formula& formula, size_t next, bool is_guarded,
                                   Json& events) {
        if (is_guarded) {
            around_.has_stored = false;
            formula[0];
            if (!around_.has_stored) return std::nullopt;
        }
        const Key key = key_from(formula, next, plan.traces[0]->args.size() - 1);
        std::vector<Value> values;
        for (size_t i = 0; i < plan.traces.size(); ++i) values.push_back(formula[next + key.size() + i]);
        spend(3);
        const PointId point =
            points_.find(TracedAccess::of(plan.traces[0]).callee.func, std::vector<int32_t>(key.begin(), key.end()));
        for (size_t i = 0; i < values.size(); ++i) {
            const uint32_t element = TracedAccess::of(plan.traces[i]).callee.element;
            Value& value = points_.value(point, element);
            value =
                plan.merges.empty() ? values[i] : apply(plan.merges[element], plan.traces[i]->type, value, values[i]);
        }
        Json event{StoreEvent, plan.site, point};
        for (const PointId read : reads_) event.push_back(read);
        events.push_back(std::move(event));
        return point;
    }

    void execute(const Store& store, Json& events) {
        StorePlan& plan = plan_for(store);
        if (!plan.formula) return;
        Formula& formula = *plan.formula;
        formula.start();
        const Key place = key_from(formula, 1, store.coordinates.size());
        const Expr value = store.values[0];
        std::optional<PointId> point;
        if (!plan.traces.empty()) {
            point = compute(plan, formula, 1 + place.size(), value != plan.traces[0], events);
        } else if (lowered_.buffers[store.buffers[0]].is_table) {
            tables_[store.buffers[0]][place] = formula[0];
        } else if (value->op == Op::Load) {
            const auto source = static_cast<BufferId>(value->payload);
            point = points_.kept_at(source, slot_in(source, key_from(formula, 1 + place.size(), value->args.size())));
        }
        reads_.clear();
        if (!point) return;
        for (const BufferId buffer : store.buffers) points_.keep(*point, buffer, slot_in(buffer, place));
        note_losses(events);
    }

    void execute(const Allocate& allocate, Json& events) {
        if (allocate.owner == Runner::Thread) threads_own_.insert(allocate.buffer);
        execute(Free{allocate.buffer}, events);
    }

    void execute(const Free& free, Json& events) {
        points_.free(free.buffer);
        note_losses(events);
    }

    void note_losses(Json& events) {
        const std::vector<PointId> lost = points_.take_lost();
        if (lost.empty()) return;
        numbers_ += 1 + lost.size();
        events.push_back(Json::array({LossEvent}));
        for (const PointId point : lost) events.back().push_back(point);
    }

    void execute(const Kernel& kernel, Json& events) { run(kernel.body, events); }
    void execute(const Textured& textured, Json& events) { run(textured.without, events); }
    static void execute(const auto& /*moves_no_point*/, Json& /*events*/) {}

    const Lowered& lowered_;
    Points points_;
    Surroundings around_;
    Allowance allowance_;
    bool samples_, is_whole_ = true;
    uint64_t stages_left_, most_numbers_, numbers_ = 0;

    Json sites_ = Json::array(), loops_ = Json::array();
    std::unordered_map<const For*, size_t> loop_numbers_;
    std::unordered_map<const void*, Formula> formulas_;
    std::unordered_map<const Store*, StorePlan> plans_;

    std::vector<size_t> open_loops_;
    Key thread_; ///< the iterations of the thread loops around
    std::set<BufferId> threads_own_;
    std::map<BufferId, std::unordered_map<Key, Value>> tables_;
    std::vector<PointId> reads_; ///< for the next store
};

} // namespace

Recording record(const Lowered& traced, const Arguments& arguments, Allowance allowance, bool samples) {
    return Recorder(traced, arguments, allowance, samples).run();
}

} // namespace hlsc::page
