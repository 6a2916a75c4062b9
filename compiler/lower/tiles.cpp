// Gives each Tile its place, its layout and its copy.
//
// It runs first, while a tile's accesses are still in its func's coordinates and thread loops can be cut apart. A tile
// is made after those that are copied from it, whose copies are among its accesses.
#include "lower/tiles.hpp"

#include "arith/conditions.hpp"
#include "ir/limits.hpp"
#include "lower/passes.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <numeric>

namespace hlsc {
namespace {

constexpr int64_t usual_register_points = 128, longest_period = 8;

struct TilePlace {
    Context context;
    std::vector<Expr> loops;     ///< their variables
    bool is_in_order = false;    ///< the innermost of them
    bool has_tile_ahead = false; ///< in one of them
    int64_t threads = 0;         ///< of the kernel
};

struct Made {
    Block allocations; ///< of the tile, and the fragments of its copy
    Block start, finish;
};

class TileMaker {
public:
    /// It makes either the tiles that threads and warps own, or the others.
    TileMaker(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics, bool for_threads)
        : lowered_(lowered), schedule_(schedule), diagnostics_(diagnostics), for_threads_(for_threads) {}

    void make_all(Block& block, const TilePlace& place) {
        for (size_t i = block.size(); i-- > 0;) {
            const auto at = [&] { return block.begin() + static_cast<ptrdiff_t>(i); };
            const std::span<Stmt> after = std::span(block).subspan(i + 1);
            Block before;
            if (auto* loop = block[i].as<For>()) {
                before = make_in_loop(*loop, place);
            } else if (auto* kernel = block[i].as<Kernel>()) {
                const int64_t threads = std::min(threads_wanted(kernel->body, false), most_threads);
                make_all(kernel->body,
                         {place.context, place.loops, false, false, threads > 1 ? threads : default_threads});
            } else if (auto* branch = block[i].as<If>()) {
                make_all(branch->then, place);
            } else if (auto* allocate = block[i].as<Allocate>(); allocate != nullptr && needs_skew(*allocate)) {
                pick_skew(*allocate, after, lowered_);
            } else if (const auto* tile = block[i].as<Tile>();
                       tile != nullptr && is_ours(*tile) && !waits_for_loop(*tile, place)) {
                Made made = make(*tile, after, {}, place);
                before = std::move(made.allocations);
                append(before, std::move(made.start));
                block.erase(at());
            }
            block.insert(at(), std::make_move_iterator(before.begin()), std::make_move_iterator(before.end()));
        }
        free_after_last_use(block);
    }

private:
    const Storage& storage_of(FuncId func) const { return schedule_.of[func].storage; }
    bool is_ours(const Tile& tile) const { return (tile.owner >= Runner::Warp) == for_threads_; }
    bool picks_skew(FuncId func) const {
        return storage_of(func).skew != nullptr && storage_of(func).skew->values.empty();
    }

    bool needs_skew(const Allocate& allocate) const {
        const Buffer& buffer = lowered_.buffers[allocate.buffer];
        return !for_threads_ && !buffer.tile && buffer.region.needed && picks_skew(buffer.func);
    }

    /// A thread's small tile goes to registers unless the schedule names another memory.
    bool suits_registers(const TilePoints& points) const {
        if (const Directive* store_in = storage_of(points.tile.func).store_in)
            return store_in->memory == Memory::Register && points.tile.owner != Runner::Block &&
                   points.tile.owner != Runner::Warp;
        Limits size = exactly(1);
        for (size_t d = 0; d < points.layout.dimensions.size(); ++d) size = size * exactly(points.most(d));
        return points.tile.owner == Runner::Thread && size.max <= usual_register_points;
    }

    int64_t copies_of(const Tile& tile) const {
        const Directive* multibuffer = storage_of(tile.func).multibuffer;
        return multibuffer != nullptr ? multibuffer->values[0]->payload : 1;
    }

    void refuse_multibuffer(const Tile& tile, std::string_view problem, std::string fix) {
        diagnostics_
            .error("multibuffer", storage_of(tile.func).multibuffer->origin,
                   fmt::format("`{}` cannot be loaded ahead, because {}", schedule_.funcs[tile.func].path, problem))
            .fix(std::move(fix));
    }

    bool waits_for_loop(const Tile& tile, const TilePlace& place) {
        if (copies_of(tile) > 1 && !place.is_in_order && !tile.is_part)
            refuse_multibuffer(tile, "no serial loop moves from one tile to the next",
                               "stage it at a serial loop that its tile depends on, or remove multibuffer");
        return copies_of(tile) > 1 && place.is_in_order;
    }

    /// Returns what goes in front of the loop.
    Block make_in_loop(For& loop, TilePlace place) {
        const auto is_counted = [&](const Tile& tile) {
            return is_ours(tile) && (tile.owner == Runner::Block || copies_of(tile) > 1);
        };
        // With its steps in plain sight, neither a tile's alignment nor its slot needs a division.
        if (loop.runs_in_order() && std::ranges::any_of(tiles_in(loop.body), is_counted)) count_from_zero(loop);
        place.context = entering(loop, place.context);
        place.loops.push_back(loop.variable);
        place.is_in_order = loop.runs_in_order();
        place.has_tile_ahead |= place.is_in_order && std::ranges::any_of(tiles_in(loop.body), [&](const Tile& tile) {
                                    return copies_of(tile) > 1;
                                });
        make_all(loop.body, place);

        std::vector<Tile> ahead = tiles_in(loop.body);
        std::erase_if(ahead, [&](const Tile& tile) { return !is_ours(tile); });
        for (const Tile& tile : ahead)
            if (const std::optional<BufferId> source = changing_source(tile, loop.body)) {
                const std::string& name = schedule_.funcs[lowered_.buffers[*source].func].path;
                refuse_multibuffer(tile, fmt::format("`{}` is computed in the same loop", name),
                                   fmt::format("compute `{}` outside that loop, or remove multibuffer", name));
            }
        return ahead.empty() ? Block() : load_ahead(loop, ahead, place);
    }

    /// Each iteration fills the copy that the one before has used. One barrier then says both that all threads are done
    /// with that, and that this iteration's copy has arrived.
    Block load_ahead(For& loop, std::span<const Tile> tiles, const TilePlace& place) {
        Graph& graph = lowered_.graph();
        std::vector<Made> made(tiles.size());
        std::optional<int64_t> in_flight;
        int64_t longest_lead = 0;
        for (size_t i = tiles.size(); i-- > 0;) {
            const int64_t lead = copies_of(tiles[i]) - 1;
            remove_tile(loop.body, tiles[i]);
            made[i] = make(tiles[i], loop.body, loop.variable % (lead + 1), place);
            if (lowered_.buffers[tiles[i].copy.buffers[0]].tile.value_or(TileFacts{}).is_async)
                in_flight = std::min(in_flight.value_or(lead), lead - 1);
            longest_lead = std::max(longest_lead, lead);
        }
        const Block barrier = tiles[0].owner == Runner::Block ? block_of({Barrier{0, in_flight}}) : Block();
        const auto for_iteration = [&](Block copy, Expr iteration) {
            substitute(copy, loop.variable, iteration);
            return guarded(has_iteration(loop, iteration), std::move(copy), true);
        };

        Block before;
        for (Made& tile : made) append(before, std::move(tile.allocations));
        for (int64_t first = 0; first < longest_lead; ++first) {
            append(before, first == 0 && !barrier.empty() ? block_of({Barrier{}}) : barrier);
            for (const auto step : {&Made::start, &Made::finish})
                for (size_t i = 0; i < tiles.size(); ++i)
                    if (first + 1 < copies_of(tiles[i]))
                        append(before, for_iteration(made[i].*step, graph.index(first)));
        }
        Block body = barrier;
        for (size_t i = 0; i < tiles.size(); ++i)
            append(body, for_iteration(made[i].start, loop.variable + (copies_of(tiles[i]) - 1)));
        append(body, std::move(loop.body));
        for (size_t i = 0; i < tiles.size(); ++i)
            append(body, for_iteration(made[i].finish, loop.variable + (copies_of(tiles[i]) - 1)));
        loop.body = std::move(body);
        int64_t period = 1;
        for (const Stmt& stmt : before)
            if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && allocate->is_for_registers())
                period = std::lcm(period, lowered_.buffers[allocate->buffer].tile.value_or(TileFacts{}).copies);
        if (period > 1 && period <= longest_period && loop.kind == LoopKind::Serial) unroll_by(loop, period);
        return before;
    }

    /// Makes the slot of a tile in registers a constant. The loop counts from 0.
    void unroll_by(For& loop, int64_t period) {
        For rounds = loop;
        For turns =
            counting_loop(lowered_.graph(), lowered_.graph().name(loop.variable) + ".copy", period, LoopKind::Unrolled);
        rounds.max_count = loop.max_count == INT64_MAX ? INT64_MAX : (loop.max_count - 1) / period + 1;
        rounds.variable = lowered_.graph().variable(lowered_.graph().name(loop.variable), types::index,
                                                    {0, loop.variable->limits.max / period});
        rounds.last = loop.last / period;
        turns.last = min(loop.last - rounds.variable * period, period - 1);
        turns.is_over = loop.is_over;
        substitute(loop.body, loop.variable, rounds.former[loop.variable] = rounds.variable * period + turns.variable);
        rounds.body = wrapped(std::move(turns), std::move(loop.body));
        loop = std::move(rounds);
    }

    /// `slot` says which copy of the tile the accesses in `uses` go to, and is null if there is only one.
    Made make(const Tile& tile, std::span<Stmt> uses, Expr slot, const TilePlace& place) {
        Layout layout = fit_layout(tile, uses, schedule_, diagnostics_);
        relocate(uses, {layout.buffers.begin(), layout.buffers.end()}, [&](const std::vector<Expr>& point) {
            std::vector<Expr> coordinates = layout.locate(point);
            if (slot) coordinates.push_back(slot);
            return coordinates;
        });
        TileFacts facts{.loops = place.loops,
                        .copies = slot ? copies_of(tile) : 1,
                        .writes_back = tile.copy.values.empty(),
                        .threads = tile.owner == Runner::Block ? place.threads : 0};
        const TilePoints points(tile, layout, slot);
        for (size_t d = 0; d < layout.dimensions.size(); ++d) {
            const Layout::Dimension& along = layout.dimensions[d];
            facts.dimensions.push_back({along.point_at(along.origin), points.most(d), along.points.stride,
                                        along.point_at(lowered_.graph().index(0))});
        }

        const Box& whole = lowered_.bounds.boxes[tile.updated.value_or(tile.func)];
        Made made{allocate(lowered_, layout, tile.box, whole, storage_of(tile.func).store_in)};
        for (Stmt& stmt : slot ? std::span(made.allocations) : std::span<Stmt>()) {
            Allocate& allocate = *stmt.as<Allocate>();
            bound_extents(allocate);
            for (auto* extents : {&allocate.extents, &allocate.extents_at_root})
                extents->push_back(lowered_.graph().index(facts.copies));
        }
        for (Stmt& stmt : made.allocations)
            if (suits_registers(points)) stmt.as<Allocate>()->memory = Memory::Register;
        if (picks_skew(tile.func)) {
            layout.skew = 1; // so that the copy on trial moves single elements, as it can with any skew
            Block accesses = copy(points, place, slot, facts).start;
            accesses.insert(accesses.end(), uses.begin(), uses.end());
            for (Stmt& stmt : made.allocations) layout.skew = pick_skew(*stmt.as<Allocate>(), accesses, lowered_);
        }
        BlockCopy parts = copy(points, place, slot, facts);
        append(made.allocations, std::move(parts.fragments));
        made.start = std::move(parts.start);
        made.finish = std::move(parts.finish);
        facts.skew = layout.skew;
        for (const BufferId buffer : layout.buffers) lowered_.buffers[buffer].tile = facts;
        return made;
    }

    BlockCopy copy(const TilePoints& points, const TilePlace& place, Expr slot, TileFacts& facts) {
        if (facts.writes_back) return {};
        // Waiting for one async copy means waiting for those that were started before it, for later iterations.
        facts.is_async = slot || !place.has_tile_ahead;
        if (points.tile.owner == Runner::Block)
            return block_copy(points, static_cast<bool>(slot), place.context, facts, lowered_);
        facts.is_async = false;
        return {.start = own_copy(points, suits_registers(points), place.context, facts, lowered_)};
    }

    Lowered& lowered_;
    const Schedule& schedule_;
    Diagnostics& diagnostics_;
    bool for_threads_;
};

} // namespace

void make_tiles(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics) {
    const auto is_skewed = [](const FuncSchedule& func) { return func.storage.skew != nullptr; };
    const auto is_tile = [](const Stmt& stmt) { return stmt.as<Tile>() != nullptr; };
    if (!contains(lowered.body, is_tile) && std::ranges::none_of(schedule.of, is_skewed)) return;
    group_references(lowered.body, lowered);
    hoist_tiles(lowered.body, schedule);
    TileMaker(lowered, schedule, diagnostics, true).make_all(lowered.body, {});
    for_each_kernel(lowered.body,
                    [&](Kernel& kernel) { free_tiles_from_threads(kernel, lowered, schedule, diagnostics); });
    hoist_tiles(lowered.body, schedule);
    TileMaker(lowered, schedule, diagnostics, false).make_all(lowered.body, {});
}

} // namespace hlsc
