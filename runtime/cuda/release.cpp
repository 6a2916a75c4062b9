#include "cuda/release.hpp"

#include "core/unloading.hpp"
#include "cuda/memory.hpp"
#include "cuda/module.hpp"

namespace hlsrt::cuda {
namespace {

[[gnu::destructor(after_static_objects)]] void stop() {
    if (!is_unloading() || !driver_is_open()) return;
    for (Gpu* gpu = first_gpu(); gpu; gpu = gpu->next) {
        hls_call_t call(nullptr, "unloading");
        call.gpu = gpu;
        if (is_alive(call, *gpu)) release_device(call);
    }
    forget_modules();
    forget_memory();
    close_driver();
}

} // namespace

void release_device(hls_call_t& call) {
    if (!driver_is_open() || synchronize(call, true) != 0) return;
    unload_modules(call);
    free_kept_resources(call);
}

} // namespace hlsrt::cuda
