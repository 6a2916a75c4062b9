#include "codegen/codegen.hpp"
#include "tools/explain/sections.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

std::string strides_of(const Lowered& lowered) {
    std::vector<std::string> layouts;
    for (const Buffer& buffer : lowered.buffers) {
        if (buffer.parameter == nullptr || buffer.strides.empty()) continue;
        std::vector<std::string> strides;
        for (const int64_t stride : buffer.strides) strides.push_back(stride == 0 ? "any" : std::to_string(stride));
        layouts.push_back(fmt::format("{} [{}]", buffer.name, fmt::join(strides, ", ")));
        if (buffer.alignment > 0) layouts.back() += fmt::format(" aligned to {}", buffer.alignment);
    }
    return fmt::to_string(fmt::join(layouts, ", "));
}

std::string replaced(std::string text, const std::map<std::string, std::string>& replacements) {
    for (const auto& [from, to] : replacements)
        for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
            text.replace(at, from.size(), to);
    return text;
}

/// `.shared` for `.stage(g, x, shared)`, and so on, wherever the funcs can still be told apart.
std::map<std::string, std::string> short_stage_names(const Algorithm& algorithm) {
    const std::vector<Func>& funcs = algorithm.extended->pipeline.funcs;
    std::map<std::string, std::string> names;
    for (const Directive& directive : algorithm.directives) {
        if (directive.kind != DirectiveKind::Stage || !directive.memory) continue;
        const std::string &path = funcs[directive.result.func].path, &source = funcs[directive.subject.func].path;
        if (!path.starts_with(source + ".stage(")) continue;
        std::map<std::string, std::string> more = names;
        more[path.substr(source.size())] = fmt::format(".{}", memory_names[static_cast<int>(*directive.memory)]);
        std::set<std::string> paths;
        for (const Func& func : funcs) paths.insert(replaced(func.path, more));
        if (paths.size() == funcs.size()) names = std::move(more);
    }
    return names;
}

/// The loops and funcs of each layout that the code is compiled for.
std::string describe_layouts(const Algorithm& algorithm, std::span<const CompiledKernel> kernels,
                             const Wording& wording) {
    std::vector<const Lowered*> layouts{algorithm.lowered.get()};
    for (const Lowered& variant : algorithm.lowered->variants) layouts.push_back(&variant);
    std::string text;
    std::map<std::string, size_t> first_with;
    for (size_t i = 0; i < layouts.size(); ++i) {
        const std::string body = fmt::format("\nLoops\n{}\nFuncs\n{}", loop_outline(*layouts[i], algorithm, wording),
                                             describe_funcs(*layouts[i], algorithm, kernels, wording));
        if (layouts.size() > 1)
            text += fmt::format("\nLayout {}, for the strides {}\n", i + 1, strides_of(*layouts[i]));
        const auto [first, is_new] = first_with.try_emplace(body, i);
        text += is_new ? body : fmt::format("  has the loops and funcs of layout {}\n", first->second + 1);
    }
    return text;
}

std::string describe_choices(const Algorithm& algorithm) {
    std::string text;
    if (!algorithm.refusal.empty()) text = fmt::format("  is plain, since in a better one {}\n", algorithm.refusal);
    for (const auto& [func, reason] : algorithm.reasons)
        text += fmt::format("  {}: {}\n", algorithm.extended->pipeline.funcs[func].path, reason);
    return text.empty() ? "" : "\nAutomatic schedule\n" + text;
}

} // namespace

std::string explain(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given> given,
                    const ExplainOptions& options) {
    DataFiles files;
    load_inputs(algorithm.pipeline(), given, files);
    Wording wording(algorithm.program, given, compilation.sources);
    wording.follow(algorithm.lowered->outline);
    const Target& target = compilation.target;
    const bool on_gpu = target.device == Device::Cuda;
    const std::string ptx = on_gpu ? generate_code({algorithm.lowered.get()}, compilation.sources, target, {}).ptx : "";
    std::vector<CompiledKernel> kernels = find_kernels(*algorithm.lowered, ptx);
    const std::string missing = kernels.empty() ? "" : ask_ptxas(kernels, ptx, options);

    std::string text = fmt::format("{} for {}", algorithm.pipeline().name,
                                   on_gpu ? fmt::format("cuda, sm_{}", target.compute_capability)
                                          : fmt::format("cpu, {}-byte vectors", target.vector_bytes));
    text += wording.sizes().empty() ? "\n" : fmt::format(", with {}\n", wording.sizes());
    text += replaced(describe_layouts(algorithm, kernels, wording), short_stage_names(algorithm));
    text += describe_choices(algorithm);
    if (!on_gpu) return text;
    if (kernels.empty()) return text + "\nKernels\n  none: everything runs on the host\n";
    text += "\nKernels\n" + describe_kernels(kernels) + missing;
    return options.simulate ? text + "\n" + simulate_traffic(compilation, algorithm, given, kernels) : text;
}

} // namespace hlsc
