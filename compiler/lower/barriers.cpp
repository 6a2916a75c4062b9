// Puts a barrier wherever a block's threads are about to touch storage that other threads may still be using.
//
// Threads share only the block's storage, and a func whose tile any of them may load or write back. Between the lane
// loops of one warp, the barrier is the warp's own. It runs while thread loops are still loops, and before storage that
// is too large for shared memory moves out of the kernel.
#include "lower/passes.hpp"

#include <algorithm>

namespace hlsc {
namespace {

bool overlap(const std::set<BufferId>& a, const std::set<BufferId>& b) {
    return std::ranges::any_of(a, [&](BufferId buffer) { return b.contains(buffer); });
}

void add(Accesses& to, const Accesses& more) {
    to.read.insert(more.read.begin(), more.read.end());
    to.written.insert(more.written.begin(), more.written.end());
}

bool is_async(const Stmt& stmt) { return stmt.as<Store>() != nullptr && stmt.as<Store>()->is_async; }

class BarrierPlacer {
public:
    /// `pending` is what has been touched since the last barrier.
    void place(Block& block, Accesses& pending) {
        replace_each(block, [&](Stmt stmt) {
            Block result;
            auto* loop = stmt.as<For>();
            if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && allocate->owner == Runner::Block)
                of_block_.insert(allocate->buffer);
            if (auto* barrier = stmt.as<Barrier>()) pass(*barrier, pending);
            if (is_thread_loop(stmt) && (!in_warp_ || loop->lanes != 0))
                result = before_threads(*loop, pending);
            else if (loop != nullptr && contains(std::span(&stmt, 1), is_thread_loop))
                place_in_loop(*loop, pending);
            else if (auto* branch = stmt.as<If>())
                place_in_either(branch->then, branch->otherwise, pending);
            result.push_back(std::move(stmt));
            return result;
        });
    }

private:
    Block before_threads(For& loop, Accesses& pending) {
        if (!in_warp_ && contains(loop.body, is_thread_loop)) {
            Accesses by_lanes;
            in_warp_ = true;
            place(loop.body, by_lanes);
            in_warp_ = false;
        }
        Accesses accesses = accesses_in(loop.body);
        for (auto* buffers : {&accesses.read, &accesses.written})
            std::erase_if(*buffers,
                          [&](BufferId buffer) { return !loop.deals_out_func && !of_block_.contains(buffer); });
        if (loop.is_ahead) accesses.written.clear();
        const bool conflicts = overlap(accesses.all(), pending.written) || overlap(accesses.written, pending.read);
        Barrier barrier{in_warp_ ? loop.lanes : 0};
        if (conflicts) pass(barrier, pending);
        add(pending, accesses);
        if (contains(loop.body, is_async)) async_.insert(accesses.written.begin(), accesses.written.end());
        return conflicts ? block_of({barrier}) : Block();
    }

    void pass(Barrier& barrier, Accesses& pending) const {
        if (overlap(pending.written, async_)) barrier.groups_in_flight = 0;
        pending = {};
    }

    void place_in_either(Block& one, Block& other, Accesses& pending) {
        Accesses by_other = pending;
        place(one, pending);
        place(other, by_other);
        add(pending, by_other);
    }

    void place_in_loop(For& loop, Accesses& pending) {
        if (loop.kind == LoopKind::Block || loop.kind == LoopKind::Thread) return place(loop.body, pending);
        // The second time stands for every later iteration, which follows the end of the one before.
        for (int time = 0; time < 2; ++time) {
            Block none;
            const Accesses if_skipped = pending;
            place_in_either(loop.body, loop.interior ? loop.interior->body : none, pending);
            add(pending, if_skipped);
        }
    }

    std::set<BufferId> of_block_, async_;
    bool in_warp_ = false;
};

} // namespace

void place_barriers(Lowered& lowered) {
    for_each_kernel(lowered.body, [](Kernel& kernel) {
        Accesses pending;
        BarrierPlacer().place(kernel.body, pending);
    });
}

} // namespace hlsc
