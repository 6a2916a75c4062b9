#include "autoschedule/script.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::autoschedule {

Script::Script(WrittenSchedule written, const Pipeline& pipeline)
    : schedule_(std::move(written)), pipeline_(pipeline), written_funcs_(schedule_.new_funcs.size()) {
    std::erase_if(schedule_.directives, [](const Directive& d) { return d.kind == DirectiveKind::Auto; });
}

Directive& Script::add(FuncRef subject, DirectiveKind kind, const Names& loops, const std::vector<int64_t>& sizes) {
    const bool is_new = subject.func >= pipeline_.funcs.size();
    const Origin origin = is_new ? schedule_.directives.back().origin : pipeline_.funcs[subject.func].origin;
    Directive directive{kind, origin, subject};
    for (const std::string& loop : loops) directive.loops.push_back({loop, origin.span});
    for (const int64_t size : sizes) directive.values.push_back(pipeline_.graph->integer(types::i32, size));
    directive.result = subject;
    return schedule_.directives.emplace_back(std::move(directive));
}

void Script::place(FuncId func, DirectiveKind kind, FuncRef host, const std::string& loop) {
    add({func}, kind, {loop}).funcs = {host};
}

void Script::reorder(FuncRef subject, const Names& wanted, const Names& present) {
    if (wanted != present) add(subject, DirectiveKind::Reorder, wanted);
}

FuncId Script::add_func(std::string path) {
    schedule_.new_funcs.push_back(std::move(path));
    return static_cast<FuncId>(pipeline_.funcs.size() + schedule_.new_funcs.size() - written_funcs_ - 1);
}

FuncId Script::stage(FuncId source, FuncRef consumer, const std::string& loop, Memory memory) {
    Directive& directive = add({source}, DirectiveKind::Stage, {loop});
    directive.funcs = {consumer};
    directive.memory = memory;
    directive.writes_back = consumer.func == source;
    directive.result = {add_func(fmt::format("{}.stage({}, {}, {})", pipeline_.funcs[source].path,
                                             definition_name(pipeline_.funcs[consumer.func], consumer.definition()),
                                             loop, memory_names[static_cast<size_t>(memory)]))};
    return directive.result.func;
}

void Script::store_along(FuncId func, FuncId like, size_t dimension) {
    if (dimension == 0) return;
    const Names& names = pipeline_.funcs[like].dimensions;
    const Names before(names.begin(), names.begin() + static_cast<ptrdiff_t>(dimension));
    add({func}, DirectiveKind::ReorderStorage, joined({{names[dimension]}, before}));
}

FuncId Script::rfactor(FuncRef update, const std::string& loop, const std::string& variable) {
    std::string path = "partial";
    const auto starts_with_it = [&](const Func& func) { return func.path.starts_with(path); };
    while (std::ranges::any_of(pipeline_.funcs, starts_with_it) || std::ranges::count(schedule_.new_funcs, path) > 0 ||
           std::ranges::count(pipeline_.parameters, path, &Parameter::name) > 0)
        path += "_";
    Directive& directive = add(update, DirectiveKind::Rfactor, {loop, variable});
    directive.result = {add_func(path)};
    return directive.result.func;
}

std::string Script::fresh(FuncId id, std::string name) const {
    const Func& func = pipeline_.funcs[id];
    const auto has_it = [&](const Definition& d) { return std::ranges::count(d.over, name, &OverLoop::name) > 0; };
    while (std::ranges::count(func.dimensions, name) > 0 || std::ranges::any_of(func.definitions, has_it)) name += "_";
    return name;
}

Names names_of(std::span<const SweepLoop> loops) {
    Names names;
    for (const SweepLoop& loop : loops) names.push_back(loop.name);
    return names;
}

Names joined(std::initializer_list<Names> lists) {
    Names names;
    for (const Names& list : lists) names.insert(names.end(), list.begin(), list.end());
    return names;
}

Names plain_order(const Sweep& sweep) {
    std::vector<SweepLoop> loops = sweep.pure;
    if (sweep.channels) loops.push_back(*sweep.channels);
    std::ranges::sort(loops, {}, &SweepLoop::dimension);
    return joined({names_of(sweep.over), names_of(loops)});
}

} // namespace hlsc::autoschedule
