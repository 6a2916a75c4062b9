// LLVM's view of a target, and its part of the work: optimizing a module and writing it out.
#pragma once

#include "ir/target.hpp"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace hlsc {

class Machine {
public:
    static Machine host(const Target& target);
    static Machine gpu(const Target& target);
    Machine(Machine&&) noexcept;
    ~Machine();

    std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context) const;
    void optimize(llvm::Module& module) const;
    /// Each uses the module up.
    std::string object(llvm::Module& module) const;
    std::string assembly(llvm::Module& module) const;

private:
    Machine(const char* triple, const std::string& processor, const std::string& features);
    bool is_host() const;
    void run_passes(llvm::Module& module, const std::string& passes) const;
    std::string write(llvm::Module& module, bool as_text) const;

    std::unique_ptr<llvm::TargetMachine> machine_;
};

} // namespace hlsc
