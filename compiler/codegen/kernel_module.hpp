// The kernels of one object, which become one PTX module.
#pragma once

#include "support/source.hpp"

#include <llvm/IR/DebugLoc.h>
#include <map>
#include <memory>

namespace llvm {
class DIBuilder;
class DIFile;
class Function;
class FunctionType;
class GlobalVariable;
class Module;
} // namespace llvm

namespace hlsc {

/// NVPTX's address spaces.
constexpr unsigned global_space = 1, shared_space = 3;

class KernelModule {
public:
    KernelModule(llvm::Module& module, const Sources& sources);
    KernelModule(const KernelModule&) = delete;
    KernelModule& operator=(const KernelModule&) = delete;
    ~KernelModule();

    llvm::Module& module() { return module_; }
    /// By the kernels' numbers.
    const std::vector<std::string>& names() const { return names_; }

    /// Adds the next kernel, with no body yet.
    llvm::Function* add_kernel(const std::string& func_name, llvm::FunctionType* type, int64_t threads);
    /// What becomes a `.loc` line, by which the simulator and profilers point at the source.
    llvm::DebugLoc location(llvm::Function* kernel, Span span);
    /// Its size is hidden from LLVM, which would otherwise load from it speculatively, until `size_shared_memory`.
    llvm::GlobalVariable* add_shared_memory(int64_t bytes);
    void size_shared_memory();
    void finish();

private:
    llvm::DIFile* file(uint32_t number);

    llvm::Module& module_;
    const Sources& sources_;
    std::unique_ptr<llvm::DIBuilder> debug_;
    std::vector<std::string> names_;
    std::vector<int64_t> shared_bytes_;
};

} // namespace hlsc
