#include "schedule/merging.hpp"

#include "schedule/refused.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc {
namespace {

/// Block loops are merged all together or not at all, and so are thread loops. Returns how many loops that makes.
size_t depth_through(const Nest& nest, size_t position) {
    size_t depth = position + 1;
    for (size_t inner = depth; inner < nest.loops.size(); ++inner) {
        const LoopKind kind = nest.loops[inner].kind;
        if ((kind == LoopKind::Block || kind == LoopKind::Thread) &&
            std::ranges::count(std::span(nest.loops).first(depth), kind, &Loop::kind) > 0)
            depth = inner + 1;
    }
    return depth;
}

std::string describe(const Nest& nest, size_t depth) {
    constexpr const char* words[] = {"", "parallel ", "vector ", "unrolled ", "block ", "thread "};
    std::vector<std::string> loops;
    for (const Loop& loop : std::span(nest.loops).first(depth))
        loops.push_back((loop.is_lane ? "lane " : words[static_cast<int>(loop.kind)]) + nest.name_of(loop));
    return fmt::format("{}{}", nest.single_thread ? "one thread, " : "", fmt::join(loops, ", "));
}

class Merger {
public:
    Merger(const Pipeline& pipeline, Schedule& schedule, Diagnostics& diagnostics)
        : pipeline_(pipeline), schedule_(schedule), diagnostics_(diagnostics) {
        for (const FuncId func : schedule.order) {
            groups_[func] = {func};
            leaders_[func] = func;
            for (size_t n = 0; n < schedule.of[func].nests.size(); ++n)
                for (size_t p = 0; p < schedule.of[func].nests[n].loops.size(); ++p)
                    schedule.loop_at({func, n, p}).site = {func, n, p};
        }
    }

    void merge(const Directive& directive) {
        const FuncRef sides[] = {directive.subject, directive.funcs[0]};
        if (sides[1].branch != 0)
            refuse(directive, "compute_with merges whole definitions, not specializations",
                   "name the definition itself");
        if (!schedule_.of[sides[1].func].is_stored)
            refuse(directive,
                   fmt::format("`{}` has no loops to merge with, because it is not computed anywhere itself",
                               name_of(sides[1])),
                   "compute both at the same place, with compute_root() or compute_at(...)");
        if (sides[0].func == sides[1].func)
            refuse(directive, fmt::format("`{}` cannot be computed with itself", name_of({sides[0].func})),
                   "name a func that neither needs it nor is needed by it");
        const std::vector<NestId> first = nests_of(sides[0]);
        const std::vector<NestId> second = nests_of(sides[1]);
        const size_t depth = depth_of(directive, first);
        const Nest& a = schedule_[first.back()];
        const Nest& b = schedule_[second.back()];
        if (depth_of(directive, second) != depth || a.single_thread.has_value() != b.single_thread.has_value() ||
            (a.single_thread && a.has(LoopKind::Block) != b.has(LoopKind::Block)) ||
            !std::ranges::equal(std::span(a.loops).first(depth), std::span(b.loops).first(depth), &Loop::runs_like))
            refuse(directive,
                   fmt::format("the loops of `{}` ({}) do not match those of `{}` ({})", name_of(sides[0]),
                               describe(a, depth), name_of(sides[1]), describe(b, depth_of(directive, second))),
                   "from the outermost to the merged one, give both the same number and kinds of loop");
        for (const auto* nests : {&first, &second})
            for (const NestId id : *nests)
                for (size_t p = 0; p < depth; ++p) join_loops(schedule_[id].loops[p].site, b.loops[p].site);
        join_funcs(sides[0].func, sides[1].func);
        made_by_[sides[0].func] = made_by_[sides[1].func] = &directive;
    }

    void finish() {
        if (!made_by_.empty())
            for (const FuncId func : std::exchange(schedule_.order, {})) add_to_order(func);
        for (const auto& [leader, funcs] : groups_) plan_steps(funcs);
    }

private:
    std::string name_of(FuncRef ref) const { return definition_name(schedule_.funcs[ref.func], ref.definition()); }

    [[noreturn]] void refuse(const Directive& directive, std::string message, std::string fix) {
        diagnostics_.error("compute-with", directive.origin, std::move(message)).fix(std::move(fix));
        throw Refused{};
    }

    std::vector<NestId> nests_of(FuncRef definition) const {
        std::vector<NestId> nests;
        for (size_t n = 0; n < schedule_.of[definition.func].nests.size(); ++n)
            if (schedule_[{definition.func, n}].definition == definition.definition())
                nests.push_back({definition.func, n});
        return nests;
    }

    size_t depth_of(const Directive& directive, std::span<const NestId> nests) {
        const Nest& plain = schedule_[nests.back()];
        const auto position =
            find_loop(schedule_.funcs[nests[0].func], plain, directive, directive.loops[0], diagnostics_);
        if (!position) throw Refused{};
        const size_t depth = depth_through(plain, *position);
        for (const NestId id : nests) {
            const Nest& nest = schedule_[id];
            const auto is_same = [&](const Loop& a, const Loop& b) {
                return a.axis == b.axis && a.runs_like(b) && nest.name_of(a) == plain.name_of(b);
            };
            if (nest.loops.size() >= depth && depth_through(nest, depth - 1) == depth &&
                nest.single_thread.has_value() == plain.single_thread.has_value() &&
                (!nest.single_thread || nest.has(LoopKind::Block) == plain.has(LoopKind::Block)) &&
                std::ranges::equal(std::span(nest.loops).first(depth), std::span(plain.loops).first(depth), is_same))
                continue;
            diagnostics_
                .error("compute-with", *nest.specialized,
                       fmt::format("this specialization of `{}` changes loops that are merged with another func's",
                                   schedule_.name_of(id)))
                .note(directive.origin.span, "they are merged here")
                .fix(fmt::format("specialize last, and change only the loops inside `{}`",
                                 plain.name_of(plain.loops[depth - 1])));
            throw Refused{};
        }
        return depth;
    }

    void join_loops(Site from, Site to) {
        if (from == to) return;
        auto& sharers = sharers_.try_emplace(to, std::vector{to}).first->second;
        const std::vector<Site> moved = sharers_.try_emplace(from, std::vector{from}).first->second;
        sharers_.erase(from);
        sharers.insert(sharers.end(), moved.begin(), moved.end());
        for (const Site& site : sharers) {
            schedule_.loop_at(site).site = to;
            schedule_.loop_at(site).contents.sharers = sharers.size();
        }
    }

    void join_funcs(FuncId a, FuncId b) {
        if (leaders_[a] == leaders_[b]) return;
        const auto moved = groups_.extract(leaders_[a]);
        for (const FuncId func : moved.mapped()) groups_[leaders_[func] = leaders_[b]].push_back(func);
    }

    /// Merged funcs come after all that any of them calls.
    void add_to_order(FuncId func) {
        const FuncId leader = leaders_[func];
        if (ordered_.contains(leader)) return;
        const auto open = std::ranges::find(callers_, leader, [&](FuncId caller) { return leaders_[caller]; });
        if (open != callers_.end()) refuse_dependence({open, callers_.end()}, func);
        for (const FuncId member : groups_[leader]) {
            callers_.push_back(member);
            for (const Definition& definition : pipeline_.funcs[member].definitions)
                for (const FuncId callee : callees_of(definition))
                    if (callee != member) add_to_order(callee);
            callers_.pop_back();
        }
        ordered_.insert(leader);
        schedule_.order.insert(schedule_.order.end(), groups_[leader].begin(), groups_[leader].end());
    }

    /// Each of the `chain` needs the next or what that is merged with, and the last needs `func`.
    [[noreturn]] void refuse_dependence(std::vector<FuncId> chain, FuncId func) {
        const FuncId merged = *std::ranges::find_if(chain, [&](FuncId caller) { return made_by_.contains(caller); });
        std::vector<std::string> names;
        for (const FuncId caller : std::span(chain).subspan(1)) names.push_back("`" + name_of({caller}) + "`");
        const Definition& reader =
            *std::ranges::find_if(pipeline_.funcs[chain.back()].definitions,
                                  [&](const Definition& d) { return std::ranges::count(callees_of(d), func) > 0; });
        const std::string through = names.empty() ? "" : fmt::format(" (through {})", fmt::join(names, ", "));
        diagnostics_
            .error("compute-with", made_by_[merged]->origin,
                   fmt::format("merged funcs must be independent, but `{}` needs the values of `{}`{}",
                               name_of({chain[0]}), name_of({func}), through))
            .note(reader.origin.span, fmt::format("this definition reads `{}`", name_of({func})))
            .fix("to interleave a producer with its consumer, use compute_at");
        throw Refused{};
    }

    /// A step is ready when each definition in it is its func's next.
    void plan_steps(const std::vector<FuncId>& funcs) {
        std::vector<Step> waiting;
        std::map<Site, size_t> merged;
        for (const FuncId func : funcs)
            for (size_t n = 0; n < schedule_.of[func].nests.size(); ++n) {
                const Nest& nest = schedule_[{func, n}];
                const Site key = nest.merged_depth() > 0 ? nest.loops[0].site : Site{func, nest.definition, SIZE_MAX};
                if (merged.try_emplace(key, waiting.size()).second) waiting.emplace_back();
                waiting[merged[key]].push_back({func, n});
            }
        std::map<FuncId, size_t> done;
        const auto is_ready = [&](const Step& step) {
            return std::ranges::all_of(step, [&](NestId id) { return schedule_[id].definition == done[id.func]; });
        };
        while (!waiting.empty()) {
            const auto step = std::ranges::find_if(waiting, is_ready);
            if (step == waiting.end())
                refuse(*made_by_[funcs.back()], "these merges would run a func's definitions out of order",
                       "merge earlier definitions with earlier ones, and later with later");
            for (const NestId id : *step) done[id.func] = schedule_[id].definition + 1;
            schedule_.of[funcs.back()].steps.push_back(std::move(*step));
            waiting.erase(step);
        }
    }

    const Pipeline& pipeline_; ///< its calls, unlike the schedule's, include those that regions count but no code makes
    Schedule& schedule_;
    Diagnostics& diagnostics_;
    std::map<Site, std::vector<Site>> sharers_;
    std::map<FuncId, FuncId> leaders_;
    std::map<FuncId, std::vector<FuncId>> groups_; ///< by leader
    std::map<FuncId, const Directive*> made_by_;
    std::set<FuncId> ordered_;
    std::vector<FuncId> callers_;
};

void note_gpu_loops(std::span<const Loop> loops, Contents& contents) {
    for (const Loop& loop : loops) {
        contents.holds_threads |= loop.kind == LoopKind::Thread;
        contents.holds_lanes |= loop.is_lane;
    }
}

} // namespace

bool merge_nests(const Pipeline& pipeline, Schedule& schedule, std::span<const Directive* const> merges,
                 Diagnostics& diagnostics) {
    try {
        Merger merger(pipeline, schedule, diagnostics);
        for (const Directive* directive : merges) merger.merge(*directive);
        merger.finish();
        return true;
    } catch (const Refused&) {
        return false;
    }
}

bool check_merged_places(const Schedule& schedule, std::span<const Directive* const> merges,
                         std::span<const std::set<Path>> paths, Diagnostics& diagnostics) {
    for (const Directive* directive : merges) {
        const auto [a, b] = std::pair(directive->subject.func, directive->funcs[0].func);
        if (paths[a] == paths[b]) continue;
        diagnostics
            .error("compute-with", directive->origin,
                   fmt::format("`{}` and `{}` are computed in different places, so their loops cannot be merged",
                               schedule.funcs[a].path, schedule.funcs[b].path))
            .fix("give both compute_root(), or the same compute_at in a definition that uses both");
        return false;
    }
    return true;
}

void share_contents(Schedule& schedule) {
    const auto for_each_loop = [&](const auto& action) {
        for (FuncSchedule& func : schedule.of)
            for (Nest& nest : func.nests)
                for (size_t p = 0; p < nest.loops.size(); ++p)
                    action(nest, p, schedule.loop_at(nest.loops[p].site).contents);
    };
    for_each_loop([&](const Nest& nest, size_t position, Contents& contents) {
        contents.is_over |= nest.axes[nest.loops[position].axis].is_over;
        for (const FuncId func : contents.inside)
            for (const Nest& inner : schedule.of[func].nests) note_gpu_loops(inner.loops, contents);
        // What one sharer does with its own threads, the loop must leave room for in all.
        if (contents.sharers > 1) note_gpu_loops(std::span(nest.loops).subspan(position + 1), contents);
    });
    for_each_loop([](Nest& nest, size_t position, const Contents& contents) {
        if (contents.sharers > 1) nest.loops[position].contents = Contents(contents);
    });
}

} // namespace hlsc
