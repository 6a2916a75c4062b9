// Where a tile's copy goes: outside every loop that neither its box nor its values depend on.
#include "arith/conditions.hpp"
#include "lower/tiles.hpp"

#include <algorithm>

namespace hlsc {
namespace {

void find_tiles(const Block& block, Expr reached, std::vector<Tile>& found) {
    for (const Stmt& stmt : block) {
        if (const auto* branch = stmt.as<If>(); branch != nullptr && !branch->condition->reads)
            find_tiles(branch->then, reached ? both(reached, branch->condition) : branch->condition, found);
        if (const auto* tile = stmt.as<Tile>())
            found.emplace_back(*tile).box.needed = reached ? both(tile->box.needed, reached) : tile->box.needed;
    }
}

bool may_leave(const Tile& tile, const For& loop, const Schedule& schedule) {
    const Directive* store_in = schedule.of[tile.func].storage.store_in;
    const bool in_registers = store_in != nullptr && store_in->memory == Memory::Register;
    if (loop.kind == LoopKind::Block || loop.kind == LoopKind::Thread ||
        (loop.kind == LoopKind::Parallel && in_registers))
        return false;
    const auto moves = [&](Expr e) { return depends_on(e, loop.variable); };
    return !tile.copy.values.empty() && std::ranges::none_of(expressions_in({tile}), moves) &&
           !changing_source(tile, loop.body);
}

} // namespace

std::vector<Tile> tiles_in(const Block& block) {
    std::vector<Tile> found;
    find_tiles(block, {}, found);
    return found;
}

void remove_tile(Block& block, const Tile& tile) {
    std::erase_if(block, [&](const Stmt& stmt) {
        return stmt.as<Tile>() != nullptr && stmt.as<Tile>()->copy.buffers == tile.copy.buffers;
    });
    for (Stmt& stmt : block)
        if (auto* branch = stmt.as<If>()) remove_tile(branch->then, tile);
}

std::optional<BufferId> changing_source(const Tile& tile, const Block& block) {
    std::set<BufferId> changing = accesses_in(block).written;
    for_each_stmt(block, [&](const Stmt& stmt) {
        if (const auto* allocate = stmt.as<Allocate>()) changing.insert(allocate->buffer);
    });
    for (const Expr load : accesses_in(tile.copy.values))
        if (changing.contains(static_cast<BufferId>(load->payload))) return static_cast<BufferId>(load->payload);
    return std::nullopt;
}

void hoist_tiles(Block& block, const Schedule& schedule) {
    replace_each(block, [&](Stmt stmt) {
        for (Block* inner : blocks_in(stmt)) hoist_tiles(*inner, schedule);
        Block result;
        auto* loop = stmt.as<For>();
        for (Tile& tile : loop != nullptr ? tiles_in(loop->body) : std::vector<Tile>()) {
            if (!may_leave(tile, *loop, schedule)) continue;
            remove_tile(loop->body, tile);
            result.push_back({std::move(tile)});
        }
        result.push_back(std::move(stmt));
        return result;
    });
}

} // namespace hlsc
