#include "draft.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace hlsc::fuzz {

Draft::Draft(const AlgorithmSketch& algorithm, Device device, Random& random)
    : random(random), taste{device, random.one_in(10), random.one_in(2), random.one_in(2)} {
    taste.likes_tiles = algorithm.has_products || random.one_in(12);
    if (device == Device::Cuda && !taste.likes_tiles) {
        taste.likes_warps = random.one_in(algorithm.is_aligned ? 2 : 8);
        taste.likes_host = !taste.likes_warps && random.one_in(2);
    }
    for (const FuncSketch& func : algorithm.funcs) {
        funcs.push_back({func});
        if (std::ranges::any_of(func.definitions, &DefinitionSketch::hides_collision))
            sketch.excuses.insert({"race", "scan-order", "float-order"});
    }
}

std::string Draft::name_of(size_t func, size_t definition) const {
    return funcs[func].name + (definition == 0 ? "" : fmt::format(".update({})", definition - 1));
}

size_t Draft::add_func(const std::string& prefix, FuncSketch func) {
    func.name = prefix + std::to_string(funcs.size());
    func.is_output = false;
    funcs.push_back({std::move(func)});
    return funcs.size() - 1;
}

size_t Draft::add_copy(const std::string& prefix, size_t source) {
    FuncSketch func = funcs[source];
    DefinitionSketch copy{.reads = {{source, 1}}};
    for (const std::string& name : func.dimensions()) copy.loops.push_back({name});
    func.definitions = {copy};
    const size_t id = add_func(prefix, func);
    funcs[id].is_copy = true;
    return id;
}

void Draft::add_uses(const DefinitionSketch& definition, const Use& caller) {
    for (const auto& [callee, points] : definition.reads) {
        Use& use = funcs[callee].uses.emplace_back(caller);
        use.points *= definition.steps * points;
        use.calls *= std::min(points, 3.0);
    }
}

bool Draft::breaks_a_rule() {
    const bool breaks = taste.is_reckless && random.one_in(6);
    sketch.breaks_a_rule |= breaks;
    return breaks;
}

void Draft::excuse_place_between_threads(const Place& place, const Paths& uses) {
    if (is_between_thread_loops(place, uses))
        sketch.excuses.insert({"compute-place", "hoist-place", "store-place", "prefetch", "loop-nesting"});
}

void Draft::write(size_t owner, const std::string& subject, const std::vector<Call>& calls, const std::string& result) {
    if (calls.empty()) return;
    Text chain;
    for (const auto& [kind, arguments] : calls)
        chain.parts.push_back(removable({".", std::string(syntax_of(kind).name), "(", listed(arguments), ")"}));
    const std::string binding = result.empty() ? "" : "let " + result + " = ";
    lines.push_back(owned_by(funcs[owner].name, removable({"    ", binding, subject, chain, ";\n"})));
}

void Draft::guess(size_t func, const Call& call, std::vector<std::string> codes) {
    write(func, call);
    lines.back().doubts = std::move(codes);
}

void Draft::flush(size_t owner, const std::string& subject, ModelNest& nest, const std::string& result) {
    sketch.breaks_a_rule |= nest.breaks_a_rule;
    if (hopes_for_extent(nest)) sketch.excuses.insert("loop-too-long");
    write(owner, subject, std::exchange(nest.calls, {}), result);
}

} // namespace hlsc::fuzz
