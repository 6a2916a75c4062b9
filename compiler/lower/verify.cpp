#include "ir/verify.hpp"

#include "lower/passes.hpp"

#include <map>

namespace hlsc {
namespace {

class Verifier {
public:
    explicit Verifier(const Lowered& lowered) : lowered_(lowered) {
        for (const Parameter& parameter : lowered.pipeline.parameters) {
            if (parameter.value) variables_.insert(parameter.value);
            for (const Dimension& dimension : parameter.dimensions)
                variables_.insert({dimension.min, dimension.extent, dimension.stride});
        }
        for (BufferId id = 0; id < lowered.buffers.size(); ++id) {
            if (lowered.buffers[id].parameter != nullptr) ranks_[id] = lowered.buffers[id].strides.size();
            if (lowered.buffers[id].phase) variables_.insert(lowered.buffers[id].phase);
        }
    }

    void check(const Block& block) {
        for (const Stmt& stmt : block) {
            ensure(stmt.as<Tile>() == nullptr, "every tile has been made");
            check_expressions(expressions_in(stmt));
            std::vector<Expr> bound;
            if (const auto* loop = stmt.as<For>()) bound = {loop->variable};
            if (const auto* kernel = stmt.as<Kernel>()) (bound = kernel->block).push_back(kernel->thread);
            if (const auto* textured = stmt.as<Textured>())
                for (const Texture& texture : textured->textures) bound.push_back(texture.handle);
            if (const auto* allocate = stmt.as<Allocate>()) ranks_[allocate->buffer] = allocate->extents.size();
            if (const auto* free = stmt.as<Free>()) ensure(ranks_.erase(free->buffer) == 1, "a buffer is freed once");
            if (const auto* store = stmt.as<Store>())
                for (size_t i = 0; i < store->buffers.size(); ++i)
                    check_access(store->buffers[i], store->values[i]->type, store->coordinates.size());
            if (const auto* shuffle = stmt.as<Shuffle>()) check_access(shuffle->buffer, shuffle->value->type, 0);
            variables_.insert(bound.begin(), bound.end());
            const size_t checked_outside = checked_order_.size();
            for (const Block* inner : blocks_in(stmt)) check(*inner);
            for (; checked_order_.size() > checked_outside; checked_order_.pop_back())
                checked_.erase(checked_order_.back());
            for (const Expr variable : bound) variables_.erase(variable);
        }
    }

private:
    void check_access(BufferId buffer, Type type, size_t rank) {
        ensure(ranks_.contains(buffer), "a buffer is allocated where it is used");
        const Buffer& accessed = lowered_.buffers[buffer];
        const bool is_word = accessed.parameter != nullptr && type.is_unsigned() && type.bits > accessed.type.bits;
        ensure(ranks_[buffer] == rank && (accessed.type == type || is_word), "an access fits its buffer");
    }

    void check_expressions(std::span<const Expr> roots) {
        std::vector<Expr> reached;
        visit(roots, [&](Expr e) {
            if (checked_.contains(e)) return false;
            if (!e->reads) reached.push_back(e);
            verify_node(e);
            ensure(e->op != Op::Call, "every call has become a load");
            if (e->op == Op::Load) check_access(static_cast<BufferId>(e->payload), e->type, e->args.size());
            if (e->op == Op::Var) ensure(variables_.contains(e), "a variable is bound where it is used");
            if (e->op == Op::Fold) {
                const Fold fold = Fold::of(e);
                variables_.insert(fold.variable);
                variables_.insert(fold.accumulators.begin(), fold.accumulators.end());
            }
            return true;
        });
        checked_.insert(reached.begin(), reached.end());
        checked_order_.insert(checked_order_.end(), reached.begin(), reached.end());
    }

    const Lowered& lowered_;
    ExprSet variables_;
    ExprSet checked_; ///< in the scopes that are open
    std::vector<Expr> checked_order_;
    std::map<BufferId, size_t> ranks_;
};

} // namespace

void verify(const Lowered& lowered) { Verifier(lowered).check(lowered.body); }

} // namespace hlsc
