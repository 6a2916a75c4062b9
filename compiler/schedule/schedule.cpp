#include "schedule/schedule.hpp"

#include "bounds/indexed.hpp"
#include "schedule/dependence.hpp"
#include "schedule/merging.hpp"
#include "schedule/nesting.hpp"
#include "schedule/placement.hpp"
#include "schedule/prefetches.hpp"
#include "schedule/stages.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc {
namespace {

/// What was written for one func.
struct Written {
    std::vector<std::vector<const Directive*>> loop_directives; ///< by definition
    std::set<size_t> factored;                                  ///< the definitions that had an rfactor
    const Directive* wrapper = nullptr;                         ///< the `in` or `stage` that made it
    const Directive* needs_storage = nullptr;                   ///< the first that an inlined func cannot take
};

bool needs_gpu(const Directive& directive) {
    using enum DirectiveKind;
    constexpr DirectiveKind kinds[] = {GpuBlocks, GpuThreads, GpuLanes, GpuTile, GpuSingleThread};
    return std::ranges::count(kinds, directive.kind) > 0 || directive.memory == Memory::Shared;
}

bool names_over_loop(const Directive& directive, const Definition& definition) {
    return std::ranges::any_of(directive.loops, [&](const LoopName& loop) {
        return std::ranges::find(definition.over, loop.name, &OverLoop::name) != definition.over.end();
    });
}

class Scheduler {
public:
    Scheduler(const Extended& algorithm, Device device, Diagnostics& diagnostics)
        : algorithm_(algorithm), pipeline_(algorithm.pipeline), variables_(*algorithm.bounds.variables),
          device_(device), diagnostics_(diagnostics), errors_before_(diagnostics.error_count()),
          placements_(pipeline_.funcs.size()) {
        schedule_.funcs = indexed_funcs(pipeline_, algorithm.bounds);
        schedule_.order = pipeline_.producers_first();
        in_use_.insert(schedule_.order.begin(), schedule_.order.end());
        for (const Func& func : pipeline_.funcs) {
            schedule_.of.push_back({.storage = plain_storage(func)});
            written_.push_back({{func.definitions.size(), std::vector<const Directive*>()}});
        }
    }

    std::optional<Schedule> run(const std::vector<Directive>& directives) {
        for (const Directive& directive : directives)
            if (applies(directive)) file(directive);
        for (const FuncId func : schedule_.order) {
            decide_storage(func);
            if (schedule_.of[func].is_stored) build_nests(func);
        }
        if (failed() || !merge_nests(pipeline_, schedule_, merges_, diagnostics_)) return std::nullopt;
        const auto paths = place_funcs(schedule_, placements_, variables_, diagnostics_);
        if (failed() || !check_merged_places(schedule_, merges_, paths, diagnostics_)) return std::nullopt;
        share_contents(schedule_);
        for (const Directive* stage : written_tiles_) place_written_tile(schedule_, *stage, diagnostics_);
        for (const FuncId func : schedule_.order) find_tile(func);
        for (const FuncId func : schedule_.order)
            for (const Path& path : paths[func]) check_nesting(schedule_, func, path, device_, diagnostics_);
        check_prefetches(pipeline_, schedule_, paths, diagnostics_);
        if (failed()) return std::nullopt;
        return std::move(schedule_);
    }

private:
    bool failed() const { return diagnostics_.error_count() > errors_before_; }

    bool applies(const Directive& directive) {
        const Func& func = pipeline_.funcs[directive.subject.func];
        const DirectiveSyntax& syntax = syntax_of(directive.kind);
        if (directive.kind == DirectiveKind::Estimate) return false;
        if (device_ != Device::Cuda && needs_gpu(directive))
            diagnostics_
                .error("needs-gpu", directive.origin,
                       fmt::format("{} needs the cuda target", directive.memory ? "shared memory" : syntax.name))
                .fix(fmt::format("move it into `schedule {} for cuda`", pipeline_.name));
        else if (directive.kind == DirectiveKind::In || directive.kind == DirectiveKind::CloneIn)
            return true;
        else if (!in_use_.contains(directive.subject.func) && !func.is_input())
            diagnostics_
                .warning("schedule-unused", directive.origin,
                         fmt::format("no output uses `{}`, so it is never computed", func.path))
                .fix("remove the directive")
                .edit(directive.origin.span, "");
        else
            return syntax.topic != Topic::Hint;
        return false;
    }

    void file(const Directive& directive) {
        using enum DirectiveKind;
        const FuncId func = directive.subject.func;
        const size_t definition = directive.subject.definition();
        Written& written = written_[func];
        if (directive.copies()) return file_wrapper(directive);
        if (written.wrapper != nullptr && written.wrapper->kind == Stage &&
            !suits_stage(directive, *written.wrapper, pipeline_.funcs[func], diagnostics_))
            return;
        switch (directive.kind) {
        case ComputeRoot:
        case ComputeAt:
        case ComputeInline: placements_[func].compute = &directive; return;
        case StoreRoot:
        case StoreAt: placements_[func].store = &directive; break;
        case HoistStorage:
        case HoistStorageRoot: placements_[func].hoist = &directive; break;
        case ComputeWith: merges_.push_back(&directive); break;
        case Rfactor:
            written.loop_directives.at(definition).clear(); // the first nest has them
            written.factored.insert(definition);
            break;
        default:
            if (syntax_of(directive.kind).topic == Topic::Loops)
                written.loop_directives.at(definition).push_back(&directive);
            else
                apply_storage_directive(directive, pipeline_.funcs[func], pipeline_.parameter_of(func),
                                        schedule_.of[func].storage, diagnostics_);
        }
        if (written.needs_storage == nullptr) written.needs_storage = &directive;
    }

    void file_wrapper(const Directive& directive) {
        const FuncId func = directive.result.func;
        if (directive.kind != DirectiveKind::CloneIn) written_[func].wrapper = &directive;
        if (directive.kind != DirectiveKind::Stage) return;
        placements_[func].compute = schedule_.of[func].storage.store_in = &directive;
        if (!directive.writes_back) return;
        written_tiles_.push_back(&directive);
        in_use_.insert(func);
    }

    void find_tile(FuncId id) {
        FuncSchedule& func = schedule_.of[id];
        const auto& [compute, store, hoist] = placements_[id];
        const auto is_shared = [](const Loop& loop) {
            return loop.contents.sharers > 1 || !loop.contents.inside.empty();
        };
        const auto is_merged = [&](const Directive* merge) {
            return merge->subject.func == id || merge->funcs[0].func == id;
        };
        func.is_tile = written_[id].wrapper != nullptr && compute != nullptr && !compute->funcs.empty() &&
                       store == nullptr && hoist == nullptr && func.storage.folds.empty() &&
                       written_[id].loop_directives[0].empty() &&
                       std::ranges::none_of(func.nests[0].loops, is_shared) && std::ranges::none_of(merges_, is_merged);
        if (func.storage.multibuffer != nullptr && !func.is_tile)
            diagnostics_
                .error("multibuffer", func.storage.multibuffer->origin,
                       fmt::format("`{}` is not a tile that the compiler copies, so it cannot be loaded ahead",
                                   pipeline_.funcs[id].path))
                .fix(
                    "write it on a stage(g, x, memory) that has no loop directives, and nothing computed in its loops");
    }

    void decide_storage(FuncId id) {
        const Func& func = pipeline_.funcs[id];
        if (func.is_input()) return;
        auto& [compute, store, hoist] = placements_[id];
        if (pipeline_.is_output(id))
            for (const Directive* directive : {compute, store, hoist})
                if (directive != nullptr &&
                    (!directive->funcs.empty() || directive->kind == DirectiveKind::ComputeInline))
                    diagnostics_
                        .error("output-placement", directive->origin,
                               fmt::format("`{}` is an output, so it is computed and stored at the root", func.path))
                        .fix("remove the directive, or place a func of its own that the output copies")
                        .edit(directive->origin.span, "");

        // A func with updates has no inlined form. The nearest thing is where it goes when it is not placed.
        if (compute != nullptr && compute->kind == DirectiveKind::ComputeInline) compute = nullptr;
        schedule_.of[id].is_stored = compute != nullptr || func.has_updates() || pipeline_.is_output(id);
        const bool is_at_root = pipeline_.is_output(id) || (compute != nullptr && compute->funcs.empty());
        if (const Directive* texture = schedule_.of[id].storage.texture; texture != nullptr && !is_at_root)
            diagnostics_
                .error("texture-place", texture->origin,
                       fmt::format("`{}` is neither an input nor computed at the root, so it cannot be a texture",
                                   func.path))
                .fix(fmt::format("write {}.compute_root(), or put texture() on the input that it reads", func.path));
        else if (const Directive* directive = written_[id].needs_storage;
                 directive != nullptr && !schedule_.of[id].is_stored)
            diagnostics_
                .error("inlined", directive->origin,
                       fmt::format("`{}` is inlined, so it has no loops or storage for {} to apply to", func.path,
                                   syntax_of(directive->kind).name))
                .fix(fmt::format("place it with {0}.compute_root() or {0}.compute_at(...)", func.path))
                .edit({directive->origin.span.file, directive->origin.span.begin, directive->origin.span.begin},
                      "compute_root().")
                .edit(directive->origin.span, "");
        if (compute != nullptr && algorithm_.bounds.unbounded_at.contains(id))
            diagnostics_
                .error("unbounded-stored", algorithm_.bounds.unbounded_at.at(id),
                       fmt::format("this coordinate can be any i32, so `{}` cannot be stored", func.path))
                .note(compute->origin.span, "the schedule stores it here")
                .fix(fmt::format("limit the coordinate with clamp(..., lowest, highest), or leave `{}` inlined",
                                 func.path));
    }

    /// Empty if an error was reported. Only the final order counts, so directives may pass through an illegal one.
    std::vector<Nest> try_nests(FuncId id, const Nest& start, std::span<const Directive* const> directives,
                                Diagnostics& diagnostics) {
        const Func& func = schedule_.funcs[id];
        std::vector<Nest> nests = apply_loop_directives(func, start, directives, variables_, diagnostics);
        const auto is_legal = [&](Nest& nest) { return keeps_result(func, id, nest, diagnostics); };
        return std::ranges::all_of(nests, is_legal) ? nests : std::vector<Nest>();
    }

    void build_nests(FuncId id) {
        const auto& directives = written_[id].loop_directives;
        for (size_t k = 0; k < directives.size(); ++k) {
            const Nest start = algorithm_.first_nest(id, k);
            const auto is_barred = [&](const Directive* d) {
                return names_over_loop(*d, schedule_.funcs[id].definitions[k]);
            };
            std::vector<Nest> nests;
            if (k > 0 && directives[k].empty() && !written_[id].factored.contains(k) && start.is_plain() &&
                std::ranges::none_of(directives[0], is_barred)) {
                Diagnostics lacks_a_loop;
                nests = try_nests(id, start, directives[0], lacks_a_loop);
            }
            if (nests.empty()) nests = try_nests(id, start, directives[k], diagnostics_);
            std::ranges::move(nests, std::back_inserter(schedule_.of[id].nests));
        }
    }

    const Extended& algorithm_;
    const Pipeline& pipeline_;
    Variables& variables_;
    Device device_;
    Diagnostics& diagnostics_;
    int errors_before_;
    Schedule schedule_;
    std::set<FuncId> in_use_;
    std::vector<Written> written_;
    std::vector<WrittenPlacement> placements_;
    std::vector<const Directive*> merges_, written_tiles_;
};

} // namespace

std::optional<Schedule> apply_schedule(const Extended& algorithm, const std::vector<Directive>& directives,
                                       Device device, Diagnostics& diagnostics) {
    return Scheduler(algorithm, device, diagnostics).run(directives);
}

} // namespace hlsc
