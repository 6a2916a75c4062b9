// Random values, conditions, coordinates and ranges.
#pragma once

#include "sketch.hpp"

#include <bitset>
#include <span>

namespace hlsc::fuzz {

/// What one algorithm leans toward. Plain stencils reach optimizations that a mix of everything would switch off.
struct Style {
    Type type;                ///< of most funcs
    size_t rank = 2;          ///< of most funcs, and of the input `a`
    int64_t oddness = 0;      ///< the percentage of coordinates that are more than a variable and an offset
    bool is_local = false;    ///< no func is read far from the point being computed, so origins may be large
    bool uses_ranges = false; ///< of `a`, which is then read only through a boundary
    int enlargements = 3;     ///< how many more coordinates may multiply a region's size
    size_t stencil_rank = 3;  ///< only this many leading coordinates have offsets
    bool calls_externs = false;
    bool samples = false;
    bool has_products = false; ///< reductions run along whole rows and columns, as in a matrix product
};

struct Range {
    Text text;
    std::optional<int64_t> extent;
    double usual_extent = 1;
};

/// Writes the expressions of one definition, and notes there what they read.
class ExpressionWriter {
public:
    /// They may call `funcs`. `variables` has the one that stands for each dimension.
    ExpressionWriter(std::span<const FuncSketch> funcs, std::vector<std::string> variables, Style& style,
                     DefinitionSketch& definition, Random& random)
        : funcs_(funcs), variables_(std::move(variables)), style_(style), definition_(definition), random_(random) {}

    /// A variable that coordinates add to those of the dimensions.
    void add_offset(std::string name) { offsets_.push_back(std::move(name)); }

    /// A variable that takes the place of one coordinate in each call.
    void contract_over(std::string name) { contracted_ = std::move(name); }

    /// Reads the latest func and its siblings at least once, so that most funcs are used.
    Text body(Type type);
    /// The same, as a float that is a whole number from -1 to 2, or else just -1 or 1.
    Text small_whole(Type type, bool is_sign);
    Text value(Type type, int depth);
    Text condition(int depth);
    Text coordinate(size_t dimension, int depth);
    /// A small coordinate that depends on data.
    Text lookup(int depth);
    /// Joins two values without losing much of either.
    Text mix(Type type, Text first, Text second);
    Range range(size_t dimension, bool is_window);
    /// One that holds several tiles.
    Range long_range();

private:
    size_t pick_func();
    std::string variable();
    Text read(size_t func, Type type, int depth);
    Text sample(size_t func, Type type, int depth);
    Text number(Type type);
    Text operation(Type type, int depth);
    Text extern_call(Type type, Text argument);
    Text reduction(Type type, int depth);
    Text odd_coordinate(const std::string& variable, size_t dimension, int depth);
    Text tangle(const std::string& variable, int depth);
    Text enlarging_coordinate(const std::string& variable);

    std::span<const FuncSketch> funcs_;
    std::vector<std::string> variables_;
    std::vector<std::string> offsets_;
    std::string contracted_;
    Style& style_;
    DefinitionSketch& definition_;
    Random& random_;
    double spread_ = 1;  ///< the points that the call being written may reach
    std::bitset<3> far_; ///< the dimensions in which that call may be far from the point being computed
    std::map<size_t, std::bitset<3>> far_in_earlier_calls_; ///< by callee
    bool is_in_reduction_ = false;
    bool is_approx_ = false;
};

Text typed(Type type, std::vector<Text> parts);

} // namespace hlsc::fuzz
