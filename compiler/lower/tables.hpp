// Float arithmetic that depends on one of a definition's loops alone, such as a filter's weights for one column, is
// done once for each step of that loop, before everything else. The definition then reads the results from tables.
#pragma once

#include "lower/inline.hpp"
#include "lower/lowered.hpp"

namespace hlsc {

class Tables {
public:
    using Loads = std::map<Expr, Expr, ByCreation>;

    explicit Tables(Lowered& lowered) : lowered_(lowered) {}

    /// What to replace in a definition's expressions, and the load for each.
    const Loads& loads_for(FuncId func, size_t definition, const StoredFunc& stored, const Schedule& schedule,
                           bool on_device);

    /// Allocates and fills all that were asked for.
    Block take_statements() { return std::move(statements_); }

private:
    void add(const std::string& name, Expr variable, const Box& range, std::span<const Expr> entries, bool on_device,
             const Span& span, Loads& loads);

    Lowered& lowered_;
    std::map<std::tuple<FuncId, size_t, bool>, Loads> loads_;
    Block statements_;
};

} // namespace hlsc
