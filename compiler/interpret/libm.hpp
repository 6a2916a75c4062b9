// The functions that an `extern fn` can name when hlsc itself runs the algorithm: those of libm that take and give
// only scalars. Their types come from <math.h>, so that none is ever called through a wrong prototype.
#pragma once

#include "interpret/value.hpp"
#include "ir/pipeline.hpp"

namespace hlsc {

struct LibmFunction {
    Prototype prototype;
    std::function<Value(std::span<const Value>)> call;
};

std::span<const LibmFunction> libm_functions();
/// Null if there is none of that name.
const LibmFunction* find_in_libm(std::string_view name);
/// Throws std::runtime_error if libm has no function with this Extern's name and types.
const LibmFunction& libm_function_for(Expr call);

} // namespace hlsc
