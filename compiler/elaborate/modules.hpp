// The files of one compile: the prelude, the main file, its imports, and the text of each `-D`.
#pragma once

#include "elaborate/elaborate.hpp"
#include "syntax/ast.hpp"

#include <map>
#include <memory>

namespace hlsc::elaboration {

/// stdlib/*.hls that need no import, as names and texts. The build generates this.
std::span<const std::pair<std::string_view, std::string_view>> prelude_sources();

struct Module {
    uint32_t file = 0;
    std::unique_ptr<ast::File> tree;
    std::vector<std::pair<Span, const Module*>> imports; ///< each with where it is named
};

/// `-D name=value`.
struct Define {
    std::unique_ptr<ast::File> tree;
    const ast::Expr* value = nullptr;
    bool is_for_top_level = false; ///< otherwise it is for the `const`s in blocks
};

struct Modules {
    std::vector<Module> prelude;
    /// Each file after all that it imports, so the main one is last.
    std::vector<std::unique_ptr<Module>> files;
    std::map<std::string, Define, std::less<>> defines;

    const Module& main() const { return *files.back(); }
};

/// Parses the prelude, `main_file` and everything that it imports.
Modules load_modules(uint32_t main_file, Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics);

/// Parses the `-D` options into `modules`, and returns what is wrong with them, or an empty string.
std::string load_defines(Modules& modules, Sources& sources, const ElaborateOptions& options);

} // namespace hlsc::elaboration
