#include "ir/directive.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

using enum DirectiveKind;
using enum Topic;

constexpr DirectiveSyntax table[] = {
    {Split, Loops, "split", "LLLN", "split(x, outer, inner, n)"},
    {Fuse, Loops, "fuse", "LLL", "fuse(inner, outer, fused)"},
    {Align, Loops, "align", "LN|LNN", "align(x, n) or align(x, n, offset)"},
    {Reorder, Loops, "reorder", "LL*", "reorder(innermost, ..., outermost)"},
    {Tile, Loops, "tile", "LLLLNN|LLLLLLNN", "tile(x, y, xi, yi, w, h) or tile(x, y, xo, yo, xi, yi, w, h)"},
    {Vectorize, Loops, "vectorize", "L|LN", "vectorize(x) or vectorize(x, n)"},
    {Unroll, Loops, "unroll", "L|LN", "unroll(x) or unroll(x, n)"},
    {Parallel, Loops, "parallel", "L|LN", "parallel(x) or parallel(x, n)"},
    {GpuBlocks, Loops, "gpu_blocks", "L|LL|LLL", "gpu_blocks(x[, y[, z]])"},
    {GpuThreads, Loops, "gpu_threads", "L|LL|LLL", "gpu_threads(x[, y[, z]])"},
    {GpuLanes, Loops, "gpu_lanes", "L", "gpu_lanes(x)"},
    {GpuTile, Loops, "gpu_tile", "LLN|LLLLNN|LLLLLLNNN|LLLN|LLLLLLNN|LLLLLLLLLNNN",
     "gpu_tile(x, xi, w), gpu_tile(x, y, xi, yi, w, h) or gpu_tile(x, y, z, xi, yi, zi, w, h, d), "
     "each also with names for the outer loops, as in gpu_tile(x, xo, xi, w)"},
    {GpuSingleThread, Loops, "gpu_single_thread", "", "gpu_single_thread()"},
    {Host, Loops, "host", "", "host()"},
    {Atomic, Loops, "atomic", "", "atomic()"},
    {Specialize, Loops, "specialize", "C", "specialize(condition)"},
    {Partition, Loops, "partition", "LB", "partition(x, false)"},
    {Prefetch, Loops, "prefetch", "FL|FLN", "prefetch(f, x, distance)"},

    {ComputeWith, Placement, "compute_with", "FL", "compute_with(g, x)"},
    {ComputeRoot, Placement, "compute_root", "", "compute_root()"},
    {ComputeAt, Placement, "compute_at", "FL", "compute_at(g, x)"},
    {ComputeInline, Placement, "compute_inline", "", "compute_inline()"},
    {StoreRoot, Placement, "store_root", "", "store_root()"},
    {StoreAt, Placement, "store_at", "FL", "store_at(g, x)"},
    {HoistStorage, Placement, "hoist_storage", "FL", "hoist_storage(g, x)"},
    {HoistStorageRoot, Placement, "hoist_storage_root", "", "hoist_storage_root()"},

    {FoldStorage, Storage, "fold_storage", "LK", "fold_storage(y, n)"},
    {AlignStorage, Storage, "align_storage", "LK", "align_storage(x, n)"},
    {ReorderStorage, Storage, "reorder_storage", "LL*", "reorder_storage(innermost, ..., outermost)", true},
    {SplitStorage, Storage, "split_storage", "LLLK", "split_storage(y, outer, inner, n)"},
    {StoreIn, Storage, "store_in", "M", "store_in(heap), or stack, shared or register"},
    {Skew, Storage, "skew", "|K", "skew() or skew(n)"},
    {Multibuffer, Storage, "multibuffer", "K", "multibuffer(n)"},
    {Stride, Storage, "stride", "LK", "stride(x, n)", true},
    {Aligned, Storage, "aligned", "K", "aligned(bytes)", true},
    {Texture, Storage, "texture", "", "texture()", true},

    {In, NewFunc, "in", "F*", "in() or in(g, ...)", true},
    {CloneIn, NewFunc, "clone_in", "FF*", "clone_in(g, ...)", true},
    {Stage, NewFunc, "stage", "FLM", "stage(g, x, memory)", true},
    {Rfactor, NewFunc, "rfactor", "LL", "rfactor(r, u)"},

    {Estimate, Hint, "estimate", "V*", "estimate(value) on a scalar, or estimate(extent, ...) on a buffer", true},
    {Auto, Hint, "auto", "", "auto()"},
};

} // namespace

std::optional<std::string> DirectiveSyntax::form_for(size_t count) const {
    for (size_t begin = 0; begin <= forms.size();) {
        std::string form(forms.substr(begin, forms.find('|', begin) - begin));
        begin += form.size() + 1;
        if (form.ends_with('*') && count + 2 >= form.size()) {
            form.pop_back();
            form.resize(count, form.back());
        }
        if (form.size() == count && !form.ends_with('*')) return form;
    }
    return std::nullopt;
}

std::span<const DirectiveSyntax> directive_syntax() { return table; }

const DirectiveSyntax& syntax_of(DirectiveKind kind) { return *std::ranges::find(table, kind, &DirectiveSyntax::kind); }

std::span<const Expr> Program::estimate_of(const Parameter& parameter) const {
    for (const Directive& directive : std::views::reverse(schedule.directives))
        if (directive.kind == Estimate && directive.scalar == parameter.value &&
            (directive.scalar || directive.subject.func == parameter.func))
            return directive.values;
    return {};
}

} // namespace hlsc
