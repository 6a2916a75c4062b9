#include "driver.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <mutex>
#include <unistd.h>

namespace hlssim {
namespace {

constexpr DeviceModel device_models[] = {
    {75, 40, 64 << 10}, {80, 108, 163 << 10}, {86, 82, 99 << 10}, {89, 128, 99 << 10}, {90, 132, 227 << 10}};

struct StatusText {
    Status status;
    const char* name;
    const char* meaning;
};

constexpr StatusText status_texts[] = {
    {Status::Success, "CUDA_SUCCESS", "no error"},
    {Status::InvalidValue, "CUDA_ERROR_INVALID_VALUE", "an argument is not valid"},
    {Status::OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {Status::NotInitialized, "CUDA_ERROR_NOT_INITIALIZED", "the driver is not initialized"},
    {Status::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "there is no such device"},
    {Status::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "the context is not valid"},
    {Status::InvalidPtx, "CUDA_ERROR_INVALID_PTX", "the PTX is not valid"},
    {Status::UnsupportedPtxVersion, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "the PTX is too new"},
    {Status::InvalidHandle, "CUDA_ERROR_INVALID_HANDLE", "a handle is not valid"},
    {Status::NotFound, "CUDA_ERROR_NOT_FOUND", "there is no such symbol"},
    {Status::IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "the device used an illegal address"},
    {Status::LaunchTimeout, "CUDA_ERROR_LAUNCH_TIMEOUT", "a kernel did not finish"},
    {Status::MisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS", "the device used a misaligned address"},
    {Status::LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "a kernel failed"},
};

const StatusText* text_of(Status status) {
    const auto* found = std::ranges::find(status_texts, status, &StatusText::status);
    return found == std::end(status_texts) ? nullptr : found;
}

/// The process that called cuInit, or 0.
std::atomic<pid_t> initialized_in;
std::mutex lock;

/// The calling thread's latest failure. Plain data, so that it still works while the thread exits.
thread_local struct {
    Status status;
    char report[4096];
} last_failure;

Status remember(Status status, const char* name, std::string_view report) {
    // A kernel's fault surfaces in whichever call comes later, which is not to blame.
    const bool is_of_this_call = status < Status::IllegalAddress;
    last_failure.status = status;
    *fmt::format_to_n(last_failure.report, sizeof last_failure.report - 1, "{}{}{}", is_of_this_call ? name : "",
                      is_of_this_call ? ": " : "", report)
         .out = '\0';
    return status;
}

DeviceModel chosen_device() {
    const char* name = std::getenv("HLS_SIM_DEVICE");
    if (!name || !*name) name = "sm_90";
    for (const DeviceModel& model : device_models)
        if (name == fmt::format("sm_{}", model.sm)) return model;
    fail(Status::InvalidDevice, "HLS_SIM_DEVICE is `{}`: use sm_75, sm_80, sm_86, sm_89 or sm_90", name);
}

size_t chosen_device_count() {
    const char* text = std::getenv("HLS_SIM_DEVICE_COUNT");
    if (!text || !*text) return 1;
    if (*text >= '1' && *text <= '8' && !text[1]) return *text - '0';
    fail(Status::InvalidDevice, "HLS_SIM_DEVICE_COUNT is `{}`: use 1 to 8", text);
}

} // namespace

Stream Context::stream(Handle handle) {
    if (handle <= 1) return legacy_stream;
    // The per-thread default stream. A thread's context stack serves as its name.
    if (handle == 2) return {reinterpret_cast<uintptr_t>(&context_stack()), Stream::Kind::Blocking};
    return find(streams, handle, "stream");
}

Queue::Ticket Context::enqueue(Stream stream, std::function<void()> action) {
    return queue.add(stream, [this, action = std::move(action)] {
        try {
            action();
        } catch (const Error& error) {
            fault = error;
        } catch (const std::bad_alloc&) {
            fault = {Status::LaunchFailed, "the host ran out of memory for the simulation"};
        }
        if (fault) throw Error(*fault);
    });
}

Context& Driver::current_even_if_lost() {
    const Handle handle = context_stack().top();
    if (handle == 0) fail(Status::InvalidContext, "no context is current on this thread");
    const auto found = contexts.find(handle);
    if (found == contexts.end()) fail(Status::InvalidContext, "the current context has been destroyed");
    return found->second;
}

Context& Driver::current() {
    Context& context = current_even_if_lost();
    if (context.fault) throw Error(*context.fault);
    return context;
}

ContextStack& context_stack() {
    thread_local ContextStack stack;
    return stack;
}

Status enter(const char* name, const std::function<void(Driver&)>& body, Needs needs) {
    // Checked before the lock, which a forked child may have inherited held.
    const pid_t owner = initialized_in;
    if (owner != 0 && owner != getpid())
        return remember(Status::NotInitialized, name, "a child that was forked after cuInit cannot use CUDA");
    if (owner == 0 && needs == Needs::Init) return remember(Status::NotInitialized, name, "cuInit has not been called");

    const std::lock_guard guard(lock);
    static Driver& driver = *new Driver; // never destroyed, as calls may come while the process exits
    std::fenv_t callers_mode;
    std::fegetenv(&callers_mode);
    std::fesetenv(FE_DFL_ENV);
    Status status = Status::Success;
    try {
        body(driver);
    } catch (const Error& error) {
        status = remember(error.status, name, error.report);
    } catch (const std::bad_alloc&) {
        status = remember(Status::OutOfMemory, name, "the host ran out of memory for the simulation");
    }
    std::fesetenv(&callers_mode);
    return status;
}

HLSSIM_ENTRY cuInit(unsigned flags) {
    const auto initialize = [&](Driver& driver) {
        if (flags != 0) fail(Status::InvalidValue, "the flags must be 0");
        if (initialized_in == 0) {
            driver.device = chosen_device();
            driver.primary_references.resize(chosen_device_count());
        }
        initialized_in = getpid();
    };
    return enter(__func__, initialize, Needs::Nothing);
}

HLSSIM_ENTRY cuGetErrorName(Status status, const char** name) {
    const StatusText* text = text_of(status);
    if (name) *name = text ? text->name : nullptr;
    return name && text ? Status::Success : Status::InvalidValue;
}

HLSSIM_ENTRY cuGetErrorString(Status status, const char** string) {
    const StatusText* text = text_of(status);
    const bool has_report = status != Status::Success && status == last_failure.status;
    if (string) *string = has_report ? last_failure.report : text ? text->meaning : nullptr;
    return string && text ? Status::Success : Status::InvalidValue;
}

} // namespace hlssim
