// Statements that become functions of their own: the body of a parallel loop, a stage of a long pipeline, and a kernel.
#include "arith/algebra.hpp"
#include "codegen/emitter.hpp"

#include <algorithm>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

/// Well within the 4096 bytes of parameters that every driver takes.
constexpr size_t most_precomputed = 192;
/// In one function.
constexpr size_t most_stages = 24;

/// The values that statements take from outside themselves.
class Captures {
public:
    Captures(std::span<const Stmt> body, ExprSet bound_inside) : inside_(std::move(bound_inside)) {
        for_each_stmt(body, [&](const Stmt& stmt) {
            if (const auto* loop = stmt.as<For>()) {
                inside_.insert(loop->variable);
                // `has_iteration` takes a minimum apart.
                if (loop->last->base->op == Op::Min)
                    std::ranges::copy(loop->last->base->args, std::back_inserter(roots_));
            }
            if (const auto* allocate = stmt.as<Allocate>()) allocated_.insert(allocate->buffer);
            std::ranges::copy(expressions_in(stmt), std::back_inserter(roots_));
        });
        for (const Texture* texture : textures_in(body)) inside_.insert(texture->handle);
        accesses = accesses_in(body);
        visit(roots_, [&](Expr e) {
            if (e->op != Op::Fold) return e->reads;
            const Fold fold = Fold::of(e);
            inside_.insert(fold.variable);
            inside_.insert(fold.accumulators.begin(), fold.accumulators.end());
            return true;
        });
    }

    /// With `precompute`, the largest expressions that can be worked out once, for all tasks or threads.
    std::vector<Expr> values(bool precompute) {
        std::vector<Expr> found;
        visit(roots_, [&](Expr e) {
            // The emitter regroups the terms of sums, and merges quotients by constants.
            const bool is_regrouped =
                e->op == Op::Sum || (e->type.is_index() && e->op == Op::Div && e[1]->op == Op::Const);
            const bool is_taken = e->op == Op::Var || (precompute && e->op != Op::Const && !is_regrouped);
            if (!is_taken || !is_outside(e)) return true;
            found.push_back(e);
            return false;
        });
        return found;
    }

    std::vector<BufferId> buffers() const {
        std::vector<BufferId> outside;
        std::ranges::set_difference(accesses.all(), allocated_, std::back_inserter(outside));
        return outside;
    }

    Accesses accesses;

private:
    bool is_outside(Expr e) {
        if (e->reads || inside_.contains(e)) return false;
        if (outside_.contains(e)) return true;
        const bool result = std::ranges::all_of(e->args, [&](Expr arg) { return is_outside(arg); });
        (result ? outside_ : inside_).insert(e);
        return result;
    }

    std::vector<Expr> roots_;
    ExprSet inside_, outside_;
    std::set<BufferId> allocated_;
};

/// What is passed: the values, then each buffer's address and its strides that are not constants.
struct Closure {
    std::vector<Expr> expressions;
    std::map<BufferId, View> views;
    std::vector<Value*> values;

    void add(BufferId buffer, const View& view, bool is_written) {
        views[buffer] = {.strides = view.strides, .is_read_only = !is_written, .streaming_mask = view.streaming_mask};
        values.push_back(view.base);
        if (view.streaming_mask != nullptr) values.push_back(view.streaming_mask);
        std::ranges::copy_if(view.strides, std::back_inserter(values),
                             [](Value* v) { return !llvm::isa<llvm::Constant>(v); });
    }

    /// `received` gives the inner function's copy of each of `values`.
    void unpack(Emitter& inner, const std::function<Value*(size_t)>& received) const {
        size_t next = 0;
        for (const Expr e : expressions) inner.bind(e, received(next++));
        for (auto [buffer, view] : views) {
            view.base = received(next++);
            if (view.streaming_mask != nullptr) view.streaming_mask = received(next++);
            for (Value*& stride : view.strides)
                if (!llvm::isa<llvm::Constant>(stride)) stride = received(next++);
            inner.bind_buffer(buffer, std::move(view));
        }
    }
};

Value* slot_of(Builder& b, Value* slots, size_t i) { return b.CreateConstGEP1_64(b.getInt64Ty(), slots, i); }

} // namespace

/// An hls_task_t that runs `body`, and the values that it takes from here.
std::pair<llvm::Function*, Value*> Emitter::make_task(const Stmt& whole, const std::string& name, bool precompute,
                                                      const std::function<void(Emitter&)>& body) {
    Captures captures(std::span(&whole, 1), {});
    Closure closure{captures.values(precompute)};
    for (const Expr e : closure.expressions) closure.values.push_back(value(e));
    for (const BufferId buffer : captures.buffers())
        closure.add(buffer, views_.at(buffer), captures.accesses.written.contains(buffer));

    auto* type = llvm::FunctionType::get(b_.getInt32Ty(), {b_.getPtrTy(), b_.getInt64Ty(), b_.getPtrTy()}, false);
    auto* task = llvm::Function::Create(type, llvm::Function::InternalLinkage, unit_.lowered.pipeline.name + "." + name,
                                        unit_.module);
    Emitter inner(unit_, task, task->getArg(0));
    inner.steps_ = steps_;
    inner.has_profile_row_ = has_profile_row_;
    Builder& b = inner.b_;
    closure.unpack(
        inner, [&](size_t i) { return b.CreateLoad(closure.values[i]->getType(), slot_of(b, task->getArg(2), i)); });
    body(inner);
    inner.finish();

    // A task is done before the next starts, so they can all use one array.
    if (task_slots_.second < closure.values.size() || task_slots_.first == nullptr)
        task_slots_ = {stack_slot(b_.getInt64Ty(), closure.values.size() + 1), closure.values.size()};
    for (size_t i = 0; i < closure.values.size(); ++i)
        b_.CreateStore(closure.values[i], slot_of(b_, task_slots_.first, i));
    return {task, task_slots_.first};
}

void Emitter::emit_parallel(const For& loop) {
    const Stmt whole{loop};
    // Stages that become functions work out their own bounds, from the variables.
    const bool precompute = !contains(std::span(&whole, 1), [&](const Stmt& stmt) {
        return std::ranges::any_of(blocks_in(stmt), [&](const Block* block) { return has_many_stages(*block); });
    });
    const auto [task, slots] =
        make_task(whole, unit_.lowered.graph().name(loop.variable), precompute, [&](Emitter& inner) {
            Value* offset = inner.b_.CreateMul(inner.function_->getArg(1), inner.index(loop.step));
            inner.emit_iteration(loop, loop.body, inner.b_.CreateAdd(inner.index(loop.first), offset));
        });
    Value* code = call_runtime(unit_.profile != nullptr ? "hls_profile_parallel_for" : "hls_parallel_for",
                               b_.getInt32Ty(), {task, index((loop.last - loop.first) / loop.step + 1), slots});
    fail_if(b_.CreateIsNotNull(code), [&] { return code; });
    forget_loads();
}

/// LLVM's register allocation takes time that grows with the square of a function's length.
bool Emitter::has_many_stages(const Block& block) const {
    return call_ != nullptr && lanes_.empty() && block.size() > most_stages &&
           accesses_in(block).written.size() > most_stages;
}

void Emitter::emit_stage(const Stmt& stage) {
    const auto is_serial = [](const Stmt& stmt) {
        return stmt.as<For>() != nullptr && stmt.as<For>()->kind == LoopKind::Serial;
    };
    const auto stays = [](const Stmt& stmt) { return stmt.as<Kernel>() != nullptr || stmt.as<Use>() != nullptr; };
    const bool is_task = stage.as<For>() != nullptr && stage.as<For>()->kind == LoopKind::Parallel;
    if (is_task || !contains(std::span(&stage, 1), is_serial) || contains(std::span(&stage, 1), stays))
        return emit(stage);
    const auto [task, slots] = make_task(stage, "stage", false, [&](Emitter& inner) { inner.emit(stage); });
    Value* code = b_.CreateCall(task, {call_, b_.getInt64(0), slots});
    fail_if(b_.CreateIsNotNull(code), [&] { return code; });
    forget_loads();
}

void Emitter::emit(const Kernel& kernel) {
    ExprSet numbers(kernel.block.begin(), kernel.block.end());
    numbers.insert(kernel.thread);
    Captures captures(kernel.body, numbers);
    const Scope scope(*this);
    for (const BufferId buffer : captures.buffers()) bind_phase(buffer);
    Closure closure{captures.values(true)};
    if (closure.expressions.size() > most_precomputed) closure.expressions = captures.values(false);
    for (const Expr e : closure.expressions)
        closure.values.push_back(e->type.is_index() ? index(e, bits_for(e->limits, true)) : value(e));
    for (const BufferId buffer : captures.buffers())
        closure.add(buffer, views_.at(buffer), captures.accesses.written.contains(buffer));

    std::vector<llvm::Type*> types;
    for (Value*& passed : closure.values) {
        if (passed->getType()->isIntegerTy(1)) passed = b_.CreateZExt(passed, b_.getInt32Ty());
        types.push_back(passed->getType()->isPointerTy() ? b_.getPtrTy(global_space) : passed->getType());
    }
    const auto number = static_cast<uint32_t>(unit_.kernels.names().size());
    llvm::Function* function =
        unit_.kernels.add_kernel(kernel.name, llvm::FunctionType::get(b_.getVoidTy(), types, false), kernel.threads);
    Unit on_device{unit_.lowered, unit_.kernels.module(), unit_.kernels, &unit_.kernels.lines(), unit_.profile};
    Emitter inner(on_device, function, nullptr);
    Builder& b = inner.b_;
    closure.unpack(inner, [&](size_t i) -> Value* {
        Value* argument = function->getArg(static_cast<unsigned>(i));
        return i < closure.expressions.size() && closure.expressions[i]->type.is_bool() ? b.CreateIsNotNull(argument)
                                                                                        : argument;
    });
    constexpr llvm::Intrinsic::ID block_numbers[] = {llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                                     llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                                     llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    const auto read_number = [&](Expr variable, llvm::Intrinsic::ID source) {
        llvm::CallInst* read = b.CreateIntrinsic(source, {});
        read->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, variable->limits.max + 1)));
        inner.bind(variable, read);
    };
    read_number(kernel.thread, llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x);
    for (size_t axis = 0; axis < kernel.block.size(); ++axis) read_number(kernel.block[axis], block_numbers[axis]);
    if (kernel.shared_bytes > 0) inner.shared_memory_ = unit_.kernels.add_shared_memory(kernel.shared_bytes);
    inner.emit(kernel.body);
    b.CreateRetVoid();

    Value* slots = stack_slot(b_.getInt64Ty(), closure.values.size());
    Value* parameters = stack_slot(b_.getPtrTy(), closure.values.size());
    for (size_t i = 0; i < closure.values.size(); ++i) {
        b_.CreateStore(closure.values[i], slot_of(b_, slots, i));
        b_.CreateStore(slot_of(b_, slots, i), slot_of(b_, parameters, i));
    }
    Value* grid = stack_slot(b_.getInt32Ty(), std::size(block_numbers));
    for (size_t axis = 0; axis < std::size(block_numbers); ++axis)
        b_.CreateStore(axis < kernel.grid.size() ? index(kernel.grid[axis], 32) : b_.getInt32(1),
                       b_.CreateConstGEP1_64(b_.getInt32Ty(), grid, axis));
    Value* code =
        call_runtime("hls_launch", b_.getInt32Ty(),
                     {b_.getInt32(number), grid, b_.getInt32(static_cast<uint32_t>(kernel.threads)), parameters});
    fail_if(b_.CreateIsNotNull(code), [&] { return code; });
    if (unit_.profile == nullptr) return;
    code = call_runtime("hls_profile_wait", b_.getInt32Ty(), {});
    fail_if(b_.CreateIsNotNull(code), [&] { return code; });
}

} // namespace hlsc
