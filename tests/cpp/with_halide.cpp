// The same buffers through pipelines that Halide compiled and through ours, with Halide's own headers and runtime.
#ifdef HLSC_HAS_HALIDE // the linter reads this file even where it is not built

#include <HalideBuffer.h>
#include <HalideRuntimeCuda.h>

#include "halide_gpu_slope.h"
#include "halide_slope.h"
#include "on_cpu.h"
#include "on_gpu.h"

#include <dlfcn.h>
#include <doctest/doctest.h>
#include <hls/buffer.hpp>
#include <hls_sim.h>

extern "C" int cuModuleLoadData(void** module, const void* ptx);

namespace {

using Theirs = Halide::Runtime::Buffer<int32_t, 2>;
using Ours = hls::Buffer<int32_t, 2>;
using Slope = int (*)(halide_buffer_t*, halide_buffer_t*);

#define SAME_FIELD(type, field) static_assert(offsetof(halide_##type, field) == offsetof(hls_##type, field))
SAME_FIELD(buffer_t, device);
SAME_FIELD(buffer_t, device_interface);
SAME_FIELD(buffer_t, host);
SAME_FIELD(buffer_t, flags);
SAME_FIELD(buffer_t, type);
SAME_FIELD(buffer_t, dimensions);
SAME_FIELD(buffer_t, dim);
SAME_FIELD(buffer_t, padding);
SAME_FIELD(dimension_t, stride);
SAME_FIELD(device_interface_t, copy_to_host);
SAME_FIELD(device_interface_t, buffer_copy);
SAME_FIELD(device_interface_t, device_release_crop);
SAME_FIELD(device_interface_t, compute_capability);
SAME_FIELD(device_interface_t, impl);

#define SAME_CODE(ours, theirs) static_assert(int(hls_error_##ours) == int(halide_error_code_##theirs))
SAME_CODE(bad_type, bad_type);
SAME_CODE(out_of_bounds, access_out_of_bounds);
SAME_CODE(buffer_too_large, buffer_allocation_too_large);
SAME_CODE(extent_too_large, buffer_extents_too_large);
SAME_CODE(constraint, constraint_violated);
SAME_CODE(scalar_too_small, param_too_small);
SAME_CODE(scalar_too_large, param_too_large);
SAME_CODE(out_of_memory, out_of_memory);
SAME_CODE(null_argument, buffer_argument_is_null);
SAME_CODE(copy_to_host, copy_to_host_failed);
SAME_CODE(copy_to_device, copy_to_device_failed);
SAME_CODE(device_malloc, device_malloc_failed);
SAME_CODE(device_sync, device_sync_failed);
SAME_CODE(device_free, device_free_failed);
SAME_CODE(no_device_interface, no_device_interface);
SAME_CODE(device_run, device_run_failed);
SAME_CODE(require, requirement_failed);
SAME_CODE(negative_extent, buffer_extents_negative);
SAME_CODE(device, gpu_device_error);
SAME_CODE(wrap_native, device_wrap_native_failed);
SAME_CODE(detach_native, device_detach_native_failed);
SAME_CODE(host_is_null, host_is_null);
SAME_CODE(no_device_memory, device_interface_no_device);
SAME_CODE(both_dirty, host_and_device_dirty);
SAME_CODE(null_buffer, buffer_is_null);
SAME_CODE(buffer_copy, device_buffer_copy_failed);
SAME_CODE(device_crop, device_crop_failed);
SAME_CODE(wrong_interface, incompatible_device_interface);
SAME_CODE(bad_rank, bad_dimensions);

// Stand-ins for driver functions and options that the simulator lacks.
int not_supported() { return 801; }
int load_without_options(void** module, const void* ptx, unsigned, int*, void**) {
    return cuModuleLoadData(module, ptx);
}
int api_version(void*, unsigned* version) {
    *version = 3020;
    return 0;
}

/// Points Halide's runtime at the simulator, which this program links. Halide asks for more than it will call.
struct HalideRuntime {
    HalideRuntime() {
        halide_set_error_handler([](void*, const char* text) { message = text; });
        halide_set_custom_get_symbol([](const char*) -> void* { return nullptr; });
        halide_set_custom_load_library([](const char*) { return dlopen(nullptr, RTLD_NOW); });
        halide_set_custom_get_library_symbol([](void* library, const char* name) {
            if (name == std::string("cuCtxGetApiVersion")) return reinterpret_cast<void*>(api_version);
            if (name == std::string("cuModuleLoadDataEx")) return reinterpret_cast<void*>(load_without_options);
            void* found = dlsym(library, name);
            return found ? found : reinterpret_cast<void*>(not_supported);
        });
    }
    static void succeeds(int status) { REQUIRE_MESSAGE(status == 0, (message + hls_last_error())); }
    static inline std::string message;
};

int expected(int slopes, int x, int y) {
    return slopes ? 3 * expected(slopes - 1, x + 2, y + 1) - expected(slopes - 1, x - 1, y) : x * x + 1000 * y;
}

/// A buffer of the region that is left after some slopes.
template <class Image>
Image after(int slopes) {
    Image image(21 - 3 * slopes, 13 - slopes);
    image.set_min(slopes, 0);
    image.fill([&](int x, int y) { return slopes ? -1 : expected(0, x, y); });
    return image;
}

template <class Image>
void holds(int slopes, const Image& image) {
    int right = 0;
    image.for_each_element([&](int x, int y) { right += image(x, y) == expected(slopes, x, y); });
    CHECK(right == (21 - 3 * slopes) * (13 - slopes));
}

const Slope our_slopes[] = {cpu_slope, gpu_slope};
const Slope their_slopes[] = {halide_slope, halide_gpu_slope};

} // namespace

TEST_CASE_FIXTURE(HalideRuntime, "Halide's buffers go through its pipelines and ours, in either order") {
    for (const Slope ours : our_slopes) {
        for (const Slope theirs : their_slopes) {
            for (const auto& [first, second] : {std::pair(ours, theirs), std::pair(theirs, ours)}) {
                Theirs src = after<Theirs>(0), middle = after<Theirs>(1), dst = after<Theirs>(2);
                succeeds(first(src, middle));
                CHECK(middle.device_dirty() == (first == halide_gpu_slope));
                succeeds(second(middle, dst));
                succeeds(dst.copy_to_host());
                holds(2, dst);

                // Now each may have Halide's device memory, and the other side writes it.
                succeeds(second(src, middle));
                succeeds(first(middle, dst.fill(0)));
                succeeds(dst.copy_to_host());
                holds(2, dst);
            }
        }
    }
}

TEST_CASE_FIXTURE(HalideRuntime, "hls::Buffer goes through Halide's pipelines and ours, in either order") {
    for (const Slope theirs : their_slopes) {
        for (const bool on_gpu : {false, true}) {
            Ours src = after<Ours>(0), middle = after<Ours>(1), dst = after<Ours>(2);
            if (on_gpu) succeeds(src.device_malloc() + middle.device_malloc() + dst.device_malloc());
            succeeds(on_gpu ? gpu_slope(src, middle) : cpu_slope(src, middle));
            succeeds(theirs(middle.as_const().for_halide(), dst.for_halide()));
            holds(2, dst);

            succeeds(on_gpu ? gpu_add(middle, 1, middle) : cpu_add(middle, 1, middle));
            succeeds(theirs(src.as_const().for_halide(), middle.for_halide()));
            Theirs last = after<Theirs>(2);
            succeeds(on_gpu ? gpu_slope(middle, last) : cpu_slope(middle, last));
            holds(2, last);
        }
    }
}

TEST_CASE_FIXTURE(HalideRuntime, "Halide's buffer class manages our device memory") {
    const halide_device_interface_t* cuda = hls::halide::cuda_device_interface();
    hls_device_release(nullptr, hls_cuda_device_interface());
    const uint64_t live = hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS);
    {
        Theirs src = after<Theirs>(0), middle = after<Theirs>(1), dst = after<Theirs>(2);
        succeeds(src.copy_to_device(cuda) + middle.device_malloc(cuda) + dst.device_malloc(cuda));
        hls_sim_reset_counts();
        succeeds(gpu_slope(src, middle));
        succeeds(gpu_slope(middle.cropped(1, 0, 12), dst));
        CHECK(hls_sim_count(HLS_SIM_BYTES_TO_DEVICE) + hls_sim_count(HLS_SIM_BYTES_TO_HOST) == 0);
        auto row = dst.sliced(1, 3);
        succeeds(row.copy_to_host());
        CHECK(row(5) == expected(2, 5, 3));
        succeeds(dst.copy_to_host());
        holds(2, dst);

        // What docs/from-halide.md warns of.
        CHECK(halide_slope(middle, dst) == halide_error_code_device_dirty_with_no_device_support);
        succeeds(middle.copy_to_host());
        succeeds(halide_slope(middle, dst));
        CHECK(!dst.host_dirty());
        CHECK(halide_gpu_slope(middle, dst) == halide_error_code_incompatible_device_interface);
    }
    hls_device_release(nullptr, hls_cuda_device_interface());
    CHECK(hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS) == live);
}

TEST_CASE_FIXTURE(HalideRuntime, "a bounds query answers as Halide's does") {
    const auto ask = [](Slope slope, bool src_asks, bool dst_asks) {
        halide_dimension_t dims[] = {{0, 2, 1}, {0, 2, 2}, {5, 4, dst_asks ? 0 : 1}, {-2, 3, dst_asks ? 0 : 4}};
        int32_t memory[12] = {};
        halide_buffer_t buffers[2] = {};
        for (const int i : {0, 1}) {
            buffers[i].dimensions = 2;
            buffers[i].dim = dims + 2 * i;
            if (i ? dst_asks : src_asks) continue;
            buffers[i].host = reinterpret_cast<uint8_t*>(memory);
            buffers[i].type = halide_type_of<int32_t>();
        }
        std::string answer = std::to_string(slope(&buffers[0], &buffers[1]));
        for (const halide_buffer_t& buffer : buffers) answer += " type " + std::to_string(buffer.type.as_u32());
        for (const halide_dimension_t& dim : dims)
            for (const int field : {dim.min, dim.extent, dim.stride}) answer += " " + std::to_string(field);
        return answer;
    };
    for (const Slope ours : our_slopes) {
        CHECK(ask(ours, true, false) == ask(halide_slope, true, false));
        CHECK(ask(ours, false, true) == ask(halide_slope, false, true));
        CHECK(ask(ours, true, true) == ask(halide_slope, true, true));

        Theirs src(nullptr, 0, 0), dst = after<Theirs>(1);
        succeeds(ours(src, dst));
        src.allocate();
        succeeds(ours(src.fill([](int x, int y) { return expected(0, x, y); }), dst));
        holds(1, dst);
    }
}

TEST_CASE_FIXTURE(HalideRuntime, "mistakes get Halide's codes, and reach the context's callback") {
    Theirs src = after<Theirs>(0), dst = after<Theirs>(1);
    Halide::Runtime::Buffer<> floats = Halide::Runtime::Buffer<float>(21, 13), cube = src.embedded(2);
    for (halide_buffer_t* bad : {floats.raw_buffer(), cube.raw_buffer(), dst.raw_buffer(), {}}) {
        const int code = halide_slope(bad, dst);
        CHECK(code < 0);
        CHECK(cpu_slope(bad, dst) == code);
    }

    int heard = 0;
    hls_context_t context{&heard};
    context.on_error = [](void* user, int code, const char*) { *static_cast<int*>(user) += code; };
    CHECK(cpu_slope_with(&context, Halide::Runtime::Buffer<int32_t>(nullptr, 0), dst) == hls_error_bad_rank);
    CHECK(heard == hls_error_bad_rank);
}

#endif
