// Compares the runtime's own declarations with cuda.h, and prints its kernel for ptxas.
#include "cuda/api.hpp"
#include "cuda/copy_kernel.hpp"

#include <cstdio>
#include <cuda.h>
#include <string_view>
#include <type_traits>

using namespace hlsrt::cuda;

namespace {

/// The type that stands for one of cuda.h's.
template <class T>
struct Ours {
    using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
using Our = typename Ours<T>::Type;

#define STANDS_FOR(ours, ...)                                                                                          \
    struct Ours<__VA_ARGS__> {                                                                                         \
        using Type = ours;                                                                                             \
    }
template <class T>
STANDS_FOR(Our<T>*, T*);
template <class R, class... Parameters>
STANDS_FOR(Our<R>(Our<Parameters>...), R(Parameters...));
template <>
STANDS_FOR(Context, CUcontext);
template <>
STANDS_FOR(Stream, CUstream);
template <>
STANDS_FOR(Event, CUevent);
template <>
STANDS_FOR(Image, CUmodule);
template <>
STANDS_FOR(Kernel, CUfunction);
template <>
STANDS_FOR(const Copy2D, const CUDA_MEMCPY2D);
template <>
STANDS_FOR(const PitchedResource, const CUDA_RESOURCE_DESC);
template <>
STANDS_FOR(const TextureSettings, const CUDA_TEXTURE_DESC);
template <>
STANDS_FOR(const void, const CUDA_RESOURCE_VIEW_DESC);

// cuda.h adds each suffix with a macro.
#define EXPANDED(name) #name
#define COMPARE(name, suffix, ...)                                                                                     \
    static_assert(std::string_view(#name suffix) == EXPANDED(name));                                                   \
    static_assert(std::is_same_v<Result(__VA_ARGS__), Our<decltype(name)>>);
HLS_CUDA_FUNCTIONS(COMPARE)

static_assert(sizeof(CUresult) == sizeof(int) && sizeof(CUjit_option) == sizeof(int));
static_assert(error_out_of_memory == CUDA_ERROR_OUT_OF_MEMORY && error_deinitialized == CUDA_ERROR_DEINITIALIZED);
static_assert(error_invalid_context == CUDA_ERROR_INVALID_CONTEXT);
static_assert(error_context_destroyed == CUDA_ERROR_CONTEXT_IS_DESTROYED);
static_assert(first_kernel_error == CUDA_ERROR_ILLEGAL_ADDRESS && last_kernel_error == CUDA_ERROR_LAUNCH_FAILED);
static_assert(attribute_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(attribute_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(jit_error_log == CU_JIT_ERROR_LOG_BUFFER && jit_error_log_size == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(memory_host == CU_MEMORYTYPE_HOST && memory_device == CU_MEMORYTYPE_DEVICE);
static_assert(event_disable_timing == CU_EVENT_DISABLE_TIMING);
static_assert(attribute_texture_alignment == CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
static_assert(attribute_texture_pitch_alignment == CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
static_assert(attribute_texture_width == CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
static_assert(attribute_texture_height == CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
static_assert(attribute_texture_pitch == CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH);
static_assert(resource_pitched == CU_RESOURCE_TYPE_PITCH2D && format_u32 == CU_AD_FORMAT_UNSIGNED_INT32);
static_assert(format_u8 == CU_AD_FORMAT_UNSIGNED_INT8 && format_u16 == CU_AD_FORMAT_UNSIGNED_INT16);
static_assert(format_i8 == CU_AD_FORMAT_SIGNED_INT8 && format_i16 == CU_AD_FORMAT_SIGNED_INT16);
static_assert(format_f16 == CU_AD_FORMAT_HALF && format_f32 == CU_AD_FORMAT_FLOAT);
static_assert(address_wrap == CU_TR_ADDRESS_MODE_WRAP && address_clamp == CU_TR_ADDRESS_MODE_CLAMP);
static_assert(address_mirror == CU_TR_ADDRESS_MODE_MIRROR && address_border == CU_TR_ADDRESS_MODE_BORDER);
static_assert(filter_point == CU_TR_FILTER_MODE_POINT && filter_linear == CU_TR_FILTER_MODE_LINEAR);
static_assert(texture_read_as_integer == CU_TRSF_READ_AS_INTEGER);
static_assert(texture_normalized_coordinates == CU_TRSF_NORMALIZED_COORDINATES);

#define SAME_FIELD(ours, theirs)                                                                                       \
    static_assert(offsetof(Copy2D, ours) == offsetof(CUDA_MEMCPY2D, theirs) &&                                         \
                  sizeof(Copy2D{}.ours) == sizeof(CUDA_MEMCPY2D::theirs))
static_assert(sizeof(Copy2D) == sizeof(CUDA_MEMCPY2D));
SAME_FIELD(from.memory, srcMemoryType);
SAME_FIELD(from.host, srcHost);
SAME_FIELD(from.device, srcDevice);
SAME_FIELD(from.pitch, srcPitch);
SAME_FIELD(to.memory, dstMemoryType);
SAME_FIELD(to.host, dstHost);
SAME_FIELD(to.device, dstDevice);
SAME_FIELD(to.pitch, dstPitch);
SAME_FIELD(width, WidthInBytes);
SAME_FIELD(height, Height);

#define SAME_OFFSET(Ours, ours, Theirs, theirs)                                                                        \
    static_assert(sizeof(Ours) == sizeof(Theirs) && offsetof(Ours, ours) == offsetof(Theirs, theirs))
SAME_OFFSET(PitchedResource, first, CUDA_RESOURCE_DESC, res.pitch2D.devPtr);
SAME_OFFSET(PitchedResource, format, CUDA_RESOURCE_DESC, res.pitch2D.format);
SAME_OFFSET(PitchedResource, channels, CUDA_RESOURCE_DESC, res.pitch2D.numChannels);
SAME_OFFSET(PitchedResource, width, CUDA_RESOURCE_DESC, res.pitch2D.width);
SAME_OFFSET(PitchedResource, height, CUDA_RESOURCE_DESC, res.pitch2D.height);
SAME_OFFSET(PitchedResource, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes);
SAME_OFFSET(TextureSettings, filter, CUDA_TEXTURE_DESC, filterMode);
SAME_OFFSET(TextureSettings, flags, CUDA_TEXTURE_DESC, flags);

} // namespace

int main() {
    if (uintptr_t(CU_STREAM_LEGACY) != stream_legacy || uintptr_t(CU_STREAM_PER_THREAD) != stream_per_thread) return 1;
    return puts(copy_kernel_ptx) < 0;
}
