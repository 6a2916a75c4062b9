#include "tools/explain/ptxas.hpp"

#include "tools/errors.hpp"
#include "tools/files.hpp"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace hlsc {
namespace {

constexpr uint64_t longest_log = 64 << 20;

class ScratchFolder {
public:
    ScratchFolder() : path_(std::filesystem::temp_directory_path() / "hlsc-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) fail("cannot make '{}': {}", path_, std::strerror(errno));
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::string operator/(const std::string& name) const { return join_path(path_, name); }

private:
    std::string path_;
};

/// Whether the program succeeded. All that it prints goes to the file `log`.
bool run_logged(std::vector<std::string> words, const std::string& log) {
    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail("cannot run '{}': {}", words[0], std::strerror(error));
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

/// Sets `figure` to the number in front of `words`, if the line has them.
void read_figure(const std::string& line, std::string_view words, int64_t& figure) {
    const size_t end = line.find(words);
    if (end != std::string::npos && end > 0) figure = std::strtoll(&line[line.rfind(' ', end - 1) + 1], nullptr, 10);
}

} // namespace

std::string find_ptxas(const std::string& last_resort) {
    std::vector<std::string> paths;
    const char* search_path = std::getenv("PATH");
    std::istringstream folders(search_path != nullptr ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');)
        if (!folder.empty()) paths.push_back(join_path(folder, "ptxas"));
    for (const char* name : {"CUDA_HOME", "CUDA_PATH"})
        if (const char* root = std::getenv(name); root != nullptr && *root != '\0')
            paths.push_back(join_path(root, "bin/ptxas"));
    paths.insert(paths.end(), {"/usr/local/cuda/bin/ptxas", last_resort});
    for (const std::string& path : paths)
        if (access(path.c_str(), X_OK) == 0) return path;
    return "";
}

std::map<std::string, KernelUsage> assemble(const std::string& ptxas, const std::string& ptx, const std::string& gpu) {
    const ScratchFolder scratch;
    OutputFiles files;
    files.add(scratch / "kernels.ptx", ptx);
    files.commit();
    const bool succeeded = run_logged(
        {ptxas, "-v", "-arch", gpu, scratch / "kernels.ptx", "-o", scratch / "kernels.cubin"}, scratch / "log");
    const std::string log = read_file(scratch / "log", longest_log);
    if (!succeeded) fail("'{}' failed: {}", ptxas, log.substr(0, log.find('\n')));

    constexpr std::string_view heading = "Function properties for ";
    std::map<std::string, KernelUsage> usages;
    std::istringstream lines(log);
    KernelUsage* usage = nullptr;
    for (std::string line; std::getline(lines, line);) {
        if (const size_t at = line.find(heading); at != std::string::npos)
            usage = &usages[line.substr(at + heading.size())];
        if (usage == nullptr) continue;
        read_figure(line, " registers", usage->registers);
        read_figure(line, " bytes stack frame", usage->local_bytes);
        read_figure(line, " bytes spill stores", usage->spill_store_bytes);
        read_figure(line, " bytes spill loads", usage->spill_load_bytes);
    }
    return usages;
}

} // namespace hlsc
