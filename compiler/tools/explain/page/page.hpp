// `hlsc explain -html`: the explanation as one page, which needs nothing but a browser.
#pragma once

#include "tools/explain/explain.hpp"

namespace hlsc {

/// `given` has a list for each algorithm. Throws, and leaves `path` as it was, if anything fails.
void write_page(const std::string& path, const Compilation& compilation, std::vector<std::vector<Given>> given,
                const ExplainOptions& options);

} // namespace hlsc
