// Keeps a kernel's accesses to what the program asks for, where LLVM would make more. They do no harm on a GPU, but the
// simulator and `compute-sanitizer` could not tell them from faults.
#pragma once

namespace llvm {
class Module;
class Pass;
} // namespace llvm

namespace hlsc {

/// LLVM keeps a location that a loop stores to in a register, and loads it beforehand, even where the loop might not
/// have read it. This makes such stores volatile, which keeps it off them, or makes them plain again.
void pin_doubtful_stores(llvm::Module& module, bool pins);

/// LLVM's vectorizer rounds a run of loads up to a whole vector. This pass, which must follow it, takes those apart.
llvm::Pass* make_load_trimmer();

} // namespace hlsc
