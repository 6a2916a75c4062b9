#include "values.hpp"

#include "errors.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace hlsc::python {
namespace {

bool is_bool(hls_type_t type) { return type.bits == 1; }

/// Rounds once, where going by way of a float would round twice.
uint16_t bfloat_bits(double value) {
    constexpr int fraction_bits = 7;
    const int exponent = std::max(std::isfinite(value) && value != 0 ? std::ilogb(value) : 0, -126) - fraction_bits;
    return std::bit_cast<uint32_t>(
               static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(value, -exponent)), exponent))) >>
           16;
}

uint64_t float_bits(double value, hls_type_t type) {
    if (type.code == hls_type_bfloat) return bfloat_bits(value);
    if (type.bits == 16) return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
    return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

[[noreturn]] void refuse_scalar(nb::handle value, const hls_argument_t& argument, const char* wanted) {
    PyErr_Clear();
    throw BadArgument(hls_error_bad_type, "{} must be {}, but is of type {}", argument.name, wanted,
                      Py_TYPE(value.ptr())->tp_name);
}

} // namespace

std::string dtype_name(hls_type_t type) {
    constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat"};
    return is_bool(type) ? "bool" : fmt::format("{}{}", kinds[type.code], type.bits);
}

uint64_t to_scalar(nb::handle value, const hls_argument_t& argument) {
    const hls_type_t type = argument.type;
    if (type.code == hls_type_float || type.code == hls_type_bfloat) {
        if (!PyFloat_Check(value.ptr()) && !PyLong_Check(value.ptr()) &&
            nb::getattr(value, "requires_grad", nb::none()).is(Py_True))
            throw BadArgument(hls_error_bad_type,
                              "{} requires a gradient, which a pipeline does not have; pass its .item()",
                              argument.name);
        const double real = PyFloat_AsDouble(value.ptr());
        if (real == -1 && PyErr_Occurred() != nullptr)
            refuse_scalar(value, argument, PyLong_Check(value.ptr()) ? "within the range of a float" : "a number");
        return float_bits(real, type);
    }
    if (is_bool(type)) {
        if (!PyBool_Check(value.ptr()) && !std::string_view(Py_TYPE(value.ptr())->tp_name).starts_with("numpy.bool"))
            refuse_scalar(value, argument, "a bool");
        return PyObject_IsTrue(value.ptr());
    }
    const nb::object integer = nb::steal(PyNumber_Index(value.ptr()));
    if (!integer) refuse_scalar(value, argument, "an integer");
    const bool is_signed = type.code == hls_type_int;
    const uint64_t bits = is_signed ? PyLong_AsLongLong(integer.ptr()) : PyLong_AsUnsignedLongLong(integer.ptr());
    const int unused = 64 - type.bits;
    const uint64_t kept = is_signed ? static_cast<int64_t>(bits << unused) >> unused : bits << unused >> unused;
    if (kept == bits && PyErr_Occurred() == nullptr) return bits;
    PyErr_Clear();
    throw BadArgument(hls_error_bad_type, "{} must fit {}, but is {}", argument.name, dtype_name(type),
                      nb::str(integer).c_str());
}

nb::object from_scalar(const void* bytes, hls_type_t type) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, (type.bits + 7) / 8);
    const int unused = 64 - type.bits;
    if (is_bool(type)) return nb::bool_(bits != 0);
    if (type.code == hls_type_uint) return nb::int_(bits);
    if (type.code == hls_type_int) return nb::int_(static_cast<int64_t>(bits << unused) >> unused);
    if (type.bits == 64) return nb::float_(std::bit_cast<double>(bits));
    const float narrow = type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                         : type.code == hls_type_bfloat
                             ? std::bit_cast<float>(static_cast<uint32_t>(bits << 16))
                             : static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    // The shortest decimal that is this float, so that a signature shows 0.1.
    return nb::float_(nb::str(fmt::format("{}", narrow).c_str()));
}

} // namespace hlsc::python
