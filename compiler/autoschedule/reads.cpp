// How a sweep's lanes or threads step through what it reads, and what that costs.
#include "arith/algebra.hpp"
#include "autoschedule/sweeps.hpp"

#include <algorithm>
#include <utility>

namespace hlsc::autoschedule {
namespace {

/// Past this, a strided read costs what a gather does.
constexpr int64_t widest_stride = 16;
/// A product's tile of sums shares each load, and the processor overlaps it with the arithmetic.
constexpr double shared_load = 0.1;

} // namespace

double Sweep::cost_of(const Reads& reads) const {
    // By Pattern, in operations. A host gather takes about a cycle for each lane.
    constexpr double on_cpu[] = {0.5, 1.4, 4, 6, 8, 6, 0}, on_gpu[] = {1, 2, 3, 8, 8, 3, 5};
    const int64_t block = std::max(period, period_in(reads));
    double total = 0;
    for (const auto& [call, times] : reads) {
        const Pattern pattern = pattern_of(call, block);
        double operations = (problem_->on_gpu() ? on_gpu : on_cpu)[static_cast<size_t>(pattern)];
        if (product && pattern != Pattern::Gathered) operations = shared_load;
        if (pattern == Pattern::Dense) total += times * cost_of_edges(call);
        if (pattern == Pattern::Strided) operations *= std::max(stride_of(call) / 2, 1.0);
        total += times * (is_scalar ? 0.5 : operations == 0 ? 1 : operations * per_operation(call->type));
    }
    return total;
}

/// A clamped row starts and ends with a vector that is read a lane at a time, unless its elements can be gathered.
double Sweep::cost_of_edges(Expr call) const {
    if (problem_->on_gpu() || is_scalar || call->type.bytes() >= 4) return 0;
    const auto is_loop = [&](const Term& t) {
        return t.atom == pure[0].variable || !depends_on(t.atom, pure[0].variable);
    };
    if (std::ranges::all_of(terms_of(like(pure[0].variable, call[0])), is_loop)) return 0;
    return std::min(2.0 * problem_->target.lanes(call->type) / static_cast<double>(pure[0].usual), 1.0);
}

double Sweep::stride_of(Expr call) const {
    int64_t stride = 1;
    visit(call->args, [&](Expr e) {
        for (size_t i = 0; i < e->coefficients.size(); ++i)
            if (e[i] == pure[0].variable) stride = std::max(stride, std::abs(e->coefficients[i]));
        return true;
    });
    return static_cast<double>(std::min(stride, widest_stride));
}

/// The first dimension that is not a few channels.
size_t Sweep::row_dimension(FuncId func) const {
    const std::vector<int64_t>& extents = problem_->sizes.extents(func);
    return extents.size() > 1 && extents[0] <= short_loop ? 1 : 0;
}

std::optional<size_t> Sweep::loop_along_rows(Expr call) const {
    for (size_t i = 1; i < pure.size(); ++i)
        if (pure[i].usual > 1 && depends_on(call[0], pure[i].variable) && !call[0]->reads) return i;
    return std::nullopt;
}

/// The short dimension that data picks along, if the lanes of one block would differ in no other.
std::optional<size_t> Sweep::table_dimension(Expr call, int64_t block) const {
    const FuncId callee = Callee::of(call).func;
    const Expr x = pure[0].variable;
    std::optional<size_t> picked;
    bool has_cells = false;
    for (size_t d = 0; d < call->args.size(); ++d) {
        if (!depends_on(call[d], x)) continue;
        if (base_of(like(x, call[d])) == x / block)
            has_cells = true;
        else if (!call[d]->reads || std::exchange(picked, d))
            return std::nullopt;
    }
    const bool is_short = picked && problem_->sizes.extents(callee)[*picked] <= problem_->target.lanes(call->type);
    return has_cells && is_short && problem_->freedoms.of(callee) == Freedom::Full && !problem_->func(callee).is_input()
               ? picked
               : std::nullopt;
}

/// A read at `x / 8 * 8 + k` or `x % 8` is one point or one run, for a vector that covers one block.
int64_t Sweep::period_in(const Reads& reads) const {
    if (problem_->on_gpu() || !problem_->is_ambitious || is_scalar) return 1;
    const Expr x = pure[0].variable;
    for (const int64_t block : {16, 8})
        for (const auto& [call, times] : reads) {
            if (table_dimension(call, block)) return block;
            for (const Expr coordinate : call->args)
                for (const auto& [atom, coefficient] : terms_of(like(x, coordinate)))
                    if (atom == x % block || (atom == x / block && coefficient % block == 0)) return block;
        }
    return 1;
}

/// Whether each lane steps along a row of its own, in a way that a copy of a fixed size can serve.
bool Sweep::reduces_rows_of(Expr call, size_t moving) const {
    const Func& func = problem_->func(subject.func);
    if (over.empty() || is_narrow() || over[0].usual < 2 * turned_side || channels || product || is_scalar ||
        !problem_->is_ambitious || !is_pointwise(func))
        return false;
    const Expr step = step_of(func.definitions[subject.definition()].over[0]);
    for (size_t d = 1; d < call->args.size(); ++d)
        if (call[d]->reads || depends_on(call[d], step)) return false;
    return call[0] == like(call[0], step) && call[moving] == like(call[moving], pure[0].variable) &&
           Callee::of(call).func != subject.func;
}

Sweep::Pattern Sweep::pattern_of(Expr call, int64_t block) const {
    const FuncId callee = Callee::of(call).func;
    std::vector<size_t> moving;
    for (size_t d = 0; d < call->args.size() && !pure.empty(); ++d)
        if (depends_on(call[d], pure[0].variable)) moving.push_back(d);
    if (moving.empty()) return Pattern::Uniform;
    if (moving.size() > 1) return block > 1 && table_dimension(call, block) ? Pattern::Table : Pattern::Gathered;

    const auto is_block_number = [&](Expr e) { return block > 1 && e == pure[0].variable / block; };
    bool is_regular = true, is_unit = moving[0] == 0;
    visit(call[moving[0]], [&](Expr e) {
        if (!depends_on(e, pure[0].variable) || is_block_number(e)) return false;
        is_regular &= !e->reads && !e->type.is_float();
        is_unit &= e->op != Op::Div && e->op != Op::Mul && e->op != Op::Shr && e->op != Op::Shl;
        for (size_t i = 0; i < e->coefficients.size(); ++i)
            is_unit &=
                std::abs(e->coefficients[i]) == 1 || !depends_on(e[i], pure[0].variable) || is_block_number(e[i]);
        return is_regular;
    });
    if (is_regular && moving[0] <= row_dimension(callee)) return is_unit ? Pattern::Dense : Pattern::Strided;
    if (is_regular && loop_along_rows(call)) return Pattern::Turned;
    if (reduces_rows_of(call, moving[0])) return Pattern::Reduced;
    const int64_t row_bytes = problem_->sizes.extents(callee)[0] * call->type.bytes();
    const int64_t permuted_bytes = problem_->target.vector_bytes == 64 ? 1024 : 128;
    return moving[0] == 0 && !problem_->func(callee).is_input() && row_bytes <= permuted_bytes ? Pattern::Table
                                                                                               : Pattern::Gathered;
}

} // namespace hlsc::autoschedule
