// Gives a kernel's lane loops one width, and finds each thread's share of the storage that is neither simply the
// block's nor simply its own: registers that hold a block's or a warp's points, and shared memory with a slot for each
// warp or thread.
//
// It runs early, while the accesses still show which thread loop they follow.
#include "arith/algebra.hpp"
#include "lower/layout.hpp"
#include "lower/passes.hpp"
#include "lower/registers.hpp"

#include <algorithm>
#include <bit>
#include <fmt/core.h>

namespace hlsc {
namespace {

int64_t warp_width(const Kernel& kernel) {
    int64_t longest = 1;
    for_each_stmt(kernel.body, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>(); loop != nullptr && loop->lanes != 0 && !loop->spreads)
            longest = std::max(longest, loop->max_count);
    });
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(longest)));
}

/// A loop that is spread over fewer lanes than it has iterations goes round several times.
void set_width(Block& block, int64_t width) {
    for (Stmt& stmt : block) {
        for (Block* inner : blocks_in(stmt)) set_width(*inner, width);
        auto* loop = stmt.as<For>();
        if (loop == nullptr || loop->lanes == 0) continue;
        loop->lanes = width;
        loop->spreads = false;
        if (loop->max_count <= width) continue;
        Graph& graph = *loop->variable->graph;
        const Expr start = graph.variable(graph.name(loop->variable) + ".round", types::index, loop->variable->limits);
        For rounds{start,
                   loop->first,
                   loop->last,
                   loop->step * width,
                   LoopKind::Serial,
                   loop->max_count == INT64_MAX ? INT64_MAX : (loop->max_count - 1) / width + 1};
        loop->first = start;
        loop->last = min(loop->last, start + loop->step * (width - 1));
        loop->max_count = width;
        rounds.body = block_of(std::move(stmt));
        stmt = {std::move(rounds)};
    }
}

/// By their first buffers, the tuples that the block itself allocates and for which `test` holds.
std::map<BufferId, std::set<BufferId>> allocated_in(const Block& block, const Lowered& lowered,
                                                    bool (*test)(const Allocate&)) {
    std::map<BufferId, std::set<BufferId>> tuples;
    for (const Stmt& stmt : block)
        if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && test(*allocate))
            tuples[lowered.buffers[allocate->buffer].first].insert(allocate->buffer);
    return tuples;
}

bool suits_registers(const Allocate& allocate) {
    if (allocate.owner == Runner::Thread) return false;
    return allocate.store_in == nullptr ? allocate.owner == Runner::Warp
                                        : allocate.wants(Memory::Register) || allocate.wants(Memory::Stack);
}

void fill_registers(Block& block, Lowered& lowered, Diagnostics& diagnostics) {
    for (const auto& [first, tuple] : allocated_in(block, lowered, suits_registers)) {
        const auto is_first = [first = first](const Stmt& stmt) {
            return stmt.as<Allocate>() != nullptr && stmt.as<Allocate>()->buffer == first;
        };
        const Directive* store_in = std::ranges::find_if(block, is_first)->as<Allocate>()->store_in;
        const std::optional<Obstacle> obstacle = move_to_registers(block, tuple, store_in != nullptr, lowered);
        if (!obstacle || store_in == nullptr) continue;
        Diagnostic& error =
            diagnostics.error("register-owner", store_in->origin,
                              fmt::format("`{}` cannot be in the threads' own registers: {}",
                                          lowered.pipeline.funcs[lowered.buffers[first].func].path, obstacle->reason));
        if (obstacle->access) error.note(*obstacle->access, "in this definition");
        error.fix(obstacle->fix);
    }
    for (Stmt& stmt : block)
        for (Block* inner : blocks_in(stmt)) fill_registers(*inner, lowered, diagnostics);
}

bool needs_slots(const Allocate& allocate) {
    return allocate.owner == Runner::Warp || (allocate.owner == Runner::Thread && allocate.wants(Memory::Shared));
}

/// Makes such storage the block's, with a dimension for each of the thread loops around it.
class SlotMaker {
public:
    explicit SlotMaker(const Lowered& lowered) : lowered_(lowered) {}

    void make(Block& block) {
        if (!threads_.empty())
            for (const auto& [first, tuple] : allocated_in(block, lowered_, needs_slots)) lift(block, tuple);
        replace_each(block, [&](Stmt stmt) {
            const bool is_thread = is_thread_loop(stmt);
            if (is_thread) threads_.insert(threads_.begin(), stmt.as<For>());
            for (Block* inner : blocks_in(stmt)) make(*inner);
            if (is_thread) threads_.erase(threads_.begin());
            Block result = threads_.empty() ? std::exchange(lifted_, {}) : Block();
            result.push_back(std::move(stmt));
            return result;
        });
        if (threads_.empty()) free_after_last_use(block);
    }

private:
    void lift(Block& block, const std::set<BufferId>& tuple) {
        for (const Stmt& stmt : block)
            if (stmt.as<Allocate>() != nullptr && tuple.contains(stmt.as<Allocate>()->buffer))
                give_slots(*lifted_.emplace_back(stmt).as<Allocate>(), threads_);
        drop_allocations(block, tuple);
        use_slots(block, tuple, threads_);
    }

    const Lowered& lowered_;
    std::vector<const For*> threads_; ///< innermost first
    Block lifted_;
};

} // namespace

void shape_warps(Lowered& lowered, Diagnostics& diagnostics) {
    for_each_kernel(lowered.body, [&](Kernel& kernel) {
        set_width(kernel.body, warp_width(kernel));
        fill_registers(kernel.body, lowered, diagnostics);
        SlotMaker(lowered).make(kernel.body);
    });
}

} // namespace hlsc
