// Entry points that allocate, copy and fill memory.
#include "driver.hpp"

#include <cstring>

namespace hlssim {
namespace {

/// All that the real driver promises, so no allocation is aligned better. cuMemAlloc's also suit a texture.
constexpr uint64_t pool_alignment = 256;

/// CUDA_MEMCPY2D.
struct Copy2D {
    enum class Memory : int { Host = 1, Device = 2, Unified = 4 };
    struct Side {
        size_t x_bytes;
        size_t y;
        Memory memory;
        const void* host;
        uint64_t device;
        void* array;
        size_t pitch;
    };

    Side from, to;
    size_t width_bytes, height;
};
static_assert(sizeof(Copy2D) == 128);

/// Rows of bytes on the host or the device.
struct Place {
    uint64_t address;
    bool on_device;
    uint64_t pitch = 0;
};

Place host(const void* pointer) { return {reinterpret_cast<uintptr_t>(pointer), false}; }
Place device(uint64_t address) { return {address, true}; }

struct Copy {
    Place to, from;
    uint64_t width;
    uint64_t height = 1;

    uint64_t span(Place place) const { return (height - 1) * place.pitch + width; }
};

/// The region that holds a range. Checked when work is issued, and again when it runs and must find the region ready.
Region& region_of(Context& context, uint64_t address, uint64_t bytes, bool running) {
    Region* region = context.memory.near(address);
    if (!region || !region->contains(address, bytes) || (running && !region->ready))
        fail(running ? Status::IllegalAddress : Status::InvalidValue, "a copy or fill of {} bytes cannot start at {}",
             bytes, context.memory.describe(address));
    return *region;
}

void check_copy(Context& context, const Copy& copy) {
    for (const Place place : {copy.to, copy.from}) {
        if (place.on_device)
            region_of(context, place.address, copy.span(place), false);
        else if (place.address == 0 || DeviceMemory::is_device_address(place.address))
            fail(Status::InvalidValue, "{:#x} is not a host pointer", place.address);
    }
    if (copy.height == 1 && copy.to.address < copy.from.address + copy.width &&
        copy.from.address < copy.to.address + copy.width)
        fail(Status::InvalidValue, "the source and the destination overlap");
}

/// A place as the host sees it. Host memory has no record of what is initialized.
struct Bytes {
    uint8_t* data;
    uint8_t* initialized = nullptr;
};

Bytes bytes_of(Context& context, const Copy& copy, Place place) {
    if (!place.on_device) return {reinterpret_cast<uint8_t*>(place.address)};
    const Region& region = region_of(context, place.address, copy.span(place), true);
    return {region.data + (place.address - region.base), region.initialized + (place.address - region.base)};
}

void copy_row(Bytes to, uint64_t to_offset, Bytes from, uint64_t from_offset, uint64_t width) {
    std::memmove(to.data + to_offset, from.data + from_offset, width);
    if (to.initialized && from.initialized) {
        std::memmove(to.initialized + to_offset, from.initialized + from_offset, width);
    } else if (to.initialized) {
        std::memset(to.initialized + to_offset, 0xff, width);
    } else if (from.initialized && std::memchr(from.initialized + from_offset, 0, width)) {
        for (uint64_t i = 0; i < width; ++i)
            if (!from.initialized[from_offset + i]) to.data[to_offset + i] = uint8_t(poison);
    }
}

void run_copy(Driver& driver, Context& context, const Copy& copy) {
    const Bytes to = bytes_of(context, copy, copy.to), from = bytes_of(context, copy, copy.from);
    for (uint64_t y = 0; y < copy.height; ++y) copy_row(to, y * copy.to.pitch, from, y * copy.from.pitch, copy.width);
    if (!copy.to.on_device && !copy.from.on_device) return;
    driver.counts.totals[!copy.from.on_device ? HLS_SIM_BYTES_TO_DEVICE
                         : !copy.to.on_device ? HLS_SIM_BYTES_TO_HOST
                                              : HLS_SIM_BYTES_WITHIN_DEVICE] += copy.width * copy.height;
}

/// Issues a copy to `stream`, or with none, as one of the driver's "synchronous" copies.
void issue_copy(Driver& driver, Copy copy, std::optional<Handle> stream) {
    Context& context = driver.current();
    const Stream queue = context.stream(stream.value_or(0));
    if (copy.width == 0 || copy.height == 0) return;
    check_copy(context, copy);
    // A synchronous upload returns once the host's bytes are staged, which may be before they arrive.
    std::shared_ptr<std::vector<uint8_t>> staged;
    if (!stream && !copy.from.on_device && copy.to.on_device) {
        context.queue.wait(queue);
        staged = std::make_shared<std::vector<uint8_t>>(copy.width * copy.height);
        const Place staging{reinterpret_cast<uintptr_t>(staged->data()), false, copy.width};
        run_copy(driver, context, {staging, copy.from, copy.width, copy.height});
        copy.from = staging;
    }
    const auto ticket = context.enqueue(queue, [&driver, &context, copy, staged] { run_copy(driver, context, copy); });
    if (!stream && !copy.to.on_device) context.queue.wait(ticket);
}

Status copy(const char* name, const Copy& copy, std::optional<Handle> stream = {}) {
    return enter(name, [&](Driver& driver) { issue_copy(driver, copy, stream); });
}

Place place_of(const Copy2D& copy, const Copy2D::Side& side) {
    using enum Copy2D::Memory;
    if (side.memory != Host && side.memory != Device && side.memory != Unified)
        fail(Status::InvalidValue, "the simulator does not model memory type {}", int(side.memory));
    if (side.pitch > max_pitch || copy.width_bytes > side.pitch || side.x_bytes > side.pitch - copy.width_bytes)
        fail(Status::InvalidValue, "a pitch of {} is over {}, or too small for {} bytes at offset {}", side.pitch,
             max_pitch, copy.width_bytes, side.x_bytes);
    if (copy.height > UINT32_MAX || side.y > UINT32_MAX) fail(Status::InvalidValue, "the copy has too many rows");
    const uint64_t base = side.memory == Host ? host(side.host).address : side.device;
    const bool on_device = side.memory == Unified ? DeviceMemory::is_device_address(base) : side.memory == Device;
    return {base + side.y * side.pitch + side.x_bytes, on_device, side.pitch};
}

Status copy_2d(const char* name, const Copy2D* description, bool any_pitch, std::optional<Handle> stream = {}) {
    return enter(name, [&](Driver& driver) {
        const Copy2D& given = required(description);
        const Copy copy{place_of(given, given.to), place_of(given, given.from), given.width_bytes, given.height};
        // The real driver may refuse these, so this one always does.
        if (!any_pitch && copy.to.on_device && copy.from.on_device &&
            (copy.to.pitch | copy.from.pitch) % texture_alignment != 0)
            fail(Status::InvalidValue, "within the device, pitches must be multiples of {}: use cuMemcpy2DUnaligned",
                 texture_alignment);
        issue_copy(driver, copy, stream);
    });
}

Status fill(const char* name, uint64_t address, uint8_t value, uint64_t bytes, Handle stream) {
    return enter(name, [&](Driver& driver) {
        Context& context = driver.current();
        if (bytes == 0) return;
        region_of(context, address, bytes, false);
        context.enqueue(context.stream(stream), [&context, address, value, bytes] {
            const Region& region = region_of(context, address, bytes, true);
            std::memset(region.data + (address - region.base), value, bytes);
            region.set_initialized(address - region.base, bytes, true);
        });
    });
}

Region& allocate(Driver& driver, uint64_t* address, uint64_t bytes, uint64_t alignment) {
    Context& context = driver.current();
    uint64_t& result = required(address);
    if (bytes == 0) fail(Status::InvalidValue, "an allocation cannot be empty");
    Region& region = context.memory.allocate(bytes, alignment);
    ++driver.counts.totals[HLS_SIM_ALLOCATIONS];
    result = region.base;
    return region;
}

Region& region_to_free(Context& context, uint64_t address) {
    Region* region = context.memory.near(address);
    if (!region || region->base != address || !region->name.empty())
        fail(Status::InvalidValue, "cannot free {}", context.memory.describe(address));
    if (region->freeing) fail(Status::InvalidValue, "{:#x} is freed twice", address);
    return *region;
}

} // namespace

HLSSIM_ENTRY cuMemAlloc_v2(uint64_t* address, size_t bytes) {
    return enter(__func__, [&](Driver& driver) { allocate(driver, address, bytes, texture_alignment); });
}

HLSSIM_ENTRY cuMemAllocAsync(uint64_t* address, size_t bytes, Handle stream) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        const Stream queue = context.stream(stream);
        Region& region = allocate(driver, address, bytes, pool_alignment);
        region.pooled = true;
        region.ready = false;
        context.enqueue(queue, [&context, base = region.base] {
            if (Region* unless_freed = context.memory.near(base)) unless_freed->ready = true;
        });
    });
}

HLSSIM_ENTRY cuMemFree_v2(uint64_t address) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        if (address == 0) return;
        if (!region_to_free(context, address).pooled) context.queue.wait(all_streams);
        context.memory.release(address);
    });
}

HLSSIM_ENTRY cuMemFreeAsync(uint64_t address, Handle stream) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        const Stream queue = context.stream(stream);
        if (address == 0) return;
        region_to_free(context, address).freeing = true;
        context.enqueue(queue, [&context, address] { context.memory.release(address); });
    });
}

HLSSIM_ENTRY cuMemcpyHtoD_v2(uint64_t to, const void* from, size_t bytes) {
    return copy(__func__, {device(to), host(from), bytes});
}

HLSSIM_ENTRY cuMemcpyDtoH_v2(void* to, uint64_t from, size_t bytes) {
    return copy(__func__, {host(to), device(from), bytes});
}

HLSSIM_ENTRY cuMemcpyDtoD_v2(uint64_t to, uint64_t from, size_t bytes) {
    return copy(__func__, {device(to), device(from), bytes});
}

HLSSIM_ENTRY cuMemcpyHtoDAsync_v2(uint64_t to, const void* from, size_t bytes, Handle stream) {
    return copy(__func__, {device(to), host(from), bytes}, stream);
}

HLSSIM_ENTRY cuMemcpyDtoHAsync_v2(void* to, uint64_t from, size_t bytes, Handle stream) {
    return copy(__func__, {host(to), device(from), bytes}, stream);
}

HLSSIM_ENTRY cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t bytes, Handle stream) {
    return copy(__func__, {device(to), device(from), bytes}, stream);
}

HLSSIM_ENTRY cuMemcpy2D_v2(const void* copy) { return copy_2d(__func__, static_cast<const Copy2D*>(copy), false); }

HLSSIM_ENTRY cuMemcpy2DUnaligned_v2(const void* copy) {
    return copy_2d(__func__, static_cast<const Copy2D*>(copy), true);
}

HLSSIM_ENTRY cuMemcpy2DAsync_v2(const void* copy, Handle stream) {
    return copy_2d(__func__, static_cast<const Copy2D*>(copy), false, stream);
}

HLSSIM_ENTRY cuMemsetD8_v2(uint64_t address, uint8_t value, size_t bytes) {
    return fill(__func__, address, value, bytes, 0);
}

HLSSIM_ENTRY cuMemsetD8Async(uint64_t address, uint8_t value, size_t bytes, Handle stream) {
    return fill(__func__, address, value, bytes, stream);
}

} // namespace hlssim
