// The arithmetic of mins, extents and strides. Included by <hls/buffer.hpp>.
#ifndef HLS_SHAPE_HPP
#define HLS_SHAPE_HPP

#include <hls/runtime.h>

#include <array>
#include <cstdlib>
#include <string>

namespace hls {

/// One dimension of a buffer. A range-for visits its coordinates.
class Dimension {
public:
    /// The stride counts elements.
    constexpr Dimension(int min, int extent, int stride) : min_(min), extent_(extent), stride_(stride) {}

    constexpr int min() const { return min_; }
    constexpr int max() const { return min_ + extent_ - 1; }
    constexpr int extent() const { return extent_; }
    constexpr int stride() const { return stride_; }

    struct Iterator {
        int at;
        int operator*() const { return at; }
        void operator++() { ++at; }
        bool operator!=(Iterator other) const { return at != other.at; }
    };
    Iterator begin() const { return {min_}; }
    Iterator end() const { return {min_ + extent_}; }

private:
    int min_, extent_, stride_;
};

namespace detail {

template <int Rank>
using Shape = std::array<hls_dimension_t, Rank>;

struct Failure {
    int code = 0;
    std::string message;
};

inline std::string range_text(int64_t min, int64_t extent) {
    return std::to_string(min) + ".." + std::to_string(int64_t(uint64_t(min) + uint64_t(extent)));
}

/// The limits are the runtime's, so a range that passes can be given to any call.
inline Failure check_range(int d, int64_t min, int64_t extent) {
    constexpr int64_t limit = 1 << 30;
    if (extent >= 0 && min >= -limit && min <= limit && extent <= limit + 1 - min && extent <= INT32_MAX) return {};
    const std::string name = "dimension " + std::to_string(d);
    if (extent < 0)
        return {hls_error_negative_extent,
                name + " must have an extent of 0 or more, but has " + std::to_string(extent)};
    return {hls_error_extent_too_large,
            name + " must lie within plus or minus 2^30, but is " + range_text(min, extent)};
}

inline Failure check_dimension(int d, int rank) {
    if (d >= 0 && d < rank) return {};
    return {hls_error_bad_rank,
            "there are " + std::to_string(rank) + " dimensions, so none is number " + std::to_string(d)};
}

inline Failure check_part(int d, hls_dimension_t whole, int64_t min, int64_t extent) {
    if (extent >= 0 && min >= whole.min && min + extent <= whole.min + whole.extent) return {};
    return {hls_error_out_of_bounds, "dimension " + std::to_string(d) + " is " + range_text(whole.min, whole.extent) +
                                         ", so " + range_text(min, extent) + " is not a part of it"};
}

/// The bytes that a buffer's elements lie in, and how many of them come before the element at the mins.
struct Span {
    int64_t bytes = 0, origin = 0;
};

template <size_t Rank>
Failure measure(const std::array<hls_dimension_t, Rank>& shape, int64_t element, Span& span) {
    span = {element, 0};
    for (int d = 0; d < int(Rank); ++d) {
        if (Failure failure = check_range(d, shape[d].min, shape[d].extent); failure.code) return failure;
        const int64_t reach = shape[d].extent ? (shape[d].extent - 1) * std::abs(int64_t(shape[d].stride)) : 0;
        if (reach > ((int64_t(1) << 56) - span.bytes) / element)
            return {hls_error_buffer_too_large, "the elements must span at most 2^56 bytes"};
        span.bytes += reach * element;
        if (shape[d].stride < 0) span.origin += reach * element;
    }
    return {};
}

/// The dimensions, from the shortest stride to the longest.
template <size_t Rank>
std::array<int, Rank> storage_order(const std::array<hls_dimension_t, Rank>& shape) {
    const auto step = [&](int d) { return std::abs(int64_t(shape[d].stride)); };
    std::array<int, Rank> order{};
    for (int d = 0; d < int(Rank); ++d) {
        int at = d;
        for (; at > 0 && step(order[at - 1]) > step(d); --at) order[at] = order[at - 1];
        order[at] = d;
    }
    return order;
}

/// Replaces the strides by ones in the same order that leave no gaps. Equal strides count as rising.
template <size_t Rank>
Failure pack(std::array<hls_dimension_t, Rank>& shape) {
    int64_t stride = 1;
    for (const int d : storage_order(shape)) {
        if (stride > INT32_MAX)
            return {hls_error_buffer_too_large, "dimension " + std::to_string(d) + " needs a stride of " +
                                                    std::to_string(stride) + ", which is past 32 bits"};
        shape[d].stride = int32_t(stride);
        stride *= shape[d].extent;
    }
    return {};
}

/// Calls `visit` with the coordinates of each point of the first `Count` dimensions, and then `outer`.
template <int Count, class Visit, class... Outer>
void visit_points(const hls_dimension_t* shape, Visit& visit, Outer... outer) {
    if constexpr (Count == 0) {
        visit(outer...);
    } else {
        const hls_dimension_t dim = shape[Count - 1];
        for (int i = dim.min; i < dim.min + dim.extent; ++i) visit_points<Count - 1>(shape, visit, i, outer...);
    }
}

template <class T>
struct Cursor {
    T* at;
    const hls_dimension_t* shape;
    Cursor moved(int d, ptrdiff_t steps) const { return {at + steps * shape[d].stride, shape}; }
};

/// Calls `visit` with each cursor's element at each point of the first `Count` dimensions in `order`.
template <int Count, class Visit, class... T>
void visit_values(const hls_dimension_t* shape, const int* order, Visit& visit, Cursor<T>... cursors) {
    if constexpr (Count == 0) {
        visit(*cursors.at...);
    } else {
        const int d = order[Count - 1], extent = shape[d].extent;
        if (Count == 1 && ((cursors.shape[d].stride == 1) && ...)) { // a loop that compilers vectorize
            for (int i = 0; i < extent; ++i) visit(cursors.at[i]...);
        } else {
            for (int i = 0; i < extent; ++i) visit_values<Count - 1>(shape, order, visit, cursors.moved(d, i)...);
        }
    }
}

} // namespace detail
} // namespace hls

#endif
