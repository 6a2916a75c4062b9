#include "cuda/module.hpp"

#include "core/libraries.hpp"
#include "cuda/texture_cache.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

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
    *module = {gpu, nullptr, reinterpret_cast<Kernel*>(module + 1), source.kernel_names, nullptr, modules};
    modules = module;
    if (first) {
        module->next_of_source = std::exchange(first->next_of_source, module);
    } else {
        source.state = first = module;
    }
    module->first = first;
    module->state = library_data_holds(&source.state, first) ? &source.state : nullptr;
    return module;
}

/// An object tells nobody when it is unloaded, so the runtime looks. Other CUDA contexts see to their own modules.
int unload_orphans(const Session& session) {
    // All are marked before any is freed, since a later module may have the address of a freed one.
    bool are_any_here = false;
    for (Module* module = modules; module; module = module->next) {
        if (module->state && !library_data_holds(module->state, module->first)) module->is_orphan = true;
        are_any_here |= module->is_orphan && module->gpu == session.call.gpu;
    }
    if (!are_any_here) return 0;
    if (const int error = synchronize(session.call, true)) return error;
    Result result = 0;
    for (Module** link = &modules; Module* module = *link;) {
        if (module->is_orphan && module->gpu == session.call.gpu && !result) {
            if (module->image) result = driver.cuModuleUnload(module->image);
            free(std::exchange(*link, module->next));
        } else {
            link = &module->next;
        }
    }
    return session.check(result, hls_error_device, "unload the kernels of a library that has gone");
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
    if (module->image) return 0;
    const int error = unload_orphans(session);
    return error ? error : compile(session, source, *module);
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
    unload_orphans(session);
}

void forget_modules() {
    while (modules) free(std::exchange(modules, modules->next));
}

} // namespace hlsrt::cuda

int hls_launch(hls_call_t* call, int32_t kernel, const uint32_t* grid, uint32_t threads, void** parameters) {
    hlsrt::cuda::mark_leases_used(*call);
    return hlsrt::cuda::launch(*call, *call->module, kernel, grid, threads, parameters);
}
