#include "elaborate/observe.hpp"

#include "ir/print.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace hlsc::elaboration {
namespace {

constexpr size_t most_observed = 32;

Observations* observations_at(const Context& cx, Span name) {
    return cx.options.observations == nullptr || cx.sources[name.file].is_standard ? nullptr : cx.options.observations;
}

std::string type_text(const Context& cx, const Value& value) {
    constexpr size_t most_listed = 8;
    if (const auto* typed = std::get_if<Expr>(&value))
        return to_string((*typed)->type) + ((*typed)->op == Op::Const ? " = " + to_string(*typed, cx.pipeline) : "");
    if (const auto* untyped = std::get_if<Untyped>(&value); untyped != nullptr && untyped->varying == nullptr)
        return untyped->is_float ? fmt::format("an untyped float = {}", untyped->real)
                                 : fmt::format("an untyped integer = {}", untyped->integer);
    std::vector<std::string> types;
    if (const auto* ref = std::get_if<FuncRef>(&value)) {
        const Func& func = cx.pipeline.funcs[ref->func];
        for (const Type type : func.types) types.push_back(to_string(type));
        return fmt::format("{}[{}]", cx.funcs[ref->func].is_tuple ? "(" + listed(types) + ")" : types[0],
                           listed(func.dimensions));
    }
    const List* list = list_in(value);
    if (list == nullptr || list->depth > 1 || list->items.size() > most_listed) return describe(value);
    for (const Value& item : list->items) types.push_back(type_text(cx, item));
    return list->is_tuple ? "(" + listed(types) + ")" : "[" + listed(types) + "]";
}

template <class T>
void add_once(std::vector<T>& all, T item) {
    if (all.size() < most_observed && std::ranges::find(all, item) == all.end()) all.push_back(std::move(item));
}

} // namespace

void observe_value(Context& cx, Span declaration, const Value& value) {
    Observations* observations = observations_at(cx, declaration);
    if (observations == nullptr || std::holds_alternative<Family*>(value) || std::holds_alternative<Global*>(value) ||
        std::holds_alternative<Poison>(value) || std::holds_alternative<Nothing>(value))
        return;
    Observed& observed = observations->declared[declaration];
    if (observed.types.size() < most_observed) add_once(observed.types, type_text(cx, value));
    if (const auto* func = std::get_if<FuncRef>(&value)) add_once(observed.funcs, {cx.pipeline.span, func->func});
}

void observe_use(Context& cx, Span use, Span declaration) {
    if (Observations* observations = observations_at(cx, use)) observations->declarations_used[use].insert(declaration);
}

void observe_members(Context& cx, Span name, const Value& base) {
    Observations* observations = observations_at(cx, name);
    if (observations == nullptr || observations->members.contains(name)) return;
    Members& members = observations->members[name];
    if (const auto* range = pointer_to<const RangeValue>(base)) {
        members.values = {"min", "max", "extent"};
        if (cx.is_scheduling && range->stride) members.values.emplace_back("stride");
        return;
    }
    members.takes_directives = cx.is_scheduling;
    const auto* func = std::get_if<FuncRef>(&base);
    if (func == nullptr) return;
    const Parameter* buffer = cx.pipeline.parameter_of(func->func);
    if (buffer != nullptr && (cx.is_scheduling || buffer->kind == Parameter::Kind::Input)) {
        for (const Dimension& dimension : buffer->dimensions) members.ranges.push_back(dimension.name);
        members.ranges.emplace_back("dim");
    }
    for (const auto& [member, declared] : cx.funcs[func->func].members)
        if (!cx.is_private(member, declared.span)) members.funcs.push_back(member);
}

} // namespace hlsc::elaboration
