// `hlsc verify`: holds compiled code to the reference interpreter, on calls that are made up from a seed.
#pragma once

#include "tools/arguments.hpp"
#include "tools/executable.hpp"

namespace hlsc {

struct VerifyOptions {
    uint64_t seed = 1;
    /// By default 48, or as few as 8 where each is long.
    std::optional<int> calls;
    /// Where `approx` applies: the difference allowed, as a fraction of the largest magnitude in that output.
    /// By default 1e-4, or more where texture units filter.
    std::optional<double> tolerance;
    /// One for each parameter, or empty. What was given is the same in every call.
    std::vector<Given> given;
};

struct VerifyReport {
    int compared = 0; ///< calls that gave at least one element
    int64_t elements = 0;
    int in_place = 0; ///< of those compared
    int empty = 0;    ///< accepted by both sides, with nothing to compare
    int refused = 0;  ///< by both sides, for the same reason
    int skipped = 0;  ///< too long for the interpreter, or out of memory
    bool tolerant = false;
    /// The first disagreement and its call, or why nothing could be compared. Empty on success.
    std::string failure;
};

using CompiledCall = std::function<CallResult(const Arguments&)>;

/// Call it inside run_with_large_stack, from one thread at a time. Throws if the kernels cannot be loaded.
VerifyReport verify(const Algorithm& algorithm, const CompiledCall& compiled, const VerifyOptions& options);

std::string to_string(const VerifyReport& report);

} // namespace hlsc
