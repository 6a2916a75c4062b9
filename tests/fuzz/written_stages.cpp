// `stage` of a func in its own update. Nothing else reads such a stage, so it is written at once.
#include "draft.hpp"

#include <algorithm>
#include <array>

namespace hlsc::fuzz {
namespace {

/// How many loops are around a tile at the loop `name`, or nothing if it cannot be written back from there.
std::optional<size_t> tile_depth(const ModelNest& nest, const std::string& name, const FuncSketch& func) {
    const auto named = std::ranges::find(nest.loops, name, &ModelLoop::name);
    if (named == nest.loops.end() || nest.merged > 0) return std::nullopt;
    const size_t depth = nest.settled_depth(nest.loops.end() - named - 1);
    const std::vector<std::string> dimensions = func.dimensions();
    bool is_in_kernel = false;
    for (size_t d = 0; d < nest.loops.size(); ++d) {
        const ModelLoop& loop = nest.at_depth(d);
        const bool is_mixed = std::ranges::find_first_of(loop.roots, dimensions) != loop.roots.end();
        if (loop.is_over && (d < depth ? !loop.runs_in_order() : is_mixed)) return std::nullopt;
        if ((d >= depth && loop.mark == Mark::Block) || (d > depth && loop.is_threads() && !is_in_kernel))
            return std::nullopt;
        is_in_kernel |= loop.mark == Mark::Block || loop.is_threads();
    }
    return depth;
}

/// A loop that every specialization has, and its tile's depth in each.
struct WrittenPlace {
    std::string loop;
    std::vector<size_t> depths;
};

std::vector<WrittenPlace> candidates_inside(const std::vector<size_t>& least, const std::vector<ModelNest>& nests,
                                            const FuncSketch& func) {
    std::vector<WrittenPlace> candidates;
    for (const ModelLoop& loop : nests[0].loops) {
        WrittenPlace candidate{loop.name};
        for (size_t i = 0; i < nests.size() && loop.has_name(); ++i)
            if (const auto depth = tile_depth(nests[i], loop.name, func); depth && *depth >= least[i])
                candidate.depths.push_back(*depth);
        if (candidate.depths.size() == nests.size()) candidates.push_back(candidate);
    }
    return candidates;
}

} // namespace

void write_written_stages(Draft& draft, size_t func, size_t definition, const std::vector<ModelNest>& nests,
                          const Surroundings& outside) {
    constexpr const char* memories[] = {"heap", "stack", "register", "register", "shared", "shared"};
    Random& random = draft.random;
    std::vector<size_t> depths(nests.size());
    for (size_t source = func; random.one_in(source == func ? 5 : 3);) {
        const std::vector<WrittenPlace> candidates = candidates_inside(depths, nests, draft.funcs[func]);
        if (candidates.empty()) return;
        const WrittenPlace candidate = random.pick(candidates);
        depths = candidate.depths;
        Surroundings around = outside;
        for (size_t d = 0; d < depths[0]; ++d) around.enter(nests[0].at_depth(d));
        const bool is_on_chip = around.in_kernel() && draft.taste.device == Device::Cuda;
        const bool may_name_all = draft.funcs[func].definitions.size() == 2 && source == func;

        const size_t stage = draft.add_copy("t", source);
        draft.funcs[stage].is_done = true;
        const Place place{func, may_name_all && random.one_in(4) ? std::nullopt : std::optional(definition),
                          candidate.loop};
        write_stage_call(draft, source, stage, place, memories[random.index(is_on_chip ? 6 : 3)]);
        write_storage_layout(draft, stage);
        source = stage;
    }
}

} // namespace hlsc::fuzz
