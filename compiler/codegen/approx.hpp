// The freedoms of `approx`: reciprocals, regrouped sums and products, fused multiply-adds, and the GPU's
// approximations.
//
// LLVM's fast-math flags would give these too, but many of its rewrites look at the flags of only one of the
// instructions that they merge, and so would change an exact neighbour. Here an instruction is only marked, each
// rewrite touches marked instructions alone, and no mark is left for LLVM's own rewrites to see.
#pragma once

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace hlsc {

/// Marks a new sum, difference, product, quotient, fused multiply-add or square root. Ignores a constant.
void mark_as_approx(llvm::Value* operation);
bool has_approx_marks(const llvm::Module& module);

/// Passes that show what is shared, what is invariant and what is carried around a loop. They make no float operation,
/// and where they merge two, the result keeps the mark only if both had it.
inline constexpr const char* passes_before_approx = "function(sroa,early-cse<memssa>,loop-mssa(loop-rotate,licm),dce)";

/// Rewrites the marked instructions, and removes the marks.
void take_approx_freedoms(llvm::Module& module);

} // namespace hlsc
