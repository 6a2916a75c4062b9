#pragma once

#include "lower/lowered.hpp"
#include "tools/compile.hpp"

#include <doctest/doctest.h>
#include <map>
#include <random>

namespace hlsc {

/// The same numbers with every standard library, which the standard distributions do not promise.
class Dice {
public:
    int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }
    template <class Items>
    auto one_of(const Items& items) {
        return items[between(0, static_cast<int64_t>(std::size(items)) - 1)];
    }

private:
    std::mt19937_64 engine_{1};
};

/// Evaluates expressions that read no data, without the simplifier.
class Valuation {
public:
    void set(Expr variable, Expr constant);
    void set(Expr variable, int64_t value) { set(variable, variable->graph->integer(variable->type, value)); }
    Expr constant(Expr e);
    /// Of an integer or a bool.
    int64_t operator()(Expr e) { return constant(e)->payload; }

private:
    Expr compute(Expr e);

    ExprMap variables_, known_;
};

/// Both ends included.
struct Extent {
    int64_t min, max;
    bool operator==(const Extent&) const = default;
};
using Extents = std::vector<Extent>;

/// A call, by the parameters' names.
struct Call {
    std::map<std::string, Extents> buffers;
    std::map<std::string, double> scalars;
};

/// What the lowered statements do in one call, by the buffers' names.
struct Effects {
    std::map<std::string, int64_t> stores, allocations, prefetches;
    std::map<std::string, std::vector<int64_t>> extents; ///< of each buffer's last allocation
    size_t most_live_buffers = 0;
    std::vector<std::vector<int64_t>> grids; ///< of the launches, whose kernels are not run
};

/// A file with one algorithm, which must compile.
class Compiled {
public:
    explicit Compiled(const std::string& text, const Target& target = {});

    const Algorithm& algorithm() const { return compilation_->algorithms[0]; }
    const Sources& sources() const { return compilation_->sources; }
    /// The region that the algorithm needs of a func or input, as `0..=7, 1..=2`, or `nothing`.
    std::string region(const std::string& func, const Call& call) const;
    /// The kind of the first entry check that the call fails.
    std::optional<EntryCheck::Kind> refusal(const Call& call) const;
    Effects effects(const Call& call) const;

private:
    Valuation bind(const Call& call) const;

    std::unique_ptr<Compilation> compilation_;
};

inline const Target cuda{.device = Device::Cuda};

/// Errors are left in the result.
std::unique_ptr<Compilation> compile(const std::string& text, const ElaborateOptions& options);
std::string show(Expr e);

} // namespace hlsc
