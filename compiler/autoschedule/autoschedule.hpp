// The schedule that the compiler writes when the program has none for the target.
#pragma once

#include "schedule/new_funcs.hpp"
#include "support/choices.hpp"

namespace hlsc {

/// A plain schedule inlines pure funcs or stores them whole, which is always legal.
enum class Ambition : uint8_t { Full, Plain };

struct CompletedSchedule {
    WrittenSchedule schedule;              ///< what was written, then what was added
    std::map<FuncId, std::string> reasons; ///< for the funcs that were left to the compiler
};

/// Whether the written schedule leaves anything to the compiler.
bool needs_completing(const Program& program, const Target& target);

CompletedSchedule complete_schedule(const Program& program, const Extended& algorithm, const Target& target,
                                    Ambition ambition, Choices* choices, Diagnostics& diagnostics);

} // namespace hlsc
