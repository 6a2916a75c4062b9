#include "interpret/evaluator.hpp"

#include "ir/traverse.hpp"
#include "ir/verify.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr uint64_t forever = UINT64_MAX;

} // namespace

Extent extent_of(const Range& range, Value min, Value end) {
    return {min.integer, std::max<int64_t>(end.integer - min.integer + (range.inclusive ? 1 : 0), 0)};
}

Evaluator::Slot Evaluator::push(Details details, Step step) {
    const auto slot = static_cast<Slot>(steps_.size());
    slots_.emplace(details.e, slot);
    steps_.push_back(step);
    details_.push_back(std::move(details));
    return slot;
}

Evaluator::Slot Evaluator::declare(Expr variable) {
    const auto found = slots_.find(variable);
    return found != slots_.end() ? found->second : push({variable}, {.valid_until = forever});
}

Evaluator::Slot Evaluator::add(Expr e) {
    if (const auto found = slots_.find(e); found != slots_.end()) return found->second;
    if (e->op == Op::Const) return push({e}, {.value = {e->payload}, .valid_until = forever});
    if (e->op == Op::Var) {
        const auto bound = bindings_->find(e);
        ensure(bound != bindings_->end(), "every variable that the interpreter meets has a value");
        return push({e}, {.value = bound->second, .valid_until = forever});
    }

    Details details{e};
    if (e->op != Op::Fold) {
        for (const Expr operand : e->args) details.operands.push_back(add(operand));
        if (e->op == Op::Call) details.point.resize(e->args.size());
        if (e->op == Op::Extern) details.function = &libm_function_for(e);
        const bool is_binary = e->op >= Op::Add && e->op <= Op::Le && e->args.size() == 2;
        if (!is_binary) return push(std::move(details), {});
        return push({e}, {{}, 0, true, e->op, e[0]->type, details.operands[0], details.operands[1]});
    }
    const Fold fold = Fold::of(e);
    details.operands = {declare(fold.variable), add(fold.range.min), add(fold.range.end)};
    for (const Expr accumulator : fold.accumulators) declare(accumulator);
    for (size_t i = 0; i < fold.accumulators.size(); ++i)
        details.operands.insert(details.operands.end(),
                                {add(fold.accumulators[i]), add(fold.initial[i]), add(fold.step[i])});
    details.varying = varying_in(fold);
    details.results.resize(fold.accumulators.size());
    return push(std::move(details), {});
}

std::vector<Evaluator::Slot> Evaluator::varying_in(const Fold& fold) const {
    std::vector<Expr> nodes;
    visit(fold.step, [&](Expr e) {
        nodes.push_back(e);
        return true;
    });
    std::ranges::sort(nodes, ByCreation{});

    ExprSet changing(fold.accumulators.begin(), fold.accumulators.end());
    changing.insert(fold.variable);
    std::vector<Slot> varying;
    for (const Expr e : nodes) {
        if (std::ranges::none_of(e->args, [&](Expr operand) { return changing.contains(operand); })) continue;
        changing.insert(e);
        varying.push_back(slots_.at(e));
    }
    return varying;
}

Value Evaluator::compute(Details& details) {
    const Node& node = *details.e.node();
    const Slot* operands = details.operands.data();
    const size_t count = details.operands.size();
    switch (node.op) {
    case Op::Cast: return convert(node.type, node.args[0]->type, get(operands[0]));
    case Op::Reinterpret: return decode(node.type, encode(node.args[0]->type, get(operands[0])));
    case Op::Seldom: return get(operands[0]);
    case Op::Select:
        get(operands[1]);
        get(operands[2]);
        [[fallthrough]];
    case Op::Choose: return get(operands[get(operands[0]).integer != 0 ? 1 : 2]);
    case Op::Pick: return pick(details);
    case Op::Call: return call(details);
    case Op::Extern: return call_extern(details);
    case Op::Fold: run_fold(details); return {};
    case Op::Result: get(operands[0]); return details_[operands[0]].results[node.payload];
    case Op::Sum: {
        auto total = static_cast<uint64_t>(node.payload);
        for (size_t i = 0; i < count; ++i)
            total += static_cast<uint64_t>(node.coefficients[i]) * static_cast<uint64_t>(get(operands[i]).integer);
        return wrap(node.type, total);
    }
    case Op::Fma: return apply(Op::Fma, node.type, get(operands[0]), get(operands[1]), get(operands[2]));
    default: {
        const Type type = node.args[0]->type;
        Value value = get(operands[0]);
        if (count == 1) return apply(node.op, type, value);
        for (size_t i = 1; i < count; ++i) value = apply(node.op, type, value, get(operands[i]));
        return value;
    }
    }
}

Value Evaluator::call(Details& details) {
    for (size_t i = 0; i < details.point.size(); ++i)
        details.point[i] = static_cast<int32_t>(get(details.operands[i]).integer);
    return read_(Callee::of(details.e), details.point);
}

Value Evaluator::call_extern(const Details& details) {
    std::vector<Value> arguments;
    for (const Slot operand : details.operands) arguments.push_back(get(operand));
    return details.function->call(arguments);
}

Value Evaluator::pick(const Details& details) {
    for (const Slot operand : details.operands) get(operand);
    const int64_t index = get(details.operands[0]).integer;
    if (index < 0 && details.e[0]->type.is_signed_integer()) return get(details.operands[1]);
    return get(details.operands[1 + std::min<uint64_t>(index, details.operands.size() - 2)]);
}

/// The operands are the variable and its range, then each accumulator with its initial value and its step.
void Evaluator::run_fold(Details& details) {
    const auto operand = [&](size_t accumulator, size_t part) { return details.operands[3 + 3 * accumulator + part]; };
    const Range range = Fold::of(details.e).range;
    const Extent loop = extent_of(range, get(details.operands[1]), get(details.operands[2]));
    std::vector<Value>& results = details.results;
    for (size_t i = 0; i < results.size(); ++i) results[i] = get(operand(i, 1));

    for (int64_t trip = 0; trip < loop.extent; ++trip) {
        meter_->add(details.varying.size() + 1);
        set(details.operands[0], {range.reversed ? loop.end() - 1 - trip : loop.min + trip});
        for (size_t i = 0; i < results.size(); ++i) set(operand(i, 0), results[i]);
        for (const Slot stale : details.varying) steps_[stale].valid_until = 0;
        for (size_t i = 0; i < results.size(); ++i) results[i] = get(operand(i, 2));
    }
}

} // namespace hlsc
