// Where a box of elements lies in host or device memory.
#pragma once

#include "core/call.hpp"

namespace hlsrt {

constexpr int max_rank = 32;

constexpr int64_t element_size(hls_type_t type) { return (type.bits + 7) / 8; }

/// Only the first `rank` dimensions are ever written or read, so making one is cheap.
struct Layout {
    struct Dimension {
        int64_t min, extent;
        int64_t stride; ///< in bytes
    };

    /// A buffer's elements on one side.
    Layout(const hls_buffer_t& buffer, uint32_t side);
    /// A region with no memory yet: see `pack`.
    Layout(hls_type_t type, int rank, const hls_interval_t* region);

    bool empty() const;
    /// Shrinks to the part inside `other`.
    void intersect(const Layout& other);
    /// Gives each dimension the stride in `fixed` (in elements) or, where that is null or 0, the next dense one that is
    /// a multiple of `alignment` bytes. Returns the bytes spanned, or UINT64_MAX if that overflows.
    uint64_t pack(const int64_t* fixed, uint64_t alignment = 0);

    /// The offset of the first byte from `address`: negative if a stride is.
    int64_t first_offset() const;
    /// The bytes from the first to the last, or UINT64_MAX if that overflows.
    uint64_t span() const;

    uint64_t address = 0; ///< of the element at the mins
    uint32_t side = 0;
    int rank;
    int64_t element;
    Dimension dims[max_rank];
};

/// `Maybe` is the answer for strides so irregular that deciding would take long.
enum class Overlap { No, Yes, Maybe };

/// Whether a byte belongs to both.
Overlap overlap(const Layout& a, const Layout& b);
/// Whether a byte belongs to two elements.
Overlap overlap(const Layout& layout);

} // namespace hlsrt
