// Kernels, loaded once for each CUDA context that runs them.
#pragma once

#include "cuda/driver.hpp"

namespace hlsrt::cuda {

/// One hls_module_t in one CUDA context. It is the runtime's, so unloading a pipeline's code leaves nothing dangling.
struct Module {
    Gpu* gpu;
    Image image; ///< null until it is loaded, and after hls_device_release
    Kernel* kernels;
    const char* const* kernel_names;
    Module* next_of_source; ///< the list starts at hls_module_t::state, which never changes after that
    Module* next;
    /// While the source lasts, `*state` is `first`. Null if the source is in no library, and its end cannot be seen.
    void* const* state;
    const Module* first;
    bool is_orphan; ///< its source has been unloaded
};

/// Before it compiles anything, it unloads the kernels of libraries that have gone.
int load(hls_call_t& call, hls_module_t& source, const Module*& loaded);
int launch(hls_call_t& call, const Module& module, int kernel, const uint32_t* grid, uint32_t threads,
           void** parameters);
/// Unloads those of the call's CUDA context, which must be idle.
void unload_modules(hls_call_t& call);
/// Frees every record, and calls no driver.
void forget_modules();

} // namespace hlsrt::cuda
