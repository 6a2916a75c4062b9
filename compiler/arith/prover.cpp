#include "arith/prover.hpp"

#include "arith/algebra.hpp"
#include "ir/constant.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <numeric>

namespace hlsc {
namespace {

constexpr int steps_per_question = 400;
/// Only whole regions at the far end of a long pipeline are deeper, and they have no small bounds to find.
constexpr uint32_t deepest_opened = 64;
/// Once one case is past this, the others cannot make the bound a useful one.
constexpr int64_t useless_bound = int64_t{1} << 29;
constexpr int64_t largest_scale = int64_t{1} << 24;

/// The term is as large as the largest of its cases, so a bound must hold for each.
bool needs_every_case(const Term& term) {
    return term.atom->op == Op::Select || term.atom->op == (term.coefficient > 0 ? Op::Max : Op::Min);
}

bool can_be_opened(const Term& term) {
    const Expr atom = term.atom;
    if (atom->depth > deepest_opened) return false;
    if (atom->op == Op::Div) return atom[1]->op == Op::Const && atom[1]->payload < largest_scale;
    return atom->op == Op::Min || atom->op == Op::Max || atom->op == Op::Select;
}

} // namespace

std::vector<Expr> split_minima(Expr e) {
    constexpr size_t most_parts = 32;
    std::vector<Expr> parts{e};
    for (size_t i = 0; i < parts.size() && parts.size() < most_parts;) {
        const std::vector<Term> terms = terms_of(parts[i]);
        const auto minimum = std::ranges::find_if(
            terms, [](const Term& term) { return term.atom->op == (term.coefficient > 0 ? Op::Min : Op::Max); });
        if (minimum == terms.end()) {
            ++i;
            continue;
        }
        const Expr rest = parts[i] - minimum->atom * minimum->coefficient;
        parts.erase(parts.begin() + static_cast<ptrdiff_t>(i));
        for (const Expr operand : minimum->atom->args) parts.push_back(rest + operand * minimum->coefficient);
    }
    return parts;
}

std::vector<Expr> split_signs(Expr e) {
    std::vector<Expr> parts;
    for (const Expr part : split_minima(e)) {
        const Expr quotient = part->base;
        const int64_t divisor = quotient->op == Op::Div ? as_integer(quotient[1]).value_or(0) : 0;
        if (divisor <= 0 || divisor > largest_scale || std::abs(constant_of(part)) > INT32_MAX)
            parts.push_back(part);
        else
            std::ranges::copy(split_signs(quotient[0] + constant_of(part) * divisor), std::back_inserter(parts));
    }
    return parts;
}

void Prover::assume_non_negative(Expr e) {
    std::vector<Expr> parts = split_minima(e);
    for (size_t i = 0, count = parts.size(); i < count; ++i) {
        int64_t factor = 0;
        for (const Term& term : terms_of(parts[i])) factor = std::gcd(factor, term.coefficient);
        if (factor > 1) parts.push_back(parts[i] / factor);
    }
    for (const Expr part : parts) {
        const auto same = std::ranges::find(facts_, base_of(part), base_of);
        if (same != facts_.end())
            *same = min(*same, part);
        else if (part->limits.min < 0)
            facts_.push_back(part);
    }
    known_.clear();
}

int64_t Prover::upper_bound(Expr e) {
    steps_left_ = steps_per_question;
    return bound(e);
}

bool Prover::proves_at_most(Expr a, Expr b) {
    const Expr excess = a - b;
    return excess->limits.max <= 0 || (excess->limits.min <= 0 && upper_bound(excess) <= 0);
}

int64_t Prover::bound(Expr e) {
    if (e->op == Op::Const) return e->payload;
    const Expr base = e->base;
    int64_t best = base->limits.max;
    if (const auto known = known_.find(base); known != known_.end()) {
        best = known->second;
    } else if (steps_left_ > 0) {
        --steps_left_;
        best = std::min({best, bound_by_facts(base), bound_by_cases(base)});
        if (steps_left_ > 0) known_.emplace(base, best);
    }
    return (Limits{INT64_MIN, best} + exactly(constant_of(e))).max;
}

int64_t Prover::bound_by_facts(Expr base) const {
    int64_t best = INT64_MAX;
    for (const Expr fact : facts_)
        if ((fact->variable_hashes & base->variable_hashes) != 0) best = std::min(best, (base + fact)->limits.max);
    return best;
}

int64_t Prover::bound_by_cases(Expr base) {
    std::vector<Term> terms = terms_of(base);
    std::erase_if(terms, [](const Term& term) { return !can_be_opened(term); });
    if (terms.empty()) return INT64_MAX;
    // Splitting into cases first lets each case pick the operand that cancels it, unless one cancels it whole.
    const auto cancels_whole = [&](const Term& split) {
        const auto has_it = [&](Expr operand) {
            return operand->op == Op::Sum && std::ranges::count(operand->args, split.atom) > 0;
        };
        return split.atom->op == Op::Select && std::ranges::any_of(terms, [&](const Term& other) {
                   return other.atom->op != Op::Select && std::ranges::any_of(other.atom->args, has_it);
               });
    };
    const Term term = *std::ranges::max_element(
        terms, {}, [&](const Term& t) { return std::pair(needs_every_case(t) && !cancels_whole(t), t.atom->depth); });
    const auto [atom, coefficient] = term;
    Graph& graph = *base->graph;

    if (atom->op == Op::Div) {
        if (std::abs(coefficient) > INT32_MAX) return INT64_MAX;
        const int64_t divisor = atom[1]->payload;
        const Expr scaled = sum_of(graph, {{{base, divisor}, {atom, -coefficient * divisor}, {atom[0], coefficient}}},
                                   coefficient > 0 ? 0 : (1 - divisor) * coefficient);
        const auto is_large = [](const Term& t) { return std::abs(t.coefficient) > largest_scale; };
        const int64_t found = std::ranges::any_of(terms_of(scaled), is_large) ? INT64_MAX : bound(scaled);
        return found == INT64_MAX ? found : euclidean_div(found, divisor);
    }
    const bool every = needs_every_case(term);
    int64_t result = every ? INT64_MIN : INT64_MAX;
    for (const Expr operand : atom->args.subspan(atom->op == Op::Select ? 1 : 0)) {
        const int64_t found = bound(sum_of(graph, {{{base, 1}, {atom, -coefficient}, {operand, coefficient}}}));
        if (every && found > useless_bound) return INT64_MAX;
        result = every ? std::max(result, found) : std::min(result, found);
    }
    return result;
}

} // namespace hlsc
