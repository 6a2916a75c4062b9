// The top level of each file: its names, the names that it imports, and its constants.
#include "elaborate/evaluator.hpp"
#include "elaborate/observe.hpp"

namespace hlsc::elaboration {

Evaluator::Evaluator(Context& cx, const Modules& modules) : cx_(cx), modules_(modules) {
    Scope& prelude = cx.scope_within(nullptr);
    for (const Module& module : modules.prelude) declare_items(module, prelude);
    for (const auto& module : modules.files) {
        Scope& scope = cx.scope_within(&scope_of_imports(*module, prelude));
        file_scopes_[module.get()] = &scope;
        cx.charge(1 + 2 * cost::of_passing(module->tree->items.size()));
        declare_items(*module, scope);
    }
    for (const auto& module : modules.files)
        for (const ast::Statement* item : module->tree->items) {
            Scope* scope = file_scopes_[module.get()];
            if (const auto* foreign = std::get_if<ast::Extern>(&item->node))
                cx.attempt([&] { prototype_of({foreign, scope}); });
            if (const auto* let = std::get_if<ast::Let>(&item->node))
                if (Global* global = pointer_to<Global>(scope->names[let->pattern->name.text].value))
                    cx.attempt([&] { value_of(*global, item->span); });
        }
}

void Evaluator::declare_items(const Module& module, Scope& scope) {
    const auto add = [&](const ast::Name& name, const Value& value) { declare(cx_, scope, name, value).serial = 0; };
    for (const ast::Statement* item : module.tree->items)
        cx_.attempt([&] {
            if (const auto* function = std::get_if<ast::Function>(&item->node)) {
                add(function->name, Closure{function, &scope, 0});
            } else if (const auto* foreign = std::get_if<ast::Extern>(&item->node)) {
                add(foreign->name, Foreign{foreign, &scope});
            } else if (const auto* let = std::get_if<ast::Let>(&item->node)) {
                const bool is_member = !let->pattern->indices.empty();
                add(let->pattern->name, is_member ? Value(Poison{}) : Value(cx_.keep(Global{let, &scope})));
                if (is_member)
                    fail(cx_.error("misplaced", let->pattern->span, "a family belongs in an algorithm or a fn")
                             .fix("at the top level, declare an array"));
            }
        });
}

/// Everything that the imported files declare or import themselves. A file's own names hide these.
Scope& Evaluator::scope_of_imports(const Module& module, Scope& prelude) {
    Scope& scope = cx_.scope_within(&prelude);
    for (const auto& [span, import] : module.imports) {
        const Scope& own = *file_scopes_.at(import);
        const size_t copies = own.names.size() + own.parent->names.size();
        if (!cx_.attempt([&] { cx_.spend(module.tree->items[0]->span, copies * cost::of_entry(copies)); })) break;
        auto offered = own.names;
        offered.insert(own.parent->names.begin(), own.parent->names.end());
        for (const auto& [name, binding] : offered) {
            Binding& known = scope.names.try_emplace(name, binding).first->second;
            if (known.span != binding.span) known.rival = binding.span;
        }
    }
    return scope;
}

Value Evaluator::value_of(Global& global, Span use) {
    if (global.in_progress)
        fail(cx_.error("const-cycle", use, "the value of `{}` depends on itself",
                       global.declaration->pattern->name.text));
    if (!global.value) {
        const Override in_progress(global.in_progress, true);
        global.value = Poison{}; // stays if the evaluation fails
        global.value = constant_value(*global.declaration, *global.scope, true);
        observe_value(cx_, global.declaration->pattern->name.span, *global.value);
    }
    return *global.value;
}

Value Evaluator::constant_value(const ast::Let& let, Scope& scope, bool is_top_level) {
    const auto define = modules_.defines.find(let.pattern->name.text);
    const bool is_overridden = define != modules_.defines.end() && define->second.is_for_top_level == is_top_level &&
                               let.pattern->indices.empty() && !cx_.sources[let.pattern->span.file].is_standard;
    const Operand value = evaluate(is_overridden ? *define->second.value : *let.value, scope);
    if (!is_compile_time(value.value))
        fail(cx_.error("not-constant", value.span, "a `const` must be known at compile time")
                 .fix("declare it with `let`"));
    return let.type != nullptr ? coerce(cx_, value, evaluate(*let.type, scope)) : value.value;
}

} // namespace hlsc::elaboration
