#pragma once

#include <hls/runtime.h>

#include <type_traits>
#include <vector>

/// Dense, from the origin. It converts to what an algorithm takes.
template <class T>
class Buffer {
public:
    std::vector<T> values;

    Buffer(std::initializer_list<int> extents) {
        int size = 1;
        for (const int extent : extents) {
            dims_.push_back({0, extent, size, 0});
            size *= extent;
        }
        values.resize(size);
    }

    operator hls_buffer_t*() { // NOLINT(google-explicit-constructor)
        const hls_type_t type{std::is_floating_point_v<T> ? hls_type_float : hls_type_int, 8 * sizeof(T), 1};
        buffer_ = hls_buffer_wrap(values.data(), type, static_cast<int>(dims_.size()), dims_.data());
        return &buffer_;
    }

private:
    std::vector<hls_dimension_t> dims_;
    hls_buffer_t buffer_{};
};
