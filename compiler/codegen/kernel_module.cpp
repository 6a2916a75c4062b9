#include "codegen/kernel_module.hpp"

#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

namespace hlsc {
namespace {

constexpr size_t longest_name = 64;
constexpr uint64_t shared_alignment = 16;

std::string shared_name(size_t number) { return "shared" + std::to_string(number); }

/// PTX allows fewer characters than a path or a func's name may have.
std::string plain(std::string text, std::string_view also_allowed) {
    std::ranges::replace_if(
        text, [&](char c) { return !llvm::isAlnum(c) && also_allowed.find(c) == std::string_view::npos; }, '_');
    return text.substr(0, longest_name);
}

} // namespace

KernelModule::KernelModule(llvm::Module& module, const Sources& sources)
    : module_(module), sources_(sources), debug_(std::make_unique<llvm::DIBuilder>(module)) {
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
    debug_->createCompileUnit(llvm::DISourceLanguageName(llvm::dwarf::DW_LANG_C), file(0), "hlsc", true, "", 0, "",
                              llvm::DICompileUnit::DebugDirectivesOnly);
}

KernelModule::~KernelModule() = default;

llvm::DIFile* KernelModule::file(uint32_t number) {
    return debug_->createFile(plain(llvm::sys::path::filename(sources_[number].path).str(), ".-"), "");
}

llvm::Function* KernelModule::add_kernel(const std::string& func_name, llvm::FunctionType* type, int64_t threads) {
    names_.push_back("k" + std::to_string(names_.size()) + "_" + plain(func_name, ""));
    auto* kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage, names_.back(), module_);
    kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
    kernel->addFnAttr("nvvm.reqntid", std::to_string(threads));
    kernel->addFnAttr(llvm::Attribute::Convergent);
    // With no sanitizer pass, all this does is keep loads behind their branches, so that checkers see no stray ones.
    kernel->addFnAttr(llvm::Attribute::SanitizeThread);
    kernel->setSubprogram(debug_->createFunction(file(0), names_.back(), "", file(0), 0,
                                                 debug_->createSubroutineType(debug_->getOrCreateTypeArray({})), 0,
                                                 llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
    return kernel;
}

llvm::DebugLoc KernelModule::location(llvm::Function* kernel, Span span) {
    const auto [line, column] = sources_.position(span);
    llvm::DIScope* scope = debug_->createLexicalBlockFile(kernel->getSubprogram(), file(span.file));
    return llvm::DILocation::get(module_.getContext(), line, column, scope);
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

void KernelModule::finish() { debug_->finalize(); }

} // namespace hlsc
