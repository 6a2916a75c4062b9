// A random algorithm, with what the schedule writer must know of it.
#pragma once

#include "text.hpp"
#include "tools/random.hpp"

#include <map>

namespace hlsc::fuzz {

/// What a schedule may do with a loop.
enum class Freedom : uint8_t {
    Independent, ///< its iterations may run at once
    AnyOrder,    ///< one at a time
    InOrder,
};

/// How the steps of an update may be regrouped.
enum class Algebra : uint8_t { None, Associates, Commutes };

inline const std::string dimension_names[] = {"x", "y", "z"};

struct LoopSketch {
    std::string name;
    Freedom freedom = Freedom::Independent;
    std::optional<int64_t> extent; ///< the largest, if that is a constant
    bool is_over = false;
};

struct DefinitionSketch {
    std::vector<LoopSketch> loops; ///< innermost first
    /// For each func that it calls, roughly how many points of that func one point of this one needs.
    std::map<size_t, double> reads;
    double steps = 1; ///< roughly how many times it runs for one point
    Algebra algebra = Algebra::None;
    bool calls_extern = false;
    bool is_near_miss = false;    ///< its steps only just miss each other, or only just meet
    bool hides_collision = false; ///< its loops claim more freedom than they may have
};

struct FuncSketch {
    std::string name;
    size_t rank = 0;
    std::vector<Type> types;                   ///< more than one for a tuple
    std::vector<DefinitionSketch> definitions; ///< none for an input
    bool is_output = false;
    bool is_sibling = false; ///< of the func before it: neither calls the other, and the next func calls both

    bool is_input() const { return definitions.empty(); }
    std::vector<std::string> dimensions() const {
        if (is_input()) return {dimension_names, dimension_names + rank};
        std::vector<std::string> names;
        for (const LoopSketch& loop : definitions[0].loops) names.push_back(loop.name);
        return names;
    }
};

struct AlgorithmSketch {
    Text text;
    std::vector<FuncSketch> funcs; ///< producers first
    bool is_aligned = false;       ///< points mostly read only their own row
    bool has_products = false;     ///< reductions run along whole rows and columns, as in a matrix product
};

/// Its name is `fuzzed`. It has the scalars `k` in `-3..=3`, `n` in `0..=6`, `m` of any i32, `scale` and `fast`.
AlgorithmSketch random_algorithm(Random& random);

} // namespace hlsc::fuzz
