// An elaborated algorithm: its parameters and funcs, with nothing about how to run it.
#pragma once

#include "ir/expr.hpp"
#include "support/source.hpp"

#include <unordered_map>

namespace hlsc {

/// One loop of an update. Its range uses only scalars and input ranges.
struct OverLoop {
    std::string name;
    Expr variable; ///< i32
    Range range;
    Span span; ///< of its name
};

/// A loop that `rfactor` replaced. Its variable follows from the new ones, and steps outside its range are skipped.
struct ReplacedLoop {
    Expr variable;
    Range range;
    Expr value; ///< an index
};

/// `f(coordinates) = values over ... where ...`. In a func's first definition the coordinates are its variables. An
/// update loops over variable i of its func exactly when coordinates[i] is that variable, and `+=` is spelled out.
struct Definition {
    Origin origin;
    std::vector<Expr> coordinates;
    std::vector<Expr> values;           ///< one for each element of a tuple
    std::vector<OverLoop> over;         ///< innermost first
    Expr where;                         ///< null if there is none
    std::vector<ReplacedLoop> replaced; ///< each may use those before it

    /// Every expression that one step evaluates.
    std::vector<Expr> expressions() const;
};

/// A func, or an input buffer, which is a func with no definitions.
struct Func {
    std::string path; ///< as a schedule spells it: `level[2].tall`
    Origin origin;
    std::vector<std::string> dimensions; ///< the names that schedules use
    std::vector<Expr> variables;         ///< i32 Vars, one for each dimension, shared only with funcs made from it
    std::vector<Type> types;             ///< one for each element of a tuple
    std::vector<Definition> definitions; ///< the first, then the updates
    bool approx = false;
    std::optional<FuncId> same_as; ///< of a wrapper or a clone, the algorithm's func whose values it has

    /// Of a boundary condition that repeats a func: the ranges of its leading dimensions.
    std::vector<Range> periods;
    enum class Repetition : uint8_t { Plain, Mirrored, MirroredAboutEdges } repetition = Repetition::Plain;

    std::vector<Span> named_at; ///< where each dimension got its name, if the algorithm has the func

    size_t rank() const { return variables.size(); }
    bool is_input() const { return definitions.empty(); }
    bool has_updates() const { return definitions.size() > 1; }
};

/// One dimension of a buffer parameter.
struct Dimension {
    std::string name;
    Span span;
    Expr min, extent, max; ///< i32 Vars: the range of the caller's buffer. An empty one has max = min - 1.
    Expr stride;           ///< an i32 Var, which only `specialize` may test
    /// `c: 3` or `k: a.x`. Where it is constant, expressions use the constants instead of the three Vars.
    std::optional<Range> demanded;
    /// The region that the tools give an output: the range after `=` or `:`, else that of the first input dimension
    /// with this name.
    std::optional<Range> default_range;
};

struct Parameter {
    enum class Kind : uint8_t { Scalar, Input, Output };

    Kind kind;
    std::string name;
    Span span;
    std::string documentation;
    Type type;

    Expr value;           ///< a scalar's Var
    Expr default_value;   ///< a Const, or null
    Expr lowest, highest; ///< what `in` allows, both included, as Consts; or null

    FuncId func = 0; ///< a buffer's func. No two parameters share one.
    std::vector<Dimension> dimensions;

    bool is_buffer() const { return kind != Kind::Scalar; }
};

/// A `require` whose condition is known only on entry.
struct Requirement {
    Expr condition;
    std::string message;
    Origin origin;
};

/// Where a Call was written. Hash-consing merges equal calls, and the first one is kept.
struct Access {
    Origin origin;
    std::vector<Span> coordinates;
};

/// What an `extern fn` declares.
struct Prototype {
    std::string name;
    Span span;
    std::vector<Type> parameters;
    Type result;

    bool has_types_of(const Prototype& other) const { return parameters == other.parameters && result == other.result; }
};

struct Pipeline {
    std::shared_ptr<Graph> graph;
    std::string name;
    Span span;
    std::string documentation;
    std::vector<Parameter> parameters; ///< inputs and scalars as declared, then outputs
    std::vector<Requirement> requirements;
    std::vector<Func> funcs; ///< indexed by FuncId. Calls form no cycle, but an update may call a later func.
    std::unordered_map<Expr, Access> accesses;
    std::vector<Prototype> externs; ///< the declarations that the algorithm's text calls

    /// The input or output parameter that `func` is, or null.
    const Parameter* parameter_of(FuncId func) const;
    bool is_output(FuncId func) const;
    /// The funcs and inputs that the outputs use, and the outputs, each after everything that it calls.
    std::vector<FuncId> producers_first() const;
    /// Where `call` was written, or else where `fallback` was.
    Origin origin_of(Expr call, const Origin& fallback) const;
};

/// The funcs and inputs that a definition calls, its own func included, in order of first use.
std::vector<FuncId> callees_of(const Definition& definition);

} // namespace hlsc
