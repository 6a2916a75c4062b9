#include "lower/stmt.hpp"

#include "arith/conditions.hpp"
#include "ir/limits.hpp"

#include <algorithm>

namespace hlsc {
namespace {

std::vector<Expr*> expression_slots(Stmt& stmt) {
    std::vector<Expr*> slots;
    const auto add_all = [&](std::vector<Expr>& items) {
        for (Expr& item : items) slots.push_back(&item);
    };
    if (auto* loop = stmt.as<For>()) {
        slots = {&loop->first, &loop->last, &loop->step, &loop->shift_to, &loop->grid_extent};
        if (loop->interior) slots.insert(slots.end(), {&loop->interior->range.min, &loop->interior->range.max});
    } else if (auto* branch = stmt.as<If>()) {
        slots = {&branch->condition};
    } else if (auto* store = stmt.as<Store>()) {
        add_all(store->coordinates);
        add_all(store->values);
    } else if (auto* tile = stmt.as<Tile>()) {
        slots = {&tile->box.needed};
        for (Interval& range : tile->box.dims) slots.insert(slots.end(), {&range.min, &range.max});
        add_all(tile->lowest);
        add_all(tile->highest);
        add_all(tile->copy.values);
    } else if (auto* shuffle = stmt.as<Shuffle>()) {
        slots = {&shuffle->value, &shuffle->lane};
    } else if (auto* prefetch = stmt.as<Prefetch>()) {
        slots = {&prefetch->load};
    } else if (auto* allocate = stmt.as<Allocate>()) {
        add_all(allocate->extents);
    } else if (auto* kernel = stmt.as<Kernel>()) {
        add_all(kernel->grid);
    } else if (auto* textured = stmt.as<Textured>()) {
        for (Texture& texture : textured->textures) {
            slots.push_back(&texture.window.needed);
            for (Interval& range : texture.window.dims) slots.insert(slots.end(), {&range.min, &range.max});
        }
    }
    std::erase_if(slots, [](const Expr* slot) { return !*slot; });
    return slots;
}

} // namespace

Expr For::highest() const { return max_count <= INT32_MAX ? min(last, first + step * (max_count - 1)) : last; }

std::vector<Block*> blocks_in(Stmt& stmt) {
    if (auto* loop = stmt.as<For>())
        return loop->interior ? std::vector{&loop->interior->body, &loop->body} : std::vector{&loop->body};
    if (auto* branch = stmt.as<If>()) return {&branch->then, &branch->otherwise};
    if (auto* kernel = stmt.as<Kernel>()) return {&kernel->body};
    if (auto* textured = stmt.as<Textured>()) return {&textured->with, &textured->without};
    return {};
}

std::vector<const Block*> blocks_in(const Stmt& stmt) {
    const std::vector<Block*> blocks = blocks_in(const_cast<Stmt&>(stmt));
    return {blocks.begin(), blocks.end()};
}

std::vector<Expr> expressions_in(const Stmt& stmt) {
    std::vector<Expr> expressions;
    for (const Expr* slot : expression_slots(const_cast<Stmt&>(stmt))) expressions.push_back(*slot);
    return expressions;
}

void for_each_stmt(std::span<const Stmt> block, const std::function<void(const Stmt&)>& action) {
    for (const Stmt& stmt : block) {
        action(stmt);
        for (const Block* inner : blocks_in(stmt)) for_each_stmt(*inner, action);
    }
}

void replace_each(Block& block, const std::function<Block(Stmt)>& replace) {
    Block result;
    for (Stmt& stmt : block) append(result, replace(std::move(stmt)));
    block = std::move(result);
}

void rewrite_own(Stmt& stmt, Rewriter& rewriter) {
    for (Expr* slot : expression_slots(stmt)) *slot = rewriter(*slot);
}

void rewrite(Block& block, Rewriter& rewriter) {
    replace_each(block, [&](Stmt stmt) {
        rewrite_own(stmt, rewriter);
        if (auto* branch = stmt.as<If>(); branch != nullptr && branch->condition->op == Op::Const) {
            Block taken = std::move(is_true(branch->condition) ? branch->then : branch->otherwise);
            rewrite(taken, rewriter);
            return taken;
        }
        for (Block* inner : blocks_in(stmt)) rewrite(*inner, rewriter);
        return block_of(std::move(stmt));
    });
}

void substitute(Block& block, Expr variable, Expr value) {
    Rewriter rewriter(ExprMap{{variable, value}});
    rewrite(block, rewriter);
}

void relocate(std::span<Stmt> block, const std::set<BufferId>& buffers,
              const std::function<std::vector<Expr>(std::vector<Expr>)>& change) {
    Rewriter rewriter([&](Expr e, Rewriter& self) {
        if (e->op != Op::Load || !buffers.contains(static_cast<BufferId>(e->payload))) return e->reads ? Expr() : e;
        return e->graph->make(Op::Load, e->type, change(self(e->args)), e->payload);
    });
    const std::function<void(std::span<Stmt>)> walk = [&](std::span<Stmt> inner) {
        for (Stmt& stmt : inner) {
            rewrite_own(stmt, rewriter);
            if (auto* store = stmt.as<Store>(); store != nullptr && buffers.contains(store->buffers[0]))
                store->coordinates = change(std::move(store->coordinates));
            for (Block* deeper : blocks_in(stmt)) walk(*deeper);
        }
    };
    walk(block);
}

void drop_allocations(Block& block, const std::set<BufferId>& buffers) {
    std::erase_if(block, [&](const Stmt& stmt) {
        return (stmt.as<Allocate>() != nullptr && buffers.contains(stmt.as<Allocate>()->buffer)) ||
               (stmt.as<Free>() != nullptr && buffers.contains(stmt.as<Free>()->buffer));
    });
    for (Stmt& stmt : block)
        for (Block* inner : blocks_in(stmt)) drop_allocations(*inner, buffers);
}

Block block_of(Stmt stmt) {
    Block block;
    block.push_back(std::move(stmt));
    return block;
}

void append(Block& block, Block more) { std::ranges::move(more, std::back_inserter(block)); }

Block guarded(Expr condition, Block body, bool is_usual) {
    if (is_true(condition)) return body;
    if (is_false(condition) || body.empty()) return {};
    return block_of({If{condition, std::move(body), {}, is_usual}});
}

Expr or_zero(Expr condition, Expr value) {
    const Type type = value->type;
    return build(Op::Choose, type,
                 {condition, value, type.is_float() ? value->graph->real(type, 0) : value->graph->integer(type, 0)});
}

bool contains(std::span<const Stmt> block, const std::function<bool(const Stmt&)>& test) {
    return std::ranges::any_of(block, [&](const Stmt& stmt) {
        return test(stmt) ||
               std::ranges::any_of(blocks_in(stmt), [&](const Block* inner) { return contains(*inner, test); });
    });
}

bool is_thread_loop(const Stmt& stmt) { return stmt.as<For>() != nullptr && stmt.as<For>()->kind == LoopKind::Thread; }

void for_each_kernel(Block& block, const std::function<void(Kernel&)>& action) {
    for (Stmt& stmt : block) {
        if (auto* kernel = stmt.as<Kernel>())
            action(*kernel);
        else
            for (Block* inner : blocks_in(stmt)) for_each_kernel(*inner, action);
    }
}

std::vector<const Texture*> textures_in(std::span<const Stmt> block) {
    std::vector<const Texture*> textures;
    for_each_stmt(block, [&](const Stmt& stmt) {
        if (const auto* textured = stmt.as<Textured>())
            for (const Texture& texture : textured->textures) textures.push_back(&texture);
    });
    return textures;
}

int64_t threads_wanted(const Block& block, bool of_spread_loops) {
    int64_t most = 1;
    for (const Stmt& stmt : block) {
        const auto* loop = stmt.as<For>();
        const bool counts = is_thread_loop(stmt) && loop->spreads == of_spread_loops;
        const int64_t count = counts ? std::max(loop->lanes, loop->max_count) : 1;
        for (const Block* inner : blocks_in(stmt))
            most = std::max(most, (exactly(threads_wanted(*inner, of_spread_loops)) * exactly(count)).max);
    }
    return most;
}

std::set<BufferId> Accesses::all() const {
    std::set<BufferId> buffers = read;
    buffers.insert(written.begin(), written.end());
    return buffers;
}

Accesses accesses_in(std::span<const Stmt> block) {
    Accesses accesses;
    std::vector<Expr> expressions;
    for_each_stmt(block, [&](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>()) {
            accesses.written.insert(store->buffers.begin(), store->buffers.end());
            if (!store->merges.empty()) accesses.read.insert(store->buffers.begin(), store->buffers.end());
        }
        if (const auto* tile = stmt.as<Tile>())
            accesses.written.insert(tile->copy.buffers.begin(), tile->copy.buffers.end());
        if (const auto* shuffle = stmt.as<Shuffle>()) accesses.written.insert(shuffle->buffer);
        for (const Expr e : expressions_in(stmt))
            if (e->reads) expressions.push_back(e);
    });
    for (const Expr load : accesses_in(expressions)) accesses.read.insert(static_cast<BufferId>(load->payload));
    return accesses;
}

Expr has_iteration(const For& loop, Expr value) {
    // Taken one at a time, the ends that are constants mostly vanish.
    if (loop.last->base->op != Op::Min) return at_most(value, loop.last);
    Expr all = value->graph->boolean(true);
    for (const Expr end : loop.last->base->args) all = both(all, at_most(value, end + constant_of(loop.last)));
    return all;
}

std::optional<int64_t> constant_count(const For& loop) { return as_integer((loop.last - loop.first) / loop.step + 1); }

Expr iteration_number(const For& loop) { return (loop.variable - loop.first) / loop.step; }

void count_from_zero(For& loop) {
    Graph& graph = *loop.variable->graph;
    const int64_t highest = loop.max_count == INT64_MAX ? INT64_MAX : loop.max_count - 1;
    const Expr counter = graph.variable(graph.name(loop.variable), types::index, {0, highest});
    substitute(loop.body, loop.variable, loop.former[loop.variable] = loop.first + counter * loop.step);
    loop.last = min((loop.last - loop.first) / loop.step, highest);
    loop.first = graph.index(0);
    loop.step = graph.index(1);
    loop.variable = counter;
    loop.shift_to = {};
}

For counting_loop(Graph& graph, std::string name, int64_t count, LoopKind kind) {
    return {graph.variable(std::move(name), types::index, {0, count - 1}),
            graph.index(0),
            graph.index(count - 1),
            graph.index(1),
            kind,
            count};
}

Block wrapped(For loop, Block body) {
    loop.body = std::move(body);
    return block_of({std::move(loop)});
}

} // namespace hlsc
