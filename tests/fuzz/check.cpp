#include "check.hpp"

#include "ir/traverse.hpp"
#include "lower/lowered.hpp"
#include "schedule/print.hpp"
#include "support/stack.hpp"
#include "tools/errors.hpp"
#include "tools/verify/verify.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iterator>
#include <sstream>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hlsc::fuzz {
namespace {

using Verdict = Outcome::Verdict;

/// In memory that the child shares, so that the parent sees how far it got.
struct Progress {
    Stage stage;
    Verdict verdict;
    char kind[64];
    char message[4096];
    size_t offset;
    char features[1024]; ///< a space follows each
};

void conclude(Progress& progress, Verdict verdict, std::string_view kind, std::string_view message) {
    progress.verdict = verdict;
    kind.copy(progress.kind, sizeof progress.kind - 1);
    message.copy(progress.message, sizeof progress.message - 1);
}

/// The start of a message, without the names and numbers in it.
std::string kind_of(const std::string& message) {
    if (message.find("elements differ") != std::string::npos) return "wrong result";
    std::string kind;
    for (const char c : message.substr(0, message.find('\n')))
        if (std::isalpha(static_cast<unsigned char>(c)) != 0 || (c == ' ' && !kind.ends_with(' '))) kind += c;
    return kind;
}

std::string features_of(const Algorithm& algorithm) {
    std::set<std::string_view> names;
    for (const Directive& directive : algorithm.program.schedule.directives)
        names.insert(syntax_of(directive.kind).name);
    for (const FuncId id : algorithm.pipeline().producers_first()) {
        const Func& func = algorithm.pipeline().funcs[id];
        if (func.approx) names.insert("approx");
        for (const Definition& definition : func.definitions)
            visit(definition.expressions(), [&](Expr e) {
                if (e->op == Op::Extern) names.insert("extern");
                return true;
            });
    }
    if (!algorithm.refusal.empty()) names.insert("plain");
    std::string features;
    for (const std::string_view name : names) features.append(name) += ' ';
    return features;
}

void verify_calls(const Compilation& compilation, const CheckOptions& options, Progress& progress) {
    const Algorithm& algorithm = compilation.algorithms.at(0);
    features_of(algorithm).copy(progress.features, sizeof progress.features - 1);
    progress.stage = Stage::Codegen;
    const Executable executable(compilation, algorithm);
    if (options.last_stage == Stage::Codegen) return conclude(progress, Verdict::NothingCompared, "", "");
    progress.stage = Stage::Calls;
    const VerifyReport report =
        verify(algorithm, [&](const Arguments& arguments) { return executable.call(arguments); },
               {.seed = options.seed, .calls = options.calls, .tolerance = 0});
    if (report.failure.empty()) return conclude(progress, Verdict::Agrees, "", to_string(report));
    const bool is_idle = report.failure.starts_with("no call could be compared");
    conclude(progress, is_idle ? Verdict::NothingCompared : Verdict::Failed, kind_of(report.failure), report.failure);
}

/// Empty if the automatic schedule, printed and pasted back, gives the same loops.
std::string problem_with_pasting(const std::string& source, const Compilation& compilation) {
    const Algorithm& first = compilation.algorithms.at(0);
    const std::string printed =
        schedule_source(first.extended->pipeline, first.directives, compilation.target.device, first.reasons);
    const Compilation pasted({"pasted.hls", source + printed}, {.target = compilation.target});
    if (pasted.diagnostics.error_count() > 0) return render(pasted.diagnostics, pasted.sources);
    return to_string(*first.lowered) == to_string(*pasted.algorithms[0].lowered) ? "" : "the loops differ:\n" + printed;
}

void run_stages(const std::string& source, const CheckOptions& options, Progress& progress) {
    progress.stage = Stage::Schedule;
    const Compilation compilation({"fuzzed.hls", source}, {.target = options.target});
    if (compilation.diagnostics.error_count() > 0) {
        const Diagnostic& first =
            *std::ranges::find(compilation.diagnostics.all(), Severity::Error, &Diagnostic::severity);
        if (compilation.algorithms.empty()) progress.stage = Stage::Algorithm;
        progress.offset = first.origin.span.begin;
        Diagnostics shown;
        shown.error(first.code, first.origin, first.message).fix(first.remedy);
        return conclude(progress, Verdict::Refused, first.code, render(shown, compilation.sources));
    }
    if (source.find("\nschedule ") == std::string::npos)
        if (const std::string problem = problem_with_pasting(source, compilation); !problem.empty())
            return conclude(progress, Verdict::Failed, "a printed schedule", problem);
    if (options.last_stage < Stage::Codegen) return conclude(progress, Verdict::NothingCompared, "", "");
    verify_calls(compilation, options, progress);
}

[[noreturn]] void be_child(const std::string& source, const CheckOptions& options, Progress& progress) {
    const auto seconds = static_cast<rlim_t>(options.seconds);
    const rlimit time{seconds, seconds + 1};
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CPU, &time);
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(10 * options.seconds); // a deadlock takes no processor time
    try {
        run_with_large_stack([&] { run_stages(source, options, progress); });
    } catch (const std::exception& error) {
        conclude(progress, Verdict::Failed, kind_of(error.what()), fmt::format("internal error: {}", error.what()));
    }
    _exit(0);
}

std::string cause_of_death(int status, Stage stage) {
    constexpr const char* doing[] = {"starting", "compiling", "generating code", "running"};
    const int signal = WTERMSIG(status);
    const std::string cause = WIFEXITED(status) ? fmt::format("exit status {}", WEXITSTATUS(status))
                              : signal == SIGXCPU || signal == SIGALRM ? "Out of time"
                                                                       : strsignal(signal);
    return fmt::format("{} while {}", cause, doing[static_cast<size_t>(stage)]);
}

} // namespace

Outcome check(const std::string& source, const CheckOptions& options) {
    static void* const page =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) fail("cannot share memory with a child: {}", std::strerror(errno));
    Progress& progress = *new (page) Progress{Stage::Algorithm, Verdict::Failed};
    const std::unique_ptr<FILE, int (*)(FILE*)> last_words(std::tmpfile(), std::fclose);
    if (!last_words) fail("cannot make a temporary file: {}", std::strerror(errno));
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(last_words.get()), STDERR_FILENO);
        be_child(source, options, progress);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) fail("cannot run a child: {}", std::strerror(errno));
    if (status == 0) {
        std::istringstream features(progress.features);
        return {progress.verdict, progress.stage,  progress.kind,
                progress.message, progress.offset, {std::istream_iterator<std::string>(features), {}}};
    }
    const std::string cause = cause_of_death(status, progress.stage);
    const ssize_t length = pread(fileno(last_words.get()), progress.message, sizeof progress.message, 0);
    const std::string said(progress.message, std::max<ssize_t>(length, 0));
    return {Verdict::Failed, progress.stage, cause + ". " + kind_of(said), cause + ". " + said};
}

} // namespace hlsc::fuzz
