// The points at which a schedule could go another way, and the way that each goes.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

namespace hlsc {

struct Question {
    size_t answers;
    double stake; ///< how much time the answer may decide, in any unit
};

/// Answer 0 is the usual one, so no answers at all give the schedule that an ordinary compile does.
struct Choices {
    std::map<std::string, size_t> answers;
    std::map<std::string, Question> questions; ///< that were asked
    /// By a buffer's name, its extents in the call that is being tuned.
    std::map<std::string, std::vector<int64_t>> extents;
};

/// `choices` may be null.
inline size_t ask(Choices* choices, const std::string& question, size_t count, double stake = HUGE_VAL) {
    if (choices == nullptr || count < 2) return 0;
    choices->questions[question] = {count, stake};
    const auto answer = choices->answers.find(question);
    return answer == choices->answers.end() ? 0 : std::min(answer->second, count - 1);
}

} // namespace hlsc
