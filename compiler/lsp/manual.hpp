// The manual's words on each directive, so that an editor and the manual cannot disagree.
#pragma once

#include <string>
#include <string_view>

namespace hlsc::lsp {

/// docs/directives.md. The build generates this.
std::string_view directive_reference();

/// Its entry, as Markdown, up to the example. Empty if it has none.
std::string directive_manual(std::string_view name);

} // namespace hlsc::lsp
