#include "ir/traverse.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <utility>

namespace hlsc {
namespace {

/// A set with no allocation for each member, since walks take a fifth of the compiler's time.
class Visited {
public:
    explicit Visited(std::pmr::memory_resource* memory) : slots_(64, 0, memory) {}

    /// False if it was there already.
    bool insert(uint32_t id) {
        size_t i = (id * uint64_t{0x9e3779b97f4a7c15}) >> 32;
        for (; slots_[i &= slots_.size() - 1] != 0; ++i)
            if (slots_[i] == id) return false;
        slots_[i] = id;
        if (2 * ++count_ > slots_.size()) grow();
        return true;
    }

private:
    void grow() {
        count_ = 0;
        for (const uint32_t id : std::exchange(slots_, Slots(4 * slots_.size(), 0, slots_.get_allocator())))
            if (id != 0) insert(id);
    }

    using Slots = std::pmr::vector<uint32_t>;
    Slots slots_;
    size_t count_ = 0;
};

} // namespace

void visit(std::span<const Expr> roots, const std::function<bool(Expr)>& enter) {
    std::array<std::byte, 4096> room;
    std::pmr::monotonic_buffer_resource scratch(room.data(), room.size());
    Visited seen(&scratch);
    std::pmr::vector<Expr> pending(roots.rbegin(), roots.rend(), &scratch);
    while (!pending.empty()) {
        const Expr e = pending.back();
        pending.pop_back();
        if (e && seen.insert(e->id) && enter(e)) pending.insert(pending.end(), e->args.rbegin(), e->args.rend());
    }
}

bool depends_on(Expr e, Expr variable) { return depends_on_any(e, std::span(&variable, 1)); }

bool depends_on_any(Expr e, std::span<const Expr> variables) {
    uint64_t hashes = 0;
    uint32_t oldest = UINT32_MAX;
    for (const Expr variable : variables) {
        hashes |= variable->variable_hashes;
        oldest = std::min(oldest, variable->id);
    }
    const auto may_depend = [&](Expr node) { return (node->variable_hashes & hashes) != 0 && node->id >= oldest; };
    if (!may_depend(e)) return false;
    bool found = false;
    visit(e, [&](Expr node) {
        found = found || (node->op == Op::Var && std::ranges::find(variables, node) != variables.end());
        return !found && may_depend(node);
    });
    return found;
}

std::vector<Expr> common_to_both_sides(Expr choice) {
    const auto evaluates_operands = [](Expr e) { return e->op != Op::Choose && e->op != Op::Fold; };
    ExprSet in_first;
    visit(choice[1], [&](Expr e) { return in_first.insert(e).second && evaluates_operands(e); });
    std::vector<Expr> common;
    visit(choice[2], [&](Expr e) {
        if (!in_first.contains(e) || e->op == Op::Fold) return evaluates_operands(e);
        common.push_back(e);
        return false;
    });
    return common;
}

std::vector<Expr> accesses_in(std::span<const Expr> roots) {
    std::vector<Expr> accesses;
    visit(roots, [&](Expr e) {
        if (e->op == Op::Call || e->op == Op::Load) accesses.push_back(e);
        return e->reads;
    });
    return accesses;
}

} // namespace hlsc
