#include "schedule/dependence.hpp"

#include "arith/algebra.hpp"
#include "arith/lattice.hpp"
#include "arith/rewrite.hpp"
#include "ir/print.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

using Coordinates = std::vector<Expr>;

class Update {
public:
    Update(FuncId id, const Definition& definition) : id_(id), definition_(definition) {
        accesses_.push_back(definition.coordinates);
        for (const Expr call : accesses_in(definition.expressions()))
            if (Callee::of(call).func == id)
                accesses_.insert(accesses_.begin(), {call->args.begin(), call->args.end()});
    }

    /// An access that may touch what another step writes, when the two differ in `over` loop `loop` and agree in the
    /// loops `fixed`. Null if there is provably none.
    const Coordinates* collision(size_t loop, const std::set<size_t>& fixed) const {
        ExprMap other_step;
        for (size_t i = 0; i < definition_.over.size(); ++i) {
            const Expr variable = definition_.over[i].variable;
            if (!fixed.contains(i))
                other_step[variable] = variable->graph->variable("other", types::index, variable->limits);
        }
        const Expr variable = definition_.over[loop].variable;
        const Expr distance = variable - other_step[variable];
        Rewriter in_other_step(other_step);
        for (const Coordinates& access : accesses_) {
            bool is_apart = false;
            for (size_t d = 0; d < access.size() && !is_apart; ++d) {
                const Expr written = definition_.coordinates[d];
                is_apart = !reads_func(written, id_) && !reads_func(access[d], id_) &&
                           is_never_zero(written - in_other_step(access[d]), variable, distance);
            }
            if (!is_apart) return &access;
        }
        return nullptr;
    }

private:
    /// Given that `distance`, which is `variable` less its value in the other step, is not zero.
    static bool is_never_zero(Expr difference, Expr variable, Expr distance) {
        std::unordered_map<Expr, Lattice> lattices;
        if (difference->limits.min > 0 || difference->limits.max < 0 || !lattice_of(difference, lattices).contains(0))
            return true;
        const std::vector<Term> terms = terms_of(difference);
        const auto term = std::ranges::find(terms, variable, &Term::atom);
        if (term == terms.end()) return false;
        // As with the digits of a number: the rest is too small to make up for one step, or comes in larger steps
        // than the whole loop makes.
        const Expr rest = difference - distance * term->coefficient;
        const int64_t step = std::abs(term->coefficient);
        if (rest->limits.within({1 - step, step - 1})) return true;
        const Lattice others = lattice_of(rest, lattices);
        return others.shift == 0 && (distance * step)->limits.max < others.stride;
    }

    FuncId id_;
    const Definition& definition_;
    std::vector<Coordinates> accesses_; ///< the reads, then the write
};

/// The `over` loops that have one value for the whole of the loop at `position`.
std::set<size_t> fixed_outside(const Nest& nest, size_t position, size_t over_count) {
    std::set<size_t> fixed;
    // Blocks and threads do not wait for each other between the iterations of a loop around them.
    if (nest.loops[position].kind == LoopKind::Block || nest.loops[position].kind == LoopKind::Thread) return fixed;
    for (size_t root = 0; root < over_count; ++root) fixed.insert(root);
    for (size_t i = 0; i < nest.loops.size(); ++i)
        if (i >= position || !nest.loops[i].runs_in_order())
            for (const size_t root : nest.axes[nest.loops[i].axis].roots) fixed.erase(root);
    return fixed;
}

std::string describe(const Func& func, const Coordinates& access) {
    const ExprPrinter printer([](Expr) { return "data"; });
    const bool is_short = std::ranges::all_of(access, [](Expr e) { return e->depth <= 4 && !e->reads; });
    return fmt::format("{}({})", func.path, is_short ? printer.print_list(access) : "...");
}

std::string describe_order(const Func& func, const Coordinates& used, const Coordinates& written) {
    if (used == written) return fmt::format("several may update the same {}", describe(func, used));
    return fmt::format("one may read {} after another writes {}", describe(func, used), describe(func, written));
}

bool report_race(const Func& func, const Definition& definition, const Nest& nest, const Loop& loop,
                 const Coordinates& access, const Reduction& reduction, Diagnostics& diagnostics) {
    const std::string message =
        access == definition.coordinates
            ? fmt::format("two iterations of `{}` may both update {}, so running them at once would race",
                          nest.written_name_of(loop), describe(func, access))
            : fmt::format(
                  "one iteration of `{}` may read {} where another writes {}, so running them at once would race",
                  nest.written_name_of(loop), describe(func, access), describe(func, definition.coordinates));
    diagnostics.error("race", loop.marked_at, message)
        .note(definition.origin.span, "the update is here")
        .fix(reduction.commutes ? "add atomic() to the update, or give each task or lane a partial result with rfactor"
             : reduction.associates
                 ? "leave this loop serial, or rfactor the outermost over loop and run its parts at once"
             : reduction.rounds
                 ? fmt::format("leave this loop serial, or {}, and use atomic() or rfactor", how_to_approximate(func))
                 : "leave this loop serial, since each step needs an earlier one's result");
    return false;
}

bool report_atomic(const Func& func, const Nest& nest, const Reduction& reduction, Diagnostics& diagnostics) {
    const std::string name = definition_name(func, nest.definition);
    const bool is_first = nest.definition == 0;
    diagnostics
        .error(
            "atomic", *nest.atomic,
            is_first ? fmt::format("atomic applies to an update, but this is the first definition of `{}`", name)
            : reduction.rounds
                ? fmt::format("atomic would reorder the float reduction in `{}`, which would change its rounding", name)
                : fmt::format("the steps of `{}` do not commute, so they cannot be atomic", name))
        .note(func.definitions[nest.definition].origin.span, "the definition is here")
        .fix(is_first           ? fmt::format("write {}.update().atomic()", name)
             : reduction.rounds ? how_to_approximate(func)
             : reduction.associates
                 ? "rfactor its outermost over loop instead"
                 : "atomic takes an update that combines the old value with one of + - * & | ^ min max");
    return false;
}

} // namespace

bool keeps_order(const Nest& nest, std::vector<AxisId> required) {
    for (const Reshape& reshape : nest.reshapes) {
        if (!reshape.is_fuse) {
            const auto whole = std::ranges::find(required, reshape.whole);
            if (whole == required.end()) continue;
            *whole = reshape.outer;
            required.insert(whole, reshape.inner);
            continue;
        }
        const auto inner = std::ranges::find(required, reshape.inner);
        const auto outer = std::ranges::find(required, reshape.outer);
        if (inner != required.end() && outer != required.end() && outer != inner + 1) return false;
        if (inner != required.end() || outer != required.end()) *std::min(inner, outer) = reshape.whole;
        std::erase(required, reshape.outer);
    }
    std::vector<AxisId> actual;
    for (const Loop& loop : std::views::reverse(nest.loops))
        if (std::ranges::find(required, loop.axis) != required.end()) actual.push_back(loop.axis);
    return actual == required;
}

bool keeps_result(const Func& func, FuncId id, Nest& nest, Diagnostics& diagnostics) {
    const size_t index = nest.definition;
    const Definition& definition = func.definitions[index];
    const size_t over_count = definition.over.size();
    if (over_count == 0 && !nest.atomic) return true;
    const Update update(id, definition);
    const Reduction reduction = reduction_in(func, id, definition);
    if (nest.atomic && !reduction.commutes) return report_atomic(func, nest, reduction, diagnostics);

    for (size_t position = 0; position < nest.loops.size(); ++position) {
        Loop& loop = nest.loops[position];
        for (const size_t root : nest.axes[loop.axis].roots) {
            if (loop.runs_in_order() || root >= over_count) continue;
            const Coordinates* access = update.collision(root, fixed_outside(nest, position, over_count));
            if (access != nullptr && !nest.atomic)
                return report_race(func, definition, nest, loop, *access, reduction, diagnostics);
            loop.collides |= access != nullptr;
        }
    }

    std::vector<AxisId> ordered;
    for (size_t root = 0; root < over_count && !reduction.commutes; ++root)
        if (update.collision(root, {}) != nullptr) ordered.push_back(root);
    if (keeps_order(nest, ordered)) return true;
    const std::string name = definition_name(func, index);
    if (reduction.rounds)
        diagnostics
            .error("float-order", nest.reordered_at,
                   fmt::format("this reorders the float reduction in `{}`, which would change its rounding", name))
            .note(definition.origin.span, "the reduction is here")
            .fix("keep its over loops in order, or " + how_to_approximate(func));
    else
        diagnostics
            .error("scan-order", nest.reordered_at,
                   fmt::format("this reorders the steps of `{}`, whose result depends on their order: {}", name,
                               describe_order(func, *update.collision(ordered[0], {}), definition.coordinates)))
            .note(definition.origin.span, "the update is here")
            .fix("keep its over loops in order; the func's own variables may move freely among them");
    return false;
}

} // namespace hlsc
