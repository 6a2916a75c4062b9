/* Time and memory for each func of the algorithms that were compiled with `-profile`. C99 and C++. */
#ifndef HLS_PROFILE_H
#define HLS_PROFILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Totals over all calls since the last reset. */
typedef struct hls_func_profile_t {
    const char* name;     /* a func, a kernel or a table; the first row, "(other)", has the time between them */
    double seconds;       /* its share of the calls' time, by sampling */
    double threads;       /* how many were at work in the algorithm meanwhile, on average */
    uint64_t allocations; /* on the heap or the device */
    uint64_t peak_bytes;  /* of those, at any one time */
    uint64_t local_bytes; /* of one copy, on a stack, in registers or in shared memory */
} hls_func_profile_t;

typedef struct hls_profile_t {
    const char* algorithm;
    uint64_t calls;
    double seconds;
    uint64_t samples;
    uint64_t peak_bytes; /* of all its funcs together */
    int32_t func_count;
    const hls_func_profile_t* funcs;
} hls_profile_t;

/* Calls `visit` for each algorithm that has been called since the last reset. The profile lasts until `visit` returns,
 * and `visit` must call no algorithm and none of these functions. */
void hls_profile_visit(void (*visit)(void* user, const hls_profile_t* profile), void* user);
/* Writes the same as a table. Like snprintf, it returns the length of the whole text, and writes what fits. */
size_t hls_profile_report(char* text, size_t size);
void hls_profile_reset(void);

#ifdef __cplusplus
}
#endif

#endif
