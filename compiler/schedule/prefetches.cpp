#include "schedule/prefetches.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc {
namespace {

struct Problem {
    std::string message, fix;
};

/// The inputs and stored funcs that one iteration reads and does not compute itself.
std::set<FuncId> read_from_outside(const Pipeline& pipeline, const Schedule& schedule, FuncId func, const Nest& nest,
                                   const Loop& loop) {
    std::set<FuncId> seen, outside;
    std::vector<FuncId> pending = callees_of(pipeline.funcs[func].definitions[nest.definition]);
    while (!pending.empty()) {
        const FuncId callee = pending.back();
        pending.pop_back();
        if (callee == func || !seen.insert(callee).second) continue;
        if (schedule.funcs[callee].is_input() ||
            (schedule.of[callee].is_stored && !loop.contents.inside.contains(callee)))
            outside.insert(callee);
        else
            for (const Definition& definition : pipeline.funcs[callee].definitions)
                std::ranges::copy(callees_of(definition), std::back_inserter(pending));
    }
    return outside;
}

bool is_in_kernel(const Schedule& schedule, const Path& path) {
    return std::ranges::any_of(path, [&](const Site& site) {
        const LoopKind kind = schedule.loop_at(site).kind;
        const Nest& nest = schedule.nest_at(site);
        return kind == LoopKind::Block || kind == LoopKind::Thread ||
               (nest.single_thread && !nest.has(LoopKind::Block));
    });
}

std::optional<Problem> find_problem(const Pipeline& pipeline, const Schedule& schedule, const Site& site,
                                    FuncId fetched, std::span<const std::set<Path>> paths) {
    const Nest& nest = schedule.nest_at(site);
    const Loop& loop = schedule.loop_at(site);
    const std::string& name = schedule.funcs[fetched].path;
    const std::set<FuncId> read = read_from_outside(pipeline, schedule, site.func, nest, loop);
    if (fetched == site.func)
        return Problem{fmt::format("a definition of `{}` can prefetch only other funcs and inputs", name),
                       "remove the directive"};
    if (!read.contains(fetched)) {
        std::vector<std::string> names;
        for (const FuncId func : read) names.push_back(schedule.funcs[func].path);
        return Problem{fmt::format("the loop `{}` reads no memory of `{}` that is ready before it starts",
                                   nest.name_of(loop), name),
                       names.empty() ? "remove the directive"
                                     : fmt::format("it can prefetch: {}", fmt::join(names, ", "))};
    }
    const auto in_kernel = [&](const Path& path) { return is_in_kernel(schedule, path); };
    if (std::ranges::any_of(paths[fetched], in_kernel))
        return Problem{fmt::format("`{}` is computed inside the kernel, so it is on the chip already", name),
                       "remove the directive"};
    Path own;
    for (size_t position = 0; position <= site.position; ++position) own.push_back({site.func, site.nest, position});
    if (nest.uses_gpu() && !in_kernel(own) && !std::ranges::all_of(paths[site.func], in_kernel))
        return Problem{
            fmt::format("the loop `{}` runs on the host, but `{}` is read on the GPU", nest.name_of(loop), name),
            "prefetch in a loop inside the kernel"};
    return std::nullopt;
}

} // namespace

void check_prefetches(const Pipeline& pipeline, Schedule& schedule, std::span<const std::set<Path>> paths,
                      Diagnostics& diagnostics) {
    for (const FuncId func : schedule.order)
        for (size_t n = 0; n < schedule.of[func].nests.size(); ++n)
            for (size_t position = 0; position < schedule[{func, n}].loops.size(); ++position) {
                const Site site{func, n, position};
                std::erase_if(schedule.loop_at(site).prefetches, [&](const Directive* directive) {
                    const std::optional<Problem> problem =
                        find_problem(pipeline, schedule, site, directive->funcs[0].func, paths);
                    const bool is_own = directive->subject.func == func &&
                                        directive->subject.definition() == schedule.nest_at(site).definition;
                    if (problem && is_own)
                        diagnostics.error("prefetch", directive->origin, problem->message).fix(problem->fix);
                    return problem.has_value();
                });
            }
}

} // namespace hlsc
