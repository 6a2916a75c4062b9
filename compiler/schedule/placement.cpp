#include "schedule/placement.hpp"

#include "bounds/footprint.hpp"
#include "schedule/stages.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace hlsc {
namespace {

Path prefix(const Path& path, size_t length) { return {path.begin(), path.begin() + static_cast<ptrdiff_t>(length)}; }

/// For each path to a use of a func, the stored func that uses it there.
using Uses = std::map<Path, FuncId>;

Path followed_by(Path path, const Nest& nest) {
    for (const Loop& loop : nest.loops) path.push_back(loop.site);
    return path;
}

Path common_prefix(const Uses& uses) {
    const Path& first = uses.begin()->first;
    return {first.begin(), std::ranges::mismatch(first, uses.rbegin()->first).in1};
}

class Placer {
public:
    Placer(Schedule& schedule, Variables& variables, Diagnostics& diagnostics)
        : schedule_(schedule), variables_(variables), diagnostics_(diagnostics), uses_(schedule.funcs.size()),
          paths_(schedule.funcs.size()) {}

    /// Its consumers must have been placed.
    bool place(FuncId func, const WrittenPlacement& written) {
        if (!schedule_.of[func].is_stored) {
            for (const Definition& definition : variables_.pipeline().funcs[func].definitions)
                for (const FuncId callee : callees_of(definition))
                    uses_[callee].insert(uses_[func].begin(), uses_[func].end());
            return true;
        }
        if (!find_paths(func, written.compute)) return false;
        drop_inner_paths(paths_[func]);
        for (const Path& path : paths_[func]) {
            const std::optional<size_t> stored_inside = storage_depth(func, path, written.store);
            if (!stored_inside || !hoist_storage(func, path, *stored_inside, written.hoist)) return false;
            record(func, path, *stored_inside);
        }
        return true;
    }

    std::vector<std::set<Path>> take_paths() { return std::move(paths_); }

private:
    const Nest& nest_at(const Site& site) const { return schedule_.nest_at(site); }
    Loop& loop_at(const Site& site) const { return schedule_.loop_at(site); }
    Contents& contents_at(const Path& path, size_t depth) const {
        return depth == 0 ? schedule_.root : loop_at(path[depth - 1]).contents;
    }
    const std::string& name_of(FuncId func) const { return schedule_.funcs[func].path; }

    std::string spell(const Site& site) const {
        return fmt::format("{}, {}", schedule_.name_of({site.func, site.nest}),
                           nest_at(site).written_name_of(loop_at(site)));
    }

    /// The `directive`s that name each loop on the path, after `first`.
    std::string list_loops(std::string first, std::string_view directive, std::string_view last_argument,
                           const Path& path) const {
        for (const Site& site : path)
            if (nest_at(site).can_name(loop_at(site)))
                first += fmt::format(", {}({}{})", directive, spell(site), last_argument);
        return first;
    }

    /// Offers each place on the path instead of the one that `written` names, the innermost first.
    void offer_places(Diagnostic& error, const Directive& written, std::string_view root, const Path& path) const {
        for (const Site& site : std::views::reverse(path))
            if (nest_at(site).can_name(loop_at(site)))
                error.edit(written.origin.span, fmt::format("{}_at({})", root, spell(site)));
        error.edit(written.origin.span, fmt::format("{}_root()", root));
    }

    std::string list_places(std::string_view directive, const Path& path) const {
        return list_loops(fmt::format("{}_root()", directive.substr(0, directive.rfind("_at"))), directive, "", path);
    }

    /// The nests of `host` whose loops the path enters, and how many loops are around each.
    std::vector<std::pair<const Nest*, size_t>> nests_on(const Path& path, FuncRef host) const {
        std::vector<std::pair<const Nest*, size_t>> found;
        for (const Nest& nest : schedule_.of[host.func].nests) {
            if (nest.loops.empty() || (host.update && host.definition() != nest.definition)) continue;
            const auto start = std::ranges::find(path, nest.loops[0].site);
            if (start != path.end()) found.emplace_back(&nest, start - path.begin());
        }
        return found;
    }

    /// How many of the path's loops are around the place that `directive` names, if that is on the path.
    std::optional<size_t> depth_on(const Path& path, const Directive& directive) const {
        if (directive.funcs.empty()) return 0;
        for (const auto& [nest, start] : nests_on(path, directive.funcs[0])) {
            const std::optional<size_t> position = nest->position_of(directive.loops[0].name);
            if (!position) continue;
            // A consumer may have settled further out than the loop that both name.
            const size_t inside = directive.kind == DirectiveKind::Stage ? depth_of_stage(*nest, *position, directive)
                                                                         : nest->depth_at(*position);
            const size_t depth = start + inside;
            if (depth <= path.size() && (inside == 0 || path[depth - 1] == nest->loops[inside - 1].site)) return depth;
        }
        return std::nullopt;
    }

    /// A func that only one definition uses goes into each of its specializations.
    void place_at_innermost_use(FuncId func, const Uses& uses) {
        const Path common = common_prefix(uses);
        std::map<Site, Uses> by_nest;
        std::set<std::pair<FuncId, size_t>> definitions;
        for (const auto& use : uses) {
            if (use.first.size() == common.size()) return void(paths_[func].insert(hoisted(func, common)));
            const Site& next = use.first[common.size()];
            by_nest[next].insert(use);
            definitions.emplace(next.func, nest_at(next).definition);
        }
        if (definitions.size() > 1) return void(paths_[func].insert(hoisted(func, common)));
        for (const auto& [site, part] : by_nest) place_at_innermost_use(func, part);
    }

    /// What a stage copies is ready before the copy starts, and is the whole block's if the tile is.
    Path before_copy(Path use, FuncId user) const {
        const Directive* stage = schedule_.of[user].storage.store_in;
        if (stage == nullptr || stage->kind != DirectiveKind::Stage || !schedule_.of[user].nests[0].is_plain())
            return use;
        const auto is_too_late = [&](const Site& site) {
            return site.func == user || (stage->memory == Memory::Shared && loop_at(site).kind == LoopKind::Thread);
        };
        use.erase(std::ranges::find_if(use, is_too_late), use.end());
        return use;
    }

    /// Where the func ends up outside one definition's loops, it serves those of the others too.
    static void drop_inner_paths(std::set<Path>& paths) {
        for (auto outer = paths.begin(); outer != paths.end(); ++outer)
            for (auto inner = std::next(outer);
                 inner != paths.end() && std::ranges::mismatch(*outer, *inner).in1 == outer->end();)
                inner = paths.erase(inner);
    }

    bool find_paths(FuncId func, const Directive* compute) {
        if (variables_.pipeline().is_output(func)) {
            paths_[func].insert(Path{});
        } else if (compute == nullptr) {
            Uses uses;
            for (const auto& [use, user] : uses_[func]) uses.emplace(before_copy(use, user), user);
            place_at_innermost_use(func, uses);
        } else {
            for (const auto& [use, user] : uses_[func]) {
                const std::optional<size_t> depth = depth_on(use, *compute);
                if (!depth) return refuse_compute_at(func, *compute, use, user);
                paths_[func].insert(prefix(use, *depth));
            }
        }
        return true;
    }

    bool refuse_compute_at(FuncId func, const Directive& compute, const Path& use, FuncId user) {
        const FuncId host = compute.funcs[0].func;
        const std::string& loop = compute.loops[0].name;
        const auto nests = nests_on(use, {host});
        const Nest* lacking = !nests.empty() && !nests[0].first->position_of(loop) ? nests[0].first : nullptr;
        const std::string message =
            !schedule_.of[host].is_stored
                ? fmt::format("`{}` has no loops to compute `{}` in, because it is not computed anywhere itself",
                              name_of(host), name_of(func))
            : lacking != nullptr
                ? fmt::format("{}`{}` has no loop `{}` to compute `{}` in",
                              lacking->specialized ? "a specialization of " : "",
                              definition_name(schedule_.funcs[host], lacking->definition), loop, name_of(func))
                : fmt::format("`{}` cannot be computed in that loop, because `{}` uses it outside the loop",
                              name_of(func), name_of(user));
        const std::string closest = lacking != nullptr ? closest_spelling(loop, lacking->loop_names()) : "";
        Diagnostic& error = diagnostics_.error("compute-place", compute.origin, message);
        if (lacking != nullptr && lacking->specialized) error.note(lacking->specialized->span, "it is made here");
        if (lacking == nullptr) note_use(error, func, user);
        error.fix(fmt::format("{}these places are around all its uses: {}",
                              closest.empty() ? "" : "did you mean `" + closest + "`? Otherwise, ",
                              compute.kind == DirectiveKind::Stage
                                  ? list_loops("in().compute_root()", "stage",
                                               fmt::format(", {}", memory_names[static_cast<int>(*compute.memory)]),
                                               places_around(uses_[func]))
                                  : list_places("compute_at", places_around(uses_[func]))));
        if (compute.kind == DirectiveKind::ComputeAt)
            offer_places(error, compute, "compute", places_around(uses_[func]));
        return false;
    }

    /// The loops that are around every use. A loop that each specialization has counts as one.
    Path places_around(const Uses& uses) const {
        const auto same_name = [&](const Site& a, const Site& b) { return spell(a) == spell(b); };
        Path places = uses.begin()->first;
        for (const auto& [use, user] : uses)
            places.erase(std::ranges::mismatch(places, use, same_name).in1, places.end());
        return places;
    }

    /// Points at the call by which `user` reaches the func, perhaps through inlined ones.
    void note_use(Diagnostic& error, FuncId func, FuncId user) const {
        const Pipeline& pipeline = variables_.pipeline();
        std::vector<FuncId> callers{user};
        for (size_t i = 0; i < callers.size(); ++i)
            for (const Definition& definition : pipeline.funcs[callers[i]].definitions)
                for (const Expr call : accesses_in(definition.expressions())) {
                    const FuncId callee = Callee::of(call).func;
                    if (callee == func)
                        return void(error.note(pipeline.origin_of(call, definition.origin).span, "the use is here"));
                    if (!schedule_.of[callee].is_stored && std::ranges::count(callers, callee) == 0)
                        callers.push_back(callee);
                }
    }

    /// The `loops_of` the definition at the end of `path` that the func's region depends on.
    std::set<size_t> roots_that_matter(FuncId func, const Site& site) const {
        const Func& host = variables_.pipeline().funcs[site.func];
        const Definition& definition = host.definitions[nest_at(site).definition];
        Graph& graph = *variables_.pipeline().graph;
        std::vector<Expr> points;
        Box loops{graph.boolean(true), {}};
        for (const LoopVariable& loop : loops_of(host, definition)) {
            points.push_back(graph.variable(loop.name, types::index, Limits::of(types::i32)));
            loops.dims.push_back({points.back(), points.back()});
        }
        Demands demands;
        add_reads(variables_, site.func, definition, loops, demands);
        for (const FuncId other : std::views::reverse(schedule_.order)) {
            if (other == func) break;
            if (demands.contains(other))
                add_reads(variables_, other, definition_boxes(variables_, other, demands[other]), demands);
        }
        std::set<size_t> roots;
        for (size_t root = 0; root < points.size(); ++root)
            for (const Interval& dimension : demands.at(func).dims)
                if (depends_on(dimension.min, points[root]) || depends_on(dimension.max, points[root]))
                    roots.insert(root);
        return roots;
    }

    /// `path` without the inner loops that the func's region does not depend on.
    Path hoisted(FuncId func, Path path) const {
        while (!path.empty()) {
            const Site innermost = path.back();
            const Nest& nest = nest_at(innermost);
            const size_t start = path.size() - innermost.position - 1;
            const bool is_shared = loop_at(innermost).contents.sharers > 1;
            const std::set<size_t> roots = is_shared ? std::set<size_t>() : roots_that_matter(func, innermost);
            for (size_t position = innermost.position + 1; position-- > 0;) {
                const auto matters = [&](size_t root) { return roots.contains(root); };
                if (is_shared || std::ranges::any_of(nest.axes[nest.loops[position].axis].roots, matters))
                    return prefix(path, std::min(start + nest.depth_at(position), path.size()));
            }
            path.resize(start);
        }
        return path;
    }

    std::optional<size_t> depth_around(FuncId func, const Path& path, const Directive& directive) const {
        // The path may have settled outside the loop that both directives name, but a use is still inside it.
        const auto use = uses_[func].lower_bound(path);
        return depth_on(use != uses_[func].end() ? use->first : path, directive);
    }

    /// How many of the loops on `path` are outside the func's storage.
    std::optional<size_t> storage_depth(FuncId func, const Path& path, const Directive* store) const {
        if (store == nullptr) return path.size();
        const std::optional<size_t> depth = depth_around(func, path, *store);
        if (!depth || *depth > path.size()) {
            Diagnostic& error =
                diagnostics_
                    .error(
                        "store-place", store->origin,
                        fmt::format("`{}` must be stored at or outside the loop that it is computed in", name_of(func)))
                    .fix(fmt::format("it can be stored at: {}", list_places("store_at", path)));
            offer_places(error, *store, "store", path);
            return std::nullopt;
        }
        for (size_t i = path.size(); i-- > *depth;) {
            const Loop& loop = loop_at(path[i]);
            if (loop.kind != LoopKind::Parallel && loop.kind != LoopKind::Block && loop.kind != LoopKind::Thread)
                continue;
            diagnostics_
                .error("store-across-parallel", store->origin,
                       fmt::format("`{}` is stored outside the parallel loop `{}` and computed inside it, so the "
                                   "iterations would race to write it",
                                   name_of(func), nest_at(path[i]).name_of(loop)))
                .note(loop.marked_at.span, "the loop is made parallel here")
                .fix(fmt::format("write store_at({}); to slide a window, split the loop and compute in its inner part",
                                 spell(path[i])))
                .edit(store->origin.span, fmt::format("store_at({})", spell(path[i])));
            return std::nullopt;
        }
        return depth;
    }

    bool hoist_storage(FuncId func, const Path& path, size_t stored_inside, const Directive* hoist) {
        size_t outermost = hoist != nullptr ? stored_inside : path.size();
        while (outermost > 0 && loop_at(path[outermost - 1]).runs_in_order()) --outermost;
        // Storage that is kept further out is allocated there, even where no window slides.
        if (const size_t depth = std::max(outermost, stored_inside); hoist == nullptr) {
            if (depth < path.size()) contents_at(path, depth).hoisted.insert(func);
            return true;
        }
        const std::optional<size_t> depth = depth_around(func, path, *hoist);
        if (depth && outermost <= *depth && *depth <= stored_inside) {
            contents_at(path, *depth).hoisted.insert(func);
            return true;
        }

        const bool crosses = depth && *depth < outermost;
        Diagnostic& error = diagnostics_.error(
            "hoist-place", hoist->origin,
            crosses
                ? fmt::format("the iterations of `{}` run at once, so each needs its own storage for `{}`",
                              nest_at(path[outermost - 1]).written_name_of(loop_at(path[outermost - 1])), name_of(func))
                : fmt::format("the storage of `{}` can be hoisted only to a loop around it", name_of(func)));
        if (crosses) error.note(loop_at(path[outermost - 1]).marked_at.span, "the loop is marked here");
        const std::string places =
            list_places("hoist_storage", {path.begin() + static_cast<ptrdiff_t>(std::max<size_t>(outermost, 1) - 1),
                                          path.begin() + static_cast<ptrdiff_t>(stored_inside)});
        const size_t after_root = places.find(", ");
        error.fix(outermost == 0                    ? "it can go to: " + places
                  : after_root == std::string::npos ? "remove the directive"
                                                    : "it can go to: " + places.substr(after_root + 2));
        return false;
    }

    void record(FuncId func, const Path& path, size_t stored_inside) {
        for (const Site& site : path) loop_at(site).contents.inside.insert(func);
        if (std::vector<Placed>& placed = contents_at(path, path.size()).placed;
            placed.empty() || placed[0].func != func) {
            const size_t nest_start = path.empty() ? 0 : path.size() - 1 - path.back().position;
            placed.insert(placed.begin(), {func, std::max(stored_inside, nest_start) - nest_start});
        }
        for (const Nest& nest : schedule_.of[func].nests)
            for (const FuncId callee : callees_of(variables_.pipeline().funcs[func].definitions[nest.definition]))
                if (callee != func) uses_[callee].emplace(followed_by(path, nest), func);
    }

    Schedule& schedule_;
    Variables& variables_;
    Diagnostics& diagnostics_;
    std::vector<Uses> uses_;
    std::vector<std::set<Path>> paths_;
};

} // namespace

std::vector<std::set<Path>> place_funcs(Schedule& schedule, std::span<const WrittenPlacement> written,
                                        Variables& variables, Diagnostics& diagnostics) {
    Placer placer(schedule, variables, diagnostics);
    for (const FuncId func : std::views::reverse(schedule.order))
        if (!placer.place(func, written[func])) return {};
    return placer.take_paths();
}

} // namespace hlsc
