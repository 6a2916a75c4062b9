// The definitions of one random func.
#pragma once

#include "expressions.hpp"

namespace hlsc::fuzz {

DefinitionSketch pure_definition(size_t rank);
Text tuple_or_value(const std::vector<Text>& values);

/// Each method writes a definition, and notes it in `func`, which starts with one that reads nothing.
struct FuncWriter {
    FuncSketch& func;
    std::span<const FuncSketch> callable;
    /// Its floats are then small multiples of a half, whose sums are exact in any order.
    bool is_approx;
    Style& style;
    Random& random;

    Text plain_body();
    /// A func whose whole body is a reduction has it as an update.
    Text reduction_body();
    Text update();
    /// An update whose steps are one element from colliding, on either side.
    Text near_miss();
};

} // namespace hlsc::fuzz
