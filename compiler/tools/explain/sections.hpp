// The sections of an explanation. explain.cpp puts them in order.
#pragma once

#include "tools/explain/explain.hpp"
#include "tools/explain/ptxas.hpp"
#include "tools/explain/wording.hpp"

namespace hlsc {

/// A kernel as the PTX has it.
struct CompiledKernel {
    const Kernel* kernel;
    std::string entry;                                       ///< its name in the PTX
    std::string label;                                       ///< its name for people
    int64_t local_bytes = 0;                                 ///< what LLVM left in a thread's local memory
    std::vector<std::pair<std::string, KernelUsage>> usages; ///< for each GPU that ptxas assembled it for
};

// outline.cpp
std::string loop_outline(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording);

// funcs.cpp
std::string describe_funcs(const Lowered& lowered, const Algorithm& algorithm, std::span<const CompiledKernel> kernels,
                           const Wording& wording);

// indexing.cpp
/// For each buffer that is meant for registers or is on a GPU thread's stack, whether its indices let it stay in them.
std::map<BufferId, std::vector<Row>> describe_indexing(const Lowered& lowered, std::span<const CompiledKernel> kernels,
                                                       const Wording& wording);

// tiles.cpp
std::vector<Row> describe_tile(const Allocate& allocate, const Lowered& lowered, const Algorithm& algorithm,
                               const Wording& wording);

// textures.cpp
/// How each kernel reads the buffer through textures, and why.
std::vector<Row> describe_textures(BufferId buffer, const Lowered& lowered);

// kernels.cpp
std::vector<CompiledKernel> find_kernels(const Lowered& lowered, const std::string& ptx);
/// Gives the kernels their usages, and returns a line for each reason that some are missing.
std::string ask_ptxas(std::span<CompiledKernel> kernels, const std::string& ptx, const ExplainOptions& options);
std::string describe_kernels(std::span<const CompiledKernel> kernels);

// traffic.cpp
std::string simulate_traffic(const Compilation& compilation, const Algorithm& algorithm,
                             const std::vector<Given>& given, std::span<const CompiledKernel> kernels);

} // namespace hlsc
