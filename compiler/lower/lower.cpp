#include "lower/parameters.hpp"
#include "lower/passes.hpp"

namespace hlsc {
namespace {

/// The comment at the top of each pass says why it runs where it does. False if an error was reported.
bool run_passes(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics) {
    const auto is_clean = [&, before = diagnostics.error_count()] { return diagnostics.error_count() == before; };
    build_loops(lowered, schedule, diagnostics);
    if (is_clean()) make_tiles(lowered, schedule, diagnostics);
    if (is_clean()) shape_warps(lowered, diagnostics);
    if (!is_clean()) return false;
    simplify_indices(lowered, schedule);
    gather_merges(lowered);
    use_textures(lowered, schedule, diagnostics);
    if (!lowered.target.traces) find_overruns(lowered); // their points are not real
    partition_loops(lowered);
    overrun_edges(lowered);
    number_lanes(lowered);
    place_barriers(lowered);
    size_storage(lowered, diagnostics);
    if (!is_clean()) return false;
    shape_kernels(lowered);
    interleave_stores(lowered);
    unroll_loops(lowered, diagnostics);
    if (!is_clean()) return false;
    prune_tiles(lowered);
    gather_words(lowered);
    track_sides(lowered, diagnostics);
    verify(lowered);
    return is_clean();
}

} // namespace

std::shared_ptr<const Lowered> lower(const Extended& algorithm, const std::vector<Directive>& directives,
                                     const Target& target, Diagnostics& diagnostics) {
    const std::optional<Schedule> schedule = apply_schedule(algorithm, directives, target.device, diagnostics);
    if (!schedule) return nullptr;
    std::shared_ptr<Lowered> result;
    for (std::vector<Buffer>& parameters : layouts_to_compile(algorithm, *schedule, diagnostics)) {
        Lowered lowered{algorithm.pipeline, algorithm.bounds, target, std::move(parameters)};
        if (!run_passes(lowered, *schedule, diagnostics)) return nullptr;
        if (result)
            result->variants.push_back(std::move(lowered));
        else
            result = std::make_shared<Lowered>(std::move(lowered));
    }
    return result;
}

} // namespace hlsc
