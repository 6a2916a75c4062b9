// What an object holds for one algorithm, as <hls/abi.h> lays it out.
#pragma once

#include "codegen/emitter.hpp"

namespace hlsc {

/// An algorithm as it was lowered for one processor and GPU.
struct Form {
    Unit unit;
    llvm::Constant* kernels; ///< the hls_module_t for that GPU
};

/// Emits each form's functions and tables, and the four entry points, which take the last form that can run.
void emit_algorithm(std::span<Form> forms);
void emit_declared_ranges(Unit& unit);

/// An hls_module_t, to be filled in by `define_kernel_table` once every kernel has been emitted.
llvm::GlobalVariable* declare_kernel_table(llvm::Module& module);
void define_kernel_table(llvm::GlobalVariable& table, const std::string& ptx, std::span<const std::string> names);

} // namespace hlsc
