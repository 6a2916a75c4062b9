// Accesses that go lane by lane: gathers, scatters, tables and prefetches.
#include "codegen/emitter.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

/// `void (base, offsets, mask, data, count)`: moves the active lanes one at a time. Out of line, it keeps the edges of
/// a loop small on processors that have no instruction for it.
llvm::Function* lane_mover(llvm::Module& module, bool is_load, llvm::Type* element, unsigned bits) {
    const std::string name = std::string(is_load ? "hls.gather.i" : "hls.scatter.i") + std::to_string(bits) + ".by" +
                             std::to_string(element->getScalarSizeInBits());
    if (llvm::Function* existing = module.getFunction(name)) return existing;
    Builder b(module.getContext());
    llvm::Type* pointer = b.getPtrTy();
    auto* type = llvm::FunctionType::get(b.getVoidTy(), {pointer, pointer, pointer, pointer, b.getInt64Ty()}, false);
    auto* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
    function->addFnAttr(llvm::Attribute::NoInline);
    function->setCallingConv(llvm::CallingConv::PreserveMost);
    function->setOnlyAccessesArgMemory();
    const auto block = [&](const char* label) { return llvm::BasicBlock::Create(b.getContext(), label, function); };
    llvm::BasicBlock *entry = block("entry"), *test = block("test"), *move = block("move"), *next = block("next"),
                     *done = block("done");
    b.SetInsertPoint(entry);
    b.CreateBr(test);
    b.SetInsertPoint(test);
    llvm::PHINode* lane = b.CreatePHI(b.getInt64Ty(), 2);
    const auto item = [&](unsigned array, llvm::Type* element) {
        return b.CreateGEP(element, function->getArg(array), lane);
    };
    b.CreateCondBr(b.CreateIsNotNull(b.CreateLoad(b.getInt8Ty(), item(2, b.getInt8Ty()))), move, next);
    b.SetInsertPoint(move);
    llvm::Type* word = b.getIntNTy(bits);
    const llvm::Align alignment = natural_alignment(element);
    Value* in_buffer = b.CreateGEP(element, function->getArg(0), b.CreateLoad(b.getInt64Ty(), item(1, b.getInt64Ty())));
    Value* in_data = item(3, word);
    b.CreateAlignedStore(b.CreateAlignedLoad(word, is_load ? in_buffer : in_data, alignment),
                         is_load ? in_data : in_buffer, alignment);
    b.CreateBr(next);
    b.SetInsertPoint(next);
    Value* following = b.CreateAdd(lane, b.getInt64(1));
    lane->addIncoming(b.getInt64(0), entry);
    lane->addIncoming(following, next);
    b.CreateCondBr(b.CreateICmpULT(following, function->getArg(4)), test, done);
    b.SetInsertPoint(done);
    b.CreateRetVoid();
    return function;
}

/// Whether the gather instruction beats a load for each lane. AMD's is microcoded, and draws level only with Zen 5.
bool has_fast_gather(const Target& target, unsigned bits) {
    const bool is_slow =
        target.processor == "x86-64-v3" || (target.processor.starts_with("znver") && target.processor < "znver5");
    return bits >= 32 && target.vector_bytes > 16 && !is_slow;
}

} // namespace

void prefetch_on_host(Builder& b, Value* pointer) {
    constexpr int to_read = 0, to_every_level = 3, as_data = 1;
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {pointer, b.getInt32(to_read), b.getInt32(to_every_level), b.getInt32(as_data)});
}

/// Through memory, since loads leave the vector units free. They are volatile, or LLVM would extract the lanes instead.
std::vector<Value*> Emitter::each_lane(Value* vector) {
    std::vector<Value*> lanes;
    if (llvm::isa<llvm::Constant>(vector)) {
        for (unsigned lane = 0; lane < lane_count_; ++lane) lanes.push_back(b_.CreateExtractElement(vector, lane));
        return lanes;
    }
    llvm::Type* type = vector->getType()->getScalarType();
    Value*& slot = lane_slots_[{1, vector->getType()}];
    if (slot == nullptr) slot = stack_slot(vector->getType());
    b_.CreateAlignedStore(vector, slot, llvm::Align(8), true);
    for (unsigned lane = 0; lane < lane_count_; ++lane)
        lanes.push_back(b_.CreateLoad(type, b_.CreateConstGEP1_32(type, slot, lane), true));
    return lanes;
}

/// A warp drifts across rows, which hides its next lines from the processor. Later rows mostly read a little lower.
void Emitter::prefetch_below(BufferId buffer, Value* pointer) {
    constexpr int64_t rows_ahead = 3;
    const std::vector<Value*>& strides = views_.at(buffer).strides;
    const auto row = std::ranges::find_if_not(strides, [](Value* stride) { return llvm::isa<llvm::Constant>(stride); });
    if (row != strides.end())
        prefetch_on_host(b_, b_.CreateGEP(element_type(buffer), pointer, b_.CreateMul(*row, b_.getInt64(rows_ahead))));
}

/// Gathers into zeros, which may be words of several elements, or scatters `data`.
Value* Emitter::move_lanes(bool is_load, BufferId buffer, std::span<const Expr> coordinates, Value* data) {
    const auto [base, offsets] = lane_addresses(buffer, coordinates);
    llvm::Type* element = element_type(buffer);
    const unsigned bits = data->getType()->getScalarSizeInBits();
    if (bits > element->getScalarSizeInBits())
        prefetch_below(buffer, b_.CreateGEP(element, base, b_.CreateExtractElement(offsets, uint64_t{0})));
    // LLVM would build the addresses in a vector, only to take it apart.
    if (mask_ == nullptr &&
        (llvm::isa<llvm::Constant>(offsets) || (is_load && !has_fast_gather(unit_.lowered.target, bits)))) {
        const std::vector<Value*> distances = each_lane(offsets);
        for (unsigned lane = 0; lane < lane_count_; ++lane) {
            Value* pointer = b_.CreateGEP(element, base, distances[lane]);
            if (is_load)
                data = b_.CreateInsertElement(data,
                                              annotated(b_.CreateAlignedLoad(data->getType()->getScalarType(), pointer,
                                                                             natural_alignment(element)),
                                                        buffer),
                                              lane);
            else
                annotated(b_.CreateStore(b_.CreateExtractElement(data, lane), pointer), buffer);
        }
        return data;
    }
    if (mask_ == nullptr || unit_.lowered.target.masks_gathers_of({Type::Kind::UInt, static_cast<uint8_t>(bits)})) {
        Value* pointers = b_.CreateGEP(element, base, offsets);
        Value* mask = mask_ != nullptr ? widened(mask_) : nullptr;
        return annotated(is_load
                             ? b_.CreateMaskedGather(data->getType(), pointers, natural_alignment(element), mask, data)
                             : b_.CreateMaskedScatter(data, pointers, natural_alignment(element), mask),
                         buffer);
    }
    Value* mask = b_.CreateZExt(widened(mask_), llvm::FixedVectorType::get(b_.getInt8Ty(), lane_count_));
    std::vector<Value*> arguments{base};
    for (Value* array : {resized(offsets, 64), mask, data}) {
        if (auto* constant = llvm::dyn_cast<llvm::Constant>(array); constant != nullptr && array != data) {
            arguments.push_back(new llvm::GlobalVariable(unit_.module, array->getType(), true,
                                                         llvm::GlobalValue::PrivateLinkage, constant));
            llvm::cast<llvm::GlobalVariable>(arguments.back())->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
            continue;
        }
        Value*& slot = lane_slots_[{arguments.size(), array->getType()}];
        if (slot == nullptr) slot = stack_slot(array->getType());
        b_.CreateAlignedStore(array, arguments.emplace_back(slot), llvm::Align(8));
    }
    arguments.push_back(b_.getInt64(lane_count_));
    llvm::Function* mover = lane_mover(unit_.module, is_load, element, bits);
    b_.CreateCall(mover, arguments)->setCallingConv(mover->getCallingConv());
    return is_load ? b_.CreateAlignedLoad(data->getType(), arguments[3], llvm::Align(8)) : nullptr;
}

/// Where a mask takes a call, most vectors are spared it.
Value* Emitter::if_all_active(const std::function<Value*()>& whole, const std::function<Value*()>& in_part) {
    llvm::BasicBlock* sides[] = {new_block("whole"), new_block("part")};
    llvm::BasicBlock* after = new_block("after");
    b_.CreateCondBr(b_.CreateAndReduce(mask_), sides[0], sides[1]);
    Value* results[2];
    for (const int side : {0, 1}) {
        const Scope scope(*this);
        b_.SetInsertPoint(sides[side]);
        if (side == 0) mask_ = nullptr;
        results[side] = side == 0 ? whole() : in_part();
        sides[side] = b_.GetInsertBlock();
        b_.CreateBr(after);
    }
    b_.SetInsertPoint(after);
    if (results[0] == nullptr) return nullptr;
    llvm::PHINode* result = b_.CreatePHI(results[0]->getType(), 2);
    for (const int side : {0, 1}) result->addIncoming(results[side], sides[side]);
    return result;
}

/// The position is clamped, so even an inactive lane's is safe.
Value* Emitter::look_up(Expr pick) {
    llvm::Type* element = memory_type(b_.getContext(), pick->type);
    std::vector<llvm::Constant*> elements;
    for (const Expr e : pick->args.subspan(1))
        elements.push_back(
            llvm::cast<llvm::Constant>(b_.CreateZExtOrBitCast(constant_value(b_.getContext(), e), element)));
    const int64_t length = std::ssize(elements);
    elements.resize(llvm::alignTo(length, call_ != nullptr ? cache_line / pick->type.bytes() : 1), elements.back());
    llvm::Constant* contents = llvm::ConstantArray::get(llvm::ArrayType::get(element, elements.size()), elements);
    auto* table = new llvm::GlobalVariable(unit_.module, contents->getType(), true, llvm::GlobalValue::InternalLinkage,
                                           contents, "hls.table", nullptr, llvm::GlobalValue::NotThreadLocal,
                                           call_ == nullptr ? global_space : 0);
    table->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);

    Value* position = emit_position(b_, pick[0]->type, value(pick[0]), length);
    Value* result = lanes_of(position) == 0 ? b_.CreateLoad(element, b_.CreateGEP(element, table, position))
                                            : permute_row(table, element, length, position, std::identity());
    if (result == nullptr)
        result = b_.CreateMaskedGather(position->getType()->getWithNewType(element),
                                       b_.CreateGEP(element, table, position), natural_alignment(element));
    return pick->type.is_bool() ? b_.CreateIsNotNull(result) : result;
}

void Emitter::emit(const Prefetch& prefetch) {
    const auto buffer = static_cast<BufferId>(prefetch.load->payload);
    const auto fetch = [&](Value* pointer) {
        if (call_ != nullptr) return prefetch_on_host(b_, pointer);
        // LLVM's intrinsic asks for a newer GPU than the instruction does.
        auto* type = llvm::FunctionType::get(b_.getVoidTy(), {pointer->getType()}, false);
        b_.CreateCall(llvm::InlineAsm::get(type, "prefetch.global.L2 [$0];", "l", true), {pointer});
    };
    if (!is_varying(prefetch.load)) return fetch(address(buffer, prefetch.load->args));
    const auto [base, offsets] = lane_addresses(buffer, prefetch.load->args);
    for (unsigned lane = 0; lane < lane_count_; ++lane)
        fetch(b_.CreateGEP(element_type(buffer), base, b_.CreateExtractElement(offsets, lane)));
}

} // namespace hlsc
