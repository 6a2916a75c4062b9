// `compute_with`. The loops that the definitions have in common get the same directives, so that they match.
#include "draft.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc::fuzz {
namespace {

/// A func and one of its definitions.
using Member = std::pair<size_t, size_t>;

class MergeWriter {
public:
    MergeWriter(Draft& draft, std::vector<Member> members, const Surroundings& outside)
        : draft_(draft), random_(draft.random), members_(std::move(members)), outside_(outside),
          common_(common_loops()), seed_(random_.bits()) {}

    void write(Merges& merges) {
        const ModelNest shared = shared_nest(0);
        std::vector<size_t> depths; // of the loops that have names
        for (size_t depth = 0; depth < shared.loops.size(); ++depth)
            if (shared.at_depth(depth).has_name()) depths.push_back(depth);
        if (depths.empty()) return;
        const size_t deepest = random_.index(depths.size());

        std::vector<Site*> sites;
        for (size_t i = 0; i < members_.size(); ++i) {
            ModelNest nest = nest_of(members_[i], i > 0 && random_.one_in(3) ? resized(shared) : shared);
            nest.merged = shared.merged_depth(depths[deepest] + 1);
            if (random_.one_in(2)) add_loop_directives(nest, Effort::Touch, outside_, draft_.taste, random_);
            const size_t depth = depths[i == 1 ? deepest : random_.index(deepest + 1)];
            const std::string& loop = shared.at_depth(depth).name;
            // An update with no directives would take the first definition's.
            if (nest.calls.empty() && members_[i].second > 0) nest.calls = {{DirectiveKind::Partition, {loop, "true"}}};
            if (i > 0) nest.calls.push_back({DirectiveKind::ComputeWith, {name_of(members_[i - 1]), loop}});
            sites.resize(i == 0 ? 0 : shared.merged_depth(depth + 1));
            while (sites.size() < nest.merged) sites.push_back(&draft_.sites.emplace_back());
            merges.emplace(members_[i], Merged{nest, sites});
        }
    }

private:
    const DefinitionSketch& sketch_of(Member member) const {
        return draft_.funcs[member.first].definitions[member.second];
    }
    std::string name_of(Member member) const { return draft_.name_of(member.first, member.second); }

    /// Over loops are among them only if the definitions have all the same loops.
    DefinitionSketch common_loops() const {
        DefinitionSketch common = sketch_of(members_[0]);
        for (const Member& member : members_) {
            const DefinitionSketch& other = sketch_of(member);
            const bool is_alike =
                std::ranges::equal(common.loops, other.loops, {}, &LoopSketch::name, &LoopSketch::name);
            common.algebra = is_alike ? std::min(common.algebra, other.algebra) : Algebra::None;
            std::vector<LoopSketch> kept;
            for (LoopSketch loop : common.loops) {
                const auto twin = std::ranges::find(other.loops, loop.name, &LoopSketch::name);
                if (twin == other.loops.end() || (loop.is_over && !is_alike)) continue;
                loop.freedom = std::max(loop.freedom, twin->freedom);
                loop.extent = loop.extent && twin->extent ? std::max(loop.extent, twin->extent) : std::nullopt;
                kept.push_back(loop);
            }
            common.loops = kept;
        }
        return common;
    }

    ModelNest shared_nest(size_t size_shift) const {
        Taste taste = draft_.taste;
        taste.size_shift = size_shift;
        Random random(seed_);
        ModelNest nest(common_);
        add_loop_directives(nest, Effort::Whole, outside_, taste, random);
        return nest;
    }

    /// The same loops with other factors, if the same directives come out.
    ModelNest resized(const ModelNest& shared) {
        ModelNest other = shared_nest(1);
        const auto is_alike = [](const ModelLoop& a, const ModelLoop& b) {
            return a.name == b.name && a.mark == b.mark;
        };
        if (!std::ranges::equal(other.loops, shared.loops, is_alike) || other.single_thread != shared.single_thread)
            return shared;
        draft_.sketch.excuses.insert("loop-too-long"); // each merged loop is as long as the longer of the two
        return other;
    }

    /// Puts the member's other loops inside the shared ones.
    ModelNest nest_of(Member member, ModelNest shared) const {
        ModelNest own(sketch_of(member));
        std::erase_if(own.loops, [&](const ModelLoop& loop) {
            return std::ranges::count(common_.loops, loop.name, &LoopSketch::name) > 0;
        });
        std::vector<Text> order;
        for (const ModelLoop& loop : own.loops)
            if (!loop.is_over) order.emplace_back(loop.name);
        const bool has_others = !order.empty();
        for (const LoopSketch& loop : common_.loops) order.emplace_back(loop.name);
        if (has_others) shared.calls.insert(shared.calls.begin(), {DirectiveKind::Reorder, order});
        shared.loops.insert(shared.loops.begin(), own.loops.begin(), own.loops.end());
        shared.algebra = own.algebra;
        return shared;
    }

    Draft& draft_;
    Random& random_;
    std::vector<Member> members_;
    const Surroundings& outside_;
    DefinitionSketch common_;
    uint64_t seed_;
};

} // namespace

/// Each round merges a later definition of each func.
Merges write_merges(Draft& draft, const std::vector<size_t>& group, const Surroundings& outside) {
    Merges merges;
    std::vector<Member> members;
    for (const size_t func : group) members.emplace_back(func, 0);
    while (true) {
        std::erase_if(members, [&](const Member& member) {
            const DraftFunc& func = draft.funcs[member.first];
            return member.second >= func.definitions.size() || func.factored.contains(member.second);
        });
        if (members.size() < 2) return merges;
        for (auto& [id, k] : members) {
            const DraftFunc& func = draft.funcs[id];
            if (k + 1 < func.definitions.size() && func.factored.empty() && draft.random.one_in(3)) ++k;
        }
        MergeWriter(draft, members, outside).write(merges);
        for (auto& [id, k] : members) ++k;
    }
}

} // namespace hlsc::fuzz
