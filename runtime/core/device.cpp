// The public functions on device memory. Each validates its buffer, then does the work for CUDA's interface, or hands
// it to anyone else's.
#include "core/buffer.hpp"
#include "core/copy.hpp"
#include "core/storage.hpp"
#include "cuda/memory.hpp"
#include "cuda/module.hpp"

#include <cinttypes>
#include <cstdlib>

using namespace hlsrt;

namespace {

using Interface = hls_device_interface_t;

constexpr const char* the_buffer = "buffer";

/// A wrapped or cropped buffer's `padding` points here, since it may have the same address as the memory's owner.
char borrowed;

bool is_cuda(const Interface* interface) { return interface == hls_cuda_device_interface(); }

int check(hls_call_t& call, hls_buffer_t* buffer, const char* name) {
    if (!buffer) return call.fail(hls_error_null_buffer, "%s must point at a buffer, but is null", name);
    if (buffer->type.bits == 0 || buffer->type.lanes > 1) {
        return call.fail(hls_error_bad_type,
                         "%s must have a type with some bits and one lane, but has %d bits and %d "
                         "lanes",
                         name, buffer->type.bits, buffer->type.lanes);
    }
    if (const int error = check_ranges(call, {*buffer, name})) return error;
    return check_span(call, {*buffer, name});
}

/// Runs `work` as one call on a valid buffer.
template <class Work>
int on_buffer(hls_context_t* context, const char* function, hls_buffer_t* buffer, Work work,
              const char* name = the_buffer) {
    hls_call_t call(context, function);
    const int error = check(call, buffer, name);
    return call.finish(error ? error : work(call));
}

/// Calls an entry of someone else's interface.
template <class Entry, class... Arguments>
int forward(hls_call_t& call, Entry entry, Arguments... arguments) {
    if (!entry) return call.fail(hls_error_no_device_interface, "the device interface has no such entry");
    const int error = entry(call.context.user, arguments...);
    return error ? call.fail(error, "the device interface returned %d", error) : 0;
}

int check_interface(hls_call_t& call, Named named, const Interface* interface) {
    if (const int error = check_state(call, named)) return error;
    if (!interface) return call.fail(hls_error_no_device_interface, "a device interface is needed, but it is null");
    if (!named.buffer.device || named.buffer.device_interface == interface) return 0;
    return call.fail(hls_error_wrong_interface, "%s already has device memory from another interface", named.name);
}

void attach(hls_buffer_t& buffer, uint64_t address, bool owned) {
    buffer.device = address;
    buffer.device_interface = hls_cuda_device_interface();
    buffer.padding = owned ? nullptr : &borrowed;
}

/// Frees the memory too, if it is the buffer's own.
int detach(hls_call_t& call, hls_buffer_t& buffer) {
    const int error = buffer.device && buffer.padding != &borrowed ? cuda::free_owned(call, buffer.device) : 0;
    buffer.device = 0;
    buffer.device_interface = nullptr;
    buffer.padding = nullptr;
    buffer.flags &= ~uint64_t(hls_device_dirty);
    return error;
}

/// Detaches, or calls someone else's `entry`.
int end(hls_call_t& call, hls_buffer_t* buffer, int (*Interface::*entry)(void*, hls_buffer_t*)) {
    const Interface* interface = buffer->device_interface;
    if (!interface) return check_state(call, {*buffer, the_buffer});
    return is_cuda(interface) ? detach(call, *buffer) : forward(call, interface->*entry, buffer);
}

/// The memory that holds a buffer's elements, and where the element at the mins is in it.
struct Footprint {
    explicit Footprint(const hls_buffer_t& buffer) {
        if (const Layout layout(buffer, hls_side_host); !layout.empty()) {
            bytes = layout.span();
            origin = -layout.first_offset();
        }
    }
    uint64_t bytes = 1, origin = 0;
};

int allocate(hls_call_t& call, Named named) {
    if (named.buffer.device) return 0;
    const Footprint footprint(named.buffer);
    uint64_t address = 0;
    if (const int error = cuda::allocate_owned(call, footprint.bytes, footprint.origin, named.name, address))
        return error;
    attach(named.buffer, address, true);
    return 0;
}

int check_host(hls_call_t& call, Named named) {
    if (named.buffer.host || Layout(named.buffer, hls_side_host).empty()) return 0;
    return call.fail(hls_error_host_is_null, "%s needs host memory, but its host pointer is null", named.name);
}

/// Copies as if through a temporary, which is needed only if the two overlap.
int copy_safely(hls_call_t& call, const Layout& from, const Layout& to) {
    if (overlap(from, to) == Overlap::No) return copy(call, from, to, "src");
    Layout between = to;
    hls_storage_t storage{.bytes = between.pack(nullptr)};
    int error = hls_storage_use(&call, &storage, to.side, true, "a copy of src");
    place(between, storage, to.side);
    if (!error) error = copy(call, from, between, "src");
    if (!error) error = copy(call, between, to, "dst");
    hls_storage_release(&call, &storage);
    return error;
}

int copy_buffer(hls_call_t& call, Named src, Named dst, uint32_t target) {
    if (const int error = check_type(call, dst, src.buffer.type)) return error;
    if (const int error = check_rank(call, dst, src.buffer.dimensions)) return error;
    if (const int error = check_state(call, src)) return error;
    if (const int error = check_memory(call, src)) return error;
    if (const int error = check_apart(call, dst)) return error;
    if (const Layout region(dst.buffer, target); !region.empty()) {
        if (const int error = check_covers(call, src, region)) return error;
    }
    if (!resident(src.buffer)) {
        if (const int error = make_current(call, src, hls_side_host)) return error;
    }
    const bool stays = has_side(src.buffer, target) && !dirty(src.buffer, other_side(target));
    const uint32_t source = stays ? target : other_side(target);
    if (const int error = target == hls_side_host ? check_host(call, dst) : allocate(call, dst)) return error;
    const Layout to(dst.buffer, target);
    if (to.empty()) return 0;
    if (const int error = copy_safely(call, Layout(src.buffer, source), to)) return error;
    mark_written(dst.buffer, target);
    return 0;
}

/// A crop if `sliced` is negative, and otherwise a slice at `position` of that dimension.
int share_part(hls_call_t& call, const hls_buffer_t& src, hls_buffer_t& dst, int sliced, int position) {
    if (dst.device) return call.fail(hls_error_device_crop, "dst must have no device memory, but has some");
    if (const int error = check_type(call, {dst, "dst"}, src.type)) return error;
    if (const int error = check_rank(call, {dst, "dst"}, src.dimensions - (sliced >= 0))) return error;
    uint64_t address = src.device;
    const hls_dimension_t* next = dst.dim;
    for (int d = 0; d < src.dimensions; ++d) {
        const hls_dimension_t whole = src.dim[d];
        const hls_dimension_t part = d == sliced ? hls_dimension_t{position, 1, whole.stride} : *next++;
        const int64_t end = int64_t(part.min) + part.extent;
        if (part.min < whole.min || end > whole.min + whole.extent || part.stride != whole.stride) {
            return call.fail(hls_error_device_crop,
                             "src.dim[%d] is %d..%d with stride %d, so %d..%" PRId64
                             " with stride %d is not a part of it",
                             d, whole.min, whole.min + whole.extent, whole.stride, part.min, end, part.stride);
        }
        address += (uint64_t(part.min) - whole.min) * whole.stride * element_size(src.type);
    }
    attach(dst, address, false);
    dst.flags = src.flags;
    return 0;
}

int check_parent(hls_call_t& call, const hls_buffer_t* src) {
    auto* parent = const_cast<hls_buffer_t*>(src); // the checks only read it
    const int error = check(call, parent, "src");
    return error ? error : check_state(call, {*parent, "src"});
}

} // namespace

int hls_device_malloc(hls_context_t* context, hls_buffer_t* buffer, const Interface* interface) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        if (const int error = check_interface(call, {*buffer, the_buffer}, interface)) return error;
        if (!is_cuda(interface)) return forward(call, interface->device_malloc, buffer, interface);
        return allocate(call, {*buffer, the_buffer});
    });
}

int hls_device_free(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer,
                     [&](hls_call_t& call) { return end(call, buffer, &Interface::device_free); });
}

int hls_device_sync(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        const Interface* interface = buffer->device_interface;
        if (!interface) return check_state(call, {*buffer, the_buffer});
        return is_cuda(interface) ? cuda::synchronize(call) : forward(call, interface->device_sync, buffer);
    });
}

void hls_device_release(hls_context_t* context, const Interface* interface) {
    hls_call_t call(context, __func__);
    if (!is_cuda(interface)) {
        if (interface && interface->device_release) interface->device_release(call.context.user, interface);
    } else if (cuda::driver_is_open() && cuda::synchronize(call, true) == 0) {
        cuda::unload_modules(call);
        cuda::free_kept_resources(call);
    }
    call.finish(0);
}

int hls_copy_to_host(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        const Named named{*buffer, the_buffer};
        if (const int error = check_state(call, named)) return error;
        if (const int error = check_host(call, named)) return error;
        return make_current(call, named, hls_side_host);
    });
}

int hls_copy_to_device(hls_context_t* context, hls_buffer_t* buffer, const Interface* interface) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        const Named named{*buffer, the_buffer};
        if (!interface) interface = buffer->device_interface;
        if (const int error = check_interface(call, named, interface)) return error;
        if (!is_cuda(interface)) return forward(call, interface->copy_to_device, buffer, interface);
        if (const int error = check_memory(call, named)) return error;
        if (!buffer->device) {
            if (const int error = allocate(call, named)) return error;
            mark_written(*buffer, hls_side_host);
        }
        return make_current(call, named, hls_side_device);
    });
}

int hls_device_and_host_malloc(hls_context_t* context, hls_buffer_t* buffer, const Interface* interface) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        if (const int error = check_interface(call, {*buffer, the_buffer}, interface)) return error;
        if (!is_cuda(interface)) return forward(call, interface->device_and_host_malloc, buffer, interface);
        if (buffer->host || buffer->device) {
            return call.fail(hls_error_device_malloc, "buffer must have no memory yet, but has some");
        }
        const Footprint footprint(*buffer);
        void* host = nullptr;
        if (posix_memalign(&host, 64, footprint.bytes) != 0) {
            return call.fail(hls_error_out_of_memory, "out of memory: buffer needs %" PRIu64 " bytes", footprint.bytes);
        }
        if (const int error = allocate(call, {*buffer, the_buffer})) {
            free(host);
            return error;
        }
        buffer->host = static_cast<uint8_t*>(host) + footprint.origin;
        return 0;
    });
}

int hls_device_and_host_free(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        const Interface* interface = buffer->device_interface;
        if (interface && !is_cuda(interface)) return forward(call, interface->device_and_host_free, buffer);
        if (buffer->host) free(buffer->host - Footprint(*buffer).origin);
        buffer->host = nullptr;
        buffer->flags &= ~uint64_t(hls_host_dirty);
        return detach(call, *buffer);
    });
}

int hls_buffer_copy(hls_context_t* context, hls_buffer_t* src, const Interface* interface, hls_buffer_t* dst) {
    const auto work = [&](hls_call_t& call) {
        if (const int error = check(call, dst, "dst")) return error;
        const Named named{*dst, "dst"};
        if (const int error = interface ? check_interface(call, named, interface) : check_state(call, named))
            return error;
        if (interface && !is_cuda(interface)) return forward(call, interface->buffer_copy, src, interface, dst);
        return copy_buffer(call, {*src, "src"}, named, interface ? hls_side_device : hls_side_host);
    };
    return on_buffer(context, __func__, src, work, "src");
}

int hls_device_crop(hls_context_t* context, const hls_buffer_t* src, hls_buffer_t* dst) {
    const auto work = [&](hls_call_t& call) {
        if (const int error = check_parent(call, src); error || !src->device) return error;
        if (!resident(*src)) return forward(call, src->device_interface->device_crop, src, dst);
        return share_part(call, *src, *dst, -1, 0);
    };
    return on_buffer(context, __func__, dst, work, "dst");
}

int hls_device_slice(hls_context_t* context, const hls_buffer_t* src, int dimension, int position, hls_buffer_t* dst) {
    const auto work = [&](hls_call_t& call) {
        if (const int error = check_parent(call, src); error || !src->device) return error;
        if (!resident(*src)) return forward(call, src->device_interface->device_slice, src, dimension, position, dst);
        if (dimension >= 0 && dimension < src->dimensions) return share_part(call, *src, *dst, dimension, position);
        return call.fail(hls_error_device_crop, "src has %d dimensions, so none is number %d", src->dimensions,
                         dimension);
    };
    return on_buffer(context, __func__, dst, work, "dst");
}

int hls_device_release_crop(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer,
                     [&](hls_call_t& call) { return end(call, buffer, &Interface::device_release_crop); });
}

int hls_wrap_native(hls_context_t* context, hls_buffer_t* buffer, uint64_t handle, const Interface* interface) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        if (const int error = check_interface(call, {*buffer, the_buffer}, interface)) return error;
        if (!is_cuda(interface)) return forward(call, interface->wrap_native, buffer, handle, interface);
        if (buffer->device) return call.fail(hls_error_wrap_native, "buffer must have no device memory, but has some");
        if (!handle && !Layout(*buffer, hls_side_host).empty()) {
            return call.fail(hls_error_wrap_native, "buffer needs device memory, but the pointer is null");
        }
        attach(*buffer, handle, false);
        return 0;
    });
}

int hls_detach_native(hls_context_t* context, hls_buffer_t* buffer) {
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        if (!resident(*buffer) || buffer->padding == &borrowed) return end(call, buffer, &Interface::detach_native);
        return call.fail(hls_error_detach_native, "buffer's device memory was not wrapped: use hls_device_free");
    });
}

int hls_cuda_wrap(hls_context_t* context, hls_buffer_t* buffer, uint64_t device_pointer) {
    return hls_wrap_native(context, buffer, device_pointer, hls_cuda_device_interface());
}

int hls_compute_capability(hls_context_t* context, int* major, int* minor) {
    hls_call_t call(context, __func__);
    if (major && minor) return call.finish(cuda::compute_capability(call, *major, *minor));
    return call.finish(call.fail(hls_error_null_argument, "major and minor must point at ints, but one is null"));
}
