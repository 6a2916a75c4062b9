// The plan as directives for a GPU. Each definition of a root is a kernel, whose blocks keep its members in shared
// memory.
#include "autoschedule/script.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>

namespace hlsc::autoschedule {
namespace {

/// In instructions for one point. Copies of more would compete for registers.
constexpr double largest_unrolled = 128;

class KernelWriter {
public:
    KernelWriter(Plan& plan, const Problem& problem, Script& script)
        : plan_(plan), problem_(problem), script_(script) {}

    void write(const Stored& stored) {
        if (stored.is_moved_to_root()) script_.add({stored.func}, ComputeRoot);
        if (const Group* host = stored.host)
            script_.place(stored.func, ComputeAt, host->root().subject,
                          stored.member().level == Level::Point ? point_loops_.at(host) : host->root().pure[0].name);
        for (size_t k = 0; k < stored.sweeps.size() && stored.has_our_loops(); ++k) {
            const Sweep& sweep = stored.sweeps[k];
            if (!problem_.algorithm.first_nest(stored.func, k).is_plain()) continue;
            std::set<FuncId> seen;
            if (stored.host != nullptr)
                unroll_channels(sweep, names_of(sweep.pure));
            else if (reaches_extern(problem_.func(stored.func).definitions[k], seen))
                script_.add(sweep.subject, Host);
            else if (sweep.product)
                write_product(sweep, *sweep.product);
            else if (can_share_steps(sweep))
                write_atomic(sweep);
            else if (!sweep.pure.empty())
                write_tiles(stored.groups[k]);
            else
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
        unroll_channels(sweep, shape.depth == 0 ? joined({rest, tiled}) : joined({tiled, rest}));
        point_loops_[&group] = threads[0];
        if (shape.depth == 0) rest.clear();
        if (const int64_t rows = shape.width * shape.height / most_threads; rows > 1) {
            const std::string column = point_loops_[&group] = script_.fresh(sweep.subject.func, "row");
            script_.add(sweep.subject, Tile, joined({tiled, threads}), {shape.width, shape.height});
            script_.add(sweep.subject, Split, {threads[1], threads[1], column}, {rows});
            script_.add(sweep.subject, Reorder, {column, threads[0]});
            if (!sweep.has_loop && sweep.cost <= largest_unrolled) script_.add(sweep.subject, Unroll, {column});
            script_.add(sweep.subject, GpuThreads, threads);
            write_blocks(sweep.subject, tiled, rest);
        } else {
            script_.add(sweep.subject, GpuTile, joined({tiled, threads}),
                        row ? std::vector{shape.width, shape.height} : std::vector{shape.width});
            write_blocks(sweep.subject, {}, rest);
        }
        for (const FuncId func : group.worth_sharing(shape)) {
            if (!is_in_global_memory(func)) continue;
            const FuncId copy = script_.stage(func, sweep.subject, tiled[0], Memory::Shared);
            if (sweep.read_by_columns.contains(func)) script_.add({copy}, Skew);
        }
        explain_members(group, shape, problem_, plan_);
    }

    bool is_in_global_memory(FuncId func) const {
        const auto stored = std::ranges::find(plan_.stored, func, &Stored::func);
        return problem_.func(func).is_input() ||
               (stored != plan_.stored.end() && (stored->is_moved_to_root() || problem_.freedoms.is_at_root(func)));
    }

    /// A block streams panels of both operands through shared memory, and each thread keeps a tile of sums.
    void write_product(const Sweep& sweep, const Product& product) {
        const FuncRef update = sweep.subject;
        const auto fresh = [&](const std::string& name) { return script_.fresh(update.func, name); };
        const std::string x = sweep.pure[0].name, y = sweep.pure[product.across].name, k = sweep.over[0].name;
        const Names blocks{fresh(x + "o"), fresh(y + "o")}, tile{fresh(x + "i"), fresh(y + "i")};
        const int64_t width = sweep.pure[0].usual > 64 ? 128 : 64;
        Names steps = names_of(sweep.over), rest = names_of(sweep.pure);
        steps[0] = fresh(k + "o");
        std::erase_if(rest, [&](const std::string& loop) { return loop == x || loop == y; });

        script_.add(update, Tile, {x, y, blocks[0], blocks[1], x, y}, {width, 64});
        script_.add(update, Tile, {x, y, tile[0], tile[1]}, {4, width / 16});
        script_.add(update, Split, {k, steps[0], k}, {steps_in_block});
        script_.add(update, Reorder, joined({tile, {k, x, y}, steps, blocks, rest}));
        for (const std::string& loop : tile) script_.add(update, Unroll, {loop});
        script_.add(update, GpuThreads, {x, y});
        write_blocks(update, blocks, rest);
        script_.stage(update.func, update, blocks[0], Memory::Register);
        for (const Expr operand : {product.row, product.column})
            script_.stage(Callee::of(operand).func, update, steps[0], Memory::Shared);
        plan_.add_reason(update.func, "a tile of its sums stays in registers");
    }

    /// A grid has three dimensions, so the rest share one.
    void write_blocks(FuncRef subject, Names loops, const Names& rest) {
        for (size_t i = 1; i < rest.size(); ++i) script_.add(subject, Fuse, {rest[0], rest[i], rest[0]});
        if (!rest.empty()) loops.push_back(rest[0]);
        if (!loops.empty()) script_.add(subject, GpuBlocks, loops);
    }

    bool can_share_steps(const Sweep& sweep) const {
        if (!problem_.is_ambitious || !sweep.is_narrow()) return false;
        const Func& func = problem_.func(sweep.subject.func);
        const Reduction reduction =
            reduction_in(func, sweep.subject.func, func.definitions[sweep.subject.definition()]);
        return reduction.commutes && !reduction.key;
    }

    /// Threads take the steps of a histogram or a total, in any order.
    void write_atomic(const Sweep& sweep) {
        const FuncRef update = sweep.subject;
        Names rest = plain_order(sweep);
        const std::string x = std::ranges::find_if(sweep.over, [&](const SweepLoop& loop) {
                                  return loop.usual > short_loop || &loop == &sweep.over.back();
                              })->name;
        rest.erase(rest.begin(), std::ranges::find(rest, x) + 1);
        script_.add(update, Atomic);
        script_.add(update, GpuTile, {x, script_.fresh(update.func, x + "i")}, {most_threads});
        write_blocks(update, {}, rest);
    }

    Plan& plan_;
    const Problem& problem_;
    Script& script_;
    std::map<const Group*, std::string> point_loops_;
};

} // namespace

void write_for_gpu(Plan& plan, const Problem& problem, Script& script) {
    KernelWriter writer(plan, problem, script);
    for (const Stored& stored : plan.stored) writer.write(stored);
}

} // namespace hlsc::autoschedule
