#include "tools/explain/small_call.hpp"

#include "lower/lowered.hpp"
#include "tools/random.hpp"
#include "tools/shapes.hpp"

#include <array>

namespace hlsc {
namespace {

constexpr int64_t usual_side = 128, usual_length = 16384, usual_depth = 3;
constexpr int64_t longest_step = 2048;
/// The most points of an estimate or a default region that is taken as it is.
constexpr int64_t small_volume = 1 << 16, largest_default_volume = 1 << 19;

/// For a buffer's first axis, its second and the rest.
using Sides = std::array<int64_t, 3>;

/// Returns the most block loops that lie inside each other in `block`.
size_t find_block_steps(const Block& block, Sides& steps) {
    size_t deepest = 0;
    for (const Stmt& stmt : block) {
        size_t depth = 0;
        for (const Block* inner : blocks_in(stmt)) depth = std::max(depth, find_block_steps(*inner, steps));
        if (const auto* loop = stmt.as<For>(); loop != nullptr && loop->kind == LoopKind::Block) {
            int64_t& step = steps.at(depth++);
            step = std::clamp(as_integer(loop->step).value_or(1), step, longest_step);
        }
        deepest = std::max(deepest, depth);
    }
    return deepest;
}

Sides whole_tiles(const Lowered& lowered) {
    const auto is_flat = [](const Parameter& parameter) { return parameter.dimensions.size() <= 1; };
    Sides sides{std::ranges::all_of(lowered.pipeline.parameters, is_flat) ? usual_length : usual_side, usual_side,
                usual_depth};
    Sides steps{1, 1, 1};
    find_block_steps(lowered.outline, steps);
    for (size_t i = 0; i < sides.size(); ++i) sides[i] = (sides[i] + steps[i] - 1) / steps[i] * steps[i];
    return sides;
}

Region small_region(const Parameter& parameter, const Sides& sides, const std::map<std::string, Extent>& named) {
    Region region;
    size_t axes = 0;
    for (const Dimension& dimension : parameter.dimensions) {
        const bool is_constant = dimension.demanded && as_integer(dimension.demanded->end);
        const int64_t extent = dimension.name == "c" || is_constant ? usual_depth : sides[std::min<size_t>(axes++, 2)];
        region.push_back(named.contains(dimension.name) ? named.at(dimension.name) : Extent{0, extent});
    }
    return region;
}

/// The buffers' estimates count only if all are small, and the command line sizes none.
std::vector<Given> with_small_estimates(const Program& program, const std::vector<Given>& given) {
    std::vector<Given> with_scalars = given, with_all = given;
    bool takes_all = true;
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = program.pipeline.parameters[i];
        Region region;
        for (const Expr value : program.estimate_of(parameter)) {
            if (parameter.is_buffer()) region.push_back({0, value->payload});
            if (!parameter.is_buffer() && !given[i].scalar)
                with_scalars[i].scalar = with_all[i].scalar = {value->payload};
        }
        takes_all &= !given[i].region && !given[i].data && volume(region) <= small_volume;
        if (!region.empty()) with_all[i].region = region;
    }
    return takes_all ? with_all : with_scalars;
}

} // namespace

Arguments small_call(const Algorithm& algorithm, const std::vector<Given>& on_command_line) {
    const Pipeline& pipeline = algorithm.pipeline();
    const std::vector<Given> given = with_small_estimates(algorithm.program, on_command_line);
    const auto is_sized = [&](size_t i) { return given[i].region || given[i].data; };
    Arguments arguments = given_arguments(pipeline, given);
    std::map<std::string, Extent> named;
    for (size_t i = 0; i < given.size(); ++i)
        for (size_t d = 0; is_sized(i) && d < arguments[i].buffer.region.size(); ++d)
            named.try_emplace(pipeline.parameters[i].dimensions[d].name, arguments[i].buffer.region[d]);

    const Sides sides = whole_tiles(*algorithm.lowered);
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (!parameter.is_buffer()) arguments[i].scalar = scalar_or_default(parameter, given[i]);
        if (!is_sized(i)) arguments[i].buffer.region = small_region(parameter, sides, named);
    }
    apply_demands(pipeline, given, arguments);
    apply_default_regions(pipeline, given, arguments);
    // A corner of a large output shows as much as the whole.
    for (size_t i = 0; i < given.size() && named.empty(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        Region& region = arguments[i].buffer.region;
        if (parameter.kind != Parameter::Kind::Output || volume(region) <= largest_default_volume) continue;
        const Region corner = small_region(parameter, sides, named);
        for (size_t d = 0; d < region.size(); ++d)
            if (!parameter.dimensions[d].demanded) region[d].extent = std::min(region[d].extent, corner[d].extent);
    }
    fit_inputs(algorithm, given, Fit::Grow, arguments);
    allocate_buffers(pipeline, arguments);

    Random seeded(1);
    for (size_t i = 0; i < given.size(); ++i) {
        const bool is_made_up = pipeline.parameters[i].kind == Parameter::Kind::Input && !given[i].data;
        if (is_made_up) fill(arguments[i].buffer, DataKind::Picture, seeded);
    }
    return arguments;
}

} // namespace hlsc
