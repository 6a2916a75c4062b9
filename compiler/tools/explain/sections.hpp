// The sections of an explanation. explain.cpp puts them in order.
#pragma once

#include "tools/explain/explain.hpp"
#include "tools/explain/ptxas.hpp"
#include "tools/explain/wording.hpp"

namespace hlsc {

/// A kernel as the PTX has it.
struct CompiledKernel {
    const Kernel* kernel;
    std::string entry;                                       ///< its name in the PTX
    std::string label;                                       ///< its name for people
    int64_t local_bytes = 0;                                 ///< what LLVM left in a thread's local memory
    std::vector<std::pair<std::string, KernelUsage>> usages; ///< for each GPU that ptxas assembled it for
};

/// What is said of one algorithm, in the parts that the text and the page share.
struct Explanation {
    /// Loads the inputs that were given a file.
    Explanation(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given>& given,
                const ExplainOptions& options);

    /// With `.shared` for `.stage(g, x, shared)`, and so on, wherever the funcs can still be told apart.
    std::string with_short_names(std::string words) const;
    std::string text() const;

    Wording wording;
    std::vector<CompiledKernel> kernels;
    std::map<std::string, std::string> short_names;
    std::string heading;
    std::string layouts;              ///< the loops and funcs of each
    std::vector<std::string> reports; ///< the sections that follow, each with its title as the first line
};

// outline.cpp
struct OutlineItem {
    std::string text;
    std::vector<OutlineItem> inside;
    std::string_view loop_word;        ///< empty unless it is a loop
    const TileFacts* filled = nullptr; ///< the tile that it copies a point of
    std::string variable;              ///< of a loop
    std::optional<FuncId> func;        ///< that it allocates or writes
    std::optional<size_t> definition;  ///< that it computes
    bool allocates = false;

    /// Whether they read the same.
    bool operator==(const OutlineItem& other) const {
        return text == other.text && inside == other.inside && loop_word == other.loop_word && filled == other.filled;
    }
};
std::string_view word_for(const For& loop);
/// Which of the func's definitions a statement computes, or 0 if it only copies.
size_t definition_of(const Store& store, const Func& func);
std::vector<OutlineItem> outline_items(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording);
std::string loop_outline(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording);

// funcs.cpp
struct FuncEntry {
    std::vector<FuncId> funcs; ///< several if they are inlined together, and none for a table
    std::string heading;
    std::vector<Row> rows;
    const Allocate* storage = nullptr; ///< null for a parameter, or what is inlined
};
std::vector<FuncEntry> func_entries(const Lowered& lowered, const Algorithm& algorithm,
                                    std::span<const CompiledKernel> kernels, const Wording& wording);
std::string describe_funcs(const Lowered& lowered, const Algorithm& algorithm, std::span<const CompiledKernel> kernels,
                           const Wording& wording);

// indexing.cpp
/// For each buffer that is meant for registers or is on a GPU thread's stack, whether its indices let it stay in them.
std::map<BufferId, std::vector<Row>> describe_indexing(const Lowered& lowered, std::span<const CompiledKernel> kernels,
                                                       const Wording& wording);

// tiles.cpp
std::vector<Row> describe_tile(const Allocate& allocate, const Lowered& lowered, const Algorithm& algorithm,
                               const Wording& wording);

// textures.cpp
/// How each kernel reads the buffer through textures, and why.
std::vector<Row> describe_textures(BufferId buffer, const Lowered& lowered);

// kernels.cpp
std::vector<CompiledKernel> find_kernels(const Lowered& lowered, const std::string& ptx);
/// Gives the kernels their usages, and returns a line for each reason that some are missing.
std::string ask_ptxas(std::span<CompiledKernel> kernels, const std::string& ptx, const ExplainOptions& options);
std::string describe_kernels(std::span<const CompiledKernel> kernels);

// traffic.cpp
std::string simulate_traffic(const Compilation& compilation, const Algorithm& algorithm,
                             const std::vector<Given>& given, std::span<const CompiledKernel> kernels);

} // namespace hlsc
