// What a generated header's overloads need to take Halide's buffers. It includes this after HalideRuntime.h.
#ifndef HLS_HALIDE_HPP
#define HLS_HALIDE_HPP

#include <hls/runtime.h>

struct halide_device_interface_t;

extern "C++" {

#include <cstring>
#include <vector>

namespace hls {
namespace halide {

static_assert(sizeof(halide_buffer_t) == sizeof(hls_buffer_t) && sizeof(halide_dimension_t) == sizeof(hls_dimension_t),
              "this release of Halide lays its buffers out differently");

inline hls_buffer_t* cast(halide_buffer_t* buffer) { return reinterpret_cast<hls_buffer_t*>(buffer); }

/// For Halide::Runtime::Buffer's device_malloc and copy_to_device, so that a buffer stays on the GPU between our calls.
inline const halide_device_interface_t* cuda_device_interface() {
    return reinterpret_cast<const halide_device_interface_t*>(hls_cuda_device_interface());
}

/// A buffer with no memory asks for its bounds.
inline bool is_query(const halide_buffer_t* buffer) { return buffer && !buffer->host && !buffer->device; }

/// An argument of a bounds query. Halide changes only the buffers that ask, so the others are passed as copies.
class Query {
public:
    explicit Query(halide_buffer_t* buffer) : buffer_(buffer) {}

    /// Halide tells a buffer that asks its type too, and gives strides to an output.
    Query(halide_buffer_t* buffer, const hls_argument_t& declared) : buffer_(buffer) {
        if (!is_query(buffer) || buffer->dimensions != declared.rank) return;
        std::memcpy(&cast(buffer)->type, &declared.type, sizeof declared.type);
        if (declared.kind == hls_argument_output && buffer->dim) complete_strides(buffer->dim, declared.rank);
    }

    hls_buffer_t* get() {
        if (!buffer_ || is_query(buffer_) || !buffer_->dim || buffer_->dimensions < 0) return cast(buffer_);
        dimensions_.assign(buffer_->dim, buffer_->dim + buffer_->dimensions);
        copy_ = *buffer_;
        copy_.dim = dimensions_.data();
        return cast(&copy_);
    }

private:
    /// Strides that the caller chose are kept, since every layout is accepted.
    static void complete_strides(halide_dimension_t* dims, int rank) {
        bool are_chosen = true;
        for (int d = 0; d < rank; ++d) are_chosen = are_chosen && dims[d].stride != 0;
        int64_t stride = 1;
        for (int d = 0; d < rank && !are_chosen && stride >= 0 && stride <= INT32_MAX; ++d) {
            dims[d].stride = static_cast<int32_t>(stride);
            stride *= dims[d].extent;
        }
    }

    halide_buffer_t* buffer_;
    halide_buffer_t copy_;
    std::vector<halide_dimension_t> dimensions_;
};

/// A query takes no context, so its failure is told to the callback here.
inline int reported(hls_context_t* context, int result) {
    if (result && context && context->on_error) context->on_error(context->user, result, hls_last_error());
    return result;
}

} // namespace halide
} // namespace hls
}

#endif
