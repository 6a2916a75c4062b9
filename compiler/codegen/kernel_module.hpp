// The kernels of one object, which become one PTX module.
#pragma once

#include "codegen/line_table.hpp"

namespace llvm {
class FunctionType;
class GlobalVariable;
} // namespace llvm

namespace hlsc {

/// NVPTX's address spaces.
constexpr unsigned global_space = 1, shared_space = 3;

class KernelModule {
public:
    KernelModule(llvm::Module& module, const Sources& sources) : module_(module), lines_(module, sources) {}

    llvm::Module& module() { return module_; }
    /// By the kernels' numbers.
    const std::vector<std::string>& names() const { return names_; }

    /// Adds the next kernel, with no body yet.
    llvm::Function* add_kernel(const std::string& func_name, llvm::FunctionType* type, int64_t threads);
    LineTable& lines() { return lines_; }
    /// Its size is hidden from LLVM, which would otherwise load from it speculatively, until `size_shared_memory`.
    llvm::GlobalVariable* add_shared_memory(int64_t bytes);
    void size_shared_memory();

private:
    llvm::Module& module_;
    LineTable lines_;
    std::vector<std::string> names_;
    std::vector<int64_t> shared_bytes_;
};

} // namespace hlsc
