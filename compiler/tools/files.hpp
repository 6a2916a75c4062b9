// Reading whole files, and writing several so that either all appear or none does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hlsc {

/// The first `most_bytes` of a file, or nothing if there is no such file. Throws if it cannot be read.
std::optional<std::string> read_start_if_present(const std::string& path, uint64_t most_bytes);
std::string read_start(const std::string& path, uint64_t most_bytes);
std::string read_start_of_stdin(uint64_t most_bytes);
/// Throws if it cannot be read, or is longer than `most_bytes`.
std::string read_file(const std::string& path, uint64_t most_bytes);

/// `a/b.c.hls` has the stem `b.c` and the extension `.hls`, which is given in lower case.
std::string stem_of(const std::string& path);
std::string extension_of(const std::string& path);
std::string join_path(const std::string& folder, const std::string& name);
void make_folder(const std::string& path);
bool file_exists(const std::string& path);
bool same_file(const std::string& a, const std::string& b);
/// The `lib` beside the folder that holds this executable.
std::string library_folder();
/// `hlsc` in the user's cache. It may not exist yet.
std::string cache_folder();

/// Files are written beside their destinations, under other names, and removed again unless `commit` is reached.
class OutputFiles {
public:
    OutputFiles() = default;
    OutputFiles(const OutputFiles&) = delete;
    OutputFiles& operator=(const OutputFiles&) = delete;
    ~OutputFiles();

    /// Returns the temporary file's path.
    std::string add(const std::string& path, std::string_view contents);
    void commit();

private:
    struct Staged {
        std::string temporary, destination;
    };
    std::vector<Staged> staged_;
};

} // namespace hlsc
