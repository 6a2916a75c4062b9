#include "arith/conditions.hpp"
#include "codegen/emitter.hpp"
#include "ir/limits.hpp"

#include <hls/abi.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

constexpr uint64_t stack_alignment = 64;
/// After each host allocation, for the lookups that load its last row whole.
constexpr uint64_t spare_bytes = 128;

/// UINT64_MAX if it overflows, which no allocator grants.
Value* saturating_product(Builder& b, Value* a, Value* c) {
    if (llvm::isa<llvm::Constant>(a) && llvm::isa<llvm::Constant>(c)) {
        const auto number = [](Value* v) { return llvm::cast<llvm::ConstantInt>(v)->getValue(); };
        return b.getInt(number(a).umul_sat(number(c)));
    }
    Value* product = b.CreateBinaryIntrinsic(llvm::Intrinsic::umul_with_overflow, a, c);
    return b.CreateSelect(b.CreateExtractValue(product, 1), b.getInt64(UINT64_MAX), b.CreateExtractValue(product, 0));
}

/// Tells LLVM, and through it ptxas, not to unroll the loop that this branch closes.
void keep_one_body(llvm::Instruction* branch) {
    llvm::LLVMContext& context = branch->getContext();
    llvm::MDNode* hint = llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.disable"));
    llvm::MDNode* loop = llvm::MDNode::getDistinct(context, {nullptr, hint});
    loop->replaceOperandWith(0, loop);
    branch->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

/// In an innermost serial loop, the choices with a Seldom side that read nothing, and use only variables that are
/// known.
std::vector<Expr> invariant_branches(const For& loop, const std::function<bool(Expr)>& is_known) {
    const auto repeats = [](const Stmt& stmt) {
        return stmt.as<For>() != nullptr && stmt.as<For>()->kind != LoopKind::Vector;
    };
    const Block& body = loop.interior ? loop.interior->body : loop.body;
    if (contains(body, repeats)) return {};
    std::vector<Expr> values;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>())
            values.insert(values.end(), store->values.begin(), store->values.end());
    });
    std::vector<Expr> found;
    visit(values, [&](Expr e) {
        if (e->reads || (e->op != Op::Select && e->op != Op::Choose) || e[1]->op != Op::Seldom) return true;
        bool is_invariant = true;
        visit(e, [&](Expr part) { return is_invariant &= part->op != Op::Var || is_known(part); });
        if (is_invariant) found.push_back(e);
        return !is_invariant;
    });
    return found;
}

} // namespace

Value* Emitter::call_runtime(const char* name, llvm::Type* result, std::vector<Value*> arguments) {
    arguments.insert(arguments.begin(), call_);
    std::vector<llvm::Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    return b_.CreateCall(unit_.module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)),
                         arguments);
}

/// Failures share the code that releases what they have in common.
llvm::BasicBlock* Emitter::unwinding() {
    const llvm::IRBuilderBase::InsertPointGuard guard(b_);
    if (failed_ == nullptr) {
        error_ = stack_slot(b_.getInt32Ty());
        b_.SetInsertPoint(failed_ = new_block("failed"));
        if (std::ranges::any_of(views_, [](const auto& entry) { return entry.second.streaming_mask != nullptr; }))
            b_.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {});
        b_.CreateRet(b_.CreateLoad(b_.getInt32Ty(), error_));
    }
    llvm::BasicBlock* rest = failed_;
    for (Release& release : releases_) {
        if (release.unwinding == nullptr) {
            b_.SetInsertPoint(release.unwinding = new_block("unwind"));
            release.emit();
            b_.CreateBr(rest);
        }
        rest = release.unwinding;
    }
    return rest;
}

void Emitter::fail_if(Value* failed, const std::function<Value*()>& code) {
    llvm::BasicBlock* failure = new_block("failure");
    llvm::BasicBlock* success = new_block("success");
    b_.CreateCondBr(failed, failure, success);
    b_.SetInsertPoint(failure);
    const Scope scope(*this);
    llvm::BasicBlock* unwind = unwinding();
    b_.CreateStore(code(), error_);
    b_.CreateBr(unwind);
    b_.SetInsertPoint(success);
}

Value* Emitter::stack_slot(llvm::Type* type, uint64_t count) {
    Builder at_entry(&function_->getEntryBlock(), function_->getEntryBlock().begin());
    llvm::AllocaInst* slot = at_entry.CreateAlloca(count == 1 ? type : llvm::ArrayType::get(type, count));
    const uint64_t bytes = *slot->getAllocationSize(unit_.module.getDataLayout());
    slot->setAlignment(llvm::Align(call_ == nullptr || bytes < 32 ? 16 : stack_alignment));
    return slot;
}

Value* Emitter::text(const std::string& content) { return b_.CreateGlobalString(content, ".text"); }

void Emitter::emit(const Stmt& stmt) {
    std::visit([this](const auto& node) { emit(node); }, stmt.node);
}

void Emitter::emit(const Block& block) {
    const bool is_long = has_many_stages(block);
    for (const Stmt& stmt : block) emit_profiled(stmt, [&] { is_long ? emit_stage(stmt) : emit(stmt); });
}

void Emitter::emit_if(Value* condition, const std::function<void()>& body) {
    const Scope scope(*this);
    if (lanes_of(condition) > 0) condition = any(mask_ = masked(condition));
    llvm::BasicBlock* then = new_block("then");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateCondBr(condition, then, after);
    b_.SetInsertPoint(then);
    body();
    b_.CreateBr(after);
    b_.SetInsertPoint(after);
}

void Emitter::emit(const If& branch) {
    Value* condition = value(branch.condition);
    if (branch.otherwise.empty()) return emit_if(condition, [&] { emit(branch.then); });
    // No pass makes two sides inside a vector loop.
    emit_either(condition, [&] { emit(branch.then); }, [&] { emit(branch.otherwise); });
}

void Emitter::emit_either(Value* condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
    llvm::BasicBlock* sides[] = {new_block("then"), new_block("else")};
    llvm::BasicBlock* after = new_block("after");
    b_.CreateCondBr(condition, sides[0], sides[1]);
    for (const auto& [start, body] : {std::pair(sides[0], &then), std::pair(sides[1], &otherwise)}) {
        const Scope scope(*this);
        b_.SetInsertPoint(start);
        (*body)();
        b_.CreateBr(after);
    }
    b_.SetInsertPoint(after);
}

void Emitter::emit(const Store& statement) {
    if (unit_.lines != nullptr) b_.SetCurrentDebugLocation(unit_.lines->location(function_, statement.span));
    if (statement.width > 1 || statement.is_async) return emit_copy(statement);
    std::vector<Value*> values;
    for (const Expr e : statement.values) values.push_back(value(e));
    for (size_t i = 0; i < values.size(); ++i) {
        if (statement.merges.empty())
            store(statement.buffers[i], statement.coordinates, values[i]);
        else
            merge(statement.buffers[i], statement.coordinates, statement.merges[i], values[i], statement.is_atomic);
    }
    for (const BufferId buffer : statement.buffers) forget_loads(buffer);
}

void Emitter::emit(const For& loop) {
    if (loop.kind == LoopKind::Parallel) return emit_parallel(loop);
    if (loop.kind == LoopKind::Vector) return lanes_.empty() ? emit_for_row_lengths(loop) : emit_vector(loop);
    if (is_varying(loop.last)) return emit_masked_serial(loop);
    if (call_ == nullptr && loop.interior && loop.interior->range.min == loop.first && loop.first->op == Op::Const &&
        !loop.shift_to)
        return emit_in_two(loop);
    if (loop.interior && loop.interior->range.min == loop.first && loop.interior->range.max == loop.shift_to)
        return emit_shifting(loop);
    emit_if(value(has_iteration(loop, loop.first)), [&] {
        if (loop.max_count == 1 && !loop.interior)
            emit_iteration(loop, loop.body, value(loop.first));
        else
            emit_serial(loop);
    });
}

/// The interior and then the rest, so that what LLVM hoists out of the rest takes no registers from the interior.
void Emitter::emit_in_two(const For& loop) {
    // A variable, because the parts of the two ends may have no values here.
    const Expr high = loop.interior->range.max;
    const Expr end = unit_.lowered.graph().variable("end", types::index, min(high, loop.last)->limits);
    const Scope scope(*this);
    bind(end, resized(b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, index(high), index(loop.last)),
                      bits_for(end->limits, false)));
    For inside{loop.variable, loop.first, end, loop.step, loop.kind, loop.max_count, loop.interior->body};
    inside.partitions = loop.partitions;
    For rest = loop;
    rest.interior.reset();
    rest.first = loop.first + max((inside.last - loop.first) / loop.step + 1, 0) * loop.step;
    emit(inside);
    emit(rest);
}

void Emitter::emit_iteration(const For& loop, const Block& body, Value* position) {
    const Scope scope(*this);
    if (loop.max_count > 1) forget_loads();
    const auto is_aligned = [](const Buffer& buffer) { return buffer.alignment > 0; };
    steps_.erase(loop.variable);
    if (!loop.shift_to && (shared_memory_ != nullptr || std::ranges::any_of(unit_.lowered.buffers, is_aligned))) {
        const Expr first = Rewriter(steps_)(loop.first);
        steps_[loop.variable] = first + loop.step * unit_.lowered.graph().variable("steps", types::index);
    }
    bind(loop.variable, resized(position, bits_for(loop.variable->limits, false)));
    const For* outer = std::exchange(innermost_, loop.max_count > 1 ? &loop : innermost_);
    prefetched_rows_ = 0;
    emit(body);
    innermost_ = outer;
}

/// LLVM hoists no branch, and so nothing that follows from one, such as what a rotation makes of `sin(angle)`.
void Emitter::hoist_branches(const For& loop) {
    for (const Expr e : invariant_branches(loop, [&](Expr variable) { return known_.contains(variable); })) value(e);
}

/// A loop whose only edge is its tail is all interior, unless it is too short to shift.
void Emitter::emit_shifting(const For& loop) {
    Value *first = index(loop.first), *last = index(loop.last), *step = index(loop.step), *high = index(loop.shift_to);
    For too_short = loop;
    too_short.interior.reset();
    too_short.shift_to = {};
    llvm::BasicBlock *start = new_block("long"), *head = new_block("interior"), *tail = new_block("tail"),
                     *edge = new_block("short"), *after = new_block("after");
    llvm::MDNode* usually = llvm::MDBuilder(b_.getContext()).createBranchWeights(8, 1);
    b_.CreateCondBr(b_.CreateICmpSLE(first, high), start, edge, usually);
    {
        const Scope scope(*this);
        b_.SetInsertPoint(start);
        hoist_branches(loop);
        start = b_.GetInsertBlock();
        b_.CreateBr(head);
        b_.SetInsertPoint(head);
        llvm::PHINode* position = b_.CreatePHI(first->getType(), 3);
        emit_iteration(loop, loop.interior->body, position);
        Value* next = b_.CreateNSWAdd(position, step);
        position->addIncoming(first, start);
        position->addIncoming(next, b_.GetInsertBlock());
        position->addIncoming(high, tail);
        b_.CreateCondBr(b_.CreateICmpSLE(next, high), head, tail);
        b_.SetInsertPoint(tail);
        b_.CreateCondBr(b_.CreateICmpSGT(next, last), after, head, usually);
    }
    const Scope scope(*this);
    b_.SetInsertPoint(edge);
    emit(too_short);
    b_.CreateBr(after);
    b_.SetInsertPoint(after);
    forget_loads();
}

/// The interior is a loop of its own inside the loop over the edges, so each body is emitted once.
void Emitter::emit_serial(const For& loop) {
    hoist_branches(loop);
    Limits limits = hull(loop.last->limits, loop.variable->limits + hull(exactly(0), loop.step->limits));
    if (loop.interior) limits = hull(limits, hull(loop.interior->range.min->limits, loop.interior->range.max->limits));
    const unsigned bits = bits_for(limits, false);
    Value* first = index(loop.first, bits);
    Value* last = index(loop.last, bits);
    Value* step = index(loop.step, bits);
    Value* shift_to =
        loop.shift_to ? b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, index(loop.shift_to), first) : nullptr;
    Value* low = loop.interior ? index(loop.interior->range.min, bits) : nullptr;
    Value* high = loop.interior ? index(loop.interior->range.max, bits) : nullptr;

    const auto begin = [&](llvm::BasicBlock* head, Value* start, llvm::BasicBlock* from) {
        b_.SetInsertPoint(head);
        llvm::PHINode* position = b_.CreatePHI(start->getType(), 2);
        position->addIncoming(start, from);
        return position;
    };
    const auto repeat = [&](llvm::PHINode* position, Value* next, Value* limit, llvm::BasicBlock* after) {
        position->addIncoming(next, b_.GetInsertBlock());
        llvm::Instruction* back = b_.CreateCondBr(b_.CreateICmpSLE(next, limit), position->getParent(), after);
        if (!loop.partitions) keep_one_body(back);
    };
    llvm::BasicBlock* head = new_block("loop");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateBr(head);
    llvm::PHINode* unshifted = begin(head, first, b_.GetInsertBlock());
    Value* position =
        shift_to != nullptr ? b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, unshifted, shift_to) : unshifted;
    if (loop.interior) {
        llvm::BasicBlock* interior = new_block("interior");
        llvm::BasicBlock* interior_done = new_block("interior.done");
        llvm::BasicBlock* edge = new_block("edge");
        b_.CreateCondBr(b_.CreateAnd(b_.CreateICmpSLE(low, position), b_.CreateICmpSLE(position, high)), interior, edge,
                        call_ != nullptr ? llvm::MDBuilder(b_.getContext()).createBranchWeights(8, 1) : nullptr);
        llvm::PHINode* inside = begin(interior, position, head);
        emit_iteration(loop, loop.interior->body, inside);
        Value* next = b_.CreateNSWAdd(inside, step);
        repeat(inside, next, high, interior_done);
        b_.SetInsertPoint(interior_done);
        repeat(unshifted, next, last, after);
        b_.SetInsertPoint(edge);
    }
    emit_iteration(loop, loop.body, position);
    repeat(unshifted, b_.CreateNSWAdd(position, step), last, after);
    b_.SetInsertPoint(after);
    forget_loads();
}

/// Inside a vector loop, a loop goes on until its last lane is done.
void Emitter::emit_masked_serial(const For& loop) {
    Value* first = index(loop.first);
    Value* step = index(loop.step);
    Value* last = widened(index(loop.last));
    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::BasicBlock* test = new_block("loop");
    llvm::BasicBlock* body = new_block("body");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateBr(test);
    b_.SetInsertPoint(test);
    llvm::PHINode* position = b_.CreatePHI(first->getType(), 2);
    position->addIncoming(first, before);
    const Scope scope(*this);
    mask_ = masked(b_.CreateICmpSLE(widened(position), last));
    b_.CreateCondBr(any(mask_), body, after);
    b_.SetInsertPoint(body);
    emit_iteration(loop, loop.body, position);
    position->addIncoming(b_.CreateAdd(position, step), b_.GetInsertBlock());
    b_.CreateBr(test);
    b_.SetInsertPoint(after);
    forget_loads();
}

void Emitter::emit_vector(const For& loop) {
    const auto width = static_cast<unsigned>(loop.max_count);
    push_lane({loop.variable, width});
    {
        const Scope scope(*this);
        std::vector<uint32_t> numbers(lane_count_);
        for (unsigned i = 0; i < lane_count_; ++i) numbers[i] = i % width;
        bind(loop.variable, llvm::ConstantDataVector::get(b_.getContext(), numbers));
        const Expr is_active = has_iteration(loop, loop.variable);
        if (is_true(is_active))
            emit(loop.body);
        else
            emit_if(value(is_active), [&] { emit(loop.body); });
    }
    pop_lane();
}

Value* Emitter::largest_lane(Value* index) {
    if (lanes_of(index) == 0) return index;
    if (mask_ != nullptr) index = b_.CreateSelect(widened(mask_), widened(index), widened(b_.getInt64(1)));
    return b_.CreateIntMaxReduce(index, true);
}

Value* Emitter::on_heap(BufferId buffer, Value* bytes) {
    bytes = b_.CreateBinaryIntrinsic(llvm::Intrinsic::uadd_sat, bytes, b_.getInt64(spare_bytes));
    Value* base = call_runtime("hls_allocate", b_.getPtrTy(), {bytes, text(unit_.lowered.buffers[buffer].name)});
    fail_if(b_.CreateIsNull(base),
            [&] { return llvm::ConstantInt::getSigned(b_.getInt32Ty(), hls_error_out_of_memory); });
    return base;
}

Value* Emitter::on_stack_if_it_fits(BufferId buffer, Value* bytes) {
    Value* slot = stack_slot(b_.getInt8Ty(), largest_stack_bytes + spare_bytes);
    Value* is_large = b_.CreateICmpUGT(bytes, b_.getInt64(largest_stack_bytes));
    llvm::BasicBlock* small = b_.GetInsertBlock();
    llvm::BasicBlock* large = nullptr;
    Value* heap = nullptr;
    b_.CreateLifetimeStart(slot);
    emit_if(is_large, [&] {
        heap = on_heap(buffer, bytes);
        large = b_.GetInsertBlock();
    });
    llvm::PHINode* base = b_.CreatePHI(b_.getPtrTy(), 2);
    base->addIncoming(slot, small);
    base->addIncoming(heap, large);
    const auto release = [this, slot, base, is_large] {
        emit_if(is_large, [&] { call_runtime("hls_release", b_.getVoidTy(), {base}); });
        b_.CreateLifetimeEnd(slot);
    };
    releases_.push_back({buffer, release});
    return base;
}

void Emitter::emit(const Allocate& allocate) {
    const Buffer& buffer = unit_.lowered.buffers[allocate.buffer];
    View view;
    Value* count = b_.getInt64(1);
    for (const Expr extent : allocate.extents) {
        view.strides.push_back(count);
        count = saturating_product(b_, count, largest_lane(index(extent)));
    }
    if (call_ != nullptr && allocate.memory != Memory::Device) view.strides.push_back(count);
    Value* bytes = saturating_product(b_, count, b_.getInt64(buffer.type.bytes()));

    switch (allocate.memory) {
    case Memory::Register:
    case Memory::Stack:
        if (const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(count);
            fixed != nullptr &&
            (call_ == nullptr || fixed->getZExtValue() <= largest_stack_bytes / uint64_t(buffer.type.bytes()))) {
            view.base = stack_slot(element_type(allocate.buffer),
                                   fixed->getZExtValue() + (call_ != nullptr ? spare_bytes / buffer.type.bytes() : 0));
            b_.CreateLifetimeStart(view.base);
            if (allocate.is_zeroed)
                b_.CreateMemSet(view.base, b_.getInt8(0), bytes, llvm::MaybeAlign(widest_access_bytes));
        } else {
            view.base = on_stack_if_it_fits(allocate.buffer, bytes);
        }
        break;
    case Memory::Shared:
        view.base = b_.CreateConstGEP1_64(b_.getInt8Ty(), shared_memory_, allocate.shared_offset);
        break;
    case Memory::Heap:
        view.base = on_heap(allocate.buffer, bytes);
        releases_.push_back(
            {allocate.buffer, [this, base = view.base] { call_runtime("hls_release", b_.getVoidTy(), {base}); }});
        break;
    case Memory::Device:
        view.storage = stack_slot(b_.getInt8Ty(), sizeof(hls_storage_t));
        b_.CreateMemSet(view.storage, b_.getInt8(0), sizeof(hls_storage_t), llvm::Align(alignof(hls_storage_t)));
        b_.CreateStore(bytes, b_.CreateConstGEP1_64(b_.getInt8Ty(), view.storage, offsetof(hls_storage_t, bytes)));
        releases_.push_back({allocate.buffer, [this, storage = view.storage] {
                                 call_runtime("hls_storage_release", b_.getVoidTy(), {storage});
                             }});
        break;
    }
    profile_memory(allocate, bytes);
    views_[allocate.buffer] = std::move(view);
    forget_loads();
}

void Emitter::emit(const Free& free) {
    if (auto release = std::ranges::find(releases_, free.buffer, &Release::buffer); release != releases_.end()) {
        release->emit();
        for (release = releases_.erase(release); release != releases_.end(); ++release) release->unwinding = nullptr;
    } else if (Value* base = views_.at(free.buffer).base; llvm::isa<llvm::AllocaInst>(base)) {
        b_.CreateLifetimeEnd(base);
    }
    views_.erase(free.buffer);
}

void Emitter::emit(const Barrier& barrier) {
    if (barrier.groups_in_flight) wait_for_copies(*barrier.groups_in_flight);
    if (barrier.lanes == 0)
        b_.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all, {b_.getInt32(0)});
    else
        b_.CreateIntrinsic(llvm::Intrinsic::nvvm_bar_warp_sync, {lanes_around(barrier.lanes)});
    forget_loads();
}

void Emitter::emit(const Use& use) {
    View& view = views_.at(use.buffer);
    Value* code = call_runtime("hls_storage_use", b_.getInt32Ty(),
                               {view.storage, b_.getInt32(static_cast<uint32_t>(use.side)),
                                b_.getInt32(use.writes ? 1 : 0), text(unit_.lowered.buffers[use.buffer].name)});
    fail_if(b_.CreateIsNotNull(code), [&] { return code; });
    const size_t field = use.side == Side::Host ? offsetof(hls_storage_t, host) : offsetof(hls_storage_t, device);
    view.base = b_.CreateLoad(b_.getPtrTy(), b_.CreateConstGEP1_64(b_.getInt8Ty(), view.storage, field));
    if (view.origin != nullptr)
        view.base = b_.CreateGEP(element_type(use.buffer), view.base, b_.CreateNeg(view.origin));
    forget_loads();
}

} // namespace hlsc
