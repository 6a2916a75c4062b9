#include "tools/explain/page/calls.hpp"

#include "lower/lowered.hpp"
#include "tools/shapes.hpp"

namespace hlsc::page {
namespace {

constexpr int64_t shortest_side = 8, longest_tile = 1024, channels = 3;

/// By the names of dimensions.
using Lengths = std::map<std::string, int64_t>;

/// The longest step that a split makes a loop take along each of the nest's first axes.
void add_tile_sides(const Nest& nest, int64_t lanes, Lengths& sides) {
    std::vector<int64_t> steps(nest.axes.size(), 1);
    for (const auto& [is_fuse, whole, outer, inner, factor] : nest.reshapes) {
        if (is_fuse || nest.axes[whole].roots.size() != 1) continue;
        steps[inner] = steps[whole];
        steps[outer] =
            std::clamp<int64_t>(steps[whole] * (factor ? as_integer(factor).value_or(1) : lanes), 1, longest_tile);
        int64_t& side = sides[nest.axes[*nest.axes[whole].roots.begin()].name];
        side = std::max(side, steps[outer]);
    }
}

/// The outputs' tiles, and along what those leave whole, the largest of any func's.
Lengths tile_sides(const Algorithm& algorithm) {
    const Lowered& lowered = *algorithm.lowered;
    Diagnostics repeated;
    const std::optional<Schedule> schedule =
        apply_schedule(*algorithm.extended, algorithm.directives, lowered.target.device, repeated);
    Lengths of_outputs, of_others;
    if (!schedule) return of_outputs;
    for (const FuncId func : schedule->order)
        for (const Nest& nest : schedule->of[func].nests)
            add_tile_sides(nest, lowered.target.lanes(schedule->funcs[func].types[0]),
                           lowered.pipeline.is_output(func) ? of_outputs : of_others);
    of_outputs.merge(of_others);
    return of_outputs;
}

/// Room for a picture where the outputs have their two main axes, and a short run along the rest.
Lengths untiled_sides(const Pipeline& pipeline) {
    Lengths sides;
    for (const Parameter::Kind kind : {Parameter::Kind::Output, Parameter::Kind::Input})
        for (const Parameter& parameter : pipeline.parameters) {
            if (parameter.kind != kind) continue;
            const std::array<int64_t, 3> usual{parameter.dimensions.size() == 1 ? 24 : 12, shortest_side, 2};
            size_t axes = 0;
            for (const Dimension& dimension : parameter.dimensions) {
                if (dimension.demanded && as_integer(dimension.demanded->end)) continue;
                const int64_t side = dimension.name == "c" ? channels : usual[std::min<size_t>(axes++, 2)];
                sides.try_emplace(dimension.name,
                                  kind == Parameter::Kind::Input ? std::min(side, shortest_side) : side);
            }
        }
    return sides;
}

/// Ever smaller.
std::vector<Lengths> sides_to_try(const Pipeline& pipeline, Lengths& tiles) {
    Lengths usual = untiled_sides(pipeline), scant = usual;
    for (auto& [name, side] : usual) {
        const int64_t tile = tiles[name];
        if (side <= channels && tile <= shortest_side) continue;
        side = std::max(side, tile <= 8 ? 3 * tile : tile <= 32 ? 2 * tile : tile + tile / 2);
        scant[name] = std::max(scant[name], tile <= 16 ? 2 * tile : tile + tile / 4);
    }
    std::vector<Lengths> all{usual};
    if (scant != usual) all.push_back(scant);
    // The two longest sides are halved each time, so there are few to try.
    for (Lengths less = scant; !less.empty(); all.push_back(less)) {
        const auto longest = [&]() -> int64_t& {
            return std::ranges::max_element(less, {}, &Lengths::value_type::second)->second;
        };
        if (longest() <= shortest_side) break;
        for (int i = 0; i < 2 && longest() > shortest_side; ++i) longest() = std::max(longest() / 2, shortest_side);
    }
    return all;
}

/// Text needs no value for a scalar, so the page does not ask for one either.
Value scalar_to_show(const Program& program, const Parameter& parameter, const Given& given) {
    if (given.scalar) return *given.scalar;
    const std::span<const Expr> estimate = program.estimate_of(parameter);
    for (const Expr value : {estimate.empty() ? Expr() : estimate[0], parameter.default_value})
        if (value) return {value->payload};
    const Type type = parameter.type;
    Value value = convert(type, types::i32, {2});
    if (parameter.lowest) value = apply(Op::Max, type, value, {parameter.lowest->payload});
    if (parameter.highest) value = apply(Op::Min, type, value, {parameter.highest->payload});
    return value;
}

/// Gives the outputs the ranges that they demand. Where `crops`, the rest keep within their defaults.
void fit_outputs(const Pipeline& pipeline, const std::vector<Given>& given, bool crops, Arguments& arguments) {
    Entry entry(pipeline, arguments);
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& output = pipeline.parameters[i];
        if (output.kind != Parameter::Kind::Output || given[i].region) continue;
        for (size_t d = 0; d < output.dimensions.size(); ++d) {
            const Dimension& dimension = output.dimensions[d];
            Extent& range = arguments[i].buffer.region[d];
            if (dimension.demanded) {
                range = entry.extent(*dimension.demanded);
            } else if (crops && dimension.default_range) {
                const Extent whole = entry.extent(*dimension.default_range);
                range = {whole.min, std::min(range.extent, whole.extent)};
            }
        }
    }
}

Arguments call_with(const Algorithm& algorithm, const std::vector<Given>& given, Lengths sides) {
    const Pipeline& pipeline = algorithm.pipeline();
    Arguments arguments = given_arguments(pipeline, given);
    std::map<std::string, Extent> named;
    for (size_t i = 0; i < given.size(); ++i)
        for (size_t d = 0; given[i].region && d < given[i].region->size(); ++d)
            named.try_emplace(pipeline.parameters[i].dimensions[d].name, (*given[i].region)[d]);
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (!parameter.is_buffer()) arguments[i].scalar = scalar_to_show(algorithm.program, parameter, given[i]);
        for (size_t d = 0; !given[i].region && !given[i].data && d < parameter.dimensions.size(); ++d) {
            const std::string& name = parameter.dimensions[d].name;
            arguments[i].buffer.region[d] = named.contains(name) ? named.at(name) : Extent{0, sides[name]};
        }
    }
    apply_demands(pipeline, given, arguments);
    const auto sizes_an_input = [&](const Given& one) {
        return one.data || (one.region && pipeline.parameters[&one - given.data()].kind == Parameter::Kind::Input);
    };
    const bool crops = std::ranges::any_of(given, sizes_an_input);
    if (crops && !named.empty()) apply_default_regions(pipeline, given, arguments);
    fit_outputs(pipeline, given, crops, arguments);
    fit_inputs(algorithm, given, Fit::Grow, arguments);
    fit_outputs(pipeline, given, crops, arguments);
    return arguments;
}

} // namespace

std::vector<ShownCall> calls_to_show(const Algorithm& algorithm, const std::vector<Given>& given) {
    const bool is_asked = std::ranges::any_of(given, [](const Given& one) { return one.region.has_value(); });
    const Pipeline& pipeline = algorithm.pipeline();
    Lengths tiles = tile_sides(algorithm);
    std::vector<ShownCall> calls;
    for (const Lengths& sides : sides_to_try(pipeline, tiles)) {
        ShownCall& call = calls.emplace_back(ShownCall{call_with(algorithm, given, sides)});
        for (size_t i = 0; i < given.size(); ++i)
            for (size_t d = 0; d < pipeline.parameters[i].dimensions.size(); ++d) {
                const Dimension& dimension = pipeline.parameters[i].dimensions[d];
                const int64_t extent = call.arguments[i].buffer.region[d].extent;
                call.is_below_a_tile |= pipeline.parameters[i].kind == Parameter::Kind::Output && !dimension.demanded &&
                                        extent > channels && extent < tiles[dimension.name];
            }
        if (is_asked) break;
    }
    return calls;
}

} // namespace hlsc::page
