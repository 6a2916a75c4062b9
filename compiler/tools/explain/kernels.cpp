// What each kernel asks of a GPU.
#include "tools/explain/sections.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

/// The PTX numbers its kernels in the order of the statements.
void add_kernels(const Lowered& lowered, const std::string& suffix, const std::string& ptx,
                 std::vector<CompiledKernel>& kernels) {
    constexpr std::string_view entry_word = ".entry ";
    std::map<std::string, int> namesakes;
    std::set<const Stmt*> fallbacks;
    for_each_stmt(lowered.body, [&](const Stmt& stmt) {
        if (const auto* textured = stmt.as<Textured>())
            for_each_stmt(textured->without, [&](const Stmt& inner) { fallbacks.insert(&inner); });
        const auto* kernel = stmt.as<Kernel>();
        if (kernel == nullptr) return;
        const size_t start = ptx.find(fmt::format("{}k{}_", entry_word, kernels.size()));
        if (start == std::string::npos) throw std::logic_error("the PTX lacks the kernel " + kernel->name);
        const std::string text = ptx.substr(start + entry_word.size(), ptx.find(entry_word, start + 1) - start);
        const size_t depot = text.find("__local_depot");
        const std::string name = kernel->name + (fallbacks.contains(&stmt) ? " without textures" : "");
        const int number = ++namesakes[name];
        kernels.push_back(
            {kernel, text.substr(0, text.find('(')), name + (number > 1 ? fmt::format(" #{}", number) : "") + suffix,
             depot == std::string::npos ? 0 : std::strtoll(&text[text.find('[', depot) + 1], nullptr, 10)});
    });
}

} // namespace

std::vector<CompiledKernel> find_kernels(const Lowered& lowered, const std::string& ptx) {
    std::vector<CompiledKernel> kernels;
    add_kernels(lowered, lowered.variants.empty() ? "" : " in layout 1", ptx, kernels);
    for (size_t i = 0; i < lowered.variants.size(); ++i)
        add_kernels(lowered.variants[i], fmt::format(" in layout {}", i + 2), ptx, kernels);
    return kernels;
}

std::string ask_ptxas(std::span<CompiledKernel> kernels, const std::string& ptx, const ExplainOptions& options) {
    const std::string ptxas = find_ptxas(options.ptxas);
    if (ptxas.empty()) return "  Registers and spills are unknown: ptxas is not on PATH, nor under CUDA_HOME.\n";
    std::string failures;
    for (const std::string& gpu : options.gpus) {
        try {
            for (const auto& [entry, usage] : assemble(ptxas, ptx, gpu))
                if (const auto kernel = std::ranges::find(kernels, entry, &CompiledKernel::entry);
                    kernel != kernels.end())
                    kernel->usages.emplace_back(gpu, usage);
        } catch (const std::runtime_error& error) {
            failures += fmt::format("  Registers and spills on {} are unknown: {}\n", gpu, error.what());
        }
    }
    return failures;
}

std::string describe_kernels(std::span<const CompiledKernel> kernels) {
    std::string text;
    for (const CompiledKernel& compiled : kernels) {
        text += fmt::format("  {}: {}, {} shared bytes\n", compiled.label, counted(compiled.kernel->threads, "thread"),
                            compiled.kernel->shared_bytes);
        for (const auto& [gpu, usage] : compiled.usages) {
            const auto& [registers, local, stores, loads] = usage;
            text += fmt::format(
                "    {}: {}, {} bytes of local memory, {}\n", gpu, counted(registers, "register"), local,
                stores + loads == 0 ? "no spills" : fmt::format("spills store {} bytes and load {}", stores, loads));
        }
    }
    return text;
}

} // namespace hlsc
