// Random schedules.
#pragma once

#include "ir/target.hpp"
#include "sketch.hpp"

#include <set>

namespace hlsc::fuzz {

struct ScheduleSketch {
    Text text;
    bool breaks_a_rule = false;
    /// The codes of refusals that the model cannot rule out. It does not count code.
    std::set<std::string> excuses{"code-too-large"};

    bool may_be_refused_with(const std::string& code) const { return breaks_a_rule || excuses.contains(code); }
};

ScheduleSketch random_schedule(const AlgorithmSketch& algorithm, Device device, Random& random);

} // namespace hlsc::fuzz
