// The modules that `import image;` and its like bring in.
#pragma once

#include <span>
#include <string_view>
#include <utility>

namespace hlsc::elaboration {

/// Holds `NAME.hls` for each module, and a folder `NAME` of the files that it imports.
constexpr std::string_view standard_modules_folder = "stdlib/modules/";

/// The files under that folder, as paths and texts. The build generates this.
std::span<const std::pair<std::string_view, std::string_view>> standard_module_sources();

} // namespace hlsc::elaboration
