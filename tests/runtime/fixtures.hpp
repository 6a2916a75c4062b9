// Buffers in any layout, and a pipeline written by hand against <hls/abi.h>.
#pragma once

#include <hls/abi.h>

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

constexpr hls_type_t i32{hls_type_int, 32, 1};
constexpr uint32_t host = hls_side_host, device = hls_side_device, both = host | device;

/// Checks an error's code and its whole message.
#define CHECK_ERROR(call, code, message)                                                                               \
    do {                                                                                                               \
        CHECK((call) == (code));                                                                                       \
        CHECK(std::string(hls_last_error()) == (message));                                                             \
    } while (false)

inline bool last_error_has(const char* text) { return std::string(hls_last_error()).find(text) != std::string::npos; }

/// Two dimensions of i32. Its memory, with the gaps and a margin, starts as `untouched`.
struct Image {
    static constexpr int32_t untouched = -77;
    static int32_t pattern(int x, int y) { return x * x + 1000 * y; }

    Image(hls_dimension_t x, hls_dimension_t y);
    Image(int width, int height) : Image({0, width, 1}, {0, height, width}) {}
    Image(const Image&) = delete;
    ~Image() { hls_device_free(nullptr, &buffer); }

    int32_t& operator()(int x, int y);
    Image& fill();
    /// Whether each element is `want` of its coordinates, and nothing else was written.
    bool holds(const std::function<int32_t(int, int)>& want);

    hls_dimension_t dims[2];
    std::vector<int32_t> memory;
    int32_t* origin;
    hls_buffer_t buffer;
};

/// The dimensions of a region in each kind of layout: dense, padded, transposed, flipped and interleaved.
std::vector<std::pair<hls_dimension_t, hls_dimension_t>> layouts(int x, int y, int width, int height);

/// algorithm pairs(src: i32[x, y], bias: i32 in 0..=100) -> (dst: i32[x, y]), with `require src.y.extent != 13` and
/// dst(x, y) = src(x, y) + src(x + 1, y) + bias. With both sides, the host computes row 0 and the device the rest.
struct Pairs {
    static int32_t expected(int x, int y) { return Image::pattern(x, y) + Image::pattern(x + 1, y) + 5; }

    explicit Pairs(uint32_t sides = host);
    Pairs(const Pairs&) = delete;

    int operator()(hls_buffer_t& src, hls_buffer_t& dst, hls_context_t* context = nullptr);
    int operator()(Image& src, Image& dst, hls_context_t* context = nullptr) {
        return (*this)(src.buffer, dst.buffer, context);
    }
    int bounds(hls_buffer_t& src, hls_buffer_t& dst);

    int32_t bias = 5;
    int extra_rows = 0; ///< that it computes past the end of dst, as an updated output may
    int64_t strides[2] = {1, 0};
    hls_plan_t plans[4];
    hls_module_t module;
    hls_pipeline_t pipeline;
};

/// Calls an algorithm named `job`, which has the given outputs and needs just their own ranges.
int run_job(const std::function<int(hls_call_t*)>& body, hls_context_t* context = nullptr,
            std::vector<hls_buffer_t*> outputs = {}, hls_module_t* module = nullptr);

int parallel_for(hls_call_t* call, int64_t count, const std::function<int(int64_t)>& task);
