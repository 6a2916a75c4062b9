// The plan as directives for the host. A root is cut into parallel tiles, and every sweep runs in vectors.
#include "autoschedule/script.hpp"

#include <algorithm>

namespace hlsc::autoschedule {
namespace {

/// In cycles for a vector. A step this cheap waits for the one before, unless several vectors are in flight.
constexpr double cheap_step = 24;

class SweepWriter {
public:
    SweepWriter(const Sweep& sweep, const Problem& problem, Script& script)
        : sweep_(sweep), problem_(problem), script_(script), order_(plain_order(sweep)) {}

    /// Where the members of a root are placed.
    std::string task, row;

    /// Takes this many steps along a dimension together, if it is a plain stencil.
    bool jam(size_t dimension, int64_t steps) {
        const bool is_plain = !sweep_.has_loop && !sweep_.channels && !turns() && !has_phases(0) &&
                              sweep_.over.empty() && !sweep_.is_scalar;
        for (size_t i = 1; i < sweep_.pure.size() && is_plain && steps > 1; ++i)
            if (sweep_.pure[i].dimension == dimension && !has_phases(i)) jammed_ = {i, steps};
        return jammed_.second > 1;
    }

    void write_serial() {
        if (sweep_.pure.empty()) return;
        align();
        write_nest({});
        stage_reduced_rows();
    }

    void write_tiled(const Shape& shape, const Group& group) {
        const SweepLoop& x = sweep_.pure[0];
        align();
        const Names tasks = cut_into_tasks(shape, group);
        write_nest(tasks);
        run_in_parallel(tasks.empty() ? Names{split_outer(x.name, fresh(x.name + "o"), x.usual)} : tasks);
        stage_reduced_rows();
    }

private:
    using enum DirectiveKind;

    std::string fresh(const std::string& name) const { return script_.fresh(sweep_.subject.func, name); }
    void add(DirectiveKind kind, const Names& loops, const std::vector<int64_t>& sizes = {}) {
        script_.add(sweep_.subject, kind, loops, sizes);
    }

    /// Both return the new loop.
    std::string split_outer(const std::string& loop, const std::string& outer, int64_t size) {
        add(Split, {loop, outer, loop}, {size});
        order_.insert(std::ranges::find(order_, loop) + 1, outer);
        return outer;
    }
    std::string split_inner(const std::string& loop, const std::string& inner, int64_t size) {
        add(Split, {loop, loop, inner}, {size});
        order_.insert(std::ranges::find(order_, loop), inner);
        return inner;
    }

    bool turns() const { return sweep_.turned && sweep_.over.empty() && !sweep_.is_scalar && !sweep_.channels; }
    bool has_phases(size_t i) const { return sweep_.pure[i].has_phases && !turns() && sweep_.over.empty() && i < 2; }
    bool has_blocks() const { return sweep_.period > 1 && !turns() && !has_phases(0); }

    void align() {
        for (size_t i = 0; i < sweep_.pure.size(); ++i)
            if (has_phases(i)) add(Align, {sweep_.pure[i].name}, {2});
        if (has_blocks()) add(Align, {sweep_.pure[0].name}, {sweep_.period});
    }

    /// Returns the loops over tiles.
    Names cut_into_tasks(const Shape& shape, const Group& group) {
        const std::string x = sweep_.pure[0].name;
        Names tasks;
        if (group.row()) row = sweep_.pure[*group.row()].name;
        if (shape.width > 0 && group.row() == 1 && std::ranges::find(order_, x)[1] == row) {
            tasks = {fresh(x + "o"), fresh(row + "o")};
            add(Tile, {x, row, tasks[0], tasks[1], x, row}, {shape.width, shape.height});
            order_.insert(std::ranges::find(order_, row) + 1, tasks.begin(), tasks.end());
        } else {
            if (shape.width > 0) tasks.push_back(split_outer(x, fresh(x + "o"), shape.width));
            if (!row.empty()) tasks.push_back(split_outer(row, fresh(row + "o"), shape.height));
        }
        for (size_t i = 1; i < sweep_.pure.size() && shape.depth > 0; ++i) {
            const std::string& name = sweep_.pure[i].name;
            if (name == row) continue;
            const bool is_layered = shape.depth > 1 && i == group.layer();
            tasks.push_back(is_layered ? split_outer(name, fresh(name + "o"), shape.depth) : name);
        }
        return tasks;
    }

    /// All the loops inside a task.
    void write_nest(const Names& tasks) {
        const std::string x = sweep_.pure[0].name;
        Names lanes, unrolled, middle{x}, steps = names_of(sweep_.over);
        for (size_t i = 0; i < sweep_.pure.size(); ++i) {
            const std::string& name = sweep_.pure[i].name;
            if (std::ranges::count(tasks, name) > 0) continue;
            if (turns() && (i == 0 || i == sweep_.turned))
                lanes.push_back(split_inner(name, fresh(name + "i"), turned_side));
            if (has_phases(i)) {
                unrolled.push_back(split_inner(name, fresh(name + "_phase"), 2));
                if (i > 0) middle.push_back(unrolled.back());
            }
            if (i > 0 && name != row) middle.push_back(name);
        }
        if (!row.empty()) middle.push_back(row);
        if (!sweep_.reduced_rows.empty()) {
            lanes = {split_inner(x, fresh(x + "i"), 2 * turned_side)};
            steps.insert(steps.begin() + 1, split_outer(steps[0], fresh(steps[0] + "o"), 2 * turned_side));
        }

        Names together;
        if (const auto [i, count] = jammed_; count > 1)
            unrolled.push_back(together.emplace_back(split_inner(sweep_.pure[i].name, fresh("row"), count)));

        const Names phase = has_phases(0) ? Names{unrolled[0]} : Names();
        const Names channels = sweep_.channels ? Names{sweep_.channels->name} : Names();
        script_.reorder(sweep_.subject, joined({lanes, together, channels, phase, steps, middle, tasks}), order_);
        if (sweep_.channels) add(Unroll, channels, {sweep_.channels->usual});
        for (const std::string& loop : unrolled) add(Unroll, {loop});
        for (const std::string& loop : lanes) add(Vectorize, {loop});
        if (lanes.empty() && !sweep_.is_scalar)
            add(Vectorize, {x}, has_blocks() ? std::vector{sweep_.period} : vector_width());
    }

    void stage_reduced_rows() {
        for (const auto& [func, dimension] : sweep_.reduced_rows)
            script_.store_along(script_.stage(func, sweep_.subject, fresh(sweep_.over[0].name + "o"), Memory::Stack),
                                func, dimension);
    }

    void run_in_parallel(const Names& loops) {
        task = loops.size() == 1 ? loops[0] : fresh("task");
        for (size_t i = 1; i < loops.size(); ++i) add(Fuse, {i == 1 ? loops[0] : task, loops[i], task});
        add(Parallel, {task});
        // A second copy of a whole tile would take long to compile, and save a few tests in each row.
        if (loops.size() > 1) script_.add(sweep_.subject, Partition, {task}).values = {problem_.graph().boolean(false)};
    }

    /// Empty for the natural one.
    std::vector<int64_t> vector_width() const {
        const Func& func = problem_.func(sweep_.subject.func);
        const int64_t natural = problem_.target.lanes(*std::ranges::min_element(func.types, {}, &Type::bytes));
        const int64_t floats = problem_.target.lanes(types::f32);
        const double step =
            sweep_.cost * static_cast<double>(floats) / std::max(sweep_.steps(), sweep_.over.empty() ? 8.0 : 1.0);
        int64_t width = natural;
        // Gathered values are weighed in floats, and wider vectors of those would not stay in registers.
        if (sweep_.gathers)
            width = std::min(natural, floats);
        else if (sweep_.has_loop && step < cheap_step && problem_.is_ambitious)
            width = std::max(natural, 4 * floats);
        const std::string question = "lanes " + definition_name(func, sweep_.subject.definition());
        const size_t answer = ask(problem_.choices, question, width > 2 ? 3 : 2, sweep_.points() * sweep_.cost);
        width = std::array{width, 2 * width, width / 2}[answer];
        return width == natural ? std::vector<int64_t>() : std::vector{width};
    }

    const Sweep& sweep_;
    const Problem& problem_;
    Script& script_;
    std::pair<size_t, int64_t> jammed_{0, 1};
    Names order_; ///< as it stands, innermost first
};

} // namespace

void write_for_cpu(Plan& plan, const Problem& problem, Script& script) {
    using enum DirectiveKind;
    struct Levels {
        std::string task, row;
        int64_t rows_at_once;
    };
    std::map<const Group*, Levels> levels;
    std::map<FuncId, size_t> tables;
    for (const Stored& stored : plan.stored) {
        if (const auto table = tables.find(stored.func); table != tables.end())
            script.store_along(stored.func, stored.func, table->second);
        for (const Sweep& sweep : stored.sweeps) tables.insert(sweep.tables.begin(), sweep.tables.end());
        if (stored.is_moved_to_root()) script.add({stored.func}, ComputeRoot);
        if (stored.host != nullptr) {
            const Level level = stored.member().level;
            const auto& [task, row, rows_at_once] = levels.at(stored.host);
            if (level == Level::Window) script.place(stored.func, StoreAt, stored.host->root().subject, task);
            script.place(stored.func, ComputeAt, stored.host->root().subject,
                         level == Level::Tile || row.empty() ? task : row);
        }
        for (size_t k = 0; k < stored.sweeps.size() && stored.has_our_loops(); ++k) {
            const Sweep& sweep = stored.sweeps[k];
            SweepWriter writer(sweep, problem, script);
            if (!problem.algorithm.first_nest(stored.func, k).is_plain()) continue;
            if (sweep.product) {
                write_product(sweep, stored.host == nullptr, problem, script);
                plan.add_reason(stored.func, "a tile of its sums stays in registers");
            } else if (stored.host != nullptr || stored.groups[k].is_small()) {
                if (stored.host != nullptr && stored.member().level != Level::Tile)
                    writer.jam(stored.member().row_dimension, levels.at(stored.host).rows_at_once);
                writer.write_serial();
            } else if (sweep.is_narrow() && write_partial_results(sweep, problem, script)) {
                plan.add_reason(stored.func, "tasks share its steps");
            } else if (!sweep.pure.empty()) {
                const Group& group = stored.groups[k];
                const Shape shape = chosen_shape(group, problem);
                const bool is_jammed =
                    group.row() && writer.jam(sweep.pure[*group.row()].dimension, shape.rows_at_once);
                writer.write_tiled(shape, group);
                levels[&group] = {writer.task, writer.row, is_jammed ? shape.rows_at_once : 1};
                explain_members(group, shape, problem, plan);
            }
        }
    }
}

} // namespace hlsc::autoschedule
