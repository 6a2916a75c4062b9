#include "lsp/links.hpp"

#include <algorithm>

namespace hlsc::lsp {
namespace {

/// Links the loops that directives name to the variables, `over` loops and splits that made them.
void link_loops(const Program& program, const Sources& sources, const Names& names, Links& links) {
    const Pipeline& pipeline = program.pipeline;
    std::map<FuncId, FuncId> sources_of_new; // a func that a directive makes has the loops of the one that it copies
    const auto original = [&](FuncId func) { return sources_of_new.contains(func) ? sources_of_new[func] : func; };
    std::map<std::pair<FuncId, std::string>, std::set<Span>> loops;
    for (FuncId id = 0; id < pipeline.funcs.size(); ++id) {
        const Func& func = pipeline.funcs[id];
        for (size_t d = 0; d < func.named_at.size(); ++d) loops[{id, func.dimensions[d]}].insert(func.named_at[d]);
        for (const Definition& definition : func.definitions)
            for (const OverLoop& loop : definition.over) loops[{id, loop.name}].insert(loop.span);
    }
    for (const Directive& directive : program.schedule.directives)
        if (syntax_of(directive.kind).topic == Topic::NewFunc)
            sources_of_new[directive.result.func] = original(directive.subject.func);

    // A placement may come before the split whose loop it names.
    for (const bool names_own_loops : {true, false})
        for (const Directive& directive : program.schedule.directives) {
            if ((directive.funcs.empty() || directive.kind == DirectiveKind::Prefetch) != names_own_loops) continue;
            const FuncId func = original(names_own_loops ? directive.subject.func : directive.funcs[0].func);
            const Parameter* buffer =
                syntax_of(directive.kind).topic == Topic::Storage ? pipeline.parameter_of(func) : nullptr;
            std::vector<LoopName> named = directive.loops;
            for (const LoopName& loop : directive.loops)
                if (const auto others = names.alternatives.find(loop.span); others != names.alternatives.end())
                    for (const Span other : others->second) named.push_back({std::string(sources.text(other)), other});
            for (const LoopName& loop : named) {
                std::set<Span> made = loops.try_emplace({func, loop.name}, std::set{loop.span}).first->second;
                if (buffer != nullptr)
                    for (const Dimension& dimension : buffer->dimensions)
                        if (dimension.name == loop.name) made.insert(dimension.span);
                if (!sources[loop.span.file].is_standard) links[loop.span].merge(made);
            }
        }
}

} // namespace

Links find_links(Analysis& analysis) {
    const Names& names = analysis.names();
    Links links;
    for (size_t variant = 0; variant < analysis.variants().size(); ++variant) {
        const Build& build = analysis.build(variant, LastStage::Bounds);
        for (const auto& [use, declarations] : build.observations.declarations_used)
            links[use].insert(declarations.begin(), declarations.end());
        if (build.compilation)
            for (const Algorithm& algorithm : build.compilation->algorithms)
                link_loops(algorithm.program, build.compilation->sources, names, links);
    }
    for (const auto& [use, declaration] : names.uses) links.try_emplace(use, std::set{declaration});
    // The text of a -D is in no file.
    std::erase_if(links, [&](const auto& link) { return link.first.file >= analysis.sources().size(); });
    return links;
}

std::set<Span> declarations_of(Span name, const Links& links, const Names& names) {
    if (names.declarations.contains(name)) return {name};
    const auto found = links.find(name);
    return found != links.end() ? found->second : std::set<Span>();
}

} // namespace hlsc::lsp
