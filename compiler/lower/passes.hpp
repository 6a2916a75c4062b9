// The passes of lowering. lower.cpp lists them in order.
#pragma once

#include "lower/lowered.hpp"

namespace hlsc {

void build_loops(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics);
void make_tiles(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics);
void shape_warps(Lowered& lowered, Diagnostics& diagnostics);
void simplify_indices(Lowered& lowered, const Schedule& schedule);
void use_textures(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics);
void gather_merges(Lowered& lowered);
void find_overruns(Lowered& lowered);
void partition_loops(Lowered& lowered);
void overrun_edges(Lowered& lowered);
void number_lanes(Lowered& lowered);
void place_barriers(Lowered& lowered);
void size_storage(Lowered& lowered, Diagnostics& diagnostics);
void shape_kernels(Lowered& lowered);
void interleave_stores(Lowered& lowered);
void unroll_loops(Lowered& lowered, Diagnostics& diagnostics);
void prune_tiles(Lowered& lowered);
void gather_words(Lowered& lowered);
void track_sides(Lowered& lowered, Diagnostics& diagnostics);

/// Checks that every expression is well typed, and that each variable and buffer is in scope where it is used.
void verify(const Lowered& lowered);

} // namespace hlsc
