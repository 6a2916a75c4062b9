// Updates that need more than vectors and tiles to run well on the host.
#include "autoschedule/script.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>

namespace hlsc::autoschedule {
namespace {

constexpr int64_t rows_in_registers = 6, rows_in_task = 43 * rows_in_registers, columns_in_task = 512;
constexpr int64_t steps_in_panel = 384, planes_in_task = 8;
constexpr int64_t usual_parts = 32;

} // namespace

/// A task packs a panel of rows, and streams it through a tile of sums for each few columns.
void write_product(const Sweep& sweep, bool is_parallel, const Problem& problem, Script& script) {
    using enum DirectiveKind;
    const Product& product = *sweep.product;
    const FuncRef update = sweep.subject;
    const auto fresh = [&](const std::string& name) { return script.fresh(update.func, name); };
    const int64_t lanes = problem.target.lanes(problem.func(update.func).types[0]);
    // AVX2 has half as many registers.
    const int64_t vectors =
        std::clamp<int64_t>(sweep.pure[0].usual / lanes, 1, problem.target.vector_bytes == 32 ? 2 : 4);
    const std::string x = sweep.pure[0].name, y = sweep.pure[product.across].name, task = fresh("task");
    const Names tile{fresh(x + "i"), fresh(y + "i")};
    Names tasks, planes, panels;

    if (is_parallel) {
        tasks = {fresh(x + "o"), fresh(y + "o")};
        script.add(update, Tile, {x, y, tasks[0], tasks[1], x, y}, {columns_in_task, rows_in_task});
    }
    script.add(update, Tile, {x, y, tile[0], tile[1]}, {vectors * lanes, rows_in_registers});
    for (size_t i = 1; i < sweep.pure.size(); ++i) {
        if (i == product.across) continue;
        const std::string& name = sweep.pure[i].name;
        const bool shares_rows =
            planes.empty() && !depends_on(product.row, problem.func(update.func).variables[sweep.pure[i].dimension]);
        tasks.push_back(shares_rows ? fresh(name + "o") : name);
        if (!shares_rows) continue;
        script.add(update, Split, {name, tasks.back(), name}, {planes_in_task});
        planes = {name};
    }
    if (const SweepLoop& steps = sweep.over.back(); steps.usual > steps_in_panel) {
        panels = {fresh(steps.name + "o")};
        script.add(update, Split, {steps.name, panels[0], steps.name}, {steps_in_panel});
    }
    script.add(update, Reorder, joined({tile, names_of(sweep.over), {y}, planes, {x}, panels, tasks}));
    script.add(update, Vectorize, {tile[0]}, {lanes});
    for (const std::string& loop : tile) script.add(update, Unroll, {loop});
    if (is_parallel) {
        for (size_t i = 1; i < tasks.size(); ++i) script.add(update, Fuse, {i == 1 ? tasks[0] : task, tasks[i], task});
        script.add(update, Parallel, {task});
    }
    script.stage(update.func, update, y, Memory::Register);
    if (product.rows)
        script.store_along(script.stage(*product.rows, update, x, Memory::Heap), *product.rows, product.along);
}

/// Each task reduces some of the steps into a copy of the func, and the copies are then merged in order.
bool write_partial_results(const Sweep& sweep, const Problem& problem, Script& script) {
    using enum DirectiveKind;
    const FuncRef update = sweep.subject;
    const Func& func = problem.func(update.func);
    if (!problem.is_ambitious) return false;
    const Definition& definition = func.definitions[update.definition()];
    const Reduction reduction = reduction_in(func, update.func, definition);
    // Only steps that commute can be shared along an inner loop.
    const auto is_long = [](const SweepLoop& loop) { return loop.usual >= usual_parts; };
    const auto last_long = std::find_if(sweep.over.rbegin(), sweep.over.rend(), is_long);
    if (last_long == sweep.over.rend() || (last_long != sweep.over.rbegin() && !reduction.commutes)) return false;
    const SweepLoop& outer = *last_long;
    const bool is_worth_copies = sweep.steps() > 8 * usual_parts * problem.sizes.points(update.func);
    if (!reduction.associates || !is_worth_copies) return false;

    const std::string part = script.fresh(update.func, "part"), number = script.fresh(update.func, "number");
    script.add(update, Split, {outer.name, part, outer.name}, {outer.usual / usual_parts});
    const FuncId partial = script.rfactor(update, part, number);
    script.add({partial}, ComputeRoot);
    script.add({partial, 0}, Parallel, {number});
    if (reduction.commutes && !reduction.key && is_pointwise(func)) {
        script.add({partial, 0}, Atomic);
        script.add({partial, 0}, Vectorize, {sweep.over[0].name}, {problem.target.lanes(func.types[0])});
    }
    return true;
}

} // namespace hlsc::autoschedule
