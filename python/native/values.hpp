// Types and scalars, between Python and the runtime.
#pragma once

#include <hls/runtime.h>
#include <nanobind/nanobind.h>
#include <string>

namespace hlsc::python {

namespace nb = nanobind;

/// As NumPy and PyTorch spell it.
std::string dtype_name(hls_type_t type);

/// Its bytes, in the low end of the result. Throws BadArgument if it is of another kind, or does not fit.
uint64_t to_scalar(nb::handle value, const hls_argument_t& argument);
nb::object from_scalar(const void* bytes, hls_type_t type);

} // namespace hlsc::python
