// Which path a texture's reads take, and why.
#include "tools/explain/sections.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

std::string path_of(const Texture& texture, Type type) {
    if (texture.filters) return "filtered in hardware, because `approx` allows it";
    if (texture.could_filter)
        return "texels are fetched and filtered in arithmetic, because the func is exact or decides what is read";
    const bool has_filter = type == types::u8 || type == types::u16 || type == types::f16 || type == types::f32;
    return "texels are fetched, because " + (has_filter
                                                 ? std::string("these reads are no linear blend of neighbours")
                                                 : fmt::format("the hardware does not filter {}", to_string(type)));
}

std::string boundary_of(const Texture& texture) {
    constexpr std::string_view conditions[] = {"repeat_edge", "a zero exterior", "repeat_image", "mirror_image"};
    if (!texture.outside) return "any boundary condition is arithmetic";
    return fmt::format("{} is done in hardware{}", conditions[static_cast<int>(*texture.outside)],
                       texture.axes.size() > 2 ? " along rows" : "");
}

} // namespace

std::vector<Row> describe_textures(BufferId buffer, const Lowered& lowered) {
    std::vector<Row> rows;
    for_each_stmt(lowered.outline, [&](const Stmt& stmt) {
        const auto* textured = stmt.as<Textured>();
        for (const Texture& texture : textured != nullptr ? textured->textures : std::vector<Texture>()) {
            const Row row{"texture",
                          fmt::format("in {}: {}; {}{}", textured->with.at(0).as<Kernel>()->name,
                                      path_of(texture, lowered.buffers[texture.buffer].type), boundary_of(texture),
                                      texture.may_copy
                                          ? ""
                                          : "; only if the texels need no copy, because a host loop launches it")};
            if (texture.buffer == buffer && std::ranges::count(rows, row) == 0) rows.push_back(row);
        }
    });
    return rows;
}

} // namespace hlsc
