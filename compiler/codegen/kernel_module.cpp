#include "codegen/kernel_module.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

constexpr uint64_t shared_alignment = 16;

std::string shared_name(size_t number) { return "shared" + std::to_string(number); }

} // namespace

llvm::Function* KernelModule::add_kernel(const std::string& func_name, llvm::FunctionType* type, int64_t threads) {
    names_.push_back("k" + std::to_string(names_.size()) + "_" + plain_name(func_name, ""));
    auto* kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage, names_.back(), module_);
    kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
    kernel->addFnAttr("nvvm.reqntid", std::to_string(threads));
    kernel->addFnAttr(llvm::Attribute::Convergent);
    // With no sanitizer pass, all this does is keep loads behind their branches, so that checkers see no stray ones.
    kernel->addFnAttr(llvm::Attribute::SanitizeThread);
    return kernel;
}

llvm::GlobalVariable* KernelModule::add_shared_memory(int64_t bytes) {
    auto* memory =
        new llvm::GlobalVariable(module_, llvm::ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()), 0), false,
                                 llvm::GlobalValue::ExternalLinkage, nullptr, shared_name(shared_bytes_.size()),
                                 nullptr, llvm::GlobalValue::NotThreadLocal, shared_space);
    memory->setAlignment(llvm::Align(shared_alignment));
    shared_bytes_.push_back(bytes);
    return memory;
}

void KernelModule::size_shared_memory() {
    for (size_t i = 0; i < shared_bytes_.size(); ++i) {
        llvm::GlobalVariable* memory = module_.getGlobalVariable(shared_name(i));
        if (memory == nullptr) continue;
        memory->replaceInitializer(
            llvm::UndefValue::get(llvm::ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()), shared_bytes_[i])));
        memory->setLinkage(llvm::GlobalValue::InternalLinkage);
    }
}

} // namespace hlsc
