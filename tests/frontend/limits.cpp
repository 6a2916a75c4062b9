// Input past each limit gets one located error, in bounded time and memory.
#include "support.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace hlsc;

namespace {

/// Ten times what is promised, for a busy machine. Without its guard, a case takes minutes or gigabytes.
constexpr rlim_t most_seconds = 20;
constexpr long most_kibibytes = 1 << 20;

/// `count` copies of `text`, each with its number in place of `#`.
std::string repeated(size_t count, std::string_view text) {
    std::string result;
    for (size_t i = 0; i < count; ++i)
        for (const char c : text) c == '#' ? result += std::to_string(i) : result += c;
    return result;
}

std::string algorithm_with(const std::string& body, const std::string& inputs = "") {
    return "algorithm t(" + inputs + "n: i32) -> (dst: i32[]) {" + body + "func dst() = 0; }";
}

std::string forever(const std::string& body) { return "for i in 0..1000000 { for j in 0..1000 {" + body + "} }"; }

/// Elaborates in a child process, whose time and memory can be measured by themselves.
void check_refused(const std::string& limit, const std::string& text, const ElaborateOptions& options = {},
                   int errors = 1) {
    INFO(limit, ": ", text.substr(0, 100));
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        const rlimit seconds{most_seconds, most_seconds};
        setrlimit(RLIMIT_CPU, &seconds);
        const Elaborated source(text, options);
        const Diagnostic* last = source.diagnostics.all().empty() ? nullptr : &source.diagnostics.all().back();
        const bool is_refused = last != nullptr && source.diagnostics.error_count() == errors &&
                                mentions(last->message, limit) &&
                                !source.sources[source.sources.user_span(last->origin).file].is_standard;
        if (!is_refused) fmt::print(stderr, "{:.1000}\n", source.said);
        _exit(is_refused ? 0 : 1);
    }
    int status = 0;
    rusage usage{};
    REQUIRE(wait4(child, &status, 0, &usage) == child);
    CHECK(status == 0);
    CHECK(usage.ru_maxrss < most_kibibytes);
}

ElaborateOptions every_import_is(const std::string& text) {
    return {.read_file = [=](const std::string&) { return text; }};
}

} // namespace

TEST_CASE("the limits on source") {
    check_refused("4 MiB", std::string(size_t{5} << 20, '\n'));
    check_refused("16777216 bytes", repeated(9, "import \"m#\";"), every_import_is(std::string(4'000'000, ' ')));
    check_refused("2500000 tokens", repeated(9, "import \"m#\";"),
                  every_import_is("const a = [" + repeated(700'000, "1,") + "];"));
    check_refused("1024 bytes", "const " + std::string(1025, 'a') + " = 1;");
    check_refused("1024 bytes", "const a = 0." + std::string(1'000'000, '3') + ";");
    check_refused("1000 files", repeated(5000, "import \"m#\";"), every_import_is(""));
    check_refused("10000 imports", repeated(20'000, "import \"m\";"), every_import_is(""));
    check_refused("10000 imports, algorithms", repeated(20'000, "algorithm t#() -> () {}"));
    check_refused("and schedules", algorithm_with("") + repeated(20'000, "schedule t as s# {}"));
}

TEST_CASE("the limits on nesting and size") {
    check_refused("10000 nested expressions", "const a = " + std::string(1'000'000, '('));
    check_refused("10000 nested expressions", "const a = 1" + repeated(10'001, "+1") + ";");
    check_refused("10000 nested expressions", algorithm_with(repeated(100'000, "if true {")));
    check_refused("1000 nested calls", "fn f(n) = f(n + 1); const a = f(0);");
    check_refused("1048576 elements", "const a = [i for i in 0..2000000000];");
    check_refused("1048576 elements", "fn f(a) = f([a, a]); const a = f(0);");
    check_refused("64 nested arrays", "fn f(a) = f([a]); const a = f(0);");
    check_refused("10000 nested operations", algorithm_with("let v = sum([n for i in 0..10002]);"));
    check_refused("10000 funcs", algorithm_with("for i in 0..10001 { func f[i]() = 0; }"));
    check_refused("1000 parameters", algorithm_with("", repeated(1000, "p#: i32,")));
    check_refused("32 dimensions", algorithm_with("", "a: u8[" + repeated(33, "x#,") + "],"));
    check_refused("32 loops", algorithm_with("let v = sum(1 over " + repeated(33, "x# in 0..2,") + ");"));
}

TEST_CASE("the limit on steps counts every kind of work") {
    const std::string steps = "5000000 compile-time steps";
    check_refused(steps, "fn f(n) = n == 0 ? 1 : f(n - 1) + f(n - 1); const a = f(100);");
    check_refused(steps, algorithm_with(forever("let a = " + std::string(1024, '0') + ";")));
    check_refused(steps, algorithm_with(forever("require n > j, \"" + std::string(1000, 'a') + "\";")));
    check_refused(steps, algorithm_with(forever(repeated(1000, "fn g#() {}"))));
    check_refused(steps,
                  algorithm_with(repeated(3000, "for k in 0..1 {") + forever("let a = n;") + repeated(3000, "}")));
    check_refused(steps, "fn deep(k, f) { if k > 0 { deep(k - 1, f); } else {" + forever("f() = 1;") + "} }" +
                             algorithm_with("func f() = 0; deep(990, f);"));
    check_refused(steps,
                  algorithm_with("let large = sum([n * k for k in 0..9000]);" + forever("require large > j, \"\";")));
    check_refused(steps,
                  algorithm_with("") + "schedule t {" + forever("dst.reorder(" + repeated(9000, "x,") + ");") + "}");
    const std::string costly = "for i in 0..9000 { let a = " + std::string(1024, '0') + "; }";
    check_refused(steps, repeated(99, "algorithm t#() -> (d: i32[]) {" + costly + "func d() = 0; }"));
    // Each use of `bad` fails without a word, from deep down.
    check_refused(steps,
                  "const bad = typo; fn f() = " + std::string(9000, '-') + "bad;" +
                      algorithm_with(repeated(5000, "let a# = f();")),
                  {}, 2);
}

TEST_CASE("errors stop at a hundred") {
    check_refused("too many errors", repeated(300, "const c# = typo;"), {}, 101);
    check_refused("cannot find", repeated(300, "import \"m#\";"), {}, 100);
    check_refused("no algorithm", repeated(300, "schedule s# {}"), {}, 100);
    check_refused("expected", repeated(300, "import \"m#\";"), every_import_is(repeated(200, ";")), 100);
}

TEST_CASE("large programs within the limits elaborate") {
    for (const std::string& text :
         {algorithm_with("let table = [u16(f32(i) * 0.75 + 0.5) for i in 0..65536]; func f() = table[n];"),
          algorithm_with("let a = " + std::string(9900, '(') + "n" + std::string(9900, ')') + ";"),
          algorithm_with("fn f(k) = k == 0 ? n : f(k - 1) + 1; let a = f(990);"),
          algorithm_with("let " + std::string(1024, 'a') + " = 1;", repeated(998, "p#: i32,"))}) {
        const Elaborated source(text);
        CHECK_MESSAGE(source.programs.size() == 1, source.said);
    }
}
