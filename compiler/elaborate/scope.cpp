#include "elaborate/scope.hpp"

#include "elaborate/builtins.hpp"
#include "elaborate/context.hpp"
#include "elaborate/observe.hpp"
#include "elaborate/standard_modules.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

[[noreturn]] void declared_twice(Context& cx, Span again, Span first) {
    fail(cx.error("duplicate-name", again, "`{}` is already declared", cx.text(again))
             .fix("choose another name")
             .note(first, "it was first declared here"));
}

/// The import that would declare a fn of this name, if there is one.
Remedy missing_import(const ast::Name& name) {
    const std::string declaration = fmt::format("\nfn {}(", name.text);
    for (const auto& [path, text] : standard_module_sources()) {
        if (name.text.starts_with('_') || text.find(declaration) == std::string_view::npos) continue;
        const std::string_view file = path.substr(standard_modules_folder.size());
        const std::string import = fmt::format("import {};", file.substr(0, file.find_first_of("/.")));
        return {fmt::format("`{}` brings in a fn of that name", import), {{{name.span.file, 0, 0}, import + "\n\n"}}};
    }
    return {};
}

/// For `float`, `uint8_t`, `int16` and their like.
Remedy type_of_another_language(const ast::Name& name) {
    std::map<std::string, Type, std::less<>> known{
        {"float", types::f32}, {"double", types::f64}, {"int", types::i32}, {"half", types::f16}};
    for (const Type type : types::all)
        for (const char* suffix : {"", "_t"})
            known.emplace(fmt::format("{}{}{}",
                                      type.is_float()      ? "float"
                                      : type.is_unsigned() ? "uint"
                                                           : "int",
                                      type.bits, suffix),
                          type);
    const auto found = known.find(name.text);
    if (found == known.end()) return {};
    return {fmt::format("that type is spelled `{}`", to_string(found->second)),
            {{name.span, to_string(found->second)}}};
}

} // namespace

const Binding* Scope::find(std::string_view name) const {
    uint32_t visible = UINT32_MAX;
    for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
        const auto found = scope->names.find(name);
        if (found != scope->names.end() && found->second.serial <= visible) return &found->second;
        visible = std::min(visible, scope->horizon);
    }
    return nullptr;
}

Scope& Scope::body() {
    Scope* scope = this;
    while (!scope->is_body) scope = scope->parent;
    return *scope;
}

std::vector<std::pair<std::string_view, const Binding*>> Scope::in_order() const {
    std::vector<std::pair<std::string_view, const Binding*>> bindings;
    for (const auto& [name, binding] : names) bindings.emplace_back(name, &binding);
    std::ranges::sort(bindings, {}, [](const auto& entry) { return entry.second->serial; });
    return bindings;
}

Binding& declare(Context& cx, Scope& scope, const ast::Name& name, const Value& value) {
    cx.charge(cost::of_entry(scope.names.size()) + cost::of_passing(name.text.size()));
    const auto [entry, is_new] = scope.names.try_emplace(name.text, Binding{value, name.span, ++cx.declarations});
    if (!is_new) declared_twice(cx, name.span, entry->second.span);
    observe_value(cx, name.span, value);
    return entry->second;
}

void declare_member(Context& cx, Scope& scope, const ast::Name& name, std::span<const int64_t> indices,
                    const Operand& member) {
    Scope& owner = scope.body();
    if (!owner.names.contains(name.text)) declare(cx, owner, name, cx.keep(Family{}));
    const Binding& binding = owner.names.at(name.text);
    if (std::holds_alternative<Poison>(binding.value)) fail_silently();

    Operand enclosing{binding.value, binding.span};
    for (size_t i = 0; i < indices.size(); ++i) {
        Family* family = pointer_to<Family>(enclosing.value);
        if (family == nullptr) declared_twice(cx, name.span, enclosing.span);
        cx.charge(cost::of_entry(family->members.size()));
        const bool is_last = i + 1 == indices.size();
        const auto [entry, is_new] = family->members.try_emplace(indices[i], member);
        if (is_last && !is_new) declared_twice(cx, member.span, entry->second.span);
        if (!is_last && is_new) entry->second.value = cx.keep(Family{});
        enclosing = entry->second;
    }
    observe_value(cx, name.span, member.value);
}

void unknown_name(Context& cx, const Scope& scope, const ast::Name& name) {
    if (std::ranges::find(cx.defining, name.text) != cx.defining.end())
        fail(cx.error("self-call", name.span, "`{}` is used in its own definition", name.text)
                 .fix("a func may call only inputs and earlier funcs; for a recurrence, add an update with `over`"));
    const auto& parameters = cx.pipeline.parameters;
    if (const auto output = std::ranges::find(parameters, name.text, &Parameter::name);
        output != parameters.end() && output->kind == Parameter::Kind::Output && !cx.is_scheduling)
        fail(cx.error("unknown-name", name.span, "the output `{}` is not defined here", name.text)
                 .fix("its func must come before this use, and an algorithm cannot see an output's range"));

    std::vector<std::string> candidates;
    for (const Scope* outer = &scope; outer != nullptr; outer = outer->parent)
        for (const auto& [candidate, binding] : outer->names)
            if (!cx.is_private(candidate, binding.span)) candidates.emplace_back(candidate);
    for (const Builtin& builtin : builtins())
        if (!builtin.name.starts_with('_')) candidates.emplace_back(builtin.name);
    for (const Type type : types::all) candidates.push_back(to_string(type));
    cx.spend(name.span, 2 * candidates.size());
    fail(cx.error("unknown-name", name.span, "unknown name `{}`", name.text)
             .fix(respelling(name.text, name.span, candidates))
             .fix(type_of_another_language(name))
             .fix(missing_import(name)));
}

} // namespace hlsc::elaboration
