// Decides where each func is computed.
#include "draft.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hlsc::fuzz {
namespace {

using Group = std::vector<size_t>;

class Placer {
public:
    explicit Placer(Draft& draft) : draft_(draft), funcs_(draft.funcs), random_(draft.random) {}

    void run() {
        for (Group ready = ready_funcs(); !ready.empty(); ready = ready_funcs()) {
            const size_t id = random_.pick(ready);
            if (is_used(id) && write_copies(id)) continue;
            funcs_[id].is_done = true;
            if (is_used(id)) schedule(id, ready);
        }
    }

private:
    bool is_used(size_t id) const { return funcs_[id].is_output || !funcs_[id].uses.empty(); }

    /// A func has wrappers or stages, and a stage has only stages, which keep its uses inside its loop.
    bool write_copies(size_t id) {
        DraftFunc& func = funcs_[id];
        const bool may_wrap = !func.staged_at && !std::exchange(func.had_wrappers_drawn, true);
        if (may_wrap && write_wrappers(draft_, id)) return true;
        return (!func.is_wrapped || !func.staged_for.empty()) && write_stage(draft_, id);
    }

    /// Those whose callers are all done, so none of them needs another.
    Group ready_funcs() const {
        std::set<size_t> called;
        for (const DraftFunc& func : funcs_)
            for (const DefinitionSketch& definition : func.definitions)
                for (const auto& [callee, points] : definition.reads)
                    if (!func.is_done) called.insert(callee);
        Group ready;
        for (size_t id = 0; id < funcs_.size(); ++id)
            if (!funcs_[id].is_done && !called.contains(id)) ready.push_back(id);
        return ready;
    }

    double total(size_t id, double Use::* measure) const {
        double sum = 0;
        for (const Use& use : funcs_[id].uses) sum += use.*measure;
        return sum;
    }

    /// Beyond this, recomputing a func would make the case so slow that it looks like a hang.
    bool may_move(size_t id) const {
        double steps = 0;
        for (const DefinitionSketch& definition : funcs_[id].definitions) steps += definition.steps;
        return !funcs_[id].is_output && total(id, &Use::points) * steps <= draft_.most_steps();
    }

    bool is_tied_to_host(size_t id) const {
        return draft_.taste.device == Device::Cuda &&
               std::ranges::any_of(funcs_[id].definitions, &DefinitionSketch::calls_extern);
    }

    void schedule(size_t id, const Group& ready) {
        const DraftFunc& func = funcs_[id];
        if (func.is_input() || func.is_output) write_layout(draft_, id);
        if (func.is_input() || func.is_output) maybe_texture(id);
        if (func.is_input()) return write_prefetch(draft_, id, {});
        if (func.staged_at) return finish_stage(id, func.staged_at->paths);
        // `auto` would cover its wrappers too.
        if (!func.is_wrapped && func.factored.empty() && random_.one_in(func.is_output ? 30 : 14)) return automate(id);
        const bool is_free = func.factored.empty() ? !is_tied_to_host(id) : fits({id}, {{unknown_site()}});
        if (may_move(id) && is_free && total(id, &Use::calls) <= 6 &&
            random_.one_in(func.definitions.size() > 1 ? 6 : 4))
            return leave_unplaced(id);
        place(with_partners(id, ready));
    }

    void maybe_texture(size_t id) {
        if (!random_.one_in(draft_.taste.device == Device::Cuda ? 6 : 40)) return;
        draft_.write(id, {DirectiveKind::Texture, {}});
        funcs_[id].is_texture = true;
    }

    /// With loop directives it is an ordinary func.
    void finish_stage(size_t id, const Paths& paths) {
        if (!random_.one_in(6)) return leave_copy_to_compiler(id, paths);
        write_storage_layout(draft_, id);
        write_loops(draft_, {id}, paths, total(id, &Use::points));
    }

    /// Its source is not offered its loops, where it would make an ordinary func of it.
    void leave_copy_to_compiler(size_t id, const Paths& paths) {
        write_tile_storage(draft_, id, paths);
        draft_.add_uses(funcs_[id].definitions[0], {id, 0, paths, total(id, &Use::points)});
    }

    const Site* unknown_site() { return &draft_.sites.emplace_back(Site{{{}, Mark::Unknown}}); }

    void automate(size_t id) {
        draft_.write(id, {DirectiveKind::Auto, {}});
        for (size_t k = 0; k < funcs_[id].definitions.size(); ++k) {
            Use use{id, k, {{unknown_site()}}, std::max(total(id, &Use::points), 1.0), total(id, &Use::calls)};
            use.is_automatic = true;
            draft_.add_uses(funcs_[id].definitions[k], use);
        }
    }

    /// It is inlined, or if it has updates, goes somewhere around its uses.
    void leave_unplaced(size_t id) {
        const DraftFunc& func = funcs_[id];
        if (random_.one_in(2)) draft_.write(id, {DirectiveKind::ComputeInline, {}});
        if (func.definitions.size() == 1) {
            for (Use use : func.uses) {
                use.through.push_back(id);
                draft_.add_uses(func.definitions[0], use);
            }
            return;
        }
        Path somewhere;
        for (const Site* site : func.uses[0].paths[0])
            somewhere.push_back(&draft_.sites.emplace_back(Site{site->loop, site->single_thread}));
        somewhere.push_back(unknown_site());
        write_storage(draft_, id, {somewhere});
        write_loops(draft_, {id}, {somewhere}, total(id, &Use::points));
    }

    /// Adds funcs that `compute_with` may merge it with.
    Group with_partners(size_t id, const Group& ready) {
        Group group{id};
        const bool is_careless = draft_.breaks_a_rule();
        for (size_t other = 0; other < funcs_.size() && group.size() < 3 && !is_tied_to_host(id); ++other) {
            DraftFunc& func = funcs_[other];
            if (func.is_done || func.is_input() || func.staged_at || !is_used(other) || is_tied_to_host(other))
                continue;
            if ((!is_careless && std::ranges::count(ready, other) == 0) || random_.one_in(4)) continue;
            func.is_done = true;
            group.push_back(other);
        }
        return group;
    }

    void place(const Group& group) {
        const bool moves = std::ranges::all_of(group, [&](size_t id) { return may_move(id); }) && !random_.one_in(6);
        const Level level = moves ? level_inside(group) : Level{};
        double points = 1;
        for (const size_t id : group) {
            if (level.place) {
                const auto& [func, definition, loop] = *level.place;
                draft_.write(id, {DirectiveKind::ComputeAt, {draft_.name_of(func, definition.value_or(0)), loop}});
                points = std::max(points, total(id, &Use::points));
                draft_.excuse_place_between_threads(*level.place, paths_of(funcs_[id].uses));
            } else if (!funcs_[id].is_output || random_.one_in(8)) {
                draft_.write(id, {DirectiveKind::ComputeRoot, {}});
                maybe_texture(id);
            }
            if (level.place && group.size() == 1 && funcs_[id].is_copy && random_.one_in(2))
                return leave_copy_to_compiler(id, level.paths);
            if (!funcs_[id].is_output) write_storage(draft_, id, level.paths);
            write_prefetch(draft_, id, level);
        }
        write_loops(draft_, group, level.paths, points);
    }

    /// Whether the loops that they already have are legal there.
    bool fits(const Group& group, const Paths& paths) const {
        const Surroundings outside = surroundings_of(paths);
        for (const size_t id : group)
            for (size_t k = 0; k < funcs_[id].definitions.size(); ++k) {
                const ModelNest nest = first_nest(draft_, id, k);
                if (!nests_well(nest, outside) || !is_small(nest, outside)) return false;
            }
        return true;
    }

    /// Nothing unless the place is around all their uses, and puts them all in the same loops.
    std::optional<Paths> paths_at(const Group& group, const Place& place) const {
        const std::optional<Paths> first = cut_at(paths_of(funcs_[group[0]].uses), place);
        for (const size_t id : group) {
            const std::optional<Paths> own = cut_at(paths_of(funcs_[id].uses), place);
            if (!own || !std::ranges::is_permutation(*own, *first)) return std::nullopt;
        }
        return fits(group, *first) ? first : std::nullopt;
    }

    /// On the GPU some places matter more than their share.
    bool is_favoured(const Level& level) const {
        const Surroundings around = surroundings_of(level.paths);
        if (draft_.taste.likes_tiles) return around.in_kernel();
        if (draft_.taste.likes_warps) return around.in_kernel() && !around.lane;
        return draft_.taste.likes_host && !around.in_kernel();
    }

    Level level_inside(const Group& group) {
        const Paths uses = paths_of(funcs_[group[0]].uses);
        const bool is_careless = draft_.breaks_a_rule();
        std::vector<Level> levels, favoured;
        for (const Place& place : places_on(random_.pick(uses)))
            if (const auto paths = paths_at(group, place); paths || is_careless)
                levels.push_back({place, paths.value_or(uses)});
        std::ranges::copy_if(levels, std::back_inserter(favoured), [&](const Level& l) { return is_favoured(l); });
        if (levels.empty()) return {};
        return random_.pick(favoured.empty() || random_.one_in(5) ? levels : favoured);
    }

    Draft& draft_;
    std::deque<DraftFunc>& funcs_;
    Random& random_;
};

} // namespace

ScheduleSketch random_schedule(const AlgorithmSketch& algorithm, Device device, Random& random) {
    if (random.one_in(40)) return {}; // the compiler writes it
    Draft draft(algorithm, device, random);
    Placer(draft).run();
    write_estimates(draft);
    draft.sketch.text = sequence(
        {"schedule fuzzed for ", device == Device::Cuda ? "cuda" : "cpu", " {\n", sequence(draft.lines), "}\n"});
    return draft.sketch;
}

} // namespace hlsc::fuzz
