#include "cuda/module.hpp"

#include "cuda/texture_cache.hpp"

#include <cstdio>
#include <cstdlib>

namespace hlsrt::cuda {
namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
Module* modules;

Module* find_or_add(hls_module_t& source, Gpu* gpu) {
    auto* first = static_cast<Module*>(source.state);
    for (Module* module = first; module; module = module->next_of_source) {
        if (module->gpu == gpu) return module;
    }
    auto* module = static_cast<Module*>(malloc(sizeof(Module) + source.kernel_count * sizeof(Kernel)));
    if (!module) return nullptr;
    *module = {gpu, nullptr, reinterpret_cast<Kernel*>(module + 1), source.kernel_names, first, modules};
    source.state = modules = module;
    return module;
}

int compile(const Session& session, const hls_module_t& source, Module& module) {
    char log[1024] = "";
    int options[] = {jit_error_log, jit_error_log_size};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
    Image image = nullptr;
    if (const Result result = driver.cuModuleLoadDataEx(&image, source.ptx, 2, options, values)) {
        char detail[sizeof log + 4] = "";
        if (*log) snprintf(detail, sizeof detail, " (%s)", log);
        return session.check(result, hls_error_device, "load the kernels", detail);
    }
    for (int i = 0; i < source.kernel_count; ++i) {
        if (const Result result = driver.cuModuleGetFunction(&module.kernels[i], image, source.kernel_names[i])) {
            const int error = session.check(result, hls_error_device, "find kernel ", source.kernel_names[i]);
            driver.cuModuleUnload(image);
            return error;
        }
    }
    module.image = image;
    return 0;
}

} // namespace

int load(hls_call_t& call, hls_module_t& source, const Module*& loaded) {
    const Session session(call);
    if (session.error) return session.error;
    const Lock lock(mutex);
    Module* module = find_or_add(source, call.gpu);
    if (!module) return call.fail(hls_error_out_of_memory, "out of memory");
    loaded = module;
    return module->image ? 0 : compile(session, source, *module);
}

int launch(hls_call_t& call, const Module& module, int kernel, const uint32_t* grid, uint32_t threads,
           void** parameters) {
    const Session session(call);
    if (session.error) return session.error;
    const Result result = driver.cuLaunchKernel(module.kernels[kernel], grid[0], grid[1], grid[2], threads, 1, 1, 0,
                                                session.stream, parameters, nullptr);
    return session.check(result, hls_error_device_run, "launch kernel ", module.kernel_names[kernel]);
}

void unload_modules(hls_call_t& call) {
    const Session session(call);
    if (session.error) return;
    const Lock lock(mutex);
    for (Module* module = modules; module; module = module->next) {
        if (module->gpu != call.gpu || !module->image) continue;
        session.check(driver.cuModuleUnload(module->image), hls_error_device, "unload the kernels");
        module->image = nullptr;
    }
}

} // namespace hlsrt::cuda

int hls_launch(hls_call_t* call, int32_t kernel, const uint32_t* grid, uint32_t threads, void** parameters) {
    hlsrt::cuda::mark_leases_used(*call);
    return hlsrt::cuda::launch(*call, *call->module, kernel, grid, threads, parameters);
}
