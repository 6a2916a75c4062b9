// Kernels written by hand that fetch from a texture, and device memory for them.
#pragma once

#include "cuda/module.hpp"
#include "fixtures.hpp"

inline void succeeds(int status) { REQUIRE_MESSAGE(status == 0, std::string(hls_last_error())); }

/// Values on both sides.
template <class T>
struct Resident {
    explicit Resident(std::vector<T> given) : values(std::move(given)) {
        succeeds(hls_copy_to_device(nullptr, &buffer, hls_cuda_device_interface()));
    }
    Resident(const Resident&) = delete;
    ~Resident() { hls_device_free(nullptr, &buffer); }

    const std::vector<T>& download(hls_context_t* context = nullptr) {
        buffer.flags = hls_device_dirty;
        succeeds(hls_copy_to_host(context, &buffer));
        return values;
    }

    std::vector<T> values;
    hls_dimension_t bytes{0, int32_t(values.size() * sizeof(T)), 1};
    hls_buffer_t buffer = hls_buffer_wrap(values.data(), {hls_type_uint, 8, 1}, 1, &bytes);
};

struct Point {
    float x, y;
};

enum class Fetch : int32_t { Integers, Floats };

inline std::string fetch_kernel(const std::string& type) {
    return ".visible .entry fetch_" + type + R"((.param .u64 texture, .param .u64 points, .param .u64 results) {
    .reg .b32 %block, %x, %y, %c<4>;
    .reg .b64 %texture, %point, %result;
    ld.param.b64 %texture, [texture];
    ld.param.b64 %point, [points];
    ld.param.b64 %result, [results];
    mov.u32 %block, %ctaid.x;
    mad.wide.u32 %point, %block, 8, %point;
    mad.wide.u32 %result, %block, 8, %result;
    ld.global.v2.b32 {%x, %y}, [%point];
    tex.2d.v4.)" +
           type + R"(.f32 {%c0, %c1, %c2, %c3}, [%texture, {%x, %y}];
    st.global.v2.b32 [%result], {%c0, %c1};
    ret;
}
)";
}

inline const std::string fetch_ptx =
    ".version 7.0\n.target sm_75\n.address_size 64\n" + fetch_kernel("u32") + fetch_kernel("f32");

/// Runs `body` as that of an algorithm which has these kernels.
inline int run_with_fetches(const std::function<int(hls_call_t*)>& body, hls_context_t* context = nullptr) {
    static const char* const names[] = {"fetch_u32", "fetch_f32"};
    static hls_module_t module{fetch_ptx.c_str(), 2, names, nullptr};
    return run_job(body, context, {}, &module);
}

/// Stores the first two channels at each point, as 8 bytes from `results` on.
inline int fetch(hls_call_t* call, Fetch kind, uint64_t texture, const Resident<Point>& points, uint64_t results) {
    uint64_t first_point = points.buffer.device;
    const uint32_t grid[] = {uint32_t(points.values.size()), 1, 1};
    void* parameters[] = {&texture, &first_point, &results};
    return hls_launch(call, int32_t(kind), grid, 1, parameters);
}
