// For a pass that asks of every node whether it depends on the same variables.
#pragma once

#include "ir/traverse.hpp"

namespace hlsc {

/// `depends_on_any`, with each answer remembered.
class Dependents {
public:
    explicit Dependents(std::span<const Expr> variables = {});

    bool operator()(Expr e);

private:
    uint64_t hashes_ = 0;
    uint32_t oldest_ = UINT32_MAX;
    std::unordered_map<Expr, bool> known_;
};

} // namespace hlsc
