#include "cuda/driver.hpp"

#include "core/unloading.hpp"

#include <climits>
#include <cstdlib>
#include <dlfcn.h>
#include <utility>

namespace hlsrt::cuda {

Driver driver;

namespace {

enum class State { Closed, Open, Forked };

/// Retained until the runtime is unloaded, as buffers may live in it.
struct Primary {
    int ordinal, device;
    Context context;
    Primary* next;
};

std::atomic<State> state;
std::atomic<int> chosen_ordinal = -1;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
Primary* primaries;
Gpu* gpus;

[[gnu::constructor]] void start() {
    pthread_atfork(nullptr, nullptr, [] {
        mutex = PTHREAD_MUTEX_INITIALIZER;
        if (state == State::Open) state = State::Forked;
    });
}

int check(hls_call_t& call, Result result, int code, const char* action, const char* name = "") {
    if (result == 0) return 0;
    const char *label = nullptr, *text = nullptr;
    driver.cuGetErrorName(result, &label);
    driver.cuGetErrorString(result, &text);
    if (result >= first_kernel_error && result <= last_kernel_error) code = hls_error_device_run;
    return call.fail(code, "cannot %s%s: %s (%s, %d)", action, name, text ? text : "the driver gives no reason",
                     label ? label : "CUDA error", result);
}

/// Returns the name of a function that the library lacks, or null.
const char* bind_functions(void* library) {
#define HLS_BIND(name, suffix, ...)                                                                                    \
    if (!(driver.name = reinterpret_cast<decltype(driver.name)>(dlsym(library, #name suffix)))) return #name suffix;
    HLS_CUDA_FUNCTIONS(HLS_BIND)
#undef HLS_BIND
    driver.hls_sim_forget = reinterpret_cast<decltype(driver.hls_sim_forget)>(dlsym(library, "hls_sim_forget"));
    return nullptr;
}

/// A failure is not remembered, so the next call tries again.
int open_driver(const Session& session) {
    hls_call_t& call = session.call;
    const Lock lock(mutex);
    if (state == State::Open) return 0;
    if (state == State::Forked) {
        return call.fail(hls_error_device, "CUDA cannot be used in a process that was forked after its parent used it");
    }
    const char* path = secure_getenv("HLS_CUDA_DRIVER");
    const bool named = path && *path;
    if (!named) path = "libcuda.so.1";
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return call.fail(hls_error_device, "no CUDA driver was found (%s): %s", dlerror(),
                         named ? "check HLS_CUDA_DRIVER" : "install NVIDIA's driver, or compile with -target cpu");
    }
    if (const char* missing = bind_functions(library)) {
        dlclose(library);
        return call.fail(hls_error_device, "a CUDA driver of version 12.0 or later is needed, but %s has no %s", path,
                         missing);
    }
    if (const int error = session.check(driver.cuInit(0), hls_error_device, "start the CUDA driver ", path))
        return error;
    watch_for_exit();
    state = State::Open;
    return 0;
}

int find_ordinal(hls_call_t& call, int& ordinal) {
    ordinal = call.ordinal >= 0 ? call.ordinal : chosen_ordinal.load();
    if (ordinal >= 0) return 0;
    const char* text = getenv("HLS_GPU_DEVICE");
    char* end = nullptr;
    const long asked = text ? strtol(text, &end, 10) : 0;
    ordinal = int(asked);
    if (!text || (!*end && asked >= 0 && asked <= INT_MAX)) return 0;
    return call.fail(hls_error_device, "HLS_GPU_DEVICE must be the number of a GPU, from 0, but is `%.64s`", text);
}

/// The per-thread stream would be a different one in each task. The legacy stream is ordered against all of those.
Stream stream_of(const hls_context_t& context) {
    const auto handle = uintptr_t(context.cuda_stream);
    return handle == stream_legacy || handle == stream_per_thread ? nullptr : static_cast<Stream>(context.cuda_stream);
}

} // namespace

bool driver_is_open() { return state == State::Open; }

bool has_current_context(hls_call_t& call) {
    Context current = nullptr;
    const Result result = driver_is_open() ? driver.cuCtxGetCurrent(&current) : 0;
    return check(call, result, hls_error_device, "find the CUDA context") == 0 && current;
}

bool is_alive(hls_call_t& call, const Gpu& gpu) {
    if (!driver_is_open()) return false;
    unsigned long long id = 0;
    const Result result = driver.cuCtxGetId(gpu.context, &id);
    if (result == error_deinitialized || result == error_invalid_context || result == error_context_destroyed)
        return false;
    return check(call, result, hls_error_device, "identify the CUDA context") != 0 || id == gpu.id;
}

Gpu* first_gpu() { return gpus; }

void close_driver() {
    while (gpus) free(std::exchange(gpus, gpus->next));
    while (primaries) {
        driver.cuDevicePrimaryCtxRelease(primaries->device);
        free(std::exchange(primaries, primaries->next));
    }
    state = State::Closed;
}

Session::Session(hls_call_t& call) : call(call), stream(stream_of(call.context)) { error = start(); }

Session::~Session() {
    Context popped = nullptr;
    if (pushed_) check(driver.cuCtxPopCurrent(&popped), hls_error_device, "leave the CUDA context");
}

int Session::start() {
    if (const int error = driver_is_open() ? 0 : open_driver(*this)) return error;
    Context current = nullptr;
    if (const int error = check(driver.cuCtxGetCurrent(&current), hls_error_device, "find the CUDA context"))
        return error;
    if (const int error = call.gpu ? 0 : choose_gpu(call.ordinal >= 0 ? nullptr : current)) return error;
    if (current == call.gpu->context) return 0;
    const int error = check(driver.cuCtxPushCurrent(call.gpu->context), hls_error_device, "enter the CUDA context");
    pushed_ = !error;
    return error;
}

int Session::find_primary(Context& context) {
    int ordinal = 0, count = 0, device = 0;
    if (const int error = find_ordinal(call, ordinal)) return error;
    for (const Primary* primary = primaries; primary && !context; primary = primary->next) {
        if (primary->ordinal == ordinal) context = primary->context;
    }
    if (context) return 0;
    if (const int error = check(driver.cuDeviceGetCount(&count), hls_error_device, "count the GPUs")) return error;
    if (ordinal >= count) {
        return call.fail(hls_error_device, "%s chose GPU %d, but there %s only %d, numbered from 0",
                         call.ordinal >= 0    ? "the caller"
                         : chosen_ordinal < 0 ? "HLS_GPU_DEVICE"
                                              : "hls_set_gpu_device",
                         ordinal, count == 1 ? "is" : "are", count);
    }
    auto* primary = static_cast<Primary*>(malloc(sizeof(Primary)));
    if (!primary) return call.fail(hls_error_out_of_memory, "out of memory");
    Result result = driver.cuDeviceGet(&device, ordinal);
    if (!result) result = driver.cuDevicePrimaryCtxRetain(&context, device);
    if (result) {
        free(primary);
        return check(result, hls_error_device, "create a CUDA context");
    }
    *primary = {ordinal, device, context, primaries};
    primaries = primary;
    return 0;
}

int Session::choose_gpu(Context context) {
    if (!context && call.home && is_alive(call, *call.home)) {
        call.gpu = call.home;
        return call.failure();
    }
    const Lock lock(mutex);
    if (const int error = context ? 0 : find_primary(context)) return error;
    unsigned long long id = 0;
    if (const int error = check(driver.cuCtxGetId(context, &id), hls_error_device, "identify the CUDA context"))
        return error;
    Gpu* gpu = gpus;
    while (gpu && gpu->id != id) gpu = gpu->next;
    if (!gpu) {
        if (!(gpu = static_cast<Gpu*>(malloc(sizeof(Gpu))))) return call.fail(hls_error_out_of_memory, "out of memory");
        *gpu = {.id = id, .context = context, .next = gpus, .mutex = PTHREAD_MUTEX_INITIALIZER};
        gpus = gpu;
    }
    call.gpu = gpu;
    return 0;
}

int Session::check(Result result, int code, const char* action, const char* name) const {
    return cuda::check(call, result, code, action, name);
}

int synchronize(hls_call_t& call, bool all_streams) {
    const Session session(call);
    if (session.error) return session.error;
    const bool one_stream = call.context.cuda_stream && !all_streams;
    const Result result = one_stream ? driver.cuStreamSynchronize(session.stream) : driver.cuCtxSynchronize();
    return session.check(result, hls_error_device_sync, "finish the work queued on the GPU");
}

int compute_capability(hls_call_t& call, int& major, int& minor) {
    const Session session(call);
    if (session.error) return session.error;
    int device = 0;
    Result result = driver.cuCtxGetDevice(&device);
    if (!result) result = driver.cuDeviceGetAttribute(&major, attribute_major, device);
    if (!result) result = driver.cuDeviceGetAttribute(&minor, attribute_minor, device);
    return session.check(result, hls_error_device, "read the GPU's compute capability");
}

} // namespace hlsrt::cuda

int hls_set_gpu_device(int ordinal) { return hlsrt::cuda::chosen_ordinal.exchange(ordinal < 0 ? -1 : ordinal); }

int hls_on_gpu(int ordinal, int (*work)(void* closure), void* closure) {
    hls_call_t call(nullptr, __func__);
    call.ordinal = ordinal;
    const hlsrt::cuda::Session session(call);
    return session.error ? call.finish(session.error) : work(closure);
}
