// Rebuilding expressions from changed parts, which is where they are simplified.
#pragma once

#include "ir/traverse.hpp"

namespace hlsc {

/// `op` applied to operands of any type, simplified. It keeps every bit of the result.
Expr build(Op op, Type type, std::initializer_list<Expr> operands);
/// The same for `e`'s operation on other operands.
Expr rebuild(Expr e, std::span<const Expr> operands);

/// Rewrites each distinct node once.
class Rewriter {
public:
    /// Gives what a node becomes, or null to have it rebuilt from its rewritten operands.
    using Rule = std::function<Expr(Expr, Rewriter&)>;

    explicit Rewriter(Rule rule) : rule_(std::move(rule)) {}
    /// Replaces variables, and leaves alone whatever has none of them.
    explicit Rewriter(ExprMap replacements);

    /// Null stays null.
    Expr operator()(Expr e);
    std::vector<Expr> operator()(std::span<const Expr> items);
    Expr with_rewritten_operands(Expr e);
    /// Settles what `e` becomes, before anything that contains it is rewritten.
    void bind(Expr e, Expr replacement) { rewritten_[e] = replacement; }

private:
    Rule rule_;
    ExprMap rewritten_;
    uint64_t hashes_ = 0; ///< of the replaced variables, where there is no rule
    uint32_t oldest_ = UINT32_MAX;
};

Expr substitute(Expr e, Expr variable, Expr value);

} // namespace hlsc
