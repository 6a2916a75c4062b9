// Runs lowered statements, one iteration after another, and writes down what each store reads and what is lost.
#pragma once

#include "tools/explain/page/facts.hpp"

namespace hlsc::page {

/// What a recording may take: the numbers that go in the page, and the evaluator's operations.
struct Allowance {
    uint64_t numbers, operations;
};

struct Recording {
    Json replay; ///< its `points`, `sites`, `loops` and `events`, as types.d.ts has them
    bool is_whole = true;
};

/// `traced` was lowered with `Target::traces`, which labels each access with its func's point. Once the allowance is
/// spent it stops, unless it `samples`: then each outermost loop gets a share, and stops at the end of that.
Recording record(const Lowered& traced, const Arguments& arguments, Allowance allowance, bool samples);

} // namespace hlsc::page
