// A program's names as C and C++ see them.
#pragma once

#include "tools/compile.hpp"

namespace hlsc {

/// Reports the algorithms whose entry points C or C++ could not declare, or that would replace the C library's.
void check_entry_names(Compilation& compilation);

/// Reports the externs that no C function could be: for their names, or for their types, where the name is known.
void check_externs(Compilation& compilation);

/// Reports the externs that hlsc cannot call by itself, with no application to supply them.
void check_externs_are_in_libm(Compilation& compilation);

/// A distinct name for each parameter in a prototype: its own, unless that is taken in C or C++.
std::vector<std::string> c_parameter_names(const Pipeline& pipeline);

} // namespace hlsc
