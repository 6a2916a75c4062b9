// One algorithm of a loaded object.
#pragma once

#include "codegen/codegen.hpp"
#include "values.hpp"

#include <hls/abi.h>

namespace hlsc::python {

struct Function {
    Function(std::shared_ptr<const LoadedCode> code, const std::string& name);

    std::span<const hls_argument_t> arguments() const {
        return {pipeline->metadata.arguments, static_cast<size_t>(pipeline->metadata.argument_count)};
    }

    std::shared_ptr<const LoadedCode> code;
    const hls_pipeline_t* pipeline;
    DeclaredRanges declared_ranges;
    size_t dimensions = 0; ///< of all its buffers

    // Looked up once, since a call takes about as long as an import.
    nb::object axes_type, exchange_type, numpy_array_type, numpy_empty, numpy_ascontiguousarray;
    std::vector<nb::object> dtypes; ///< NumPy's, or None for bfloat16
};

} // namespace hlsc::python
