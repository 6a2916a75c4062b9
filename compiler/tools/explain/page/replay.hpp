// A small call, recorded for the page's animation and footprints.
#pragma once

#include "tools/explain/page/facts.hpp"

namespace hlsc::page {

/// The largest of the `calls_to_show` that fits one of `shares` parts of a page. If none does, the start of each
/// outermost loop. If there can be no replay at all, a string that says why.
Json replay_of(const Algorithm& algorithm, const Explanation& explanation, const std::vector<Given>& given,
               size_t shares);

} // namespace hlsc::page
