// `in`, `clone_in` and `rfactor`. The funcs that they make wait their turn like the algorithm's own.
#include "draft.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>
#include <utility>

namespace hlsc::fuzz {
namespace {

/// An argument of `in`: a stored func, one of its updates, or an inlined func.
struct Consumer {
    size_t func;
    size_t update = 0; ///< the definition, or 0 for all

    bool makes(const Use& use) const {
        return std::ranges::count(use.through, func) > 0 ||
               (use.func == func && (update == 0 || update == use.definition));
    }
};

/// Each use is made by one of them at most.
std::vector<Consumer> draw_consumers(Draft& draft, const std::vector<Use>& uses) {
    const Use first = draft.random.pick(uses);
    if (!first.through.empty() && draft.random.one_in(3))
        if (const size_t inlined = draft.random.pick(first.through); !draft.funcs[inlined].may_be_copied)
            return {{inlined}};
    std::vector<Consumer> consumers{{first.func, draft.random.one_in(2) ? first.definition : 0}};
    if (const Use second = draft.random.pick(uses); second.func != first.func) consumers.push_back({second.func});
    return consumers;
}

size_t add_wrapper(Draft& draft, size_t source, bool is_clone) {
    draft.funcs[source].is_wrapped = true;
    const bool copies_definitions = is_clone && !draft.funcs[source].is_input();
    return copies_definitions ? draft.add_func("w", draft.funcs[source]) : draft.add_copy("w", source);
}

/// Returns the funcs that it names or passes through.
std::set<size_t> wrap_for(Draft& draft, size_t source, const std::vector<Consumer>& consumers) {
    const bool is_clone = draft.random.one_in(2);
    const size_t id = add_wrapper(draft, source, is_clone);
    std::set<size_t> involved;
    std::erase_if(draft.funcs[source].uses, [&](const Use& use) {
        if (std::ranges::none_of(consumers, [&](const Consumer& c) { return c.makes(use); })) return false;
        for (const size_t inlined : use.through) draft.funcs[inlined].may_be_copied = true;
        involved.insert(use.func);
        draft.funcs[id].uses.push_back(use);
        return true;
    });
    Call call{is_clone ? DirectiveKind::CloneIn : DirectiveKind::In, {}};
    for (const auto& [func, update] : consumers) call.arguments.emplace_back(draft.name_of(func, update));
    draft.write(id, draft.name_of(source), {call}, draft.name_of(id));
    return involved;
}

/// Over loops become counters, whose steps the compiler need not be able to tell apart.
void prepare_for_rfactor(ModelNest& nest) {
    for (ModelLoop& loop : nest.loops)
        if (loop.is_over) loop.freedom = nest.algebra == Algebra::Commutes ? Freedom::AnyOrder : Freedom::InOrder;
    nest.will_be_factored = true;
}

/// What is left of the over loops are now the definition's own.
void make_roots(ModelNest& nest) {
    for (size_t position = 0; position < nest.loops.size(); ++position) {
        ModelLoop& loop = nest.loops[position];
        if (!loop.is_over) continue;
        loop.order = {position};
        loop.roots.clear();
        if (loop.has_name()) loop.roots.insert(loop.name);
    }
    nest.will_be_factored = false;
}

size_t add_partial(Draft& draft, const FuncSketch& whole, DefinitionSketch update, ModelNest nest, size_t position) {
    const LoopSketch part{fmt::format("d{}", draft.funcs.size()), Freedom::Independent, nest.loops[position].extent};
    static_cast<LoopSketch&>(nest.loops[position]) = part;
    nest.loops[position].roots = {part.name};
    make_roots(nest);

    std::erase_if(update.loops, [](const LoopSketch& loop) { return loop.is_over; });
    for (const ModelLoop& loop : std::views::reverse(nest.loops))
        if (loop.is_over) update.loops.insert(update.loops.begin(), loop);
    update.loops.push_back(part);
    update.steps = std::max(update.steps / 4, 1.0);
    DefinitionSketch start{whole.definitions[0].loops};
    start.loops.push_back(part);
    const size_t id = draft.add_func("p", {"", whole.rank + 1, whole.types, {start, update}});
    draft.funcs[id].factored.emplace(1, nest);
    return id;
}

/// The merge loops over all the func's variables, and over the partial results.
void make_merge(FuncSketch& func, size_t definition, size_t partial, ModelNest& nest, const std::string& factored) {
    DefinitionSketch& update = func.definitions[definition];
    std::erase_if(nest.loops, [&](const ModelLoop& loop) { return loop.is_over && loop.name != factored; });
    ModelLoop& parts = *std::ranges::find(nest.loops, factored, &ModelLoop::name);
    parts.mark = Mark::Serial;
    DefinitionSketch merge{{parts}, {{partial, 1}}, 6, update.algebra};
    for (const ModelLoop& loop : ModelNest(func.definitions[0]).loops) {
        merge.loops.push_back(loop);
        if (std::ranges::count(update.loops, loop.name, &LoopSketch::name) > 0) continue;
        nest.loops.push_back(loop);
        merge.reads[partial] *= 8;
    }
    make_roots(nest);
    update = merge;
}

} // namespace

bool write_wrappers(Draft& draft, size_t func) {
    std::vector<Use>& uses = draft.funcs[func].uses;
    Random& random = draft.random;
    if (uses.empty() || !random.one_in(draft.funcs[func].is_input() ? 7 : 12)) return false;
    std::vector<Use> free = std::ranges::any_of(uses, &Use::is_automatic) ? std::vector<Use>() : uses;
    for (int odds = 6; !free.empty() && !random.one_in(odds); odds = 2) {
        const std::set<size_t> involved = wrap_for(draft, func, draw_consumers(draft, free));
        std::erase_if(free, [&](const Use& use) { return involved.contains(use.func); });
    }
    if (draft.funcs[func].is_wrapped && (uses.empty() || !random.one_in(3))) return true;
    const size_t id = add_wrapper(draft, func, false);
    draft.funcs[id].uses = std::exchange(uses, {});
    draft.write(id, draft.name_of(func), {{DirectiveKind::In, {}}}, draft.name_of(id));
    return true;
}

bool write_rfactor(Draft& draft, size_t func, size_t definition, ModelNest& nest, const Surroundings& outside) {
    if (std::ranges::none_of(nest.loops, [](const ModelLoop& loop) { return loop.is_over && loop.has_name(); }))
        return false;
    const bool is_careless = draft.breaks_a_rule();
    if (nest.algebra == Algebra::None && !is_careless) return false;
    ModelNest edited = nest;
    prepare_for_rfactor(edited);
    add_loop_directives(edited, Effort::Reshape, outside, draft.taste, draft.random);
    std::vector<size_t> over;
    for (size_t position = 0; position < edited.loops.size(); ++position)
        if (edited.loops[position].is_over) over.push_back(position);
    const size_t position = nest.algebra == Algebra::Commutes || is_careless ? draft.random.pick(over) : over.back();
    const std::string name = edited.loops[position].name;
    if (name.empty()) return false;

    nest = edited;
    edited.calls.clear();
    FuncSketch& whole = draft.funcs[func];
    const size_t partial = add_partial(draft, whole, whole.definitions[definition], edited, position);
    nest.calls.push_back({DirectiveKind::Rfactor, {name, draft.funcs[partial].dimensions().back()}});
    draft.flush(partial, draft.name_of(func, definition), nest, draft.name_of(partial));
    make_merge(whole, definition, partial, nest, name);
    return true;
}

} // namespace hlsc::fuzz
