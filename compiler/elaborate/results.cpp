// What directives return. A func that one makes is only a stand-in here, with a path and the right number of updates.
#include "elaborate/evaluator.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc::elaboration {
namespace {

constexpr size_t most_specializations = 64;

std::string spell(const Pipeline& pipeline, FuncRef ref) {
    return pipeline.funcs[ref.func].path + (ref.update ? fmt::format(".update({})", *ref.update) : "");
}

std::vector<std::string> arguments_of(const Pipeline& pipeline, const Directive& wrapper) {
    std::vector<std::string> arguments;
    for (const FuncRef consumer : wrapper.funcs) arguments.push_back(spell(pipeline, consumer));
    for (const LoopName& loop : wrapper.loops) arguments.push_back(loop.name);
    if (wrapper.memory) arguments.emplace_back(memory_names[static_cast<int>(*wrapper.memory)]);
    return arguments;
}

bool is_taken(const Pipeline& pipeline, std::string_view name) {
    const auto starts_path = [&](const Func& func) {
        return func.path.substr(0, func.path.find_first_of(".[")) == name;
    };
    return std::ranges::any_of(pipeline.funcs, starts_path) ||
           std::ranges::find(pipeline.parameters, name, &Parameter::name) != pipeline.parameters.end();
}

} // namespace

FuncId Evaluator::add_stand_in(FuncId like, std::string path, size_t definitions) {
    const Func& source = cx_.pipeline.funcs[like];
    const FuncId id = add_func({std::move(path), source.origin, source.dimensions, source.variables, source.types,
                                std::vector<Definition>(definitions)},
                               {.is_tuple = cx_.funcs[like].is_tuple});
    ++stand_ins_;
    return id;
}

FuncRef Evaluator::wrapper_for(Directive directive) {
    for (FuncRef& consumer : directive.funcs) consumer.branch = 0;
    std::ranges::sort(directive.funcs);
    directive.funcs.erase(std::unique(directive.funcs.begin(), directive.funcs.end()), directive.funcs.end());
    const FuncId source = directive.subject.func;
    directive.writes_back = directive.kind == DirectiveKind::Stage && directive.funcs[0].func == source;
    for (const Directive& earlier : directives_) {
        if (earlier.writes_back && earlier.result.func == source && directive.kind == DirectiveKind::Stage)
            directive.writes_back = earlier.funcs[0].func == directive.funcs[0].func;
        if (!earlier.copies() || earlier.subject.func != source) continue;
        if (earlier.kind == directive.kind &&
            arguments_of(cx_.pipeline, earlier) == arguments_of(cx_.pipeline, directive))
            return earlier.result;
        const auto both = std::ranges::find_first_of(directive.funcs, earlier.funcs);
        if (both != directive.funcs.end())
            fail(cx_.error("wrapper-conflict", directive.origin.span, "`{}` already reads `{}` through `{}`",
                           spell(cx_.pipeline, *both), cx_.pipeline.funcs[source].path,
                           spell(cx_.pipeline, earlier.result))
                     .note(earlier.origin.span, "which is made here")
                     .fix("give the same arguments to get that one again, or call `in` or `stage` on it for a second "
                          "copy"));
    }
    const Func& func = cx_.pipeline.funcs[source];
    const size_t definitions = directive.kind == DirectiveKind::CloneIn ? func.definitions.size() : 1;
    std::string path = fmt::format("{}.{}({})", func.path, syntax_of(directive.kind).name,
                                   fmt::join(arguments_of(cx_.pipeline, directive), ", "));
    cx_.spend(directive.origin.span, path.size());
    directive.result = {add_stand_in(source, std::move(path), std::max<size_t>(definitions, 1))};
    return directives_.emplace_back(std::move(directive)).result;
}

FuncRef Evaluator::specialization_for(Directive directive) {
    size_t count = 1;
    for (const Directive& earlier : directives_) {
        if (earlier.kind != DirectiveKind::Specialize) continue;
        if (earlier.subject == directive.subject && earlier.values == directive.values) return earlier.result;
        count += earlier.subject.func == directive.subject.func ? 1 : 0;
    }
    cx_.check_limit(count, most_specializations, "specializations of one func");
    directive.result = directive.subject;
    directive.result.branch = count;
    return directives_.emplace_back(std::move(directive)).result;
}

FuncRef Evaluator::record(Directive directive) {
    const DirectiveKind kind = directive.kind;
    if (kind == DirectiveKind::Specialize || syntax_of(kind).topic == Topic::NewFunc)
        cx_.spend(directive.origin.span, directives_.size() / 16);
    if (directive.copies()) return wrapper_for(std::move(directive));
    if (kind == DirectiveKind::Specialize) return specialization_for(std::move(directive));
    directive.result = directive.subject;
    if (kind == DirectiveKind::Rfactor) {
        std::string path = "partial";
        if (is_taken(cx_.pipeline, path)) path += fmt::format("_{}", cx_.pipeline.funcs.size());
        while (is_taken(cx_.pipeline, path)) path += "_";
        directive.result = {add_stand_in(directive.subject.func, std::move(path), 2)};
    }
    return directives_.emplace_back(std::move(directive)).result;
}

void Evaluator::name_new_funcs(const Scope& block) {
    for (const auto& [name, binding] : block.in_order()) {
        const auto* func = std::get_if<FuncRef>(&binding->value);
        if (func == nullptr || func->func < cx_.funcs.size() - stand_ins_ || is_taken(cx_.pipeline, name)) continue;
        const auto makes_it = [&](const Directive& d) {
            return syntax_of(d.kind).topic == Topic::NewFunc && d.result == *func;
        };
        const auto is_wrapped = [&](const Directive& d) {
            return d.copies() &&
                   (d.subject.func == func->func || std::ranges::count(d.funcs, func->func, &FuncRef::func) > 0);
        };
        // Another wrapper's path may have the old one in it, and only a call still reaches the func by that.
        std::string& path = cx_.pipeline.funcs[func->func].path;
        if (std::ranges::any_of(directives_, makes_it) &&
            (path.ends_with(')') || std::ranges::none_of(directives_, is_wrapped)))
            path = name;
    }
}

WrittenSchedule Evaluator::take_schedule() {
    WrittenSchedule written{std::move(directives_)};
    std::vector<Func>& funcs = cx_.pipeline.funcs;
    for (const Func& func : std::span(funcs).last(stand_ins_)) written.new_funcs.push_back(func.path);
    funcs.resize(funcs.size() - stand_ins_);
    return written;
}

} // namespace hlsc::elaboration
