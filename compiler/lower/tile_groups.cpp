// A func may be read at two places that are any distance apart, as in a matrix times its transpose. As in PPCG,
// the references then fall into groups, each with a tile of its own.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "arith/trend.hpp"
#include "lower/tiles.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc {
namespace {

constexpr size_t most_groups = 8;

using Ranges = std::vector<Interval>;

struct Group {
    Ranges box;
    std::vector<Expr> loads;
};

int64_t size_of(const Ranges& box) {
    int64_t size = 1;
    for (const Interval& range : box)
        size = std::min(size * std::min(largest_value_of(range.extent()), no_real_bound), no_real_bound);
    return size;
}

Ranges united(Ranges a, const Ranges& b) {
    for (size_t d = 0; d < a.size(); ++d) a[d] = {min(a[d].min, b[d].min), max(a[d].max, b[d].max)};
    return a;
}

class Grouper {
public:
    explicit Grouper(const Tile& tile) : tile_(tile) {}

    /// False if some reference has no bounds of its own.
    bool add(std::span<const Stmt> block) {
        return std::ranges::all_of(block, [&](const Stmt& stmt) {
            const size_t outside = variables_.size();
            if (const auto* loop = stmt.as<For>())
                variables_.push_back({loop->variable, {loop->first, loop->shift_to ? loop->last : loop->highest()}});
            if (const auto* inner = stmt.as<Tile>())
                for (size_t d = 0; d < inner->copy.coordinates.size(); ++d)
                    variables_.push_back({inner->copy.coordinates[d], inner->box.dims[d]});
            const bool has_bounds =
                add_loads(expressions_in(stmt)) &&
                std::ranges::all_of(blocks_in(stmt), [&](const Block* inner) { return add(*inner); });
            variables_.resize(outside);
            return has_bounds;
        });
    }

    /// Groups that have grown may now be near each other, and one load must not be in two.
    std::vector<Group> take_groups() {
        for (size_t before = SIZE_MAX; groups_.size() < before;) {
            before = groups_.size();
            for (Group& group : std::exchange(groups_, {})) join(std::move(group));
        }
        return std::move(groups_);
    }

private:
    bool add_loads(std::span<const Expr> roots) {
        bool has_fold = false;
        visit(roots, [&](Expr e) {
            has_fold |= e->op == Op::Fold;
            return e->reads;
        });
        return std::ranges::all_of(accesses_in(roots), [&](Expr load) {
            return std::ranges::count(tile_.copy.buffers, load->payload) == 0 || (!has_fold && add_load(load));
        });
    }

    bool add_load(Expr load) {
        Group group{{}, {load}};
        for (const Expr coordinate : load->args) {
            Interval range{coordinate, coordinate};
            for (const auto& [variable, values] : std::views::reverse(variables_)) {
                range = {bound_below(range.min, variable, values.min, values.max),
                         bound_above(range.max, variable, values.min, values.max)};
                if (!range.min || !range.max) return false;
            }
            if (range.min->reads || range.max->reads) return false;
            group.box.push_back(range);
        }
        join(std::move(group));
        return size_of(groups_.back().box) < no_real_bound && groups_.size() <= most_groups;
    }

    void join(Group group) {
        const auto near = std::ranges::find_if(groups_, [&](const Group& other) {
            return std::ranges::find_first_of(other.loads, group.loads) != other.loads.end() ||
                   size_of(united(other.box, group.box)) < no_real_bound;
        });
        if (near == groups_.end()) return groups_.push_back(std::move(group));
        near->box = united(near->box, group.box);
        near->loads.insert(near->loads.end(), group.loads.begin(), group.loads.end());
    }

    const Tile& tile_;
    std::vector<std::pair<Expr, Interval>>
        variables_; ///< of what lies between the tile and the statement, outermost first
    std::vector<Group> groups_;
};

/// The buffer that each load is to read.
using Redirections = std::unordered_map<Expr, BufferId>;

/// A Tile for the group alone.
Tile part_for(const Group& group, Tile tile, Redirections& moved, Lowered& lowered) {
    const BufferId old = tile.copy.buffers[0];
    tile.copy.buffers = add_buffers(lowered, tile.func, tile.owner);
    tile.is_part = true;
    // With variables of its own, its loads can join another group than those of the other parts.
    ExprMap fresh;
    for (Expr& variable : tile.copy.coordinates) {
        Expr& renamed = fresh[variable];
        variable = renamed = lowered.graph().variable(lowered.graph().name(variable), variable->type, variable->limits);
    }
    tile.copy.values = Rewriter(fresh)(tile.copy.values);
    for (size_t d = 0; d < group.box.size(); ++d) {
        Interval& range = tile.box.dims[d];
        const Interval& own = group.box[d];
        Prover prover;
        range = {prover.proves_at_most(range.min, own.min) ? own.min : max(own.min, range.min),
                 prover.proves_at_most(own.max, range.max) ? own.max : min(own.max, range.max)};
        // Its loads may be on a side of a `?:` that is not taken here.
        if (!prover.proves_at_most(range.min, range.max)) tile.box.needed = both(tile.box.needed, range.is_not_empty());
    }
    for (const Expr load : group.loads) moved[load] = tile.copy.buffers[load->payload - old];
    return tile;
}

/// All at once, since a load of one group may be in the coordinates of another's.
void redirect(std::span<Stmt> uses, const Redirections& moved) {
    Rewriter rewriter([&](Expr e, Rewriter& inner) {
        if (!moved.contains(e)) return e->reads ? Expr() : e;
        return e->graph->make(Op::Load, e->type, inner(e->args), moved.at(e));
    });
    const std::function<void(std::span<Stmt>)> send = [&](std::span<Stmt> block) {
        for (Stmt& stmt : block) {
            rewrite_own(stmt, rewriter);
            for (Block* inner : blocks_in(stmt)) send(*inner);
        }
    };
    send(uses);
}

} // namespace

void group_references(Block& block, Lowered& lowered) {
    for (size_t i = block.size(); i-- > 0;) {
        for (Block* inner : blocks_in(block[i])) group_references(*inner, lowered);
        const auto* tile = block[i].as<Tile>();
        if (tile == nullptr || tile->copy.values.empty() || size_of(tile->box.dims) < no_real_bound) continue;
        const std::span<Stmt> uses = std::span(block).subspan(i + 1);
        Grouper grouper(*tile);
        const std::vector<Group> groups = grouper.add(uses) ? grouper.take_groups() : std::vector<Group>();
        if (groups.size() < 2) continue;
        Block parts;
        Redirections moved;
        for (const Group& group : groups) parts.push_back({part_for(group, *tile, moved, lowered)});
        redirect(uses, moved);
        const auto at = block.erase(block.begin() + static_cast<ptrdiff_t>(i));
        block.insert(at, parts.begin(), parts.end());
    }
}

} // namespace hlsc
