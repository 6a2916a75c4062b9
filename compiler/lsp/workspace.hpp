// The files that an editor works on: those that it has open, over those on disk.
#pragma once

#include "elaborate/elaborate.hpp"

namespace hlsc::lsp {

struct Workspace {
    std::map<std::string, std::string> open; ///< texts, by `real_path`
    std::vector<std::string> folders;
    std::vector<std::string> include_paths;
    std::vector<std::pair<std::string, std::string>> defines;

    /// Nothing if the file is missing or cannot be read.
    std::optional<std::string> read(const std::string& path) const;
    /// The open files, and the `.hls` files beside `path` and in the folders, whose text has `word` in it.
    std::set<std::string> files_with(std::string_view word, const std::string& path) const;
};

/// The same for every spelling of one file's path. The name of a document that is no file stays as it is.
std::string real_path(const std::string& path);

/// Where an editor can open the file. One of the standard library is written to the user's cache for that.
std::string path_to_open(const SourceFile& file);
/// Such a file follows the library's own rules, and would seem to have errors.
bool is_library_copy(const std::string& path);

} // namespace hlsc::lsp
