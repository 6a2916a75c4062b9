// The state behind the entry points, and the way into it. The entry points are in the files `api_*.cpp`.
#pragma once

#include "launch.hpp"
#include "queue.hpp"

/// Declares a function of the CUDA driver's interface.
#define HLSSIM_ENTRY extern "C" hlssim::Status

namespace hlssim {

/// A context, module, function, stream, event or texture object: a number that is never reused.
using Handle = uintptr_t;

struct DeviceModel {
    int sm;
    int multiprocessors;
    int max_shared_bytes; ///< for a block that opts in
};

inline constexpr Dim3 max_block_shape{1024, 1024, 64};
inline constexpr Dim3 max_grid_shape{0x7fffffff, 65535, 65535};
inline constexpr uint32_t max_block_threads = 1024;
inline constexpr uint32_t max_pitch = 0x7fffffff;
inline constexpr uint32_t texture_alignment = 512;
inline constexpr uint32_t texture_pitch_alignment = 32;
inline constexpr uint32_t max_texture_width = 131072, max_texture_height = 65000, max_texture_pitch = 2097120;

struct LoadedKernel {
    std::shared_ptr<const Module> module;
    const Kernel* kernel;
    uint64_t max_dynamic_shared_bytes;
};

struct Context {
    /// Finds a handle's object in one of the tables below, or fails.
    template <class T>
    static T& find(std::map<Handle, T>& table, Handle handle, const char* what) {
        const auto found = table.find(handle);
        if (found == table.end())
            fail(Status::InvalidHandle, "the {} {:#x} was destroyed, or is not of the current context", what, handle);
        return found->second;
    }

    Stream stream(Handle handle);
    /// Adds `action` to a stream. If it fails, the context is lost.
    Queue::Ticket enqueue(Stream stream, std::function<void()> action);

    uint64_t id = 0;
    int device = 0;
    DeviceMemory memory;
    Queue queue;
    std::map<Handle, std::shared_ptr<const Module>> modules;
    std::map<Handle, LoadedKernel> kernels;
    std::map<Handle, Stream> streams;
    std::map<Handle, Queue::Ticket> events;
    Textures textures;
    std::optional<Error> fault; ///< every later call returns this
};

struct Driver {
    Handle new_handle() { return last_handle += 16; }
    /// The calling thread's context. Fails if it has none.
    Context& current_even_if_lost();
    /// The same, and fails again with any fault that it has had.
    Context& current();

    DeviceModel device{};
    std::map<Handle, Context> contexts;
    std::vector<int> primary_references; ///< for each device
    Handle last_handle = 0x1000;
    Counts counts;
    uint64_t step_limit = default_step_limit;
};

/// The contexts that a thread has pushed. Plain data, so that it still works while the thread exits.
struct ContextStack {
    Handle top() const { return size == 0 ? 0 : handles[size - 1]; }

    std::array<Handle, 256> handles;
    size_t size;
};

ContextStack& context_stack();

/// What a call needs before it may run.
enum class Needs : uint8_t { Nothing, Init };

/// Runs the body of the entry point `name`: under the one lock, and in the default floating-point mode. Turns an
/// exception into a code, and keeps its report for cuGetErrorString.
Status enter(const char* name, const std::function<void(Driver&)>& body, Needs needs = Needs::Init);

/// Fails if a pointer that the caller gave is null.
template <class T>
T& required(T* pointer) {
    if (!pointer) fail(Status::InvalidValue, "a pointer argument is null");
    return *pointer;
}

} // namespace hlssim
