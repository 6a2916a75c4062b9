// Expressions: immutable, typed, and hash-consed in a Graph, so that equal expressions are the same node.
#pragma once

#include "ir/type.hpp"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hlsc {

/// Operands have the node's type unless noted, and each operation means what the language says it does.
// clang-format off
enum class Op : uint8_t {
    Const,       ///< payload: an integer's value (the bits, for u64), 0 or 1, or a float's value as a double's bits
    Var,         ///< a scalar, a buffer's bound, a func's or loop's variable, or an accumulator
    Cast,        ///< (any type)
    Reinterpret, ///< (a type of the same width). With payload 1, the result is unused if the operand is a NaN.
    Seldom,      ///< its operand, which as the first value of a Select or Choose is worth a branch to skip
    Neg, Abs,
    Not,         ///< logical on bool, bitwise on integers, like And, Or and Xor
    Popcount, Clz,
    Sqrt, Floor, Ceil, Round, Trunc,
    Add, Sub, Mul, Div, Mod,
    Min, Max,    ///< two operands; in the index type, two or more
    And, Or, Xor,
    Shl, Shr,    ///< (value, a count of any integer type)
    Eq, Ne, Lt, Le, ///< two operands of one type, giving bool
    Fma,         ///< (a, b, c): a * b + c, rounded once
    Select,      ///< (condition, a, b): both values are read
    Choose,      ///< (condition, a, b): `?:`, where only the chosen value is read
    Pick,        ///< (an integer of any type, elements...): the index is clamped, and all elements are read
    Call,        ///< (coordinates...): an element of a func or input. See Callee. Coordinates are i32.
    Extern,      ///< (arguments of any types...): a call of the pure C function that Graph::name gives
    Fold,        ///< a serial loop that carries accumulators. See Fold. Only Result may use it.
    Result,      ///< (fold): the final value of accumulator number `payload`
    Sum,         ///< index type only, in place of Add, Sub and Neg: payload + coefficients[i] * args[i]
    Load,        ///< (coordinates...): an element of lowered buffer number `payload`, or a wider word that starts at it
    Fetch,       ///< (a u64 handle, f32 x, f32 y): a texel, or with payload 1 the texture units' blend of four
    Trace,       ///< (value, coordinates...): the value, once the access is reported. See TracedAccess.
};
// clang-format on

/// What is known of an integer's value at compile time. The limits of int64_t stand for "no limit".
struct Limits {
    int64_t min = INT64_MIN;
    int64_t max = INT64_MAX;
    bool within(Limits outer) const { return min >= outer.min && max <= outer.max; }
    /// Everything that `type` holds. The 64-bit types and the floats have no limits.
    static Limits of(Type type);
};

struct Node;
class Graph;

/// A handle to a node, or null. Handles compare by identity, and order by creation.
class Expr {
public:
    Expr() = default;
    explicit Expr(const Node* node) : node_(node) {}
    const Node* operator->() const { return node_; }
    const Node* node() const { return node_; }
    explicit operator bool() const { return node_ != nullptr; }
    bool operator==(const Expr&) const = default;
    Expr operator[](size_t operand) const;

private:
    const Node* node_ = nullptr;
};

struct Node {
    Op op;
    Type type;
    bool approx; ///< the float operation may be rounded differently
    bool reads;  ///< there is a Call, Load, Extern or Fold in it: its value is data, and never known on entry
    uint32_t id; ///< creation number: operands come before their users
    uint32_t depth;
    int64_t payload;
    std::span<const Expr> args;
    std::span<const int64_t> coefficients; ///< of a Sum
    uint64_t variable_hashes;              ///< one bit for each Var in it, so that most searches for a Var stop at once
    Limits limits;
    Expr base; ///< a Sum without its constant; otherwise the node itself
    Graph* graph;
};

inline Expr Expr::operator[](size_t operand) const { return node_->args[operand]; }

struct ByCreation {
    bool operator()(Expr a, Expr b) const { return a->id < b->id; }
};

/// Owns expressions. Its constructors build exactly what they are given: arith/ has the ones that simplify.
class Graph {
public:
    Graph();
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    Expr make(Op op, Type type, std::span<const Expr> args, int64_t payload = 0, bool approx = false);
    Expr make(Op op, Type type, std::initializer_list<Expr> args, int64_t payload = 0, bool approx = false) {
        return make(op, type, std::span(args.begin(), args.size()), payload, approx);
    }
    Expr sum(std::span<const Expr> terms, std::span<const int64_t> coefficients, int64_t constant);

    /// Wraps `value` into an integer type.
    Expr integer(Type type, int64_t value);
    /// Rounds `value` to a float type.
    Expr real(Type type, double value);
    Expr boolean(bool value) { return integer(types::boolean, value ? 1 : 0); }
    Expr index(int64_t value) { return integer(types::index, value); }

    /// A new variable, distinct from every other. Its name is only for printing.
    Expr variable(std::string name, Type type, Limits limits = {});
    Expr extern_call(const std::string& function, Type result, std::span<const Expr> arguments);
    /// Of a Var, or of the function that an Extern calls.
    const std::string& name(Expr e) const;

    /// Narrows a node's limits for good. Only nodes made afterwards benefit.
    void assume(Expr e, Limits limits);
    size_t size() const;
    /// Undoes the making of later nodes, whose order would show in canonical forms. They can then only be read.
    void forget_since(size_t size);

private:
    struct Storage;
    std::unique_ptr<Storage> storage_;
};

/// The value of an integer or bool constant.
std::optional<int64_t> as_integer(Expr e);
std::optional<double> as_real(Expr e);
inline bool is_constant(Expr e, int64_t value) { return as_integer(e) == value; }

using FuncId = uint32_t;

/// The payload of a Call: one element of a func's value, which may be a tuple.
struct Callee {
    FuncId func;
    uint32_t element = 0;
    int64_t payload() const { return int64_t{element} << 32 | func; }
    static Callee of(Expr call) {
        return {static_cast<FuncId>(call->payload), static_cast<uint32_t>(call->payload >> 32)};
    }
};

/// The payload of a Trace.
struct TracedAccess {
    Callee callee;
    bool is_store;
    int64_t payload() const { return Callee{callee.func, 2 * callee.element + (is_store ? 1 : 0)}.payload(); }
    static TracedAccess of(Expr trace) {
        const auto [func, doubled] = Callee::of(trace);
        return {{func, doubled / 2}, doubled % 2 == 1};
    }
};

/// `min..end` or `min..=end`, kept as written because `end - 1` could wrap. Both are i32.
struct Range {
    Expr min;
    Expr end;
    bool inclusive = false;
    bool reversed = false;
};

/// The parts of a Fold node: a reduction that runs in place. The accumulators start at `initial`, and for each
/// value of `variable` all become their `step` at once. Several `over` loops nest, and `where` is a Choose.
struct Fold {
    Expr variable;
    Range range;
    std::vector<Expr> accumulators; ///< Vars that `step` uses
    std::vector<Expr> initial;
    std::vector<Expr> step;

    static Fold of(Expr node);
    Expr node() const;
    Expr result(size_t accumulator) const;
};

} // namespace hlsc

template <>
struct std::hash<hlsc::Expr> {
    size_t operator()(hlsc::Expr e) const noexcept { return e ? e->id : 0; }
};
