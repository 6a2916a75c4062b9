#include "arith/algebra.hpp"
#include "codegen/emitter.hpp"
#include "ir/limits.hpp"
#include "ir/verify.hpp"

#include <algorithm>
#include <bit>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

namespace hlsc {
namespace {

/// Choosing among a few constants by comparisons is faster than a gather.
bool is_table(Expr e) {
    constexpr size_t shortest_table = 9;
    const auto is_constant = [](Expr element) { return element->op == Op::Const; };
    return e->op == Op::Pick && e->args.size() > shortest_table && std::ranges::all_of(e->args.subspan(1), is_constant);
}

/// `abs(a - b)` of two widened integers, computed in their own width. Null for anything else.
Expr narrowed_distance(Expr e) {
    if (e->op != Op::Abs || !e->type.is_signed_integer() || e[0]->op != Op::Sub) return {};
    const Expr a = e[0][0], b = e[0][1];
    if (a->op != Op::Cast || b->op != Op::Cast) return {};
    const Type type = a[0]->type;
    if (b[0]->type != type || !type.is_integer() || type.bits >= e->type.bits) return {};
    const Expr distance =
        build(Op::Sub, type, {build(Op::Max, type, {a[0], b[0]}), build(Op::Min, type, {a[0], b[0]})});
    return build(Op::Cast, e->type, {build(Op::Cast, {Type::Kind::UInt, type.bits}, {distance})});
}

/// Whether a fold of `count` steps is better written out.
bool is_short(const Fold& fold, int64_t count) {
    constexpr int64_t most_steps = 16, most_operations = 256;
    int64_t operations = 0;
    visit(fold.step, [&](Expr e) {
        operations += e->op == Op::Fold ? most_operations : e->type.is_index() || e->args.empty() ? 0 : 1;
        return operations <= most_operations;
    });
    return count <= most_steps && count * operations <= most_operations;
}

} // namespace

Emitter::Scope::Scope(Emitter& emitter)
    : emitter_(emitter), known_(emitter.known_order_.size()), varying_(emitter.varying_.size()), mask_(emitter.mask_) {}

Emitter::Scope::~Scope() {
    for (auto& order = emitter_.known_order_; order.size() > known_; order.pop_back())
        emitter_.known_.erase(order.back());
    if (emitter_.varying_.size() != varying_) {
        emitter_.varying_.resize(varying_);
        emitter_.is_varying_ = Dependents(emitter_.varying_);
    }
    emitter_.mask_ = mask_;
}

Emitter::Emitter(Unit& unit, llvm::Function* function, Value* call)
    : unit_(unit), function_(function), call_(call),
      b_(llvm::BasicBlock::Create(function->getContext(), "entry", function)) {
    const Target& target = unit.lowered.target;
    if (call != nullptr && target.processor == "x86-64-v4")
        function->addFnAttr("target-cpu", target.processor); // its object may hold others
    if (unit.lines == nullptr) return;
    unit.lines->add_function(function, unit.lowered.pipeline.span);
    if (call != nullptr) b_.SetCurrentDebugLocation(unit.lines->location(function, unit.lowered.pipeline.span));
}

llvm::BasicBlock* Emitter::new_block(const char* name) {
    return llvm::BasicBlock::Create(b_.getContext(), name, function_);
}

void Emitter::bind(Expr e, Value* value) {
    known_[e] = {value, time_};
    known_order_.push_back(e);
    if (e->op != Op::Var || lanes_of(value) == 0) return;
    varying_.push_back(e);
    is_varying_ = Dependents(varying_);
}

uint64_t Emitter::buffers_read_by(Expr e) {
    if (!e->reads) return 0;
    if (const auto known = buffers_read_.find(e); known != buffers_read_.end()) return known->second;
    uint64_t bits = e->op == Op::Load ? uint64_t{1} << (e->payload % changed_at_.size()) : 0;
    for (const Expr operand : e->args) bits |= buffers_read_by(operand);
    return buffers_read_[e] = bits;
}

bool Emitter::still_holds(Expr e, const Known& known) {
    if (!e->reads || known.time == time_) return true;
    for (uint64_t bits = buffers_read_by(e); bits != 0; bits &= bits - 1)
        if (changed_at_[std::countr_zero(bits)] > known.time) return false;
    return all_changed_at_ <= known.time;
}

Value* Emitter::value(Expr e) {
    if (e->op == Op::Const) return constant_value(b_.getContext(), e);
    const auto known = known_.find(e);
    if (known != known_.end() && still_holds(e, known->second)) return known->second.value;
    Value* result = compute(e);
    bind(e, result);
    return result;
}

Value* Emitter::index(Expr e, unsigned bits) { return resized(value(e), bits); }

Value* Emitter::resized(Value* index, unsigned bits) {
    return b_.CreateSExtOrTrunc(index, index->getType()->getWithNewBitWidth(bits));
}

/// 64 bits cost nothing extra in a processor's scalar registers, and twice as much everywhere else.
unsigned Emitter::bits_for(Limits limits, bool is_vector) const {
    return (is_vector || call_ == nullptr) && fits(limits, types::i32) ? 32 : 64;
}

Value* Emitter::widened(Value* value) {
    const unsigned lanes = lanes_of(value);
    if (lanes == 0) return b_.CreateVectorSplat(lane_count_, value);
    if (lanes == lane_count_) return value;
    std::vector<int> repeated(lane_count_);
    for (unsigned i = 0; i < lane_count_; ++i) repeated[i] = static_cast<int>(i / (lane_count_ / lanes));
    return b_.CreateShuffleVector(value, repeated);
}

Value* Emitter::masked(Value* condition) {
    return mask_ == nullptr ? widened(condition) : b_.CreateAnd(widened(mask_), widened(condition));
}

Value* Emitter::any(Value* lanes) { return b_.CreateOrReduce(lanes); }

Value* Emitter::operate(Expr e, std::vector<Value*> operands) {
    if (std::ranges::any_of(operands, lanes_of))
        for (Value*& operand : operands) operand = widened(operand);
    return emit_operation(b_, e, operands);
}

Value* Emitter::compute(Expr e) {
    ensure(e->op != Op::Var, "a variable has a value where it is used");
    if (e->op == Op::Load) return load(e);
    if (e->op == Op::Fetch) return fetch(e);
    if (e->op == Op::Trace) return trace(e);
    if ((e->op == Op::Select || e->op == Op::Choose) && e[1]->op == Op::Seldom) {
        Value* condition = value(e[0]);
        Value* usual = value(e[2]);
        return operate(e, {condition, compute_where(condition, e[1]), usual});
    }
    if (e->op == Op::Choose) return compute_choice(e);
    if (e->op == Op::Result) {
        compute_fold(e[0]);
        return known_.at(e).value;
    }
    if (e->op == Op::Pick && e[0]->type.is_index()) return compute_interleaving(e);
    if (is_table(e)) return look_up(e);
    if (e->type.is_index()) return compute_index(e);
    if (e->op >= Op::Eq && e->op <= Op::Le && e[0]->type.is_index()) return compute_comparison(e);
    if (const Expr narrow = narrowed_distance(e)) return value(narrow);
    std::vector<Value*> operands;
    for (const Expr operand : e->args) operands.push_back(value(operand));
    return operate(e, std::move(operands));
}

Value* Emitter::compute_index(Expr e) {
    const bool is_vector = is_varying(e);
    // A sum or a product that fits comes out right even if its operands wrap.
    Limits limits = e->limits;
    if (e->op != Op::Sum && e->op != Op::Mul && e->op != Op::Select && e->op != Op::Cast)
        for (const Expr operand : e->args) limits = hull(limits, operand->limits);
    const unsigned bits = bits_for(limits, is_vector);
    if (e->op == Op::Sum) return compute_sum(e, bits);
    if (e->op == Op::Cast) {
        Value* operand = value(e[0]);
        return b_.CreateIntCast(operand, operand->getType()->getWithNewBitWidth(bits), e[0]->type.is_signed_integer());
    }
    std::vector<Value*> operands;
    for (const Expr operand : e->args)
        operands.push_back(operand->type.is_index() ? index(operand, bits) : value(operand));
    return operate(e, std::move(operands));
}

Value* Emitter::compute_sum(Expr e, unsigned bits) {
    const auto number = [&](llvm::Type* type, int64_t value) {
        return llvm::ConstantInt::get(type, llvm::APInt(64, value).trunc(bits));
    };
    Value* scalar = nullptr;
    Value* vector = nullptr;
    for (const auto [atom, coefficient] : terms_of(e)) {
        Value* term = index(atom, bits);
        if (lanes_of(term) > 0) term = widened(term);
        Value*& total = lanes_of(term) > 0 ? vector : scalar;
        const bool subtracts = coefficient < 0 && total != nullptr;
        const int64_t factor = subtracts ? -coefficient : coefficient;
        if (factor != 1) term = b_.CreateMul(term, number(term->getType(), factor));
        total = total == nullptr ? term : subtracts ? b_.CreateSub(total, term) : b_.CreateAdd(total, term);
    }
    Value* total = vector == nullptr ? scalar : scalar == nullptr ? vector : b_.CreateAdd(widened(scalar), vector);
    return e->payload == 0 ? total : b_.CreateAdd(total, number(total->getType(), e->payload));
}

Value* Emitter::compute_comparison(Expr e) {
    const Expr difference = e[0] - e[1];
    std::vector<Term> terms = terms_of(difference);
    if (!is_varying(e)) {
        // With no subtraction on either side, each is usually a coordinate, and fits in 32 bits.
        std::erase_if(terms, [](const Term& term) { return term.coefficient < 0; });
        const Expr left = sum_of(*e->graph, terms);
        const Expr right = left - difference;
        const unsigned bits = bits_for(hull(left->limits, right->limits), false);
        return operate(e, {index(left, bits), index(right, bits)});
    }
    // What is the same in all lanes moves to the other side, where it can be clamped to fit narrow lanes.
    std::erase_if(terms, [&](const Term& term) { return !is_varying(term.atom); });
    const Expr varying = sum_of(*e->graph, terms);
    const unsigned bits = bits_for(varying->limits + Limits{-1, 1}, true);
    Value* limit = index(varying - difference);
    if (bits == 32) {
        limit = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, limit, b_.getInt64(varying->limits.min - 1));
        limit = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, limit, b_.getInt64(varying->limits.max + 1));
    }
    return operate(e, {index(varying, bits), resized(limit, bits)});
}

/// `e` in the lanes where `condition` holds, and anything in the others.
Value* Emitter::compute_where(Value* condition, Expr e) {
    const bool is_seldom = e->op == Op::Seldom;
    if (!e->reads && !is_seldom) return value(e);
    const Scope scope(*this);
    if (lanes_of(condition) > 0) condition = any(mask_ = masked(condition));
    llvm::BasicBlock* skipped = b_.GetInsertBlock();
    llvm::BasicBlock* taken = new_block("chosen");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateCondBr(condition, taken, after,
                    is_seldom ? llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights() : nullptr);
    b_.SetInsertPoint(taken);
    Value* result = value(e);
    taken = b_.GetInsertBlock();
    b_.CreateBr(after);
    b_.SetInsertPoint(after);
    llvm::PHINode* merged = b_.CreatePHI(result->getType(), 2);
    merged->addIncoming(result, taken);
    merged->addIncoming(llvm::Constant::getNullValue(result->getType()), skipped);
    return merged;
}

Value* Emitter::compute_choice(Expr e) {
    // What reads nothing is cheap to repeat, and may lie inside a value that a task or kernel is given whole.
    for (const Expr common : common_to_both_sides(e))
        if (common->reads) value(common);
    Value* condition = value(e[0]);
    Value* then = compute_where(condition, e[1]);
    return operate(e, {condition, then, compute_where(b_.CreateNot(condition), e[2])});
}

/// The position is the innermost lane, on which the elements do not depend.
Value* Emitter::compute_interleaving(Expr pick) {
    const Lane innermost = lanes_.back();
    ensure(pick[0] == innermost.variable, "only interleaving picks by an index");
    pop_lane();
    std::vector<Value*> elements;
    for (const Expr element : pick->args.subspan(1)) elements.push_back(widened(value(element)));
    const auto order = llvm::createInterleaveMask(lane_count_, innermost.width);
    push_lane(innermost);
    return b_.CreateShuffleVector(llvm::concatenateVectors(b_, elements), order);
}

void Emitter::push_lane(Lane lane) {
    lanes_.push_back(lane);
    lane_count_ *= lane.width;
    in_each_lane_.clear();
}

void Emitter::pop_lane() {
    lane_count_ /= lanes_.back().width;
    lanes_.pop_back();
    in_each_lane_.clear();
}

void Emitter::write_out_fold(const Fold& fold, int64_t count) {
    std::vector<Value*> state;
    for (const Expr initial : fold.initial) state.push_back(value(initial));
    for (int64_t i = 0; i < count; ++i) {
        Value* position = index(fold.range.reversed ? fold.range.end - i : fold.range.min + i,
                                bits_for(fold.variable->limits, false));
        const Scope scope(*this);
        bind(fold.variable, position);
        for (size_t k = 0; k < state.size(); ++k) bind(fold.accumulators[k], state[k]);
        for (size_t k = 0; k < state.size(); ++k) state[k] = value(fold.step[k]);
    }
    for (size_t k = 0; k < state.size(); ++k)
        bind(fold.result(k), is_varying(fold.node()) ? widened(state[k]) : state[k]);
}

void Emitter::compute_fold(Expr node) {
    const Fold fold = Fold::of(node);
    if (const auto count = as_integer(fold.range.end - fold.range.min + 1);
        count && call_ != nullptr && !is_varying(fold.range.min) && is_short(fold, *count))
        return write_out_fold(fold, *count);
    const bool is_vector = is_varying(node);
    const bool lanes_diverge = is_varying(fold.range.min) || is_varying(fold.range.end);
    const bool reversed = fold.range.reversed;
    const unsigned bits = bits_for(hull(fold.range.min->limits, fold.range.end->limits) + Limits{-1, 1}, lanes_diverge);
    const auto shaped = [&](Value* v, bool as_vector) { return as_vector ? widened(v) : v; };
    Value* low = shaped(index(fold.range.min, bits), lanes_diverge);
    Value* high = shaped(index(fold.range.end, bits), lanes_diverge);
    std::vector<Value*> starts{reversed ? high : low};
    for (const Expr initial : fold.initial) starts.push_back(shaped(value(initial), is_vector));

    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::BasicBlock* test = new_block("fold");
    llvm::BasicBlock* body = new_block("step");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateBr(test);
    b_.SetInsertPoint(test);
    std::vector<llvm::PHINode*> state;
    for (Value* start : starts) state.emplace_back(b_.CreatePHI(start->getType(), 2))->addIncoming(start, before);
    Value* active = reversed ? b_.CreateICmpSGE(state[0], low) : b_.CreateICmpSLE(state[0], high);
    {
        const Scope scope(*this);
        if (lanes_diverge) mask_ = active = masked(active);
        b_.CreateCondBr(lanes_diverge ? any(active) : active, body, after);
        b_.SetInsertPoint(body);
        bind(fold.variable, state[0]);
        for (size_t i = 0; i < fold.step.size(); ++i) bind(fold.accumulators[i], state[i + 1]);
        Value* step = llvm::ConstantInt::getSigned(low->getType(), reversed ? -1 : 1);
        std::vector<Value*> next{b_.CreateAdd(state[0], step)};
        for (const Expr e : fold.step) next.push_back(shaped(value(e), is_vector));
        for (size_t i = 0; i < state.size() && lanes_diverge; ++i) next[i] = b_.CreateSelect(active, next[i], state[i]);
        for (size_t i = 0; i < state.size(); ++i) state[i]->addIncoming(next[i], b_.GetInsertBlock());
        b_.CreateBr(test);
    }
    b_.SetInsertPoint(after);
    for (size_t i = 0; i < fold.step.size(); ++i) bind(fold.result(i), state[i + 1]);
}

} // namespace hlsc
