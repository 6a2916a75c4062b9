// hlsc_fuzz: holds random schedules of random algorithms to the reference interpreter.
#include "check.hpp"
#include "codegen/codegen.hpp"
#include "ir/directive.hpp"
#include "schedules.hpp"
#include "shrink.hpp"
#include "tools/errors.hpp"
#include "tools/files.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <utility>

namespace hlsc::fuzz {
namespace {

using Verdict = Outcome::Verdict;
using Clock = std::chrono::steady_clock;

constexpr const char* usage =
    "usage: hlsc_fuzz [-target cpu|cuda] [-arch NAME] [-seed N] [-cases N] [-accepted N] "
    "[-with DIRECTIVE] [-schedule auto] [-calls N] [-timeout SECONDS] [-shrink SECONDS] [-o FOLDER] [-show SEED]";

class Options {
public:
    explicit Options(std::span<char*> words) {
        for (size_t i = 0; i < words.size(); i += 2) {
            if (!values_.contains(words[i]) || i + 1 == words.size()) fail_usage("{}", usage);
            values_[words[i]] = words[i + 1];
        }
    }

    const std::string& operator[](const std::string& name) const { return values_.at(name); }

    int number(const std::string& name) const {
        const std::string& text = values_.at(name);
        int value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc{} || *end != '\0' || value < 0)
            fail_usage("{} takes a whole number, not '{}'", name, text);
        return value;
    }

    bool is_automatic() const { return values_.at("-schedule") == "auto"; }

    Target target() const {
        const std::string& device = values_.at("-target");
        auto target = find_target(device == "cuda" ? Device::Cuda : Device::Cpu, values_.at("-arch"));
        if (!target || (device != "cpu" && device != "cuda")) fail_usage("{}", usage);
        target->scale_down();
        return *target;
    }

private:
    std::map<std::string, std::string> values_{{"-target", "cpu"}, {"-arch", "native"}, {"-seed", "1"},
                                               {"-cases", "1000"}, {"-calls", "8"},     {"-timeout", "60"},
                                               {"-shrink", "120"}, {"-o", "."},         {"-show", ""},
                                               {"-accepted", ""},  {"-with", ""},       {"-schedule", ""}};
};

struct Case {
    /// It draws until the schedule has the `wanted` directive, unless that is empty.
    Case(uint64_t seed, Device device, const std::string& wanted, bool is_automatic) {
        Random random(Random(seed).bits());
        compute_capability = random.pick(std::array{75, 75, 80, 90});
        do {
            const AlgorithmSketch algorithm = random_algorithm(random);
            schedule = is_automatic ? ScheduleSketch{.excuses = {}} : random_schedule(algorithm, device, random);
            program = sequence({algorithm.text, "\n", schedule.text});
        } while (!wanted.empty() && to_string(schedule.text).find("." + wanted + "(") == std::string::npos);
    }

    int compute_capability;
    ScheduleSketch schedule;
    Text program;
};

/// A child that has corrupted its memory may have said anything.
std::string as_comment(const std::string& text) {
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    std::string comment = "// ";
    for (const char c : text) comment += c == '\n' ? "\n// " : std::string(1, is_printable(c) ? c : '?');
    return comment + "\n";
}

/// Later lines name a stage, so it moves to a memory that asks less. Empty if the line is not a stage.
std::string with_plainer_memory(const std::string& line) {
    if (line.find(".stage(") == std::string::npos) return "";
    return line.substr(0, line.rfind(' ')) + (line.ends_with("register);\n") ? " stack);\n" : " heap);\n");
}

/// Takes the advice of a refusal that the schedule expected, or gives up the guess. False if it was not expected.
bool revise(Text& program, const Outcome& refusal) {
    Text* line = doubted_at(program, refusal.offset);
    if (line == nullptr || std::ranges::count(line->doubts, refusal.kind) == 0) return false;
    const std::string source = to_string(*line);
    const size_t advice = refusal.message.find("write fold_storage(");
    std::string revised = with_plainer_memory(source);
    if (advice != std::string::npos) {
        const size_t start = refusal.message.find('(', advice);
        revised = source.substr(0, source.find('(')) +
                  refusal.message.substr(start, refusal.message.find(')', start) - start) + ");\n";
    }
    line->parts = {revised};
    return revised != source;
}

std::vector<std::string> directives_on(Device device) {
    std::vector<std::string> names;
    for (const DirectiveSyntax& directive : directive_syntax())
        if (device == Device::Cuda || !(directive.name.starts_with("gpu_") || directive.kind == DirectiveKind::Host))
            names.emplace_back(directive.name);
    return names;
}

/// What a case on this device may contain.
std::vector<std::string> features_on(Device device) {
    std::vector<std::string> features = directives_on(device);
    features.insert(features.end(), {"choose", "approx", "extern"});
    return features;
}

class Campaign {
public:
    explicit Campaign(const Options& options)
        : options_(options),
          checks_{.target = options.target(), .calls = options.number("-calls"), .seconds = options.number("-timeout")},
          shrinking_time_(options.number("-shrink")) {}

    void run_case(uint64_t seed) {
        Case fuzzed(seed, checks_.target.device, options_["-with"], options_.is_automatic());
        checks_.seed = seed;
        checks_.target.compute_capability = fuzzed.compute_capability;
        Outcome outcome = check(to_string(fuzzed.program), checks_);
        while (outcome.verdict == Verdict::Refused && revise(fuzzed.program, outcome)) {
            ++revisions_[outcome.kind];
            // A stage that leaves a thread's own memory also leaves the thread loops, and what was placed in those.
            if (checks_.target.device == Device::Cuda && outcome.message.find(".stage(") != std::string::npos)
                fuzzed.schedule.excuses.insert("compute-place");
            outcome = check(to_string(fuzzed.program), checks_);
        }
        switch (outcome.verdict) {
        case Verdict::Agrees:
            ++agreed_;
            if (to_string(fuzzed.program).find("choose(") != std::string::npos) outcome.features.insert("choose");
            for (const std::string& feature : outcome.features) ++accepted_[feature];
            break;
        case Verdict::NothingCompared: ++idle_; break;
        case Verdict::Refused:
            // Shrinking could make the refusal right, so this one is saved whole.
            if (!fuzzed.schedule.may_be_refused_with(outcome.kind) || outcome.stage == Stage::Algorithm)
                save(fuzzed.program, outcome, "refused a legal program: " + outcome.kind);
            else
                ++refusals_[outcome.kind];
            break;
        case Verdict::Failed: shrink_and_save(fuzzed.program, outcome);
        }
    }

    int agreed() const { return agreed_; }

    /// Returns whether nothing failed and every directive was accepted.
    bool report() {
        fmt::print("{} agree, {} had no call to compare, {} refused, {} failed\n", agreed_, idle_, total(refusals_),
                   total(failures_));
        bool is_complete = true;
        if (options_.is_automatic()) fmt::print("{:8} had to take a plain schedule\n", accepted_["plain"]);
        for (const std::string& feature :
             options_.is_automatic() ? std::vector<std::string>() : features_on(checks_.target.device)) {
            const int count = accepted_[feature];
            fmt::print("{:8} accepted with {}{}\n", count, feature, count == 0 ? ": never tested" : "");
            is_complete &= count > 0;
        }
        for (const auto& [code, count] : revisions_) fmt::print("{:8} revised after {}\n", count, code);
        for (const auto& [code, count] : refusals_) fmt::print("{:8} refused with {}\n", count, code);
        for (const auto& [kind, count] : failures_) fmt::print("{:8} failed with {}\n", count, kind);
        return is_complete && failures_.empty();
    }

private:
    static int total(const std::map<std::string, int>& counts) {
        int sum = 0;
        for (const auto& [name, count] : counts) sum += count;
        return sum;
    }

    void shrink_and_save(const Text& program, Outcome failure) {
        CheckOptions checks = checks_;
        checks.last_stage = failure.stage;
        const Clock::time_point deadline = Clock::now() + shrinking_time_;
        const Text small = shrink(program, [&](const std::string& source) {
            if (Clock::now() >= deadline) return false;
            const Outcome outcome = check(source, checks);
            const bool is_same = outcome.verdict == Verdict::Failed && outcome.kind == failure.kind;
            if (is_same) failure = outcome;
            return is_same;
        });
        save(small, failure, failure.kind);
    }

    void save(const Text& program, const Outcome& outcome, const std::string& kind) {
        ++failures_[kind];
        const std::string& target = options_["-target"];
        const std::string path = join_path(options_["-o"], fmt::format("{}-{}.hls", target, checks_.seed));
        const std::string gpu =
            target == "cuda" ? fmt::format(" -simulate -gpu sm_{}", checks_.target.compute_capability) : "";
        const std::string command = fmt::format("hlsc verify {} -target {}{} -arch {} -seed {} -calls {} -tolerance 0",
                                                path, target, gpu, options_["-arch"], checks_.seed, checks_.calls);
        const std::string text = as_comment(command + "\n" + outcome.message) + to_string(program);
        make_folder(options_["-o"]);
        OutputFiles files;
        files.add(path, text);
        files.commit();
        fmt::print("case {} failed: {}\n{}\n", checks_.seed, kind, text);
    }

    const Options& options_;
    CheckOptions checks_;
    std::chrono::seconds shrinking_time_;
    int agreed_ = 0;
    int idle_ = 0;
    std::map<std::string, int> accepted_, revisions_, refusals_, failures_;
};

bool run(const Options& options) {
    const Device device = options.target().device;
    const std::string& wanted_directive = options["-with"];
    if (!wanted_directive.empty() && std::ranges::count(directives_on(device), wanted_directive) == 0)
        fail_usage("-with takes a directive of the target, not '{}'", wanted_directive);
    if (!options["-schedule"].empty() && (!options.is_automatic() || !wanted_directive.empty()))
        fail_usage("-schedule takes only auto, and does not go with -with");
    if (!options["-show"].empty()) {
        const Case shown(options.number("-show"), device, wanted_directive, options.is_automatic());
        if (device == Device::Cuda) fmt::print("// -gpu sm_{}\n", shown.compute_capability);
        fmt::print("{}", to_string(shown.program));
        return true;
    }
    setenv("HLS_CUDA_DRIVER", join_path(library_folder(), "libhlssim.so").c_str(), 0);
    Campaign campaign(options);
    const uint64_t first = options.number("-seed");
    const bool counts_accepted = !options["-accepted"].empty();
    const int wanted = options.number(counts_accepted ? "-accepted" : "-cases");
    for (int i = 0; (counts_accepted ? campaign.agreed() : i) < wanted; ++i) campaign.run_case(first + i);
    return campaign.report();
}

} // namespace
} // namespace hlsc::fuzz

int main(int argc, char** argv) {
    try {
        return hlsc::fuzz::run(hlsc::fuzz::Options({argv + 1, argv + argc})) ? 0 : 1;
    } catch (const std::runtime_error& error) {
        fmt::print(stderr, "hlsc_fuzz: {}\n", error.what());
        return 2;
    }
}
