// Filling in the Observations, if the options ask for them.
#pragma once

#include "elaborate/context.hpp"

namespace hlsc::elaboration {

void observe_value(Context& cx, Span declaration, const Value& value);
void observe_use(Context& cx, Span use, Span declaration);
/// `name` follows a dot after `base`.
void observe_members(Context& cx, Span name, const Value& base);

} // namespace hlsc::elaboration
