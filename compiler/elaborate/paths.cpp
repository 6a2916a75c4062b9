#include "elaborate/paths.hpp"

namespace hlsc::elaboration {
namespace {

bool may_hold_funcs(const Value& value) {
    const List* list = list_in(value);
    return list != nullptr ? list->holds_funcs
                           : std::holds_alternative<FuncRef>(value) || std::holds_alternative<Family*>(value);
}

/// A breadth-first search from the algorithm's names, through the bodies of the calls that returned each func.
struct Namer {
    Context& cx;
    std::vector<bool> is_named;
    std::vector<FuncId> queue;

    /// Names the funcs in `value` that have no name yet, and says whether there were any.
    bool name(const Value& value, const std::string& path) {
        if (!may_hold_funcs(value)) return false;
        cx.spend(cx.pipeline.span, 1 + path.size() / 64);
        const size_t named_before = queue.size();
        if (const auto* func = std::get_if<FuncRef>(&value)) {
            if (is_named[func->func]) return false;
            is_named[func->func] = true;
            cx.pipeline.funcs[func->func].path = path;
            queue.push_back(func->func);
        } else if (const List* list = list_in(value)) {
            int64_t index = list->first;
            for (const Value& item : list->items) name(item, fmt::format("{}[{}]", path, index++));
        } else {
            for (const auto& [index, member] : std::get<Family*>(value)->members)
                name(member.value, fmt::format("{}[{}]", path, index));
        }
        return queue.size() > named_before;
    }

    /// Where nested calls use one name for several funcs, the outermost keeps it, and the others get `_2` and so on.
    void add_members(FuncId func) {
        const std::string path = cx.pipeline.funcs[func].path;
        FuncInfo& info = cx.funcs[func];
        std::vector<std::pair<std::string_view, Operand>> named_elsewhere;
        for (auto frame = info.frames.rbegin(); frame != info.frames.rend(); ++frame)
            for (const Scope* scope : {*frame, static_cast<const Scope*>((*frame)->parent)}) {
                cx.spend(cx.pipeline.span, scope->names.size());
                for (const auto& [local, binding] : scope->in_order()) {
                    if (!may_hold_funcs(binding->value)) continue;
                    std::string member(local);
                    for (int n = 2; info.members.contains(member); ++n) member = fmt::format("{}_{}", local, n);
                    if (name(binding->value, path + "." + member))
                        info.members.emplace(member, Operand{binding->value, binding->span});
                    else
                        named_elsewhere.emplace_back(local, Operand{binding->value, binding->span});
                }
            }
        for (const auto& [local, value] : named_elsewhere) info.members.emplace(local, value);
    }
};

} // namespace

void assign_paths(Context& cx, const Scope& body) {
    Namer namer{cx, std::vector<bool>(cx.funcs.size())};
    for (const auto& [name, binding] : body.parent->in_order())
        if (!body.names.contains(name)) namer.name(binding->value, std::string(name));
    for (const auto& [name, binding] : body.in_order()) namer.name(binding->value, std::string(name));
    for (size_t next = 0; next < namer.queue.size(); ++next) namer.add_members(namer.queue[next]);

    for (FuncId func = 0; func < cx.funcs.size(); ++func)
        if (!namer.is_named[func]) cx.pipeline.funcs[func].path += fmt::format("#{}", func);
}

} // namespace hlsc::elaboration
