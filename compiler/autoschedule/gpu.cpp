// The plan as directives for a GPU. Each definition of a root is a kernel, whose blocks keep its members in shared
// memory.
#include "autoschedule/script.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>

namespace hlsc::autoschedule {
namespace {

constexpr double least_shared_steps = 4096;

class KernelWriter {
public:
    KernelWriter(Plan& plan, const Problem& problem, Script& script)
        : plan_(plan), problem_(problem), script_(script) {}

    void write(const Stored& stored) {
        if (stored.is_moved_to_root()) script_.add({stored.func}, ComputeRoot);
        if (stored.host != nullptr)
            script_.place(stored.func, ComputeAt, stored.host->root().subject, stored.host->root().pure[0].name);
        for (size_t k = 0; k < stored.sweeps.size() && stored.has_our_loops(); ++k) {
            const Sweep& sweep = stored.sweeps[k];
            if (!problem_.algorithm.first_nest(stored.func, k).is_plain()) continue;
            std::set<FuncId> seen;
            if (stored.host != nullptr)
                unroll_channels(sweep, names_of(sweep.pure));
            else if (reaches_extern(problem_.func(stored.func).definitions[k], seen))
                script_.add(sweep.subject, Host);
            else if (!sweep.pure.empty())
                write_tiles(stored.groups[k]);
            else if (!write_atomic(sweep))
                script_.add(sweep.subject, GpuSingleThread);
        }
    }

private:
    using enum DirectiveKind;

    /// Itself, or through funcs that are computed inside it.
    bool reaches_extern(const Definition& definition, std::set<FuncId>& seen) const {
        const auto is_inside = [&](FuncId id) {
            const auto stored = std::ranges::find(plan_.stored, id, &Stored::func);
            return stored == plan_.stored.end() || stored->host != nullptr ||
                   (stored->freedom == Freedom::None && !problem_.freedoms.is_at_root(id));
        };
        return calls_extern(definition) || std::ranges::any_of(callees_of(definition), [&](FuncId callee) {
                   return seen.insert(callee).second && is_inside(callee) &&
                          std::ranges::any_of(problem_.func(callee).definitions,
                                              [&](const Definition& inner) { return reaches_extern(inner, seen); });
               });
    }

    void unroll_channels(const Sweep& sweep, const Names& pure) {
        const Names channels = sweep.channels ? Names{sweep.channels->name} : Names();
        script_.reorder(sweep.subject, joined({channels, names_of(sweep.over), pure}), plain_order(sweep));
        if (sweep.channels) script_.add(sweep.subject, Unroll, channels, {sweep.channels->usual});
    }

    void write_tiles(const Group& group) {
        const Sweep& sweep = group.root();
        const Shape shape = chosen_shape(group, problem_);
        const std::optional<size_t> row = group.row();
        Names tiled, threads, rest;
        for (size_t i = 0; i < sweep.pure.size(); ++i)
            (i == 0 || i == row ? tiled : rest).push_back(sweep.pure[i].name);
        for (const std::string& loop : tiled) threads.push_back(script_.fresh(sweep.subject.func, loop + "i"));
        unroll_channels(sweep, joined({tiled, rest}));
        script_.add(sweep.subject, GpuTile, joined({tiled, threads}),
                    row ? std::vector{shape.width, shape.height} : std::vector{shape.width});
        for (size_t i = 1; i < rest.size(); ++i) script_.add(sweep.subject, Fuse, {rest[0], rest[i], rest[0]});
        if (!rest.empty()) script_.add(sweep.subject, GpuBlocks, {rest[0]});
        explain_members(group, shape, problem_, plan_);
    }

    /// Threads take the steps of a histogram or a total, in any order.
    bool write_atomic(const Sweep& sweep) {
        const FuncRef update = sweep.subject;
        const Func& func = problem_.func(update.func);
        if (!problem_.is_ambitious || sweep.steps() < least_shared_steps || sweep.channels) return false;
        const Reduction reduction = reduction_in(func, update.func, func.definitions[update.definition()]);
        if (!reduction.commutes || reduction.key) return false;
        const std::string& x = sweep.over[0].name;
        script_.add(update, Atomic);
        script_.add(update, GpuTile, {x, script_.fresh(update.func, x + "i")}, {256});
        for (size_t i = 2; i < sweep.over.size(); ++i)
            script_.add(update, Fuse, {sweep.over[1].name, sweep.over[i].name, sweep.over[1].name});
        if (sweep.over.size() > 1) script_.add(update, GpuBlocks, {sweep.over[1].name});
        return true;
    }

    Plan& plan_;
    const Problem& problem_;
    Script& script_;
};

} // namespace

void write_for_gpu(Plan& plan, const Problem& problem, Script& script) {
    KernelWriter writer(plan, problem, script);
    for (const Stored& stored : plan.stored) writer.write(stored);
}

} // namespace hlsc::autoschedule
