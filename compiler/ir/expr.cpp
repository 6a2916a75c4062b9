#include "ir/expr.hpp"

#include "ir/constant.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <bit>
#include <memory_resource>
#include <unordered_map>
#include <utility>

namespace hlsc {
namespace {

uint32_t structural_hash(const Node& node) {
    uint64_t hash = static_cast<uint64_t>(node.op) << 16 | static_cast<uint64_t>(node.type.kind) << 8 | node.type.bits;
    const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15U; };
    mix(static_cast<uint64_t>(node.payload));
    for (const Expr arg : node.args) mix(arg->id);
    for (const int64_t coefficient : node.coefficients) mix(static_cast<uint64_t>(coefficient));
    return static_cast<uint32_t>(hash >> 32);
}

bool are_alike(const Node& a, const Node& b) {
    return a.op == b.op && a.type == b.type && a.approx == b.approx && a.payload == b.payload &&
           std::ranges::equal(a.args, b.args) && std::ranges::equal(a.coefficients, b.coefficients);
}

/// Open addressing, with the hashes beside the ids. Chasing a standard set's links took a third of lowering's time.
class NodeTable {
public:
    const Node* find(const Node& key, uint32_t hash) const {
        for (size_t i = hash;; ++i) {
            const auto [seen, id] = slots_[i & (slots_.size() - 1)];
            if (id == 0) return nullptr;
            if (seen == hash && are_alike(*nodes_[id - 1], key)) return nodes_[id - 1];
        }
    }

    /// Its id must be `size() + 1`.
    void add(const Node* node, uint32_t hash) {
        nodes_.push_back(node);
        if (2 * nodes_.size() > slots_.size())
            for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size())))
                if (slot.id != 0) place(slot);
        place({hash, node->id});
    }

    size_t size() const { return nodes_.size(); }

    std::span<const Node* const> since(size_t size) const { return std::span(nodes_).subspan(size); }

    void truncate(size_t size) {
        nodes_.resize(size);
        for (const Slot slot : std::exchange(slots_, std::vector<Slot>(slots_.size())))
            if (slot.id != 0 && slot.id <= size) place(slot);
    }

private:
    struct Slot {
        uint32_t hash, id;
    };

    void place(Slot slot) {
        size_t i = slot.hash;
        while (slots_[i & (slots_.size() - 1)].id != 0) ++i;
        slots_[i & (slots_.size() - 1)] = slot;
    }

    std::vector<const Node*> nodes_;
    std::vector<Slot> slots_ = std::vector<Slot>(1024);
};

// A Fold's payload holds the two flags of its range.
constexpr int64_t inclusive_flag = 1;
constexpr int64_t reversed_flag = 2;
constexpr size_t fold_header = 3;

} // namespace

struct Graph::Storage {
    std::pmr::monotonic_buffer_resource arena;
    NodeTable nodes;
    std::vector<std::string> names;
    std::unordered_map<std::string, int64_t> functions; ///< where each extern is in `names`

    template <class T>
    std::span<const T> keep(std::span<const T> items) {
        if (items.empty()) return {};
        T* copy = std::pmr::polymorphic_allocator<T>(&arena).allocate(items.size());
        std::uninitialized_copy(items.begin(), items.end(), copy);
        return {copy, items.size()};
    }

    Expr intern(const Node& key) {
        const uint32_t hash = structural_hash(key);
        if (const Node* found = nodes.find(key, hash)) return Expr(found);
        Node* node = std::pmr::polymorphic_allocator<>(&arena).new_object<Node>(key);
        node->args = keep(key.args);
        node->coefficients = keep(key.coefficients);
        node->id = static_cast<uint32_t>(nodes.size()) + 1;
        node->reads = key.op == Op::Call || key.op == Op::Load || key.op == Op::Fetch || key.op == Op::Trace ||
                      key.op == Op::Extern || key.op == Op::Fold;
        if (key.op == Op::Var) node->variable_hashes = uint64_t{1} << (key.payload % 64);
        for (const Expr arg : key.args) {
            node->reads |= arg->reads;
            node->variable_hashes |= arg->variable_hashes;
            node->depth = std::max(node->depth, arg->depth + 1);
        }
        if (!node->base) node->base = Expr(node);
        const Limits ideal = key.type.is_float() ? Limits{} : ideal_limits(*node);
        node->limits = fits(ideal, key.type) ? ideal : Limits::of(key.type);
        nodes.add(node, hash);
        return Expr(node);
    }
};

Graph::Graph() : storage_(std::make_unique<Storage>()) {}
Graph::~Graph() = default;

Expr Graph::make(Op op, Type type, std::span<const Expr> args, int64_t payload, bool approx) {
    return storage_->intern(
        {.op = op, .type = type, .approx = approx, .payload = payload, .args = args, .graph = this});
}

Expr Graph::sum(std::span<const Expr> terms, std::span<const int64_t> coefficients, int64_t constant) {
    if (terms.empty()) return index(constant);
    Node key{.op = Op::Sum, .type = types::index, .args = terms, .coefficients = coefficients, .graph = this};
    const Expr base = terms.size() == 1 && coefficients[0] == 1 ? terms[0] : storage_->intern(key);
    if (constant == 0) return base;
    key.payload = constant;
    key.base = base;
    return storage_->intern(key);
}

Expr Graph::integer(Type type, int64_t value) {
    const int spare = 64 - type.bits;
    const uint64_t top = static_cast<uint64_t>(value) << spare;
    const int64_t wrapped =
        type.is_signed_integer() ? static_cast<int64_t>(top) >> spare : static_cast<int64_t>(top >> spare);
    return make(Op::Const, type, {}, wrapped);
}

Expr Graph::real(Type type, double value) {
    return make(Op::Const, type, {}, std::bit_cast<int64_t>(round_to(type, value)));
}

Expr Graph::variable(std::string name, Type type, Limits limits) {
    storage_->names.push_back(std::move(name));
    const Expr variable = make(Op::Var, type, {}, static_cast<int64_t>(storage_->names.size()) - 1);
    assume(variable, limits);
    return variable;
}

Expr Graph::extern_call(const std::string& function, Type result, std::span<const Expr> arguments) {
    const auto [known, is_new] = storage_->functions.try_emplace(function, std::ssize(storage_->names));
    if (is_new) storage_->names.push_back(function);
    return make(Op::Extern, result, arguments, known->second);
}

const std::string& Graph::name(Expr e) const { return storage_->names[static_cast<size_t>(e->payload)]; }

void Graph::assume(Expr e, Limits limits) { const_cast<Node*>(e.node())->limits = intersection(e->limits, limits); }

size_t Graph::size() const { return storage_->nodes.size(); }

void Graph::forget_since(size_t size) {
    // A variable's number is in its hash, so the next one must get the first that is freed.
    const std::span<const Node* const> forgotten = storage_->nodes.since(size);
    if (const auto first = std::ranges::find(forgotten, Op::Var, &Node::op); first != forgotten.end()) {
        const int64_t kept = (*first)->payload;
        storage_->names.resize(static_cast<size_t>(kept));
        std::erase_if(storage_->functions, [&](const auto& function) { return function.second >= kept; });
    }
    storage_->nodes.truncate(size);
}

std::optional<int64_t> as_integer(Expr e) {
    if (e->op != Op::Const || e->type.is_float()) return std::nullopt;
    return e->payload;
}

std::optional<double> as_real(Expr e) {
    if (e->op != Op::Const || !e->type.is_float()) return std::nullopt;
    return std::bit_cast<double>(e->payload);
}

Fold Fold::of(Expr node) {
    const size_t count = (node->args.size() - fold_header) / 3;
    const auto part = [&](size_t number) {
        const auto items = node->args.subspan(fold_header + number * count, count);
        return std::vector<Expr>(items.begin(), items.end());
    };
    const Range range{node[1], node[2], (node->payload & inclusive_flag) != 0, (node->payload & reversed_flag) != 0};
    return {node[0], range, part(0), part(1), part(2)};
}

Expr Fold::node() const {
    std::vector<Expr> args{variable, range.min, range.end};
    for (const auto* part : {&accumulators, &initial, &step}) args.insert(args.end(), part->begin(), part->end());
    const int64_t flags = (range.inclusive ? inclusive_flag : 0) | (range.reversed ? reversed_flag : 0);
    return variable->graph->make(Op::Fold, types::boolean, args, flags);
}

Expr Fold::result(size_t accumulator) const {
    return variable->graph->make(Op::Result, accumulators[accumulator]->type, {node()},
                                 static_cast<int64_t>(accumulator));
}

} // namespace hlsc
