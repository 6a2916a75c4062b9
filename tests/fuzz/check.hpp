// Compiles and verifies one program in a child process, so that a crash or a hang is just another outcome.
#pragma once

#include "ir/target.hpp"

#include <set>
#include <string>

namespace hlsc::fuzz {

enum class Stage : uint8_t { Algorithm, Schedule, Codegen, Calls };

struct CheckOptions {
    Target target;
    uint64_t seed = 1; ///< of the calls
    int calls = 8;
    int seconds = 60; ///< of processor time
    Stage last_stage = Stage::Calls;
};

struct Outcome {
    enum class Verdict : uint8_t { Agrees, NothingCompared, Refused, Failed };

    Verdict verdict = Verdict::Failed;
    Stage stage = Stage::Algorithm;
    std::string kind; ///< a refusal's code, or what stays the same of a failure while its program shrinks
    std::string message;
    size_t offset = 0;              ///< in the source, of a refusal
    std::set<std::string> features; ///< of a program that compiled: its directives, and `approx` and `extern`
};

Outcome check(const std::string& source, const CheckOptions& options);

} // namespace hlsc::fuzz
