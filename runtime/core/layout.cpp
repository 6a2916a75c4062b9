#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>

namespace hlsrt {

Layout::Layout(const hls_buffer_t& buffer, uint32_t side)
    : address(side == hls_side_host ? uint64_t(buffer.host) : buffer.device), side(side), rank(buffer.dimensions),
      element(element_size(buffer.type)) {
    for (int d = 0; d < rank; ++d) dims[d] = {buffer.dim[d].min, buffer.dim[d].extent, buffer.dim[d].stride * element};
}

Layout::Layout(hls_type_t type, int rank, const hls_interval_t* region) : rank(rank), element(element_size(type)) {
    for (int d = 0; d < rank; ++d) {
        const __int128 extent = __int128(region[d].max) - region[d].min + 1;
        dims[d] = {region[d].min, int64_t(std::clamp<__int128>(extent, 0, INT64_MAX)), 0};
    }
}

bool Layout::empty() const {
    return std::any_of(dims, dims + rank, [](const Dimension& dim) { return dim.extent == 0; });
}

void Layout::intersect(const Layout& other) {
    for (int d = 0; d < rank; ++d) {
        Dimension& dim = dims[d];
        const int64_t min = std::max(dim.min, other.dims[d].min);
        const int64_t end = std::min(dim.min + dim.extent, other.dims[d].min + other.dims[d].extent);
        address += uint64_t(min - dim.min) * dim.stride;
        dim.min = min;
        dim.extent = std::max<int64_t>(end - min, 0);
    }
}

uint64_t Layout::pack(const int64_t* fixed, uint64_t alignment) {
    for (int d = 0; d < rank; ++d) dims[d].stride = fixed ? fixed[d] * element : 0;
    uint64_t bytes = span();
    for (int d = 0; d < rank && bytes != UINT64_MAX; ++d) {
        if (dims[d].stride != 0) continue;
        dims[d].stride = int64_t(alignment ? (bytes + alignment - 1) / alignment * alignment : bytes);
        bytes = span();
    }
    return bytes;
}

int64_t Layout::first_offset() const {
    int64_t offset = 0;
    for (int d = 0; d < rank; ++d) {
        if (dims[d].stride < 0 && dims[d].extent > 0) offset += dims[d].stride * (dims[d].extent - 1);
    }
    return offset;
}

uint64_t Layout::span() const {
    int64_t bytes = element;
    for (int d = 0; d < rank; ++d) {
        int64_t reach;
        if (__builtin_mul_overflow(std::abs(dims[d].stride), std::max<int64_t>(dims[d].extent - 1, 0), &reach) ||
            __builtin_add_overflow(bytes, reach, &bytes)) {
            return UINT64_MAX;
        }
    }
    return bytes;
}

} // namespace hlsrt
