// What the trials share. They fork and count the process's allocations, so they use no test framework.
#pragma once

#include "sim/hls_sim.h"

#include <hls/runtime.h>

#include <vector>

/// Ends the process if the condition is false.
#define EXPECT(...) ((__VA_ARGS__) ? void() : give_up(__FILE__, __LINE__, #__VA_ARGS__))
[[noreturn]] void give_up(const char* file, int line, const char* condition);

constexpr hls_type_t i32{hls_type_int, 32, 1};
inline const hls_device_interface_t* const cuda = hls_cuda_device_interface();

/// Seeded values, in rows or in columns.
struct Image {
    Image(int width, int height, bool in_columns = false, int seed = 0);
    Image(const Image&) = delete;

    int32_t at(int x, int y) const; ///< the edge repeats
    std::vector<int32_t> values;
    hls_dimension_t dims[2];
    hls_buffer_t buffer;
};

/// One of the first three algorithms of pipelines.hls.
struct Sum {
    static constexpr int count = 3;
    Sum(const char* target, int number);

    int operator()(Image& src, Image& dst, hls_context_t* context = nullptr) const;
    bool is_right(const Image& src, const Image& dst) const;

    const hls_metadata_t* metadata;
    int number;
};

/// From cpu.so or cuda.so, in the current folder.
const hls_metadata_t* algorithm(const char* target, const char* name);

/// The driver's own, where dlsym gives one that may fail.
extern "C" void* __real_dlsym(void* library, const char* name);
void* driver_function(const char* name);
uint64_t simulator_count(hls_sim_counter counter);
/// A stream of the primary context that is not ordered against the default one.
void* new_stream();

/// Whether `work` returns in a forked child.
bool ends_in_child(void (*work)());

void fail_each_in_turn();
void repeat_calls();
