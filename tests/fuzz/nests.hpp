// A model of one definition's loops, and of the rules that they must keep. It shares no code with the compiler's.
#pragma once

#include "ir/directive.hpp"
#include "sketch.hpp"

#include <set>

namespace hlsc::fuzz {

enum class Mark : uint8_t { Serial, Vector, Unrolled, Parallel, Block, Thread, Lane, Unknown };

struct ModelLoop : LoopSketch {
    Mark mark = Mark::Serial;
    std::vector<size_t> order;   ///< among loops that run in order, this must grow outward
    std::set<std::string> roots; ///< the definition's own loops that it was made from
    bool is_inner = false;       ///< of a split, whose factor is its extent
    int reshapes = 0;            ///< the splits and fuses that made it

    /// Directives cannot name the loops that `vectorize(x, n)` and its like make.
    bool has_name() const { return !name.empty(); }
    bool is_concurrent() const { return mark != Mark::Serial && mark != Mark::Vector && mark != Mark::Unrolled; }
    bool runs_in_order() const { return mark == Mark::Serial || mark == Mark::Unrolled; }
    bool is_threads() const { return mark == Mark::Thread || mark == Mark::Lane; }
};

/// What surrounds a loop.
struct Surroundings {
    bool parallel = false;
    bool vector = false;
    bool block = false;
    bool thread = false;
    bool lane = false;
    int64_t lanes = 1; ///< of vectors
    int64_t copies = 1;
    int64_t threads = 1;

    bool in_kernel() const { return block || thread; }
    void enter(const ModelLoop& loop);
    void enter_single_thread() { thread = lane = true; }
};

struct Call {
    DirectiveKind kind;
    std::vector<Text> arguments;
};

struct ModelNest {
    explicit ModelNest(const DefinitionSketch& definition);

    std::vector<ModelLoop> loops; ///< innermost first
    std::vector<Call> calls;      ///< those that are yet to be written
    Algebra algebra;
    size_t merged = 0; ///< how many of the outermost loops `compute_with` shares
    bool atomic = false;
    bool single_thread = false;
    bool host = false;
    bool will_be_factored = false;
    bool breaks_a_rule = false;
    bool is_near_miss = false;

    int64_t count(Mark mark) const;
    bool uses_gpu() const;
    /// The loop with `depth` others outside it.
    const ModelLoop& at_depth(size_t depth) const { return loops[loops.size() - 1 - depth]; }
    /// How many loops are merged if the outermost `depth` are: block loops go together, and so do thread loops.
    size_t merged_depth(size_t depth) const;
    /// How many loops are around what is placed at the loop with `depth` others outside it.
    size_t settled_depth(size_t depth) const;
};

bool keeps_result(const ModelNest& nest);
bool nests_well(const ModelNest& nest, Surroundings around);
bool keeps_merged_loops(const ModelNest& before, const ModelNest& after);
/// Whether it is legal only if the compiler finds a constant extent that this model lacks.
bool hopes_for_extent(const ModelNest& nest);
/// Far below the compiler's limits, to keep each case quick.
bool is_small(const ModelNest& nest, Surroundings around);

} // namespace hlsc::fuzz
