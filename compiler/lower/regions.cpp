#include "lower/regions.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

bool mentions(const Interval& interval, Expr variable) {
    return depends_on(interval.min, variable) || depends_on(interval.max, variable);
}

/// The fewest extra iterations after which the window has never been asked for more than one step at a time.
std::optional<int64_t> warm_up_for(const Interval& along, const For& loop) {
    if (loop.kind != LoopKind::Serial || loop.step->op != Op::Const) return std::nullopt;
    const Expr start = substitute(along.min, loop.variable, loop.first);
    const auto is_enough = [&](int64_t count) {
        return Prover().proves_at_most(substitute(along.max, loop.variable, loop.first - loop.step * (count + 1)) + 1,
                                       start);
    };
    if (!is_enough(longest_warm_up)) return std::nullopt;
    int64_t low = 0;
    int64_t high = longest_warm_up;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (is_enough(middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

} // namespace

Regions follow_demands(Variables& variables, const Schedule& schedule, Demands& demands, const std::set<FuncId>& stored,
                       const std::function<Box(FuncId, const Box&)>& adjust) {
    Regions regions;
    for (const FuncId func : std::views::reverse(schedule.order)) {
        const auto demand = demands.find(func);
        if (demand == demands.end() || (schedule.of[func].is_stored && !stored.contains(func))) continue;
        Region region{demand->second, adjust ? adjust(func, demand->second) : demand->second, {}};
        region.boxes = definition_boxes(variables, func, region.computed);
        add_reads(variables, func, region.boxes, demands);
        if (schedule.of[func].is_stored) regions.emplace(func, std::move(region));
    }
    return regions;
}

NestRegions::NestRegions(Variables& variables, const Schedule& schedule, NestId nest,
                         std::span<const LoopSpace::Level> levels, std::function<Box(size_t)> cover)
    : variables_(variables), schedule_(schedule), func_(nest.func), nest_(schedule[nest]), levels_(levels),
      cover_(std::move(cover)) {
    for (size_t position = nest_.merged_depth(); position < levels.size(); ++position)
        if (levels[position].loop.variable && is_true(levels[position].guard)) plan_slide(position);
}

const Slide* NestRegions::first_slide_of(FuncId func) const {
    const auto found = std::ranges::find_if(slides_, [&](const Slide& slide) { return slide.windows.contains(func); });
    return found == slides_.end() ? nullptr : &*found;
}

const Regions& NestRegions::at(size_t depth, size_t slide_count) {
    while (slide_count > 0 && slides_[slide_count - 1].position >= depth) --slide_count;
    if (const auto known = known_.find({depth, slide_count}); known != known_.end()) return known->second;

    Box loops = cover_(depth);
    for (const Slide& slide : std::span(slides_).first(slide_count))
        if (depth <= slide.deepest + 1) loops.needed = both(loops.needed, slide.is_live);
    Demands demands;
    add_reads(variables_, func_, variables_.pipeline().funcs[func_].definitions[nest_.definition], loops, demands);

    // A func that slides computes its share of what later iterations read, whatever this one reads.
    const auto slid = [&](FuncId func, const Box& read) {
        for (size_t i = slide_count; i-- > 0;) {
            const auto window = slides_[i].windows.find(func);
            if (window == slides_[i].windows.end()) continue;
            Box box = at(depth, i).at(func).computed;
            box.needed = both(box.needed, window->second.adds);
            if (window->second.dimension) box.dims[*window->second.dimension] = window->second.fresh;
            return box;
        }
        return read;
    };
    Regions regions = follow_demands(variables_, schedule_, demands,
                                     nest_.loops[std::max<size_t>(depth, 1) - 1].contents.inside, slid);
    return known_[{depth, slide_count}] = std::move(regions);
}

/// Every iteration must compute the same points in all but one dimension, and move forward in that one.
std::optional<NestRegions::Candidate> NestRegions::try_sliding(FuncId func, size_t position, size_t computed_at) {
    const Expr variable = levels_[position].loop.variable;
    const Region& region = at(computed_at + 1).at(func);
    Candidate candidate{func, computed_at};
    for (const Box* box : {&region.computed, region.boxes.data()}) {
        if (depends_on(box->needed, variable)) return std::nullopt;
        for (size_t d = 0; d < box->dims.size(); ++d) {
            if (!mentions(box->dims[d], variable)) continue;
            if (candidate.dimension.value_or(d) != d) return std::nullopt;
            candidate.dimension = d;
        }
    }
    if (candidate.dimension) candidate.along = region.computed.dims[*candidate.dimension];
    for (const auto& [inner, guard] : levels_.subspan(position + 1, computed_at - position)) {
        if (!inner.variable) continue;
        if (mentions({inner.first, inner.last}, variable) || depends_on(guard, variable)) return std::nullopt;
        for (size_t d = 0; d < region.computed.dims.size(); ++d) {
            // Where updates reach beyond what is asked, the next inner iteration would spoil this one's points.
            const auto& [asked, touched] = std::tie(region.computed.dims[d], region.boxes[0].dims[d]);
            const bool must_stay = d == candidate.dimension || asked.min != touched.min || asked.max != touched.max;
            if (must_stay && (mentions(asked, inner.variable) || mentions(touched, inner.variable)))
                return std::nullopt;
        }
    }
    if (!candidate.dimension) return candidate;

    const Func& source = schedule_.funcs[func];
    const auto is_pure = [&](const Definition& definition) {
        return definition.coordinates[*candidate.dimension] == source.variables[*candidate.dimension];
    };
    const auto moves_forward = [&](Expr end) {
        const Trend trend = trend_of(end, variable);
        return trend == Trend::Rising || trend == Trend::Level;
    };
    const For& loop = levels_[position].loop;
    const Interval& along = candidate.along;
    if (!std::ranges::all_of(source.definitions, is_pure) || !moves_forward(along.min) || !moves_forward(along.max))
        return std::nullopt;
    // With nothing to reuse, a window of rows still saves an allocation in each iteration. Part of a row is small.
    const Expr after_previous = substitute(along.max, variable, variable - loop.step) + 1;
    if (candidate.dimension == 0 && Prover().proves_at_most(after_previous, along.min)) return std::nullopt;
    candidate.warm_up = warm_up_for(along, loop);
    return candidate;
}

/// Storage outside the loop would have to hold more of another dimension than `fold_storage` allows.
bool NestRegions::outgrows_a_fold(const Candidate& candidate, size_t position) {
    return first_slide_of(candidate.func) == nullptr &&
           std::ranges::any_of(schedule_.of[candidate.func].storage.folds, [&](const auto& fold) {
               const Interval& kept = at(position).at(candidate.func).boxes[0].dims[fold.first];
               return fold.first != candidate.dimension &&
                      Prover().upper_bound(kept.extent()) > fold.second->values[0]->payload;
           });
}

void NestRegions::plan_slide(size_t position) {
    const For& loop = levels_[position].loop;
    Slide slide{position};
    std::vector<Candidate> candidates;
    for (size_t p = position; p < levels_.size() && (!levels_[p].loop.variable || levels_[p].loop.runs_in_order()); ++p)
        for (const Placed& placed : nest_.loops[p].contents.placed) {
            const auto candidate =
                placed.reused_from <= position ? try_sliding(placed.func, position, p) : std::nullopt;
            if (!candidate || outgrows_a_fold(*candidate, position)) continue;
            candidates.push_back(*candidate);
            slide.deepest = p;
            slide.warm_up = std::max(slide.warm_up, candidate->warm_up.value_or(0));
        }
    if (candidates.empty()) return;
    // A func that slides along an outer loop alone would take the extra iterations for real ones.
    for (const FuncId func : nest_.loops[position].contents.inside)
        if (first_slide_of(func) != nullptr &&
            std::ranges::find(candidates, func, &Candidate::func) == candidates.end())
            slide.warm_up = 0;

    const Expr is_start = at_most(loop.variable, loop.first - loop.step * slide.warm_up);
    slide.is_live = slide.warm_up > 0 ? at_most(loop.first, loop.variable) : is_start->graph->boolean(true);
    for (const Candidate& candidate : candidates) {
        Window& window = slide.windows[candidate.func] = {candidate.dimension, {}, is_start};
        if (!candidate.dimension) continue;
        const auto [low, high] = candidate.along;
        const Expr wanted = slide.warm_up > 0 ? max(low, substitute(low, loop.variable, loop.first)) : low;
        const Expr not_yet_done = max(wanted, substitute(high, loop.variable, loop.variable - loop.step) + 1);
        const bool is_gradual = candidate.warm_up.value_or(INT64_MAX) <= slide.warm_up;
        window.fresh = {is_gradual ? not_yet_done : select(is_start, wanted, not_yet_done), high};
        window.adds = high->graph->boolean(true);
        for (const Expr part : split_minima(high - window.fresh.min))
            window.adds = both(window.adds, is_non_negative(part));
        if (Prover().proves_at_most(high, window.fresh.min)) window.fresh.min = high;
    }
    slides_.push_back(std::move(slide));
    measure_windows(candidates);
}

void NestRegions::measure_windows(std::span<const Candidate> candidates) {
    for (const Candidate& candidate : candidates) {
        if (!candidate.dimension) continue;
        const Expr oldest_read = at(candidate.computed_at + 1).at(candidate.func).read.dims[*candidate.dimension].min;
        Window& window = slides_.back().windows[candidate.func];
        Prover prover;
        const Expr newest = window.fresh.max;
        window.longest =
            std::min(prover.upper_bound(candidate.along.extent()),
                     std::max(prover.upper_bound(newest - oldest_read + 1), prover.upper_bound(window.fresh.extent())));
    }
}

} // namespace hlsc
