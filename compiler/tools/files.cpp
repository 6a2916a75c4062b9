#include "tools/files.hpp"

#include "tools/errors.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>
#include <unistd.h>

namespace hlsc {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void cannot(const char* verb, const std::string& path, int error) {
    fail("cannot {} '{}': {}", verb, path, std::strerror(error));
}

/// 0 for anything but a regular file.
uint64_t known_size(const std::string& path) {
    std::error_code not_regular;
    const uintmax_t size = fs::file_size(path, not_regular);
    return not_regular ? 0 : size;
}

/// What a rename must replace for the data to arrive at `path`, which may be a link.
fs::path writable_destination(const std::string& path) {
    std::error_code error;
    const fs::path destination = fs::weakly_canonical(fs::absolute(path), error);
    if (error) cannot("write", path, error.value());
    const fs::file_status status = fs::status(destination, error);
    if (!fs::exists(status)) return destination;
    if (fs::is_directory(status)) cannot("write", path, EISDIR);
    if (!fs::is_regular_file(status)) fail("cannot write '{}': it is not a regular file", path);
    if (access(destination.c_str(), W_OK) != 0) cannot("write", path, errno);
    return destination;
}

std::string read_stream(std::FILE* file, const std::string& path, uint64_t most_bytes) {
    std::string contents;
    contents.reserve(std::min(known_size(path), most_bytes));
    char block[1 << 16];
    while (const size_t count = std::fread(block, 1, std::min(sizeof block, most_bytes - contents.size()), file))
        contents.append(block, count);
    if (std::ferror(file) != 0) cannot("read", path, errno);
    return contents;
}

} // namespace

std::optional<std::string> read_start_if_present(const std::string& path, uint64_t most_bytes) {
    const File file(std::fopen(path.c_str(), "rb"));
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
    if (!file) cannot("read", path, errno);
    return read_stream(file.get(), path, most_bytes);
}

std::string read_start_of_stdin(uint64_t most_bytes) { return read_stream(stdin, "<stdin>", most_bytes); }

std::string read_start(const std::string& path, uint64_t most_bytes) {
    std::optional<std::string> contents = read_start_if_present(path, most_bytes);
    if (!contents) cannot("read", path, ENOENT);
    return std::move(*contents);
}

std::string read_file(const std::string& path, uint64_t most_bytes) {
    if (known_size(path) <= most_bytes)
        if (std::string contents = read_start(path, most_bytes + 1); contents.size() <= most_bytes) return contents;
    fail("cannot read '{}': it is longer than the limit of {} MiB", path, most_bytes >> 20);
}

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

std::string extension_of(const std::string& path) {
    std::string extension = fs::path(path).extension();
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return extension;
}

std::string join_path(const std::string& folder, const std::string& name) { return fs::path(folder) / name; }

void make_folder(const std::string& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) cannot("write into the folder", path, error.value());
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool same_file(const std::string& a, const std::string& b) {
    std::error_code missing;
    return fs::equivalent(a, b, missing);
}

std::string library_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib"; }

std::string cache_folder() {
    if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != 0)
        return join_path(cache, "hlsc");
    const char* home = std::getenv("HOME");
    if (home == nullptr) fail("there is no folder to keep a cache in: set XDG_CACHE_HOME or HOME");
    return join_path(home, ".cache/hlsc");
}

OutputFiles::~OutputFiles() {
    for (const Staged& file : staged_) std::remove(file.temporary.c_str());
}

std::string OutputFiles::add(const std::string& path, std::string_view contents) {
    const fs::path destination = writable_destination(path);
    for (const Staged& other : staged_)
        if (other.destination == destination) fail_usage("two results would both be written to '{}'", path);

    const std::string temporary = destination.parent_path() / fmt::format(".hlsc-{:08x}", std::random_device()());
    File file(std::fopen(temporary.c_str(), "wbx"));
    if (!file) cannot("write", path, errno);
    staged_.push_back({temporary, destination});
    if (std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
        std::fclose(file.release()) != 0)
        cannot("write", path, errno);
    return temporary;
}

void OutputFiles::commit() {
    for (const Staged& file : staged_)
        if (std::rename(file.temporary.c_str(), file.destination.c_str()) != 0)
            cannot("write", file.destination, errno);
    staged_.clear();
}

} // namespace hlsc
