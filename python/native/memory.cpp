#include "memory.hpp"

#include "errors.hpp"

#include <algorithm>
#include <memory>

namespace hlsc::python {
namespace {

/// DLManagedTensorVersioned
struct VersionedTensor {
    uint32_t major, minor;
    void* manager;
    void (*deleter)(VersionedTensor*);
    uint64_t flags;
    nb::dlpack::dltensor tensor;
};
constexpr uint64_t read_only_flag = 1, copied_flag = 2;
constexpr auto dlpack_bool = static_cast<uint8_t>(nb::dlpack::dtype_code::Bool);

/// The other codes of DLPack that the language has are the runtime's too.
std::optional<hls_type_t> type_of(nb::dlpack::dtype type) {
    if (type.lanes != 1) return std::nullopt;
    if (type.code == dlpack_bool && type.bits == 8) return hls_type_t{hls_type_uint, 1, 1};
    if (type.code > hls_type_bfloat || type.bits < 8) return std::nullopt;
    return hls_type_t{type.code, type.bits, 1};
}

/// `format` is as in the module `struct`.
std::optional<hls_type_t> type_of(std::string_view format, size_t bytes) {
    if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
    if (format == "?") return hls_type_t{hls_type_uint, 1, 1};
    constexpr std::string_view letters[] = {"bhilqn", "BHILQN", "efd"}; // by hls_type_code_t
    for (uint8_t code = 0; code < std::size(letters) && format.size() == 1; ++code)
        if (letters[code].find(format[0]) != std::string_view::npos)
            return hls_type_t{code, static_cast<uint8_t>(8 * bytes), 1};
    return std::nullopt;
}

} // namespace

bool Memory::borrow_buffer(nb::handle object) {
    PyBuffer_Release(&view_);
    if (PyObject_CheckBuffer(object.ptr()) == 0 || PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return false;
    }
    data = static_cast<uint8_t*>(view_.buf);
    type = type_of(view_.format, view_.itemsize);
    rank = view_.ndim;
    is_read_only = view_.readonly != 0;
    return true;
}

void Memory::borrow_capsule(nb::object capsule, const char* name) {
    capsule_ = std::move(capsule);
    if (PyCapsule_IsValid(capsule_.ptr(), "dltensor") != 0) {
        tensor_ = static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
    } else {
        const auto* versioned =
            static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor_versioned"));
        PyErr_Clear();
        if (versioned == nullptr || versioned->major != 1)
            throw BadArgument(hls_error_generic, "the `__dlpack__` of {} gave no tensor of DLPack 0 or 1", name);
        tensor_ = &versioned->tensor;
        is_read_only = (versioned->flags & (read_only_flag | copied_flag)) != 0;
    }
    const auto [kind, number] = tensor_->device;
    if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value)
        gpu = number;
    else if (kind != nb::device::cpu::value && kind != nb::device::cuda_host::value)
        throw BadArgument(hls_error_wrong_interface, "{} is neither on the host nor on a CUDA device", name);
    data = static_cast<uint8_t*>(tensor_->data) + tensor_->byte_offset;
    type = type_of(tensor_->dtype);
    rank = tensor_->ndim;
}

int64_t Memory::stride(int axis) const {
    if (tensor_ != nullptr && tensor_->strides != nullptr) return tensor_->strides[axis];
    if (tensor_ == nullptr && view_.strides != nullptr) return view_.strides[axis] / view_.itemsize;
    int64_t dense = 1;
    while (++axis < rank) dense *= extent(axis);
    return dense;
}

bool Memory::has_whole_strides() const {
    return view_.strides == nullptr ||
           std::all_of(view_.strides, view_.strides + rank, [&](int64_t bytes) { return bytes % view_.itemsize == 0; });
}

std::string Memory::type_name() const {
    if (type) return dtype_name(*type);
    if (tensor_ == nullptr && view_.format[0] == 'Z') return "complex numbers";
    if (tensor_ == nullptr && view_.format[0] == 'O') return "Python objects";
    return tensor_ != nullptr                                 ? "a type that hls lacks"
           : view_.format[0] == '>' || view_.format[0] == '!' ? "big-endian numbers"
                                                              : fmt::format("the buffer format '{}'", view_.format);
}

nb::object allocate_on_gpu(std::span<const size_t> shape, hls_type_t type, int gpu) {
    struct Owned {
        hls_buffer_t buffer;
        std::vector<hls_dimension_t> dimensions;
    };
    auto owned = std::make_unique<Owned>();
    int64_t stride = 1;
    for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
        if (stride > INT32_MAX)
            throw BadArgument(hls_error_buffer_too_large, "a result is too large for 32-bit strides");
        const auto count = static_cast<int32_t>(std::max<size_t>(*extent, 1));
        owned->dimensions.push_back({0, count, static_cast<int32_t>(stride), 0});
        stride *= count;
    }
    hls_buffer_t& buffer = owned->buffer =
        hls_buffer_wrap(nullptr, type, static_cast<int32_t>(shape.size()), owned->dimensions.data());
    check(on_gpu(gpu, [&] { return hls_device_malloc(nullptr, &buffer, hls_cuda_device_interface()); }));
    const nb::capsule owner(owned.release(), [](void* pointer) noexcept {
        const std::unique_ptr<Owned> freed(static_cast<Owned*>(pointer));
        hls_device_free(nullptr, &freed->buffer);
    });
    const nb::dlpack::dtype element = type.bits == 1 ? nb::dtype<bool>() : nb::dlpack::dtype{type.code, type.bits, 1};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack holds a device address as a pointer
    return nb::ndarray<nb::array_api>(reinterpret_cast<void*>(buffer.device), shape.size(), shape.data(), owner,
                                      nullptr, element, nb::device::cuda::value, gpu)
        .cast();
}

} // namespace hlsc::python
