// Writes out unrolled loops, and loops that turned out to have one iteration.
//
// It runs late, so that the passes before it see each body once.
#include "arith/conditions.hpp"
#include "lower/passes.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

void unroll(Block& block) {
    replace_each(block, [](Stmt stmt) {
        const auto* loop = stmt.as<For>();
        const std::optional<int64_t> count = loop != nullptr ? constant_count(*loop) : std::nullopt;
        const bool is_single = loop != nullptr && count.value_or(2) <= 1 && !loop->interior && loop->max_count > 1;
        if (!is_single && (loop == nullptr || loop->kind != LoopKind::Unrolled)) {
            for (Block* inner : blocks_in(stmt)) unroll(*inner);
            return block_of(std::move(stmt));
        }
        Block copies;
        for (int64_t i = 0; i < std::min(count.value_or(INT64_MAX), loop->max_count); ++i) {
            const Expr value = loop->first + loop->step * i;
            Block copy = loop->body;
            substitute(copy, loop->variable, value);
            unroll(copy);
            append(copies, guarded(has_iteration(*loop, value), std::move(copy)));
        }
        return copies;
    });
}

/// LLVM takes time that grows with the square of their number.
constexpr int64_t most_added_branches = 8192;

struct Branches {
    int64_t count = 0;
    std::map<BufferId, std::pair<int64_t, Span>> stores; ///< how many write each buffer, and where one of them is

    explicit Branches(const Block& block) {
        for_each_stmt(block, [&](const Stmt& stmt) {
            count += stmt.as<If>() != nullptr || stmt.as<For>() != nullptr ? 1 : 0;
            if (const auto* store = stmt.as<Store>())
                stores[store->buffers[0]] = {stores[store->buffers[0]].first + 1, store->span};
        });
    }
};

} // namespace

void unroll_loops(Lowered& lowered, Diagnostics& diagnostics) {
    const int64_t before = Branches(lowered.body).count;
    unroll(lowered.body);
    const Branches after(lowered.body);
    if (after.count - before <= most_added_branches) return;
    const auto& [buffer, stores] =
        *std::ranges::max_element(after.stores, {}, [](const auto& entry) { return entry.second.first; });
    diagnostics
        .error("code-too-large", {stores.second},
               fmt::format("unrolling adds {} loops and tests, with {} copies of `{}`; at most {} fit",
                           after.count - before, stores.first, lowered.buffers[buffer].name, most_added_branches))
        .fix("unroll less, or keep a smaller tile in registers");
}

} // namespace hlsc
