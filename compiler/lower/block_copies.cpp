// The copy of a tile by a block's threads, as in CUTLASS. Adjacent threads take adjacent elements of the source, so a
// warp's loads coalesce, and a thread's later elements lie at constant distances from its first. All of a thread's
// loads start before any is waited for: they go to a fragment in its registers, or straight to shared memory where the
// GPU can do that asynchronously. A whole tile needs no tests, and moves 16 bytes at a time if the source is aligned.
#include "arith/conditions.hpp"
#include "ir/limits.hpp"
#include "lower/tiles.hpp"

#include <algorithm>

namespace hlsc {
namespace {

constexpr int64_t narrowest_async_bytes = 4;
constexpr int64_t longest_fragment = 32, largest_fixed_tile = 1 << 20;

class BlockCopier {
public:
    BlockCopier(const TilePoints& points, Context context, const TileFacts& facts, Lowered& lowered)
        : points_(points), tile_(points.tile), lowered_(lowered), graph_(lowered.graph()), threads_(facts.threads),
          most_rounds_(std::min(longest_fragment, points.most_copies(context))),
          zeros_(tile_.box.dims.size(), graph_.index(0)) {
        if (!zeros_.empty()) order_ = {points.dense_dimension(lowered)};
        for (const StorageAxis& axis : points.layout.axes)
            if (std::ranges::count(order_, axis.dimension) == 0) order_.push_back(axis.dimension);
        for (const size_t d : order_) size_ = (exactly(size_) * exactly(points.most(d))).max;
        is_async_ = facts.is_async && lowered.target.compute_capability >= first_with_async_copies &&
                    std::ranges::all_of(tile_.copy.values, [&](Expr value) { return is_global_load(value); });
    }

    BlockCopy copy(bool is_ahead, TileFacts& facts) {
        const Expr is_aligned = wide_condition();
        facts.width = is_aligned ? widest_access_bytes / tile_.copy.values[0]->type.bytes() : 1;
        facts.is_async = is_async(facts.width);
        Expr is_whole = both(points_.is_allowed(zeros_), graph_.boolean(size_ <= largest_fixed_tile));
        for (const size_t d : size_ <= largest_fixed_tile ? order_ : std::vector<size_t>())
            is_whole = both(is_whole, at_most(graph_.index(points_.most(d)), points_.count(d)));
        if (is_aligned) is_whole = both(is_whole, is_aligned);

        const auto [whole_start, whole_finish] = version(true, facts.width, is_ahead);
        const auto [part_start, part_finish] = version(false, 1, is_ahead);
        const auto either_of = [&](const Block& whole, const Block& part) {
            if (is_whole->op == Op::Const) return guarded(tile_.box.needed, is_true(is_whole) ? whole : part);
            if (whole.empty() && part.empty()) return Block();
            return guarded(tile_.box.needed, block_of({If{is_whole, whole, part, true}}));
        };
        Block fragments;
        for (const BufferId buffer : fragments_)
            fragments.push_back({Allocate{.buffer = buffer,
                                          .extents = {graph_.index(fragment_size_)},
                                          .owner = Runner::Thread,
                                          .memory = Memory::Register}});
        return {std::move(fragments), either_of(whole_start, part_start), either_of(whole_finish, part_finish)};
    }

private:
    bool is_global_load(Expr value) const {
        return value->op == Op::Load && lowered_.buffers[value->payload].owner == Runner::Host;
    }

    bool is_async(int64_t width) const {
        return is_async_ && std::ranges::all_of(tile_.copy.values, [&](Expr value) {
                   return value->type.bytes() * width >= narrowest_async_bytes;
               });
    }

    /// When the rows of a whole tile can move in the widest accesses, or null if they never can.
    Expr wide_condition() {
        const Expr value = tile_.copy.values[0];
        if (tile_.copy.values.size() > 1 || order_.empty() || size_ > largest_fixed_tile || !is_global_load(value))
            return {};
        Buffer& source = lowered_.buffers[value->payload];
        const int64_t width = widest_access_bytes / value->type.bytes();
        // Narrow elements that atomics merge may yet be moved apart.
        if (source.parameter == nullptr && width > 4 && lowered_.pipeline.funcs[source.func].has_updates()) return {};

        const size_t along = order_[0];
        const int64_t groups = points_.most(along) / width;
        if (points_.most(along) % width != 0 || largest_value_of(points_.layout.extents_for(tile_.box)[0]) % width != 0)
            return {};
        std::vector<Expr> numbers = zeros_;
        numbers[along] = graph_.variable("group", types::index, {0, groups - 1}) * width;
        const Store first = points_.store_at(numbers);
        const Expr lane = graph_.variable("lane", types::index, {0, width - 1});
        numbers[along] = numbers[along] + lane;
        const Store other = points_.store_at(numbers);
        const auto are_adjacent = [&](std::span<const Expr> start, std::span<const Expr> rest, size_t dense) {
            for (size_t d = 0; d < start.size(); ++d)
                if (rest[d] != (d == dense ? start[d] + lane : start[d])) return false;
            return dense < start.size();
        };
        const size_t dense = source.dense_dimension();
        if (!are_adjacent(first.coordinates, other.coordinates, 0) ||
            !are_adjacent(first.values[0]->args, other.values[0]->args, dense))
            return {};

        // Every row must start at the same place in an access.
        const Expr start = points_.store_at(zeros_).values[0][dense];
        const auto moves_start = [&](size_t d) {
            return d != along && depends_on(value[dense], tile_.copy.coordinates[d]);
        };
        if (value[dense]->reads || std::ranges::any_of(order_, moves_start) ||
            !is_constant((first.values[0][dense] - start) % width, 0) || !is_constant(first.coordinates[0] % width, 0))
            return {};
        if (!source.phase) source.phase = graph_.variable(source.name + ".phase", types::index, {0, 2 * width - 1});
        return is_non_negative(-((source.phase + start) % width) - source.phase / width);
    }

    /// The numbers of the first point of the `element`th group of `width`.
    std::vector<Expr> numbers_of(Expr element, int64_t width) const {
        std::vector<Expr> numbers = zeros_;
        for (const size_t d : order_) {
            const int64_t unit = d == order_[0] ? width : 1;
            const Expr length = length_of(d) / unit;
            numbers[d] = (d == order_.back() ? element : element % length) * unit;
            element = element / length;
        }
        return numbers;
    }

    Expr length_of(size_t d) const {
        return size_ <= largest_fixed_tile ? graph_.index(points_.most(d)) : max(points_.count(d), 1);
    }

    /// Whole rows keep each thread in its column, which is worth leaving a few threads idle.
    int64_t copiers_for(int64_t groups, int64_t width) const {
        if (groups <= threads_) return groups;
        const int64_t row = points_.most(order_[0]) / width;
        const int64_t in_rows = threads_ / row * row;
        const auto rounds = [&](int64_t threads) { return (groups - 1) / threads + 1; };
        return in_rows > 0 && rounds(in_rows) - rounds(threads_) <= rounds(threads_) / 4 ? in_rows : threads_;
    }

    /// What starts the copy, and what finishes it if other work comes between.
    std::pair<Block, Block> version(bool is_whole, int64_t width, bool is_ahead) {

        Expr groups = graph_.index(1);
        for (const size_t d : order_) groups = groups * length_of(d);
        groups = groups / width;
        const int64_t most_groups = size_ == INT64_MAX ? size_ : size_ / width;
        For threads = counting_loop(graph_, "copier", copiers_for(most_groups, width), LoopKind::Thread);
        threads.partitions = is_whole;
        threads.copies_tile = true;
        threads.is_ahead = is_ahead;
        For rounds =
            counting_loop(graph_, "round", std::min<int64_t>((most_groups - 1) / threads.max_count, INT32_MAX) + 1,
                          LoopKind::Unrolled);
        rounds.last = (groups - 1) / threads.max_count;
        rounds.partitions = false;
        // Unrolled, the addresses and tests of a part would be kept in registers all through a loop that seldom needs
        // them.
        const bool is_rolled = !is_whole && rounds.max_count > 2 && (is_ahead || is_async(width));
        if (rounds.max_count > most_rounds_ || is_rolled) rounds.kind = LoopKind::Serial;

        const Expr element = rounds.variable * threads.max_count + threads.variable;
        const std::vector<Expr> numbers = numbers_of(element, width);
        Expr exists = is_whole ? at_most(element + 1, groups) : points_.is_allowed(numbers);
        for (const size_t d : is_whole ? std::vector<size_t>() : order_)
            exists = both(exists, at_most(numbers[d] + 1, points_.count(d)));
        const auto in_rounds = [&](Store store) {
            return wrapped(rounds, guarded(exists, block_of({std::move(store)})));
        };

        Store store = points_.store_at(numbers);
        store.width = width;
        store.is_async = is_async(width);
        if (store.is_async || rounds.kind == LoopKind::Serial || (rounds.max_count == 1 && !is_ahead))
            return {wrapped(threads, in_rounds(store)), {}};

        Store fetch = store;
        fetch.buffers = fragments(rounds.max_count * width);
        fetch.coordinates = {rounds.variable * width};
        for (size_t i = 0; i < store.values.size(); ++i)
            store.values[i] = graph_.make(Op::Load, store.values[i]->type, fetch.coordinates, fetch.buffers[i]);
        if (is_ahead) return {wrapped(threads, in_rounds(fetch)), wrapped(threads, in_rounds(store))};
        Block both_steps = in_rounds(fetch);
        append(both_steps, in_rounds(store));
        return {wrapped(threads, std::move(both_steps)), {}};
    }

    /// The two versions share them, so that they share registers.
    const std::vector<BufferId>& fragments(int64_t size) {
        fragment_size_ = std::max(fragment_size_, size);
        for (size_t i = fragments_.size(); i < tile_.copy.buffers.size(); ++i) {
            const Buffer& whole = lowered_.buffers[tile_.copy.buffers[i]];
            fragments_.push_back(lowered_.add_temporary(whole.name + ".fragment", whole.type));
        }
        return fragments_;
    }

    const TilePoints& points_;
    const Tile& tile_;
    Lowered& lowered_;
    Graph& graph_;
    int64_t threads_, most_rounds_;
    std::vector<Expr> zeros_;
    std::vector<size_t> order_; ///< the dimensions, from the one that adjacent threads move along
    int64_t size_ = 1;          ///< the most points
    bool is_async_;
    std::vector<BufferId> fragments_;
    int64_t fragment_size_ = 0;
};

} // namespace

BlockCopy block_copy(const TilePoints& points, bool is_ahead, Context context, TileFacts& facts, Lowered& lowered) {
    return BlockCopier(points, context, facts, lowered).copy(is_ahead, facts);
}

} // namespace hlsc
