// Finds which buffers the host touches and which the device, and puts a Use before each statement that needs one side
// of a buffer that the runtime may have to move.
//
// It runs last, when no pass will add or remove an access.
#include "lower/passes.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

constexpr uint32_t both_sides = static_cast<uint32_t>(Side::Host) | static_cast<uint32_t>(Side::Device);

bool launches(const Stmt& stmt) {
    return contains(std::span(&stmt, 1), [](const Stmt& inner) { return inner.as<Kernel>() != nullptr; });
}

/// What a statement touches, without the buffers that it allocates itself.
Accesses outside_accesses(const Stmt& stmt) {
    Accesses accesses = accesses_in(std::span(&stmt, 1));
    for_each_stmt(std::span(&stmt, 1), [&](const Stmt& inner) {
        if (const auto* allocate = inner.as<Allocate>()) {
            accesses.read.erase(allocate->buffer);
            accesses.written.erase(allocate->buffer);
        }
    });
    return accesses;
}

/// Lets `before` put statements in front of each largest one that runs on one side.
void for_each_stretch(Block& block, const std::function<Block(Stmt&, Side)>& before) {
    replace_each(block, [&](Stmt stmt) {
        Block result;
        if (stmt.as<Kernel>() != nullptr)
            result = before(stmt, Side::Device);
        else if (!launches(stmt))
            result = before(stmt, Side::Host);
        else
            for (Block* inner : blocks_in(stmt)) for_each_stretch(*inner, before);
        if (stmt.as<Textured>() != nullptr) result = before(stmt, Side::Device);
        result.push_back(std::move(stmt));
        return result;
    });
}

} // namespace

void track_sides(Lowered& lowered, Diagnostics& diagnostics) {
    for_each_stretch(lowered.body, [&](const Stmt& stmt, Side side) {
        for (const BufferId buffer : outside_accesses(stmt).all())
            lowered.buffers[buffer].sides |= static_cast<uint32_t>(side);
        return Block();
    });
    if (lowered.target.device == Device::Cpu) return;

    const auto is_moved = [&](BufferId id) {
        const Buffer& buffer = lowered.buffers[id];
        return buffer.parameter != nullptr ? buffer.sides == both_sides
                                           : (buffer.sides & static_cast<uint32_t>(Side::Device)) != 0;
    };
    for_each_stretch(lowered.body, [&](Stmt& stmt, Side side) {
        if (auto* allocate = stmt.as<Allocate>(); allocate != nullptr && is_moved(allocate->buffer)) {
            allocate->memory = Memory::Device;
            if (allocate->owner == Runner::Host) allocate->reason = "it lives outside a kernel that uses it";
            if (allocate->owner == Runner::Host && allocate->store_in != nullptr && !allocate->wants(Memory::Heap))
                diagnostics
                    .error("memory-unreachable", allocate->store_in->origin,
                           fmt::format("a kernel uses `{}`, and cannot reach the host's stack or registers",
                                       lowered.pipeline.funcs[lowered.buffers[allocate->buffer].func].path))
                    .fix("write store_in(heap), or compute it inside the kernel");
        }
        Block uses;
        const Accesses accesses = outside_accesses(stmt);
        for (const BufferId buffer : accesses.all())
            if (is_moved(buffer)) uses.push_back({Use{buffer, side, accesses.written.contains(buffer)}});
        return uses;
    });
}

} // namespace hlsc
