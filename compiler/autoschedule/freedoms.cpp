#include "autoschedule/freedoms.hpp"

#include "ir/traverse.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::autoschedule {

bool calls_extern(const Definition& definition) {
    bool found = false;
    visit(definition.expressions(), [&](Expr e) {
        found |= e->op == Op::Extern;
        return e->reads;
    });
    return found;
}

Freedoms::Freedoms(const Program& program, const Pipeline& pipeline, Device device)
    : written_(program.schedule), pipeline_(pipeline), device_(device), settled_(pipeline.funcs.size()),
      tied_to_(pipeline.funcs.size()) {
    for (const Directive& directive : written_.directives) settle(directive);
    for (const FuncId id : pipeline.producers_first()) find_ties(id);
}

void Freedoms::settle(const Directive& directive) {
    using enum DirectiveKind;
    const DirectiveKind kind = directive.kind;
    const Topic topic = syntax_of(kind).topic;
    for (const FuncRef named : directive.funcs) {
        settled_[named.func].has_loops |= topic == Topic::Placement || kind == Stage;
        settled_[named.func].needs_storage |= kind == Prefetch;
    }
    if (kind == Stage) {
        settled_[directive.result.func].placement = ComputeAt;
        settled_[directive.result.func].host = directive.funcs[0].func;
    }
    if (topic == Topic::Hint || directive.copies()) return;
    Settled& settled = settled_[directive.subject.func];
    if (kind == ComputeAt) settled.host = directive.funcs[0].func;
    if (kind == ComputeInline || kind == ComputeAt || kind == ComputeRoot)
        settled.placement = kind;
    else if (topic == Topic::Loops || kind == ComputeWith || kind == StoreAt || kind == HoistStorage)
        settled.has_loops = true;
    else
        settled.needs_storage = true;
}

/// A func cannot go to the root if it reads one that is computed in a third one's loops.
void Freedoms::find_ties(FuncId id) {
    for (const Definition& definition : pipeline_.funcs[id].definitions)
        for (const FuncId callee : callees_of(definition)) {
            if (callee == id) continue;
            if (settled_[callee].placement == DirectiveKind::ComputeAt) tied_to_[id].insert(settled_[callee].host);
            tied_to_[id].insert(tied_to_[callee].begin(), tied_to_[callee].end());
        }
    tied_to_[id].erase(id);
}

/// `f.auto()` covers the funcs under `f`'s path too.
bool Freedoms::is_left_to_us(FuncId id) const {
    const Func& func = pipeline_.funcs[id];
    // Left inlined, a func that calls an extern could end up in a kernel.
    const bool needs_the_host = device_ == Device::Cuda && !pipeline_.is_output(id) && !settled_[id].placement &&
                                std::ranges::any_of(func.definitions, calls_extern);
    return written_.automatic || needs_the_host || std::ranges::any_of(written_.directives, [&](const Directive& d) {
               if (d.kind != DirectiveKind::Auto) return false;
               const std::string& root = pipeline_.funcs[d.subject.func].path;
               return func.path == root || func.path.starts_with(root + ".");
           });
}

Freedom Freedoms::of(FuncId id) const {
    const auto& [placement, host, needs_storage, has_loops] = settled_[id];
    const bool is_output = pipeline_.is_output(id), is_ours = is_left_to_us(id);
    if (placement == DirectiveKind::ComputeInline ||
        (!placement && (!is_ours || (!is_output && !tied_to_[id].empty()))))
        return is_output || pipeline_.funcs[id].has_updates() ? Freedom::None : Freedom::Inlined;
    if (placement == DirectiveKind::ComputeAt || !is_ours) return Freedom::None;
    if (placement || is_output) return has_loops ? Freedom::None : Freedom::Loops;
    return has_loops ? Freedom::Placement : needs_storage ? Freedom::Root : Freedom::Full;
}

void Freedoms::warn_of_idle_directives(Diagnostics& diagnostics) const {
    for (const Directive& directive : written_.directives) {
        if (directive.kind != DirectiveKind::Auto) continue;
        const std::string& path = pipeline_.funcs[directive.subject.func].path;
        const Settled& settled = settled_[directive.subject.func];
        const auto is_under = [&](const Func& func) { return func.path.starts_with(path + "."); };
        const bool is_at_root = settled.placement.value_or(DirectiveKind::ComputeRoot) == DirectiveKind::ComputeRoot;
        if ((is_at_root && !settled.has_loops) || std::ranges::any_of(pipeline_.funcs, is_under)) continue;
        diagnostics
            .warning(
                "auto-unused", directive.origin,
                fmt::format("other directives place `{}` or name its loops, so auto() leaves its loops alone", path))
            .fix("remove auto() or those directives; `-emit schedule` shows what it would write");
    }
}

} // namespace hlsc::autoschedule
