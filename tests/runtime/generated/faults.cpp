// Stands between the runtime and both the C library and the driver, by the linker's --wrap, to count calls and fail
// them.
#include "cuda/api.hpp"
#include "trial.hpp"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>

namespace {

enum class Fault { None, OneAllocation, AllocationsFromThen, DriverCall };

Fault fault;
std::atomic<int> countdown, failures;
std::atomic<int> refused_blocks; ///< of the host pool, which tries twice for each
std::atomic<int> requests, waits;
std::atomic<int> live; ///< allocations, mappings and events

bool fails_now() {
    const int left = countdown--;
    const bool fails = fault == Fault::AllocationsFromThen ? left <= 0 : left == 0;
    failures += fails;
    return fails;
}

bool is_refused() {
    ++requests;
    return (fault == Fault::OneAllocation || fault == Fault::AllocationsFromThen) && fails_now();
}

/// A call that ends something, or waits, has done so even when it fails. Otherwise nobody could clean up after it.
template <class Call>
int call_driver(const char* name, Call call) {
    const auto is = [&](const char* part) { return strstr(name, part) != nullptr; };
    requests += is("Alloc") || is("Create") || is("Load");
    waits += is("Synchronize") || is("Free");
    const bool fails = fault == Fault::DriverCall && !is("GetError") && fails_now();
    if (fails && !(is("Free") || is("Destroy") || is("Unload") || is("Pop") || is("Synchronize"))) return 999;
    live += is("EventCreate") - is("EventDestroy");
    const int result = call();
    return fails ? 999 : result;
}

hlsrt::cuda::Driver real;

} // namespace

extern "C" {

decltype(malloc) __real_malloc;
decltype(aligned_alloc) __real_aligned_alloc;
decltype(posix_memalign) __real_posix_memalign;
decltype(free) __real_free;
decltype(mmap) __real_mmap;
decltype(munmap) __real_munmap;
decltype(pthread_create) __real_pthread_create;
void* __real_tsearch(const void*, void**, int (*)(const void*, const void*));

void* __wrap_malloc(size_t bytes) { return is_refused() ? nullptr : (++live, __real_malloc(bytes)); }

void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return is_refused() ? (++refused_blocks, nullptr) : (++live, __real_aligned_alloc(alignment, bytes));
}

int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
    return is_refused() ? ENOMEM : (++live, __real_posix_memalign(memory, alignment, bytes));
}

void __wrap_free(void* memory) {
    live -= memory != nullptr;
    __real_free(memory);
}

void* __wrap_mmap(void* at, size_t bytes, int access, int flags, int file, off_t offset) {
    return is_refused() ? (++refused_blocks, MAP_FAILED)
                        : (++live, __real_mmap(at, bytes, access, flags, file, offset));
}

int __wrap_munmap(void* memory, size_t bytes) { return --live, __real_munmap(memory, bytes); }

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*), void* argument) {
    return is_refused() ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}

void* __wrap_tsearch(const void* key, void** tree, int (*compare)(const void*, const void*)) {
    return is_refused() ? nullptr : __real_tsearch(key, tree, compare);
}

void* __wrap_dlsym(void* library, const char* symbol) {
    void* found = __real_dlsym(library, symbol);
#define INTERCEPT(name, suffix, ...)                                                                                   \
    if (strcmp(symbol, #name suffix) == 0) {                                                                           \
        real.name = reinterpret_cast<decltype(real.name)>(found);                                                      \
        const decltype(real.name) proxy = [](auto... values) {                                                         \
            return call_driver(#name, [&] { return real.name(values...); });                                           \
        };                                                                                                             \
        return reinterpret_cast<void*>(proxy);                                                                         \
    }
    HLS_CUDA_FUNCTIONS(INTERCEPT)
    return found;
}
}

namespace {

/// One run of a story, in a process of its own, so that the runtime's first steps fail too.
struct Run {
    void (*story)();
    Fault fault;
    int position;
    // What the child leaves.
    bool has_failed, has_erred;
    int live_at_end;
}* run;

int reported;
hls_context_t context{.on_error = [](void*, int code, const char*) { reported = code; }};

/// Makes a call of the story. If the fault strikes, the call must say so and spare `input`, and then work.
template <class Call>
void step(const Image& input, Call call) {
    const std::vector<int32_t> before = input.values;
    fault = run->has_failed ? Fault::None : run->fault;
    reported = 0;
    int result = call();
    fault = Fault::None;
    EXPECT(result == reported);
    if (failures && !run->has_failed) {
        run->has_failed = true;
        run->has_erred = result != 0;
        // The runtime can do without a thread, or a thread's cache.
        if (run->fault == Fault::DriverCall) EXPECT(result < 0 && strstr(hls_last_error(), "999"));
        if (run->fault != Fault::DriverCall)
            EXPECT(result == hls_error_out_of_memory || (!result && refused_blocks < 2));
        EXPECT(input.values == before);
        reported = 0;
        if (result) result = call();
    }
    EXPECT(result == 0);
}

#define STEP(input, ...) step(input, [&] { return __VA_ARGS__; })

void call_sum(const char* target, int number, int width, int height) {
    const Sum sum(target, number);
    Image src(width, height, true), dst(width, height, true);
    STEP(src, sum(src, dst, &context));
    EXPECT(sum.is_right(src, dst));
}

void in_the_pool() {
    call_sum("cpu", 0, 9, 9);
    call_sum("cpu", 1, 9, 9);
}

void on_huge_pages() { call_sum("cpu", 1, 520, 520); }

void with_an_allocator() {
    context.allocate = [](void*, size_t bytes) { return aligned_alloc(64, (bytes + 63) & -64); };
    context.release = [](void*, void* memory) { free(memory); };
    call_sum("cpu", 0, 9, 9);
}

void on_both_sides() { call_sum("cuda", 1, 5, 3); }

void on_a_stream() {
    context.cuda_stream = new_stream();
    const Sum sum("cuda", 2);
    Image src(5, 3), dst(5, 3, true);
    STEP(src, hls_copy_to_device(&context, &src.buffer, cuda));
    STEP(src, hls_device_malloc(&context, &dst.buffer, cuda));
    for (int i = 0; i < 2; ++i) STEP(src, sum(src, dst, &context));
    STEP(src, hls_copy_to_host(&context, &dst.buffer));
    EXPECT(sum.is_right(src, dst));
    for (Image* image : {&src, &dst}) STEP(src, hls_device_free(&context, &image->buffer));
    STEP(src, hls_device_release(&context, cuda), reported);
}

void between_memories() {
    Image src(5, 3), turned(5, 3, true, 1), back(5, 3, false, 2);
    hls_buffer_t paired = hls_buffer_wrap(nullptr, i32, 2, src.dims);
    STEP(src, hls_buffer_copy(&context, &src.buffer, cuda, &turned.buffer));
    hls_set_gpu_device(1);
    STEP(src, hls_device_and_host_malloc(&context, &paired, cuda));
    STEP(src, hls_buffer_copy(&context, &turned.buffer, cuda, &paired));
    STEP(src, hls_device_sync(&context, &paired));
    STEP(src, hls_buffer_copy(&context, &paired, nullptr, &back.buffer));
    EXPECT(back.values == src.values);
    STEP(src, hls_device_and_host_free(&context, &paired));
    STEP(src, hls_device_free(&context, &turned.buffer));
    hls_device_release(nullptr, cuda);
    hls_set_gpu_device(0);
}

void play() {
    countdown = run->position;
    hls_set_num_threads(3);
    run->story();
    hls_shutdown_threads();
    hls_release_unused_memory();
    hls_device_release(nullptr, cuda);
    for (const auto counter : {HLS_SIM_LIVE_ALLOCATIONS, HLS_SIM_LIVE_MODULES, HLS_SIM_LIVE_TEXTURES})
        EXPECT(simulator_count(counter) == 0);
    run->live_at_end = live;
}

/// Returns how many of the faults gave an error.
int fail_in_turn(const char* name, void (*story)(), Fault kind) {
    *run = {story, Fault::None};
    EXPECT(ends_in_child(play));
    const int kept = run->live_at_end; // the records of contexts and kernels
    for (int position = 0, errors = 0;; ++position, errors += run->has_erred) {
        *run = {story, kind, position};
        if (!ends_in_child(play) || run->live_at_end > kept) {
            fprintf(stderr, "%s: fault %d at %d keeps %d of %d\n", name, int(kind), position, run->live_at_end, kept);
            exit(1);
        }
        if (!run->has_failed) return errors;
    }
}

/// After two calls to fill the pools, checks that more of them ask for nothing.
void expect_no_requests(const Sum& sum, Image& src, Image& dst) {
    for (int i = 0; i < 2; ++i) EXPECT(sum(src, dst, &context) == 0);
    requests = waits = 0;
    for (int i = 0; i < 5; ++i) EXPECT(sum(src, dst, &context) == 0);
    EXPECT(requests == 0);
}

} // namespace

void fail_each_in_turn() {
    run = static_cast<Run*>(mmap(nullptr, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    for (const char* target : {"cpu", "cuda"}) algorithm(target, "nested"); // loaded once, for every child
    driver_function("cuInit");
    const struct {
        const char* name;
        void (*story)();
        bool uses_gpu;
    } stories[] = {{"in the pool", in_the_pool},
                   {"on huge pages", on_huge_pages},
                   {"with an allocator", with_an_allocator},
                   {"on both sides", on_both_sides, true},
                   {"on a stream", on_a_stream, true},
                   {"between memories", between_memories, true}};
    for (const auto& [name, story, uses_gpu] : stories) {
        fail_in_turn(name, story, Fault::OneAllocation);
        const int allocations = fail_in_turn(name, story, Fault::AllocationsFromThen);
        const int driver_calls = fail_in_turn(name, story, Fault::DriverCall);
        printf("%s: %d allocations and %d driver calls failed\n", name, allocations, driver_calls);
        fflush(stdout);
        EXPECT(allocations > 0 && (driver_calls > 0) == uses_gpu);
    }
}

void repeat_calls() {
    hls_set_num_threads(1); // a worker fills its cache whenever it first takes part
    for (int number = 0; number < Sum::count; ++number) {
        for (const bool in_columns : {false, true}) {
            for (const int size : {16, 600}) {
                Image src(size, size, in_columns), dst(size, size, in_columns);
                expect_no_requests(Sum("cpu", number), src, dst);
            }
            for (void* stream : {static_cast<void*>(nullptr), new_stream()}) {
                context.cuda_stream = stream;
                const Sum sum("cuda", number);
                Image src(16, 16, in_columns), dst(16, 16, in_columns);
                expect_no_requests(sum, src, dst);
                for (Image* image : {&src, &dst}) EXPECT(hls_copy_to_device(&context, &image->buffer, cuda) == 0);
                expect_no_requests(sum, src, dst);
                EXPECT((waits != 0) == (number == 1)); // `mixed` has a stage on the host
                EXPECT(hls_copy_to_host(&context, &dst.buffer) == 0 && sum.is_right(src, dst));
                for (Image* image : {&src, &dst}) EXPECT(hls_device_free(&context, &image->buffer) == 0);
            }
        }
    }
}
