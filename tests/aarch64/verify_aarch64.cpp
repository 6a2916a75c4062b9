// verify_aarch64 verify FILE [OPTION...]
//
// `hlsc verify -arch aarch64`, with the compiled code in a process under qemu-user. That process gets the very pages
// that a call may touch, so a stray read or write shows as it does here.
#include "driver/options.hpp"
#include "protocol.hpp"
#include "support/stack.hpp"
#include "tools/errors.hpp"

#include <array>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hlsc::remote {
namespace {

/// One of each kind. The other tests of these programs make more, and what differs here is the instructions.
constexpr int usual_calls = 8;
constexpr uint64_t longest_source = (1 << 22) + 1; // so that the parser sees when a file is too long

/// A process whose stdin and stdout are pipes to this one.
class Child {
public:
    explicit Child(std::vector<std::string> words) {
        int to_child[2], from_child[2];
        if (pipe2(to_child, O_CLOEXEC) != 0 || pipe2(from_child, O_CLOEXEC) != 0) fail("cannot make a pipe");
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, to_child[0], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, from_child[1], STDOUT_FILENO);
        std::vector<char*> argv;
        for (std::string& word : words) argv.push_back(word.data());
        argv.push_back(nullptr);
        const int error = posix_spawn(&id_, argv[0], &actions, nullptr, argv.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) fail("cannot start {}", words[0]);
        close(to_child[0]);
        close(from_child[1]);
        input = fdopen(to_child[1], "w");
        output = fdopen(from_child[0], "r");
    }
    Child(const Child&) = delete;
    ~Child() {
        std::fclose(input);
        std::fclose(output);
        waitpid(id_, nullptr, 0);
    }

    std::FILE* input = nullptr;
    std::FILE* output = nullptr;

private:
    pid_t id_ = 0;
};

/// Sends the pages that hold `part` of the array, and returns where they are.
std::set<uint8_t*> send_buffer(std::FILE* stream, const Array& array, const std::optional<Region>& part,
                               bool is_output) {
    std::set<uint8_t*> pages;
    if (part)
        for_each_point(*part, [&](Point point) {
            uint8_t* element = array.at(point);
            pages.insert(element - reinterpret_cast<uintptr_t>(element) % page_bytes);
        });
    const uint8_t* start = pages.empty() ? array.data : *pages.begin();
    send(stream,
         Buffer{array.data - start, std::ssize(pages), pages.empty() ? 0 : *pages.rbegin() + page_bytes - start});
    for (size_t d = 0; d < array.region.size(); ++d)
        send(stream,
             hls_dimension_t{int32_t(array.region[d].min), int32_t(array.region[d].extent), int32_t(array.strides[d])});
    for (const uint8_t* place : pages) {
        Page page{place - start, is_output};
        std::memcpy(page.bytes, place, page_bytes);
        send(stream, page);
    }
    return pages;
}

CallResult call(Child& guest, const Algorithm& algorithm, const Arguments& arguments, bool changes_float_mode) {
    const Pipeline& pipeline = algorithm.pipeline();
    Entry entry(pipeline, arguments);
    const bool is_accepted = !entry.refusal(algorithm.bounds);
    send(guest.input, Call{changes_float_mode});
    std::vector<uint8_t*> written;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (!parameter.is_buffer()) {
            send(guest.input, encode(parameter.type, arguments[i].scalar));
            continue;
        }
        const bool is_output = parameter.kind == Parameter::Kind::Output;
        std::optional<Region> part;
        if (is_accepted)
            part = is_output ? arguments[i].buffer.region : entry.region(algorithm.bounds.boxes[parameter.func]);
        const std::set<uint8_t*> pages = send_buffer(guest.input, arguments[i].buffer, part, is_output);
        if (is_output) written.insert(written.end(), pages.begin(), pages.end());
    }
    std::fflush(guest.input);

    const auto reply = receive<Reply>(guest.output);
    for (uint8_t* page : written) std::ranges::copy(receive<std::array<uint8_t, page_bytes>>(guest.output), page);
    if (!reply.kept_float_mode) fail("the compiled code changed the caller's floating-point mode");
    return {reply.code, reply.message};
}

/// Makes `folder/code.so`. If that fails, the linker says why, and then the guest does.
std::string link(const Compilation& compilation, const std::string& folder) {
    std::vector<const Lowered*> pipelines;
    for (const Algorithm& algorithm : compilation.algorithms) pipelines.push_back(algorithm.lowered.get());
    std::ofstream(folder + "/code.o")
        << generate_code(pipelines, compilation.sources, compilation.target, {.object = true}).object;
    const Child linker({HLSC_CROSS_CC, "-shared", folder + "/code.o", "-lm", "-o", folder + "/code.so"});
    return folder + "/code.so";
}

bool verify_file(Options options, const std::string& folder) {
    options.elaborate.read_file = [](const std::string& path) { return read_start_if_present(path, longest_source); };
    options.verify.calls = options.verify.calls.value_or(usual_calls);
    const Compilation compilation({options.file, read_file(options.file, longest_source)}, options.elaborate);
    if (compilation.diagnostics.error_count() > 0) fail("{}", render(compilation.diagnostics, compilation.sources));
    const std::string library = link(compilation, folder);

    bool passed = true;
    for (const Algorithm& algorithm : compilation.algorithms) {
        const std::string& name = algorithm.pipeline().name;
        Child guest({HLSC_QEMU, "-L", "/usr/aarch64-linux-gnu", "-cpu", "cortex-a53", HLSC_GUEST, library, name});
        int calls = 0;
        const auto compiled = [&](const Arguments& arguments) {
            // The mode to change is the guest's. Here, regions must be rounded as usual.
            const int mode = std::fegetround();
            std::fesetround(FE_TONEAREST);
            const CallResult result = call(guest, algorithm, arguments, ++calls % 3 != 0);
            std::fesetround(mode);
            return result;
        };
        options.verify.given = match_arguments(algorithm.pipeline(), options.values, options.regions);
        const VerifyReport report = verify(algorithm, compiled, options.verify);
        fmt::print("{}: {}\n", name, report.failure.empty() ? to_string(report) : report.failure);
        passed &= report.failure.empty();
    }
    return passed;
}

} // namespace
} // namespace hlsc::remote

int main(int argc, char** argv) {
    std::signal(SIGPIPE, SIG_IGN);
    std::vector<std::string> words(argv + 1, argv + argc);
    words.insert(words.end(), {"-arch", "aarch64"});
    std::string folder = std::filesystem::temp_directory_path() / "hlsc-aarch64-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) return 1;
    bool passed = false;
    try {
        hlsc::run_with_large_stack([&] { passed = hlsc::remote::verify_file(hlsc::parse_options(words), folder); });
    } catch (const std::exception& error) {
        fmt::print(stderr, "FAILED: {}\n", error.what());
    }
    std::filesystem::remove_all(folder);
    return passed ? 0 : 1;
}
