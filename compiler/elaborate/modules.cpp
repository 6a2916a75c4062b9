#include "elaborate/modules.hpp"

#include "elaborate/context.hpp"
#include "elaborate/standard_modules.hpp"
#include "syntax/parse.hpp"

#include <algorithm>
#include <filesystem>

namespace hlsc::elaboration {
namespace {

namespace fs = std::filesystem;

/// The same for every spelling of one file's path.
std::string identity_of(const fs::path& path, const ElaborateOptions& options) {
    if (!options.read_file) return path.lexically_normal();
    std::error_code ignored; // a file that exists only in memory keeps its spelling
    const fs::path canonical = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    return canonical.empty() ? path.lexically_normal() : canonical;
}

struct Loader {
    Sources& sources;
    const ElaborateOptions& options;
    Diagnostics& diagnostics;
    Modules modules;
    std::map<std::string, const Module*> seen; ///< null while a file's imports are being loaded
    size_t bytes = 0, tokens = 0, items = 0;   ///< in the files so far
    bool has_given_up = false;

    bool is_within(size_t count, size_t most, std::string_view what, Span span) {
        if (count <= most) return true;
        diagnostics.error("limit", {span}, fmt::format("this passes the limit of {} {}", most, what));
        has_given_up = true;
        return false;
    }

    const Module* load(uint32_t file, const std::string& identity) {
        seen[identity] = nullptr;
        auto module = std::make_unique<Module>(Module{file, parse(file, sources, diagnostics, tokens)});
        bytes += sources[file].text.size();
        tokens += module->tree->tokens.size();
        for (const ast::Statement* item : module->tree->items) {
            if (has_given_up || tokens > most_tokens || diagnostics.error_count() >= limit::errors) break;
            const auto* import = std::get_if<ast::Import>(&item->node);
            if (import != nullptr || std::holds_alternative<ast::Algorithm>(item->node) ||
                std::holds_alternative<ast::Schedule>(item->node))
                if (!is_within(++items, limit::items, "imports, algorithms and schedules", item->span)) break;
            if (import == nullptr) continue;
            const bool is_standard = !import->is_file || sources[file].is_standard;
            if (const Module* imported = is_standard ? load_standard(*import) : load_import(*import))
                module->imports.emplace_back(import->span, imported);
        }
        return seen[identity] = modules.files.emplace_back(std::move(module)).get();
    }

    /// A standard module, or a file that one imports, which it names from the folder of all the modules.
    const Module* load_standard(const ast::Import& import) {
        const std::string path =
            fmt::format("{}{}{}", standard_modules_folder, import.target, import.is_file ? "" : ".hls");
        const std::string identity = '\0' + path; // no user's file has this one
        if (const auto found = seen.find(identity); found != seen.end()) return found->second;
        for (const auto& [name, text] : standard_module_sources())
            if (name == path) return load(sources.add({path, std::string(text), true}), identity);
        diagnostics.error("import", {import.span}, fmt::format("there is no standard module `{}`", import.target))
            .fix(fmt::format("the modules are `image` and `nn`; to import a file, write `import \"{}.hls\";`",
                             import.target));
        return nullptr;
    }

    const Module* load_import(const ast::Import& import) {
        std::vector<fs::path> folders{fs::path(sources[import.span.file].path).parent_path()};
        folders.insert(folders.end(), options.include_paths.begin(), options.include_paths.end());
        for (const fs::path& folder : folders) {
            const fs::path path = folder / import.target;
            const std::string identity = identity_of(path, options);
            if (const auto found = seen.find(identity); found != seen.end()) {
                if (found->second == nullptr)
                    diagnostics
                        .error("import", {import.span}, "this import closes a cycle: the file ends up importing itself")
                        .fix("move what the files share into a file of its own");
                return found->second;
            }
            if (!is_within(seen.size() + 1, limit::files, "files", import.span)) return nullptr;
            if (std::optional<std::string> text = options.read_file ? options.read_file(path) : std::nullopt) {
                if (!is_within(bytes + text->size(), limit::all_sources, "bytes in all files", import.span))
                    return nullptr;
                return load(sources.add({path, std::move(*text)}), identity);
            }
        }
        diagnostics.error("import", {import.span}, fmt::format("cannot find `{}`", import.target))
            .fix("a file is looked for beside this one, then in each `-I` folder");
        return nullptr;
    }
};

const ast::Let* constant_in(const ast::Statement& statement) {
    const auto* let = std::get_if<ast::Let>(&statement.node);
    return let != nullptr && let->is_const && let->pattern->indices.empty() ? let : nullptr;
}

} // namespace

Modules load_modules(uint32_t main_file, Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics) {
    Loader loader{sources, options, diagnostics};
    for (const auto& [name, text] : prelude_sources()) {
        const uint32_t file = sources.add({std::string(name), std::string(text), true});
        loader.modules.prelude.push_back({file, parse(file, sources, diagnostics)});
    }
    loader.load(main_file, identity_of(sources[main_file].path, options));
    return std::move(loader.modules);
}

std::string load_defines(Modules& modules, Sources& sources, const ElaborateOptions& options) {
    std::vector<std::string> everywhere;
    std::vector<std::string> top_level;
    for (const auto& module : modules.files) {
        if (sources[module->file].is_standard) continue;
        for (const ast::Statement& statement : module->tree->statements)
            if (const ast::Let* let = constant_in(statement)) everywhere.emplace_back(let->pattern->name.text);
        for (const ast::Statement* item : module->tree->items)
            if (const ast::Let* let = constant_in(*item)) top_level.emplace_back(let->pattern->name.text);
    }

    for (const auto& [name, text] : options.defines) {
        if (std::ranges::find(everywhere, name) == everywhere.end()) {
            const std::string hint = respelling(name, {}, everywhere).text;
            return fmt::format("-D {0}: the program has no `const {0}`{1}{2}", name, hint.empty() ? "" : "; ", hint);
        }
        Diagnostics problems;
        Define define{parse(sources.add({"-D", fmt::format("const {} = {};", name, text)}), sources, problems)};
        if (problems.error_count() > 0 || define.tree->items.size() != 1)
            return fmt::format("-D {}: `{}` is not an expression", name, text);
        define.value = constant_in(*define.tree->items[0])->value;
        define.is_for_top_level = std::ranges::find(top_level, name) != top_level.end();
        modules.defines[name] = std::move(define);
    }
    return {};
}

} // namespace hlsc::elaboration
