#include "autoschedule/sweeps.hpp"

#include "arith/algebra.hpp"
#include "arith/convert.hpp"
#include "arith/prover.hpp"

#include <algorithm>

namespace hlsc::autoschedule {
namespace {

/// More points of one func than this are not told apart. It is then stored if it can be.
constexpr size_t most_sites = 256;
constexpr double slow_operation = 10, extern_call = 400, least_product_steps = 16, least_shared_steps = 4096;

/// Stands for a loop. Its limits let sums of coordinates take their canonical form, so that equal reads are one node.
Expr stand_in(Graph& graph, const std::string& name) { return graph.variable(name, types::index, {0, 1 << 20}); }

double iterations_of(std::span<const SweepLoop> loops) {
    double product = 1;
    for (const SweepLoop& loop : loops) product *= static_cast<double>(loop.usual);
    return product;
}

Expr with_canonical_coordinates(Expr call) {
    std::vector<Expr> coordinates;
    for (const Expr e : call->args) coordinates.push_back(e->type.is_index() ? e : to_i32(to_index(e)));
    return call->graph->make(Op::Call, call->type, coordinates, call->payload);
}

/// `x`, if `e` picks by `x % 2` between two values that are worth not computing both.
Expr parity_in(Expr e) {
    constexpr uint32_t least_depth = 6;
    if ((e->op != Op::Select && e->op != Op::Choose && e->op != Op::Pick) || e[0]->reads || e->args.size() != 3)
        return {};
    const Expr test = e[0]->op == Op::Eq || e[0]->op == Op::Ne ? e[0][0] : e[0];
    const bool is_parity =
        (test->op == Op::Mod && is_constant(test[1], 2)) || (test->op == Op::And && is_constant(test[1], 1));
    return is_parity && e[1]->reads && e[2]->reads && e->depth >= least_depth ? test[0] : Expr();
}

/// Whether the points along `variable` share work or pick their own, here or in the pure funcs that are called.
bool shares_work(const Problem& problem, FuncId id, const Definition& definition, Expr variable, int depth = 4) {
    bool shares = false;
    visit(definition.values, [&](Expr e) {
        shares |= (e->op == Op::Pick || e->op == Op::Eq) && !e[0]->reads && depends_on(e[0], variable);
        if (e->op != Op::Call || shares || Callee::of(e).func == id) return !shares;
        const Func& callee = problem.func(Callee::of(e).func);
        shares = !e->args.empty() && !depends_on(e, variable);
        for (size_t d = 0; d < callee.rank() && depth > 0 && callee.definitions.size() == 1 && !shares; ++d)
            shares = e[d] == variable &&
                     shares_work(problem, Callee::of(e).func, callee.definitions[0], callee.variables[d], depth - 1);
        shares |= std::ranges::any_of(e->args, [&](Expr c) { return c->reads && !depends_on(c, variable); });
        return false;
    });
    return shares;
}

/// Whether a tile's reads make a box no larger than they are, of a func that can be stored.
bool has_fixed_panels(const Problem& problem, Expr call) {
    bool is_fixed = problem.can_be_stored(Callee::of(call).func);
    visit(call->args, [&](Expr e) {
        const bool is_sum =
            e->op == Op::Add || e->op == Op::Sub ||
            (e->op == Op::Sum && std::ranges::all_of(e->coefficients, [](int64_t c) { return std::abs(c) == 1; }));
        return is_fixed &= e->args.empty()
                               ? !e->reads
                               : is_sum || (e->op == Op::Cast && e->type.bytes() >= 4 && !e->type.is_float());
    });
    return is_fixed;
}

std::optional<Product> product_in(const Problem& problem, const Sweep& sweep) {
    const Func& func = problem.func(sweep.subject.func);
    if (!problem.is_ambitious || !is_pointwise(func) || func.types.size() > 1 || sweep.channels ||
        sweep.pure.size() < 2 || sweep.steps() < least_product_steps || sweep.pure[0].usual < turned_side)
        return std::nullopt;
    const Definition& update = func.definitions[sweep.subject.definition()];
    std::vector<Expr> calls = accesses_in(update.values);
    std::erase_if(calls, [&](Expr call) { return Callee::of(call).func == sweep.subject.func; });
    for (size_t i = 1; i < sweep.pure.size() && calls.size() == 2 && !update.where; ++i) {
        const Expr along = func.variables[0], across = func.variables[sweep.pure[i].dimension];
        for (const auto& [row, column] : {std::pair(calls[0], calls[1]), std::pair(calls[1], calls[0])}) {
            if (!depends_on(row, along) || depends_on(row, across) || depends_on(column, along) ||
                !depends_on(column, across))
                continue;
            const FuncId source = Callee::of(row).func;
            const auto d = static_cast<size_t>(std::ranges::find(row->args, along) - row->args.begin());
            const bool packs =
                source != Callee::of(column).func && d < row->args.size() && problem.can_be_stored(source);
            if (problem.on_gpu() && (!packs || !has_fixed_panels(problem, row) || !has_fixed_panels(problem, column) ||
                                     sweep.over[0].usual < steps_in_block))
                return std::nullopt;
            return Product{row, column, i, packs ? std::optional(source) : std::nullopt, d};
        }
    }
    return std::nullopt;
}

} // namespace

Expr step_of(const OverLoop& loop) {
    return to_index(loop.variable->graph->make(Op::Cast, types::u16, {loop.variable}));
}

Expr like(Expr variable, Expr value) {
    if (variable->type == value->type) return value;
    return variable->type.is_index() ? to_index(value) : to_i32(value);
}

bool is_pointwise(const Func& func) {
    return std::ranges::all_of(func.definitions, [&](const Definition& d) { return d.coordinates == func.variables; });
}

bool has_product(std::span<const Sweep> sweeps) {
    return std::ranges::any_of(sweeps, [](const Sweep& sweep) { return sweep.product.has_value(); });
}

Sweep::Sweep(const Problem& problem, FuncId id, size_t number)
    : subject{id, number == 0 ? std::nullopt : std::optional(number - 1)}, problem_(&problem) {
    const Func& func = problem.func(id);
    const Definition& definition = func.definitions[number];
    const std::vector<LoopVariable> loops = loops_of(func, definition);
    ExprMap bindings;
    for (const LoopVariable& loop : loops) {
        const Expr variable = stand_in(problem.graph(), loop.name);
        if (!loop.dimension || std::ranges::count(definition.over, loop.name, &OverLoop::name) > 0) {
            over.push_back({loop.name, loop.range != nullptr ? problem.sizes.steps(*loop.range) : 1});
            continue;
        }
        const size_t d = *loop.dimension;
        const int64_t longest = Prover().upper_bound(problem.algorithm.bounds.boxes[id].dims[d].extent());
        const bool has_company = loops.size() > definition.over.size() + 1;
        if (problem.is_ambitious && !channels && has_company && longest > 1 && longest <= short_loop &&
            (d == 0 || shares_work(problem, id, definition, loop.variable)))
            channels = {loop.name, longest, d, loop.variable};
        else
            pure.push_back({loop.name, problem.sizes.extents(id)[d], d, variable});
        bindings[loop.variable] = like(loop.variable, variable);
    }
    std::ranges::stable_partition(pure, [](const SweepLoop& loop) { return loop.usual > 1; });
    const bool scatters = std::ranges::any_of(definition.coordinates, [](Expr e) { return e->reads; });
    is_scalar =
        !problem.on_gpu() && (pure.empty() || scatters || (number > 0 && pure[0].dimension > row_dimension(id)));
    product = product_in(problem, *this);

    Expansion own;
    for (int64_t c = 0; c < (channels ? channels->usual : 1); ++c) {
        if (channels) bindings[channels->variable] = like(channels->variable, problem.graph().index(c));
        add_definition(id, definition, bindings, 1, own);
        for (const Type type : func.types) own.arithmetic += (problem.on_gpu() ? 4 : 5) * per_operation(type);
    }
    absorb(own);
}

double Sweep::points() const { return iterations_of(pure); }

double Sweep::steps() const { return iterations_of(over); }

double Sweep::per_operation(Type type) const {
    if (problem_->on_gpu()) return 1;
    return is_scalar ? 0.4 : 0.5 * std::max(type.bytes(), 2) / problem_->target.vector_bytes;
}

/// Arithmetic on coordinates alone is taken to be free.
void Sweep::add_definition(FuncId func, const Definition& definition, ExprMap bindings, double times,
                           Expansion& expansion) const {
    for (const OverLoop& loop : definition.over) {
        if (!bindings.contains(loop.variable)) bindings[loop.variable] = like(loop.variable, step_of(loop));
        times *= static_cast<double>(problem_->sizes.steps(loop.range));
        expansion.has_loop = true;
    }
    Rewriter here(std::move(bindings));
    ExprSet seen;
    const std::function<void(std::span<const Expr>, double)> add = [&](std::span<const Expr> roots, double repeats) {
        visit(roots, [&](Expr e) {
            if (e->args.empty() && e->op != Op::Call) return false;
            if (!seen.insert(e).second) return false;
            if (e->op == Op::Fold) {
                const Fold fold = Fold::of(e);
                add(fold.initial, repeats);
                add(fold.step, repeats * static_cast<double>(problem_->sizes.steps(fold.range)));
                expansion.has_loop = true;
                return false;
            }
            if (e->op == Op::Call && Callee::of(e).func != func) {
                double& count = expansion.reads[with_canonical_coordinates(here(e))];
                count = std::max(count, repeats);
            } else if (e->reads || e->type.is_float()) {
                if (const Expr tested = parity_in(e)) expansion.parities.push_back(here(tested));
                const bool divides = (e->op == Op::Div || e->op == Op::Mod) && e[1]->op != Op::Const;
                const double weight = e->op == Op::Extern            ? extern_call
                                      : divides || e->op == Op::Sqrt ? slow_operation
                                                                     : 1;
                expansion.arithmetic += repeats * weight * per_operation(e->type);
            }
            return true;
        });
    };
    std::vector<Expr> roots = definition.expressions();
    add(roots, times);
}

bool Sweep::is_narrow() const { return points() <= short_loop && steps() >= least_shared_steps; }

std::vector<FuncId> Sweep::undecided() const {
    std::vector<FuncId> funcs;
    for (const auto& [func, reads] : reads_) funcs.push_back(func);
    return funcs;
}

Reads Sweep::sites_of(FuncId func) const {
    Reads sites;
    for (const auto& [call, times] : reads_.at(func)) {
        double& most = sites[call->graph->make(Op::Call, types::boolean, call->args, Callee{func}.payload())];
        most = std::max(most, times);
    }
    return sites;
}

Expansion Sweep::expand(FuncId id) const {
    const Func& func = problem_->func(id);
    Expansion expansion;
    for (const auto& [site, times] : sites_of(id)) {
        ExprMap bindings;
        for (size_t d = 0; d < func.rank(); ++d) bindings[func.variables[d]] = like(func.variables[d], site[d]);
        for (const Definition& definition : func.definitions)
            add_definition(id, definition, bindings, times, expansion);
    }
    return expansion;
}

void Sweep::absorb(const Expansion& expansion) {
    cost += expansion.arithmetic;
    has_loop |= expansion.has_loop;
    period = std::max(period, period_in(expansion.reads));
    for (const auto& [call, times] : expansion.reads) {
        Reads& reads = reads_[Callee::of(call).func];
        if (reads.size() < most_sites) reads[call] = std::max(reads[call], times);
    }
    for (const Expr tested : expansion.parities)
        for (SweepLoop& loop : pure)
            loop.has_phases |= problem_->is_ambitious && base_of(like(loop.variable, tested)) == loop.variable;
}

void Sweep::inline_func(FuncId func, const Expansion& expansion) {
    reads_.erase(func);
    absorb(expansion);
}

void Sweep::load_func(FuncId func) {
    cost += cost_of_loading(func);
    for (const auto& [call, times] : reads_.at(func)) {
        const Pattern pattern = pattern_of(call, period);
        gathers |= pattern == Pattern::Gathered;
        for (size_t d = 0; pattern == Pattern::Reduced && reads_.at(func).size() == 1 && d < call->args.size(); ++d)
            if (depends_on(call[d], pure[0].variable)) reduced_rows[func] = d;
        if (pattern == Pattern::Turned && problem_->is_ambitious) {
            turned = loop_along_rows(call);
            read_by_columns.insert(func);
        }
        if (const auto dimension = period > 1 ? table_dimension(call, period) : std::nullopt) tables[func] = *dimension;
        if (pattern != Pattern::Uniform) loads[func] += times;
    }
    reads_.erase(func);
}

double Sweep::whole_cost() const {
    double total = cost;
    for (const auto& [func, reads] : reads_) total += cost_of(reads);
    return total;
}

} // namespace hlsc::autoschedule
