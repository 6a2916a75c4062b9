// How each loop of a nest runs, given what surrounds the nest, and whether its length allows that.
#pragma once

#include "lower/loop_space.hpp"

namespace hlsc {

/// What surrounds a statement.
struct Context {
    Runner runner = Runner::Host;
    int64_t lanes = 1;                ///< the product of the vector loops' lengths
    int64_t copies = 1;               ///< the product of the unrolled loops' lengths
    const ExprMap* assumed = nullptr; ///< what the specializations say of conditions and scalars
};

/// Positions in a nest, where the count of loops means just around the store.
struct GpuMarks {
    std::optional<size_t> kernel_at;
    std::optional<size_t> warps_from;     ///< from here on, each warp runs alone
    std::optional<size_t> lone_thread_at; ///< from here on, one thread of the block or the warp does the work
    std::optional<size_t> threads_from;   ///< from here on, each thread runs alone
};

/// In a kernel, turns vector loops into unrolled ones, and spreads a nest with no thread loops over the block or warp.
GpuMarks assign_gpu_roles(const Nest& nest, Runner outside, std::span<LoopSpace::Level> levels);

/// Reports the first loop that is too long, or not known to be short enough, for its kind.
bool check_lengths(const Nest& nest, const std::string& name, Context outside, std::span<const LoopSpace::Level> levels,
                   Diagnostics& diagnostics);

/// Reports a definition whose unrolled copies would take LLVM minutes to compile.
bool check_code_size(const Definition& inlined, const std::string& name, Context context, Diagnostics& diagnostics);

/// Reports a definition that calls C from a kernel.
bool check_no_extern(const Definition& inlined, const std::string& name, Diagnostics& diagnostics);

/// The context inside a loop.
Context entering(const For& loop, Context outside);

} // namespace hlsc
