#include "codegen/exact_loads.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>

namespace hlsc {
namespace {

/// Loads the chosen elements in the longest pieces that are aligned.
llvm::Value* in_pieces(llvm::IntrinsicInst& load) {
    llvm::IRBuilder<> b(&load);
    auto* type = llvm::cast<llvm::FixedVectorType>(load.getType());
    llvm::Type* element = type->getElementType();
    const auto* mask = llvm::cast<llvm::Constant>(load.getArgOperand(1));
    const auto is_chosen = [&](unsigned i) {
        return i < type->getNumElements() && mask->getAggregateElement(i)->isOneValue();
    };
    llvm::Value* result = llvm::PoisonValue::get(type);
    for (unsigned first = 0, length = 1; first < type->getNumElements(); first += std::exchange(length, 1)) {
        if (!is_chosen(first)) continue;
        while (first % (2 * length) == 0 && llvm::all_of(llvm::seq(first, first + 2 * length), is_chosen)) length *= 2;
        const llvm::Align alignment =
            llvm::commonAlignment(load.getParamAlign(0).valueOrOne(), first * element->getScalarSizeInBits() / 8);
        llvm::LoadInst* piece =
            b.CreateAlignedLoad(llvm::FixedVectorType::get(element, length),
                                b.CreateConstGEP1_32(element, load.getArgOperand(0), first), alignment);
        piece->copyMetadata(load);
        for (unsigned i = 0; i < length; ++i)
            result = b.CreateInsertElement(result, b.CreateExtractElement(piece, i), first + i);
    }
    return result;
}

class LoadTrimmer final : public llvm::FunctionPass {
public:
    LoadTrimmer() : FunctionPass(identity) {}

    bool runOnFunction(llvm::Function& function) override {
        bool has_changed = false;
        for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
            auto* load = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
            if (load == nullptr || load->getIntrinsicID() != llvm::Intrinsic::masked_load) continue;
            load->replaceAllUsesWith(in_pieces(*load));
            load->eraseFromParent();
            has_changed = true;
        }
        return has_changed;
    }

private:
    static inline char identity = 0; ///< LLVM knows a pass by this address
};

} // namespace

llvm::Pass* make_load_trimmer() { return new LoadTrimmer; }

void pin_doubtful_stores(llvm::Module& module, bool pins) {
    for (llvm::Function& function : module) {
        if (function.isDeclaration()) continue;
        const llvm::DominatorTree dominators(function);
        const llvm::LoopInfo loops(dominators);
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
            if (store == nullptr) continue;
            const llvm::Loop* loop = loops.getLoopFor(store->getParent());
            const llvm::BasicBlock* latch = loop != nullptr ? loop->getLoopLatch() : nullptr;
            const bool is_local = store->getPointerAddressSpace() == 0;
            store->setVolatile(pins &&
                               (is_local || latch == nullptr || !dominators.dominates(store->getParent(), latch)));
        }
    }
}

} // namespace hlsc
