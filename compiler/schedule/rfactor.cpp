// The update's body stays as it was written. Its `over` loops become ReplacedLoops, which follow from counters: one for
// each loop that the directives had made of them.
#include "schedule/rfactor.hpp"

#include "arith/algebra.hpp"
#include "arith/prover.hpp"
#include "schedule/dependence.hpp"
#include "schedule/reduction.hpp"
#include "schedule/wrappers.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace hlsc {
namespace {

/// A constant factor up to this gives the partial func a constant extent, even where the loop is shorter.
constexpr int64_t longest_fixed_extent = 1024;

/// Counts an axis's iterations from 0.
struct Counter {
    Expr variable, count;

    Range range() const { return {count->graph->index(0), count}; }
};

class Factoring {
public:
    Factoring(Extended& extended, const Directive& directive, Nest nest, size_t position, const Target& target)
        : extended_(extended), graph_(*extended.pipeline.graph), variables_(*extended.bounds.variables),
          directive_(directive), id_(directive.subject.func), func_(extended.pipeline.funcs[id_]),
          update_(func_.definitions[nest.definition]), nest_(std::move(nest)), axis_(nest_.loops[position].axis),
          lanes_(target.lanes(*std::ranges::min_element(func_.types, {}, &Type::bytes))) {}

    void run(const Reduction& reduction) {
        const FuncId partial_id = directive_.result.func;
        const std::vector<ReplacedLoop> replaced = count_steps();
        Func& partial = extended_.pipeline.funcs[partial_id];
        partial = {partial.path, directive_.origin, func_.dimensions, func_.variables, func_.types, {}, func_.approx};
        const Expr u = counters_[axis_].variable;
        partial.dimensions.push_back(directive_.loops[1].name);
        partial.variables.push_back(u);
        variables_.set_limits(u, u->limits);
        partial.definitions = {{directive_.origin, partial.variables, reduction.identities(graph_, func_.types)},
                               partial_update(replaced)};

        const Expr r = graph_.variable(nest_.axes[axis_].name, types::index, u->limits);
        std::vector<Expr> point = func_.variables;
        point.push_back(r);
        const Definition merge{update_.origin,
                               func_.variables,
                               reduction.merge(elements_at(graph_, func_, id_, func_.variables),
                                               elements_at(graph_, partial, partial_id, point)),
                               {{nest_.axes[axis_].name, r, counters_[axis_].range()}}};
        const std::vector<LoopVariable> old_roots = loops_of(func_, update_);
        extended_.factored[{partial_id, 1}] = carry_over(old_roots, partial, 1, u);
        const size_t index = nest_.definition;
        func_.definitions[index] = merge;
        extended_.factored[{id_, index}] = carry_over(old_roots, func_, index, r);
    }

private:
    void add_counter(AxisId axis, Expr count) {
        const int64_t most = std::max<int64_t>(Prover().upper_bound(count), 1);
        counters_[axis] = {
            graph_.variable(nest_.axes[axis].name, types::index, {0, most == INT64_MAX ? most : most - 1}), count};
    }

    /// Gives each axis of the `over` loops a counter, and returns how the earlier ones follow from the later.
    std::vector<ReplacedLoop> count_steps() {
        std::vector<ReplacedLoop> replaced;
        for (AxisId root = 0; root < update_.over.size(); ++root) {
            const OverLoop& loop = update_.over[root];
            const Interval range = variables_.interval_of(loop.range);
            const auto alignment = nest_.alignments.find(root);
            const Expr start = alignment == nest_.alignments.end()
                                   ? range.min
                                   : alignment->second.start_of(range, loop.range.reversed);
            add_counter(root, max(range.max - start + 1, 0));
            const Expr step = start + counters_[root].variable;
            replaced.push_back({loop.variable, loop.range, loop.range.reversed ? range.min + range.max - step : step});
        }
        for (const Reshape& reshape : nest_.reshapes)
            if (nest_.axes[reshape.whole].is_over) follow(reshape, replaced);
        std::ranges::reverse(replaced);
        return replaced;
    }

    void follow(const Reshape& reshape, std::vector<ReplacedLoop>& replaced) {
        const auto replace = [&](AxisId axis, Expr value) {
            replaced.push_back({counters_[axis].variable, counters_[axis].range(), value});
        };
        if (reshape.is_fuse) {
            const Expr row = counters_[reshape.inner].count;
            add_counter(reshape.whole, row * counters_[reshape.outer].count);
            replace(reshape.inner, counters_[reshape.whole].variable % row);
            replace(reshape.outer, counters_[reshape.whole].variable / row);
            return;
        }
        const Expr count = counters_[reshape.whole].count;
        Expr factor = reshape.factor ? reshape.factor : graph_.index(lanes_);
        if (count->op == Op::Const || factor->op != Op::Const || factor->payload > longest_fixed_extent)
            factor = min(factor, max(count, 1));
        add_counter(reshape.inner, factor);
        add_counter(reshape.outer, (count + factor - 1) / factor);
        replace(reshape.whole, counters_[reshape.outer].variable * factor + counters_[reshape.inner].variable);
    }

    Definition partial_update(std::vector<ReplacedLoop> replaced) {
        Definition update = update_;
        const Expr u = counters_[axis_].variable;
        replace_calls(extended_.pipeline, update, [&](Expr call) {
            if (Callee::of(call).func != id_) return Expr();
            std::vector<Expr> point(call->args.begin(), call->args.end());
            point.push_back(u);
            return graph_.make(Op::Call, call->type, point,
                               Callee{directive_.result.func, Callee::of(call).element}.payload());
        });
        update.coordinates.push_back(u);
        update.over.clear();
        for (const Loop& loop : std::views::reverse(nest_.loops))
            if (nest_.axes[loop.axis].is_over && loop.axis != axis_)
                update.over.push_back(
                    {nest_.name_of(loop), counters_[loop.axis].variable, counters_[loop.axis].range()});
        update.replaced.insert(update.replaced.begin(), replaced.begin(), replaced.end());
        return update;
    }

    /// The nest of a new definition, with the loops that it has left of the old one. `factored` is its variable for
    /// `r`.
    Nest carry_over(std::span<const LoopVariable> old_roots, const Func& func, size_t definition, Expr factored) {
        Nest nest = plain_nest(func, definition, graph_);
        const std::vector<LoopVariable> roots = loops_of(func, func.definitions[definition]);
        std::map<AxisId, AxisId> axes;
        for (AxisId old = 0; old < nest_.axes.size(); ++old) {
            const Expr variable = old == axis_              ? factored
                                  : nest_.axes[old].is_over ? counters_[old].variable
                                  : old < old_roots.size()  ? old_roots[old].variable
                                                            : Expr();
            const auto root = std::ranges::find(roots, variable, &LoopVariable::variable);
            if (root != roots.end()) {
                nest.axes[axes[old] = root - roots.begin()].extent = nest_.axes[old].extent;
            } else if (!variable) {
                Axis axis{nest_.axes[old].name, {}, false, nest_.axes[old].extent};
                for (const size_t old_root : nest_.axes[old].roots) axis.roots.insert(axes.at(old_root));
                axes[old] = nest.axes.size();
                nest.axes.push_back(std::move(axis));
            }
        }
        for (const auto& [is_fuse, whole, outer, inner, factor] : nest_.reshapes)
            if (!nest_.axes[whole].is_over)
                nest.reshapes.push_back({is_fuse, axes[whole], axes[outer], axes[inner], factor});
        for (const auto& [root, alignment] : nest_.alignments)
            if (!nest_.axes[root].is_over) nest.alignments[axes.at(root)] = alignment;
        carry_loops(axes, &func == &func_, nest);
        return nest;
    }

    void carry_loops(const std::map<AxisId, AxisId>& axes, bool is_merge, Nest& nest) const {
        // What is left are the variables that only the merge loops over.
        for (const auto& [old, axis] : axes)
            std::erase_if(nest.loops, [&](const Loop& loop) { return loop.axis == axis; });
        for (const Loop& added : nest.loops)
            if (nest_.position_of(nest.name_of(added))) nest.axes[added.axis].name += "_";
        for (Loop loop : nest_.loops) {
            if (!axes.contains(loop.axis)) continue;
            if (is_merge && loop.axis == axis_) loop = {loop.axis};
            if (is_merge) loop.prefetches.clear();
            loop.axis = axes.at(loop.axis);
            nest.loops.push_back(std::move(loop));
        }
        nest.single_thread = nest_.single_thread;
        nest.host = nest_.host;
        nest.atomic = nest_.atomic;
        nest.reordered_at = directive_.origin;
    }

    Extended& extended_;
    Graph& graph_;
    Variables& variables_;
    const Directive& directive_;
    FuncId id_;
    Func& func_;
    Definition update_;
    Nest nest_;
    AxisId axis_; ///< of `r`
    int64_t lanes_;
    std::map<AxisId, Counter> counters_;
};

class RfactorCheck {
public:
    RfactorCheck(const Func& func, const Directive& directive, Diagnostics& diagnostics)
        : func_(func), directive_(directive), diagnostics_(diagnostics),
          update_(func.definitions[directive.subject.definition()]),
          name_(definition_name(func, directive.subject.definition())) {}

    bool is_reduction(const Reduction& reduction) {
        if (!directive_.subject.update)
            return refuse(fmt::format("rfactor applies to an update, but this is the first definition of `{}`", name_),
                          fmt::format("write {}.update().rfactor(...)", name_));
        if (reduction.merges.empty())
            return refuse(
                fmt::format("`{}` is not an associative reduction, so partial results cannot be merged", name_),
                "rfactor takes an update that combines the old value with + - * & | ^ min max, or an argmin");
        return reduction.associates ||
               refuse(fmt::format("this regroups the float reduction in `{}`, which would change its rounding", name_),
                      how_to_approximate(func_));
    }

    bool has_loop_to_factor(const Nest& nest, size_t position, const Reduction& reduction) {
        const auto& [r, u] = std::tie(directive_.loops[0].name, directive_.loops[1].name);
        std::vector<std::string> over;
        for (const Loop& loop : nest.loops)
            if (nest.axes[loop.axis].is_over) over.push_back(nest.written_name_of(loop));
        if (!nest.axes[nest.loops[position].axis].is_over)
            return refuse(fmt::format("`{}` is one of the func's own variables, and needs no rfactor", r),
                          over.empty() ? "remove the directive"
                                       : fmt::format("name an over loop: {}", fmt::join(over, ", ")));
        for (const Axis& axis : nest.axes)
            if (axis.is_over && *axis.roots.rbegin() >= update_.over.size())
                return refuse(fmt::format("`{}` fuses an over loop with one of the func's own variables", axis.name),
                              "fuse them after the rfactor");
        if ((u != r && nest.position_of(u)) || std::ranges::count(func_.dimensions, u) > 0)
            return refuse(fmt::format("`{}` already has a loop or dimension `{}`", name_, u),
                          "give the new dimension another name");
        if (reduction.commutes) return true;
        std::vector<AxisId> written(update_.over.size());
        for (AxisId root = 0; root < written.size(); ++root) written[root] = root;
        if (!keeps_order(nest, written))
            return refuse(fmt::format("the result of `{}` depends on the order of its steps, which was changed", name_),
                          "keep its over loops in order");
        const auto is_over = [&](const Loop& loop) { return nest.axes[loop.axis].is_over; };
        return std::ranges::none_of(std::span(nest.loops).first(position), is_over) ||
               refuse(fmt::format("`{}` keeps the first best point, so only its outermost over loop can be factored",
                                  name_),
                      fmt::format("write rfactor({}, {})", over[0], u));
    }

    bool refuse(std::string message, std::string fix) {
        diagnostics_.error("rfactor", directive_.origin, std::move(message))
            .note(update_.origin.span, "the definition is here")
            .fix(std::move(fix));
        return false;
    }

private:
    const Func& func_;
    const Directive& directive_;
    Diagnostics& diagnostics_;
    const Definition& update_;
    std::string name_;
};

} // namespace

bool rfactor(Extended& extended, const Directive& directive, std::span<const Directive* const> earlier,
             const Target& target, Diagnostics& diagnostics) {
    const FuncId id = directive.subject.func;
    const Func& func = extended.pipeline.funcs[id];
    const size_t index = directive.subject.definition();
    const Reduction reduction = reduction_in(func, id, func.definitions[index]);
    RfactorCheck check(func, directive, diagnostics);
    if (!check.is_reduction(reduction)) return false;

    std::vector<Nest> nests =
        apply_loop_directives(func, extended.first_nest(id, index), earlier, *extended.bounds.variables, diagnostics);
    if (nests.size() > 1)
        return check.refuse("rfactor changes the update for every call, so it cannot follow specialize",
                            "write the rfactor first, then specialize the merge or the partial func");
    const auto position =
        nests.empty() ? std::nullopt : find_loop(func, nests[0], directive, directive.loops[0], diagnostics);
    if (!position || !check.has_loop_to_factor(nests[0], *position, reduction)) return false;
    Factoring(extended, directive, std::move(nests[0]), *position, target).run(reduction);
    return true;
}

} // namespace hlsc
