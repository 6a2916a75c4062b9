// The calls that an animation might show.
#pragma once

#include "tools/arguments.hpp"
#include "tools/compile.hpp"

namespace hlsc::page {

struct ShownCall {
    Arguments arguments; ///< only the inputs that were given a file have elements
    bool is_below_a_tile = false;
};

/// A few tiles, and then ever less. If a `-region` was given, only that. Some of them may be refused.
std::vector<ShownCall> calls_to_show(const Algorithm& algorithm, const std::vector<Given>& given);

} // namespace hlsc::page
