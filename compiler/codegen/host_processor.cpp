// By itself, since the Python bindings link this and loaded_code.cpp without the rest of the compiler.
#include "codegen/codegen.hpp"

#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

namespace hlsc {

std::string host_processor() {
    std::vector<std::string> words{llvm::sys::getHostCPUName().str()};
    for (const auto& feature : llvm::sys::getHostCPUFeatures())
        words.push_back((feature.second ? "+" : "-") + feature.first().str());
    std::sort(words.begin() + 1, words.end());
    return llvm::join(words, ",");
}

} // namespace hlsc
