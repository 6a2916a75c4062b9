// One call into the runtime: its context, its GPU, and the first error that any of its threads met.
#pragma once

// Everything else in the library is hidden.
#pragma GCC visibility push(default)
#include <hls/abi.h>
#pragma GCC visibility pop

#include <atomic>
#include <pthread.h>

namespace hlsrt {

namespace cuda {
struct Gpu;
struct Module;
} // namespace cuda

constexpr int message_size = 2048;
constexpr hls_context_t default_context{};

class Lock {
public:
    explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
    ~Lock() { pthread_mutex_unlock(&mutex_); }
    Lock(const Lock&) = delete;

private:
    pthread_mutex_t& mutex_;
};

} // namespace hlsrt

struct hls_call_t {
    hls_call_t(const hls_context_t* given, const char* name)
        : context(given ? *given : hlsrt::default_context), name(name) {}

    /// Records an error, unless one came first, and returns `code`.
    [[gnu::cold, gnu::format(printf, 3, 4), gnu::visibility("hidden")]] int fail(int code, const char* format, ...);
    /// The recorded error, or 0. What cleans up may record one that it cannot return.
    int failure() const { return error.load(std::memory_order_relaxed); }
    /// Ends the call on the caller's thread: reports the recorded error or else `result`, and returns its code.
    int finish(int result) { return result || error.load(std::memory_order_relaxed) ? report(result) : 0; }

    const hls_context_t& context;
    const char* name; ///< of the algorithm or function, to start each message
    hlsrt::cuda::Gpu* gpu = nullptr;
    hlsrt::cuda::Gpu* home = nullptr; ///< where its buffers' device memory was allocated, if that is known
    int ordinal = -1;                 ///< of the GPU that it must use, whatever context is current
    const hlsrt::cuda::Module* module = nullptr;
    pthread_mutex_t storage_mutex = PTHREAD_MUTEX_INITIALIZER;
    std::atomic<bool> leases_textures = false;

private:
    [[gnu::visibility("hidden")]] int report(int result);

    std::atomic<int> error = 0;
    char message[hlsrt::message_size];
};
