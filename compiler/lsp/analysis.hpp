// One text and its imports, read once, and compiled on demand under each of its schedules.
#pragma once

#include "lsp/names.hpp"
#include "lsp/workspace.hpp"
#include "tools/compile.hpp"

namespace hlsc::lsp {

/// The options that make the compiler read a schedule block.
struct Variant {
    Device device = Device::Cpu;
    std::string algorithm, label; ///< both empty for the blocks without a label
    std::vector<Span> blocks;     ///< those in the main file that it is for

    /// As a block's heading ends: `for cpu as tiles`.
    std::string heading() const;
};

struct Build {
    Observations observations;
    std::unique_ptr<Compilation> compilation; ///< null if it threw
    std::string failure;                      ///< what it threw

    /// Null unless it was elaborated without an error.
    const Algorithm* algorithm_named_at(Span name) const;
};

/// Spans mean the same in all of its parts. The main file is number 0.
class Analysis {
public:
    Analysis(const std::string& path, std::string text, const Workspace& workspace);
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;

    /// As they were written. Everything else here is about the mended texts.
    const Sources& sources() const { return written_; }
    const Diagnostics& syntax_errors() const { return syntax_errors_; }
    std::string_view mended_text(uint32_t file) const { return mended_[file].text; }
    const elaboration::Modules& modules() const { return modules_; }
    const ast::File& tree() const { return *modules_.main().tree; }
    const ast::File& tree_of(uint32_t file) const;
    const Names& names();

    const std::vector<Variant>& variants() const { return variants_; }
    /// Their numbers: those for the block around `offset`, or else all.
    std::vector<size_t> variants_at(uint32_t offset) const;
    /// The result may have gone further than was asked.
    const Build& build(size_t variant, LastStage last_stage);

private:
    void find_variants();

    ElaborateOptions options_;
    Sources written_, mended_;
    Diagnostics syntax_errors_;
    elaboration::Modules modules_;
    std::optional<Names> names_;
    std::vector<Variant> variants_;
    std::map<std::pair<size_t, LastStage>, Build> builds_;
};

} // namespace hlsc::lsp
