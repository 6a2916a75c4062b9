#include "lsp/manual.hpp"

#include <fmt/core.h>

namespace hlsc::lsp {

std::string directive_manual(std::string_view name) {
    const std::string heading = fmt::format("\n### {}\n\n", name);
    std::string_view page = directive_reference();
    const size_t start = page.find(heading);
    if (start == std::string_view::npos) return {};
    page.remove_prefix(start + heading.size());
    std::string text(page.substr(0, page.find("\n\n```")));

    // Links into the manual would lead nowhere.
    for (size_t middle = 0; (middle = text.find("](", middle)) != std::string::npos;) {
        text.erase(middle, text.find(')', middle) + 1 - middle);
        text.erase(text.rfind('[', middle), 1);
    }
    return text;
}

} // namespace hlsc::lsp
