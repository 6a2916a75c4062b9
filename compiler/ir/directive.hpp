// A schedule as it was written: directives with evaluated arguments, not yet checked against any loop.
#pragma once

#include "ir/pipeline.hpp"

namespace hlsc {

// clang-format off
enum class DirectiveKind : uint8_t {
    Split, Fuse, Align, Reorder, Tile, Vectorize, Unroll, Parallel,
    GpuBlocks, GpuThreads, GpuLanes, GpuTile, GpuSingleThread, Host,
    Atomic, Specialize, Partition, Prefetch, ComputeWith,
    ComputeRoot, ComputeAt, ComputeInline, StoreRoot, StoreAt, HoistStorage, HoistStorageRoot,
    FoldStorage, AlignStorage, ReorderStorage, SplitStorage, StoreIn, Skew, Multibuffer, Stride, Aligned, Texture,
    In, CloneIn, Stage, Rfactor,
    Estimate, Auto,
};
// clang-format on

/// What a directive decides.
enum class Topic : uint8_t { Loops, Placement, Storage, NewFunc, Hint };

/// How a directive is called.
struct DirectiveSyntax {
    DirectiveKind kind;
    Topic topic;
    std::string_view name;
    /// The argument lists that it takes, separated by `|`, with a letter for each argument. `X*` is any number of them.
    ///
    ///     L  a loop's or dimension's name    N  an integer known on entry    B  a constant bool    M  a memory
    ///     F  a func, or one of its updates   K  a positive constant          C  a condition        V  an estimate
    std::string_view forms;
    std::string_view usage; ///< the same for people: `split(x, outer, inner, n)`
    bool takes_inputs = false;

    /// The letter for each of `count` arguments, if it takes that many.
    std::optional<std::string> form_for(size_t count) const;
};

std::span<const DirectiveSyntax> directive_syntax();
const DirectiveSyntax& syntax_of(DirectiveKind kind);

enum class Memory : uint8_t {
    Stack, ///< in a kernel, a thread's own
    Heap,
    Shared,
    Register,
    Device, ///< on the device, and on the host too if that uses it. Only the compiler picks this one.
};

/// By Memory.
inline constexpr std::string_view memory_names[] = {"stack", "heap", "shared", "register", "device"};

/// `f`, or `f.update(i)`, which is definition i + 1.
struct FuncRef {
    FuncId func = 0;
    std::optional<size_t> update;
    size_t branch = 0; ///< if not 0, the number of a specialization

    size_t definition() const { return update ? *update + 1 : 0; }
    auto operator<=>(const FuncRef&) const = default;
};

struct LoopName {
    std::string name;
    Span span;
};

struct Directive {
    DirectiveKind kind;
    Origin origin; ///< of its name and arguments
    FuncRef subject;
    std::vector<FuncRef> funcs;  ///< the `F` arguments, in order
    std::vector<LoopName> loops; ///< the `L` arguments
    std::vector<Expr> values;    ///< the rest. Integers are i32.
    std::optional<Memory> memory;
    Expr scalar;              ///< the subject, if it is a scalar parameter
    FuncRef result;           ///< the func or specialization that it makes
    bool writes_back = false; ///< it stages a func, or a stage of one, in that func's own update

    /// Whether its result has the values of its subject.
    bool copies() const {
        return kind == DirectiveKind::In || kind == DirectiveKind::CloneIn || kind == DirectiveKind::Stage;
    }
};

struct WrittenSchedule {
    /// From the block without `for` or `as`, then from the block for the target.
    std::vector<Directive> directives;
    /// The paths of the funcs that directives make, which are numbered after the algorithm's.
    std::vector<std::string> new_funcs;
    /// No block was written for the target, so the compiler schedules whatever `directives` leaves alone.
    bool automatic = true;
};

/// An algorithm and the schedule chosen for it.
struct Program {
    Pipeline pipeline;
    WrittenSchedule schedule;

    /// What the last `estimate` of a parameter gave: a scalar's value or a buffer's extents. Empty if there is none.
    std::span<const Expr> estimate_of(const Parameter& parameter) const;
};

} // namespace hlsc
