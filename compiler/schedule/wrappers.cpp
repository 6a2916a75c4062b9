#include "schedule/wrappers.hpp"

#include "arith/rewrite.hpp"
#include "schedule/nest.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc {
namespace {

void redirect(Pipeline& pipeline, Definition& definition, const std::function<FuncId(FuncId)>& route) {
    replace_calls(pipeline, definition, [&](Expr call) {
        const auto [callee, element] = Callee::of(call);
        const FuncId other = route(callee);
        return pipeline.graph->make(Op::Call, call->type, call->args, Callee{other, element}.payload());
    });
}

bool covers(FuncRef consumer, FuncId func, size_t definition) {
    return consumer.func == func && (!consumer.update || consumer.definition() == definition);
}

} // namespace

void replace_calls(Pipeline& pipeline, Definition& definition, const std::function<Expr(Expr)>& change) {
    Rewriter rewriter([&](Expr e, Rewriter& self) {
        if (!e->reads) return e;
        Expr result = e->graph->make(e->op, e->type, self(e->args), e->payload, e->approx);
        if (e->op != Op::Call) return result;
        if (const Expr changed = change(result)) result = changed;
        if (const auto access = pipeline.accesses.find(e); access != pipeline.accesses.end())
            pipeline.accesses.try_emplace(result, Access(access->second));
        return result;
    });
    definition.coordinates = rewriter(definition.coordinates);
    definition.values = rewriter(definition.values);
    definition.where = rewriter(definition.where);
}

Wrappers::Wrappers(Pipeline& pipeline, std::span<const Directive> directives, Diagnostics& diagnostics)
    : pipeline_(pipeline), diagnostics_(diagnostics) {
    for (const Directive& directive : directives) {
        if (directive.kind == DirectiveKind::ComputeRoot || directive.kind == DirectiveKind::ComputeAt ||
            directive.kind == DirectiveKind::Stage)
            placed_.insert(directive.result.func);
        if (directive.kind == DirectiveKind::ComputeInline) placed_.erase(directive.subject.func);
    }
}

bool Wrappers::is_inlined(FuncId func) const {
    return pipeline_.funcs[func].definitions.size() == 1 && !placed_.contains(func) && !pipeline_.is_output(func);
}

/// A consumer that was sent to the wrapper for all, or to a copy of its own, is still a consumer of the original.
bool Wrappers::stands_for(FuncId callee, FuncId source) const {
    if (own_copies_.contains(callee) && callee != source) return stands_for(own_copies_.at(callee), source);
    return callee == source || (for_all_.contains(callee) && stands_for(wrapped_by_.at(callee), source));
}

Func Wrappers::copy_of(FuncId source, FuncId id, bool with_definitions) {
    Func copy = pipeline_.funcs[source];
    copy.same_as = copy.same_as.value_or(source);
    if (with_definitions && !copy.is_input()) {
        for (Definition& definition : copy.definitions)
            redirect(pipeline_, definition, [&](FuncId callee) { return callee == source ? id : callee; });
        return copy;
    }
    wrapped_by_[id] = source;
    copy.periods.clear(); // it reads its source at its own coordinates
    copy.definitions = {{copy.origin, copy.variables, elements_at(*pipeline_.graph, copy, source, copy.variables)}};
    return copy;
}

/// The inlined funcs that something other than these consumers reaches too.
std::set<FuncId> Wrappers::shared_with_others(std::span<const FuncRef> consumers) const {
    std::set<FuncId> shared;
    const std::vector<FuncId> order = pipeline_.producers_first();
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
        const std::vector<Definition>& definitions = pipeline_.funcs[*id].definitions;
        for (size_t k = 0; k < definitions.size(); ++k) {
            if (std::ranges::any_of(consumers, [&](FuncRef consumer) { return covers(consumer, *id, k); })) continue;
            if (is_inlined(*id) && !shared.contains(*id)) continue;
            for (const FuncId callee : callees_of(definitions[k])) shared.insert(callee);
        }
    }
    return shared;
}

/// An inlined func on the way is changed too, or copied if others use it.
bool Wrappers::redirect_consumers(const Directive& directive, std::span<const FuncRef> consumers) {
    const FuncId source = directive.subject.func;
    const std::set<FuncId> shared = shared_with_others(consumers);
    std::set<FuncId> changed_in_place;
    Routes routes{{directive.result.func, directive.result.func}};
    bool reaches = false;
    const std::function<FuncId(FuncId)> route = [&](FuncId callee) {
        if (stands_for(callee, source)) {
            routes[callee] = directive.result.func;
            if (own_copies_.contains(callee)) make(directive, callee);
        }
        if (routes.try_emplace(callee, callee).second && is_inlined(callee)) {
            Func through = pipeline_.funcs[callee];
            const bool reached_before = std::exchange(reaches, false);
            redirect(pipeline_, through.definitions[0], route);
            const bool is_consumer = std::ranges::count(consumers, callee, &FuncRef::func) > 0;
            if (reaches && (is_consumer || !shared.contains(callee))) {
                pipeline_.funcs[callee] = std::move(through);
                changed_in_place.insert(callee);
            } else if (reaches) {
                routes[callee] = static_cast<FuncId>(pipeline_.funcs.size());
                through.path += fmt::format("#{}", routes[callee]);
                through.same_as = through.same_as.value_or(callee);
                own_copies_[routes[callee]] = callee;
                pipeline_.funcs.push_back(std::move(through));
            }
            reaches |= reached_before;
        }
        reaches |= routes[callee] != callee || changed_in_place.contains(callee) || callee == directive.result.func;
        return routes[callee];
    };
    // A stage's tile is for whatever runs in its loop, so one reader is enough.
    bool is_read = false;
    for (const FuncRef consumer : consumers) {
        reaches = changed_in_place.contains(consumer.func);
        const bool is_done = reaches || consumer.func == source;
        for (size_t k = 0; k < pipeline_.funcs[consumer.func].definitions.size() && !is_done; ++k) {
            if (!covers(consumer, consumer.func, k)) continue;
            Definition definition = pipeline_.funcs[consumer.func].definitions[k];
            routes.emplace(consumer.func, consumer.func);
            redirect(pipeline_, definition,
                     [&](FuncId callee) { return callee == consumer.func ? callee : route(callee); });
            pipeline_.funcs[consumer.func].definitions[k] = std::move(definition);
        }
        if (!reaches && directive.kind != DirectiveKind::Stage) return refuse_consumer(directive, consumer);
        if (reaches && is_inlined(consumer.func)) changed_in_place.insert(consumer.func);
        is_read |= reaches;
    }
    return is_read || refuse_consumer(directive, consumers[0]);
}

bool Wrappers::refuse_consumer(const Directive& directive, FuncRef consumer) {
    const FuncId source = directive.subject.func;
    std::set<FuncId> reaching;
    std::vector<std::string> names;
    for (const FuncId id : pipeline_.producers_first())
        for (const Definition& definition : pipeline_.funcs[id].definitions)
            for (const FuncId callee : callees_of(definition)) {
                const bool reaches = stands_for(callee, source) || (is_inlined(callee) && reaching.contains(callee));
                if (reaches && !stands_for(id, source) && reaching.insert(id).second &&
                    pipeline_.funcs[id].path.find('#') == std::string::npos)
                    names.push_back(pipeline_.funcs[id].path);
            }
    const std::string& name = pipeline_.funcs[source].path;
    diagnostics_
        .error("not-a-consumer", directive.origin,
               fmt::format("`{}` is not a consumer of `{}`, either directly or through inlined funcs",
                           definition_name(pipeline_.funcs[consumer.func], consumer.definition()), name))
        .fix(names.empty() ? fmt::format("no other func calls `{}`, so remove the directive", name)
                           : fmt::format("its consumers are: {}", fmt::join(names, ", ")));
    return false;
}

void Wrappers::make(const Directive& directive, FuncId source) {
    const FuncId id = directive.result.func;
    Func copy = copy_of(source, id, directive.kind == DirectiveKind::CloneIn);
    copy.path = pipeline_.funcs[id].path;
    copy.origin = directive.origin;
    if (wrapped_by_.contains(id)) copy.definitions[0].origin = directive.origin;
    pipeline_.funcs[id] = std::move(copy);
}

bool Wrappers::add(const Directive& directive, std::span<const FuncRef> consumers) {
    const FuncId source = directive.subject.func;
    const FuncId id = directive.result.func;
    make(directive, source);
    if (directive.writes_back) return true;
    if (!consumers.empty()) return redirect_consumers(directive, consumers);

    for_all_.insert(id);
    for (FuncId consumer = 0; consumer < pipeline_.funcs.size(); ++consumer) {
        const auto wrapped = wrapped_by_.find(consumer);
        if (consumer == source || (wrapped != wrapped_by_.end() && wrapped->second == source)) continue;
        for (Definition& definition : pipeline_.funcs[consumer].definitions)
            redirect(pipeline_, definition, [&](FuncId callee) { return callee == source ? id : callee; });
    }
    return true;
}

} // namespace hlsc
