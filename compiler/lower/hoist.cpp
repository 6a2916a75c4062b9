// `hoist_storage`: one allocation, as large as the largest that any iteration of the loops inside would have made.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "lower/loop_builder.hpp"

namespace hlsc {
namespace {

/// No less than `extent` for any value of `variables`. `overall` is the extent that holds all iterations' regions.
Expr bound_without(Expr extent, std::span<const Expr> variables, Expr overall) {
    if (extent->op == Op::Const) return extent;
    Expr bound = min(overall, largest_value_of(extent));
    // The other side is the 1 of a region that is not needed.
    if (extent->base->op == Op::Select && is_constant(extent->base[2] + constant_of(extent), 1))
        extent = extent->base[1] + constant_of(extent);
    for (const Expr part : split_minima(extent))
        if (!depends_on_any(part, variables)) bound = min(bound, part);
    return max(bound, 1);
}

class Hoister {
public:
    Hoister(const LoopBuilder& builder, FuncId func, const Box& box) : builder_(builder), func_(func), box_(box) {}

    /// The statements to put in front of `stmt`.
    Block take_from(Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        // Threads that the compiler spread a loop over need their own, as do the lanes inside a `store_at`.
        if (stmt.as<Kernel>() != nullptr || is_thread_loop(stmt) || (loop != nullptr && loop->kind == LoopKind::Vector))
            return {};
        if (loop != nullptr) variables_.push_back(loop->variable);
        Block taken;
        for (Block* inner : blocks_in(stmt))
            for (Stmt& child : *inner)
                append(taken, child.as<Allocate>() != nullptr ? take(*child.as<Allocate>()) : take_from(child));
        if (loop != nullptr) variables_.pop_back();
        return taken;
    }

private:
    Block take(Allocate allocate) const {
        const Buffer& buffer = builder_.lowered.buffers[allocate.buffer];
        if (buffer.func != func_) return {};
        const std::vector<Expr> overall = builder_.all_layouts.at(buffer.first).extents_for(box_);
        for (size_t d = 0; d < overall.size(); ++d)
            allocate.extents[d] = bound_without(allocate.extents[d], variables_, overall[d]);
        return block_of({std::move(allocate)});
    }

    const LoopBuilder& builder_;
    FuncId func_;
    const Box& box_;
    std::vector<Expr> variables_;
};

} // namespace

void hoist_allocations(const LoopBuilder& builder, FuncId func, const Box& box, Block& block) {
    replace_each(block, [&](Stmt stmt) {
        Block hoisted = Hoister(builder, func, box).take_from(stmt);
        std::set<BufferId> buffers;
        for (const Stmt& allocate : hoisted) buffers.insert(allocate.as<Allocate>()->buffer);
        for (Block* inner : blocks_in(stmt)) drop_allocations(*inner, buffers);
        hoisted.push_back(std::move(stmt));
        return hoisted;
    });
}

} // namespace hlsc
