#include "tools/explain/page/page.hpp"

#include "tools/errors.hpp"
#include "tools/explain/page/assets.hpp"
#include "tools/explain/page/replay.hpp"
#include "tools/files.hpp"

#include <ranges>

namespace hlsc {
namespace page {
namespace {

constexpr size_t most_algorithms = 16;

/// The files with one extension, end to end. The scripts are modules, so that tools can check them one by one. Here
/// they become a single one, so each import must be on one line, and no two may use the same name at their top level.
std::string joined_assets(std::string_view extension) {
    std::string all;
    for (const auto& [path, text] : assets()) {
        if (!path.ends_with(extension)) continue;
        for (const auto range : std::views::split(text, '\n')) {
            const std::string_view line(range.begin(), range.end());
            if (!line.starts_with("import ")) all.append(line).push_back('\n');
        }
    }
    return all;
}

/// With no `<`, nothing in it can end its element or open a comment.
std::string as_element_text(const Json& data) {
    std::string text;
    for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace))
        c == '<' ? void(text += "\\u003c") : text.push_back(c);
    return text;
}

Json page_data(const Compilation& compilation, std::span<std::vector<Given>> given, const ExplainOptions& options) {
    Sources sources = compilation.sources;
    Room room;
    Json files = Json::array(), algorithms = Json::array();
    uint32_t next_file = 0;
    const auto add_new_files = [&] {
        for (; next_file < sources.size(); ++next_file)
            if (const SourceFile& file = sources[next_file]; !file.is_standard)
                files.push_back({{"id", next_file}, {"path", file.path}, {"text", room.clip(file.text, file.path)}});
    };
    add_new_files();

    const size_t count = std::min(compilation.algorithms.size(), most_algorithms);
    if (count < compilation.algorithms.size())
        room.note_cut(fmt::format("These are the first {} of {} algorithms. Name another with -algorithm.", count,
                                  compilation.algorithms.size()));
    for (size_t i = 0; i < count; ++i) {
        const Algorithm& algorithm = compilation.algorithms[i];
        const Explanation explanation(compilation, algorithm, given[i], options);
        algorithms.push_back(facts_of(algorithm, explanation, sources, room));
        algorithms.back()["replay"] = replay_of(algorithm, explanation, given[i], count);
        add_new_files();
    }
    return {{"files", std::move(files)}, {"algorithms", std::move(algorithms)}, {"cuts", room.cuts()}};
}

} // namespace
} // namespace page

void write_page(const std::string& path, const Compilation& compilation, std::vector<std::vector<Given>> given,
                const ExplainOptions& options) {
    for (uint32_t file = 0; file < compilation.sources.size(); ++file)
        if (const SourceFile& source = compilation.sources[file]; !source.is_standard && same_file(path, source.path))
            fail_usage("-html {} would overwrite a source file", path);
    const std::string html =
        fmt::format(fmt::runtime(page::joined_assets(".html")), fmt::arg("style", page::joined_assets(".css")),
                    fmt::arg("script", page::joined_assets(".js")),
                    fmt::arg("data", page::as_element_text(page::page_data(compilation, given, options))));
    OutputFiles files;
    files.add(path, html);
    files.commit();
}

} // namespace hlsc
