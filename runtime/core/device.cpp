// The public functions on device memory. Each validates its buffer, then does the work for CUDA's interface, or hands
// it to anyone else's.
#include "core/allocations.hpp"
#include "core/buffer.hpp"
#include "core/copy.hpp"
#include "core/storage.hpp"
#include "core/unloading.hpp"
#include "cuda/memory.hpp"
#include "cuda/release.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>

using namespace hlsrt;

namespace {

using Interface = hls_device_interface_t;

constexpr const char* the_buffer = "buffer";

/// A wrapped or cropped buffer's `padding` points here, since it may have the same address as the memory's owner.
char borrowed;

Allocations paired; // the host's side of hls_device_and_host_malloc

[[gnu::destructor(after_static_objects)]] void stop() {
    if (is_unloading()) paired.clear();
}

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
    int error = check(call, buffer, name);
    if (!error) error = check_home(call, {*buffer, name});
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

/// Frees the memory too, if it is the buffer's own. If that cannot be tried, the buffer keeps it.
int detach(hls_call_t& call, hls_buffer_t& buffer) {
    if (const int error = buffer.device && buffer.padding != &borrowed ? cuda::free_owned(call, buffer.device) : 0)
        return error;
    buffer.device = 0;
    buffer.device_interface = nullptr;
    buffer.padding = nullptr;
    buffer.flags &= ~uint64_t(hls_device_dirty);
    return 0;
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
    if (call.failure()) detach(call, named.buffer);
    return call.failure();
}

/// Runs `fill` on a buffer with device memory. Memory that was allocated for it, and not filled, is freed again.
template <class Fill>
int fill_device(hls_call_t& call, Named named, Fill fill) {
    const bool is_new = !named.buffer.device;
    if (const int error = allocate(call, named)) return error;
    const int error = fill(is_new);
    if ((error || call.failure()) && is_new) detach(call, named.buffer);
    return error;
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

/// The side to read `src` from, for a copy to `target`.
uint32_t source_side(hls_buffer_t& src, uint32_t target) {
    return has_side(src, target) && !dirty(src, other_side(target)) ? target : other_side(target);
}

/// Whether its elements are only in device memory of someone else's.
bool is_only_foreign(const hls_buffer_t& buffer) { return buffer.device && !buffer.host && !resident(buffer); }

/// Sets `staged` to dst's region in host memory, filled from a device that the call cannot read.
int stage(hls_call_t& call, hls_buffer_t& src, hls_buffer_t& staged, void*& memory) {
    Layout layout(staged, hls_side_host);
    const uint64_t bytes = layout.pack(nullptr);
    for (int d = 0; d < layout.rank; ++d) {
        const int64_t stride = layout.dims[d].stride / layout.element;
        if (stride > INT32_MAX) return call.fail(hls_error_buffer_too_large, "dst is too large to copy via the host");
        staged.dim[d].stride = int32_t(stride);
    }
    if (!(memory = hls_allocate(&call, bytes, "a copy of src"))) return hls_error_out_of_memory;
    staged.host = static_cast<uint8_t*>(memory);
    if (!resident(src)) return forward(call, src.device_interface->buffer_copy, &src, nullptr, &staged);

    // The caller's stream is not of that CUDA context.
    const hls_context_t plain{
        .user = call.context.user, .allocate = call.context.allocate, .release = call.context.release};
    hls_call_t there(&plain, "src");
    there.gpu = cuda::owner_of(src.device);
    int error = cuda::synchronize(there);
    if (!error) error = copy(there, Layout(src, hls_side_device), Layout(staged, hls_side_host), "it");
    error = there.finish(error);
    return error ? call.fail(error, "%s", hls_last_error()) : 0;
}

/// Fills a side of dst, which has memory there.
int transfer(hls_call_t& call, hls_buffer_t& src, hls_buffer_t& dst, uint32_t target) {
    const Layout to(dst, target);
    if (to.empty()) return 0;
    const uint32_t source = source_side(src, target);
    const cuda::Gpu* from = source == hls_side_device && resident(src) ? cuda::owner_of(src.device) : nullptr;
    const cuda::Gpu* onto = target == hls_side_device ? cuda::owner_of(dst.device) : nullptr;
    int error = 0;
    if (is_only_foreign(src) || (from && onto && from != onto && cuda::is_alive(call, *from))) {
        hls_dimension_t dims[max_rank];
        std::copy_n(dst.dim, dst.dimensions, dims);
        hls_buffer_t staged = hls_buffer_wrap(nullptr, dst.type, dst.dimensions, dims);
        void* memory = nullptr;
        error = stage(call, src, staged, memory);
        if (!error) error = copy(call, Layout(staged, hls_side_host), to, "dst");
        hls_release(&call, memory);
    } else {
        error = copy_safely(call, Layout(src, source), to);
    }
    if (!error) mark_written(dst, target);
    return error;
}

int copy_buffer(hls_call_t& call, Named src, Named dst, uint32_t target) {
    if (const int error = check_type(call, dst, src.buffer.type)) return error;
    if (const int error = check_rank(call, dst, src.buffer.dimensions)) return error;
    if (const int error = check_state(call, src)) return error;
    if (const int error = is_only_foreign(src.buffer) ? 0 : check_memory(call, src)) return error;
    if (const int error = check_apart(call, dst)) return error;
    if (const Layout region(dst.buffer, target); !region.empty()) {
        if (const int error = check_covers(call, src, region)) return error;
    }
    if (const int error = src.buffer.host && !resident(src.buffer) ? make_current(call, src, hls_side_host) : 0)
        return error;
    if (target == hls_side_host) {
        const int error = check_host(call, dst);
        return error ? error : transfer(call, src.buffer, dst.buffer, target);
    }
    // A copy to a GPU runs on that one. New memory is on the chosen GPU, wherever src is.
    if (cuda::Gpu* owner = cuda::owner_of(dst.buffer.device); owner || !dst.buffer.device) call.home = owner;
    return fill_device(call, dst, [&](bool) { return transfer(call, src.buffer, dst.buffer, target); });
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
    } else {
        cuda::release_device(call);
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
        return fill_device(call, named, [&](bool is_new) {
            if (!is_new) return make_current(call, named, hls_side_device);
            const int error = copy(call, Layout(*buffer, hls_side_host), Layout(*buffer, hls_side_device), the_buffer);
            if (!error) buffer->flags &= ~uint64_t(hls_host_dirty);
            return error;
        });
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
        const bool has_room = posix_memalign(&host, 64, footprint.bytes) == 0;
        const auto base = uint64_t(host);
        if (!has_room || !paired.add({base, footprint.bytes, base + footprint.origin})) {
            free(host);
            return call.fail(hls_error_out_of_memory, "out of memory: buffer needs %" PRIu64 " bytes", footprint.bytes);
        }
        if (const int error = allocate(call, {*buffer, the_buffer})) {
            paired.remove(base);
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
        const auto host = uint64_t(buffer->host);
        const auto allocation = paired.find(host);
        if (host && (!allocation || allocation->address != host || (buffer->device && buffer->padding == &borrowed))) {
            return call.fail(hls_error_device_free,
                             "buffer's memory must be from hls_device_and_host_malloc, but is not its own");
        }
        if (const int error = detach(call, *buffer); error || !allocation) return error;
        paired.remove(host);
        free(reinterpret_cast<void*>(allocation->base));
        buffer->host = nullptr;
        buffer->flags &= ~uint64_t(hls_host_dirty);
        return 0;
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
    return on_buffer(context, __func__, buffer, [&](hls_call_t& call) {
        if (!resident(*buffer) || buffer->padding == &borrowed)
            return end(call, buffer, &Interface::device_release_crop);
        return call.fail(hls_error_device_crop, "buffer's device memory is not a crop: use hls_device_free");
    });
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
