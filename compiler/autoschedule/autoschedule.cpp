// A func is inlined where that repeats little work, and otherwise gets a pass of its own over the whole region:
// vectorized and parallel on the CPU, and tiled on the GPU.
#include "autoschedule/autoschedule.hpp"

#include "arith/algebra.hpp"
#include "arith/prover.hpp"
#include "bounds/variables.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

/// An inlined func may take this many operations, times the number of calls to it beyond the first.
constexpr int64_t most_repeated_work = 12;
constexpr int64_t short_table = 32, largest_table = 1 << 16;
constexpr int64_t short_loop = 4;
constexpr int64_t least_parallel_points = 16384;
constexpr int64_t points_per_task = 8192;

struct PureLoop {
    std::string name;
    int64_t longest;
    int64_t usual; ///< by the estimates
};

/// The operations on data in a func's value, with each call as one. Arithmetic on coordinates is taken to be free.
int64_t work_in(const Definition& definition) {
    int64_t work = 0;
    visit(definition.values, [&](Expr e) {
        if (e->op == Op::Fold) work += most_repeated_work;
        if (!e->args.empty() && e->op != Op::Cast && (e->reads || e->type.is_float())) ++work;
        return e->op != Op::Call;
    });
    return work;
}

/// The parameters' usual values. An output with no estimate has its default region.
ExprMap estimates_of(const Program& program) {
    ExprMap values;
    Graph& graph = *program.pipeline.graph;
    for (const Parameter& parameter : program.pipeline.parameters) {
        const std::span<const Expr> given = program.estimate_of(parameter);
        if (const Expr value = given.empty() ? parameter.default_value : given[0]; value && !parameter.is_buffer())
            values[parameter.value] = value;
        for (size_t d = 0; d < parameter.dimensions.size(); ++d) {
            const Dimension& dimension = parameter.dimensions[d];
            if (given.empty() && !dimension.default_range) continue;
            Rewriter known(values);
            const Range range =
                given.empty() ? *dimension.default_range : Range{graph.integer(types::i32, 0), given[d]};
            const auto first = as_integer(known(range.min)), end = as_integer(known(range.end));
            if (!first || !end) continue;
            const int64_t last = *end - (range.inclusive ? 0 : 1);
            values[dimension.min] = graph.integer(types::i32, *first);
            values[dimension.extent] = graph.integer(types::i32, last - *first + 1);
            values[dimension.max] = graph.integer(types::i32, last);
        }
    }
    return values;
}

class AutoScheduler {
public:
    AutoScheduler(const Program& program, const Extended& algorithm, const Target& target)
        : algorithm_(algorithm), pipeline_(algorithm.pipeline), bounds_(algorithm.bounds), target_(target),
          is_automatic_(program.schedule.automatic), written_(program.schedule.directives), directives_(written_),
          estimated_(estimates_of(program)), calls_(pipeline_.funcs.size()) {}

    std::vector<Directive> run(Diagnostics& diagnostics) {
        const std::vector<FuncId> order = pipeline_.producers_first();
        for (const FuncId id : order) find_ties(id);
        for (const FuncId id : order) find_sampling(id);
        for (const FuncId id : std::views::reverse(order)) {
            const Func& func = pipeline_.funcs[id];

            if (func.is_input()) continue;
            const bool is_inlined = schedule(id);
            for (const Definition& definition : func.definitions)
                for (const Expr call : accesses_in(definition.expressions()))
                    count_call(call, id, definition, is_inlined ? calls_[id] : 1);
        }
        // Which funcs reach an extern is known only once all are placed.
        for (const FuncId id : std::views::reverse(order)) {
            if (moved_to_root_.contains(id)) add({id}, DirectiveKind::ComputeRoot);
            if (with_loops_.contains(id)) schedule_definitions(id);
        }
        for (const Directive& directive : written_)
            if (directive.kind == DirectiveKind::Auto) warn_if_idle(directive, diagnostics);
        std::erase_if(directives_, [](const Directive& directive) { return directive.kind == DirectiveKind::Auto; });

        return std::move(directives_);
    }

private:
    /// Notes a func that reads at float coordinates, itself or through pure funcs.
    void find_sampling(FuncId id) {
        const Func& func = pipeline_.funcs[id];
        if (func.definitions.size() != 1) return;
        for (const Expr call : accesses_in(func.definitions[0].values)) {
            if (samplers_.contains(Callee::of(call).func)) samplers_.insert(id);
            visit(call->args, [&](Expr e) {
                if (e->op == Op::Floor) samplers_.insert(id);
                return e->op != Op::Call;
            });
        }
    }

    /// Whether its last dimension is short, and unrolled innermost so that its points share coordinates and weights.
    bool shares_channels(FuncId id) const {
        const std::vector<Interval>& box = bounds_.boxes[id].dims;
        return samplers_.contains(id) && box.size() > 2 && Prover().upper_bound(box.back().extent()) <= short_loop;
    }

    void count_call(Expr call, FuncId id, const Definition& caller, int64_t times) {
        // In a reduction, or through a table, one point of the callee may be read any number of times.
        const auto reads = [](Expr e) { return e->reads; };
        const bool is_repeated = !caller.over.empty() || std::ranges::any_of(call->args, reads) ||
                                 call->args.size() + (shares_channels(id) ? 1 : 0) < caller.coordinates.size();
        const Func& callee = pipeline_.funcs[Callee::of(call).func];
        for (size_t d = 0; d < callee.rank(); ++d)
            if ((call[d]->reads || depends_on_any(call[d], by_data_)) &&
                std::ranges::find(by_data_, callee.variables[d]) == by_data_.end())
                by_data_.push_back(callee.variables[d]);
        int64_t& calls = calls_[Callee::of(call).func];
        calls = std::min<int64_t>(calls + times * (is_repeated ? most_repeated_work : 1), INT32_MAX);
    }

    /// Left inlined, a func that calls an extern could end up in a kernel.
    bool needs_the_host(FuncId id) const {
        const auto calls_it = [&](const Definition& definition) {
            std::set<FuncId> seen;
            return calls_extern(definition, seen, false);
        };
        return target_.device == Device::Cuda && !pipeline_.is_output(id) &&
               std::ranges::any_of(pipeline_.funcs[id].definitions, calls_it) && !settled_for(id).placement;
    }

    /// `f.auto()` covers the funcs under `f`'s path too.
    bool is_left_to_us(FuncId id) const {
        const std::string& path = pipeline_.funcs[id].path;
        return is_automatic_ || needs_the_host(id) || std::ranges::any_of(written_, [&](const Directive& directive) {
                   const std::string& root = pipeline_.funcs[directive.subject.func].path;
                   return directive.kind == DirectiveKind::Auto && (path == root || path.starts_with(root + "."));
               });
    }

    void warn_if_idle(const Directive& directive, Diagnostics& diagnostics) const {
        const FuncId id = directive.subject.func;
        const std::string& path = pipeline_.funcs[id].path;
        const Settled settled = settled_for(id);
        const auto is_under = [&](const Func& func) { return func.path.starts_with(path + "."); };
        if ((settled.has_loops ||
             settled.placement.value_or(DirectiveKind::ComputeRoot) != DirectiveKind::ComputeRoot) &&
            std::ranges::none_of(pipeline_.funcs, is_under))
            diagnostics
                .warning("auto-unused", directive.origin,
                         fmt::format("other directives place `{}` or name its loops, so auto() leaves its loops alone",
                                     path))
                .fix("remove auto() or those directives; `-emit schedule` shows what it would write");
    }

    /// What the written directives settle for one func.
    struct Settled {
        std::optional<DirectiveKind> placement;
        FuncId host = 0; ///< of a `compute_at`
        bool needs_storage = false;
        bool has_loops = false;
    };

    Settled settled_for(FuncId id) const {
        Settled settled;
        for (const Directive& directive : written_) {
            using enum DirectiveKind;
            const DirectiveKind kind = directive.kind;
            const Topic topic = syntax_of(kind).topic;
            const bool is_named = std::ranges::count(directive.funcs, id, &FuncRef::func) > 0;
            settled.has_loops |= is_named && (topic == Topic::Placement || kind == Stage);
            if (kind == Stage && directive.result.func == id) {
                settled.placement = ComputeAt;
                settled.host = directive.funcs[0].func;
            }
            settled.needs_storage |= is_named && kind == Prefetch;
            if (directive.subject.func != id || topic == Topic::Hint || directive.copies()) continue;
            if (kind == ComputeAt) settled.host = directive.funcs[0].func;
            if (kind == ComputeInline || kind == ComputeAt || kind == ComputeRoot)
                settled.placement = kind;
            else if (topic == Topic::Loops || kind == ComputeWith || kind == StoreAt || kind == HoistStorage)
                settled.has_loops = true;
            else
                settled.needs_storage = true;
        }
        return settled;
    }

    /// A func cannot go to the root if it reads one that is computed in a third one's loops.
    void find_ties(FuncId id) {
        for (const Definition& definition : pipeline_.funcs[id].definitions)
            for (const FuncId callee : callees_of(definition)) {
                if (callee == id) continue;
                const Settled settled = settled_for(callee);
                if (settled.placement == DirectiveKind::ComputeAt) tied_to_[id].insert(settled.host);
                tied_to_[id].insert(tied_to_[callee].begin(), tied_to_[callee].end());
            }
        tied_to_[id].erase(id);
    }

    /// Returns whether the func is inlined.
    bool schedule(FuncId id) {
        const Func& func = pipeline_.funcs[id];
        const auto [placement, host, needs_storage, has_loops] = settled_for(id);
        const bool may_be_inlined = !func.has_updates() && !pipeline_.is_output(id);
        if (placement == DirectiveKind::ComputeInline || (!placement && !is_left_to_us(id))) return may_be_inlined;
        if (!placement && !pipeline_.is_output(id) && !tied_to_[id].empty()) return may_be_inlined;
        if (placement == DirectiveKind::ComputeAt || !is_left_to_us(id)) return false;
        if (!placement && !pipeline_.is_output(id)) {
            if (may_be_inlined && !needs_storage && !has_loops && is_better_inlined(id)) return true;
            moved_to_root_.insert(id);
        }
        if (!has_loops) with_loops_.insert(id);
        return false;
    }

    bool is_at_root(FuncId id) const {
        return moved_to_root_.contains(id) || pipeline_.is_output(id) ||
               settled_for(id).placement == DirectiveKind::ComputeRoot;
    }

    /// Whether a definition calls an extern, itself or through funcs that are not at the root.
    bool calls_extern(const Definition& definition, std::set<FuncId>& seen, bool through_callees = true) const {
        bool found = false;
        visit(definition.expressions(), [&](Expr e) {
            found |= e->op == Op::Extern;
            if (through_callees && e->op == Op::Call && seen.insert(Callee::of(e).func).second &&
                !is_at_root(Callee::of(e).func))
                for (const Definition& inner : pipeline_.funcs[Callee::of(e).func].definitions)
                    found |= calls_extern(inner, seen);
            return e->reads;
        });
        return found;
    }

    void schedule_definitions(FuncId id) {
        const Func& func = pipeline_.funcs[id];
        for (size_t k = 0; k < func.definitions.size(); ++k) {
            if (!algorithm_.first_nest(id, k).is_plain()) continue;
            const FuncRef subject{id, k == 0 ? std::nullopt : std::optional(k - 1)};
            std::set<FuncId> seen;
            if (target_.device == Device::Cuda && !calls_extern(func.definitions[k], seen)) {
                schedule_kernel(subject);
                continue;
            }
            if (target_.device == Device::Cuda) add(subject, DirectiveKind::Host);
            schedule_loops(subject);
        }
    }

    /// A table over data may be far larger than the few points that are read from it.
    bool is_mostly_unread(FuncId id) const {
        const Func& func = pipeline_.funcs[id];
        Limits entries = exactly(1);
        Limits tables = exactly(1);
        for (size_t d = 0; d < func.rank(); ++d) {
            const Expr extent = bounds_.boxes[id].dims[d].extent();
            if (std::ranges::find(by_data_, func.variables[d]) != by_data_.end())
                entries = entries * exactly(std::max<int64_t>(-Prover().upper_bound(-extent), 1));
            else
                tables = tables * exactly(Prover().upper_bound(extent));
        }
        return entries.max > short_table && (entries * tables).max > largest_table;
    }

    bool is_better_inlined(FuncId id) const {
        const Func& func = pipeline_.funcs[id];
        const bool cannot_be_named = func.path.find('#') != std::string::npos;
        if (cannot_be_named || bounds_.unbounded_at.contains(id)) return true;
        if (is_mostly_unread(id)) return true;
        // Its consumers can then stay on the GPU.
        if (std::set<FuncId> seen; target_.device == Device::Cuda && calls_extern(func.definitions[0], seen, false))
            return false;
        const int64_t work = work_in(func.definitions[0]);
        return work <= 1 || (calls_[id] - 1) * work <= most_repeated_work;
    }

    PureLoop measured(const std::string& name, Expr extent) const {
        const int64_t longest = Prover().upper_bound(extent);
        return {name, longest, std::min(longest, as_integer(Rewriter(estimated_)(extent)).value_or(longest))};
    }

    /// The loops that can run in any order, innermost first.
    std::vector<PureLoop> pure_loops(FuncRef subject) const {
        const Func& func = pipeline_.funcs[subject.func];
        const Definition& definition = func.definitions[subject.definition()];
        std::vector<PureLoop> loops;
        for (const LoopVariable& loop : loops_of(func, definition))
            if (loop.dimension &&
                std::ranges::find(definition.over, loop.name, &OverLoop::name) == definition.over.end())
                loops.push_back(measured(loop.name, bounds_.boxes[subject.func].dims[*loop.dimension].extent()));
        return loops;
    }

    /// Unrolls a short first dimension, such as the channels of an interleaved image, and drops it from `loops`.
    void unroll_channels(FuncRef subject, std::vector<PureLoop>& loops) {
        if (shares_channels(subject.func) && loops[0].longest > short_loop) {
            std::ranges::rotate(loops, loops.end() - 1);
            std::vector<std::string> names;
            for (const PureLoop& loop : loops) names.push_back(loop.name);
            add(subject, DirectiveKind::Reorder, names);
        }
        if (loops.size() < 2 || loops[0].longest > short_loop) return;
        add(subject, DirectiveKind::Unroll, {loops[0].name});
        loops.erase(loops.begin());
    }

    void schedule_loops(FuncRef subject) {
        std::vector<PureLoop> loops = pure_loops(subject);
        unroll_channels(subject, loops);
        if (loops.empty()) return;
        // A sample of bytes is weighed in floats, and wider vectors of those would not stay in registers.
        const bool samples = samplers_.contains(subject.func) && loops[0].longest > target_.lanes(types::f32);
        add(subject, DirectiveKind::Vectorize, {loops[0].name},
            samples ? std::vector<int64_t>{target_.lanes(types::f32)} : std::vector<int64_t>());
        int64_t points = 1;
        for (const PureLoop& loop : loops)
            points = std::min(points * std::min(loop.usual, least_parallel_points), least_parallel_points);
        if (points < least_parallel_points && !subject.update) return;

        while (loops.size() > 1 && loops.back().usual <= short_loop) loops.pop_back();
        if (loops.size() == 1) {
            add(subject, DirectiveKind::Parallel, {loops[0].name}, {subject.update ? 4 : points_per_task / 8});
        } else if (loops.size() == 2) {
            add(subject, DirectiveKind::Parallel, {loops[1].name}, {short_loop});
        } else {
            const std::string& inner = loops[loops.size() - 2].name;
            add(subject, DirectiveKind::Fuse, {inner, loops.back().name, inner});
            add(subject, DirectiveKind::Parallel, {inner}, {short_loop});
        }
    }

    void schedule_kernel(FuncRef subject) {
        std::vector<PureLoop> loops = pure_loops(subject);
        unroll_channels(subject, loops);
        if (loops.empty()) return add(subject, DirectiveKind::GpuSingleThread);
        const std::string x = loops[0].name;
        size_t tiled = 1;
        if (loops.size() == 1 || loops[1].usual <= short_loop) {
            add(subject, DirectiveKind::GpuTile, {x, inner_name(subject, x)}, {128});
        } else {
            const std::string y = loops[tiled++].name;
            add(subject, DirectiveKind::GpuTile, {x, y, inner_name(subject, x), inner_name(subject, y)}, {32, 8});
        }
        if (loops.size() == tiled) return;
        const std::string rest = loops[tiled].name;
        for (size_t i = tiled + 1; i < loops.size(); ++i)
            add(subject, DirectiveKind::Fuse, {rest, loops[i].name, rest});
        add(subject, DirectiveKind::GpuBlocks, {rest});
    }

    std::string inner_name(FuncRef subject, const std::string& outer) const {
        const Func& func = pipeline_.funcs[subject.func];
        const std::vector<LoopVariable> loops = loops_of(func, func.definitions[subject.definition()]);
        std::string name = outer + "i";
        while (std::ranges::find(loops, name, &LoopVariable::name) != loops.end()) name += "_";
        return name;
    }

    void add(FuncRef subject, DirectiveKind kind, const std::vector<std::string>& loops = {},
             const std::vector<int64_t>& sizes = {}) {
        const Origin& origin = pipeline_.funcs[subject.func].origin;
        Directive directive{kind, origin, subject};
        for (const std::string& loop : loops) directive.loops.push_back({loop, origin.span});
        for (const int64_t size : sizes) directive.values.push_back(pipeline_.graph->integer(types::i32, size));
        directive.result = subject;
        directives_.push_back(std::move(directive));
    }

    const Extended& algorithm_;
    const Pipeline& pipeline_;
    const Bounds& bounds_;
    const Target& target_;
    bool is_automatic_;
    const std::vector<Directive>& written_;
    std::vector<Directive> directives_;

    ExprMap estimated_;

    std::set<FuncId> with_loops_; ///< the funcs whose loops are ours to choose
    std::set<FuncId> moved_to_root_, samplers_;
    std::map<FuncId, std::set<FuncId>> tied_to_;
    std::vector<Expr> by_data_;  ///< the funcs' variables whose values come from data
    std::vector<int64_t> calls_; ///< how often each func would be evaluated for one stored point, if it were inlined
};

} // namespace

std::vector<Directive> complete_schedule(const Program& program, const Extended& algorithm, const Target& target,
                                         Diagnostics& diagnostics) {
    const std::vector<Directive>& written = program.schedule.directives;
    const bool may_need_the_host = target.device == Device::Cuda && !program.pipeline.externs.empty();
    if (!program.schedule.automatic && !may_need_the_host &&
        std::ranges::count(written, DirectiveKind::Auto, &Directive::kind) == 0)
        return written;
    return AutoScheduler(program, algorithm, target).run(diagnostics);
}

} // namespace hlsc
