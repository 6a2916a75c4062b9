// Entry points for the device, contexts, streams and events.
#include "driver.hpp"

namespace hlssim {
namespace {

constexpr int driver_version = 13000;

/// Keeps its handle when it is released and retained again, as the real one does.
Handle primary_context(int device) { return 0x100 + 16 * device; }

void check_device(const Driver& driver, int device) {
    if (const size_t count = driver.primary_references.size(); size_t(device) >= count)
        fail(Status::InvalidDevice, "there is no device {}: the simulator has {}, numbered from 0", device, count);
}

int device_attribute(const DeviceModel& device, int attribute) {
    switch (attribute) {
    case 1: return max_block_threads;
    case 2:
    case 3:
    case 4: return max_block_shape[attribute - 2];
    case 5:
    case 6:
    case 7: return max_grid_shape[attribute - 5];
    case 8: return max_static_shared_bytes;
    case 9: return 64 << 10; // constant memory
    case 10: return warp_size;
    case 11: return max_pitch;
    case 12: return 64 << 10; // registers of a block
    case 14: return texture_alignment;
    case 16: return device.multiprocessors;
    case 41: return 1; // unified addressing
    case 51: return texture_pitch_alignment;
    case 70: return max_texture_width;
    case 71: return max_texture_height;
    case 72: return max_texture_pitch;
    case 75: return device.sm / 10;
    case 76: return device.sm % 10;
    case 97: return device.max_shared_bytes;
    case 115: return 1; // memory pools
    default: fail(Status::InvalidValue, "the simulator does not model device attribute {}", attribute);
    }
}

void push_context(Driver& driver, Handle context) {
    ContextStack& stack = context_stack();
    if (!driver.contexts.contains(context)) fail(Status::InvalidContext, "{:#x} is not a context", context);
    if (stack.size == stack.handles.size()) fail(Status::OutOfMemory, "this thread has pushed {} contexts", stack.size);
    stack.handles[stack.size++] = context;
}

void open_context(Driver& driver, Handle handle, int device) {
    if (driver.contexts.contains(handle)) return;
    driver.contexts[handle].id = driver.new_handle();
    driver.contexts[handle].device = device;
}

Status create_context(const char* name, Handle* context, const void* parameters, int device) {
    return enter(name, [&](Driver& driver) {
        check_device(driver, device);
        if (parameters) fail(Status::InvalidValue, "the simulator takes no context parameters");
        open_context(driver, required(context) = driver.new_handle(), device);
        push_context(driver, *context);
    });
}

} // namespace

HLSSIM_ENTRY cuDriverGetVersion(int* version) {
    return enter(__func__, [&](Driver&) { required(version) = driver_version; }, Needs::Nothing);
}

HLSSIM_ENTRY cuDeviceGetCount(int* count) {
    return enter(__func__, [&](Driver& driver) { required(count) = int(driver.primary_references.size()); });
}

HLSSIM_ENTRY cuDeviceGet(int* device, int ordinal) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, ordinal);
        required(device) = ordinal;
    });
}

HLSSIM_ENTRY cuDeviceGetName(char* name, int capacity, int device) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, device);
        if (capacity <= 0) fail(Status::InvalidValue, "there is no room for the name");
        *fmt::format_to_n(&required(name), capacity - 1, "hlsc PTX simulator (sm_{})", driver.device.sm).out = '\0';
    });
}

HLSSIM_ENTRY cuDeviceGetAttribute(int* value, int attribute, int device) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, device);
        required(value) = device_attribute(driver.device, attribute);
    });
}

HLSSIM_ENTRY cuDevicePrimaryCtxRetain(Handle* context, int device) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, device);
        open_context(driver, required(context) = primary_context(device), device);
        ++driver.primary_references[device];
    });
}

HLSSIM_ENTRY cuDevicePrimaryCtxRelease_v2(int device) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, device);
        if (driver.primary_references[device] == 0) fail(Status::InvalidContext, "the primary context is not retained");
        if (--driver.primary_references[device] == 0) driver.contexts.erase(primary_context(device));
    });
}

HLSSIM_ENTRY cuDevicePrimaryCtxReset_v2(int device) {
    return enter(__func__, [&](Driver& driver) {
        check_device(driver, device);
        if (driver.contexts.erase(primary_context(device)) != 0) open_context(driver, primary_context(device), device);
    });
}

// A context's flags say how the host waits, which here makes no difference.
HLSSIM_ENTRY cuCtxCreate_v2(Handle* context, unsigned, int device) {
    return create_context(__func__, context, nullptr, device);
}

HLSSIM_ENTRY cuCtxCreate_v4(Handle* context, const void* parameters, unsigned, int device) {
    return create_context(__func__, context, parameters, device);
}

HLSSIM_ENTRY cuCtxDestroy_v2(Handle context) {
    return enter(__func__, [&](Driver& driver) {
        if (context < primary_context(int(driver.primary_references.size())) || driver.contexts.erase(context) == 0)
            fail(Status::InvalidContext, "{:#x} is not a context from cuCtxCreate", context);
        if (context_stack().top() == context) --context_stack().size;
    });
}

HLSSIM_ENTRY cuCtxGetCurrent(Handle* context) {
    return enter(__func__, [&](Driver&) { required(context) = context_stack().top(); });
}

HLSSIM_ENTRY cuCtxSetCurrent(Handle context) {
    return enter(__func__, [&](Driver& driver) {
        ContextStack& stack = context_stack();
        if (context != 0 && !driver.contexts.contains(context))
            fail(Status::InvalidContext, "{:#x} is not a context", context);
        if (stack.size != 0) --stack.size;
        if (context != 0) push_context(driver, context);
    });
}

HLSSIM_ENTRY cuCtxPushCurrent_v2(Handle context) {
    return enter(__func__, [&](Driver& driver) { push_context(driver, context); });
}

HLSSIM_ENTRY cuCtxPopCurrent_v2(Handle* context) {
    return enter(__func__, [&](Driver&) {
        ContextStack& stack = context_stack();
        if (stack.size == 0) fail(Status::InvalidContext, "no context is current on this thread");
        if (context) *context = stack.top();
        --stack.size;
    });
}

HLSSIM_ENTRY cuCtxGetId(Handle context, unsigned long long* id) {
    return enter(__func__, [&](Driver& driver) {
        if (context != 0 && !driver.contexts.contains(context))
            fail(Status::InvalidContext, "{:#x} is not a context", context);
        required(id) = (context == 0 ? driver.current_even_if_lost() : driver.contexts.at(context)).id;
    });
}

HLSSIM_ENTRY cuCtxGetDevice(int* device) {
    return enter(__func__, [&](Driver& driver) { required(device) = driver.current_even_if_lost().device; });
}

HLSSIM_ENTRY cuCtxSynchronize() {
    return enter(__func__, [&](Driver& driver) { driver.current().queue.wait(all_streams); });
}

HLSSIM_ENTRY cuStreamCreate(Handle* stream, unsigned flags) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        if (flags > 1) fail(Status::InvalidValue, "unknown flags {:#x}", flags);
        const Handle handle = required(stream) = driver.new_handle();
        context.streams[handle] = {handle, flags == 1 ? Stream::Kind::NonBlocking : Stream::Kind::Blocking};
    });
}

HLSSIM_ENTRY cuStreamDestroy_v2(Handle stream) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        Context::find(context.streams, stream, "stream");
        context.streams.erase(stream); // its work stays in the queue
    });
}

HLSSIM_ENTRY cuStreamSynchronize(Handle stream) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        context.queue.wait(context.stream(stream));
    });
}

HLSSIM_ENTRY cuStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        if (flags != 0) fail(Status::InvalidValue, "unknown flags {:#x}", flags);
        context.queue.add(context.stream(stream), {}, Context::find(context.events, event, "event"));
    });
}

HLSSIM_ENTRY cuEventCreate(Handle* event, unsigned flags) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        constexpr unsigned blocking_sync = 1, disable_timing = 2;
        if (flags & ~(blocking_sync | disable_timing)) fail(Status::InvalidValue, "unknown flags {:#x}", flags);
        context.events[required(event) = driver.new_handle()] = 0;
    });
}

HLSSIM_ENTRY cuEventRecord(Handle event, Handle stream) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        Queue::Ticket& ticket = Context::find(context.events, event, "event");
        ticket = context.queue.add(context.stream(stream), {});
    });
}

HLSSIM_ENTRY cuEventSynchronize(Handle event) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        context.queue.wait(Context::find(context.events, event, "event"));
    });
}

HLSSIM_ENTRY cuEventDestroy_v2(Handle event) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        Context::find(context.events, event, "event");
        context.events.erase(event);
    });
}

} // namespace hlssim
