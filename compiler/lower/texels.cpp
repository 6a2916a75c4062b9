#include "lower/texels.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "bounds/variables.hpp"

namespace hlsc {
namespace {

struct Ends {
    bool is_at_least_0 = false, is_at_most_1 = false;
};

Ends ends_of(Expr e) {
    if (const std::optional<double> value = as_real(e)) return {*value >= 0, *value <= 1};
    if (e->op == Op::Cast && e[0]->type.is_float()) return ends_of(e[0]);
    if (e->op == Op::Sub && e[1]->op == Op::Floor && e[1][0] == e[0]) return {true, true};
    if ((e->op != Op::Min && e->op != Op::Max) || (e[0]->op != Op::Const && e[1]->op != Op::Const)) return {};
    const Ends a = ends_of(e[0]), b = ends_of(e[1]);
    return e->op == Op::Min ? Ends{a.is_at_least_0 && b.is_at_least_0, a.is_at_most_1 || b.is_at_most_1}
                            : Ends{a.is_at_least_0 || b.is_at_least_0, a.is_at_most_1 && b.is_at_most_1};
}

/// Gives a neighbour the limits that were simplified away because it never passes them.
void borrow_limits(Texels::Coordinate& own, const Texels::Coordinate& other) {
    if (!own.low && other.low && Prover().proves_at_most(other.low, own.position)) own.low = other.low;
    if (!own.high && other.high && Prover().proves_at_most(own.position, other.high)) own.high = other.high;
}

} // namespace

TexelMatcher::TexelMatcher(const std::map<BufferId, TextureShape>& shapes, const Schedule& schedule,
                           Variables& variables, std::span<const Expr> in_kernel)
    : shapes_(shapes), varies_(in_kernel) {
    for (const FuncId id : schedule.order) {
        const Func& func = schedule.funcs[id];
        if (func.periods.empty() || func.repetition == Func::Repetition::MirroredAboutEdges) continue;
        const Expr call = func.definitions[0].values[0];
        for (size_t d = 0; d < func.periods.size() && call->op == Op::Call; ++d)
            if (variables.is_uniform(func.periods[d].min) && variables.is_uniform(func.periods[d].end))
                periods_.push_back({func.variables[d], call[d], variables.interval_of(func.periods[d]),
                                    func.repetition == Func::Repetition::Mirrored ? Outside::Mirror : Outside::Wrap});
    }
}

Expr TexelMatcher::moving_part(Expr index) {
    std::vector<Term> terms = terms_of(index);
    std::erase_if(terms, [&](const Term& term) { return is_uniform(term.atom); });
    return terms.size() == 1 && terms[0].coefficient == 1 ? terms[0].atom : Expr();
}

bool TexelMatcher::take_clamp(Texels::Coordinate& coordinate) {
    const Expr clamp = moving_part(coordinate.position);
    if (!clamp || (clamp->op != Op::Min && clamp->op != Op::Max)) return false;
    std::vector<Expr> limits, moving;
    for (const Expr operand : clamp->args)
        (is_uniform(operand) ? limits : moving).push_back(operand + (coordinate.position - clamp));
    if (limits.empty()) return false;
    Expr& limit = clamp->op == Op::Min ? coordinate.high : coordinate.low;
    if (limit) limits.push_back(limit);
    limit = extremum(clamp->op, limits);
    coordinate.position = extremum(clamp->op, moving);
    take_clamp(coordinate);
    return true;
}

/// The choice's condition tells what the coordinate was, and the boundary's own formula confirms it.
std::optional<Outside> TexelMatcher::take_period(Texels::Coordinate& coordinate) {
    const Expr choice = moving_part(coordinate.position);
    if (!choice || choice->op != Op::Select) return std::nullopt;
    for (const auto& [variable, place, range, outside] : periods_)
        for (const Expr clause : clauses_of(Op::And, choice[0])) {
            const Expr slack = slack_of(clause);
            if (!slack) continue;
            const Expr shift = coordinate.position - substitute(place, variable, slack + range.min);
            if (!is_uniform(shift)) continue;
            coordinate = {slack + range.min + shift, range.min + shift, range.max + shift};
            return outside;
        }
    return std::nullopt;
}

bool TexelMatcher::take_limit(Texels& texels, Expr clause) {
    const Expr slack = slack_of(clause);
    for (size_t d = 0; slack && !is_uniform(slack) && d < texels.coordinates.size(); ++d) {
        auto& [position, low, high, fraction] = texels.coordinates[d];
        if (!shapes_.at(texels.buffer).has_edges(d)) continue;
        if (const Expr limit = position - slack; is_uniform(limit)) {
            low = low ? max(low, limit) : limit;
            return true;
        }
        if (const Expr limit = position + slack; is_uniform(limit)) {
            high = high ? min(high, limit) : limit;
            return true;
        }
    }
    return false;
}

/// The hardware repeats in float coordinates, which far from the origin may name the wrong texel.
std::optional<Texels> TexelMatcher::single(Expr e, bool may_repeat) {
    const bool is_guarded = e->op == Op::Choose && e[2]->op == Op::Const && e[2]->payload == 0;
    const Expr load = is_guarded ? e[1] : e;
    if (load->op != Op::Load || !shapes_.contains(static_cast<BufferId>(load->payload))) return std::nullopt;
    Texels texels{.buffer = static_cast<BufferId>(load->payload), .condition = e->graph->boolean(true)};
    for (const Expr position : load->args) texels.coordinates.push_back({position});

    for (const Expr clause : is_guarded ? clauses_of(Op::And, e[0]) : std::vector<Expr>()) {
        if (take_limit(texels, clause))
            texels.outside = Outside::Zero;
        else
            texels.condition = both(texels.condition, clause);
    }
    for (size_t d = 0; d < load->args.size(); ++d) {
        if (!shapes_.at(texels.buffer).has_edges(d)) continue;
        Texels::Coordinate freed = texels.coordinates[d];
        const std::optional<Outside> outside = take_clamp(freed) ? Outside::Clamp
                                               : may_repeat      ? take_period(freed)
                                                                 : std::nullopt;
        if (!outside || texels.outside.value_or(*outside) != *outside) continue;
        texels.coordinates[d] = freed;
        texels.outside = outside;
    }
    return texels;
}

std::optional<Texels> TexelMatcher::between(Expr a, Expr b, Expr fraction) {
    if (const Ends ends = ends_of(fraction); !ends.is_at_least_0 || !ends.is_at_most_1) return std::nullopt;
    std::optional<Texels> first = blend(a), next = first ? blend(b) : std::nullopt;
    if (!first || !next || first->buffer != next->buffer || first->condition != next->condition) return std::nullopt;
    if (!first->outside) first->outside = next->outside;
    if (next->outside && next->outside != first->outside) return std::nullopt;

    std::optional<size_t> along;
    for (size_t d = 0; d < first->coordinates.size(); ++d) {
        Texels::Coordinate &own = first->coordinates[d], &other = next->coordinates[d];
        borrow_limits(own, other);
        borrow_limits(other, own);
        if (!along && other.position == own.position + 1) {
            along = d;
            other.position = own.position;
        }
        if (own != other) return std::nullopt;
    }
    const std::vector<size_t>& axes = shapes_.at(first->buffer).axes;
    if (!along || std::ranges::find(axes, *along) - axes.begin() > 1 || first->coordinates[*along].fraction)
        return std::nullopt;
    first->coordinates[*along].fraction = fraction;
    return first;
}

const std::optional<Texels>& TexelMatcher::blend(Expr e) {
    if (const auto known = blends_.find(e); known != blends_.end()) return known->second;
    const bool is_lerp = e->op == Op::Fma && e[0]->op == Op::Sub && e[0][1] == e[2];
    std::optional<Texels> found = e->type != types::f32 ? std::nullopt
                                  : is_lerp             ? between(e[2], e[0][0], e[1])
                                                        : single(e->op == Op::Cast ? e[0] : e, true);
    return blends_[e] = std::move(found);
}

} // namespace hlsc
