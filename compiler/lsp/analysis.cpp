#include "lsp/analysis.hpp"

#include "codegen/codegen.hpp"
#include "lsp/mend.hpp"
#include "syntax/parse.hpp"
#include "tools/c_names.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <numeric>

namespace hlsc::lsp {
namespace {

bool declares_const(const elaboration::Modules& modules, const Sources& sources, std::string_view name) {
    const auto is_it = [&](const ast::Statement& statement) {
        const auto* let = std::get_if<ast::Let>(&statement.node);
        return let != nullptr && let->is_const && let->pattern->name.text == name;
    };
    return std::ranges::any_of(modules.files, [&](const auto& module) {
        return !sources[module->file].is_standard && std::ranges::any_of(module->tree->statements, is_it);
    });
}

} // namespace

std::string Variant::heading() const {
    return fmt::format("for {}{}{}", device == Device::Cuda ? "cuda" : "cpu", label.empty() ? "" : " as ", label);
}

const Algorithm* Build::algorithm_named_at(Span name) const {
    if (!compilation) return nullptr;
    for (const Algorithm& algorithm : compilation->algorithms)
        if (algorithm.pipeline().span == name) return &algorithm;
    return nullptr;
}

Analysis::Analysis(const std::string& path, std::string text, const Workspace& workspace) {
    // Each file is read and mended once, so that every build sees the same.
    std::map<std::string, std::string> originals;
    const auto texts = std::make_shared<std::map<std::string, std::string>>();
    const auto mend = [&](const std::string& name, std::string original) {
        return (*texts)[name] = mended(originals[name] = std::move(original));
    };
    options_.include_paths = workspace.include_paths;
    options_.read_file = [&](const std::string& name) {
        std::optional<std::string> original = workspace.read(name);
        return original ? std::optional(mend(name, std::move(*original))) : std::nullopt;
    };
    Diagnostics reported_by_builds;
    modules_ = elaboration::load_modules(mended_.add({path, mend(path, std::move(text))}), mended_, options_,
                                         reported_by_builds);
    options_.read_file = [texts](const std::string& name) {
        return texts->contains(name) ? std::optional(texts->at(name)) : std::nullopt;
    };

    for (uint32_t file = 0; file < mended_.size(); ++file) {
        const SourceFile& source = mended_[file];
        written_.add(source.is_standard ? source : SourceFile{source.path, std::move(originals[source.path])});
        if (written_[file].text != source.text) parse(file, written_, syntax_errors_);
    }
    // The editor's settings are for all its files.
    for (const auto& define : workspace.defines)
        if (declares_const(modules_, mended_, define.first)) options_.defines.push_back(define);
    find_variants();
}

void Analysis::find_variants() {
    variants_.emplace_back();
    const auto add = [&](Device device, const ast::Schedule& block, Span span) {
        const std::string label(block.label.text);
        const std::string algorithm(label.empty() ? "" : block.algorithm.text);
        auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
            return variant.device == device && variant.label == label && variant.algorithm == algorithm;
        });
        if (found == variants_.end()) found = variants_.insert(found, {device, algorithm, label});
        found->blocks.push_back(span);
    };
    for (const ast::Statement* item : tree().items)
        if (const auto* block = std::get_if<ast::Schedule>(&item->node);
            block != nullptr && block->label.text != "auto")
            add(block->target.text == "cuda" ? Device::Cuda : Device::Cpu, *block, item->span);
}

const ast::File& Analysis::tree_of(uint32_t file) const {
    for (const auto& module : modules_.files)
        if (module->file == file) return *module->tree;
    return *std::ranges::find(modules_.prelude, file, &elaboration::Module::file)->tree;
}

const Names& Analysis::names() {
    if (!names_) names_ = resolve_names(modules_, mended_);
    return *names_;
}

std::vector<size_t> Analysis::variants_at(uint32_t offset) const {
    std::vector<size_t> all(variants_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const size_t variant : all)
        for (const Span block : variants_[variant].blocks)
            if (block.contains({0, offset, offset})) return {variant};
    return all;
}

const Build& Analysis::build(size_t variant, LastStage last_stage) {
    if (const auto lowered = builds_.find({variant, LastStage::Lowering}); lowered != builds_.end())
        return lowered->second;
    const auto [entry, is_new] = builds_.try_emplace({variant, last_stage});
    Build& build = entry->second;
    if (!is_new) return build;

    ElaborateOptions options = options_;
    options.target = find_target(variants_[variant].device, "native").value();
    options.algorithm = variants_[variant].algorithm;
    options.schedule = variants_[variant].label;
    options.observations = &build.observations;
    try {
        build.compilation = std::make_unique<Compilation>(mended_[0], options, last_stage);
        check_entry_names(*build.compilation);
    } catch (const std::logic_error& error) {
        build.failure = fmt::format("internal compiler error: {}", error.what());
    } catch (const std::exception& error) {
        build.failure = error.what();
    }
    return build;
}

} // namespace hlsc::lsp
