// A neighbour differs in one answer: to a `choose`, or to a question that the automatic schedule asked itself.
#include "tools/tune.hpp"

#include "schedule/print.hpp"
#include "tools/errors.hpp"
#include "tools/verify/verify.hpp"
#include "tools/workload.hpp"

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <sstream>

namespace hlsc {
namespace {

/// A rival must win all but one of these rounds, which noise alone does once in fifty times, and gain this much.
constexpr int race_rounds = 9;
constexpr double least_gain = 1.015, round_seconds = 0.004;

volatile std::sig_atomic_t is_interrupted = 0;

struct Contestant {
    Contestant(const SourceFile& file, ElaborateOptions options, Choices given) : choices(std::move(given)) {
        options.choices = &choices;
        compilation = std::make_unique<Compilation>(file, options);
    }

    bool is_legal() const { return compilation->diagnostics.error_count() == 0; }
    const Algorithm& algorithm() const { return compilation->algorithms[0]; }
    std::string source() const {
        return schedule_source(algorithm().extended->pipeline, algorithm().directives, compilation->target.device);
    }
    const Executable& executable() {
        if (!loaded) loaded = std::make_unique<Executable>(*compilation, algorithm());
        return *loaded;
    }

    Choices choices;
    std::unique_ptr<Compilation> compilation;
    std::unique_ptr<Executable> loaded;
};

/// The first line that one schedule has and the other lacks.
std::string change_between(const std::string& before, const std::string& after) {
    for (const auto& [text, other] : {std::pair(&after, &before), std::pair(&before, &after)}) {
        std::istringstream lines(*text);
        for (std::string line; std::getline(lines >> std::ws, line);)
            if (other->find(line) == std::string::npos) return (text == &before ? "without " : "") + line;
    }
    return "another order";
}

class Tuner {
public:
    Tuner(const SourceFile& file, const ElaborateOptions& options, std::vector<Given> given)
        : file_(file), options_(options), first_(std::make_shared<Contestant>(file, options, Choices())), best_(first_),
          workload_(first_->algorithm(), std::move(given)) {}

    std::string run(double budget) {
        if (first_->choices.questions.empty())
            fail("the schedule has nothing to tune; write choose(a, b, ...) for a value, or add -schedule auto");
        expected_ = outputs_of(*first_);
        const double once = workload_.seconds_for(first_->executable(), 1);
        calls_ = static_cast<int64_t>(std::ceil(round_seconds / std::max(once, 1e-7)));
        report(fmt::format("starting at {:.4g} ms a call", 1000 * once));
        seen_.insert(first_->source());

        const double last_race = 2.5 * race_rounds * std::max(once, round_seconds);
        for (double longest = 0; is_interrupted == 0 && elapsed() + longest + last_race < budget;) {
            const double before = elapsed();
            if (!try_a_neighbour()) break;
            longest = std::max(0.8 * longest, elapsed() - before);
        }
        // Gains that were noise could add up to a loss.
        const double gain = best_ == first_ ? 1 : speed_of(*best_, *first_, race_rounds).first;
        if (gain <= 1) best_ = first_;
        const std::string summary =
            gain <= 1
                ? fmt::format("none of {} other schedules was faster", seen_.size() - 1)
                : fmt::format("the best of {} schedules, at {:.2f} times the speed of the first", seen_.size(), gain);
        report(summary);
        return fmt::format("// Tuned: {}.\n{}", summary, best_->source());
    }

private:
    double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
    void report(const std::string& text) const {
        std::fputs(fmt::format("[{:5.1f} s] {}\n", elapsed(), text).c_str(), stderr);
    }

    /// Each change is tried before any is tried again, those with most at stake first. False if every neighbour of the
    /// best has been.
    bool try_a_neighbour() {
        std::vector<std::pair<std::string, size_t>> changes;
        for (const auto& [question, asked] : best_->choices.questions)
            for (size_t answer = 0; answer < asked.answers; ++answer) {
                const auto given = best_->choices.answers.find(question);
                if (answer != (given == best_->choices.answers.end() ? 0 : given->second) &&
                    tried_at_[{question, answer}] < generation_)
                    changes.emplace_back(question, answer);
            }
        if (changes.empty()) return false;
        const auto change = *std::ranges::min_element(changes, {}, [&](const auto& c) {
            return std::pair(tried_at_[c], -best_->choices.questions.at(c.first).stake);
        });
        tried_at_[change] = generation_;

        Choices choices{best_->choices.answers, {}, extents()};
        choices.answers[change.first] = change.second;
        const auto rival = std::make_shared<Contestant>(file_, options_, std::move(choices));
        if (!rival->is_legal() || !seen_.insert(rival->source()).second) return true;
        const auto [speed, is_sure] = speed_of(*rival, *best_, 1);
        const bool wins = is_sure && speed >= least_gain;
        report(fmt::format("{:.2f} times the speed, {}: {}", speed, wins ? "kept" : "dropped",
                           change_between(best_->source(), rival->source())));
        if (!wins) return true;
        check(*rival);
        best_ = rival;
        ++generation_;
        return true;
    }

    std::map<std::string, std::vector<int64_t>> extents() const {
        std::map<std::string, std::vector<int64_t>> all;
        for (size_t i = 0; i < workload_.arguments().size(); ++i)
            for (const auto& range : workload_.arguments()[i].buffer.region)
                all[first_->algorithm().pipeline().parameters[i].name].push_back(range.extent);
        return all;
    }

    /// The median over rounds in which each runs in turn, and whether the rival lost few enough to finish.
    std::pair<double, bool> speed_of(Contestant& rival, Contestant& holder, int most_losses) {
        workload_.seconds_for(rival.executable(), 1);
        std::vector<double> speeds;
        int losses = 0;
        while (std::ssize(speeds) < race_rounds && losses <= most_losses) {
            const double held = workload_.seconds_for(holder.executable(), calls_);
            speeds.push_back(held / workload_.seconds_for(rival.executable(), calls_));
            losses += speeds.back() < 1 ? 1 : 0;
        }
        std::ranges::sort(speeds);
        return {speeds[speeds.size() / 2], losses <= most_losses};
    }

    std::vector<uint8_t> outputs_of(Contestant& contestant) const {
        const auto for_each_element = [&](const auto& action) {
            for (size_t i = 0; i < workload_.arguments().size(); ++i)
                if (const Array& array = workload_.arguments()[i].buffer;
                    first_->algorithm().pipeline().parameters[i].kind == Parameter::Kind::Output)
                    for_each_point(array.region, [&](Point point) { action(array.at(point), array.type.bytes()); });
        };
        for_each_element([](uint8_t* element, size_t bytes) { std::memset(element, 0xa5, bytes); });
        if (const CallResult result = contestant.executable().call(workload_.arguments()); result.code != 0)
            fail("{}", result.message);
        std::vector<uint8_t> all;
        for_each_element([&](uint8_t* element, size_t bytes) { all.insert(all.end(), element, element + bytes); });
        return all;
    }

    /// Only `approx` lets two schedules differ, and then the interpreter decides.
    void check(Contestant& winner) const {
        if (outputs_of(winner) == expected_) return;
        const auto call = [&](const Arguments& arguments) { return winner.executable().call(arguments); };
        const VerifyReport report = verify(winner.algorithm(), call, {.calls = 4});
        if (!report.tolerant || !report.failure.empty())
            throw std::logic_error(fmt::format("this schedule gives another result:\n{}", winner.source()));
    }

    const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    const SourceFile& file_;
    const ElaborateOptions& options_;
    std::shared_ptr<Contestant> first_, best_;
    Workload workload_;
    std::vector<uint8_t> expected_;
    int64_t calls_ = 1; ///< in a round
    std::set<std::string> seen_;
    int generation_ = 1; ///< one more for each new best
    std::map<std::pair<std::string, size_t>, int> tried_at_;
};

} // namespace

std::string tune(const SourceFile& file, const ElaborateOptions& options, std::vector<Given> given, double budget) {
    // A second interrupt ends the process.
    std::signal(SIGINT, [](int) {
        is_interrupted = 1;
        std::signal(SIGINT, SIG_DFL);
    });
    return Tuner(file, options, std::move(given)).run(budget);
}

} // namespace hlsc
