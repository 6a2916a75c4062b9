#include "driver/options.hpp"

#include "codegen/codegen.hpp"
#include "tools/errors.hpp"

#include <algorithm>
#include <cmath>
#include <getopt.h>
#include <map>

namespace hlsc {
namespace {

struct CommandSyntax {
    std::string_view name, operands, help;
};

/// In the order of Command.
constexpr CommandSyntax commands[] = {
    {"compile", "FILE.hls [-o DIR]", "write FILE.o and FILE.h (the word 'compile' is optional)"},
    {"check", "FILE.hls", "report errors, those in the schedule included, and write nothing"},
    {"run", "FILE.hls NAME=VALUE...", "compile in memory and run: src=in.png gain=1.5 dst=out.png"},
    {"verify", "FILE.hls [NAME=VALUE...]", "compare the compiled code with the reference interpreter"},
    {"bench", "FILE.hls [NAME=VALUE...]", "time the compiled code"},
    {"explain", "FILE.hls [NAME=VALUE...]", "print the loops, where each func is kept and why, and what kernels use"},
    {"tune", "FILE.hls [NAME=VALUE...]", "time the alternatives to a schedule, and print the best as source"},
    {"fmt", "[-check] FILE...", "rewrite files in the one style; the file '-' goes from stdin to stdout"},
    {"lsp", "", "be the language server of an editor, on stdin and stdout"},
    {"python", "", ""}, // for the Python package, and not for people
};

struct OptionSyntax {
    const char* name;
    std::string_view value;    ///< empty for a switch
    std::string_view commands; ///< that take it; empty for all that compile a file
    bool repeats;
    std::string_view help;
};

constexpr OptionSyntax option_table[] = {
    {"target", "cpu|cuda", "", false, "default cpu; compiling for cuda needs no GPU and no driver"},
    {"arch", "NAME", "", false, "the host: native (the default), x86-64-v3, x86-64-v4, both of those, or aarch64"},
    {"gpu", "sm_80,...", "", false, "the GPUs to run on; by default all from sm_75 up"},
    {"schedule", "LABEL", "", false, "a labelled schedule; auto ignores the written ones; reference interprets (run)"},
    {"exact", "", "", false, "ignore approx"},
    {"algorithm", "NAME", "", false, "which algorithm, where the file has several"},
    {"D", "NAME=VALUE", "", true, "override a const"},
    {"I", "DIR", "", true, "look for imports in DIR too"},
    {"o", "DIR", "compile", false, "where to write; by default the current folder"},
    {"emit", "LIST", "compile", true, "of obj header shared asm llvm ptx loops schedule deps"},
    {"g", "", "compile", false, "add a table of source lines, for gdb and perf"},
    {"profile", "", "compile, bench", false, "measure each func's time and memory"},
    {"trace", "", "compile, run", false, "report each load and store"},
    {"region", "NAME=RANGES", "run, verify, bench, explain, tune", true, "a buffer's region: dst=0..640,-8..472"},
    {"dump", "FUNC=FILE", "run", true, "also save an intermediate func"},
    {"simulate", "", "run, verify, explain", false, "run cuda code on the PTX simulator"},
    {"html", "FILE", "explain", false, "write a page for a browser, with pictures and an animation, in place of text"},
    {"tolerance", "T", "verify", false,
     "the error allowed where approx applies; default 1e-4, or 1/64 with filtering textures"},
    {"seed", "N", "verify", false, "where the calls come from; default 1"},
    {"calls", "N", "verify", false, "how many calls to make; by default up to 48"},
    {"json", "", "bench", false, "report as JSON"},
    {"budget", "SECONDS", "tune", false, "how long to search; default 60"},
    {"check", "", "fmt", true, "change nothing, and fail if a file would change"},
    {"stdio", "", "lsp", true, "what it does anyway; some editors pass it"},
    {"help", "", "", true, "print this"},
    {"version", "", "", true, "print the version"},
};

constexpr int gpus[] = {75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};

struct Words {
    std::vector<std::string> operands;
    std::map<std::string, std::vector<std::string>> options;

    bool has(const std::string& name) const { return options.contains(name); }
    std::vector<std::string> all(const std::string& name) const {
        return has(name) ? options.at(name) : std::vector<std::string>{};
    }
    std::string one(const std::string& name, const std::string& otherwise = "") const {
        return has(name) ? options.at(name).front() : otherwise;
    }
};

/// `name`, from `-name`, `--name` or `-name=value`.
std::string option_name(const std::string& word) {
    const size_t start = word.starts_with("--") ? 2 : 1;
    return word.substr(start, word.find('=') - start);
}

[[noreturn]] void refuse_option(const std::string& word) {
    const std::string name = option_name(word);
    std::vector<std::string> names;
    for (const OptionSyntax& option : option_table) {
        if (option.name == name)
            fail_usage("-{} {}", name, option.value.empty() ? "takes no value" : fmt::format("needs {}", option.value));
        names.emplace_back(option.name);
    }
    const std::string closest = closest_spelling(name, names);
    fail_usage("unknown option '{}'{}", word, closest.empty() ? "" : fmt::format("; did you mean '-{}'?", closest));
}

Words split_words(std::vector<std::string> words) {
    std::vector<option> table;
    for (const OptionSyntax& syntax : option_table)
        table.push_back({syntax.name, syntax.value.empty() ? no_argument : required_argument, nullptr, 0});
    table.push_back({});
    words.insert(words.begin(), "hlsc");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());

    Words result;
    optind = 0; // starts afresh
    for (int at = 1, index = 0;; at = optind) {
        // The short forms allow -Dname=value and -Idir.
        const int found = getopt_long_only(static_cast<int>(argv.size()), argv.data(), "-:D:I:h", table.data(), &index);
        if (found == -1) break;
        if (found == 1) {
            result.operands.emplace_back(optarg);
            continue;
        }
        // An abbreviation would stop working when a later release adds an option.
        const bool is_short = found == 'D' || found == 'I' || (found == 'h' && words[at] == "-h");
        if (!is_short && (found != 0 || option_name(words[at]) != table[index].name)) refuse_option(words[at]);
        const std::string name = found == 'h' ? "help" : is_short ? words[at].substr(1, 1) : table[index].name;
        result.options[name].emplace_back(optarg != nullptr ? optarg : "");
    }
    result.operands.insert(result.operands.end(), words.begin() + optind, words.end());
    return result;
}

/// Removes the command's name from the operands, if it is there.
Command take_command(std::vector<std::string>& operands) {
    if (operands.empty()) return Command::Compile;
    const std::string first = operands.front();
    std::vector<std::string> names;
    for (const CommandSyntax& command : commands) names.emplace_back(command.name);
    const auto found = std::ranges::find(names, first);
    if (found != names.end()) {
        operands.erase(operands.begin());
        return static_cast<Command>(found - names.begin());
    }
    names.pop_back();
    if (first.find_first_of("./") == std::string::npos && !file_exists(first))
        fail_usage("unknown command '{}'{}", first, suggestion(first, names));
    return Command::Compile;
}

void check_options_apply(const Words& words, std::string_view command) {
    for (const OptionSyntax& option : option_table) {
        const std::vector<std::string> values = words.all(option.name);
        if (values.empty()) continue;
        if (option.commands.empty() && (command == "fmt" || command == "lsp"))
            fail_usage("-{} does not apply to {}", option.name, command);
        if (!option.commands.empty() && option.commands.find(command) == std::string_view::npos)
            fail_usage("-{} does not apply to {}, only to: {}", option.name, command, option.commands);
        if (!option.repeats && std::ranges::count(values, values.front()) != std::ssize(values))
            fail_usage("-{} is given twice, with different values", option.name);
        if (!option.value.empty() && std::ranges::count(values, "") > 0)
            fail_usage("-{} needs {}", option.name, option.value);
    }
}

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
    std::vector<std::string> items;
    for (const std::string& list : lists) {
        items.emplace_back();
        for (const char c : list) c == ',' ? void(items.emplace_back()) : items.back().push_back(c);
    }
    return items;
}

std::vector<Assignment> assignments(const std::vector<std::string>& words, std::string_view form) {
    std::vector<Assignment> result;
    for (const std::string& word : words) {
        const size_t equals = word.find('=');
        if (equals == 0 || equals == std::string::npos) fail_usage("expected {}, but found '{}'", form, word);
        result.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    }
    return result;
}

/// The driver compiles PTX for any GPU at least as new as the one that it names. So only the oldest needs code of its
/// own, and the oldest that has asynchronous copies.
std::set<int> gpus_to_compile_for(const std::vector<std::string>& requested) {
    std::vector<std::string> names;
    for (const int gpu : gpus) names.push_back(fmt::format("sm_{}", gpu));
    std::set<int> all;
    for (const std::string& name : requested) {
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) fail_usage("unknown GPU '{}'{}", name, suggestion("", names));
        all.insert(gpus[found - names.begin()]);
    }
    const auto newer = all.lower_bound(first_with_async_copies);
    return {*all.begin(), newer == all.end() ? *all.begin() : *newer};
}

/// The plainest comes first, and the best last.
std::vector<Target> parse_targets(const Words& words) {
    const std::string device = words.one("target", "cpu");
    if (device != "cpu" && device != "cuda") fail_usage("unknown target '{}'; the choices are cpu, cuda", device);
    for (const char* option : {"gpu", "simulate"})
        if (device == "cpu" && words.has(option)) fail_usage("-{} needs -target cuda", option);
    if (device == "cuda" && words.has("trace")) fail_usage("-trace needs -target cpu, which computes the same values");

    const std::vector<std::string> listed = split_lists({words.one("arch", "native")});
    const std::set<std::string> processors(listed.begin(), listed.end());
    std::vector<Target> targets;
    for (const int gpu : gpus_to_compile_for(split_lists({words.one("gpu", "sm_75")})))
        for (const std::string& arch : processors) {
            std::optional<Target> target = find_target(device == "cuda" ? Device::Cuda : Device::Cpu, arch);
            if (!target)
                fail_usage("unknown processor '{}'; the choices are native, x86-64-v3, x86-64-v4, aarch64", arch);
            if (processors.size() > 1 && !arch.starts_with("x86-64-"))
                fail_usage("one object cannot choose {} at run time; list only x86-64-v3 and x86-64-v4", arch);
            target->compute_capability = gpu;
            target->profiles = words.has("profile");
            target->traces = words.has("trace");
            target->has_line_table = words.has("g");
            targets.push_back(*target);
        }
    return targets;
}

VerifyOptions parse_verify(const Words& words) {
    VerifyOptions options;
    if (words.has("seed")) options.seed = parse_scalar(types::u64, words.one("seed"), "-seed").integer;
    if (words.has("calls"))
        options.calls = static_cast<int>(parse_scalar(types::i32, words.one("calls"), "-calls").integer);
    if (words.has("tolerance"))
        options.tolerance = parse_scalar(types::f64, words.one("tolerance"), "-tolerance").real();
    if (options.calls && *options.calls < 1) fail_usage("-calls must be at least 1");
    if (options.tolerance && (!std::isfinite(*options.tolerance) || *options.tolerance < 0))
        fail_usage("-tolerance must be finite and not negative");
    return options;
}

} // namespace

Options parse_options(std::vector<std::string> command_line) {
    Words words = split_words(std::move(command_line));
    if (words.has("help") || words.operands == std::vector<std::string>{"help"}) return {Command::Help};
    if (words.has("version")) return {Command::Version};
    if (words.has("simulate") && !words.operands.empty() &&
        (words.operands[0] == "bench" || words.operands[0] == "tune"))
        fail_usage("the simulator gives no timings, so {} does not take -simulate", words.operands[0]);

    Options options{take_command(words.operands)};
    check_options_apply(words, commands[static_cast<size_t>(options.command)].name);
    if (options.command == Command::Lsp) {
        if (!words.operands.empty())
            fail_usage("unexpected '{}': the editor says which files to open", words.operands[0]);
        return options;
    }
    if (words.operands.empty()) fail_usage("the source file is missing; try 'hlsc -help'");
    if (options.command == Command::Fmt)
        return {.command = Command::Fmt, .files = words.operands, .only_checks = words.has("check")};
    options.file = words.operands.front();
    words.operands.erase(words.operands.begin());
    if (!words.operands.empty() && (options.command == Command::Compile || options.command == Command::Check))
        fail_usage("unexpected '{}': give one source file, and use 'hlsc run' to pass arguments",
                   words.operands.front());
    options.values = assignments(words.operands, "NAME=VALUE");
    options.regions = assignments(words.all("region"), "NAME=RANGES after -region");
    options.dumps = assignments(words.all("dump"), "FUNC=FILE after -dump");

    options.reference = words.one("schedule") == "reference";
    options.simulate = words.has("simulate");
    options.json = words.has("json");
    options.html = words.one("html");
    options.budget = parse_scalar(types::f64, words.one("budget", "60"), "-budget").real();
    if (!std::isfinite(options.budget) || options.budget <= 0)
        fail_usage("-budget must be a positive number of seconds");
    if (options.reference && options.command != Command::Run) fail_usage("-schedule reference applies only to run");
    std::vector<Target> targets = parse_targets(words);
    if (options.reference && words.has("trace"))
        fail_usage("-trace follows compiled code, so it cannot go with -schedule reference");
    if (options.command == Command::Compile || options.command == Command::Check)
        options.better_targets.assign(targets.begin() + 1, targets.end());
    else if (targets.size() > 1 && targets[1].processor != targets[0].processor && runs_here(targets[1]))
        targets[0] = targets[1];
    if (options.command == Command::Verify) targets[0].scale_down();
    options.elaborate = {.target = targets[0],
                         .algorithm = words.one("algorithm"),
                         .schedule = options.reference ? "auto" : words.one("schedule"),
                         .exact = words.has("exact"),
                         .defines = assignments(words.all("D"), "NAME=VALUE after -D"),
                         .include_paths = words.all("I")};
    options.verify = parse_verify(words);
    options.explain = {.gpus = split_lists(words.all("gpu")), .simulate = options.simulate};
    if (!words.has("gpu")) options.explain.gpus = {fmt::format("sm_{}", options.elaborate.target.compute_capability)};

    options.emit = {{Product::Object, Product::Header}, words.one("o")};
    if (words.has("emit")) options.emit.products = parse_products(split_lists(words.all("emit")));
    if (options.emit.products.contains(Product::Ptx) && options.elaborate.target.device != Device::Cuda)
        fail_usage("-emit ptx needs -target cuda");
    return options;
}

std::string help_text() {
    std::string text = "hlsc compiles an algorithm and its schedule to an object and a C header.\n\nCommands:\n";
    for (const CommandSyntax& command : commands)
        if (!command.help.empty())
            text +=
                fmt::format("  hlsc {:<34}{}\n", fmt::format("{} {}", command.name, command.operands), command.help);
    text += "\nOptions, written -name or --name:\n";
    for (const OptionSyntax& option : option_table)
        text += fmt::format("  -{:<20}{}{}\n", fmt::format("{} {}", option.name, option.value), option.help,
                            option.commands.empty() ? "" : fmt::format(" ({})", option.commands));
    return text + "\nBuffers are read from and written to .npy, PNG, JPEG and PNM files.\n"
                  "The exit status is 0, 1 for an error in the program or its data, or 2 for a wrong command line.\n";
}

} // namespace hlsc
