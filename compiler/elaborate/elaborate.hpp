// From source text to pipelines and directives: imports, names, compile-time evaluation and typing.
#pragma once

#include "elaborate/observations.hpp"
#include "ir/directive.hpp"
#include "ir/target.hpp"
#include "support/choices.hpp"
#include "support/diagnostics.hpp"

#include <functional>

namespace hlsc {

struct ElaborateOptions {
    Target target;
    std::string algorithm; ///< `-algorithm`; empty for all of them
    std::string schedule;  ///< `-schedule`: a label, `auto` to ignore every block, or empty
    bool exact = false;    ///< `-exact`
    std::vector<std::pair<std::string, std::string>> defines; ///< `-D`: names and source text
    std::vector<std::string> include_paths;                   ///< `-I`
    /// The text of an imported file, or nothing if there is no such file.
    std::function<std::optional<std::string>(const std::string& path)> read_file;
    Choices* choices = nullptr;           ///< for `choose` and the automatic schedule, while tuning
    Observations* observations = nullptr; ///< if given, it is filled in, even where there are errors
};

struct Elaboration {
    /// The algorithms to compile, in source order. Empty if an error was reported.
    std::vector<Program> programs;
    /// What is wrong with the options themselves: an unknown algorithm, label or `-D` name. Otherwise empty.
    std::string usage_error;
};

/// Elaborates `main_file`, adding the files that it imports to `sources`.
Elaboration elaborate(uint32_t main_file, Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics);

} // namespace hlsc
