/* The runtime that compiled algorithms link against: buffers, errors, contexts and device memory. C99 and C++.
 *
 * Every function is thread-safe, takes a null context to mean the defaults, and neither aborts, prints nor throws.
 * One that returns an int gives 0 or a negative hls_error_t, and leaves a message for hls_last_error. */
#ifndef HLS_RUNTIME_H
#define HLS_RUNTIME_H

#include <hls/metadata.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors. The numbers above -100 mean what they do in Halide. */

typedef enum hls_error_t {
    hls_success = 0,
    hls_error_generic = -1,
    hls_error_bad_type = -3,
    hls_error_out_of_bounds = -4,
    hls_error_buffer_too_large = -5,
    hls_error_extent_too_large = -6,
    hls_error_constraint = -8,
    hls_error_scalar_too_small = -9,
    hls_error_scalar_too_large = -10,
    hls_error_out_of_memory = -11,
    hls_error_null_argument = -12,
    hls_error_copy_to_host = -14,
    hls_error_copy_to_device = -15,
    hls_error_device_malloc = -16,
    hls_error_device_sync = -17,
    hls_error_device_free = -18,
    hls_error_no_device_interface = -19,
    hls_error_device_run = -23,
    hls_error_require = -27,
    hls_error_negative_extent = -28,
    hls_error_device = -29,
    hls_error_wrap_native = -32,
    hls_error_detach_native = -33,
    hls_error_host_is_null = -34,
    hls_error_no_device_memory = -36,
    hls_error_both_dirty = -37,
    hls_error_null_buffer = -38,
    hls_error_buffer_copy = -39,
    hls_error_device_crop = -41,
    hls_error_wrong_interface = -42,
    hls_error_bad_rank = -43,
    hls_error_overflow = -100,
    hls_error_overlap = -101,
    hls_error_abi_version = -102
} hls_error_t;

/* The message of the last call that failed on this thread, or "". It lasts until this thread's next failure. */
const char* hls_last_error(void);

/* Buffers. These types have the binary layout of Halide's. */

typedef enum hls_type_code_t {
    hls_type_int = 0,
    hls_type_uint = 1, /* with 1 bit, a bool stored in a byte */
    hls_type_float = 2,
    hls_type_handle = 3,
    hls_type_bfloat = 4
} hls_type_code_t;

typedef struct hls_dimension_t {
    int32_t min, extent;
    int32_t stride; /* in elements; may be negative or zero */
    uint32_t flags;
} hls_dimension_t;

/* Which side holds changes that the other lacks. */
typedef enum hls_buffer_flag_t { hls_host_dirty = 1, hls_device_dirty = 2 } hls_buffer_flag_t;

typedef struct hls_device_interface_t hls_device_interface_t;

typedef struct hls_buffer_t {
    uint64_t device; /* the element at the mins, on the device, or 0 */
    const hls_device_interface_t* device_interface;
    uint8_t* host;  /* the element at the mins, or null */
    uint64_t flags; /* of hls_buffer_flag_t */
    hls_type_t type;
    int32_t dimensions;
    hls_dimension_t* dim; /* innermost first */
    void* padding;
} hls_buffer_t;

/* Describes host memory. The result points at `data` and `dims`, and owns neither. */
hls_buffer_t hls_buffer_wrap(void* data, hls_type_t type, int32_t rank, hls_dimension_t* dims);

/* Contexts. Start from `hls_context_t context = {0};`: a zero field means the default, in later releases too. */

/* One iteration of a parallel loop. Returns 0 or an error. */
typedef int (*hls_work_t)(void* closure, int64_t index);

struct hls_context_t {
    void* user;        /* the first argument of each callback */
    void* cuda_stream; /* a CUstream or cudaStream_t, which orders the call's copies and kernels */

    /* Host memory for intermediate results, aligned to 64 bytes; null means that there is none. Set both or neither.
     * Several threads may call them at once. */
    void* (*allocate)(void* user, size_t bytes);
    void (*release)(void* user, void* memory);

    /* Runs work(closure, i) for each i in [0, count), on any threads, and waits for them. Returns 0, or an error that
     * one returned, after which it may skip the rest. `work` may call it again. */
    int (*parallel_for)(void* user, hls_work_t work, int64_t count, void* closure);

    /* Called once, on the caller's thread, before a call returns an error. */
    void (*on_error)(void* user, int code, const char* message);

    void* reserved[10];
};

/* Threads and pools. */

/* The number of threads that share a parallel loop, the caller included. */
int hls_num_threads(void);
/* Sets that number, or restores the default if `count` is not positive. Returns the previous number. */
int hls_set_num_threads(int count);
/* Ends the pool's threads. The next parallel loop starts them again. Not to be called from inside a loop. */
void hls_shutdown_threads(void);
/* Gives the system back the host memory kept for later calls. */
void hls_release_unused_memory(void);
/* The same for device memory, in the CUDA context that this thread's calls use. Waits for the GPU if there is any. */
int hls_release_unused_device_memory(hls_context_t* context);
/* Each sets the most bytes kept for later calls, and returns the previous limit. The host's applies at once. The
 * device's is for each CUDA context, and applies when a call there next ends its use of a block. */
uint64_t hls_set_host_pool_limit(uint64_t bytes);
uint64_t hls_set_device_pool_limit(uint64_t bytes);
/* How many arguments of this thread's calls have gone through a copy because the code was compiled for another
 * layout. Read it before and after a call. */
uint64_t hls_layout_copies(void);

/* Device memory. */

/* The first argument of an entry is the `user` of the caller's context. CUDA's entries ignore it, and use the default
 * stream: to choose a stream, call the functions below. */
struct hls_device_interface_t {
    int (*device_malloc)(void* user, hls_buffer_t* buffer, const hls_device_interface_t* device_interface);
    int (*device_free)(void* user, hls_buffer_t* buffer);
    int (*device_sync)(void* user, hls_buffer_t* buffer);
    void (*device_release)(void* user, const hls_device_interface_t* device_interface);
    int (*copy_to_host)(void* user, hls_buffer_t* buffer);
    int (*copy_to_device)(void* user, hls_buffer_t* buffer, const hls_device_interface_t* device_interface);
    int (*device_and_host_malloc)(void* user, hls_buffer_t* buffer, const hls_device_interface_t* device_interface);
    int (*device_and_host_free)(void* user, hls_buffer_t* buffer);
    int (*buffer_copy)(void* user, hls_buffer_t* src, const hls_device_interface_t* dst_interface, hls_buffer_t* dst);
    int (*device_crop)(void* user, const hls_buffer_t* src, hls_buffer_t* dst);
    int (*device_slice)(void* user, const hls_buffer_t* src, int dimension, int position, hls_buffer_t* dst);
    int (*device_release_crop)(void* user, hls_buffer_t* buffer);
    int (*wrap_native)(void* user, hls_buffer_t* buffer, uint64_t handle,
                       const hls_device_interface_t* device_interface);
    int (*detach_native)(void* user, hls_buffer_t* buffer);
    int (*compute_capability)(void* user, int* major, int* minor);
    const void* impl;
};

/* CUDA's table. Asking for it does not load the driver. */
const hls_device_interface_t* hls_cuda_device_interface(void);

/* Gives a buffer uninitialized device memory with the host's strides, unless it has some. */
int hls_device_malloc(hls_context_t* context, hls_buffer_t* buffer, const hls_device_interface_t* device_interface);
/* Frees a buffer's device memory without copying it back. Wrapped memory is detached and stays its owner's. */
int hls_device_free(hls_context_t* context, hls_buffer_t* buffer);
/* Waits for the work queued on the buffer's device, and reports its failures. */
int hls_device_sync(hls_context_t* context, hls_buffer_t* buffer);
/* Unloads the kernels, and frees the memory and textures kept for later calls. No other call may be in progress. */
void hls_device_release(hls_context_t* context, const hls_device_interface_t* device_interface);

/* Copies a device-dirty buffer's elements to the host, waits for them, and clears the flag. */
int hls_copy_to_host(hls_context_t* context, hls_buffer_t* buffer);
/* Copies a host-dirty buffer's elements to the device, and clears the flag. A buffer with no device memory is given
 * some, and copied whatever its flags. A null interface means the buffer's own. */
int hls_copy_to_device(hls_context_t* context, hls_buffer_t* buffer, const hls_device_interface_t* device_interface);

/* Allocates, and frees, both sides of a buffer. Host memory from anywhere else is refused. */
int hls_device_and_host_malloc(hls_context_t* context, hls_buffer_t* buffer,
                               const hls_device_interface_t* device_interface);
int hls_device_and_host_free(hls_context_t* context, hls_buffer_t* buffer);

/* Fills dst, which src must cover, from src's current side. Writes dst's host if `dst_interface` is null, and
 * otherwise its device memory, allocating it if need be. The layouts may differ. */
int hls_buffer_copy(hls_context_t* context, hls_buffer_t* src, const hls_device_interface_t* dst_interface,
                    hls_buffer_t* dst);

/* Points dst, which describes a part of src with the same strides, at that part of src's device memory. A slice lacks
 * one of src's dimensions. End either with hls_device_release_crop, before src is freed. */
int hls_device_crop(hls_context_t* context, const hls_buffer_t* src, hls_buffer_t* dst);
int hls_device_slice(hls_context_t* context, const hls_buffer_t* src, int dimension, int position, hls_buffer_t* dst);
int hls_device_release_crop(hls_context_t* context, hls_buffer_t* buffer);

/* Lends a buffer device memory that stays the caller's, and takes it back. `handle` is the element at the mins. */
int hls_wrap_native(hls_context_t* context, hls_buffer_t* buffer, uint64_t handle,
                    const hls_device_interface_t* device_interface);
int hls_detach_native(hls_context_t* context, hls_buffer_t* buffer);
/* hls_wrap_native for a CUdeviceptr. */
int hls_cuda_wrap(hls_context_t* context, hls_buffer_t* buffer, uint64_t device_pointer);

/* Chooses the GPU, by CUDA's ordinal, for calls that have neither a current CUDA context nor a buffer that the runtime
 * allocated on one. A negative number restores the default: HLS_GPU_DEVICE, or else 0. Returns the previous choice, or
 * -1. A GPU that does not exist is an error of the call that needs it. */
int hls_set_gpu_device(int ordinal);
/* The compute capability of the GPU that this thread's calls use. */
int hls_compute_capability(hls_context_t* context, int* major, int* minor);

#ifdef __cplusplus
}
#endif

#endif
