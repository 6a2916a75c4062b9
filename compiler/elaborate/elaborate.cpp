// Chooses the algorithms and schedule blocks of a compile, and evaluates each algorithm by itself.
#include "elaborate/elaborate.hpp"

#include "elaborate/evaluator.hpp"
#include "ir/addresses.hpp"
#include "ir/verify.hpp"

#include <algorithm>

namespace hlsc {
namespace {

using namespace elaboration;
using Algorithm = Item<ast::Algorithm>;
using Schedule = Item<ast::Schedule>;

/// An algorithm to compile, and every block that is written for it. Those of the main file come last.
struct Job {
    Algorithm algorithm;
    std::vector<Schedule> schedules;

    const Schedule* block(std::string_view target, std::string_view label) const {
        const auto found = std::find_if(schedules.rbegin(), schedules.rend(), [&](const Schedule& schedule) {
            return schedule->target.text == target && schedule->label.text == label;
        });
        return found == schedules.rend() ? nullptr : &*found;
    }
    const Schedule* labelled(std::string_view target, std::string_view label) const {
        if (label.empty()) return nullptr;
        const Schedule* for_target = block(target, label);
        return for_target != nullptr ? for_target : block("", label);
    }
};

template <class Node>
std::vector<Item<Node>> items_of(const Modules& modules) {
    std::vector<Item<Node>> items;
    for (const auto& module : modules.files)
        for (const ast::Statement* item : module->tree->items)
            if (std::holds_alternative<Node>(item->node)) items.push_back({module.get(), item});
    return items;
}

std::string_view target_name(const ElaborateOptions& options) {
    return options.target.device == Device::Cuda ? "cuda" : "cpu";
}

/// Says whether the block is the first with its heading.
bool check_header(const Schedule& schedule, std::span<const Schedule> earlier, Diagnostics& diagnostics) {
    const std::string_view target = schedule->target.text;
    const std::string_view label = schedule->label.text;
    if (!target.empty() && target != "cpu" && target != "cuda")
        diagnostics.error("schedule-header", {schedule->target.span}, fmt::format("unknown target `{}`", target))
            .fix("write `for cpu` or `for cuda`")
            .edit(schedule->target.span, "cuda")
            .edit(schedule->target.span, "cpu");
    if (label == "auto" || label == "reference")
        diagnostics
            .error("schedule-header", {schedule->label.span},
                   fmt::format("`-schedule {}` has a meaning of its own", label))
            .fix("choose another label");
    const auto twin = std::ranges::find_if(earlier, [&](const Schedule& other) {
        return other.module == schedule.module && other->target.text == target && other->label.text == label;
    });
    if (twin != earlier.end())
        diagnostics
            .error("schedule-header", {schedule->algorithm.span}, "there is already a schedule with this heading")
            .fix("give one of them a label: `as name`")
            .note((*twin)->algorithm.span, "the other one is here");
    return twin == earlier.end();
}

/// The main file's algorithms and those that it schedules.
std::vector<Job> find_jobs(const Modules& modules, Diagnostics& diagnostics) {
    std::vector<Job> jobs;
    std::vector<std::string> names;
    std::map<std::string_view, size_t> latest; // a file's algorithm hides an imported one
    std::map<std::pair<const Module*, std::string_view>, size_t> by_file;
    for (const Algorithm& algorithm : items_of<ast::Algorithm>(modules)) {
        if (diagnostics.error_count() >= limit::errors) break;
        const ast::Name& name = algorithm->name;
        const auto [entry, is_new] = by_file.try_emplace({algorithm.module, name.text}, jobs.size());
        if (!is_new) {
            diagnostics
                .error("duplicate-name", {name.span}, fmt::format("there is already an algorithm `{}`", name.text))
                .note(jobs[entry->second].algorithm->name.span, "it is here");
            continue;
        }
        latest[name.text] = jobs.size();
        names.emplace_back(name.text);
        jobs.push_back({algorithm});
    }
    for (const Schedule& schedule : items_of<ast::Schedule>(modules)) {
        if (diagnostics.error_count() >= limit::errors) break;
        const ast::Name& name = schedule->algorithm;
        if (!latest.contains(name.text)) {
            diagnostics
                .error("unknown-name", {name.span}, fmt::format("there is no algorithm `{}` to schedule", name.text))
                .fix(respelling(name.text, name.span, names));
            continue;
        }
        const auto own = by_file.find({schedule.module, name.text});
        Job& job = jobs[own != by_file.end() ? own->second : latest[name.text]];
        if (check_header(schedule, job.schedules, diagnostics)) job.schedules.push_back(schedule);
    }
    std::erase_if(jobs, [&](const Job& job) {
        return job.algorithm.module != &modules.main() &&
               (job.schedules.empty() || job.schedules.back().module != &modules.main());
    });
    return jobs;
}

/// Keeps the jobs that `-algorithm` names, and returns what is wrong with it or with `-schedule`.
std::string select_jobs(std::vector<Job>& jobs, const ElaborateOptions& options) {
    std::vector<std::string> names;
    for (const Job& job : jobs) names.emplace_back(job.algorithm->name.text);
    if (!options.algorithm.empty()) {
        std::erase_if(jobs, [&](const Job& job) { return job.algorithm->name.text != options.algorithm; });
        if (jobs.empty())
            return fmt::format("there is no algorithm `{}`; the file has {}", options.algorithm,
                               names.empty() ? "none" : listed(names));
    }

    const std::string_view target = target_name(options);
    std::vector<std::string> labels{"auto"};
    for (const Job& job : jobs)
        for (const Schedule& schedule : job.schedules)
            if (job.labelled(target, schedule->label.text) == &schedule) labels.emplace_back(schedule->label.text);
    if (options.schedule.empty() || std::ranges::find(labels, options.schedule) != labels.end()) return {};
    return fmt::format("there is no schedule `{}` for {}; the choices are: {}", options.schedule, target,
                       listed(labels));
}

WrittenSchedule run_schedules(Evaluator& evaluator, const Job& job, const ElaborateOptions& options) {
    if (options.schedule == "auto") return {};
    const Schedule* chosen = job.labelled(target_name(options), options.schedule);
    if (chosen == nullptr) chosen = job.block(target_name(options), "");

    for (const Schedule* block : {job.block("", ""), chosen})
        if (block != nullptr) evaluator.run_schedule(*block);
    WrittenSchedule written = evaluator.take_schedule();
    written.automatic = chosen == nullptr;
    return written;
}

} // namespace

Elaboration elaborate(uint32_t main_file, Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics) {
    const int errors_before = diagnostics.error_count();
    const auto has_failed = [&] { return diagnostics.error_count() > errors_before; };
    Modules modules = load_modules(main_file, sources, options, diagnostics);
    if (has_failed()) return {}; // what could not be read would look undeclared

    std::vector<Job> jobs = find_jobs(modules, diagnostics);
    Elaboration result{.usage_error = load_defines(modules, sources, options)};
    if (result.usage_error.empty()) result.usage_error = select_jobs(jobs, options);
    if (!result.usage_error.empty()) return has_failed() ? Elaboration{} : result;

    if (jobs.empty()) {
        Context cx(sources, options, diagnostics);
        const Evaluator constants(cx, modules);
    }
    size_t steps = 0;
    for (const Job& job : jobs) {
        Context cx(sources, options, diagnostics, steps);
        Evaluator evaluator(cx, modules);
        evaluator.run_algorithm(job.algorithm);
        WrittenSchedule schedule = run_schedules(evaluator, job, options);
        ensure(!cx.has_failed() || has_failed(), "every failure comes from an error that was reported");
        if (cx.has_given_up()) break;
        steps = cx.steps();
        result.programs.push_back({std::move(cx.pipeline), std::move(schedule)});
    }
    if (has_failed()) return {};
    for (Program& program : result.programs) {
        keep_addresses_exact(program.pipeline);
        verify(program.pipeline);
    }
    return result;
}

} // namespace hlsc
