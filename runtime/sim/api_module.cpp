// Entry points for modules and launches.
#include "driver.hpp"

#include <algorithm>

namespace hlssim {
namespace {

/// A buffer for one of the JIT's logs. Its size is an option's value, which the call overwrites with the length.
struct Log {
    void write(std::string_view text) const {
        if (!buffer || !size) return;
        const auto capacity = unsigned(reinterpret_cast<uintptr_t>(*size));
        const size_t length = capacity == 0 ? 0 : text.copy(buffer, capacity - 1);
        if (capacity != 0) buffer[length] = '\0';
        *size = reinterpret_cast<void*>(length);
    }

    char* buffer = nullptr;
    void** size = nullptr;
};

Handle load(Driver& driver, const char* image, unsigned option_count, const int* options, void** values) {
    Context& context = driver.current();
    Log info, errors;
    for (unsigned i = 0; i < option_count; ++i) {
        void*& value = (&required(values))[i];
        switch ((&required(options))[i]) {
        case 3: info.buffer = static_cast<char*>(value); break;
        case 4: info.size = &value; break;
        case 5: errors.buffer = static_cast<char*>(value); break;
        case 6: errors.size = &value; break;
        default: fail(Status::InvalidValue, "the simulator takes only the options for logs, not {}", options[i]);
        }
    }
    info.write("");
    try {
        const Handle handle = driver.new_handle();
        context.modules.emplace(handle, load_module(&required(image), driver.device.sm, context.memory));
        errors.write("");
        ++driver.counts.totals[HLS_SIM_MODULE_LOADS];
        return handle;
    } catch (const Error& error) {
        errors.write(error.report);
        throw;
    }
}

bool fits(Dim3 shape, Dim3 limit) {
    return shape.x - 1 < limit.x && shape.y - 1 < limit.y && shape.z - 1 < limit.z; // and none is 0
}

void check_launch(const LoadedKernel& loaded, Dim3 grid, Dim3 block, uint64_t shared_bytes) {
    const Kernel& kernel = *loaded.kernel;
    const auto refuse = [&](const std::string& reason) {
        fail(Status::InvalidValue, "kernel {}: {}", kernel.name, reason);
    };
    if (!fits(grid, max_grid_shape))
        refuse(fmt::format("the grid {} is empty or exceeds {}", to_string(grid), to_string(max_grid_shape)));
    if (!fits(block, max_block_shape) || block.volume() > max_block_threads)
        refuse(fmt::format("the block {} is empty or exceeds {} or {} threads", to_string(block),
                           to_string(max_block_shape), max_block_threads));
    if (kernel.max_block && block.volume() > kernel.max_block->volume())
        refuse(fmt::format("the block {} exceeds its .maxntid {}", to_string(block), to_string(*kernel.max_block)));
    if (kernel.required_block && block != *kernel.required_block)
        refuse(fmt::format("the block {} is not its .reqntid {}", to_string(block), to_string(*kernel.required_block)));
    if (shared_bytes > loaded.max_dynamic_shared_bytes)
        refuse(fmt::format("{} bytes of dynamic shared memory exceed its limit of {}, which cuFuncSetAttribute sets",
                           shared_bytes, loaded.max_dynamic_shared_bytes));
}

std::vector<uint8_t> copy_parameters(const Kernel& kernel, void** values) {
    std::vector<uint8_t> bytes;
    for (uint32_t i = 0; i < kernel.parameter_count; ++i) {
        const uint8_t* value = &required(static_cast<const uint8_t*>((&required(values))[i]));
        bytes.insert(bytes.end(), value, value + kernel.variables[i].size);
    }
    return bytes;
}

} // namespace

HLSSIM_ENTRY cuModuleLoadDataEx(Handle* module, const char* image, unsigned option_count, const int* options,
                                void** values) {
    return enter(__func__, [&](Driver& driver) {
        Handle& result = required(module);
        result = load(driver, image, option_count, options, values);
    });
}

HLSSIM_ENTRY cuModuleLoadData(Handle* module, const char* image) {
    return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

HLSSIM_ENTRY cuModuleUnload(Handle handle) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        const std::shared_ptr<const Module> module = Context::find(context.modules, handle, "module");
        context.modules.erase(handle);
        std::erase_if(context.kernels, [&](const auto& entry) { return entry.second.module == module; });
        if (!module->globals.empty()) context.queue.wait(all_streams); // launched kernels still need them
        for (const uint64_t address : module->globals) context.memory.release(address);
    });
}

HLSSIM_ENTRY cuModuleGetFunction(Handle* function, Handle module_handle, const char* name) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        const auto& module = Context::find(context.modules, module_handle, "module");
        const auto found = module->kernels.find(&required(name));
        if (found == module->kernels.end()) fail(Status::NotFound, "the module has no kernel {}", name);
        const Kernel* kernel = &found->second;
        const auto known =
            std::ranges::find(context.kernels, kernel, [](const auto& entry) { return entry.second.kernel; });
        const Handle handle = required(function) = known == context.kernels.end() ? driver.new_handle() : known->first;
        context.kernels.try_emplace(
            handle, LoadedKernel{module, kernel, max_static_shared_bytes - kernel->static_shared_bytes});
    });
}

HLSSIM_ENTRY cuFuncSetAttribute(Handle function, int attribute, int value) {
    return enter(__func__, [&](Driver& driver) {
        constexpr int max_dynamic_shared_size = 8;
        LoadedKernel& loaded = Context::find(driver.current().kernels, function, "function");
        if (attribute != max_dynamic_shared_size)
            fail(Status::InvalidValue, "the simulator does not model function attribute {}", attribute);
        const int room = driver.device.max_shared_bytes - int(loaded.kernel->static_shared_bytes);
        if (value < 0 || value > room)
            fail(Status::InvalidValue, "kernel {} has room for {} bytes of dynamic shared memory, not {}",
                 loaded.kernel->name, room, value);
        loaded.max_dynamic_shared_bytes = value;
    });
}

HLSSIM_ENTRY cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, Handle stream, void** parameters,
                            void** extra) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        const LoadedKernel& loaded = Context::find(context.kernels, function, "function");
        if (extra) fail(Status::InvalidValue, "the simulator takes parameters in kernelParams, not in extra");
        const Dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
        check_launch(loaded, grid, block, shared_bytes);
        LaunchRequest request{.module = loaded.module,
                              .kernel = loaded.kernel,
                              .grid = grid,
                              .block = block,
                              .dynamic_shared_bytes = shared_bytes,
                              .parameters = copy_parameters(*loaded.kernel, parameters),
                              .step_limit = driver.step_limit};
        context.enqueue(context.stream(stream), [&driver, &context, request = std::move(request)] {
            Launch(request, context.memory, context.textures).run(driver.counts);
        });
    });
}

} // namespace hlssim
