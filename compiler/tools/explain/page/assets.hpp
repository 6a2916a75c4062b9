#pragma once

#include <span>
#include <string_view>

namespace hlsc::page {

/// The path and the text of each HTML, CSS and JavaScript file in this folder.
std::span<const std::pair<std::string_view, std::string_view>> assets();

} // namespace hlsc::page
