// Each thread loop of the first store sets one digit of a coordinate. Those digits of any point name its owner, and
// what is left of the coordinates is its place in the owner's registers.
#include "lower/registers.hpp"

#include "arith/algebra.hpp"
#include "ir/limits.hpp"
#include "lower/layout.hpp"
#include "lower/shuffles.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

constexpr int64_t most_points = 1 << 16, usual_slots = 8;

/// `coordinate / unit % count` is an iteration of a thread loop, whose threads are `weight` apart.
struct Digit {
    size_t dimension;
    int64_t unit, count, weight;
};

int64_t threads_of(const For& loop) { return loop.lanes != 0 ? loop.lanes : loop.max_count; }

class Distributor {
public:
    Distributor(const std::set<BufferId>& tuple, Lowered& lowered)
        : tuple_(tuple), lowered_(lowered), graph_(lowered.graph()) {}

    /// Throws an Obstacle.
    void run(Block& block, bool insists) {
        for (const Stmt& stmt : block)
            if (const auto* allocate = stmt.as<Allocate>(); allocate != nullptr && tuple_.contains(allocate->buffer)) {
                extents_.clear();
                for (const Expr extent : allocate->extents) extents_.push_back(largest_value_of(extent));
            }
        if (points() > most_points)
            throw Obstacle{
                "it has no small constant largest size", {}, "compute it for a smaller tile of constant extents"};
        walk(block);
        if (!insists && points() > usual_slots) throw Obstacle{};

        const Lent lent{tuple_, extents_};
        replace_each(block, [&](Stmt stmt) {
            auto* allocate = stmt.as<Allocate>();
            if (allocate == nullptr || !tuple_.contains(allocate->buffer)) return block_of(std::move(stmt));
            for (size_t d = 0; d < extents_.size(); ++d) allocate->extents[d] = graph_.index(extents_[d]);
            allocate->extents_at_root = allocate->extents;
            allocate->owner = Runner::Thread;
            allocate->memory = Memory::Register;
            allocate->is_zeroed = is_lent_; // a lane that computes nothing still takes part in each shuffle
            return block_of(std::move(stmt));
        });
        if (is_lent_ && !make_shuffles(block, lent, lowered_))
            throw Obstacle{"a lane reads another's point at a place or in a loop that the other cannot follow",
                           {},
                           "write store_in(shared); shuffles need a place that does not come from data"};
    }

private:
    int64_t points() const {
        Limits count = exactly(1);
        for (const int64_t extent : extents_) count = count * exactly(extent);
        return count.max;
    }

    bool touches(const Stmt& stmt) const {
        const std::set<BufferId> all = accesses_in(std::span(&stmt, 1)).all();
        return std::ranges::any_of(tuple_, [&](BufferId buffer) { return all.contains(buffer); });
    }

    void walk(Block& block) {
        for (Stmt& stmt : block) {
            if (!touches(stmt)) continue;
            auto* store = stmt.as<Store>();
            if (store != nullptr) span_ = store->span;
            if (store != nullptr && tuple_.contains(store->buffers[0])) write(*store);
            Rewriter reads([&](Expr e, Rewriter& self) {
                if (e->op != Op::Load || !tuple_.contains(static_cast<BufferId>(e->payload)))
                    return e->reads ? Expr() : e;
                return graph_.make(Op::Load, e->type, read(self(e->args)), e->payload);
            });
            rewrite_own(stmt, reads);
            if (auto* loop = stmt.as<For>()) count_from_zero(*loop);
            if (is_thread_loop(stmt)) threads_.push_back(stmt.as<For>());
            for (Block* inner : blocks_in(stmt)) walk(*inner);
            if (is_thread_loop(stmt)) threads_.pop_back();
        }
    }

    /// The number of the thread that runs the statement, in its block or warp.
    Expr own_number() {
        Expr number = graph_.index(0);
        int64_t weight = 1;
        for (For* loop : std::views::reverse(threads_)) {
            if (loop->max_count > 1) number = number + loop->variable * weight;
            weight = (exactly(weight) * exactly(threads_of(*loop))).max;
            loop->spreads = false;
        }
        if (weight > most_threads) throw Obstacle{"it would take more threads than a block has", span_};
        return number;
    }

    void find_digits(std::span<const Expr> point) {
        int64_t weight = 1;
        for (const For* loop : std::views::reverse(threads_)) {
            for (size_t d = 0; d < point.size() && loop->max_count > 1; ++d) {
                const std::vector<Term> terms = terms_of(point[d]);
                const auto term = std::ranges::find(terms, loop->variable, &Term::atom);
                if (term == terms.end() || term->coefficient < 0) continue;
                const bool has_one_round = extents_[d] <= term->coefficient * threads_of(*loop);
                digits_->push_back({d, term->coefficient, has_one_round ? threads_of(*loop) : loop->max_count, weight});
                break;
            }
            weight *= threads_of(*loop);
        }
        // Taking out the highest digit first leaves the lower ones where they were.
        std::ranges::sort(*digits_, std::greater{},
                          [](const Digit& digit) { return std::pair(digit.unit, digit.weight); });
        for (const auto& [d, unit, count, weight] : *digits_)
            extents_[d] = extents_[d] <= unit * count ? std::min(extents_[d], unit)
                                                      : unit * ((extents_[d] - 1) / (unit * count) + 1);
    }

    /// Leaves `point` as the place in the owner's registers.
    Expr take_owner(std::vector<Expr>& point) const {
        Expr owner = graph_.index(0);
        for (const auto& [d, unit, count, weight] : *digits_) {
            const bool is_top = extents_[d] <= unit && std::ranges::count(*digits_, d, &Digit::dimension) == 1;
            owner = owner + (is_top ? point[d] / unit : point[d] / unit % count) * weight;
            point[d] = point[d] % unit + (is_top ? graph_.index(0) : point[d] / (unit * count) * unit);
        }
        return owner;
    }

    void write(Store& store) {
        const Expr me = own_number();
        if (!digits_) {
            digits_.emplace();
            find_digits(store.coordinates);
        }
        if (take_owner(store.coordinates) != me)
            throw Obstacle{"the compiler cannot show that each point has one thread that writes it", span_,
                           "write store_in(shared), or give each of its definitions the same thread loops, with no "
                           "fuse, align or store_at"};
        store.is_atomic = false;
    }

    /// A point of another lane gains a last coordinate, which is that lane.
    std::vector<Expr> read(std::vector<Expr> point) {
        if (!digits_) throw Obstacle{"it is read before any thread has written it", span_};
        const Expr me = own_number();
        const Expr owner = take_owner(point);
        if (owner == me) return point;
        const int64_t width = threads_.empty() ? 0 : threads_.back()->lanes;
        const auto is_in_first_warp = [&](const Digit& digit) { return digit.weight * digit.count <= width; };
        const bool is_near =
            width != 0 && (owner / width == me / width ||
                           (is_constant(me / width, 0) && std::ranges::all_of(*digits_, is_in_first_warp)));
        if (!is_near) throw Obstacle{"a thread may read a point that one outside its lanes computed", span_};
        is_lent_ = true;
        point.push_back(owner);
        return point;
    }

    const std::set<BufferId>& tuple_;
    Lowered& lowered_;
    Graph& graph_;
    std::vector<int64_t> extents_; ///< of the whole, then of one thread's part
    std::optional<std::vector<Digit>> digits_;
    std::vector<For*> threads_; ///< outermost first
    Span span_;                 ///< of the last store
    bool is_lent_ = false;      ///< a lane reads another's part
};

} // namespace

std::optional<Obstacle> move_to_registers(Block& block, const std::set<BufferId>& tuple, bool insists,
                                          Lowered& lowered) {
    Block changed = block;
    try {
        Distributor(tuple, lowered).run(changed, insists);
    } catch (const Obstacle& obstacle) {
        return obstacle;
    }
    block = std::move(changed);
    return std::nullopt;
}

} // namespace hlsc
