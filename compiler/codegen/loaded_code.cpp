#include "codegen/codegen.hpp"

#include <hls/abi.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/DynamicLibrary.h>
#include <map>

namespace hlsc {
namespace {

/// Links to the runtime that is built into this program, whose symbols it does not export.
class RuntimeLinker final : public llvm::SectionMemoryManager {
public:
    /// All sections are reserved together, since AArch64 code reaches only the data within 4 GiB of it.
    RuntimeLinker() : SectionMemoryManager(nullptr, true) {}

    uint64_t getSymbolAddress(const std::string& name) override {
        const auto address = [](auto* function) { return reinterpret_cast<uint64_t>(function); };
        const std::map<std::string, uint64_t> runtime = {
            {"hls_pipeline_run", address(hls_pipeline_run)},
            {"hls_pipeline_bounds", address(hls_pipeline_bounds)},
            {"hls_fail", address(hls_fail)},
            {"hls_allocate", address(hls_allocate)},
            {"hls_release", address(hls_release)},
            {"hls_parallel_for", address(hls_parallel_for)},
            {"hls_storage_use", address(hls_storage_use)},
            {"hls_storage_release", address(hls_storage_release)},
            {"hls_launch", address(hls_launch)},
            {"hls_texture", address(hls_texture)},
            {"hls_profile_run", address(hls_profile_run)},
            {"hls_profile_parallel_for", address(hls_profile_parallel_for)},
            {"hls_profile_position", address(hls_profile_position)},
            {"hls_profile_memory", address(hls_profile_memory)},
            {"hls_profile_wait", address(hls_profile_wait)},
            {"hls_trace", address(hls_trace)},
        };
        const auto found = runtime.find(name);
        return found != runtime.end() ? found->second : getSymbolAddressInProcess(name);
    }
};

} // namespace

struct LoadedCode::Session {
    RuntimeLinker memory;
    llvm::RuntimeDyld linker{memory, memory};
};

LoadedCode::LoadedCode(const std::string& object) : session_(std::make_unique<Session>()) {
    llvm::sys::DynamicLibrary::LoadLibraryPermanently(nullptr);
    auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, "pipeline"));
    if (!file) throw std::runtime_error(llvm::toString(file.takeError()));
    llvm::RuntimeDyld& linker = session_->linker;
    linker.loadObject(**file);
    linker.resolveRelocations();
    std::string problem = linker.getErrorString().str();
    if (linker.hasError() || session_->memory.finalizeMemory(&problem)) throw std::runtime_error(problem);
}

LoadedCode::~LoadedCode() = default;

void* LoadedCode::function(const std::string& algorithm, const char* suffix) const {
    void* address = session_->linker.getSymbolLocalAddress(algorithm + suffix);
    if (address == nullptr) throw std::runtime_error("the object has no algorithm " + algorithm);
    return address;
}

const hls_metadata_t& LoadedCode::metadata(const std::string& algorithm) const {
    return *reinterpret_cast<const hls_metadata_t* (*)()>(function(algorithm, "_metadata"))();
}

DeclaredRanges LoadedCode::declared_ranges(const std::string& algorithm) const {
    return reinterpret_cast<DeclaredRanges>(function(algorithm, "$ranges"));
}

} // namespace hlsc
