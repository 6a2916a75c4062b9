// Drops the points of a register tile that nothing reads, which its box and strides could not leave out.
//
// It runs after unrolling, when each point has a store of its own.
#include "lower/passes.hpp"
#include "lower/references.hpp"

#include <algorithm>

namespace hlsc {
namespace {

/// Where the reads of a tile may be. A vector's lanes make a range of a coordinate.
class Reads {
public:
    Reads(const std::set<BufferId>& tuple, std::span<Stmt> uses) {
        for (Reference& reference : references_to(tuple, uses))
            if (!reference.is_store && seen_.insert(ids_of(reference.coordinates)).second)
                points_.push_back(std::move(reference.coordinates));
    }

    bool may_include(std::span<const Expr> point) const {
        const auto may_equal = [](Expr a, Expr b) {
            return a->limits.min <= b->limits.max && b->limits.min <= a->limits.max;
        };
        return seen_.contains(ids_of(point)) || std::ranges::any_of(points_, [&](const std::vector<Expr>& read) {
                   return std::ranges::equal(read, point, may_equal);
               });
    }

private:
    static std::vector<uint32_t> ids_of(std::span<const Expr> point) {
        std::vector<uint32_t> ids;
        for (const Expr coordinate : point) ids.push_back(coordinate->id);
        return ids;
    }

    std::set<std::vector<uint32_t>> seen_;
    std::vector<std::vector<Expr>> points_;
};

void drop_unread(Block& block, BufferId tile, const Reads& reads) {
    replace_each(block, [&](Stmt stmt) {
        if (const auto* store = stmt.as<Store>();
            store != nullptr && store->buffers[0] == tile && !reads.may_include(store->coordinates))
            return Block();
        for (Block* inner : blocks_in(stmt)) drop_unread(*inner, tile, reads);
        const bool is_emptied = !blocks_in(stmt).empty() && std::ranges::all_of(blocks_in(stmt), &Block::empty);
        return is_emptied ? Block() : block_of(std::move(stmt));
    });
}

void prune(Block& block, const Lowered& lowered) {
    for (Stmt& stmt : block)
        for (Block* inner : blocks_in(stmt)) prune(*inner, lowered);
    std::map<BufferId, std::set<BufferId>> tiles;
    for (const Stmt& stmt : block)
        if (const auto* allocate = stmt.as<Allocate>();
            allocate != nullptr && allocate->memory == Memory::Register && lowered.buffers[allocate->buffer].tile)
            tiles[lowered.buffers[allocate->buffer].first].insert(allocate->buffer);
    for (auto tile = tiles.rbegin(); tile != tiles.rend(); ++tile)
        drop_unread(block, tile->first, Reads(tile->second, block));
}

} // namespace

void prune_tiles(Lowered& lowered) { prune(lowered.body, lowered); }

} // namespace hlsc
