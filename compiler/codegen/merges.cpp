// Values that meet: lanes and threads that merge into one element, and a warp's shuffles.
#include "codegen/emitter.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>
#include <bit>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace hlsc {
namespace {

using Atomic = llvm::AtomicRMWInst;

constexpr int word_bytes = 4;

/// Nothing where it takes a loop of compare-and-swap.
std::optional<Atomic::BinOp> atomic_operation(Op op, Type type) {
    if (type.is_float()) return op == Op::Add && type.bits > 16 ? std::optional(Atomic::FAdd) : std::nullopt;
    switch (op) {
    case Op::Add: return Atomic::Add;
    case Op::And: return Atomic::And;
    case Op::Or: return Atomic::Or;
    case Op::Xor: return Atomic::Xor;
    case Op::Min: return type.is_signed_integer() ? Atomic::Min : Atomic::UMin;
    case Op::Max: return type.is_signed_integer() ? Atomic::Max : Atomic::UMax;
    default: return std::nullopt;
    }
}

} // namespace

Value* Emitter::combined(Op op, Type type, Value* a, Value* b) {
    const Expr operand = identity_of(unit_.lowered.graph(), op, type);
    return emit_operation(b_, merged(op, operand, operand), {{b, a}});
}

/// Halves the vector until one lane is left.
Value* Emitter::total_of_lanes(Op op, Type type, Value* value) {
    Value* identities = widened(this->value(identity_of(unit_.lowered.graph(), op, type)));
    value = mask_ == nullptr ? widened(value) : b_.CreateSelect(widened(mask_), widened(value), identities);
    std::vector<int> padded(std::bit_ceil(lane_count_));
    for (unsigned i = 0; i < padded.size(); ++i) padded[i] = static_cast<int>(std::min(i, lane_count_));
    value = b_.CreateShuffleVector(value, identities, padded);
    for (unsigned half = lanes_of(value) / 2; half > 0; half /= 2) {
        const auto part = [&](unsigned start) {
            return b_.CreateShuffleVector(value, llvm::createSequentialMask(start, half, 0));
        };
        Value* low = part(0);
        value = combined(op, type, low, part(half));
    }
    return b_.CreateExtractElement(value, uint64_t{0});
}

void Emitter::merge_at(Value* pointer, BufferId buffer, Op op, Value* value, bool is_atomic) {
    const Type type = unit_.lowered.buffers[buffer].type;
    llvm::Type* element = element_type(buffer);
    const auto with_value = [&](Value* old) {
        return b_.CreateZExtOrBitCast(combined(op, type, type.is_bool() ? b_.CreateIsNotNull(old) : old, value),
                                      element);
    };
    if (!is_atomic) {
        annotated(b_.CreateStore(with_value(annotated(b_.CreateLoad(element, pointer), buffer)), pointer), buffer);
        return;
    }
    // The end of a parallel loop or a kernel, or a barrier, orders these for whoever reads the result.
    constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
    const llvm::SyncScope::ID scope = call_ == nullptr ? b_.getContext().getOrInsertSyncScopeID("device")
                                                       : llvm::SyncScope::ID{llvm::SyncScope::System};
    // A GPU swaps whole words. LLVM would do so too, but start from a load that checkers take for a race.
    const bool is_in_word = call_ == nullptr && type.bytes() < word_bytes;
    if (const auto operation = atomic_operation(op, type); operation && !is_in_word) {
        b_.CreateAtomicRMW(*operation, pointer, b_.CreateZExtOrBitCast(value, element), llvm::MaybeAlign(), relaxed,
                           scope);
        return;
    }
    llvm::Type* own = b_.getIntNTy(8 * type.bytes());
    llvm::Type* bits = is_in_word ? b_.getInt32Ty() : own;
    Value* shift = llvm::ConstantInt::get(bits, 0);
    if (is_in_word) {
        Value* offset = b_.CreateAnd(b_.CreatePtrToInt(pointer, bits), word_bytes - 1);
        pointer = b_.CreateGEP(b_.getInt8Ty(), pointer, b_.CreateNeg(offset));
        shift = b_.CreateShl(offset, 3);
    }
    llvm::LoadInst* first = b_.CreateLoad(bits, pointer);
    first->setAtomic(relaxed, scope);
    llvm::BasicBlock* attempt = new_block("attempt");
    llvm::BasicBlock* after = new_block("after");
    b_.CreateBr(attempt);
    b_.SetInsertPoint(attempt);
    llvm::PHINode* seen = b_.CreatePHI(bits, 2);
    Value* old = b_.CreateTrunc(b_.CreateLShr(seen, shift), own);
    Value* change = b_.CreateXor(old, b_.CreateBitCast(with_value(b_.CreateBitCast(old, element)), own));
    Value* wanted = b_.CreateXor(seen, b_.CreateShl(b_.CreateZExt(change, bits), shift));
    Value* outcome = b_.CreateAtomicCmpXchg(pointer, seen, wanted, llvm::MaybeAlign(), relaxed, relaxed, scope);
    seen->addIncoming(first, first->getParent());
    seen->addIncoming(b_.CreateExtractValue(outcome, 0), attempt);
    b_.CreateCondBr(b_.CreateExtractValue(outcome, 1), after, attempt);
    b_.SetInsertPoint(after);
}

void Emitter::merge(BufferId buffer, std::span<const Expr> coordinates, Op op, Value* value, bool is_atomic) {
    if (std::ranges::none_of(coordinates, [&](Expr e) { return is_varying(e); })) {
        if (!lanes_.empty()) value = total_of_lanes(op, unit_.lowered.buffers[buffer].type, value);
        return merge_at(address(buffer, coordinates), buffer, op, value, is_atomic);
    }
    const auto [base, offsets] = lane_addresses(buffer, coordinates);
    value = widened(value);
    Value* mask = mask_ != nullptr ? widened(mask_) : nullptr;
    for (unsigned lane = 0; lane < lane_count_; ++lane) {
        const auto merge_lane = [&, base = base, offsets = offsets] {
            Value* pointer = b_.CreateGEP(element_type(buffer), base, b_.CreateExtractElement(offsets, lane));
            merge_at(pointer, buffer, op, b_.CreateExtractElement(value, lane), is_atomic);
        };
        mask == nullptr ? merge_lane() : emit_if(b_.CreateExtractElement(mask, lane), merge_lane);
    }
}

/// A bit for each of the `width` adjacent threads that this one is among.
Value* Emitter::lanes_around(int64_t width) {
    Value* first = b_.CreateAnd(b_.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {}), warp_size - width);
    return b_.CreateShl(b_.getInt32(UINT32_MAX >> (warp_size - width)), first);
}

void Emitter::emit(const Shuffle& shuffle) {
    Value* own = value(shuffle.value);
    const unsigned bits = own->getType()->getPrimitiveSizeInBits();
    Value* lane = b_.CreateAnd(index(shuffle.lane, 32), shuffle.width - 1);
    // Bits 8 to 12 say which bits of the lane stay the thread's own, and the low ones give the last lane.
    Value* segments = b_.getInt32(static_cast<uint32_t>((warp_size - shuffle.width) << 8 | (warp_size - 1)));
    Value* whole = b_.CreateZExt(b_.CreateBitCast(own, b_.getIntNTy(bits)), b_.getInt64Ty());
    Value* other = b_.getInt64(0);
    for (unsigned shift = 0; shift < bits; shift += 32) {
        Value* word = b_.CreateTrunc(b_.CreateLShr(whole, shift), b_.getInt32Ty());
        word = b_.CreateIntrinsic(llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
                                  {lanes_around(shuffle.width), word, lane, segments});
        other = b_.CreateOr(b_.CreateShl(b_.CreateZExt(word, b_.getInt64Ty()), shift), other);
    }
    store(shuffle.buffer, {}, b_.CreateBitCast(b_.CreateTrunc(other, b_.getIntNTy(bits)), own->getType()));
    forget_loads(shuffle.buffer);
}

} // namespace hlsc
