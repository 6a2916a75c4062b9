// Directives as source text.
#pragma once

#include "ir/directive.hpp"
#include "ir/target.hpp"

#include <map>

namespace hlsc {

/// A `schedule` block that means the same as `directives`, as `-emit schedule` writes it. A func's reason is a comment.
std::string schedule_source(const Pipeline& pipeline, const std::vector<Directive>& directives, Device device,
                            const std::map<FuncId, std::string>& reasons = {});

} // namespace hlsc
