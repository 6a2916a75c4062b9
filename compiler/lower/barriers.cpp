// Puts a barrier wherever a block's threads are about to touch storage that other threads may still be using.
//
// Only storage that belongs to the block counts: threads share nothing else that is written. Between the lane
// loops of one warp, the barrier is the warp's own. It runs while thread loops
// are still loops, and before storage that is too large for shared memory moves out of the kernel.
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

class BarrierPlacer {
public:
    /// `pending` is what has been touched since the last barrier.
    void place(Block& block, Accesses& pending) {
        replace_each(block, [&](Stmt stmt) {
            Block result;
            auto* loop = stmt.as<For>();
            if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && allocate->owner == Runner::Block)
                of_block_.insert(allocate->buffer);
            if (stmt.as<Barrier>() != nullptr) pending = {};
            if (is_thread_loop(stmt) && (!in_warp_ || loop->lanes != 0))
                result = before_threads(*loop, pending);
            else if (loop != nullptr && contains(loop->body, is_thread_loop))
                place_in_loop(*loop, pending);
            else if (auto* branch = stmt.as<If>())
                place_in_branch(branch->then, pending);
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
            std::erase_if(*buffers, [&](BufferId buffer) { return !of_block_.contains(buffer); });
        const bool conflicts = overlap(accesses.all(), pending.written) || overlap(accesses.written, pending.read);
        if (conflicts) pending = {};
        add(pending, accesses);
        return conflicts ? block_of({Barrier{in_warp_ ? loop.lanes : 0}}) : Block();
    }

    void place_in_branch(Block& body, Accesses& pending) {
        const Accesses if_skipped = pending;
        place(body, pending);
        add(pending, if_skipped);
    }

    void place_in_loop(For& loop, Accesses& pending) {
        if (loop.kind == LoopKind::Block || loop.kind == LoopKind::Thread) return place(loop.body, pending);
        // The second time stands for every later iteration, which follows the end of the one before.
        place_in_branch(loop.body, pending);
        place_in_branch(loop.body, pending);
    }

    std::set<BufferId> of_block_;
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
