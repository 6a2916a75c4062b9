// Picks each allocation's memory, and gives it constant extents where they have small bounds, which makes its strides
// constants too.
//
// It runs after partitioning and after lanes have been counted, which both change extents. What fits neither a thread's
// own memory nor shared memory is marked Device, for the pass that shapes kernels to move outside.
#include "arith/algebra.hpp"
#include "ir/limits.hpp"
#include "lower/layout.hpp"
#include "lower/passes.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

constexpr int64_t usual_stack_bytes = 32 << 10, whole_stack_bytes = 1 << 20;
constexpr int64_t usual_thread_bytes = 4 << 10, largest_thread_bytes = 32 << 10;
constexpr int64_t shared_memory_bytes = 48 << 10;
constexpr int64_t shared_alignment = 16;
/// Rounding the leading extents up to their bounds may waste memory, so it stops here.
constexpr int64_t largest_fixed_bytes = 1 << 20;

struct Choice {
    Memory memory;
    std::string reason;
};

int64_t shared_aligned(int64_t bytes) { return (bytes + shared_alignment - 1) / shared_alignment * shared_alignment; }

std::string too_large_for(std::string_view place, int64_t room) {
    return fmt::format("it may be too large for {}, which takes up to {} bytes", place, room);
}

class StorageSizer {
public:
    StorageSizer(const Lowered& lowered, Diagnostics& diagnostics) : lowered_(lowered), diagnostics_(diagnostics) {}

    /// What the schedule puts in shared memory has the first claim to it.
    void size(Block& block, bool only_shared) {
        std::map<BufferId, Choice> tuples;
        for (Stmt& stmt : block) {
            if (auto* allocate = stmt.as<Allocate>();
                allocate != nullptr && allocate->wants(Memory::Shared) == only_shared)
                size(*allocate, block, tuples);
            if (const auto* free = stmt.as<Free>()) on_stack_.erase(free->buffer);
            if (auto* kernel = stmt.as<Kernel>()) kernel_ = kernel;
            for (Block* inner : blocks_in(stmt)) size(*inner, only_shared);
        }
    }

private:
    /// Returns the most bytes that it takes.
    int64_t fix_extents(Allocate& allocate) const {
        const int64_t element = lowered_.buffers[allocate.buffer].type.bytes();
        int64_t bytes = element;
        for (size_t d = 0; d < allocate.extents.size(); ++d) {
            Expr& extent = allocate.extents[d];
            int64_t bound = largest_value_of(extent);
            // Rows that start on a cache line keep the vectors along them from straddling two.
            const int64_t line = cache_line / element;
            if (allocate.owner == Runner::Host && !allocate.keeps_rows && d == 0 && allocate.extents.size() > 1 &&
                bound > 2 * line) {
                extent = (extent + (line - 1)) / line * line;
                if (bound <= INT32_MAX) bound = (bound + line - 1) / line * line;
            }
            bytes = (exactly(bytes) * exactly(bound)).max;
            if (bytes <= largest_fixed_bytes)
                extent = lowered_.graph().index(bound);
            else if (allocate.owner != Runner::Host)
                extent = min(allocate.extents_at_root[d], bound);
        }
        return bytes;
    }

    /// What must fit for a whole tuple: all its elements in a block's memory, and each of them in a thread's.
    int64_t bytes_of_tuple(const Allocate& allocate, const Block& block) const {
        const Buffer& own = lowered_.buffers[allocate.buffer];
        const Limits points = exactly(allocate.most_bytes / own.type.bytes());
        int64_t total = 0;
        for (const Stmt& stmt : block) {
            const auto* other = stmt.as<Allocate>();
            if (other == nullptr || lowered_.buffers[other->buffer].first != own.first) continue;
            const int64_t bytes =
                std::min((points * exactly(lowered_.buffers[other->buffer].type.bytes())).max, largest_fixed_bytes);
            total = allocate.owner == Runner::Block ? shared_aligned(total) + bytes : std::max(total, bytes);
        }
        return total;
    }

    /// Device memory adds coordinates, which a tuple's elements share. So in a kernel, the first chooses for all.
    void size(Allocate& allocate, const Block& block, std::map<BufferId, Choice>& tuples) {
        const int64_t bytes = allocate.most_bytes = fix_extents(allocate);
        const auto choose = [&](int64_t needed) {
            return allocate.owner == Runner::Host    ? on_host(allocate, needed)
                   : allocate.owner == Runner::Block ? for_block(allocate, needed)
                                                     : for_thread(allocate, needed);
        };
        const bool is_ours = allocate.owner != Runner::Host && allocate.store_in == nullptr;
        Choice choice = choose(is_ours ? bytes_of_tuple(allocate, block) : bytes);
        if (is_ours) choice = tuples.try_emplace(lowered_.buffers[allocate.buffer].first, choice).first->second;
        allocate.memory = choice.memory;
        allocate.reason = std::move(choice.reason);
        if (allocate.memory != Memory::Shared) return;
        allocate.shared_offset = kernel_->shared_bytes;
        kernel_->shared_bytes += shared_aligned(bytes);
    }

    Choice on_host(const Allocate& allocate, int64_t bytes) {
        if (allocate.wants(Memory::Shared))
            diagnostics_
                .error("memory-place", allocate.store_in->origin,
                       fmt::format("`{}` is not computed inside a kernel, so it cannot be in shared memory",
                                   name_of(allocate)))
                .fix("place it at one of a kernel's block loops");
        if (allocate.wants(Memory::Register) && fits(allocate, bytes, usual_stack_bytes)) return {Memory::Register};
        if (allocate.wants(Memory::Heap)) return {Memory::Heap};
        const bool is_asked = allocate.wants(Memory::Stack);
        // One with no small bound takes the stack in the calls where it turns out to fit.
        const bool is_tried = is_asked && bytes > largest_fixed_bytes;
        const int64_t room = is_asked ? largest_stack_bytes : usual_stack_bytes;
        if (bytes > room && !is_tried) return {Memory::Heap, too_large_for("the stack", room)};
        int64_t in_use = std::min(bytes, largest_stack_bytes);
        for (const auto& [buffer, size] : on_stack_) in_use += size;
        if (in_use > whole_stack_bytes)
            return {Memory::Heap, fmt::format("with it, the stack would hold more than {} bytes", whole_stack_bytes)};
        on_stack_[allocate.buffer] = std::min(bytes, largest_stack_bytes);
        if (is_tried)
            return {Memory::Stack, fmt::format("a call in which it needs more than {} bytes takes the heap", room)};
        return {Memory::Stack, is_asked ? "" : fmt::format("it fits the stack, which takes up to {} bytes", room)};
    }

    Choice for_block(const Allocate& allocate, int64_t bytes) {
        const int64_t room = shared_memory_bytes - kernel_->shared_bytes;
        if (allocate.wants(Memory::Heap)) return {Memory::Device};
        if (!fits(allocate, bytes, room)) return {Memory::Device, too_large_for("the free shared memory", room)};
        if (allocate.wants(Memory::Shared)) return {Memory::Shared};
        return {Memory::Shared,
                fmt::format("a block's threads share it, and it fits the {} bytes that are free", room)};
    }

    Choice for_thread(const Allocate& allocate, int64_t bytes) {
        if (allocate.wants(Memory::Heap)) return {Memory::Device};
        // Storage that a block's threads each hold a part of has no other place to go.
        const bool is_shared_out = allocate.memory == Memory::Register;
        const bool in_registers = is_shared_out || allocate.wants(Memory::Register);
        const bool is_asked = allocate.wants(Memory::Stack);
        const int64_t room = in_registers || is_asked ? largest_thread_bytes : usual_thread_bytes;
        if (in_registers ? !fits(allocate, bytes, room) : bytes > room)
            return {Memory::Device, too_large_for("a thread's own memory", room)};
        if (in_registers) return {Memory::Register, is_shared_out ? "each point has one thread that owns it" : ""};
        return {Memory::Stack, is_asked ? "" : fmt::format("one thread uses it, and may keep up to {} bytes", room)};
    }

    /// Reports it if not, where the schedule asked for the memory.
    bool fits(const Allocate& allocate, int64_t bytes, int64_t room) {
        if (bytes <= room || allocate.store_in == nullptr) return bytes <= room;
        const std::string_view memory = memory_names[static_cast<int>(*allocate.store_in->memory)];
        const std::string open = open_dimension(lowered_.buffers[allocate.buffer]);
        diagnostics_
            .error("memory-size", allocate.store_in->origin,
                   bytes <= largest_fixed_bytes
                       ? fmt::format("`{}` takes {} bytes, but {} memory has room for {}", name_of(allocate), bytes,
                                     memory, room)
                       : fmt::format("`{}` has no constant largest size that fits {} memory{}", name_of(allocate),
                                     memory,
                                     open.empty() ? "" : fmt::format(": nothing limits its extent in `{}`", open)))
            .fix(fmt::format("{}{}",
                             allocate.store_in->kind == DirectiveKind::Stage
                                 ? "stage it at a loop further in, which needs a smaller tile"
                                 : "compute it for a smaller tile of constant extents, or remove store_in",
                             open.empty() ? ""
                                          : ". Limit a run-time size with `in` or `require`; behind a boundary "
                                            "condition that wraps or mirrors, take the func that it returns"));
        return false;
    }

    /// The name of a dimension that has no small bound, if there is one.
    std::string open_dimension(const Buffer& buffer) const {
        for (size_t d = 0; d < buffer.region.dims.size(); ++d)
            if (largest_value_of(buffer.region.dims[d].extent()) > largest_fixed_bytes)
                return lowered_.pipeline.funcs[buffer.func].dimensions[d];
        return "";
    }

    const std::string& name_of(const Allocate& allocate) const { return lowered_.buffers[allocate.buffer].name; }

    const Lowered& lowered_;
    Diagnostics& diagnostics_;
    Kernel* kernel_ = nullptr;
    std::map<BufferId, int64_t> on_stack_;
};

} // namespace

void size_storage(Lowered& lowered, Diagnostics& diagnostics) {
    StorageSizer sizer(lowered, diagnostics);
    sizer.size(lowered.body, true);
    sizer.size(lowered.body, false);
    lowered.outline = lowered.body;
}

} // namespace hlsc
