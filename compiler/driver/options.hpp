// The command line, checked as far as it can be without reading the program.
#pragma once

#include "elaborate/elaborate.hpp"
#include "tools/arguments.hpp"
#include "tools/emit.hpp"
#include "tools/explain/explain.hpp"
#include "tools/verify/verify.hpp"

namespace hlsc {

enum class Command : uint8_t { Compile, Check, Run, Verify, Bench, Explain, Tune, Fmt, Lsp, Python, Help, Version };

struct Options {
    Command command = Command::Compile;
    std::string file;
    ElaborateOptions elaborate;
    std::vector<Target> better_targets; ///< the rest of the `-arch` and `-gpu` lists, the best last
    bool reference = false;             ///< `-schedule reference`
    bool simulate = false;
    bool json = false;
    double budget = 0; ///< in seconds
    std::string html;  ///< where `explain` writes its page
    EmitRequest emit;
    VerifyOptions verify;
    ExplainOptions explain;
    std::vector<Assignment> values, regions, dumps;
    std::vector<std::string> files; ///< for `fmt`
    bool only_checks = false;
};

/// `command_line` leaves out the program's name. Throws UsageError.
Options parse_options(std::vector<std::string> command_line);

std::string help_text();

} // namespace hlsc
