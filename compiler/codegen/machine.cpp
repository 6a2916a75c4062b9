#include "codegen/machine.hpp"

#include "codegen/approx.hpp"
#include "codegen/codegen.hpp"
#include "codegen/exact_loads.hpp"
#include "ir/verify.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <llvm-c/Error.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <mutex>

namespace hlsc {
namespace {

constexpr const char* tidy = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

/// LLVM's back end, less loop strength reduction on the host. The emitter's addresses are already a row and an index,
/// and on long pipelines that pass took four fifths of the time and moved row arithmetic back into the loops. It leaves
/// out shrink-wrapping too, which on x86 can put the loop that probes a large stack frame where its register is in use,
/// and scheduling after register allocation, which a processor that runs out of order repeats for itself.
class BackEnd final : public llvm::legacy::PassManager {
public:
    explicit BackEnd(bool is_host) : is_host_(is_host) {}

    void add(llvm::Pass* pass) override {
        const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
        const llvm::StringRef name = info != nullptr ? info->getPassArgument() : "";
        // `canon-freeze` only prepares for the first.
        if (is_host_ &&
            (name == "loop-reduce" || name == "canon-freeze" || name == "shrink-wrap" || name == "post-RA-sched"))
            delete pass;
        else
            PassManager::add(pass);
        if (name == "load-store-vectorizer") PassManager::add(make_load_trimmer());
    }

private:
    bool is_host_;
};

void register_targets() {
    static std::once_flag once;
    std::call_once(once, [] {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    });
}

Target native_target(Device device) { return target_for(device, host_processor()); }

} // namespace

Target target_for(Device device, const std::string& processor) {
    const auto [name, features] = llvm::StringRef(processor).split(',');
    Target target{device, name.str(), features.str(), 16};
    if (llvm::Triple(llvm::sys::getProcessTriple()).isAArch64()) target.architecture = Architecture::AArch64;
    const auto has = [&](llvm::StringRef feature) {
        return llvm::is_contained(llvm::split(target.features, ','), feature);
    };
    if (has("+avx2")) target.vector_bytes = 32;
    if (has("+avx512bw") && has("+avx512vl")) target.vector_bytes = 64;
    return target;
}

std::optional<Target> find_target(Device device, const std::string& arch) {
    if (arch == "native") return native_target(device);
    if (arch == "x86-64-v3") return Target{device, arch, "", 32};
    if (arch == "x86-64-v4") return Target{device, arch, "", 64};
    if (arch == "aarch64")
        return Target{.device = device, .processor = arch, .vector_bytes = 16, .architecture = Architecture::AArch64};
    return std::nullopt;
}

bool links_here(const Target& target) { return target.architecture == native_target(target.device).architecture; }

bool runs_here(const Target& target) {
    return links_here(target) && target.vector_bytes <= native_target(target.device).vector_bytes;
}

Machine::Machine(const char* triple, const std::string& processor, const std::string& features) {
    register_targets();
    std::string problem;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), problem);
    ensure(target != nullptr, "LLVM has the x86, AArch64 and NVPTX back ends");
    llvm::TargetOptions options;
    options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    machine_.reset(target->createTargetMachine(llvm::Triple(triple), processor, features, options, llvm::Reloc::PIC_));
}

Machine::Machine(Machine&&) noexcept = default;
Machine::~Machine() = default;

Machine Machine::host(const Target& target) {
    if (target.architecture == Architecture::X86)
        return {"x86_64-unknown-linux-gnu", target.processor, target.features};
    // `generic` is Armv8.0 with NEON, which every AArch64 processor that runs Linux has.
    return {"aarch64-unknown-linux-gnu", target.processor == "aarch64" ? "generic" : target.processor, target.features};
}

Machine Machine::gpu(const Target& target) {
    return {"nvptx64-nvidia-cuda", "sm_" + std::to_string(target.compute_capability), ""};
}

bool Machine::is_host() const { return !machine_->getTargetTriple().isNVPTX(); }

std::unique_ptr<llvm::Module> Machine::make_module(llvm::LLVMContext& context) const {
    auto module = std::make_unique<llvm::Module>("hls", context);
    module->setTargetTriple(machine_->getTargetTriple());
    module->setDataLayout(machine_->createDataLayout());
    return module;
}

void Machine::optimize(llvm::Module& module) const {
    for (llvm::Function& function : module) {
        function.setDoesNotThrow();
        if (function.isDeclaration() || !is_host()) continue;
        function.setUWTableKind(llvm::UWTableKind::Default);
        if (machine_->getTargetTriple().isX86()) function.addFnAttr("prefer-vector-width", "512");
        function.addFnAttr("probe-stack", "inline-asm");
    }
    std::string problem;
    llvm::raw_string_ostream report(problem);
    if (llvm::verifyModule(module, &report)) throw std::logic_error("invalid LLVM IR: " + problem);

    if (has_approx_marks(module)) {
        run_passes(module, passes_before_approx);
        take_approx_freedoms(module);
    }
    // The emitter's code is already vectorized and partitioned. What is left is to keep small buffers in registers,
    // share and hoist what repeats, and tidy up.
    if (is_host())
        return run_passes(module,
                          fmt::format("function({0},loop-mssa(loop-rotate,licm),{0},adce),globaldce,constmerge", tidy));
    run_passes(module, fmt::format("function({},loop(loop-rotate))", tidy));
    pin_doubtful_stores(module, true);
    run_passes(module, "function(loop-mssa(licm))");
    pin_doubtful_stores(module, false);
    // A thread's buffers reach registers only if the short loops over them are unrolled. The host has a stack, and
    // nests deep enough for the counting of iterations to take minutes.
    run_passes(module, fmt::format("function(loop(loop-unroll-full),{},adce),globaldce,constmerge", tidy));
}

void Machine::run_passes(llvm::Module& module, const std::string& passes) const {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), passes.c_str(),
                                       reinterpret_cast<LLVMTargetMachineRef>(machine_.get()), options);
    LLVMDisposePassBuilderOptions(options);
    if (error != nullptr) throw std::logic_error(llvm::toString(llvm::unwrap(error)));
}

std::string Machine::write(llvm::Module& module, bool as_text) const {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    BackEnd manager(is_host());
    const auto kind = as_text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    ensure(!machine_->addPassesToEmitFile(manager, stream, nullptr, kind), "LLVM can write this kind of file");
    manager.run(module);
    return std::string(bytes);
}

std::string Machine::object(llvm::Module& module) const { return write(module, false); }
std::string Machine::assembly(llvm::Module& module) const { return write(module, true); }

} // namespace hlsc
