// The points at which a schedule could go another way, and the way that each goes.
#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace hlsc {

/// Answer 0 is the usual one, so no answers at all give the schedule that an ordinary compile does.
struct Choices {
    std::map<std::string, size_t> answers;
    std::map<std::string, size_t> questions; ///< that were asked, with how many answers each has
};

/// `choices` may be null.
inline size_t ask(Choices* choices, const std::string& question, size_t count) {
    if (choices == nullptr || count < 2) return 0;
    choices->questions[question] = count;
    const auto answer = choices->answers.find(question);
    return answer == choices->answers.end() ? 0 : std::min(answer->second, count - 1);
}

} // namespace hlsc
