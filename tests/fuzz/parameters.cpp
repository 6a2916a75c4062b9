// What a schedule says and asks about the caller's scalars and buffers.
#include "draft.hpp"

#include <array>

namespace hlsc::fuzz {
namespace {

std::vector<size_t> buffers_of(const Draft& draft) {
    std::vector<size_t> buffers;
    for (size_t id = 0; id < draft.funcs.size(); ++id)
        if (draft.funcs[id].is_input() || draft.funcs[id].is_output) buffers.push_back(id);
    return buffers;
}

/// What is tested, and how.
std::pair<std::string, std::string> draw_test(Draft& draft) {
    Random& random = draft.random;
    const FuncSketch& buffer = draft.funcs[random.pick(buffers_of(draft))];
    if (buffer.rank == 0 || random.one_in(3)) {
        const std::string scalar = random.pick(std::array{"n", "n", "k", "m", "scale", "fast"});
        if (scalar == "fast") return {scalar, ""};
        if (scalar == "scale") return {scalar, random.pick(std::array{" == 0.5", " < 1.0"})};
        const char* usual = scalar == "n" ? " == 3" : scalar == "k" ? " == 1" : " == 5";
        return {scalar, random.pick(std::array{usual, usual, " == 0", " > 1", " % 2 == 1"})};
    }
    const std::string any = buffer.name + "." + random.pick(buffer.dimensions());
    // Each stride that is tested multiplies the layouts to compile.
    switch (random.between(0, draft.stride_tests < 2 ? 4 : 2)) {
    case 0: return {buffer.name + ".x.min", random.pick(std::array{" == 0", " >= 0", " % 2 == 0"})};
    case 1:
    case 2: return {any + ".extent", random.pick(std::array{" >= 8", " >= 4", " == 3", " == 1", " < 16", " % 4 == 0"})};
    default:
        ++draft.stride_tests;
        return {(random.one_in(3) ? any : buffer.name + ".x") + ".stride",
                random.pick(std::array{" == 1", " == 2", " == 3", " > 1", " == -1", " < 0"})};
    }
}

} // namespace

Text random_condition(Draft& draft, std::set<std::string>& tested) {
    const auto fresh_test = [&] {
        while (true)
            if (const auto [subject, test] = draw_test(draft); tested.insert(subject).second)
                return replaceable("test", "fast", {subject + test});
    };
    if (tested.size() > 1 || !draft.random.one_in(4)) return fresh_test();
    return replaceable("test", "fast", {fresh_test(), draft.random.one_in(3) ? " || " : " && ", fresh_test()});
}

void write_layout(Draft& draft, size_t func) {
    Random& random = draft.random;
    const std::vector<std::string> dimensions = draft.funcs[func].dimensions();
    // The widest copies need aligned rows, which few calls have by chance.
    if (draft.taste.likes_tiles && draft.funcs[func].is_input() && !random.one_in(3))
        return draft.write(func, {DirectiveKind::Aligned, {16}});
    if (random.one_in(14)) draft.write(func, {DirectiveKind::Aligned, {random.pick(std::array{4, 16, 32, 64, 128})}});
    if (dimensions.size() > 1 && random.one_in(16))
        draft.write(func, {DirectiveKind::ReorderStorage, shuffled_names(dimensions, random)});
    if (dimensions.empty() || !random.one_in(draft.taste.device == Device::Cuda ? 12 : 24)) return;
    const std::string dimension = random.one_in(3) ? random.pick(dimensions) : dimensions[0];
    const int64_t stride = dimension == dimensions[0] ? random.between(1, 4) : random.pick(std::array{1, 3, 64, 67});
    draft.write(func, {DirectiveKind::Stride, {dimension, stride}});
}

void write_estimates(Draft& draft) {
    Random& random = draft.random;
    const bool matter = to_string(sequence(draft.lines)).find(".auto(") != std::string::npos;
    if (!random.one_in(matter ? 2 : 14)) return;
    for (const size_t func : buffers_of(draft)) {
        Call call{DirectiveKind::Estimate, {}};
        for (size_t d = 0; d < draft.funcs[func].rank; ++d)
            call.arguments.emplace_back(random.pick(std::array{1, 3, 40, 2000}));
        if (!random.one_in(4)) draft.write(func, call);
    }
    draft.lines.push_back(removable({"    n.estimate(", random.between(0, 6), ");\n"}));
}

} // namespace hlsc::fuzz
