// `hlsc tune`: measures a schedule's neighbours, and moves to those that are faster.
#pragma once

#include "tools/arguments.hpp"
#include "tools/compile.hpp"

namespace hlsc {

/// The source of the best schedule that it finds within `budget` seconds, or before an interrupt. Progress goes to
/// standard error. `file` must compile to one algorithm under `options`.
std::string tune(const SourceFile& file, const ElaborateOptions& options, std::vector<Given> given, double budget);

} // namespace hlsc
