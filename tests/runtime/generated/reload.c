/* Loads a library of plugin.hls, calls it from two threads, and unloads it, a thousand times.
 *
 *   reload LIBRARY MODULES
 *
 * MODULES is how many CUDA modules may outlast it: one for a cuda object with the shared runtime, and otherwise none.
 */
#include "sim/hls_sim.h"

#include <dlfcn.h>
#include <hls/runtime.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                                              \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), exit(1)))

static int (*twice)(hls_buffer_t*, hls_buffer_t*);
static pthread_barrier_t turn;
static void* simulator;

static void call(void) {
    int32_t from[] = {1, 2, 3, 4, 5}, to[5] = {0};
    hls_dimension_t dim = {0, 5, 1, 0};
    hls_buffer_t src = {.host = (uint8_t*)from, .type = {hls_type_int, 32, 1}, .dimensions = 1, .dim = &dim}, dst = src;
    dst.host = (uint8_t*)to;
    EXPECT(twice(&src, &dst) == 0 && to[0] == 4 && to[4] == 12);
}

/* It outlives every load, as an application's threads do. */
static void* bystander(void* unused) {
    for (;;) {
        pthread_barrier_wait(&turn);
        if (!twice) return unused;
        call();
        pthread_barrier_wait(&turn);
    }
}

static void cycle(const char* path, int count) {
    while (count-- > 0) {
        void* library = dlopen(path, RTLD_NOW);
        EXPECT(library && (*(void**)& twice = dlsym(library, "twice")));
        call();
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        EXPECT(dlclose(library) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    }
}

static uint64_t count(hls_sim_counter counter) {
    return ((uint64_t (*)(hls_sim_counter))dlsym(simulator, "hls_sim_count"))(counter);
}

static int count_mappings(void) {
    FILE* maps = fopen("/proc/self/maps", "r");
    EXPECT(maps);
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;) lines += c == '\n';
    fclose(maps);
    return lines;
}

int main(int argc, char** argv) {
    EXPECT(argc == 3 && (simulator = dlopen(getenv("HLS_CUDA_DRIVER"), RTLD_NOW)));
    /* The last release of the primary context would free whatever had leaked in it. */
    void* context = NULL;
    EXPECT(((int (*)(unsigned))dlsym(simulator, "cuInit"))(0) == 0);
    EXPECT(((int (*)(void**, int))dlsym(simulator, "cuDevicePrimaryCtxRetain"))(&context, 0) == 0);
    pthread_t thread;
    EXPECT(pthread_barrier_init(&turn, NULL, 2) == 0 && pthread_create(&thread, NULL, bystander, NULL) == 0);

    cycle(argv[1], 20);
    const int mappings = count_mappings();
    const size_t bytes = mallinfo2().uordblks;
    const uint64_t blocks = count(HLS_SIM_LIVE_ALLOCATIONS), textures = count(HLS_SIM_LIVE_TEXTURES);
    cycle(argv[1], 1000);
    const long growth = (long)(mallinfo2().uordblks - bytes);
    printf("%s: the heap grew by %ld bytes\n", argv[1], growth);
    /* A worker takes 5 kB whenever it first runs a task. The least block, lost each time, would be 32 kB. */
    EXPECT(growth < 16000);
    EXPECT(count_mappings() <= mappings + 4);
    EXPECT(count(HLS_SIM_LIVE_ALLOCATIONS) == blocks && count(HLS_SIM_LIVE_TEXTURES) == textures);
    EXPECT(count(HLS_SIM_LIVE_MODULES) == strtoul(argv[2], NULL, 10));

    twice = NULL;
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    void* shared = dlopen("libhlsrt.so.0", RTLD_NOW | RTLD_NOLOAD);
    if (shared) {
        const hls_device_interface_t* cuda =
            ((const hls_device_interface_t* (*)(void))dlsym(shared, "hls_cuda_device_interface"))();
        cuda->device_release(NULL, cuda);
    }
    EXPECT(count(HLS_SIM_LIVE_MODULES) + count(HLS_SIM_LIVE_ALLOCATIONS) + count(HLS_SIM_LIVE_TEXTURES) == 0);
    if (shared) return 0;
    int (*release)(int) = (int (*)(int))dlsym(simulator, "cuDevicePrimaryCtxRelease_v2");
    EXPECT(release(0) == 0);
    EXPECT(release(0) != 0); /* ours was the only reference left */
    return 0;
}
