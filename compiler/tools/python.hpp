// What the Python package asks of the compiler, through a pipe. Both ends come in one wheel, so this may change.
//
// A message is a list of fields, each a length, a newline and that many bytes. A file is two: its path, and then `+`
// and its text, or nothing if it does not exist.
//
//     request   the processor or nothing, the main file, then files that stand in for those on disk
//     reply     a description in JSON, the object, then every file that the imports looked for
#pragma once

#include "elaborate/elaborate.hpp"

namespace hlsc {

/// Nothing if the program has errors. `diagnostics` gets their text, or that of its warnings.
std::optional<std::string> answer_python(std::string_view request, ElaborateOptions options, std::string& diagnostics);

} // namespace hlsc
