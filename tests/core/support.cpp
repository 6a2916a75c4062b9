#include "support.hpp"

#include "ir/constant.hpp"
#include "ir/print.hpp"
#include "support/stack.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc {
namespace {

int64_t index_operation(Expr e, const std::vector<Expr>& operands) {
    std::vector<int64_t> v;
    for (const Expr operand : operands) v.push_back(operand->payload);
    switch (e->op) {
    case Op::Cast: return v[0];
    case Op::Mul: return v[0] * v[1];
    case Op::Div: return euclidean_div(v[0], v[1]);
    case Op::Mod: return euclidean_mod(v[0], v[1]);
    case Op::Min: return std::ranges::min(v);
    case Op::Max: return std::ranges::max(v);
    case Op::Sum: {
        int64_t total = e->payload;
        for (size_t i = 0; i < v.size(); ++i) total += e->coefficients[i] * v[i];
        return total;
    }
    default: throw std::logic_error("no index operation: " + show(e));
    }
}

/// Runs the host's control flow, with no data: a condition on data holds.
class Tracer {
public:
    Tracer(const Lowered& lowered, Valuation value) : lowered_(lowered), value_(std::move(value)) {}

    Effects trace() {
        run(lowered_.body);
        CHECK(live_.empty());
        return std::move(effects_);
    }

private:
    void run(const Block& block) {
        for (const Stmt& stmt : block) std::visit([this](const auto& node) { step(node); }, stmt.node);
    }

    std::vector<int64_t> values(std::span<const Expr> items) {
        std::vector<int64_t> results;
        for (const Expr e : items) results.push_back(value_(e));
        return results;
    }

    void step(const For& loop) {
        const int64_t first = value_(loop.first), last = value_(loop.last), stride = value_(loop.step);
        const int64_t latest = loop.shift_to ? std::max(value_(loop.shift_to), first) : last;
        for (int64_t next = first; next <= last; next += stride) {
            const int64_t position = std::min(next, latest);
            const bool is_inside = loop.interior && value_(loop.interior->range.min) <= position &&
                                   position <= value_(loop.interior->range.max);
            value_.set(loop.variable, position);
            run(is_inside ? loop.interior->body : loop.body);
        }
    }

    void step(const If& branch) {
        run(branch.condition->reads || value_(branch.condition) != 0 ? branch.then : branch.otherwise);
    }

    void step(const Store& store) {
        for (const BufferId buffer : store.buffers) {
            ++effects_.stores[lowered_.buffers[buffer].name];
            if (lowered_.buffers[buffer].parameter != nullptr) continue;
            const std::vector<int64_t> point = values(store.coordinates);
            for (size_t d = 0; d < point.size(); ++d) REQUIRE((point[d] >= 0 && point[d] < live_.at(buffer)[d]));
        }
    }

    void step(const Allocate& allocate) {
        effects_.extents[lowered_.buffers[allocate.buffer].name] = live_[allocate.buffer] = values(allocate.extents);
        ++effects_.allocations[lowered_.buffers[allocate.buffer].name];
        effects_.most_live_buffers = std::max(effects_.most_live_buffers, live_.size());
    }

    void step(const Textured& textured) { run(textured.with); }
    void step(const Free& free) { live_.erase(free.buffer); }
    void step(const Kernel& kernel) { effects_.grids.push_back(values(kernel.grid)); }
    void step(const Prefetch& prefetch) { ++effects_.prefetches[lowered_.buffers[prefetch.load->payload].name]; }
    void step(const Tile& /*tile*/) {}
    void step(const Shuffle& /*shuffle*/) {}
    void step(const Barrier& /*barrier*/) {}
    void step(const Use& /*use*/) {}

    const Lowered& lowered_;
    Valuation value_;
    Effects effects_;
    std::map<BufferId, std::vector<int64_t>> live_;
};

} // namespace

void Valuation::set(Expr variable, Expr constant) {
    variables_[variable] = constant;
    known_.clear();
}

Expr Valuation::constant(Expr e) {
    if (e->op == Op::Const) return e;
    if (e->op == Op::Var) return variables_.at(e);
    if (const auto known = known_.find(e); known != known_.end()) return known->second;
    const Expr result = compute(e);
    return known_[e] = result;
}

Expr Valuation::compute(Expr e) {
    if (e->op == Op::Select || e->op == Op::Choose) return constant(e[(*this)(e[0]) != 0 ? 1 : 2]);
    std::vector<Expr> operands;
    for (const Expr operand : e->args) operands.push_back(constant(operand));
    if (e->type.is_index()) return e->graph->index(index_operation(e, operands));
    for (Expr& operand : operands)
        if (operand->type.is_index()) operand = e->graph->integer(types::i64, operand->payload);
    const Expr folded = fold_constants(e->op, e->type, operands);
    if (!folded) throw std::logic_error("no value without data: " + show(e));
    return folded;
}

std::unique_ptr<Compilation> compile(const std::string& text, const ElaborateOptions& options) {
    std::unique_ptr<Compilation> result;
    run_with_large_stack([&] { result = std::make_unique<Compilation>(SourceFile{"test.hls", text}, options); });
    return result;
}

Compiled::Compiled(const std::string& text, const Target& target) : compilation_(compile(text, {.target = target})) {
    REQUIRE_MESSAGE(compilation_->diagnostics.error_count() == 0, render(compilation_->diagnostics, sources()));
}

Valuation Compiled::bind(const Call& call) const {
    Valuation value;
    for (const Parameter& parameter : algorithm().pipeline().parameters) {
        if (!parameter.is_buffer()) {
            const double given = call.scalars.at(parameter.name);
            if (parameter.type.is_float())
                value.set(parameter.value, parameter.value->graph->real(parameter.type, given));
            else
                value.set(parameter.value, static_cast<int64_t>(given));
        }
        const auto buffer = call.buffers.find(parameter.name);
        int64_t stride = 1;
        for (size_t d = 0; buffer != call.buffers.end() && d < parameter.dimensions.size(); ++d) {
            const auto [min, max] = buffer->second.at(d);
            value.set(parameter.dimensions[d].stride, std::exchange(stride, stride * (max - min + 1)));
            value.set(parameter.dimensions[d].min, min);
            value.set(parameter.dimensions[d].max, max);
            value.set(parameter.dimensions[d].extent, max - min + 1);
        }
    }
    return value;
}

std::string Compiled::region(const std::string& func, const Call& call) const {
    const std::vector<Func>& funcs = algorithm().pipeline().funcs;
    const Box& box = algorithm().bounds.boxes.at(std::ranges::find(funcs, func, &Func::path) - funcs.begin());
    Valuation value = bind(call);
    if (value(box.needed) == 0) return "nothing";
    std::vector<std::string> ranges;
    for (const auto [min, max] : box.dims) ranges.push_back(fmt::format("{}..={}", value(min), value(max)));
    return fmt::format("{}", fmt::join(ranges, ", "));
}

std::optional<EntryCheck::Kind> Compiled::refusal(const Call& call) const {
    Valuation value = bind(call);
    for (const EntryCheck& check : algorithm().bounds.checks)
        if (value(check.holds) == 0) return check.kind;
    return std::nullopt;
}

Effects Compiled::effects(const Call& call) const { return Tracer(*algorithm().lowered, bind(call)).trace(); }

std::string show(Expr e) {
    return ExprPrinter([](Expr) { return "data"; }).print(e);
}

} // namespace hlsc
