// The caller's buffers: what makes one valid, and which of its sides is current.
#pragma once

#include "core/layout.hpp"

namespace hlsrt {

constexpr int64_t coordinate_limit = hls_coordinate_limit;

/// A buffer, and what messages call it and its dimensions.
struct Named {
    hls_buffer_t& buffer;
    const char* name;
    const char* const* dimension_names = nullptr;
};

int check_type(hls_call_t& call, Named named, hls_type_t type);
int check_rank(hls_call_t& call, Named named, int rank);
/// The dimensions are there, and lie within the limit. Every later check relies on it.
int check_ranges(hls_call_t& call, Named named);
/// The strides reach no further than memory can.
int check_span(hls_call_t& call, Named named);
/// The device fields and the flags agree with each other.
int check_state(hls_call_t& call, Named named);
/// Unless it is empty, it has memory that we can reach.
int check_memory(hls_call_t& call, Named named);
/// Makes the place where its device memory was allocated the call's home, which must not be another already.
int check_home(hls_call_t& call, Named named);
int check_covers(hls_call_t& call, Named named, const Layout& needed);
/// No byte belongs to two elements of one output, or to both of two.
int check_apart(hls_call_t& call, Named output);
int check_apart(hls_call_t& call, Named output, Named other);

/// Whether it has device memory of ours. One with someone else's counts as host memory.
bool resident(const hls_buffer_t& buffer);
/// Whether it can be written on `side`.
inline bool has_side(const hls_buffer_t& buffer, uint32_t side) {
    return side == hls_side_host ? buffer.host != nullptr : resident(buffer);
}
constexpr uint32_t other_side(uint32_t side) { return side ^ (hls_side_host | hls_side_device); }

/// Calls on several threads may share an input, and one of them may be clearing its flag.
inline bool dirty(hls_buffer_t& buffer, uint32_t side) {
    static_assert(int(hls_host_dirty) == hls_side_host && int(hls_device_dirty) == hls_side_device);
    return std::atomic_ref(buffer.flags).load(std::memory_order_acquire) & side;
}
inline void mark_written(hls_buffer_t& buffer, uint32_t side) {
    buffer.flags = (buffer.flags & ~uint64_t(other_side(side))) | side;
}

/// If the other side is dirty, copies the whole buffer to `side` and clears the flag.
int make_current(hls_call_t& call, Named named, uint32_t side);

} // namespace hlsrt
