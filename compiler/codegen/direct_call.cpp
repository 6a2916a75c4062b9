#include "codegen/direct_call.hpp"

#include <hls/abi.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <numeric>

namespace hlsc {
namespace {

/// A longer buffer takes the long way, so that no sum here overflows.
constexpr int64_t longest_direct_span = int64_t{1} << 48;
/// Passing the views through memory shows only beside functions that do little else.
constexpr unsigned longest_inlined = 300;

class DirectCall {
public:
    DirectCall(llvm::Function* function, const Lowered& lowered)
        : function_(function), lowered_(lowered), b_(block()), declined_(block()),
          arguments_(scratch(lowered.pipeline.parameters.size() * sizeof(void*))) {
        Builder(declined_).CreateRet(b_.getInt32(hls_not_direct));
    }

    void emit(const PipelineFunctions& functions) {
        const std::vector<Parameter>& parameters = lowered_.pipeline.parameters;
        Value* given = function_->getArg(1);
        for (size_t i = 0; i < parameters.size(); ++i) {
            Value* argument = read(b_.getPtrTy(), given, i * sizeof(void*));
            demand(b_.CreateIsNotNull(argument));
            write(parameters[i].is_buffer() ? view_of(parameters[i], argument) : argument, arguments_,
                  i * sizeof(void*));
        }
        demand_apart();
        return_if_failed(call_or_inline(functions.check, {function_->getArg(0), arguments_}));
        demand_coverage(functions.regions);

        std::vector<std::pair<const Lowered*, llvm::Function*>> layouts{{&lowered_, functions.bodies[0]}};
        for (const Lowered& variant : lowered_.variants)
            layouts.emplace_back(&variant, functions.bodies[layouts.size()]);
        std::ranges::stable_sort(layouts, {}, [&](const auto& layout) { return open_strides(*layout.first); });
        for (const auto& [layout, body] : layouts) try_layout(*layout, body);
        b_.CreateBr(declined_);
        llvm::InlineFunctionInfo unused;
        for (llvm::CallInst* made : calls_)
            if (made->getCalledFunction()->getInstructionCount() <= longest_inlined)
                llvm::InlineFunction(*made, unused);
    }

private:
    struct Axis {
        Value *min, *last, *stride; ///< `last` is the extent less one
    };

    struct Given {
        Value* descriptor;
        bool is_output;
        Value *start, *end; ///< of its bytes
        std::vector<Axis> axes;
    };

    llvm::BasicBlock* block() { return llvm::BasicBlock::Create(function_->getContext(), "", function_); }
    Value* at(Value* record, size_t offset) { return b_.CreateConstGEP1_64(b_.getInt8Ty(), record, offset); }
    Value* read(llvm::Type* type, Value* record, size_t offset) { return b_.CreateLoad(type, at(record, offset)); }
    void write(Value* value, Value* record, size_t offset) { b_.CreateStore(value, at(record, offset)); }
    Value* scratch(size_t bytes) {
        Builder at_entry(&function_->getEntryBlock(), function_->getEntryBlock().begin());
        return at_entry.CreateAlloca(llvm::ArrayType::get(b_.getInt64Ty(), bytes / sizeof(int64_t)));
    }

    Value* call_or_inline(llvm::Function* callee, llvm::ArrayRef<Value*> arguments) {
        return calls_.emplace_back(b_.CreateCall(callee, arguments));
    }

    void go_on_if(Value* condition, llvm::BasicBlock* otherwise) {
        llvm::BasicBlock* next = block();
        b_.CreateCondBr(condition, next, otherwise, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
        b_.SetInsertPoint(next);
    }

    void demand(Value* condition) { go_on_if(condition, declined_); }

    void return_if_failed(Value* code) {
        llvm::BasicBlock* failed = block();
        Builder(failed).CreateRet(code);
        go_on_if(b_.CreateIsNull(code), failed);
    }

    /// The buffer must be valid and not empty, with no negative stride and no device memory.
    Value* view_of(const Parameter& parameter, Value* buffer) {
        const size_t rank = parameter.dimensions.size();
        const int64_t bytes = parameter.type.bytes();
        const uint64_t wanted = type_code(parameter.type) | uint64_t{parameter.type.bits} << 8 | uint64_t{rank} << 32;
        constexpr uint64_t one_lane = 1 << 16; // 0 lanes are taken for 1
        static_assert(offsetof(hls_buffer_t, dimensions) == offsetof(hls_buffer_t, type) + 4);
        Value* type_and_rank = read(b_.getInt64Ty(), buffer, offsetof(hls_buffer_t, type));
        demand(b_.CreateICmpEQ(b_.CreateAnd(type_and_rank, ~one_lane), b_.getInt64(wanted)));
        // Another thread's call may be copying the same input from the device.
        auto* flags = llvm::cast<llvm::LoadInst>(read(b_.getInt64Ty(), buffer, offsetof(hls_buffer_t, flags)));
        flags->setAtomic(llvm::AtomicOrdering::Acquire);
        Value* host = read(b_.getPtrTy(), buffer, offsetof(hls_buffer_t, host));
        Value* dims = read(b_.getPtrTy(), buffer, offsetof(hls_buffer_t, dim));
        Given given{buffer, parameter.kind == Parameter::Kind::Output, b_.CreatePtrToInt(host, b_.getInt64Ty())};
        demand(b_.CreateIsNull(
            b_.CreateOr({read(b_.getInt64Ty(), buffer, offsetof(hls_buffer_t, device)),
                         b_.CreateAnd(flags, hls_device_dirty), b_.CreateAnd(given.start, bytes - 1)})));
        demand(b_.CreateIsNotNull(host));
        if (rank > 0) demand(b_.CreateIsNotNull(dims));

        Value* view = scratch(sizeof(hls_view_t));
        Value* windows = scratch(rank * sizeof(hls_window_t));
        write(host, view, offsetof(hls_storage_t, host));
        write(dims, view, offsetof(hls_view_t, range));
        write(windows, view, offsetof(hls_view_t, window));
        Value* span = b_.getInt64(1);
        Value* signs = b_.getInt64(0);
        for (size_t d = 0; d < rank; ++d) {
            const auto number = [&](size_t offset) {
                return b_.CreateSExt(read(b_.getInt32Ty(), dims, d * sizeof(hls_dimension_t) + offset),
                                     b_.getInt64Ty());
            };
            const auto [min, last, stride] =
                given.axes.emplace_back(number(offsetof(hls_dimension_t, min)),
                                        b_.CreateSub(number(offsetof(hls_dimension_t, extent)), b_.getInt64(1)),
                                        number(offsetof(hls_dimension_t, stride)));
            write(min, windows, d * sizeof(hls_window_t) + offsetof(hls_window_t, min));
            write(stride, windows, d * sizeof(hls_window_t) + offsetof(hls_window_t, stride));
            span = b_.CreateAdd(span, b_.CreateMul(last, stride));
            Value* limit = b_.getInt64(hls_coordinate_limit);
            signs = b_.CreateOr({signs, last, stride, b_.CreateAdd(min, limit),
                                 b_.CreateSub(limit, b_.CreateAdd(min, last)),
                                 b_.CreateSub(b_.getInt64(longest_direct_span), span)});
        }
        demand(b_.CreateIsNotNeg(signs));
        given.end = b_.CreateAdd(given.start, b_.CreateMul(span, b_.getInt64(bytes)));
        buffers_.push_back(std::move(given));
        return view;
    }

    /// Two inputs may overlap.
    void demand_apart() {
        for (const Given& output : buffers_)
            for (const Given* other = buffers_.data(); output.is_output && other != &output; ++other)
                demand(b_.CreateOr(b_.CreateICmpULE(other->end, output.start),
                                   b_.CreateICmpULE(output.end, other->start)));
    }

    /// Something must be needed of each buffer, and nothing beyond it.
    void demand_coverage(llvm::Function* regions) {
        size_t count = 0;
        for (const Given& buffer : buffers_) count += std::max<size_t>(buffer.axes.size(), 1);
        Value* needed = scratch(count * sizeof(hls_interval_t));
        call_or_inline(regions, {arguments_, needed, scratch(count * sizeof(hls_interval_t))});
        const std::vector<Axis> one_point{{b_.getInt64(0), b_.getInt64(0)}};
        size_t offset = 0;
        for (const Given& buffer : buffers_)
            for (const Axis& axis : buffer.axes.empty() ? one_point : buffer.axes) {
                Value* low = read(b_.getInt64Ty(), needed, offset + offsetof(hls_interval_t, min));
                Value* high = read(b_.getInt64Ty(), needed, offset + offsetof(hls_interval_t, max));
                demand(b_.CreateAnd({b_.CreateICmpSLE(axis.min, low), b_.CreateICmpSLE(low, high),
                                     b_.CreateICmpSLE(high, b_.CreateAdd(axis.min, axis.last))}));
                offset += sizeof(hls_interval_t);
            }
    }

    int64_t open_strides(const Lowered& layout) const {
        int64_t count = 0;
        for (const Buffer& plan : std::span(layout.buffers).first(buffers_.size()))
            count += std::ranges::count(plan.strides, 0);
        return count;
    }

    /// An output cannot overlap itself if its strides ascend, the assumed ones first.
    Value* lies_as_planned(const Given& buffer, const Buffer& plan) {
        std::vector<size_t> order(buffer.axes.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](size_t d) { return static_cast<uint64_t>(plan.strides[d] - 1); });
        Value* holds = b_.getInt1(plan.sides == hls_side_host && !plan.is_merged_in_words);
        Value* span = b_.getInt64(1);
        Value* addresses = buffer.start;
        for (const size_t d : order) {
            const Axis& axis = buffer.axes[d];
            if (plan.strides[d] != 0)
                holds = b_.CreateAnd(holds, b_.CreateICmpEQ(axis.stride, b_.getInt64(plan.strides[d])));
            else
                addresses = b_.CreateOr(addresses, b_.CreateMul(axis.stride, b_.getInt64(plan.type.bytes())));
            if (buffer.is_output) holds = b_.CreateAnd(holds, b_.CreateICmpSGE(axis.stride, span));
            span = b_.CreateAdd(span, b_.CreateMul(axis.last, axis.stride));
        }
        return b_.CreateAnd(holds, b_.CreateIsNull(b_.CreateAnd(addresses, std::max<int64_t>(plan.alignment, 1) - 1)));
    }

    void try_layout(const Lowered& layout, llvm::Function* body) {
        llvm::BasicBlock* next = block();
        for (size_t i = 0; i < buffers_.size(); ++i) go_on_if(lies_as_planned(buffers_[i], layout.buffers[i]), next);
        return_if_failed(b_.CreateCall(body, {function_->getArg(0), arguments_}));
        for (const Given& buffer : buffers_)
            if (constexpr size_t flags = offsetof(hls_buffer_t, flags); buffer.is_output)
                write(b_.CreateOr(read(b_.getInt64Ty(), buffer.descriptor, flags), hls_host_dirty), buffer.descriptor,
                      flags);
        b_.CreateRet(b_.getInt32(0));
        b_.SetInsertPoint(next);
    }

    llvm::Function* function_;
    const Lowered& lowered_;
    Builder b_;
    llvm::BasicBlock* declined_;
    Value* arguments_; ///< as the pipeline's functions take them
    std::vector<Given> buffers_;
    std::vector<llvm::CallInst*> calls_;
};

} // namespace

void emit_direct_call(llvm::Function* function, const Lowered& lowered, const PipelineFunctions& functions) {
    DirectCall(function, lowered).emit(functions);
}

} // namespace hlsc
