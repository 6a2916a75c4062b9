// Turns block and thread loops into arithmetic on the numbers of the block and the thread.
//
// A block's threads are numbered flat, so funcs with differently shaped tiles share them without waste. Storage that
// found no room on the chip moves outside the kernel, with a slot for each block or thread. A grid that is past CUDA's
// limits, or would need too many slots, is launched a piece at a time. It runs once barriers and storage are settled.
#include "arith/conditions.hpp"
#include "lower/passes.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hlsc {
namespace {

constexpr int64_t grid_limits[] = {INT32_MAX, 65535, 65535};
constexpr int64_t scratch_budget = int64_t{256} << 20;

class KernelShaper {
public:
    KernelShaper(Lowered& lowered, Kernel kernel)
        : lowered_(lowered), graph_(lowered.graph()), kernel_(std::move(kernel)) {}

    Block shape() {
        kernel_.threads = std::min(threads_wanted(kernel_.body, false), most_threads);
        if (kernel_.threads == 1) kernel_.threads = std::min(threads_wanted(kernel_.body, true), default_threads);
        kernel_.thread = graph_.variable("thread", types::index, {0, kernel_.threads - 1});
        take_scratch(kernel_.body);
        find_block_loops(kernel_.body);
        std::ranges::reverse(block_loops_);

        std::vector<For> pieces = lay_out_grid();
        Block block;
        index_scratch(block);
        map_threads(kernel_.body, true);
        Block launch = block_of({std::move(kernel_)});
        for (For& loop : pieces) {
            loop.body = std::move(launch);
            launch = block_of({std::move(loop)});
        }
        append(block, std::move(launch));
        for (const auto& [buffer, scratch] : scratch_) block.push_back({Free{buffer}});
        return block;
    }

private:
    struct Scratch {
        Allocate allocate;
        bool is_per_thread;
    };

    void take_scratch(Block& block) {
        replace_each(block, [&](Stmt stmt) {
            if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && allocate->memory == Memory::Device) {
                // A loop's two bodies share a buffer, which must suit both.
                auto& extents =
                    scratch_.try_emplace(allocate->buffer, Scratch{*allocate, allocate->owner == Runner::Thread})
                        .first->second.allocate.extents;
                for (size_t d = 0; d < extents.size(); ++d) extents[d] = max(extents[d], allocate->extents[d]);
            }
            for (Block* inner : blocks_in(stmt)) take_scratch(*inner);
            return block_of(std::move(stmt));
        });
    }

    void find_block_loops(Block& block) {
        for (Stmt& stmt : block) {
            if (auto* loop = stmt.as<For>(); loop != nullptr && loop->kind == LoopKind::Block)
                block_loops_.push_back(loop);
            for (Block* inner : blocks_in(stmt)) find_block_loops(*inner);
        }
    }

    Expr most_blocks_at_once() const {
        if (scratch_.empty()) return {};
        Expr bytes = graph_.index(0);
        for (const auto& [buffer, scratch] : scratch_) {
            Expr size =
                graph_.index(lowered_.buffers[buffer].type.bytes() * (scratch.is_per_thread ? kernel_.threads : 1));
            for (const Expr extent : scratch.allocate.extents) size = min(size * extent, scratch_budget);
            bytes = bytes + size;
        }
        return max(graph_.index(scratch_budget) / bytes, 1);
    }

    /// Returns the host loops over the pieces of the grid, innermost first.
    std::vector<For> lay_out_grid() {
        std::vector<For> pieces;
        Expr room = most_blocks_at_once();
        slot_ = graph_.index(0);
        slots_ = graph_.index(1);
        for (size_t axis = 0; axis < block_loops_.size(); ++axis) {
            For& loop = *block_loops_[axis];
            const Expr extent = std::exchange(loop.grid_extent, {});
            Expr piece = min(extent, grid_limits[axis]);
            if (room) room = max(room / (piece = min(piece, room)), 1);
            const int64_t highest = std::min(loop.max_count, grid_limits[axis]) - 1;
            Expr number = kernel_.block.emplace_back(
                graph_.variable(std::string("block.") + "xyz" [axis], types::index, { 0, highest }));
            slot_ = slot_ + number * slots_;
            slots_ = slots_ * piece;
            if (piece == extent || (!room && loop.max_count <= grid_limits[axis])) {
                kernel_.grid.push_back(extent);
            } else {
                const Expr start =
                    graph_.variable(graph_.name(loop.variable) + ".piece", types::index, {0, loop.max_count});
                pieces.push_back({start, graph_.index(0), extent - 1, piece});
                kernel_.grid.push_back(min(piece, extent - start));
                number = number + start;
            }
            // A `where` may leave a loop of one block with none.
            const bool fills_grid =
                !is_constant(extent, 1) && max((loop.last - loop.first) / loop.step + 1, 1) == extent;
            loop.first = loop.first + number * loop.step;
            if (fills_grid) loop.last = loop.first;
            loop.kind = LoopKind::Serial;
            loop.max_count = 1;
        }
        return pieces;
    }

    /// A thread's slot is its buffer's first dimension, so that a warp's accesses are adjacent.
    std::vector<Expr> with_slots(BufferId buffer, std::vector<Expr> items, Expr thread, Expr block) const {
        if (scratch_.at(buffer).is_per_thread) items.insert(items.begin(), thread);
        items.push_back(block);
        return items;
    }

    void index_scratch(Block& outside) {
        if (scratch_.empty()) return;
        std::set<BufferId> buffers;

        for (const auto& [buffer, scratch] : scratch_) {
            buffers.insert(buffer);

            Allocate allocate = scratch.allocate;
            allocate.extents = with_slots(buffer, allocate.extents, graph_.index(kernel_.threads), slots_);
            outside.push_back({std::move(allocate)});
        }
        drop_allocations(kernel_.body, buffers);
        for (const BufferId buffer : buffers)
            relocate(kernel_.body, {buffer}, [&](std::vector<Expr> point) {
                return with_slots(buffer, std::move(point), kernel_.thread, slot_);
            });
    }

    /// Returns how many threads the loops in `block` take between them, the innermost having adjacent numbers.
    int64_t map_threads(Block& block, bool is_outermost) {
        int64_t taken = 1;
        replace_each(block, [&](Stmt stmt) {
            auto* loop = stmt.as<For>();
            const bool is_thread = loop != nullptr && loop->kind == LoopKind::Thread;
            int64_t inside = 1;
            for (Block* inner : blocks_in(stmt))
                inside = std::max(inside, map_threads(*inner, is_outermost && !is_thread));
            taken = std::max(taken, inside);
            if (!is_thread) return block_of(std::move(stmt));

            const int64_t count = loop->lanes != 0 ? loop->lanes : std::min(loop->max_count, kernel_.threads / inside);
            const Expr number = kernel_.thread / inside;
            loop->first = loop->first + (is_outermost ? number : number % count) * loop->step;
            loop->step = loop->step * count;
            loop->kind = LoopKind::Serial;
            if (loop->max_count != INT64_MAX) loop->max_count = (loop->max_count + count - 1) / count;
            taken = std::max(taken, inside * count);
            const Expr takes_part = at_most(kernel_.thread, graph_.index(inside * count - 1));
            return guarded(is_outermost ? takes_part : graph_.boolean(true), block_of(std::move(stmt)));
        });
        return taken;
    }

    Lowered& lowered_;
    Graph& graph_;
    Kernel kernel_;
    std::map<BufferId, Scratch> scratch_;
    std::vector<For*> block_loops_;
    Expr slot_, slots_; ///< this block's number among those of one launch, and how many they can be
};

void find_kernels(Lowered& lowered, Block& block) {
    replace_each(block, [&](Stmt stmt) {
        if (auto* kernel = stmt.as<Kernel>()) return KernelShaper(lowered, std::move(*kernel)).shape();
        for (Block* inner : blocks_in(stmt)) find_kernels(lowered, *inner);
        return block_of(std::move(stmt));
    });
}

} // namespace

void shape_kernels(Lowered& lowered) { find_kernels(lowered, lowered.body); }

} // namespace hlsc
