// Threads, host memory and the floating-point mode.
#include "fixtures.hpp"

#include <atomic>
#include <cfenv>
#include <cfloat>
#include <cstdlib>
#include <cstring>
#include <latch>
#include <malloc.h>
#include <set>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace {

struct Threads {
    explicit Threads(int count) : previous(hls_set_num_threads(count)) {}
    ~Threads() { hls_set_num_threads(previous); }
    int previous;
};

/// Runs `count` tasks that each wait for all the others, so it succeeds only on that many threads.
int meet(hls_call_t* call, int count, const std::function<int()>& then = [] { return 0; }) {
    std::atomic<int> arrived = 0;
    return parallel_for(call, count, [&](int64_t) {
        ++arrived;
        for (int waits = 0; arrived < count; usleep(1000)) {
            if (++waits > 20'000) return -1;
        }
        return then();
    });
}

bool meets(int count) {
    return run_job([&](hls_call_t* call) { return meet(call, count); }) == 0;
}

/// Whether three nested loops run each iteration once.
bool nests(int count) {
    std::vector<int> runs(count * count * count);
    const std::function<int(hls_call_t*, int, int64_t)> nest = [&](hls_call_t* call, int depth, int64_t at) {
        if (depth == 3) return ++runs[at], 0;
        return parallel_for(call, count, [&](int64_t i) { return nest(call, depth + 1, at * count + i); });
    };
    return run_job([&](hls_call_t* call) { return nest(call, 0, 0); }) == 0 && runs == std::vector<int>(runs.size(), 1);
}

int thread_per_task(void*, hls_work_t work, int64_t count, void* closure) {
    std::atomic<int> result = 0;
    std::vector<std::jthread> threads;
    for (int64_t i = 0; i < count; ++i) {
        threads.emplace_back([&, i] {
            fesetround(FE_DOWNWARD);
            if (const int error = work(closure, i)) result = error;
            if (fegetround() != FE_DOWNWARD) result = -99;
        });
    }
    threads.clear();
    return result;
}

bool mapped(void* address) {
    unsigned char resident = 0;
    return mincore(reinterpret_cast<void*>(uintptr_t(address) & -sysconf(_SC_PAGESIZE)), 1, &resident) == 0;
}

size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }
/// A sanitizer's allocator does not.
const bool counts_heap = [] {
    const std::vector<char> block(1 << 20);
    return heap_in_use() >= block.size();
}();

} // namespace

TEST_CASE("the pool grows, shrinks, sleeps and restarts") {
    const Threads threads(5);
    CHECK(meets(5));
    CHECK(hls_set_num_threads(2) == 5);
    usleep(20'000);
    std::atomic<int> running = 0;
    const auto at_most_two = [&](int64_t) {
        const bool crowded = ++running > 2;
        usleep(500);
        --running;
        return -int(crowded);
    };
    CHECK(run_job([&](hls_call_t* call) { return parallel_for(call, 40, at_most_two); }) == 0);
    hls_set_num_threads(4);
    CHECK(meets(4));
    usleep(20'000);
    CHECK(meets(4));
    hls_shutdown_threads();
    CHECK(meets(4));
}

TEST_CASE("the default is HLS_NUM_THREADS, or else the processors that the process may use") {
    const Threads threads(1);
    const auto count_with = [](const char* text) {
        setenv("HLS_NUM_THREADS", text, 1);
        hls_set_num_threads(0);
        unsetenv("HLS_NUM_THREADS");
        return hls_num_threads();
    };
    CHECK(count_with("7") == 7);
    CHECK(count_with("99999999999999999999") == 1024);
    std::jthread([&] {
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        for (const char* text : {"", "0", "-3", "4x"}) CHECK(count_with(text) == 1);
    }).join();
}

TEST_CASE("an inner loop gets the idle threads, its caller's among them") {
    const Threads threads(3);
    CHECK(run_job([](hls_call_t* call) {
              const auto caller = std::this_thread::get_id();
              return meet(call, 2, [&] { return std::this_thread::get_id() == caller ? 0 : meet(call, 3); });
          }) == 0);
}

TEST_CASE("more callers than the pool has slots all run nested loops") {
    const Threads threads(4);
    std::atomic<int> good = 0;
    std::vector<std::jthread> callers;
    for (int i = 0; i < 80; ++i) {
        callers.emplace_back([&, i] {
            run_job([&](hls_call_t* call) {
                return parallel_for(call, 2, [&](int64_t) { return usleep(5000), good += nests(1 + i % 9), 0; });
            });
        });
    }
    callers.clear();
    CHECK(good == 160);
}

TEST_CASE("a task's error reaches the caller's thread, and stops the loop") {
    const Threads threads(2);
    CHECK_ERROR(run_job([](hls_call_t* call) {
                    const auto caller = std::this_thread::get_id();
                    return meet(call, 2, [&] {
                        return std::this_thread::get_id() == caller ? 0 : hls_fail(call, -27, "no", nullptr);
                    });
                }),
                -27, "job: no");
    CHECK_ERROR(run_job([](hls_call_t* call) {
                    return parallel_for(call, int64_t(1) << 50, [](int64_t i) { return i == 9 ? -7 : 0; });
                }),
                -7, "job: failed with error -7");
}

TEST_CASE("a forked child starts a pool of its own") {
    const Threads threads(3);
    REQUIRE(meets(3));
    const pid_t child = fork();
    if (child == 0) _exit(meets(3) && nests(6) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
}

TEST_CASE("the body and every task run in the standard floating-point mode, and the caller keeps its own") {
    const Threads threads(3);
    hls_shutdown_threads(); // so that the workers inherit the odd mode, unless it is set for them
    const auto standard = [] {
        volatile float one = 1, tiny = FLT_MIN;
        return one + tiny == 1 && one - tiny == 1 && tiny / 4 * 4 == FLT_MIN ? 0 : -1;
    };
    hls_context_t own_threads{.parallel_for = thread_per_task};
    Image dst(2, 1);
    SUBCASE("the short way") {}
    SUBCASE("the general way") { dst.dims[0].stride = -1; }
    for (hls_context_t* context : {static_cast<hls_context_t*>(nullptr), &own_threads}) {
        fenv_t saved;
        fegetenv(&saved);
        fesetround(FE_UPWARD);
#if defined(__x86_64__)
        _mm_setcsr(_mm_getcsr() | 0x8040); // flush subnormals
#endif
        feclearexcept(FE_ALL_EXCEPT);
        const int result =
            run_job([&](hls_call_t* call) { return standard() + meet(call, 3, standard); }, context, {&dst.buffer});
        const int raised = fetestexcept(FE_ALL_EXCEPT), after = standard();
        fesetenv(&saved);
        CHECK(result == 0);
        CHECK(raised == 0);
        CHECK(after == -1);
    }
}

TEST_CASE("a context's parallel_for may refuse") {
    hls_context_t context{.parallel_for = [](void*, hls_work_t, int64_t, void*) { return -50; }};
    Image src(9, 4), dst(8, 4);
    CHECK_ERROR(Pairs()(src, dst, &context), -50, "pairs: the context's parallel_for returned -50");
}

TEST_CASE("memory of every size is aligned, and reused") {
    CHECK(run_job([](hls_call_t* call) {
              for (uint64_t bytes = 0; bytes < 9 << 20; bytes += bytes / 3 + 1) {
                  void *a = hls_allocate(call, bytes, "a"), *b = hls_allocate(call, bytes, "b");
                  CHECK(uintptr_t(a) % 64 == 0);
                  CHECK(uint64_t(std::abs(static_cast<char*>(a) - static_cast<char*>(b))) >= bytes);
                  memset(a, 0xff, bytes);
                  hls_release(call, a);
                  CHECK(hls_allocate(call, bytes, "a") == a);
                  hls_release(call, a);
                  hls_release(call, b);
              }
              return 0;
          }) == 0);
}

TEST_CASE("idle memory is capped, and can be given back") {
    void* blocks[3];
    REQUIRE(run_job([&](hls_call_t* call) {
                for (void*& block : blocks) block = hls_allocate(call, 800 << 20, "block");
                for (void* block : blocks) hls_release(call, block);
                return 0;
            }) == 0);
    CHECK(!mapped(blocks[0]));
    CHECK(mapped(blocks[1]));
    CHECK(mapped(blocks[2]));
    hls_release_unused_memory();
    CHECK(!mapped(blocks[2]));
}

TEST_CASE("small blocks past what a thread keeps are reused too" * doctest::skip(!counts_heap)) {
    const auto blocks_of_a_call = [] {
        std::set<void*> blocks;
        run_job([&](hls_call_t* call) {
            for (int i = 0; i < 30; ++i) blocks.insert(hls_allocate(call, 900 << 10, "block"));
            for (void* block : blocks) hls_release(call, block);
            return 0;
        });
        return blocks;
    };
    hls_release_unused_memory();
    const size_t before = heap_in_use();
    const std::set<void*> first = blocks_of_a_call();
    CHECK(heap_in_use() - before >= 30 * (900 << 10));
    CHECK(blocks_of_a_call() == first);
}

TEST_CASE("the limit, and a release, cover every thread's blocks" * doctest::skip(!counts_heap)) {
    constexpr size_t block = 512 << 10;
    hls_release_unused_memory();
    const size_t before = heap_in_use();
    const auto idle_blocks = [&] { return (heap_in_use() + block / 2 - before) / block; };
    const auto use_four = [] {
        run_job([](hls_call_t* call) {
            void* blocks[4];
            for (void*& memory : blocks) memory = hls_allocate(call, block, "block");
            for (void* memory : blocks) hls_release(call, memory);
            return 0;
        });
    };
    std::latch used(1), done(1);
    const std::jthread other([&] { use_four(), used.count_down(), done.wait(); });
    used.wait();
    use_four();
    CHECK(idle_blocks() == 8);
    const uint64_t usual = hls_set_host_pool_limit(3 * block);
    CHECK(idle_blocks() == 3);
    use_four();
    CHECK(idle_blocks() == 3);
    CHECK(hls_set_host_pool_limit(usual) == 3 * block);
    use_four();
    CHECK(idle_blocks() == 4);
    hls_release_unused_memory();
    CHECK(idle_blocks() == 0);
    done.count_down();
}

TEST_CASE("running out of memory is an error that names the func") {
    const auto allocate = [](uint64_t bytes) {
        return run_job([&](hls_call_t* call) { return hls_allocate(call, bytes, "rows") ? 0 : -11; });
    };
    CHECK_ERROR(allocate(uint64_t(1) << 56), -11, "job: out of memory: rows needs 72057594037927936 bytes");
    CHECK_ERROR(allocate(UINT64_MAX), -11, "job: out of memory: rows needs more bytes than can be addressed");
}

TEST_CASE("a context's allocator serves the copies of a call, and gets them all back") {
    struct Heap {
        int allowed = 0, live = 0;
    } heap;
    hls_context_t context{.user = &heap};
    context.allocate = [](void* user, size_t bytes) -> void* {
        Heap& heap = *static_cast<Heap*>(user);
        return heap.allowed-- > 0 ? (++heap.live, aligned_alloc(64, (bytes + 63) & -64)) : nullptr;
    };
    Image src(9, 4), dst(8, 4), transposed_src({0, 9, 4}, {0, 4, 1}), transposed_dst({0, 8, 4}, {0, 4, 1});
    CHECK(Pairs()(transposed_src, dst, &context) == hls_error_null_argument);
    context.release = [](void* user, void* memory) {
        --static_cast<Heap*>(user)->live;
        free(memory);
    };
    CHECK(Pairs()(src, dst, &context) == 0);
    CHECK(heap.allowed == 0);
    for (const int allowed : {0, 1, 2}) {
        heap.allowed = allowed;
        CHECK(Pairs()(transposed_src.fill(), transposed_dst, &context) == (allowed < 2 ? hls_error_out_of_memory : 0));
        CHECK(heap.live == 0);
    }
    CHECK(transposed_dst.holds(Pairs::expected));
}
