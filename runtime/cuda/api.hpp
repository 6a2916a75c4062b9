// The part of cuda.h that the runtime uses, so that building it needs no CUDA Toolkit. A test compares the two.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hlsrt::cuda {

using Result = int;
using Address = unsigned long long;
using Context = struct ContextHandle*;
using Stream = struct StreamHandle*;
using Event = struct EventHandle*;
using Image = struct ModuleHandle*; ///< a CUmodule
using Kernel = struct FunctionHandle*;
using TextureObject = unsigned long long;

constexpr Result error_out_of_memory = 2, error_deinitialized = 4;
constexpr Result error_invalid_context = 201, error_context_destroyed = 709;
/// The errors of a kernel, which surface in whichever call comes next.
constexpr Result first_kernel_error = 700, last_kernel_error = 719;
constexpr int attribute_major = 75, attribute_minor = 76;
constexpr int jit_error_log = 5, jit_error_log_size = 6;
constexpr int memory_host = 1, memory_device = 2;
constexpr unsigned event_disable_timing = 2;
constexpr uintptr_t stream_legacy = 1, stream_per_thread = 2;
constexpr int attribute_texture_alignment = 14, attribute_texture_pitch_alignment = 51;
constexpr int attribute_texture_width = 70, attribute_texture_height = 71, attribute_texture_pitch = 72;
constexpr int resource_pitched = 3;
constexpr int format_u8 = 1, format_u16 = 2, format_u32 = 3, format_i8 = 8, format_i16 = 9;
constexpr int format_f16 = 0x10, format_f32 = 0x20;
constexpr int address_wrap = 0, address_clamp = 1, address_mirror = 2, address_border = 3;
constexpr int filter_point = 0, filter_linear = 1;
constexpr unsigned texture_read_as_integer = 1, texture_normalized_coordinates = 2;

/// CUDA_MEMCPY2D
struct Copy2D {
    struct Side {
        size_t x, y;
        int memory;
        void* host;
        Address device;
        void* array;
        size_t pitch;
    };
    Side from, to;
    size_t width, height;
};

/// CUDA_RESOURCE_DESC, for CU_RESOURCE_TYPE_PITCH2D
struct PitchedResource {
    int kind = resource_pitched;
    Address first;
    int format;
    unsigned channels;
    size_t width, height, pitch;
    int unused[24];
};

/// CUDA_TEXTURE_DESC
struct TextureSettings {
    int address_modes[3];
    int filter;
    unsigned flags;
    int unused[21];
};

// Each is X(name, suffix of its symbol, parameters). Other suffixes of a name resolve too, but to other parameters.
// clang-format off
#define HLS_CUDA_FUNCTIONS(X) \
    X(cuInit, "", unsigned) \
    X(cuGetErrorName, "", Result, const char**) \
    X(cuGetErrorString, "", Result, const char**) \
    X(cuDeviceGet, "", int*, int) \
    X(cuDeviceGetCount, "", int*) \
    X(cuDeviceGetAttribute, "", int*, int, int) \
    X(cuDevicePrimaryCtxRetain, "", Context*, int) \
    X(cuDevicePrimaryCtxRelease, "_v2", int) \
    X(cuCtxGetCurrent, "", Context*) \
    X(cuCtxPushCurrent, "_v2", Context) \
    X(cuCtxPopCurrent, "_v2", Context*) \
    X(cuCtxGetId, "", Context, unsigned long long*) \
    X(cuCtxGetDevice, "", int*) \
    X(cuCtxSynchronize, "", void) \
    X(cuModuleLoadDataEx, "", Image*, const void*, unsigned, int*, void**) \
    X(cuModuleGetFunction, "", Kernel*, Image, const char*) \
    X(cuModuleUnload, "", Image) \
    X(cuLaunchKernel, "", Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, \
      void**, void**) \
    X(cuStreamSynchronize, "", Stream) \
    X(cuStreamWaitEvent, "", Stream, Event, unsigned) \
    X(cuEventCreate, "", Event*, unsigned) \
    X(cuEventRecord, "", Event, Stream) \
    X(cuEventDestroy, "_v2", Event) \
    X(cuMemAlloc, "_v2", Address*, size_t) \
    X(cuMemFree, "_v2", Address) \
    X(cuMemcpyHtoDAsync, "_v2", Address, const void*, size_t, Stream) \
    X(cuMemcpyDtoHAsync, "_v2", void*, Address, size_t, Stream) \
    X(cuMemcpyDtoDAsync, "_v2", Address, Address, size_t, Stream) \
    X(cuMemcpy2DAsync, "_v2", const Copy2D*, Stream) \
    X(cuTexObjectCreate, "", TextureObject*, const PitchedResource*, const TextureSettings*, const void*) \
    X(cuTexObjectDestroy, "", TextureObject)
// clang-format on

struct Driver {
#define HLS_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    HLS_CUDA_FUNCTIONS(HLS_DECLARE)
#undef HLS_DECLARE

    /// Only the simulator has this. It marks memory as never written, so that a pool does not hide a kernel's fault.
    void (*hls_sim_forget)(uint64_t address, uint64_t bytes);
};

} // namespace hlsrt::cuda
