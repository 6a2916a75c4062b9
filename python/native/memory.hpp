// An array's memory, borrowed through the buffer protocol or DLPack.
#pragma once

#include "values.hpp"

#include <hls/abi.h>
#include <nanobind/ndarray.h>
#include <optional>
#include <span>

namespace hlsc::python {

inline constexpr int on_host = -1;

class Memory {
public:
    Memory() = default;
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory() { PyBuffer_Release(&view_); }

    /// False if the object offers no buffer.
    bool borrow_buffer(nb::handle object);
    /// Takes what `__dlpack__` gave. The capsule is not consumed: its own destructor ends the loan.
    void borrow_capsule(nb::object capsule, const char* name);

    /// Axes are counted as the array does, outermost first.
    int64_t extent(int axis) const { return tensor_ != nullptr ? tensor_->shape[axis] : view_.shape[axis]; }
    /// In elements.
    int64_t stride(int axis) const;
    /// False for one field of a packed record.
    bool has_whole_strides() const;
    /// For a message.
    std::string type_name() const;

    uint8_t* data = nullptr;
    std::optional<hls_type_t> type; ///< if the language has it
    int rank = 0;
    int gpu = on_host;
    bool is_read_only = false;

private:
    Py_buffer view_{};
    nb::object capsule_;
    const nb::dlpack::dltensor* tensor_ = nullptr;
};

/// New memory on a GPU, dense, as an object with `__dlpack__`.
nb::object allocate_on_gpu(std::span<const size_t> shape, hls_type_t type, int gpu);

/// Returns what `work` does, with that GPU's context current, unless it is the host.
template <class Work>
int on_gpu(int gpu, Work work) {
    return gpu == on_host ? work()
                          : hls_on_gpu(gpu, [](void* closure) { return (*static_cast<Work*>(closure))(); }, &work);
}

} // namespace hlsc::python
