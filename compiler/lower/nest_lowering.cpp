#include "lower/nest_lowering.hpp"

#include "arith/conditions.hpp"
#include "arith/convert.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// No kind of loop needs a constant bound beyond this.
constexpr int64_t longest_tested = 4096;

/// A specialization's code knows that each clause of its condition holds, and the values that those give scalars.
ExprMap with_condition(ExprMap assumed, Expr condition) {
    for (const Expr clause : clauses_of(Op::And, condition)) {
        const bool holds = clause->op != Op::Not;
        const Expr test = holds ? clause : clause[0];
        assumed[test] = condition->graph->boolean(holds);
        for (const size_t side : {0, 1}) {
            if (test->op != (holds ? Op::Eq : Op::Ne) || test[side]->op != Op::Var) continue;
            const Expr value = test[1 - side];
            // Either zero equals the other.
            if (value->op == Op::Const && as_real(value) != 0.0) assumed[test[side]] = value;
        }
    }
    return assumed;
}

/// A test such as `dst.x.extent <= 8` gives a loop a constant largest extent.
Interval shortened_by(Expr test, Interval range) {
    Prover prover;
    const int64_t before = prover.upper_bound(range.max - range.min);
    for (const Expr clause : clauses_of(Op::And, test))
        if ((clause->op == Op::Le || clause->op == Op::Lt) && clause[0]->type == types::i32)
            prover.assume_non_negative(to_index(clause[1]) - to_index(clause[0]) - (clause->op == Op::Lt ? 1 : 0));
    const int64_t after = prover.upper_bound(range.max - range.min);
    if (0 <= after && after < std::min(before, longest_tested)) range.max = min(range.max, range.min + after);
    return range;
}

} // namespace

Rewriter assuming(const ExprMap& assumed) {
    uint64_t hashes = 0;
    for (const auto& [e, value] : assumed) hashes |= e->variable_hashes;
    return Rewriter([&assumed, hashes](Expr e, Rewriter&) {
        const auto found = assumed.find(e);
        return found != assumed.end() ? found->second : (e->variable_hashes & hashes) == 0 ? e : Expr();
    });
}

NestLowering::NestLowering(LoopBuilder& builder, NestId id, Expr condition, const Box& box, Context context)
    : builder_(builder), graph_(builder.lowered.graph()), id_(id.func), nest_(builder.schedule[id]),
      name_(builder.schedule.name_of(id)), func_(builder.schedule.funcs[id_]),
      definition_(builder.stored[id_].definitions[nest_.definition]),
      roots_(loops_of(func_, func_.definitions[nest_.definition])),
      assumed_(with_condition(*context.assumed, condition)), needed_(both(condition, box.needed)),
      space_(nest_, root_steps(box), func_.path, vector_lanes(), room_for_warm_up()), levels_(space_.levels()),
      marks_(assign_gpu_roles(nest_, context.runner, levels_)) {
    trim_loops();
    hoist_tiles();
    if (check_lengths(nest_, name_, context, levels_, builder.diagnostics))
        regions_.emplace(builder.variables(), builder.schedule, id, levels_,
                         [this](size_t depth) { return Box{graph_.boolean(true), coordinates_at(depth)}; });
}

std::vector<Steps> NestLowering::root_steps(const Box& box) {
    Rewriter known = assuming(assumed_);
    std::vector<Steps> all;
    for (const LoopVariable& root : roots_) {
        const Lattice points = root.dimension ? builder_.stored[id_].points[*root.dimension] : Lattice{};
        Interval range = root.dimension ? box.dims[*root.dimension] : Interval{root.range->min, root.range->end};
        range = {known(range.min), known(range.max)};
        if (nest_.specialized) range = shortened_by(nest_.test, range);
        Steps steps{round_up_to(points, range.min), range.max, graph_.index(points.stride), root.variable->limits};
        if (!root.dimension || points.stride > 1) needed_ = both(needed_, at_most(steps.first, range.max));
        if (const auto alignment = nest_.alignments.find(all.size()); alignment != nest_.alignments.end()) {
            const Expr start = alignment->second.start_of(range, root.range != nullptr && root.range->reversed);
            steps.masked_below = std::exchange(steps.first, round_up_to(points, start));
            steps.limits.min = steps.first->limits.min;
        }
        all.push_back(steps);
    }
    return all;
}

int64_t NestLowering::vector_lanes() const {
    Target target = builder_.lowered.target;
    if (nest_.host) target.device = Device::Cpu;
    return target.lanes(*std::ranges::min_element(func_.types, {}, &Type::bytes));
}

std::vector<int64_t> NestLowering::room_for_warm_up() const {
    std::vector<int64_t> room(nest_.loops.size());
    for (size_t position = 0; position < room.size(); ++position)
        for (const Placed& placed : nest_.loops[position].contents.placed)
            for (size_t outer = placed.reused_from; outer <= position; ++outer) room[outer] = longest_warm_up + 1;
    return room;
}

/// The values of the definition's variables while the first `depth` loops stand still.
std::vector<Interval> NestLowering::coordinates_at(size_t depth) const {
    std::vector<Interval> values = space_.roots_at(depth);
    for (size_t i = 0; i < roots_.size(); ++i)
        if (const Range* range = roots_[i].range; range != nullptr && range->reversed)
            values[i] = {range->min + range->end - values[i].max, range->min + range->end - values[i].min};
    return values;
}

void NestLowering::bind_roots(Rewriter& rewriter) const {
    const std::vector<Interval> values = coordinates_at(levels_.size());
    for (size_t i = 0; i < roots_.size(); ++i) rewriter.bind(roots_[i].variable, values[i].min);
}

/// If the condition fails for good once the innermost loop that it depends on gets far enough, stops that loop there.
bool NestLowering::ends_a_loop(Expr condition) {
    if (condition->reads) return false;
    Rewriter in_loops([](Expr, Rewriter&) { return Expr(); });
    bind_roots(in_loops);
    const Expr slack = slack_of(in_loops(condition));
    for (size_t position = levels_.size(); slack && position-- > 0;) {
        For& loop = levels_[position].loop;
        if (!loop.variable || !depends_on(slack, loop.variable)) continue;
        const std::optional<Solution> solution = solve_non_negative(slack, loop.variable);
        if (!solution || solution->is_lower_limit) break;
        loop.last = min(loop.last, solution->limit);
        loop.is_trimmed = true;
        return true;
    }
    return false;
}

void NestLowering::trim_loops() {
    in_range_ = where_ = graph_.boolean(true);
    for (const auto& [variable, range, value] : definition_.replaced)
        for (const Expr condition : {at_most(range.min, value), at_most(value, range.end)})
            if (!ends_a_loop(condition)) in_range_ = both(in_range_, condition);
    for (const Expr clause : definition_.where ? clauses_of(Op::And, definition_.where) : std::vector<Expr>())
        if (!ends_a_loop(clause)) where_ = both(where_, clause);
}

Block NestLowering::build_from(size_t position, Context context) {
    if (!regions_) return {};
    context.assumed = &assumed_;
    Block block = from(position, context);
    if (!is_true(nest_.condition)) {
        Rewriter known = assuming(assumed_);
        rewrite(block, known);
    }
    return block;
}

Block NestLowering::in_kernel(size_t position, Context context, const std::function<Block(Context)>& inside) const {
    if (marks_.kernel_at != position) return inside(context);
    context.runner = Runner::Block;
    return block_of({Kernel{name_, inside(context)}});
}

Context NestLowering::entering(size_t position, const For& loop, Context context) const {
    context = hlsc::entering(loop, context);
    if (marks_.warps_from == position + 1) context.runner = Runner::Warp;
    if (marks_.threads_from == position + 1) context.runner = Runner::Thread;
    return context;
}

Block NestLowering::from(size_t position, Context outside) {
    return in_kernel(position, outside, [&](Context context) {
        const auto body = [&] { return in_tiles(position, 0, context); };
        if (marks_.lone_thread_at != position) return body();
        For lone = counting_loop(graph_, func_.path + ".thread", 1, LoopKind::Thread);
        lone.lanes = std::exchange(context.runner, Runner::Thread) == Runner::Warp ? 1 : 0;
        return wrapped(std::move(lone), body());
    });
}

Block NestLowering::loop_at(size_t position, Context context) {
    For loop = levels_[position].loop;
    const auto slide = std::ranges::find(regions_->slides(), position, &Slide::position);
    const bool slides = slide != regions_->slides().end();
    Block block = slides ? start_sliding(*slide, loop, context.runner) : Block();
    const Parameter* output = builder_.lowered.pipeline.parameter_of(id_);
    const bool is_aligned = output != nullptr && builder_.schedule.of[id_].storage.alignment > 0;
    if (slides || is_aligned || nest_.definition > 0 || loop.kind != LoopKind::Serial || context.runner != Runner::Host)
        loop.shift_to = {};
    if (loop.variable && loop.first->limits.min <= loop.variable->limits.max)
        graph_.assume(loop.variable, {loop.first->limits.min, INT64_MAX});

    loop.body = guarded(levels_[position].guard, iteration(position, entering(position, loop, context)), true);
    // The multiples must show in the coordinates for remainders to fold.
    const auto starts_at_multiples = [&](size_t root) { return nest_.alignments.contains(root); };
    if (loop.variable && std::ranges::any_of(nest_.axes[nest_.loops[position].axis].roots, starts_at_multiples))
        count_from_zero(loop);
    append(block, loop.variable ? block_of({std::move(loop)}) : std::move(loop.body));
    free_after_last_use(block);
    return block;
}

/// Allocates the funcs that start sliding at this loop, and starts it early.
Block NestLowering::start_sliding(const Slide& slide, For& loop, Runner runner) {
    Block block;
    for (const auto& [func, window] : slide.windows) {
        if (regions_->first_slide_of(func) != &slide) continue;
        std::optional<Folding> folding;
        if (window.dimension) {
            // Folding the dimension that vectors run along would turn their loads into gathers.
            const FuncSchedule& schedule = builder_.schedule.of[func];
            const auto is_vectorized = [](const Nest& nest) { return nest.has(LoopKind::Vector); };
            const bool along_vectors = window.dimension == schedule.storage.axes[0].dimension &&
                                       (is_vectorized(nest_) || std::ranges::any_of(schedule.nests, is_vectorized));
            folding = {*window.dimension, window.longest, !along_vectors};
        }
        append(block, builder_.allocate(func, regions_->at(slide.position).at(func), folding, runner));
    }
    loop.first = loop.first - loop.step * slide.warm_up;
    if (loop.max_count != INT64_MAX) loop.max_count += slide.warm_up;
    return block;
}

Block NestLowering::iteration(size_t position, Context context) {
    const Contents& contents = nest_.loops[position].contents;
    Expr is_live = graph_.boolean(true);
    for (const Slide& slide : regions_->slides())
        if (slide.deepest == position) is_live = both(is_live, slide.is_live);
    const Regions none;
    Block block = prefetches(position, context);
    append(block, builder_.compute(
                      contents, contents.placed.empty() && contents.hoisted.empty() ? none : regions_->at(position + 1),
                      context, [&](FuncId func) { return regions_->first_slide_of(func) != nullptr; },
                      [&] { return guarded(is_live, from(position + 1, context)); }));
    return block;
}

void NestLowering::add_demands(size_t depth, Expr active, Rewriter& values, Demands& demands) const {
    Box loops{active, coordinates_at(depth)};
    for (Interval& range : loops.dims) range = {values(range.min), values(range.max)};
    add_reads(builder_.variables(), id_, builder_.lowered.pipeline.funcs[id_].definitions[nest_.definition], loops,
              demands);
}

Block NestLowering::prefetches(size_t position, Context context) const {
    const auto& [loop, guard] = levels_[position];
    Block block;
    for (const Directive* directive : nest_.loops[position].prefetches) {
        const Expr distance =
            directive->values.empty() ? graph_.index(1) : builder_.variables().index_of(directive->values[0]);
        const Expr ahead = (loop.variable ? loop.variable : loop.first) + loop.step * distance;
        Rewriter later(loop.variable ? ExprMap{{loop.variable, ahead}} : ExprMap{});
        // An outer loop that starts early, to fill a window, has iterations that read nothing.
        Expr exists = both(both(at_most(loop.first, ahead), has_iteration(loop, ahead)), later(guard));
        for (const Slide& slide : regions_ ? regions_->slides() : std::vector<Slide>())
            if (slide.position < position) exists = both(exists, slide.is_live);
        Demands demands;
        add_demands(position + 1, exists, later, demands);
        follow_demands(builder_.variables(), builder_.schedule, demands, nest_.loops[position].contents.inside);
        const auto is_thread = [](const LoopSpace::Level& level) { return level.loop.kind == LoopKind::Thread; };
        const bool over_threads =
            context.runner == Runner::Block && std::ranges::none_of(std::span(levels_).first(position + 1), is_thread);
        const FuncId func = directive->funcs[0].func;
        append(block, prefetch_box(builder_, func, demands.at(func), over_threads));
    }
    return block;
}

/// Where steps that run at once may meet, each gives only its own part, and the store combines them.
void NestLowering::make_merging(Store& store, Rewriter& rewriter) const {
    const Reduction reduction = reduction_in(func_, id_, func_.definitions[nest_.definition]);
    const std::vector<Expr> old = elements_at(graph_, func_, id_, definition_.coordinates);
    const std::vector<BufferId> buffers = std::exchange(store.buffers, {});
    for (size_t i = 0; i < old.size(); ++i) {
        if (reduction.merges[i] == Op::Call) continue;
        rewriter.bind(old[i], identity_of(graph_, reduction.merges[i], old[i]->type));
        store.buffers.push_back(buffers[i]);
        store.values.push_back(rewriter(definition_.values[i]));
        store.merges.push_back(reduction.merges[i]);
    }
}

Block NestLowering::store(Context context) {
    if (!check_code_size(definition_, name_, context, builder_.diagnostics)) return {};
    if (context.runner != Runner::Host && !check_no_extern(definition_, name_, builder_.diagnostics)) return {};
    Rewriter rewriter = builder_.loads();
    bind_roots(rewriter);
    for (const auto& [entry, load] : builder_.tables.loads_for(id_, nest_.definition, builder_.stored[id_],
                                                               builder_.schedule, context.runner != Runner::Host))
        rewriter.bind(entry, rewriter(load));
    const Layout& layout = builder_.layouts.at(id_);
    Store store{layout.buffers, layout.locate(rewriter(definition_.coordinates)), {}, definition_.origin.span};
    bool merges = false;
    for (size_t position = 0; position < levels_.size(); ++position) {
        const LoopKind kind = levels_[position].loop.kind;
        if (!nest_.loops[position].collides || kind == LoopKind::Unrolled) continue;
        merges = true;
        store.is_atomic |= kind != LoopKind::Vector;
    }
    if (merges)
        make_merging(store, rewriter);
    else
        store.values = rewriter(definition_.values);
    if (store.buffers.empty()) return {};
    for (size_t i = 0; i < store.values.size(); ++i)
        store.values[i] = builder_.traced({{id_, store.buffers[i] - layout.buffers[0]}, true}, store.values[i],
                                          rewriter(definition_.coordinates));
    return guarded(rewriter(in_range_), guarded(rewriter(where_), block_of({std::move(store)}), true), true);
}

} // namespace hlsc
