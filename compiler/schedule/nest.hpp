// The loops of one definition, and the directives that shape them.
#pragma once

#include "bounds/variables.hpp"
#include "ir/directive.hpp"
#include "support/diagnostics.hpp"

#include <map>
#include <set>
#include <utility>

namespace hlsc {

enum class LoopKind : uint8_t { Serial, Parallel, Vector, Unrolled, Block, Thread };

/// A loop that a definition has, or had before a split or a fuse replaced it.
struct Axis {
    std::string name;
    std::set<size_t> roots;        ///< the axes that it was made from, of those that the definition started with
    bool is_over = false;          ///< one of them is an `over` loop
    std::optional<int64_t> extent; ///< the most that a split's factor allows
};

using AxisId = size_t;

/// A split makes `outer` and `inner` from `whole`, and a fuse does the opposite.
struct Reshape {
    bool is_fuse;
    AxisId whole, outer, inner;
    Expr factor; ///< an index; null for a fuse, and where `vectorize` leaves the width to the compiler
};

/// A root starts at a multiple, plus the offset. Both are indices.
struct Alignment {
    Expr multiple, offset;

    /// The lowest value of a loop over `range`, in the order of visiting. A reversed one counts up from `range.min`.
    Expr start_of(const Interval& range, bool is_reversed) const;
};

/// A func that is computed in each iteration of a loop.
struct Placed {
    FuncId func;
    size_t reused_from; ///< the position of the outermost loop of this nest that its storage outlives
};

/// One loop of one of a func's nests.
struct Site {
    FuncId func;
    size_t nest;
    size_t position;

    auto operator<=>(const Site&) const = default;
};

/// What happens in a loop. The nests that `compute_with` merges all have a copy.
struct Contents {
    std::vector<Placed> placed; ///< producers first
    std::set<FuncId> inside;    ///< the funcs that are computed here, or anywhere further in
    std::set<FuncId> hoisted;   ///< the funcs that are computed further in, but allocated here
    size_t sharers = 1;         ///< how many nests have the loop
    bool is_over = false;       ///< in one of them
    bool holds_threads = false; ///< something in it is shared out among a block's threads
    bool holds_lanes = false;   ///< or among a warp's lanes
};

struct Loop {
    AxisId axis;
    LoopKind kind = LoopKind::Serial;
    Origin marked_at;     ///< the directive that set its kind
    bool is_lane = false; ///< of a thread loop
    bool partitions = true;
    std::vector<const Directive*> prefetches;
    bool collides = false; ///< it runs at once steps that may update one point

    Site site; ///< its own, unless it is merged into another nest's loop
    Contents contents;

    bool runs_in_order() const { return kind == LoopKind::Serial || kind == LoopKind::Unrolled; }
    bool runs_like(const Loop& other) const { return kind == other.kind && is_lane == other.is_lane; }
};

/// A stage of a func in its own update.
struct WrittenTile {
    FuncId stage;
    size_t depth; ///< how many of the nest's loops are around it
};

/// The loops of one definition, or of one of its specializations.
struct Nest {
    size_t definition = 0;
    Expr condition;         ///< for running this nest. Of those of one definition, exactly one holds.
    Expr test;              ///< what its specializations ask, without the failing of earlier ones
    std::vector<Axis> axes; ///< `loops_of` the definition come first
    std::vector<Reshape> reshapes;
    std::map<AxisId, Alignment> alignments;
    std::vector<Loop> loops;        ///< outermost first
    std::vector<WrittenTile> tiles; ///< each inside the one before
    std::optional<Origin> single_thread, host, atomic, specialized;
    Origin reordered_at; ///< the last directive that changed the order of the steps

    const std::string& name_of(const Loop& loop) const { return axes[loop.axis].name; }
    /// A loop that `vectorize(x, n)` and the like split off has a name that no directive can spell, such as `x.lane`.
    bool can_name(const Loop& loop) const { return name_of(loop).find('.') == std::string::npos; }
    std::string written_name_of(const Loop& loop) const { return name_of(loop).substr(0, name_of(loop).find('.')); }
    /// Those that a directive can name, innermost first.
    std::vector<std::string> loop_names() const;
    std::optional<size_t> position_of(const std::string& name) const;
    bool has(LoopKind kind) const;
    /// Whether it says anything about running on a GPU.
    bool uses_gpu() const { return single_thread || has(LoopKind::Block) || has(LoopKind::Thread); }
    /// Whether no loop has been split, fused or marked.
    bool is_plain() const;
    /// How many of its loops, from the outermost, it shares with other nests.
    size_t merged_depth() const;
    /// How many of its loops are around what is placed at the one at `position`. Between block loops or thread loops
    /// there is no place of its own. The first means a whole block, as the innermost block loop does, and the second is
    /// shared by the threads, as outside them all.
    size_t depth_at(size_t position) const;
};

/// The loops that a definition starts with.
Nest plain_nest(const Func& func, size_t definition, Graph& graph);

/// The nests that `directives` make of `start`: its specializations, then itself. Empty if an error was reported.
std::vector<Nest> apply_loop_directives(const Func& func, Nest start, std::span<const Directive* const> directives,
                                        Variables& variables, Diagnostics& diagnostics);

/// The position of the loop that a directive names. If there is none, reports that.
std::optional<size_t> find_loop(const Func& func, const Nest& nest, const Directive& directive, const LoopName& name,
                                Diagnostics& diagnostics);

/// `f` or `f.update(i)`.
std::string definition_name(const Func& func, size_t definition);

} // namespace hlsc
