/* What the PTX simulator, libhlssim.so, offers besides the CUDA driver's entry points. Any thread may call these. */
#ifndef HLS_SIM_H
#define HLS_SIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A request is one warp's execution of one memory instruction. A sector is 32 aligned bytes of global memory.
   Work is counted when it runs, so wait for it first. New counters are added at the end. */
typedef enum hls_sim_counter {
    /* Counted in total and for each source line. */
    HLS_SIM_INSTRUCTIONS = 0,         /* summed over threads */
    HLS_SIM_GLOBAL_BYTES_READ = 1,    /* summed over threads */
    HLS_SIM_GLOBAL_BYTES_WRITTEN = 2, /* summed over threads; an atomic counts as a write */
    HLS_SIM_SECTORS_READ = 3,         /* distinct sectors, summed over requests */
    HLS_SIM_SECTORS_WRITTEN = 4,
    HLS_SIM_FEWEST_SECTORS = 5, /* the sectors that the same requests would touch if their bytes lay side by side */
    HLS_SIM_SHARED_REQUESTS = 6,
    HLS_SIM_BANK_CONFLICTS = 7,  /* the extra passes that shared requests need */
    HLS_SIM_TEXTURE_FETCHES = 8, /* summed over threads; they add no bytes or sectors */

    /* Counted in total only. */
    HLS_SIM_LAUNCHES = 100,
    HLS_SIM_BYTES_TO_DEVICE = 101,
    HLS_SIM_BYTES_TO_HOST = 102,
    HLS_SIM_BYTES_WITHIN_DEVICE = 103,
    HLS_SIM_ALLOCATIONS = 104,
    HLS_SIM_MODULE_LOADS = 105,
    HLS_SIM_TEXTURE_CREATIONS = 106,

    /* What exists now, in all contexts. hls_sim_reset_counts leaves these alone. */
    HLS_SIM_LIVE_ALLOCATIONS = 200,
    HLS_SIM_LIVE_BYTES = 201,
    HLS_SIM_LIVE_MODULES = 202,
    HLS_SIM_LIVE_TEXTURES = 203
} hls_sim_counter;

/* The total since the library was loaded or the counts were reset. */
uint64_t hls_sim_count(hls_sim_counter counter);

void hls_sim_reset_counts(void);

/* One source line of one kernel. Code with no `.loc` has the file "" and the line 0. */
typedef struct hls_sim_line {
    const char* kernel;
    const char* file;
    uint32_t line;
    const uint64_t* counts; /* indexed by the counters that are kept for each line */
} hls_sim_line;

/* Calls `visit` for each line that has run, ordered by kernel, file and line. `line` is valid during the call. */
void hls_sim_visit_lines(void (*visit)(void* user, const hls_sim_line* line), void* user);

/* Marks device memory uninitialized again, after all the work issued so far and before any issued later. An allocator
   that keeps freed blocks calls this, so that a stale value cannot hide a missing write. */
void hls_sim_forget(uint64_t address, uint64_t bytes);

/* Sets how many instructions the warps of one block may issue before the launch fails as endless. 0 restores the
   default, 2^32. */
void hls_sim_set_step_limit(uint64_t steps);

#ifdef __cplusplus
}
#endif

#endif
