// Where many steps of an atomic update go to one point, gathers them first: each lane and thread keeps a running result
// of its own, a warp's results are combined in a tree, and only the total is merged into the func.
//
// It runs before partitioning, while each update has one store.
#include "arith/conditions.hpp"
#include "lower/passes.hpp"
#include "lower/shuffles.hpp"
#include "schedule/reduction.hpp"

#include <algorithm>
#include <numeric>

namespace hlsc {
namespace {

constexpr int word_bytes = 4;

/// A merging store inside a loop, and the loops from that one in.
struct Found {
    Store* store;
    std::vector<const For*> loops;
};

void find_merges(Stmt& stmt, std::vector<const For*> loops, std::vector<Found>& found) {
    if (auto* store = stmt.as<Store>(); store != nullptr && !store->merges.empty()) found.push_back({store, loops});
    if (const auto* loop = stmt.as<For>()) {
        const bool is_shared_out = loop->kind == LoopKind::Parallel || loop->kind == LoopKind::Block ||
                                   (loop->kind == LoopKind::Thread && !loops.empty());
        if (is_shared_out) return;
        loops.push_back(loop);
    }
    if (stmt.as<Kernel>() != nullptr) return;
    for (Block* inner : blocks_in(stmt))
        for (Stmt& child : *inner) find_merges(child, loops, found);
}

bool is_worth_gathering(const Found& found) {
    const auto& [store, loops] = found;
    std::vector<Expr> variables;
    for (const For* loop : loops) variables.push_back(loop->variable);
    const auto moves = [&](Expr coordinate) { return coordinate->reads || depends_on_any(coordinate, variables); };
    const auto repeats = [](const For* loop) { return loop->kind != LoopKind::Vector && loop->max_count > 1; };
    // The func's first definition, or a second specialization, would see the results out of order. Storage that is made
    // inside the loop would be gone before they arrive.
    const auto is_rival = [store = store](const Stmt& stmt) {
        if (const auto* allocate = stmt.as<Allocate>()) return allocate->buffer == store->buffers[0];
        return stmt.as<Store>() != nullptr && stmt.as<Store>() != store &&
               std::ranges::find_first_of(stmt.as<Store>()->buffers, store->buffers) != stmt.as<Store>()->buffers.end();
    };
    return std::ranges::none_of(store->coordinates, moves) && std::ranges::any_of(loops, repeats) &&
           !contains(loops[0]->body, is_rival) && !contains(loops[0]->body, is_thread_loop);
}

/// The running results for one store.
class Totals {
public:
    /// Sends the store to the totals.
    Totals(const Found& found, Runner owner, Lowered& lowered)
        : lowered_(lowered), graph_(lowered.graph()), merge_(*found.store), owner_(owner) {
        Store& store = *found.store;
        store = {.span = merge_.span};
        for (const For* loop : found.loops)
            if (loop->kind == LoopKind::Vector) {
                lanes_.insert(lanes_.begin(), counting_loop(graph_, "lane", loop->max_count, LoopKind::Vector));
                point_.insert(point_.begin(), lanes_[0].variable);
                store.coordinates.insert(store.coordinates.begin(), iteration_number(*loop));
            }
        for (size_t i = 0; i < merge_.buffers.size(); ++i) {
            const Type type = merge_.values[i]->type;
            buffers_.push_back(lowered.add_temporary(lowered.buffers[merge_.buffers[i]].name + ".total", type));
            store.values.push_back(merged(merge_.merges[i], graph_.make(Op::Load, type, store.coordinates, buffers_[i]),
                                          merge_.values[i]));
        }
        store.buffers = buffers_;
    }

    Block start() const {
        Block block;
        Store clear{buffers_, point_, {}, merge_.span};
        for (size_t i = 0; i < buffers_.size(); ++i) {
            Allocate allocate{.buffer = buffers_[i], .owner = owner_};
            for (const For& loop : lanes_) allocate.extents.push_back(graph_.index(loop.max_count));
            block.push_back({std::move(allocate)});
            clear.values.push_back(identity(i));
        }
        append(block, in_lanes(block_of({std::move(clear)})));
        return block;
    }

    /// Afterwards each of `width` adjacent threads has the total of them all.
    Block across(Expr thread, int64_t width) const {
        Block block;
        for (size_t i = 0; i < buffers_.size(); ++i) {
            const BufferId other =
                lowered_.add_temporary(lowered_.buffers[buffers_[i]].name + ".borrowed", total(i)->type);
            block.push_back({Allocate{.buffer = other, .owner = Runner::Thread}});
            for (int64_t distance = width / 2; distance > 0; distance /= 2) {
                const Expr both = merged(merge_.merges[i], total(i), graph_.make(Op::Load, total(i)->type, {}, other));
                block.push_back({Shuffle{other, total(i), thread + distance, width}});
                block.push_back({Store{{buffers_[i]}, {}, {both}, merge_.span}});
            }
            block.push_back({Free{other}});
        }
        return block;
    }

    /// A total that is still the identity may come from no step at all, and then the point may not exist.
    Block finish(Expr is_chosen) const {
        Store store = merge_;
        Expr has_changed = graph_.boolean(false);
        for (size_t i = 0; i < buffers_.size(); ++i) {
            store.values[i] = total(i);
            has_changed = either(has_changed, graph_.make(Op::Ne, types::boolean, {total(i), identity(i)}));
        }
        Block block = guarded(is_chosen, in_lanes(guarded(has_changed, block_of({std::move(store)}))));
        for (const BufferId buffer : buffers_) block.push_back({Free{buffer}});
        return block;
    }

private:
    Expr total(size_t i) const { return graph_.make(Op::Load, merge_.values[i]->type, point_, buffers_[i]); }
    Expr identity(size_t i) const { return identity_of(graph_, merge_.merges[i], merge_.values[i]->type); }

    Block in_lanes(Block body) const {
        for (const For& loop : lanes_) body = wrapped(loop, std::move(body));
        return body;
    }

    Lowered& lowered_;
    Graph& graph_;
    Store merge_;
    Runner owner_;
    std::vector<For> lanes_; ///< innermost first
    std::vector<Expr> point_;
    std::vector<BufferId> buffers_;
};

/// All the threads take part in the tree, those past the end of the loop too.
void gather_threads(For& loop, std::span<const Totals> all) {
    const int64_t count = loop.lanes != 0 ? loop.lanes : loop.max_count;
    const int64_t width = std::gcd(count, warp_size);
    const Expr active = admit_all_threads(loop, count);
    Block body;
    for (const Totals& totals : all) append(body, totals.start());
    append(body, guarded(active, std::move(loop.body)));
    for (const Totals& totals : all) {
        append(body, totals.across(loop.variable, width));
        append(body, totals.finish(equal(loop.variable % width, loop.first)));
    }
    loop.body = std::move(body);
}

void gather(Block& block, bool in_kernel, Lowered& lowered) {
    replace_each(block, [&](Stmt stmt) {
        std::vector<Found> found;
        if (stmt.as<For>() != nullptr) find_merges(stmt, {}, found);
        std::erase_if(found, [](const Found& merge) { return !is_worth_gathering(merge); });
        std::vector<Totals> all;
        for (const Found& merge : found) all.emplace_back(merge, in_kernel ? Runner::Thread : Runner::Host, lowered);
        for (Block* inner : blocks_in(stmt)) gather(*inner, in_kernel || stmt.as<Kernel>() != nullptr, lowered);
        if (is_thread_loop(stmt) && !all.empty()) gather_threads(*stmt.as<For>(), std::exchange(all, {}));

        Block result;
        for (const Totals& totals : all) append(result, totals.start());
        result.push_back(std::move(stmt));
        for (const Totals& totals : all) append(result, totals.finish(lowered.graph().boolean(true)));
        return result;
    });
}

void add_first_extent(Block& block, const std::set<BufferId>& buffers, const Lowered& lowered) {
    for (Stmt& stmt : block) {
        if (auto* allocate = stmt.as<Allocate>(); allocate != nullptr && buffers.contains(allocate->buffer)) {
            const Expr per_word =
                lowered.graph().index(std::max(word_bytes / lowered.buffers[allocate->buffer].type.bytes(), 1));
            allocate->extents.insert(allocate->extents.begin(), per_word);
            allocate->extents_at_root.insert(allocate->extents_at_root.begin(), per_word);
            allocate->unpadded.insert(allocate->unpadded.begin(), lowered.graph().index(1));
        }
        for (Block* inner : blocks_in(stmt)) add_first_extent(*inner, buffers, lowered);
    }
}

/// A GPU's atomics take the whole word around a narrow element. So each gets a word to itself, or in an output, the
/// runtime gives it neighbours that are ours.
void make_room_for_words(Lowered& lowered) {
    std::set<BufferId> tuples;
    for_each_kernel(lowered.body, [&](const Kernel& kernel) {
        for_each_stmt(kernel.body, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            for (const BufferId id : store != nullptr && store->is_atomic ? store->buffers : std::vector<BufferId>()) {
                Buffer& buffer = lowered.buffers[id];
                if (buffer.type.bytes() >= word_bytes) continue;
                if (buffer.parameter != nullptr)
                    buffer.is_merged_in_words = true;
                else
                    tuples.insert(buffer.first);
            }
        });
    });
    std::set<BufferId> spaced;
    for (BufferId id = 0; id < lowered.buffers.size(); ++id)
        if (tuples.contains(lowered.buffers[id].first)) spaced.insert(id);
    add_first_extent(lowered.body, spaced, lowered);
    relocate(lowered.body, spaced, [&](std::vector<Expr> point) {
        point.insert(point.begin(), lowered.graph().index(0));
        return point;
    });
}

} // namespace

void gather_merges(Lowered& lowered) {
    const auto merges = [](const Stmt& stmt) {
        return stmt.as<Store>() != nullptr && !stmt.as<Store>()->merges.empty();
    };
    if (!contains(lowered.body, merges)) return;
    gather(lowered.body, false, lowered);
    make_room_for_words(lowered);
}

} // namespace hlsc
