// The host memory pool. Each thread keeps small blocks to itself, so that a task's scratch waits for no other thread
// and stays in its core's cache. The rest are shared. Large blocks are mapped on huge pages.
#include "core/call.hpp"
#include "core/unloading.hpp"

#include <bit>
#include <cinttypes>
#include <cstdlib>
#include <sys/mman.h>
#include <utility>

using namespace hlsrt;

namespace {

constexpr uint64_t alignment = 64;
constexpr uint64_t largest_small = 1 << 20;
constexpr uint64_t largest = uint64_t(1) << 56;
constexpr uint64_t thread_limit = 8 << 20; // of idle small blocks, in each thread
constexpr uint64_t huge_page = 2 << 20;

/// Lies just before the memory that it describes.
struct alignas(alignment) Block {
    uint64_t capacity;
    Block* next;
    void* mapping;
    uint64_t mapped;
};

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) & -unit; }

/// Small blocks come in four sizes for each power of two.
struct SizeClass {
    constexpr explicit SizeClass(uint64_t bytes) {
        const uint64_t last = (bytes < 256 ? 256 : bytes) - 1;
        const int shift = int(std::bit_width(last)) - 3;
        index = 4 * shift + int(last >> shift) - 27;
        capacity = ((last >> shift) + 1) << shift;
    }
    int index;
    uint64_t capacity;
};
static_assert(SizeClass(0).index == 0 && SizeClass(257).index == 1 && SizeClass(257).capacity == 320);

struct ThreadCache {
    pthread_mutex_t mutex; ///< taken after the pool's. Other threads take it only to empty the cache.
    Block* idle[SizeClass(largest_small).index + 1];
    uint64_t bytes;
    uint64_t allowance; ///< its part of the pool's limit, which changes under both mutexes
    ThreadCache* next;
};

struct Pool {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    uint64_t limit = uint64_t(2) << 30;
    uint64_t allowances = 0;
    uint64_t bytes = 0;    ///< of `idle`
    Block* idle = nullptr; ///< the most recently used first
    ThreadCache* caches = nullptr;
    pthread_key_t cache_key = 0; ///< ends a cache with its thread
    bool has_cache_key = false;
};

constinit Pool pool;
thread_local ThreadCache* thread_cache;

Block* map_large(uint64_t bytes) {
    // Blocks that all began on a huge page's boundary would compete for the same cache sets.
    static std::atomic<uint64_t> count;
    const uint64_t stagger = count++ * 83 % 1024 * alignment;
    const uint64_t mapped = huge_page + stagger + sizeof(Block) + bytes;
    void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    const uint64_t start = round_up(uint64_t(mapping), huge_page);
    // A huge page that would be less than half used is not worth its memory.
    madvise(reinterpret_cast<void*>(start), (stagger + bytes + huge_page / 2) & -huge_page, MADV_HUGEPAGE);
    auto* block = reinterpret_cast<Block*>(start + stagger);
    *block = {bytes, nullptr, mapping, mapped};
    return block;
}

Block* create(uint64_t bytes) {
    watch_for_exit();
    if (bytes > largest_small) return map_large(round_up(bytes, 64 << 10));
    auto* block = static_cast<Block*>(aligned_alloc(alignment, sizeof(Block) + bytes));
    if (block) *block = {bytes};
    return block;
}

// The pool's mutex is held for these five.

void share(Block* block) {
    block->next = std::exchange(pool.idle, block);
    pool.bytes += block->capacity;
}

/// Frees the least recently used shared blocks that do not fit within `limit`.
void trim(uint64_t limit) {
    for (Block** link = &pool.idle; Block* block = *link;) {
        if (block->capacity <= limit) {
            limit -= block->capacity;
            link = &block->next;
            continue;
        }
        *link = block->next;
        pool.bytes -= block->capacity;
        block->mapping ? void(munmap(block->mapping, block->mapped)) : free(block);
    }
}

void enforce_limit() {
    if (pool.bytes > pool.limit - pool.allowances) trim(pool.limit - pool.allowances);
}

void spill(ThreadCache& cache) {
    const Lock lock(cache.mutex);
    for (Block*& list : cache.idle) {
        while (list) share(std::exchange(list, list->next));
    }
    pool.allowances -= cache.allowance;
    cache.bytes = cache.allowance = 0;
}

void end_cache(ThreadCache* cache) {
    spill(*cache);
    ThreadCache** link = &pool.caches;
    while (*link != cache) link = &(*link)->next;
    *link = cache->next;
    free(cache);
}

/// A thread works without a cache if there is no memory for one.
void start_cache() {
    watch_for_exit();
    auto* cache = static_cast<ThreadCache*>(malloc(sizeof(ThreadCache)));
    if (!cache) return;
    const Lock lock(pool.mutex);
    if (!pool.has_cache_key || pthread_setspecific(pool.cache_key, cache) != 0) return free(cache);
    *cache = {.mutex = PTHREAD_MUTEX_INITIALIZER, .next = pool.caches};
    thread_cache = pool.caches = cache;
}

Block* take_cached(SizeClass size) {
    if (!thread_cache) start_cache();
    ThreadCache* cache = thread_cache;
    if (!cache) return nullptr;
    const Lock lock(cache->mutex);
    Block*& list = cache->idle[size.index];
    if (!list) return nullptr;
    cache->bytes -= size.capacity;
    return std::exchange(list, list->next);
}

/// Returns false if the cache's allowance, with `more`, has no room.
bool keep_cached(ThreadCache& cache, Block* block, uint64_t more) {
    const Lock lock(cache.mutex);
    if (more) cache.allowance += more;
    if (cache.bytes + block->capacity > cache.allowance) return false;
    block->next = std::exchange(cache.idle[SizeClass(block->capacity).index], block);
    cache.bytes += block->capacity;
    return true;
}

Block* take_shared(uint64_t least, uint64_t most) {
    const Lock lock(pool.mutex);
    Block** best = nullptr;
    for (Block** link = &pool.idle; *link; link = &(*link)->next) {
        const uint64_t capacity = (*link)->capacity;
        if (capacity >= least && capacity <= most && (!best || capacity < (*best)->capacity)) best = link;
    }
    if (!best) return nullptr;
    pool.bytes -= (*best)->capacity;
    return std::exchange(*best, (*best)->next);
}

void* take(uint64_t bytes) {
    const bool is_small = bytes <= largest_small;
    Block* block = is_small ? take_cached(SizeClass(bytes)) : nullptr;
    if (block) return block + 1;
    if (is_small) bytes = SizeClass(bytes).capacity;
    block = take_shared(bytes, is_small ? bytes : 2 * bytes);
    if (!block) block = create(bytes);
    return block ? block + 1 : nullptr;
}

void keep(Block* block) {
    ThreadCache* cache = block->capacity <= largest_small ? thread_cache : nullptr;
    if (cache && keep_cached(*cache, block, 0)) return;
    const Lock lock(pool.mutex);
    // Starting afresh lets the sizes in use now displace those of earlier calls.
    if (cache && cache->allowance + block->capacity > thread_limit) spill(*cache);
    if (cache && pool.allowances + block->capacity <= pool.limit) {
        pool.allowances += block->capacity;
        keep_cached(*cache, block, block->capacity);
    } else {
        share(block);
    }
    enforce_limit();
}

void end_thread(void* cache) {
    const Lock lock(pool.mutex);
    end_cache(static_cast<ThreadCache*>(cache));
    thread_cache = nullptr;
}

void before_fork() {
    pthread_mutex_lock(&pool.mutex);
    for (ThreadCache* cache = pool.caches; cache; cache = cache->next) pthread_mutex_lock(&cache->mutex);
}

void after_fork() {
    for (ThreadCache* cache = pool.caches; cache; cache = cache->next) pthread_mutex_unlock(&cache->mutex);
    pthread_mutex_unlock(&pool.mutex);
}

[[gnu::constructor]] void start() {
    pool.has_cache_key = pthread_key_create(&pool.cache_key, end_thread) == 0;
    pthread_atfork(before_fork, after_fork, after_fork);
}

/// A plug-in that holds the static runtime must leave no callback into its unloaded code.
[[gnu::destructor(after_static_objects)]] void stop() {
    const Lock lock(pool.mutex);
    if (std::exchange(pool.has_cache_key, false)) pthread_key_delete(pool.cache_key);
    if (!is_unloading()) return;
    while (pool.caches) end_cache(pool.caches);
    thread_cache = nullptr;
    trim(0);
}

} // namespace

void* hls_allocate(hls_call_t* call, uint64_t bytes, const char* name) {
    if (bytes > largest) {
        call->fail(hls_error_out_of_memory, "out of memory: %s needs more bytes than can be addressed", name);
        return nullptr;
    }
    const hls_context_t& context = call->context;
    if (!context.allocate != !context.release) {
        call->fail(hls_error_null_argument, "the context must set both allocate and release, but sets only one");
        return nullptr;
    }
    void* memory = context.allocate ? context.allocate(context.user, bytes ? bytes : 1) : take(bytes);
    if (!memory && !context.allocate) {
        hls_release_unused_memory();
        memory = take(bytes);
    }
    if (!memory) call->fail(hls_error_out_of_memory, "out of memory: %s needs %" PRIu64 " bytes", name, bytes);
    if (uint64_t(memory) % alignment == 0) return memory;
    call->fail(hls_error_out_of_memory, "%s needs memory aligned to 64 bytes, but the context's allocator gave %p",
               name, memory);
    hls_release(call, memory);
    return nullptr;
}

void hls_release(hls_call_t* call, void* memory) {
    if (!memory) return;
    if (call->context.release) return call->context.release(call->context.user, memory);
    keep(static_cast<Block*>(memory) - 1);
}

void hls_release_unused_memory() {
    const Lock lock(pool.mutex);
    for (ThreadCache* cache = pool.caches; cache; cache = cache->next) spill(*cache);
    trim(0);
}

uint64_t hls_set_host_pool_limit(uint64_t bytes) {
    const Lock lock(pool.mutex);
    for (ThreadCache* cache = pool.caches; cache; cache = cache->next) spill(*cache);
    trim(bytes);
    return std::exchange(pool.limit, bytes);
}
