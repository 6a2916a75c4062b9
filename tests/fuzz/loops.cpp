// Gives each definition its nests: its own or inherited, factored, and specialized.
#include "draft.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc::fuzz {
namespace {

/// A definition's loops, or a specialization's.
struct Branch {
    ModelNest nest;
    std::string subject; ///< empty if it inherits, which a directive of its own would undo
};

class LoopWriter {
public:
    LoopWriter(Draft& draft, size_t func, const Paths& paths, Merges& merges)
        : draft_(draft), random_(draft.random), id_(func), func_(draft.funcs[func]), paths_(paths),
          outside_(surroundings_of(paths)), merges_(merges) {}

    void write(double points) {
        for (size_t k = 0; k < func_.definitions.size(); ++k) {
            const size_t lines_before = draft_.lines.size();
            const std::vector<Branch> branches = branches_of(k);
            if (k == 0 && (draft_.lines.size() > lines_before || merges_.contains({id_, 0}))) first_ = branches;
            if (k > 0 && points * func_.definitions[k].steps <= draft_.most_steps()) stage_in_update(k, branches);
            Use use{id_, k, {}, points};
            for (const Branch& branch : branches) {
                const Path own = sites_of(branch, k);
                for (Path path : paths_) {
                    path.insert(path.end(), own.begin(), own.end());
                    use.paths.push_back(std::move(path));
                }
            }
            draft_.add_uses(func_.definitions[k], use);
        }
    }

private:
    void edit(ModelNest& nest, Effort effort) { add_loop_directives(nest, effort, outside_, draft_.taste, random_); }

    void stage_in_update(size_t k, const std::vector<Branch>& branches) {
        std::vector<ModelNest> nests;
        for (const Branch& branch : branches) nests.push_back(branch.nest);
        write_written_stages(draft_, id_, k, nests, outside_);
    }

    std::vector<Branch> branches_of(size_t k) {
        const std::string subject = draft_.name_of(id_, k);
        if (const auto merged = merges_.find({id_, k}); merged != merges_.end())
            return specialized(merged->second.nest, subject);
        ModelNest nest = first_nest(draft_, id_, k);
        bool is_factored = false;
        const bool seldom_factors = func_.factored.contains(k) || draft_.taste.likes_tiles;
        while (k > 0 && random_.one_in(is_factored || seldom_factors ? 6 : 3) &&
               write_rfactor(draft_, id_, k, nest, outside_))
            is_factored = true;
        const bool may_inherit = k > 0 && !is_factored && nest.calls.empty();
        if (!may_inherit || !random_.one_in(5)) edit(nest, Effort::Whole);
        if (!may_inherit || !nest.calls.empty()) return specialized(nest, subject);
        return first_.empty() ? std::vector<Branch>{{nest, subject}} : inherited(k);
    }

    std::vector<Branch> specialized(const ModelNest& nest, const std::string& subject) {
        std::vector<Branch> branches{{nest, subject}};
        draft_.flush(id_, subject, branches[0].nest);
        std::set<std::string> tested;
        while (branches.size() < 4 && paths_.size() <= 4 && random_.one_in(branches.size() == 1 ? 28 : 3)) {
            const Branch parent = random_.pick(branches);
            Branch& copy = branches.emplace_back(Branch{parent.nest, fmt::format("s{}", draft_.lines.size())});
            copy.nest.calls = {{DirectiveKind::Specialize, {random_condition(draft_, tested)}}};
            edit(copy.nest, random_.one_in(3) ? Effort::Whole : Effort::Touch);
            draft_.flush(id_, parent.subject, copy.nest, copy.subject);
        }
        if (branches.size() > 1 && random_.one_in(3)) {
            edit(branches[0].nest, Effort::Touch);
            draft_.flush(id_, subject, branches[0].nest);
        }
        return branches;
    }

    /// The nests of an update with no directives of its own.
    std::vector<Branch> inherited(size_t k) {
        ModelNest own = first_nest(draft_, id_, k);
        const bool is_partial = func_.factored.contains(k);
        if (is_partial) draft_.sketch.excuses.insert("loop-nesting"); // its loops are in another order
        if (std::erase_if(own.loops, [](const ModelLoop& loop) { return !loop.is_over; }) < func_.rank || is_partial) {
            own.loops = {{{}, Mark::Unknown}};
            return {{own}};
        }
        std::vector<Branch> branches = first_;
        for (auto& [nest, subject] : branches) {
            nest.loops.insert(nest.loops.begin(), own.loops.begin(), own.loops.end());
            nest.merged = 0;
            subject.clear();
        }
        return branches;
    }

    Path sites_of(const Branch& branch, size_t k) {
        const ModelNest& nest = branch.nest;
        Path path;
        Surroundings around;
        if (nest.single_thread && nest.count(Mark::Block) == 0) around.enter_single_thread();
        for (size_t depth = 0; depth < nest.loops.size(); ++depth) {
            Site& site = depth < nest.merged ? *merges_.at({id_, k}).sites[depth] : draft_.sites.emplace_back();
            site.loop = nest.at_depth(depth);
            around.enter(site.loop);
            site.single_thread = nest.single_thread && around.in_kernel();
            site.has_threads_inside |= std::ranges::any_of(nest.loops | std::views::take(nest.loops.size() - 1 - depth),
                                                           &ModelLoop::is_threads);
            site.owners.push_back({id_, k, around.in_kernel() || !nest.uses_gpu() ? branch.subject : ""});
            path.push_back(&site);
        }
        return path;
    }

    Draft& draft_;
    Random& random_;
    size_t id_;
    const DraftFunc& func_;
    const Paths& paths_;
    Surroundings outside_;
    Merges& merges_;
    std::vector<Branch> first_; ///< the first definition's, if it has directives
};

} // namespace

ModelNest first_nest(const Draft& draft, size_t func, size_t definition) {
    const DraftFunc& drafted = draft.funcs[func];
    if (drafted.factored.contains(definition)) return drafted.factored.at(definition);
    ModelNest nest(drafted.definitions[definition]);
    nest.host = draft.taste.device == Device::Cuda && drafted.definitions[definition].calls_extern;
    if (nest.host) nest.calls.push_back({DirectiveKind::Host, {}});
    return nest;
}

void write_loops(Draft& draft, const std::vector<size_t>& group, const Paths& paths, double points) {
    Merges merges = write_merges(draft, group, surroundings_of(paths));
    for (const size_t func : group) LoopWriter(draft, func, paths, merges).write(points);
}

} // namespace hlsc::fuzz
