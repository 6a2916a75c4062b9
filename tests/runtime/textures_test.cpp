// When hls_texture copies, creates and destroys. These read the simulator's counters; tests/gpu checks the values.
#include "sampling.hpp"
#include "sim/hls_sim.h"

#include <cstdlib>
#include <dlfcn.h>
#include <numeric>
#include <thread>

namespace {

uint64_t count(hls_sim_counter counter) {
    static void* const function = dlsym(dlopen(getenv("HLS_CUDA_DRIVER"), RTLD_NOW), "hls_sim_count");
    REQUIRE(function);
    return reinterpret_cast<decltype(&hls_sim_count)>(function)(counter);
}

/// How much a counter grows while `work` and its kernels run.
uint64_t growth(hls_sim_counter counter, const std::function<void()>& work) {
    const auto settled = [&] {
        succeeds(run_job([](hls_call_t* call) { return hlsrt::cuda::synchronize(*call); }));
        return count(counter);
    };
    const uint64_t before = settled();
    work();
    return settled() - before;
}

std::vector<uint64_t> ramp(size_t size, uint64_t start = 0) {
    std::vector<uint64_t> values(size);
    std::iota(values.begin(), values.end(), start);
    return values;
}

/// Starts with nothing cached. Each texel holds its own number.
struct Texels {
    Texels() { hls_device_release(nullptr, hls_cuda_device_interface()); }

    /// Arguments count texels.
    int texture(hls_call_t* call, int64_t first, int64_t width, int64_t height, int64_t pitch, uint64_t& handle) const {
        const hls_texture_axis_t axes[] = {{width, 8}, {height, 8 * pitch}};
        return hls_texture(call, texels.buffer.device + 8 * first, axes, 2, 8, hls_texels_bits, hls_outside_clamp,
                           &handle);
    }

    /// Sets result number `slot` to the last texel of a texture.
    int fetch_last(hls_call_t* call, int64_t slot, int64_t first, int64_t width, int64_t height = 1,
                   int64_t pitch = 0) const {
        uint64_t handle = 0;
        const int error = texture(call, first, width, height, pitch, handle);
        return error ? error : fetch(call, Fetch::Integers, handle, far, results.buffer.device + 8 * slot);
    }

    Resident<uint64_t> texels{ramp(4096)}, results{std::vector<uint64_t>(3000)};
    Resident<Point> far{{{1e6, 1e6}}};
};

} // namespace

TEST_SUITE_BEGIN("cuda");

TEST_CASE_FIXTURE(Texels, "only texels that are out of line are copied") {
    struct Case {
        int first, height, pitch;
        bool copied;
    };
    for (const Case c : {Case{0, 3, 8, false},
                         {64, 3, 12, false},
                         {0, 1, -3, false},
                         {0, 1, 0, false},
                         {32, 3, 8, true},
                         {1, 1, 8, true},
                         {0, 3, 7, true},
                         {0, 3, 4, true},
                         {0, 3, 0, true},
                         {64, 3, -8, true}}) {
        INFO(c.first, " ", c.height, " ", c.pitch);
        hls_device_release(nullptr, hls_cuda_device_interface());
        const auto body = [&](hls_call_t* call) { return fetch_last(call, 0, c.first, 5, c.height, c.pitch); };
        CHECK(growth(HLS_SIM_ALLOCATIONS, [&] { succeeds(run_with_fetches(body)); }) == c.copied);
        CHECK(results.download()[0] == c.first + (c.height - 1) * c.pitch + 4);
    }
}

TEST_CASE_FIXTURE(Texels, "planes are stacked, and copied unless they follow each other in dense rows") {
    struct Case {
        int64_t step, plane;
        bool copied;
    };
    for (const Case c : {Case{1, 48, false}, {1, 64, true}, {2, 48, true}}) {
        hls_device_release(nullptr, hls_cuda_device_interface());
        const auto body = [&](hls_call_t* call) {
            const hls_texture_axis_t axes[] = {{5, 8 * c.step}, {3, 128}, {2, 8 * c.plane}};
            uint64_t handle = 0;
            const int error =
                hls_texture(call, texels.buffer.device, axes, 3, 8, hls_texels_bits, hls_outside_clamp, &handle);
            return error ? error : fetch(call, Fetch::Integers, handle, far, results.buffer.device);
        };
        CHECK(growth(HLS_SIM_ALLOCATIONS, [&] { succeeds(run_with_fetches(body)); }) == c.copied);
        CHECK(results.download()[0] == 4 * c.step + 32 + c.plane);
    }
}

TEST_CASE_FIXTURE(Texels, "a size past the limits gives no texture, and a format that does not exist an error") {
    for (const auto& size : {std::pair<int64_t, int64_t>{131073, 1}, {1, 65001}, {0, 1}, {1, -1}, {INT64_MAX, 2}}) {
        uint64_t handle = 1;
        succeeds(
            run_with_fetches([&](hls_call_t* call) { return texture(call, 0, size.first, size.second, 0, handle); }));
        CHECK(handle == 0);
    }
    const auto narrow_float = [&](hls_call_t* call) {
        uint64_t handle = 0;
        return hls_texture(call, texels.buffer.device, nullptr, 0, 1, hls_texels_float, hls_outside_clamp, &handle);
    };
    CHECK_ERROR(run_with_fetches(narrow_float), hls_error_bad_type,
                "job: no texture has texels of kind 3 and 1 bytes, with outside mode 0");
}

TEST_CASE_FIXTURE(Texels, "a repeated call creates nothing, and sees new texels in each of its textures") {
    const auto body = [&](hls_call_t* call) {
        uint64_t handles[3] = {};
        int error = 0;
        for (int i = 0; i < 3; ++i) error |= texture(call, i, 5, 1, 0, handles[i]);
        for (size_t i = 0; i < 3; ++i)
            error |= fetch(call, Fetch::Integers, handles[i], far, results.buffer.device + 8 * i);
        return error;
    };
    CHECK(growth(HLS_SIM_TEXTURE_CREATIONS, [&] { succeeds(run_with_fetches(body)); }) == 3);
    for (const hls_sim_counter counter : {HLS_SIM_TEXTURE_CREATIONS, HLS_SIM_ALLOCATIONS}) {
        for (uint64_t& texel : texels.values) texel += 100;
        texels.buffer.flags = hls_host_dirty;
        succeeds(hls_copy_to_device(nullptr, &texels.buffer, nullptr));
        CHECK(growth(counter, [&] { succeeds(run_with_fetches(body)); }) == 0);
        for (int i = 0; i < 3; ++i) CHECK(results.download()[i] == texels.values[i + 4]);
    }
}

TEST_CASE_FIXTURE(Texels, "a loop of launches takes one copy in turns") {
    const auto body = [&](hls_call_t* call) {
        int error = 0;
        for (int i = 0; i < 50; ++i) error |= fetch_last(call, i, 2 * i + 1, 5);
        return error;
    };
    CHECK(growth(HLS_SIM_ALLOCATIONS, [&] { succeeds(run_with_fetches(body)); }) == 1);
    results.download();
    for (int i = 0; i < 50; ++i) CHECK(results.values[i] == 2 * i + 5);
}

TEST_CASE_FIXTURE(Texels, "a full cache spares what queued kernels and other calls still need") {
    const auto many = [&](hls_call_t* call) {
        int error = 0;
        for (int i = 1; i < 3000; ++i) error |= fetch_last(call, i, 0, i + 1);
        return error;
    };
    succeeds(run_with_fetches([&](hls_call_t* call) {
        uint64_t oldest = 0;
        succeeds(texture(call, 0, 1, 1, 0, oldest));
        succeeds(run_with_fetches(many));
        return fetch(call, Fetch::Integers, oldest, far, results.buffer.device);
    }));
    CHECK(count(HLS_SIM_LIVE_TEXTURES) <= 1024);
    CHECK(results.download() == ramp(3000));
}

TEST_CASE_FIXTURE(Texels, "tasks and concurrent calls do not share copies") {
    std::atomic<int> errors = 0;
    std::vector<std::jthread> callers;
    for (const int64_t start : {0, 750, 1500, 2250}) {
        callers.emplace_back([&, start] {
            errors |= run_with_fetches([&](hls_call_t* call) {
                return parallel_for(call, 750, [&](int64_t i) { return fetch_last(call, start + i, start + i, 5); });
            });
        });
    }
    callers.clear();
    CHECK(errors == 0);
    CHECK(results.download() == ramp(3000, 4));
}

TEST_CASE_FIXTURE(Texels, "textures go with their memory or the device, even after a call that failed") {
    const uint64_t allocations = count(HLS_SIM_LIVE_ALLOCATIONS);
    const auto body = [&](hls_call_t* call) {
        uint64_t unused = 0;
        succeeds(fetch_last(call, 0, 64, 5));
        succeeds(texture(call, 1, 5, 1, 0, unused));
        return hls_error_require;
    };
    CHECK(run_with_fetches(body) == hls_error_require);
    CHECK(count(HLS_SIM_LIVE_TEXTURES) == 2);
    succeeds(hls_device_free(nullptr, &texels.buffer));
    CHECK(count(HLS_SIM_LIVE_TEXTURES) == 1);
    CHECK(results.download()[0] == 68);
    hls_device_release(nullptr, hls_cuda_device_interface());
    CHECK(count(HLS_SIM_LIVE_TEXTURES) == 0);
    CHECK(count(HLS_SIM_LIVE_ALLOCATIONS) == allocations - 1);
}

TEST_SUITE_END();
