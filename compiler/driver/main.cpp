// The hlsc command.
#include "driver/options.hpp"
#include "format/format.hpp"
#include "lsp/server.hpp"
#include "support/stack.hpp"
#include "syntax/parse.hpp"
#include "tools/bench.hpp"
#include "tools/c_names.hpp"
#include "tools/errors.hpp"
#include "tools/explain/page/page.hpp"
#include "tools/python.hpp"
#include "tools/run.hpp"
#include "tools/tune.hpp"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <unistd.h>

namespace hlsc {
namespace {

enum ExitStatus : uint8_t { Success = 0, Failure = 1, WrongUsage = 2 };

/// Enough of a source for the parser to see that it is too long.
constexpr uint64_t source_read = largest_source + 1;

void print_error(std::string_view message) { std::fputs(fmt::format("hlsc: error: {}\n", message).c_str(), stderr); }

void print_result(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        fail("cannot write to standard output: {}", std::strerror(errno));
}

void use_simulator() {
    const std::string simulator = join_path(library_folder(), "libhlssim.so");
    if (!file_exists(simulator)) fail("-simulate needs the simulator, and there is no '{}'", simulator);
    setenv("HLS_CUDA_DRIVER", simulator.c_str(), 1);
}

const Algorithm& only_algorithm(const Compilation& compilation) {
    if (compilation.algorithms.size() == 1) return compilation.algorithms.front();
    std::vector<std::string> names;
    for (const Algorithm& algorithm : compilation.algorithms) names.push_back(algorithm.pipeline().name);
    fail_usage("{} has several algorithms, so add -algorithm NAME{}", compilation.sources[0].path,
               suggestion("", names));
}

std::vector<Given> given_for(const Algorithm& algorithm, const Options& options) {
    const Pipeline& pipeline = algorithm.pipeline();
    std::vector<Given> given = match_arguments(pipeline, options.values, options.regions);
    for (size_t i = 0; i < given.size(); ++i)
        if (options.command != Command::Run && pipeline.parameters[i].kind == Parameter::Kind::Output &&
            !given[i].path.empty())
            fail_usage("only run saves an output; leave out {}={}", pipeline.parameters[i].name, given[i].path);
    return given;
}

ExitStatus verify_all(const Compilation& compilation, Options options) {
    if (!options.values.empty() || !options.regions.empty()) only_algorithm(compilation);
    ExitStatus status = Success;
    for (const Algorithm& algorithm : compilation.algorithms) {
        const Pipeline& pipeline = algorithm.pipeline();
        DataFiles files;
        options.verify.given = given_for(algorithm, options);
        load_inputs(pipeline, options.verify.given, files);
        const Executable executable(compilation, algorithm);
        const VerifyReport report =
            verify(algorithm, [&](const Arguments& arguments) { return executable.call(arguments); }, options.verify);
        if (report.failure.empty()) {
            print_result(fmt::format("{}: {}\n", pipeline.name, to_string(report)));
        } else {
            print_error(fmt::format("{}: {}", pipeline.name, report.failure));
            status = Failure;
        }
    }
    return status;
}

void explain_all(const Compilation& compilation, Options options) {
    if (!options.values.empty() || !options.regions.empty()) only_algorithm(compilation);
    options.explain.ptxas = join_path(library_folder(), "ptxas");
    if (!options.html.empty()) {
        std::vector<std::vector<Given>> given;
        for (const Algorithm& algorithm : compilation.algorithms) given.push_back(given_for(algorithm, options));
        write_page(options.html, compilation, std::move(given), options.explain);
        return;
    }
    std::string text;
    for (const Algorithm& algorithm : compilation.algorithms)
        text += (text.empty() ? "" : "\n") +
                explain(compilation, algorithm, given_for(algorithm, options), options.explain);
    print_result(text);
}

/// Whether the file is, or has now been put, in the style.
bool format_file(const std::string& path, bool only_checks) {
    const bool is_piped = path == "-";
    Sources sources;
    sources.add(is_piped ? SourceFile{"<stdin>", read_start_of_stdin(source_read)}
                         : SourceFile{path, read_start(path, source_read)});
    const std::string& before = sources[0].text;
    Diagnostics diagnostics;
    const std::optional<std::string> after = formatted(0, sources, diagnostics);
    if (after && *after != before && only_checks) {
        const auto same = static_cast<uint32_t>(std::ranges::mismatch(before, *after).in1 - before.begin());
        diagnostics.error("style", {{0, same, same}}, "the file is not formatted").fix("run `hlsc fmt` on it");
    }
    std::fputs(render(diagnostics, sources).c_str(), stderr);
    if (!after || only_checks) return diagnostics.error_count() == 0;
    if (is_piped) {
        print_result(*after);
    } else if (*after != before) {
        OutputFiles files;
        std::filesystem::permissions(files.add(path, *after), std::filesystem::status(path).permissions());
        files.commit();
    }
    return true;
}

ExitStatus format_all(const Options& options) {
    ExitStatus status = Success;
    for (const std::string& path : options.files) try {
            if (!format_file(path, options.only_checks)) status = Failure;
        } catch (const std::runtime_error& error) {
            print_error(error.what());
            status = Failure;
        }
    return status;
}

ExitStatus serve_python(const Options& options) {
    std::string diagnostics;
    const std::optional<std::string> reply =
        answer_python(read_start_of_stdin(16 * source_read), options.elaborate, diagnostics);
    std::fputs(diagnostics.c_str(), stderr);
    print_result(reply.value_or(""));
    return reply ? Success : Failure;
}

ExitStatus execute(Options options) {
    if (options.command == Command::Help || options.command == Command::Version) {
        print_result(options.command == Command::Help ? help_text() : "hlsc " HLSC_VERSION "\n");
        return Success;
    }
    if (options.command == Command::Fmt) return format_all(options);
    if (options.command == Command::Lsp) return lsp::serve(STDIN_FILENO, STDOUT_FILENO) ? Success : Failure;
    if (options.command == Command::Python) return serve_python(options);
    if (options.simulate) use_simulator();
    options.emit.library_folder = library_folder();
    options.elaborate.read_file = [](const std::string& path) { return read_start_if_present(path, source_read); };

    Compilation compilation({options.file, read_start(options.file, source_read)}, options.elaborate,
                            options.reference ? LastStage::Bounds : LastStage::Lowering);
    if (options.command == Command::Compile || options.command == Command::Check)
        check_entry_names(compilation);
    else if (options.command != Command::Explain || options.simulate)
        check_externs_are_in_libm(compilation);
    std::fputs(render(compilation.diagnostics, compilation.sources).c_str(), stderr);
    if (compilation.diagnostics.error_count() > 0) return Failure;
    std::deque<Compilation> others;
    for (const Target& target : options.better_targets) {
        options.elaborate.target = target;
        const Compilation& other =
            others.emplace_back(SourceFile{options.file, compilation.sources[0].text}, options.elaborate);
        if (other.diagnostics.error_count() == 0) continue;
        std::fputs(render(other.diagnostics, other.sources).c_str(), stderr);
        fail("that is in the code for {}",
             target.device == Device::Cuda ? fmt::format("{} and sm_{}", target.processor, target.compute_capability)
                                           : target.processor);
    }
    if (options.command == Command::Check) return Success;
    if (compilation.algorithms.empty()) fail("{} has no algorithm to compile", options.file);

    if (options.command == Command::Verify) return verify_all(compilation, options);
    if (options.command == Command::Compile) {
        emit(compilation, others, options.emit);
        return Success;
    }
    if (options.command == Command::Explain) {
        explain_all(compilation, options);
        return Success;
    }
    const Algorithm& algorithm = only_algorithm(compilation);
    if (options.command == Command::Run)
        run(compilation, algorithm, given_for(algorithm, options), options.dumps);
    else if (options.command == Command::Tune)
        print_result(tune({options.file, compilation.sources[0].text}, options.elaborate, given_for(algorithm, options),
                          options.budget));
    else
        print_result(bench(compilation, algorithm, given_for(algorithm, options), options.json));
    return Success;
}

} // namespace
} // namespace hlsc

int main(int argc, char** argv) {
    using namespace hlsc;
    std::signal(SIGXFSZ, SIG_IGN); // so that a file past the size limit is a write error, and gets removed
    try {
        ExitStatus status = Success;
        run_with_large_stack([&] { status = execute(parse_options({argv + 1, argv + argc})); });
        return status;
    } catch (const UsageError& error) {
        print_error(error.what());
        return WrongUsage;
    } catch (const std::runtime_error& error) {
        print_error(error.what());
    } catch (const std::bad_alloc&) {
        print_error("out of memory");
    } catch (const std::exception& error) {
        print_error(fmt::format(
            "internal compiler error: {}\nThis is a fault in hlsc. Please report it, with the program.", error.what()));
    }
    return Failure;
}
