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
    return text.empty() ? "" : "Automatic schedule\n" + text;
}

std::vector<Given>& with_inputs_loaded(const Pipeline& pipeline, std::vector<Given>& given) {
    DataFiles files;
    load_inputs(pipeline, given, files);
    return given;
}

} // namespace

Explanation::Explanation(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given>& given,
                         const ExplainOptions& options)
    : wording(algorithm.program, with_inputs_loaded(algorithm.pipeline(), given), compilation.sources),
      short_names(short_stage_names(algorithm)) {
    wording.follow(algorithm.lowered->outline);
    const Target& target = compilation.target;
    const bool on_gpu = target.device == Device::Cuda;
    const std::string ptx = on_gpu ? generate_code({algorithm.lowered.get()}, compilation.sources, target, {}).ptx : "";
    kernels = find_kernels(*algorithm.lowered, ptx);
    const std::string missing = kernels.empty() ? "" : ask_ptxas(kernels, ptx, options);

    heading = fmt::format("{} for {}", algorithm.pipeline().name,
                          on_gpu ? fmt::format("cuda, sm_{}", target.compute_capability)
                                 : fmt::format("cpu, {}-byte vectors", target.vector_bytes));
    if (!wording.sizes().empty()) heading += ", with " + wording.sizes();
    layouts = with_short_names(describe_layouts(algorithm, kernels, wording));
    if (std::string choices = describe_choices(algorithm); !choices.empty()) reports.push_back(std::move(choices));
    if (!on_gpu) return;
    reports.push_back("Kernels\n" + (kernels.empty() ? "  none: everything runs on the host\n"
                                                     : describe_kernels(kernels) + missing));
    if (options.simulate && !kernels.empty())
        reports.push_back(simulate_traffic(compilation, algorithm, given, kernels));
}

std::string Explanation::with_short_names(std::string words) const { return replaced(std::move(words), short_names); }

std::string Explanation::text() const {
    std::string all = heading + "\n" + layouts;
    for (const std::string& report : reports) all += "\n" + report;
    return all;
}

std::string explain(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given> given,
                    const ExplainOptions& options) {
    return Explanation(compilation, algorithm, given, options).text();
}

} // namespace hlsc
