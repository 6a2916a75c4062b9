#include "ir/pipeline.hpp"

#include "ir/traverse.hpp"

#include <algorithm>

namespace hlsc {

std::vector<Expr> Definition::expressions() const {
    std::vector<Expr> all = coordinates;
    all.insert(all.end(), values.begin(), values.end());
    if (where) all.push_back(where);
    return all;
}

const Parameter* Pipeline::parameter_of(FuncId func) const {
    const auto found =
        std::ranges::find_if(parameters, [&](const Parameter& p) { return p.is_buffer() && p.func == func; });
    return found == parameters.end() ? nullptr : &*found;
}

bool Pipeline::is_output(FuncId func) const {
    const Parameter* parameter = parameter_of(func);
    return parameter != nullptr && parameter->kind == Parameter::Kind::Output;
}

std::vector<FuncId> Pipeline::producers_first() const {
    std::vector<FuncId> order;
    std::vector<bool> seen(funcs.size());
    const std::function<void(FuncId)> add = [&](FuncId func) {
        if (seen[func]) return;
        seen[func] = true;
        for (const Definition& definition : funcs[func].definitions)
            for (const FuncId callee : callees_of(definition)) add(callee);
        order.push_back(func);
    };
    for (const Parameter& parameter : parameters)
        if (parameter.kind == Parameter::Kind::Output) add(parameter.func);
    return order;
}

Origin Pipeline::origin_of(Expr call, const Origin& fallback) const {
    const auto found = accesses.find(call);
    return found == accesses.end() ? fallback : found->second.origin;
}

std::vector<FuncId> callees_of(const Definition& definition) {
    std::vector<FuncId> callees;
    std::unordered_set<FuncId> seen;
    for (const Expr call : accesses_in(definition.expressions()))
        if (seen.insert(Callee::of(call).func).second) callees.push_back(Callee::of(call).func);
    return callees;
}

} // namespace hlsc
