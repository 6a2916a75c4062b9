#include "lsp/workspace.hpp"

#include "syntax/parse.hpp"
#include "tools/files.hpp"

#include <filesystem>

namespace hlsc::lsp {
namespace {

namespace fs = std::filesystem;

/// A folder may be as large as a home directory.
constexpr size_t most_searched = 200'000;

} // namespace

std::optional<std::string> Workspace::read(const std::string& path) const {
    if (const auto found = open.find(real_path(path)); found != open.end()) return found->second;
    std::error_code missing;
    if (!fs::is_regular_file(path, missing)) return std::nullopt; // a pipe would block the server
    try {
        return read_start_if_present(path, largest_source + 1);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

std::set<std::string> Workspace::files_with(std::string_view word, const std::string& path) const {
    std::set<std::string> paths;
    for (const auto& [name, text] : open) paths.insert(name);
    const auto consider = [&](const fs::path& file) {
        if (file.extension() == ".hls") paths.insert(real_path(file));
    };
    std::error_code error;
    for (fs::directory_iterator entry(fs::path(path).parent_path(), error), end; entry != end; entry.increment(error))
        consider(entry->path());
    size_t searched = 0;
    for (const std::vector<std::string>* list : {&folders, &include_paths})
        for (const std::string& folder : *list)
            for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
                 end;
                 entry != end && ++searched < most_searched; entry.increment(error)) {
                const std::string name = entry->path().filename();
                if (name.starts_with('.') || name == "node_modules") entry.disable_recursion_pending();
                consider(entry->path());
            }
    std::erase_if(paths,
                  [&](const std::string& file) { return read(file).value_or("").find(word) == std::string::npos; });
    return paths;
}

std::string real_path(const std::string& path) {
    std::error_code error;
    const fs::path real = path.starts_with('/') ? fs::weakly_canonical(path, error) : fs::path();
    return real.empty() ? path : real.string();
}

std::string path_to_open(const SourceFile& file) {
    if (!file.is_standard) return real_path(file.path);
    const fs::path path = fs::path(cache_folder()) / file.path;
    if (read_start_if_present(path, largest_source) != file.text) {
        make_folder(path.parent_path());
        OutputFiles files;
        files.add(path, file.text);
        files.commit();
    }
    return path;
}

bool is_library_copy(const std::string& path) {
    return path.find("/hlsc/stdlib/") != std::string::npos && path.starts_with(real_path(cache_folder()));
}

} // namespace hlsc::lsp
