// Asking NVIDIA's assembler what kernels use.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace hlsc {

/// For each thread.
struct KernelUsage {
    int64_t registers = 0;
    int64_t local_bytes = 0; ///< with the spilled registers
    int64_t spill_store_bytes = 0, spill_load_bytes = 0;
};

/// From PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda, or else `last_resort`. Empty if there is none.
std::string find_ptxas(const std::string& last_resort);

/// By the kernels' names. Throws std::runtime_error with the assembler's own words if it fails.
std::map<std::string, KernelUsage> assemble(const std::string& ptxas, const std::string& ptx, const std::string& gpu);

} // namespace hlsc
