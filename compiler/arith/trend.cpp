#include "arith/trend.hpp"

#include "arith/algebra.hpp"
#include "arith/rewrite.hpp"

namespace hlsc {
namespace {

Trend combined(Trend a, Trend b) {
    if (a == Trend::Level || a == b) return b;
    return b == Trend::Level ? a : Trend::Unknown;
}

Trend scaled(Trend trend, Limits factor) {
    if (trend == Trend::Level || factor.min >= 0) return trend;
    if (trend == Trend::Unknown || factor.max > 0) return Trend::Unknown;
    return trend == Trend::Rising ? Trend::Falling : Trend::Rising;
}

struct TrendFinder {
    Expr variable;
    std::unordered_map<Expr, Trend> known;

    Trend of(Expr e) {
        if (e == variable) return Trend::Rising;
        if ((e->variable_hashes & variable->variable_hashes) == 0 || e->id < variable->id) return Trend::Level;
        if (const auto found = known.find(e); found != known.end()) return found->second;
        const Trend trend = from_operands(e);
        return known[e] = trend;
    }

    Trend from_operands(Expr e) {
        if (e->type.is_index() && (e->op == Op::Mul || e->op == Op::Div)) {
            if (of(e[1]) == Trend::Level) return scaled(of(e[0]), e[1]->limits);
            if (e->op == Op::Mul && of(e[0]) == Trend::Level) return scaled(of(e[1]), e[0]->limits);
            return Trend::Unknown;
        }
        Trend trend = Trend::Level;
        for (size_t i = 0; i < e->args.size(); ++i) {
            const int64_t sign = e->op == Op::Sum ? e->coefficients[i] : 1;
            trend = combined(trend, scaled(of(e[i]), {sign, sign}));
        }
        const bool keeps_order = e->op == Op::Sum || e->op == Op::Min || e->op == Op::Max || e->op == Op::Select;
        return trend == Trend::Level || (e->type.is_index() && keeps_order) ? trend : Trend::Unknown;
    }
};

struct BoundFinder {
    TrendFinder trends;
    Expr lowest, highest;
    std::unordered_map<Expr, Expr> known[2];

    Expr of(Expr e, bool above) {
        if (const auto found = known[above].find(e); found != known[above].end()) return found->second;
        const Trend trend = trends.of(e);
        Expr bound = trend == Trend::Unknown
                         ? from_operands(e, above)
                         : substitute(e, trends.variable, (trend == Trend::Rising) == above ? highest : lowest);
        if (const int64_t limit = above ? e->limits.max : e->limits.min;
            !bound && limit != INT64_MAX && limit != INT64_MIN)
            bound = e->graph->index(limit);
        return known[above][e] = bound;
    }

    Expr from_operands(Expr e, bool above) {
        if (e->op == Op::Div && as_integer(e[1]).value_or(0) > 0) {
            const Expr dividend = of(e[0], above);
            return dividend ? dividend / e[1] : Expr();
        }
        if (e->op != Op::Sum && e->op != Op::Min && e->op != Op::Max && e->op != Op::Select) return {};
        std::vector<Expr> operands;
        for (size_t i = e->op == Op::Select ? 1 : 0; i < e->args.size(); ++i) {
            operands.push_back(of(e[i], e->op == Op::Sum && e->coefficients[i] < 0 ? !above : above));
            if (!operands.back()) return {};
        }
        return e->op == Op::Select ? extremum(above ? Op::Max : Op::Min, operands) : rebuild(e, operands);
    }
};

} // namespace

Expr bound_above(Expr e, Expr variable, Expr lowest, Expr highest) {
    return BoundFinder{{variable}, lowest, highest}.of(e, true);
}

Expr bound_below(Expr e, Expr variable, Expr lowest, Expr highest) {
    return BoundFinder{{variable}, lowest, highest}.of(e, false);
}

Trend trend_of(Expr e, Expr variable) { return TrendFinder{variable}.of(e); }

std::optional<Solution> solve_non_negative(Expr e, Expr variable) {
    std::vector<Term> terms = terms_of(e);
    std::erase_if(terms, [&](const Term& term) { return !depends_on(term.atom, variable); });
    if (terms.size() != 1) return std::nullopt;
    const auto [atom, coefficient] = terms[0];
    const Expr rest = e - atom * coefficient;
    const bool is_lower = coefficient > 0;
    const Expr limit = is_lower ? -(rest / coefficient) : rest / -coefficient;
    if (atom == variable) return Solution{limit, is_lower};
    if (atom->op != Op::Div || atom[1]->op != Op::Const) return std::nullopt;
    const int64_t divisor = atom[1]->payload;
    return solve_non_negative(is_lower ? atom[0] - limit * divisor : (limit + 1) * divisor - 1 - atom[0], variable);
}

} // namespace hlsc
