#include "autoschedule/sizes.hpp"

#include "arith/prover.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc::autoschedule {
namespace {

constexpr int64_t signal_length = 1 << 20, picture_side = 2048, volume_side = 256, few = 3, usual_integer = 8;

Expr usual_scalar(const Program& program, const Parameter& scalar) {
    if (const std::span<const Expr> given = program.estimate_of(scalar); !given.empty()) return given[0];
    if (scalar.default_value) return scalar.default_value;
    Graph& graph = *program.pipeline.graph;
    if (scalar.type.is_float()) return scalar.highest ? scalar.highest : graph.real(scalar.type, 1);
    const Limits limits = scalar.value->limits;
    return graph.integer(scalar.type, std::max(std::min(usual_integer, limits.max), limits.min));
}

/// A long signal, a picture with a few channels, or a volume if it has a `z`.
int64_t guessed_extent(const Pipeline& pipeline, const Parameter& buffer, size_t d) {
    if (std::ranges::all_of(pipeline.parameters, [](const Parameter& p) { return p.dimensions.size() <= 1; }))
        return signal_length;
    const auto is_axis = [](const Dimension& dimension) { return !dimension.demanded && dimension.name != "c"; };
    const bool is_volume = std::ranges::count(buffer.dimensions, "z", &Dimension::name) > 0;
    const auto axes_before = std::ranges::count_if(std::span(buffer.dimensions).first(d), is_axis);
    if (!is_axis(buffer.dimensions[d]) || axes_before >= (is_volume ? 3 : 2)) return few;
    return is_volume ? volume_side : picture_side;
}

/// The estimate for this dimension, or else for the first of its name.
std::optional<int64_t> estimated_extent(const Program& program, const Parameter& buffer, size_t d) {
    if (!program.estimate_of(buffer).empty()) return program.estimate_of(buffer)[d]->payload;
    for (const Parameter& other : program.pipeline.parameters)
        for (size_t k = 0; k < other.dimensions.size() && !program.estimate_of(other).empty(); ++k)
            if (other.dimensions[k].name == buffer.dimensions[d].name) return program.estimate_of(other)[k]->payload;
    return std::nullopt;
}

ExprMap usual_parameters(const Program& program, Choices* choices) {
    const bool follows_the_call = ask(choices, "sizes", 2) == 1;
    ExprMap values;
    Graph& graph = *program.pipeline.graph;
    for (const Parameter& parameter : program.pipeline.parameters)
        if (!parameter.is_buffer()) values[parameter.value] = usual_scalar(program, parameter);
    for (const Parameter& parameter : program.pipeline.parameters)
        for (size_t d = 0; d < parameter.dimensions.size(); ++d) {
            const Dimension& dimension = parameter.dimensions[d];
            int64_t first = 0;
            int64_t extent =
                estimated_extent(program, parameter, d).value_or(guessed_extent(program.pipeline, parameter, d));
            const std::optional<Range> range = dimension.demanded ? dimension.demanded : dimension.default_range;
            if (range && program.estimate_of(parameter).empty()) {
                Rewriter known(values);
                const auto min = as_integer(known(range->min)), end = as_integer(known(range->end));
                if (min && end && *end > *min)
                    std::tie(first, extent) = std::pair(*min, *end + range->inclusive - *min);
            }
            if (follows_the_call && choices->extents.contains(parameter.name))
                extent = std::max<int64_t>(choices->extents.at(parameter.name)[d], 1);
            values[dimension.min] = graph.integer(types::i32, first);
            values[dimension.extent] = graph.integer(types::i32, extent);
            values[dimension.max] = graph.integer(types::i32, first + extent - 1);
        }
    return values;
}

} // namespace

UsualSizes::UsualSizes(const Program& program, const Extended& algorithm, Choices* choices)
    : algorithm_(algorithm), known_(usual_parameters(program, choices)) {}

int64_t UsualSizes::extent(const Interval& range) {
    const std::optional<int64_t> known = value(range.extent());
    return std::clamp<int64_t>(known ? *known : Prover().upper_bound(range.extent()), 1, UINT32_MAX);
}

int64_t UsualSizes::steps(const Range& range) {
    const std::optional<int64_t> min = value(range.min), end = value(range.end);
    return min && end ? std::max<int64_t>(*end + range.inclusive - *min, 1) : usual_integer;
}

const std::vector<int64_t>& UsualSizes::extents(FuncId func) {
    const auto [entry, is_new] = extents_.try_emplace(func);
    if (is_new)
        for (const Interval& range : algorithm_.bounds.boxes[func].dims) entry->second.push_back(extent(range));
    return entry->second;
}

double UsualSizes::points(FuncId func) {
    double product = 1;
    for (const int64_t extent : extents(func)) product *= static_cast<double>(extent);
    return product;
}

int64_t UsualSizes::bytes_per_point(FuncId func) const {
    int64_t bytes = 0;
    for (const Type type : algorithm_.pipeline.funcs[func].types) bytes += type.bytes();
    return bytes;
}

} // namespace hlsc::autoschedule
