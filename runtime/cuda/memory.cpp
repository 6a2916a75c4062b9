#include "cuda/memory.hpp"

#include "core/allocations.hpp"
#include "cuda/texture_cache.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace hlsrt::cuda {
namespace {

// Of the idle blocks of one CUDA context.
std::atomic<uint64_t> byte_limit = uint64_t(4) << 30;
constexpr int block_limit = 1024;

Allocations owned;

void free_blocks(const Session& session, Block* list) {
    if (!list) return;
    session.check(driver.cuCtxSynchronize(), hls_error_device_sync, "finish the work queued on the GPU");
    while (Block* block = list) {
        list = block->next;
        if (block->released)
            session.check(driver.cuEventDestroy(block->released), hls_error_device_free, "free an event");
        destroy_textures(session, block->address, block->bytes);
        session.check(driver.cuMemFree(block->address), hls_error_device_free, "free device memory");
        free(block);
    }
}

/// Frees the least recently used idle blocks that do not fit within the limits.
void trim(const Session& session, uint64_t bytes, int count) {
    Block* excess = nullptr;
    {
        const Lock lock(session.call.gpu->mutex);
        for (Block** link = &session.call.gpu->idle; Block* block = *link;) {
            if (count > 0 && block->bytes <= bytes) {
                --count;
                bytes -= block->bytes;
                link = &block->next;
            } else {
                *link = block->next;
                block->next = excess;
                excess = block;
            }
        }
    }
    free_blocks(session, excess);
}

int allocate(const Session& session, uint64_t bytes, const char* name, Address& address) {
    if (bytes > INT64_MAX) {
        return session.call.fail(hls_error_device_malloc, "out of memory: %s needs more bytes than can be addressed",
                                 name);
    }
    Result result = driver.cuMemAlloc(&address, bytes);
    if (result == error_out_of_memory) {
        trim(session, 0, 0);
        result = driver.cuMemAlloc(&address, bytes);
    }
    if (result == 0) return 0;
    char action[80];
    snprintf(action, sizeof action, "allocate %" PRIu64 " bytes of device memory for ", bytes);
    return session.check(result, hls_error_device_malloc, action, name);
}

Block* take_idle(Gpu& gpu, Stream stream, uint64_t bytes) {
    const Lock lock(gpu.mutex);
    Block** best = nullptr;
    for (Block** link = &gpu.idle; *link; link = &(*link)->next) {
        const Block& block = **link;
        if (block.stream != stream || block.bytes < bytes || block.bytes / 2 > bytes) continue;
        if (!best || block.bytes < (*best)->bytes) best = link;
    }
    if (!best) return nullptr;
    Block* block = *best;
    *best = block->next;
    block->next = nullptr;
    return block;
}

} // namespace

int take_block(hls_call_t& call, uint64_t bytes, const char* name, Block*& block) {
    const Session session(call);
    if (session.error) return session.error;
    if (bytes == 0) bytes = 1;
    if ((block = take_idle(*call.gpu, session.stream, bytes))) {
        if (driver.hls_sim_forget) driver.hls_sim_forget(block->address, block->bytes);
        const Result result = block->released ? driver.cuStreamWaitEvent(session.stream, block->released, 0) : 0;
        const int error = session.check(result, hls_error_device_malloc, "reuse device memory for ", name);
        if (error) free_blocks(session, block);
        return error;
    }
    if (!(block = static_cast<Block*>(malloc(sizeof(Block)))))
        return call.fail(hls_error_out_of_memory, "out of memory");
    *block = {.bytes = bytes, .stream = session.stream};
    const int error = allocate(session, bytes, name, block->address);
    if (error) free(block);
    return error;
}

void keep_block(hls_call_t& call, Block* block) {
    const Session session(call);
    if (block->stream && !session.error) {
        Result result = block->released ? 0 : driver.cuEventCreate(&block->released, event_disable_timing);
        if (!result) result = driver.cuEventRecord(block->released, block->stream);
        if (session.check(result, hls_error_device_free, "release device memory")) return free_blocks(session, block);
    }
    {
        const Lock lock(call.gpu->mutex);
        block->next = call.gpu->idle;
        call.gpu->idle = block;
    }
    if (!session.error) trim(session, byte_limit, block_limit);
}

void free_kept_resources(hls_call_t& call) {
    const Session session(call);
    if (session.error) return;
    destroy_textures(session, 0, UINT64_MAX);
    trim(session, 0, 0);
    forget_textures(*call.gpu);
}

void forget_memory() {
    owned.clear();
    for (Gpu* gpu = first_gpu(); gpu; gpu = gpu->next) {
        while (gpu->idle) free(std::exchange(gpu->idle, gpu->idle->next));
        forget_textures(*gpu);
    }
}

int allocate_owned(hls_call_t& call, uint64_t bytes, uint64_t origin, const char* name, uint64_t& address) {
    const Session session(call);
    if (session.error) return session.error;
    Address base = 0;
    if (const int error = allocate(session, bytes, name, base)) return error;
    address = base + origin;
    if (owned.add({base, bytes, address, call.gpu})) return 0;
    driver.cuMemFree(base);
    return call.fail(hls_error_out_of_memory, "out of memory");
}

Gpu* owner_of(uint64_t address) {
    const auto allocation = owned.find(address);
    return allocation ? allocation->gpu : nullptr;
}

int free_owned(hls_call_t& call, uint64_t address) {
    const auto allocation = owned.find(address);
    if (!allocation || allocation->address != address) return 0;
    // A static buffer's destructor may run after the driver's, or in a forked child.
    if (!is_alive(call, *allocation->gpu)) {
        owned.remove(address);
        return 0;
    }
    call.gpu = allocation->gpu;
    const Session session(call);
    if (session.error) return session.error;
    owned.remove(address);
    session.check(driver.cuCtxSynchronize(), hls_error_device_sync, "finish the work queued on the GPU");
    destroy_textures(session, allocation->base, allocation->bytes);
    session.check(driver.cuMemFree(allocation->base), hls_error_device_free, "free device memory");
    return 0;
}

} // namespace hlsrt::cuda

uint64_t hls_set_device_pool_limit(uint64_t bytes) { return hlsrt::cuda::byte_limit.exchange(bytes); }

int hls_release_unused_device_memory(hls_context_t* context) {
    hls_call_t call(context, __func__);
    if (hlsrt::cuda::driver_is_open()) {
        const hlsrt::cuda::Session session(call);
        if (!session.error) hlsrt::cuda::trim(session, 0, 0);
    }
    return call.finish(0);
}
