// What one definition of a stored func costs, as funcs are inlined into it.
//
// A cost is in cycles of one core on the CPU, and in a thread's instructions on the GPU.
#pragma once

#include "autoschedule/problem.hpp"

namespace hlsc::autoschedule {

/// The side of the squares in which a sweep reads by columns.
constexpr int64_t turned_side = 16;
/// How much of a product's first loop a GPU block holds in shared memory at a time.
constexpr int64_t steps_in_block = 16;

struct SweepLoop {
    std::string name;
    int64_t usual;
    size_t dimension = 0;    ///< of the func, unless it is an `over` loop
    Expr variable;           ///< an index that stands for it in the sweep's reads
    bool has_phases = false; ///< something tests its parity, which is a constant once pairs are unrolled
};

/// An update that multiplies a row by a column, as in a matrix product or a layer of a network.
struct Product {
    Expr row, column;
    size_t across;              ///< the pure loop that the row does not depend on
    std::optional<FuncId> rows; ///< the func that the rows come from, if they can be packed
    size_t along = 0;           ///< and its dimension that they lie along
};

/// By a Call in the sweep's own variables: how often it runs for one point.
using Reads = std::map<Expr, double, ByCreation>;

/// What evaluating a func at some points adds to a sweep.
struct Expansion {
    double arithmetic = 0;
    Reads reads;
    std::vector<Expr> parities;
    bool has_loop = false;
};

class Sweep {
public:
    Sweep(const Problem& problem, FuncId id, size_t definition);

    FuncRef subject;
    std::vector<SweepLoop> pure, over; ///< innermost first. Lanes or threads go along the first pure one.
    std::optional<SweepLoop> channels; ///< is unrolled innermost, and is not among `pure`
    std::optional<Product> product;
    /// Funcs whose rows it reduces, a row to a lane. It reads them from turned copies, by the dimension that lanes
    /// follow.
    std::map<FuncId, size_t> reduced_rows;
    std::map<FuncId, double> loads;  ///< for each point, those that differ between lanes
    std::map<FuncId, size_t> tables; ///< the dimension to store innermost, so that each block looks up in one vector
    std::set<FuncId> read_by_columns;
    int64_t period = 1; ///< of the blocks that its reads go by, along the first pure loop
    bool is_scalar = false;
    bool has_loop = false; ///< around the arithmetic of each point
    bool gathers = false;
    std::optional<size_t> turned; ///< the pure loop that goes along the rows of something that it reads by columns
    double cost = 0;              ///< of a point with all its channels and steps, less the reads that are undecided

    /// How many points it has in a usual call.
    double points() const;
    double steps() const;
    /// Whether it has many steps, and too few points to share out in their place.
    bool is_narrow() const;
    std::vector<FuncId> undecided() const;
    /// The distinct points of a func that one of ours reads.
    Reads sites_of(FuncId func) const;

    Expansion expand(FuncId func) const;
    double cost_of(const Expansion& expansion) const { return expansion.arithmetic + cost_of(expansion.reads); }
    double cost_of_loading(FuncId func) const { return cost_of(reads_.at(func)); }
    /// With everything that is undecided loaded.
    double whole_cost() const;

    void inline_func(FuncId func, const Expansion& expansion);
    void load_func(FuncId func);

private:
    enum class Pattern : uint8_t { Uniform, Dense, Strided, Turned, Reduced, Table, Gathered };

    void add_definition(FuncId func, const Definition& definition, ExprMap bindings, double times,
                        Expansion& expansion) const;
    void absorb(const Expansion& expansion);
    double cost_of(const Reads& reads) const;
    double cost_of_edges(Expr call) const;
    double per_operation(Type type) const;
    Pattern pattern_of(Expr call, int64_t block) const;
    bool reduces_rows_of(Expr call, size_t moving) const;
    std::optional<size_t> table_dimension(Expr call, int64_t block) const;
    int64_t period_in(const Reads& reads) const;
    double stride_of(Expr call) const;
    size_t row_dimension(FuncId func) const;
    std::optional<size_t> loop_along_rows(Expr call) const;

    const Problem* problem_;
    std::map<FuncId, Reads> reads_;
};

/// An index that stands for an `over` loop in a sweep's reads.
Expr step_of(const OverLoop& loop);
/// `value` as an index or an `i32`, whichever `variable` is.
Expr like(Expr variable, Expr value);

/// Whether each update loops over all the func's variables, so that every point is a reduction of its own.
bool is_pointwise(const Func& func);
bool has_product(std::span<const Sweep> sweeps);

} // namespace hlsc::autoschedule
