/* The contract between generated objects and the runtime. Applications do not include this file.
 *
 * An object holds only what is particular to its algorithm, in an hls_pipeline_t. Each of its entry points packs
 * the arguments into an array and hands both to the runtime, which does what every algorithm needs: it validates
 * the buffers, adapts their layout, moves them between host and device, and sets the floating-point mode. */
#ifndef HLS_ABI_H
#define HLS_ABI_H

#include <hls/profile.h>
#include <hls/runtime.h>
#include <hls/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime also runs every earlier version. Version 2 has no `run_directly`. Version 1 has no `variants` either, and
 * zeros in the plans' 16-bit fields. */
#define HLS_ABI_VERSION 3

/* One call in progress. It carries the caller's context to every runtime function and task. */
typedef struct hls_call_t hls_call_t;

/* Both ends are included. A region with min > max in its first dimension is empty; rank 0 has one such entry. */
typedef struct hls_interval_t {
    int64_t min, max;
} hls_interval_t;

enum { hls_side_host = 1, hls_side_device = 2 };
enum { hls_coordinate_limit = 1 << 30 };
/* No error code is positive. */
enum { hls_not_direct = 1 };

/* Memory that may live on the host, the device or both, with one layout. Generated code sets `bytes`, zeroes the
 * rest, and reads a side's address after each hls_storage_use. */
typedef struct hls_storage_t {
    uint8_t* host;
    uint64_t device;
    uint64_t bytes;
    uint64_t state[2]; /* the runtime's own */
} hls_storage_t;

/* Where one dimension lies in memory: the view's address is that of the element at every `min`. */
typedef struct hls_window_t {
    int64_t min, stride;
} hls_window_t;

/* A buffer argument as the body sees it. It covers the needed region, in the layout that the plan asks for. */
typedef struct hls_view_t {
    hls_storage_t storage;
    const hls_dimension_t* range; /* the caller's own dimensions: what `src.x` means */
    const hls_window_t* window;
} hls_view_t;

/* How the body uses one argument. */
typedef struct hls_plan_t {
    /* The sides that touch it. With one, that side's address is ready on entry, and an output ends there. With both,
     * the view is a private copy and the body calls hls_storage_use. With none, it is never accessed. */
    uint32_t sides;
    /* If not 0, the bytes that the address at the caller's mins, and each stride that is not assumed, are multiples of.
     * One of `strides` is then 1. */
    uint16_t alignment;
    /* If not 0, the body touches the whole 32-bit word around each element, so the view is a private copy. */
    uint16_t touches_words;
    const int64_t* strides; /* for each dimension, the stride that the code assumes, or 0 for any */
} hls_plan_t;

typedef struct hls_module_t {
    const char* ptx; /* NUL-terminated */
    int32_t kernel_count;
    const char* const* kernel_names;
    void* state; /* the runtime's own; starts null */
} hls_module_t;

/* The body again, for other strides. */
typedef struct hls_variant_t {
    const hls_plan_t* plans;
    int (*body)(hls_call_t* call, void** arguments);
} hls_variant_t;

typedef struct hls_pipeline_t {
    uint32_t abi_version;
    hls_metadata_t metadata;
    const hls_plan_t* plans; /* one for each argument */
    hls_module_t* module;    /* null if there are no kernels */

    /* In all three, an argument is a pointer to a scalar's value or to an hls_view_t. The first two read only the
     * views' `range`, and rely on each dimension lying within plus or minus 2^30. */

    /* Tests `in`, demanded ranges, `require` and overflow, in that order. Returns 0 or the result of hls_fail. */
    int (*check)(hls_call_t* call, void** arguments);
    /* Writes max(rank, 1) intervals for each buffer argument in turn, to both arrays. `needed` is the region that the
     * body touches: an input must cover it, and an output that does not is computed in a temporary. `suggested` is the
     * answer to a bounds query: the same, but for dimensions whose range is demanded. */
    void (*regions)(void** arguments, hls_interval_t* needed, hls_interval_t* suggested);
    /* Computes the outputs. No output view overlaps another view. Not called if nothing is needed of any output. */
    int (*body)(hls_call_t* call, void** arguments);

    /* A call takes whichever plans need the fewest copies, and of those, the ones that assume the most strides. */
    int64_t variant_count;
    const hls_variant_t* variants;

    /* May be null. Takes the caller's own arguments, and makes the whole call if its buffers are valid, apart, on the
     * host alone and laid out as a plan asks. Otherwise it changes nothing, and returns hls_not_direct. */
    int (*run_directly)(hls_call_t* call, void** given);
    int32_t uses_floats; /* if 0, `run_directly` may be called in any floating-point mode */
} hls_pipeline_t;

/* The entry points. Each element of `arguments` points at a scalar's value or at an hls_buffer_t. */
int hls_pipeline_run(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments);
int hls_pipeline_bounds(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments);

/* A call on inputs that are only parts of larger arrays. An element of `ranges` is null, or else holds the dimensions
 * that the algorithm sees of that input. They must lie within plus or minus 2^30, and the part must cover what is
 * needed. */
int hls_pipeline_run_parts(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments,
                           const hls_dimension_t* const* ranges);
/* Makes a call's checks of scalars and ranges, and writes what `regions` calls `needed`. It touches no memory. */
int hls_pipeline_needs(const hls_pipeline_t* pipeline, void** arguments, const hls_dimension_t* const* ranges,
                       hls_interval_t* needed);
/* Returns work(closure), with the primary context of that GPU current. `work` reports its own errors. */
int hls_on_gpu(int ordinal, int (*work)(void* closure), void* closure);

/* One of an algorithm's forms in an object that was compiled for several processors or GPUs. */
typedef struct hls_alternative_t {
    int32_t x86_level;          /* the least that it needs, such as 4 for x86-64-v4, or 0 */
    int32_t compute_capability; /* the same, such as 80 */
    const hls_pipeline_t* pipeline;
} hls_alternative_t;

/* The first that this machine can run. The last needs nothing. */
const hls_pipeline_t* hls_pipeline_choose(hls_context_t* context, const hls_alternative_t* alternatives);

/* Records an error, prefixed by the algorithm's name, and returns `code`. In `format`, each of %d, %u and %g takes
 * the next value as an int64_t, a uint64_t or the bits of a double, and %% is a percent sign. */
int hls_fail(hls_call_t* call, int code, const char* format, const uint64_t* values);

/* Host memory aligned to 64 bytes, from a pool. On failure, records hls_error_out_of_memory with `name` and returns
 * null. A size that overflowed arrives as UINT64_MAX. May be called from any task. */
void* hls_allocate(hls_call_t* call, uint64_t bytes, const char* name);
void hls_release(hls_call_t* call, void* memory);

/* Runs task(call, i, closure) for each i in [0, count), in the call's floating-point mode, and returns an error
 * that one of them returned, or 0. May be nested. */
typedef int (*hls_task_t)(hls_call_t* call, int64_t index, void* closure);
int hls_parallel_for(hls_call_t* call, hls_task_t task, int64_t count, void* closure);

/* Makes `side` current: allocates it at first use, and copies if the other side was written last. Tasks may share a
 * storage that they only read. */
int hls_storage_use(hls_call_t* call, hls_storage_t* storage, uint32_t side, uint32_t writes, const char* name);
/* Frees both sides. Kernels already launched may still be using the device's. */
void hls_storage_release(hls_call_t* call, hls_storage_t* storage);

/* Queues a kernel of the pipeline's module on the call's stream, with blocks of (threads, 1, 1). The grid's three
 * extents are positive and within CUDA's limits. May be called from any task. */
int hls_launch(hls_call_t* call, int32_t kernel, const uint32_t* grid, uint32_t threads, void** parameters);

/* How a texture is read. `bits` has a point filter, and gives unsigned integers of 1, 2 or 4 bytes, or 8 bytes as two
 * 32-bit channels. The others have a linear filter and give floats: `unsigned` and `signed` normalize integers of 1 or
 * 2 bytes, and `float` has 2 or 4. */
typedef enum { hls_texels_bits, hls_texels_unsigned, hls_texels_signed, hls_texels_float } hls_texels_t;
/* Added to one of those, it asks for no texture rather than a copy. */
enum { hls_texels_in_place = 8 };
/* What lies outside a texture. With `clamp`, coordinates count texels. With the others, they are normalized. */
typedef enum { hls_outside_clamp, hls_outside_zero, hls_outside_wrap, hls_outside_mirror } hls_outside_t;

typedef struct {
    int64_t extent, stride_bytes;
} hls_texture_axis_t;

/* Gives a 2D texture object for the kernels that this thread launches next, which must not write the texels. It lasts
 * until the thread asks for a texture after a launch, or the call ends. `first` is the device address of texel (0, 0).
 * The first axis runs along a row, and the others number the rows, innermost first. Texels that do not lie as the
 * device needs are copied. If a texture cannot have this size, `*handle` is 0 and the result is 0. May be called from
 * any task. */
int hls_texture(hls_call_t* call, uint64_t first, const hls_texture_axis_t* axes, uint32_t rank, uint32_t element_bytes,
                uint32_t texels, uint32_t outside, uint64_t* handle);

/* For code that was compiled with `-profile`. */

typedef struct hls_profile_row_t {
    const char* name;
    uint64_t local_bytes;
} hls_profile_row_t;

typedef struct hls_profile_rows_t {
    int64_t count;
    const hls_profile_row_t* rows;
} hls_profile_rows_t;

/* Runs a pipeline's body, and profiles it. The rest of these functions are called only within that. */
int hls_profile_run(hls_call_t* call, const hls_profile_rows_t* rows, int (*body)(hls_call_t*, void**),
                    void** arguments);
int hls_profile_parallel_for(hls_call_t* call, hls_task_t task, int64_t count, void* closure);
/* Where this body or task writes the row that it is working on. */
int32_t* hls_profile_position(hls_call_t* call);
/* Notes an allocation or, with a negative size, its release. */
void hls_profile_memory(hls_call_t* call, int32_t row, int64_t bytes);
/* Waits for the kernels that were launched, so that their time counts for the present row. */
int hls_profile_wait(hls_call_t* call);

/* For `-trace`. `first` describes lane 0, and the other lanes' coordinates and values follow its own. */
void hls_trace(hls_call_t* call, const hls_trace_event_t* first, int32_t lanes, const uint8_t* is_active);

#ifdef __cplusplus
}
#endif

#endif
