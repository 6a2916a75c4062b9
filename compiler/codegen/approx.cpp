#include "codegen/approx.hpp"

#include "codegen/arithmetic.hpp"

#include <algorithm>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <map>

namespace hlsc {
namespace {

using llvm::Instruction;

enum class Kind : uint8_t { Exact, Add, Sub, Mul, Div, Fma, Sqrt };

/// The mark is the flag `afn`, which passes keep and intersect, and which by itself allows nothing on these operations.
Kind kind_of(const Value* value) {
    const auto* operation = llvm::dyn_cast<llvm::FPMathOperator>(value);
    if (operation == nullptr || !operation->hasApproxFunc()) return Kind::Exact;
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value))
        return call->getIntrinsicID() == llvm::Intrinsic::fma ? Kind::Fma : Kind::Sqrt;
    switch (operation->getOpcode()) {
    case Instruction::FAdd: return Kind::Add;
    case Instruction::FSub: return Kind::Sub;
    case Instruction::FMul: return Kind::Mul;
    case Instruction::FDiv: return Kind::Div;
    default: return Kind::Exact;
    }
}

std::vector<Instruction*> marked_in(llvm::Function& function) {
    std::vector<Instruction*> marked;
    for (Instruction& instruction : llvm::instructions(function))
        if (kind_of(&instruction) != Kind::Exact) marked.push_back(&instruction);
    return marked;
}

Value* approx_product(Builder& b, Value* left, Value* right) {
    Value* product = b.CreateFMul(left, right);
    mark_as_approx(product);
    return product;
}

// Quotients and roots.

/// Whether `1 / divisor` will be computed less often than the quotients by it would be.
bool is_worth_inverting(Instruction* quotient, const llvm::LoopInfo& loops) {
    Value* divisor = quotient->getOperand(1);
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(divisor)) {
        Builder b(quotient);
        return llvm::cast<llvm::Constant>(b.CreateFDiv(llvm::ConstantFP::get(divisor->getType(), 1), constant))
            ->isNormalFP();
    }
    const llvm::Loop* loop = loops.getLoopFor(quotient->getParent());
    if (loop != nullptr && loop->isLoopInvariant(divisor)) return true;
    return std::ranges::any_of(divisor->users(), [&](const llvm::User* other) {
        return other != quotient && kind_of(other) == Kind::Div && other->getOperand(1) == divisor &&
               llvm::cast<Instruction>(other)->getParent() == quotient->getParent();
    });
}

/// Null if `operation` is best left as it is. Later passes merge equal reciprocals, and hoist them.
Value* faster_form(Instruction* operation, const llvm::LoopInfo& loops) {
    Builder b(operation);
    const bool has_special_unit =
        operation->getModule()->getTargetTriple().isNVPTX() && operation->getType()->isFloatTy();
    const auto approximate = [&](llvm::Intrinsic::ID id, Value* operand) { return b.CreateIntrinsic(id, {operand}); };
    if (kind_of(operation) == Kind::Sqrt && has_special_unit)
        return approximate(llvm::Intrinsic::nvvm_sqrt_approx_ftz_f, operation->getOperand(0));
    if (kind_of(operation) != Kind::Div) return nullptr;

    Value* divisor = operation->getOperand(1);
    Value* reciprocal = nullptr;
    if (has_special_unit && kind_of(divisor) == Kind::Sqrt)
        reciprocal =
            approximate(llvm::Intrinsic::nvvm_rsqrt_approx_ftz_f, llvm::cast<Instruction>(divisor)->getOperand(0));
    else if (has_special_unit && !llvm::isa<llvm::Constant>(divisor))
        reciprocal = approximate(llvm::Intrinsic::nvvm_rcp_approx_ftz_f, divisor);
    else if (is_worth_inverting(operation, loops))
        reciprocal = b.CreateFDiv(llvm::ConstantFP::get(divisor->getType(), 1), divisor);
    return reciprocal != nullptr ? approx_product(b, operation->getOperand(0), reciprocal) : nullptr;
}

void replace_quotients_and_roots(llvm::Function& function, const llvm::LoopInfo& loops) {
    std::vector<std::pair<Instruction*, Value*>> replacements; // made afterwards, so that all see the same program
    for (Instruction* operation : marked_in(function))
        if (Value* faster = faster_form(operation, loops)) replacements.emplace_back(operation, faster);
    for (const auto& [operation, faster] : replacements) {
        operation->replaceAllUsesWith(faster);
        operation->eraseFromParent();
    }
}

// Sums and products.

/// A factor of a product, or a term of a sum: `value`, or `value * factor`.
struct Leaf {
    Instruction* user;
    Value* value;
    Value* factor = nullptr;
    bool is_negated = false;
};

/// Rebuilds each tree of sums, or of products, as a chain that starts with what changes least often. Constants then
/// fold and invariants are hoisted, and an accumulator comes last, so that a loop waits for one operation a trip.
class Regrouper {
public:
    Regrouper(const llvm::LoopInfo& loops, bool does_sums) : loops_(loops), does_sums_(does_sums) {}

    void run(llvm::Function& function) {
        const std::vector<Instruction*> marked = marked_in(function);
        for (size_t i = 0; i < marked.size(); ++i) positions_[marked[i]] = i;
        for (Instruction* root : llvm::reverse(marked))
            if (is_link(root) && !replaced_.contains(root)) regroup(root);
        for (Instruction* dead : llvm::reverse(marked))
            if (replaced_.contains(dead)) dead->dropAllReferences();
        for (Instruction* dead : marked)
            if (replaced_.contains(dead)) dead->eraseFromParent();
    }

private:
    bool is_link(const Value* value) const {
        const Kind kind = kind_of(value);
        return does_sums_ ? kind == Kind::Add || kind == Kind::Sub || kind == Kind::Fma : kind == Kind::Mul;
    }

    void take_apart(Instruction* link, bool is_negated) {
        replaced_.insert(link);
        const Kind kind = kind_of(link);
        add_operand(link, link->getOperand(kind == Kind::Fma ? 2 : 0), is_negated);
        if (kind == Kind::Fma)
            add_leaf({link, link->getOperand(0), link->getOperand(1), is_negated});
        else
            add_operand(link, link->getOperand(1), is_negated != (kind == Kind::Sub));
    }

    void add_operand(Instruction* user, Value* operand, bool is_negated) {
        auto* inner = llvm::dyn_cast<Instruction>(operand);
        const bool is_private = inner != nullptr && inner->hasOneUse() && inner->getParent() == user->getParent();
        if (is_private && is_link(inner)) {
            take_apart(inner, is_negated);
        } else if (is_private && kind_of(inner) == Kind::Mul) {
            replaced_.insert(inner);
            add_leaf({user, inner->getOperand(0), inner->getOperand(1), is_negated});
        } else {
            add_leaf({user, operand, nullptr, is_negated});
        }
    }

    void add_leaf(const Leaf& leaf) {
        leaves_.emplace(std::max(rank_of(leaf.value, leaf.user), rank_of(leaf.factor, leaf.user)), leaf);
    }

    /// Higher for a value that changes more often at `user`, and highest for one that its loop carries.
    unsigned rank_of(const Value* value, const Instruction* user) const {
        if (value == nullptr || llvm::isa<llvm::Constant>(value)) return 0;
        const auto* instruction = llvm::dyn_cast<Instruction>(value);
        const llvm::Loop* loop = instruction != nullptr ? loops_.getLoopFor(user->getParent()) : nullptr;
        while (loop != nullptr && !loop->contains(instruction)) loop = loop->getParentLoop();
        if (loop == nullptr) return 1;
        const bool is_carried = llvm::isa<llvm::PHINode>(instruction) && instruction->getParent() == loop->getHeader();
        return 2 * loop->getLoopDepth() + (is_carried ? 1 : 0);
    }

    static Value* value_of(Builder& b, const Leaf& term) {
        Value* value = term.factor != nullptr ? b.CreateFMul(term.value, term.factor) : term.value;
        return term.is_negated ? b.CreateFNeg(value) : value;
    }

    static Value* sum_of(Builder& b, const Leaf& first, const Leaf& second) {
        if (second.factor == nullptr && first.factor == nullptr)
            return b.CreateBinOp(second.is_negated ? Instruction::FSub : Instruction::FAdd, value_of(b, first),
                                 second.value);
        const Leaf& product = second.factor != nullptr ? second : first;
        Value* addend = value_of(b, second.factor != nullptr ? first : second);
        return b.CreateFMA(product.is_negated ? b.CreateFNeg(product.value) : product.value, product.factor, addend);
    }

    void regroup(Instruction* root) {
        take_apart(root, false);
        // Each step stays as early as it can, or a long stencil would keep all of its taps in registers.
        Leaf total = leaves_.extract(leaves_.begin()).mapped();
        for (const auto& [rank, next] : std::exchange(leaves_, {})) {
            Instruction* place = positions_.at(next.user) > positions_.at(total.user) ? next.user : total.user;
            Builder b(place);
            total = {place, does_sums_ ? sum_of(b, total, next) : approx_product(b, total.value, next.value)};
        }
        root->replaceAllUsesWith(total.value);
    }

    const llvm::LoopInfo& loops_;
    bool does_sums_;
    llvm::DenseMap<const Instruction*, size_t> positions_;
    llvm::DenseSet<const Instruction*> replaced_;
    std::multimap<unsigned, Leaf> leaves_; ///< of the tree in hand, by rank and then from the left
};

} // namespace

void mark_as_approx(Value* operation) {
    if (auto* instruction = llvm::dyn_cast<Instruction>(operation)) instruction->setHasApproxFunc(true);
}

bool has_approx_marks(const llvm::Module& module) {
    return std::ranges::any_of(module, [](const llvm::Function& function) {
        return llvm::any_of(llvm::instructions(function),
                            [](const Instruction& i) { return kind_of(&i) != Kind::Exact; });
    });
}

void take_approx_freedoms(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (function.isDeclaration()) continue;
        const llvm::LoopInfo loops{llvm::DominatorTree(function)};
        replace_quotients_and_roots(function, loops);
        for (const bool does_sums : {false, true}) Regrouper(loops, does_sums).run(function);
        for (Instruction* left : marked_in(function)) left->setHasApproxFunc(false);
    }
}

} // namespace hlsc
