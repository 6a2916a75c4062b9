// A tile that the whole block copies may be asked for inside the thread loops, where some threads are past the end and
// the rest each go their own way. So the thread loops are cut in two at the tile, and the loops between them and it
// move outside. What a thread keeps across the cut stays in its own storage, which is allocated further out.
#include "arith/conditions.hpp"
#include "arith/trend.hpp"
#include "ir/limits.hpp"
#include "lower/tiles.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc {
namespace {

struct CannotCut {
    std::string reason, fix;
};

const Tile* first_tile_in(std::span<const Stmt> block) {
    const Tile* first = nullptr;
    for_each_stmt(block, [&](const Stmt& stmt) {
        if (first == nullptr) first = stmt.as<Tile>();
    });
    return first;
}

bool holds_tile(const Stmt& stmt) { return first_tile_in(std::span(&stmt, 1)) != nullptr; }

class Cutter {
public:
    explicit Cutter(const Lowered& lowered) : lowered_(lowered) {}

    /// Gives statements for the whole block that do what `block` does inside the frames. Throws CannotCut.
    Block cut(Block block) {
        Block result = lift_allocations(block);
        Block run;
        for (Stmt& stmt : block) {
            if (!holds_tile(stmt)) {
                run.push_back(std::move(stmt));
                continue;
            }
            append(result, framed(std::exchange(run, {})));
            if (auto* tile = stmt.as<Tile>())
                result.push_back({for_all_threads(std::move(*tile))});
            else if (auto* branch = stmt.as<If>())
                append(result, cut_branch(std::move(*branch)));
            else
                append(result, cut_loop(std::move(*stmt.as<For>())));
        }
        append(result, framed(std::move(run)));
        free_after_last_use(result);
        return result;
    }

private:
    Block framed(Block block) const {
        for (Stmt frame : std::views::reverse(frames_)) {
            if (block.empty()) break;
            *blocks_in(frame)[0] = std::move(block);
            block = block_of(std::move(frame));
        }
        return block;
    }

    Block cut_inside(Stmt frame, Block body) {
        frames_.push_back(std::move(frame));
        Block block = cut(std::move(body));
        frames_.pop_back();
        return block;
    }

    bool differs_between_threads(Expr e) const {
        return e->reads || std::ranges::any_of(frames_, [&](const Stmt& frame) {
                   return frame.as<For>() != nullptr && depends_on(e, frame.as<For>()->variable);
               });
    }

    /// The clauses of a condition that differ between threads, or the others.
    Expr part_of(Expr condition, bool differs) const {
        std::vector<Expr> clauses = clauses_of(Op::And, condition);
        std::erase_if(clauses, [&](Expr clause) { return differs_between_threads(clause) != differs; });
        return conjunction(lowered_.graph(), clauses);
    }

    /// `bound` is bound_above or bound_below.
    Expr over_threads(Expr e, decltype(bound_above) bound) const {
        for (const Stmt& frame : std::views::reverse(frames_))
            if (const auto* loop = frame.as<For>(); loop != nullptr && e)
                e = bound(e, loop->variable, loop->first, loop->highest());
        if (!e) throw CannotCut{"nothing limits how far apart the threads' parts of it are", "stage it to register"};
        return e;
    }

    Tile for_all_threads(Tile tile) const {
        tile.box.needed = part_of(tile.box.needed, false);
        for (Interval& range : tile.box.dims)
            range = {over_threads(range.min, bound_below), over_threads(range.max, bound_above)};
        for (size_t d = 0; d < tile.highest.size(); ++d)
            tile.box.dims[d].max = min(tile.box.dims[d].max, tile.highest[d]);
        return tile;
    }

    Block cut_branch(If branch) {
        const Expr own = part_of(branch.condition, true);
        return guarded(part_of(branch.condition, false),
                       is_true(own) ? cut(std::move(branch.then))
                                    : cut_inside({If{own, {}, {}, branch.is_usual}}, std::move(branch.then)),
                       branch.is_usual);
    }

    /// All the threads take a serial loop's iterations together, for as long as one of them has any left.
    Block cut_loop(For loop) {
        if (loop.kind != LoopKind::Thread) count_from_zero(loop);
        Block body = std::exchange(loop.body, {});
        if (loop.kind == LoopKind::Thread) return cut_inside({std::move(loop)}, std::move(body));
        If is_active{lowered_.graph().boolean(true), std::move(body), {}, true};
        if (differs_between_threads(loop.last)) {
            is_active.condition = has_iteration(loop, loop.variable);
            loop.last = min(over_threads(loop.last, bound_above), loop.variable->limits.max);
        }
        return wrapped(std::move(loop), cut_branch(std::move(is_active)));
    }

    /// Takes out the allocations that live across a cut.
    Block lift_allocations(Block& block) {
        std::map<BufferId, Allocate> live;
        std::vector<const For*> threads;
        for (const Stmt& frame : std::views::reverse(frames_))
            if (frame.as<For>() != nullptr) threads.push_back(frame.as<For>());
        std::set<BufferId> buffers, in_slots;
        Block lifted;
        for (const Stmt& stmt : block) {
            if (const auto* allocate = stmt.as<Allocate>()) live.emplace(allocate->buffer, *allocate);
            if (const auto* free = stmt.as<Free>()) live.erase(free->buffer);
            if (live.empty() || !holds_tile(stmt)) continue;
            for (auto& [buffer, allocate] : std::exchange(live, {})) {
                if (allocate.wants(Memory::Shared) ||
                    (allocate.owner == Runner::Warp && !allocate.wants(Memory::Register) &&
                     !allocate.wants(Memory::Stack))) {
                    give_slots(allocate, threads);
                    in_slots.insert(buffer);
                } else {
                    keep_with_thread(allocate);
                }
                buffers.insert(buffer);
                lifted.push_back({std::move(allocate)});
            }
        }
        drop_allocations(block, buffers);
        if (!in_slots.empty()) use_slots(block, in_slots, threads);
        return lifted;
    }

    void keep_with_thread(Allocate& allocate) {
        const std::string& name = lowered_.pipeline.funcs[lowered_.buffers[allocate.buffer].func].path;
        const auto obstacle = [&] {
            return CannotCut{
                fmt::format("`{}` would have to be kept meanwhile, in storage that is not one thread's alone", name),
                fmt::format("compute `{}` at a block loop, or give it store_in(shared)", name)};
        };
        if (allocate.owner != Runner::Thread) throw obstacle();
        // A thread that took several iterations would need storage for each.
        Limits threads = exactly(1);
        for (Stmt& frame : frames_)
            if (auto* loop = frame.as<For>()) {
                loop->spreads = false;
                threads =
                    threads * exactly(loop->lanes != 0 && loop->max_count <= warp_size ? warp_size : loop->max_count);
                if (threads.max > most_threads || (loop->lanes != 0 && loop->max_count > warp_size)) throw obstacle();
            }
        bound_extents(allocate);
    }

    const Lowered& lowered_;
    std::vector<Stmt> frames_; ///< the thread loops and the conditions that differ between threads, with no bodies
};

void cut_thread_loops(Block& block, const Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics) {
    replace_each(block, [&](Stmt stmt) {
        const Tile* tile = first_tile_in(std::span(&stmt, 1));
        if (tile == nullptr || !is_thread_loop(stmt)) {
            for (Block* inner : blocks_in(stmt)) cut_thread_loops(*inner, lowered, schedule, diagnostics);
            return block_of(std::move(stmt));
        }
        const FuncId func = tile->func;
        try {
            return Cutter(lowered).cut(block_of(std::move(stmt)));
        } catch (const CannotCut& obstacle) {
            diagnostics
                .error("stage-place", schedule.of[func].storage.store_in->origin,
                       fmt::format("the block's threads cannot stop here to copy `{}` together: {}",
                                   schedule.funcs[func].path, obstacle.reason))
                .fix(obstacle.fix);
            return Block();
        }
    });
}

} // namespace

void free_tiles_from_threads(Kernel& kernel, const Lowered& lowered, const Schedule& schedule,
                             Diagnostics& diagnostics) {
    cut_thread_loops(kernel.body, lowered, schedule, diagnostics);
}

} // namespace hlsc
