// `stage` of what a loop reads. The stage is a func that is placed from the start, and waits its turn for the rest.
#include "draft.hpp"

#include <algorithm>
#include <array>

namespace hlsc::fuzz {
namespace {

/// A stage that could be written.
struct Candidate {
    Place place;
    std::string memory;
    Paths paths;                ///< the loops around its tile
    std::vector<size_t> served; ///< positions among the source's uses
    bool is_unsure = false;     ///< it may serve others too, and then not be around them
};

bool belongs_to(const Site& site, size_t func) { return std::ranges::count(site.owners, func, &Owner::func) > 0; }

/// The loops around the tile, or nothing if a use at the end of `path` is outside it.
std::optional<Path> around_tile(Path path, const Place& place, const std::string& memory) {
    size_t depth = depth_of(place, path);
    if (depth == 0) return std::nullopt;
    // A thread's own tile goes inside the thread loops.
    for (; (memory == "register" || memory == "stack") && path[depth - 1]->has_threads_inside; ++depth)
        if (depth == path.size() || !belongs_to(*path[depth], place.func)) return std::nullopt;
    path.resize(depth);
    return path;
}

class StageWriter {
public:
    StageWriter(Draft& draft, size_t source)
        : draft_(draft), random_(draft.random), id_(source), source_(draft.funcs[source]) {}

    bool write() {
        const Path path = random_.pick(random_.pick(source_.uses).paths);
        const bool takes_risks = random_.one_in(4);
        std::vector<Candidate> candidates, favoured;
        for (const Place& place : places_on(path)) {
            const Path outside(path.begin(), path.begin() + static_cast<ptrdiff_t>(depth_of(place, path)));
            const std::optional<Candidate> candidate = consider(place, draw_memory(outside));
            if (!candidate || (candidate->is_unsure && !takes_risks)) continue;
            candidates.push_back(*candidate);
            if (steps_through_tiles(outside)) favoured.push_back(*candidate);
        }
        if (candidates.empty()) return false;
        const bool favours =
            !favoured.empty() && !source_.staged_at && !random_.one_in(draft_.taste.likes_tiles ? 6 : 2);
        make(random_.pick(favours ? favoured : candidates));
        return true;
    }

private:
    /// Whether the innermost loop is the outer part of a split reduction, or a block's own serial loop.
    static bool steps_through_tiles(const Path& path) {
        const ModelLoop& loop = path.back()->loop;
        const Surroundings around = surroundings_of({path});
        return loop.runs_in_order() &&
               ((loop.is_over && loop.reshapes > 0 && !loop.is_inner) || (around.block && !around.thread));
    }

    std::string draw_memory(const Path& path) {
        if (!surroundings_of({path}).in_kernel() || draft_.taste.device != Device::Cuda)
            return random_.pick(std::array{"heap", "stack", "register"});
        if (!source_.staged_at && !random_.one_in(draft_.taste.likes_tiles ? 5 : 2)) return "shared";
        return random_.pick(std::array{"register", "register", "register", "stack", "heap", "shared"});
    }

    std::optional<Candidate> consider(const Place& place, const std::string& memory) const {
        if (source_.staged_for.contains(place.func)) return std::nullopt;
        Candidate candidate{place, memory};
        double points = 0;
        for (size_t i = 0; i < source_.uses.size(); ++i) {
            const Use& use = source_.uses[i];
            Paths tiles;
            for (const Path& path : use.paths)
                if (const auto tile = around_tile(path, place, memory)) tiles.push_back(*tile);
            const bool is_named = use.func == place.func && use.definition == place.definition.value_or(use.definition);
            const bool is_inside = tiles.size() == use.paths.size();
            if (is_named && !is_inside) return std::nullopt;
            if (is_named || (is_inside && !any_site(use, [](const Site* site) { return site->owners.size() != 1; }))) {
                candidate.served.push_back(i);
                candidate.paths.insert(candidate.paths.end(), tiles.begin(), tiles.end());
                points += use.points;
            } else if (use.func != place.func) {
                candidate.is_unsure |= any_site(
                    use, [&](const Site* site) { return site->owners.empty() || belongs_to(*site, place.func); });
            }
        }
        candidate.paths = distinct(candidate.paths);
        if (candidate.served.empty() || points > draft_.most_steps() || !is_inside_source(candidate))
            return std::nullopt;
        return candidate;
    }

    static bool any_site(const Use& use, const auto& test) {
        return std::ranges::any_of(use.paths, [&](const Path& path) { return std::ranges::any_of(path, test); });
    }

    /// A chain goes inward.
    bool is_inside_source(const Candidate& candidate) const {
        return !source_.staged_at || std::ranges::all_of(candidate.paths, [&](const Path& inner) {
            return std::ranges::any_of(source_.staged_at->paths, [&](const Path& outer) {
                return std::ranges::mismatch(outer, inner).in1 == outer.end();
            });
        });
    }

    void make(const Candidate& candidate) {
        const size_t id = draft_.add_copy("t", id_);
        DraftFunc& stage = draft_.funcs[id];
        stage.staged_at = {candidate.place, candidate.paths};
        for (size_t i = candidate.served.size(); i-- > 0;) {
            const auto use = source_.uses.begin() + static_cast<ptrdiff_t>(candidate.served[i]);
            for (const size_t inlined : use->through) draft_.funcs[inlined].may_be_copied = true;
            stage.uses.push_back(*use);
            source_.uses.erase(use);
        }
        // An earlier tile that is now filled from this one may be shared by threads that each have their own of this.
        const auto is_by_stage = [&](const Use& use) { return draft_.funcs[use.func].staged_at.has_value(); };
        if (candidate.memory != "shared" && std::ranges::any_of(stage.uses, is_by_stage))
            draft_.sketch.excuses.insert("stage-place");
        source_.is_wrapped = true;
        source_.staged_for.insert(candidate.place.func);
        source_.has_unsure_uses = candidate.is_unsure;
        if (candidate.is_unsure) draft_.sketch.excuses.insert("compute-place");
        const bool is_own = candidate.memory == "register" || candidate.memory == "stack";
        if (!is_own) draft_.excuse_place_between_threads(candidate.place, paths_of(stage.uses));
        write_stage_call(draft_, id_, id, candidate.place, candidate.memory);
        // It moves into the thread loops, and takes what it reads along.
        if (is_own && draft_.taste.device == Device::Cuda) draft_.sketch.excuses.insert("prefetch");
        // The threads may be unable to stop together, or a block's only thread may compute the source for itself.
        if (candidate.memory == "shared" && (surroundings_of(candidate.paths).thread || !source_.is_input()))
            draft_.lines.back().doubts.emplace_back("stage-place");
    }

    Draft& draft_;
    Random& random_;
    size_t id_;
    DraftFunc& source_;
};

} // namespace

bool write_stage(Draft& draft, size_t func) {
    const DraftFunc& source = draft.funcs[func];
    if (source.uses.empty() || source.has_unsure_uses || std::ranges::any_of(source.uses, &Use::is_automatic))
        return false;
    const bool is_first = !source.staged_at && source.staged_for.empty();
    const bool is_likely = is_first && draft.taste.likes_tiles && (source.is_input() || draft.random.one_in(2));
    if (is_likely ? draft.random.one_in(8) : !draft.random.one_in(source.staged_at ? 4 : 6)) return false;
    return StageWriter(draft, func).write();
}

void write_stage_call(Draft& draft, size_t source, size_t stage, const Place& place, const std::string& memory) {
    const Call call{DirectiveKind::Stage,
                    {draft.name_of(place.func, place.definition.value_or(0)), place.loop, memory}};
    draft.write(stage, draft.name_of(source), {call}, draft.name_of(stage));
    draft.lines.back().doubts = doubts_about(memory, draft.taste.device);
}

} // namespace hlsc::fuzz
