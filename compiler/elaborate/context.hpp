// What every part of elaboration shares: the pipeline so far, errors, limits and storage.
#pragma once

#include "elaborate/elaborate.hpp"
#include "elaborate/scope.hpp"
#include "elaborate/untyped.hpp"
#include "ir/traverse.hpp"

#include <fmt/core.h>
#include <set>
#include <utility>

namespace hlsc::elaboration {

/// docs/language.md states these.
namespace limit {
inline constexpr size_t steps = 5'000'000; ///< for one algorithm and its schedule
inline constexpr size_t nesting = 10'000;  ///< of expressions, blocks and calls while they are evaluated
inline constexpr size_t calls = 1'000;
inline constexpr size_t expression_depth = 10'000;
inline constexpr size_t list_size = size_t{1} << 20;
inline constexpr size_t list_depth = 64;
inline constexpr size_t funcs = 10'000;
inline constexpr size_t rank = 32;
inline constexpr size_t extern_parameters = 127; ///< what C promises
inline constexpr size_t files = 1'000;
inline constexpr int errors = 100;
} // namespace limit

/// Abandons the statement being evaluated, after an error has been reported.
[[noreturn]] void fail(const Diagnostic& reported);
[[noreturn]] void fail_silently();

/// What the front end knows of a func beyond the pipeline's Func.
struct FuncInfo {
    std::vector<std::pair<ast::Name, Value>> variables; ///< as its updates see them
    bool is_tuple = false;
    bool in_family = false;
    std::optional<Span> first_use;        ///< by another func
    std::vector<const Scope*> frames;     ///< its own body, then those of the calls that returned it
    std::map<std::string, Value> members; ///< what `.name` reaches in a schedule
};

/// Gives a variable another value until the end of the block.
template <class T>
class Override {
public:
    Override(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
    Override(const Override&) = delete;
    Override& operator=(const Override&) = delete;
    ~Override() { variable_ = std::move(saved_); }

private:
    T& variable_;
    T saved_;
};

/// Takes back whatever is pushed on a stack before the end of the block.
template <class T>
class Mark {
public:
    explicit Mark(std::vector<T>& stack) : stack_(stack), size_(stack.size()) {}
    Mark(const Mark&) = delete;
    Mark& operator=(const Mark&) = delete;
    ~Mark() { stack_.resize(size_); }

private:
    std::vector<T>& stack_;
    size_t size_;
};

class Context {
public:
    Context(const Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics);

    const Sources& sources;
    const ElaborateOptions& options;
    Pipeline pipeline;
    std::deque<FuncInfo> funcs; ///< indexed like the pipeline's

    std::vector<Span> calls;                ///< of the fns being expanded, outermost first
    std::vector<std::string_view> defining; ///< the funcs whose first definition is being evaluated
    std::vector<Expr> open_variables;       ///< of the definitions and reductions being evaluated
    uint32_t declarations = 0;
    bool is_approx = false; ///< the float operations that are made now belong to an approx func
    bool is_scheduling = false;

    template <class... Args>
    Diagnostic& error(std::string_view code, Span span, fmt::format_string<Args...> message, Args&&... args) {
        return report(Severity::Error, code, span, fmt::vformat(message, fmt::make_format_args(args...)));
    }
    /// One that a loop or another call has reported already goes nowhere.
    Diagnostic& report(Severity severity, std::string_view code, Span span, std::string message);
    Origin origin(Span span) const { return {span, {calls.rbegin(), calls.rend()}}; }
    /// The source at `span`, to quote in a message; `...` if it is long or in the standard library.
    std::string_view text(Span span) const;
    /// The name of an operator or built-in, or of the standard function that the user reached it through.
    std::string_view name_of(const ast::Name& site) const;
    /// The standard library keeps to itself the names that start with an underscore.
    bool is_private(std::string_view name, Span declared) const;

    /// Runs `work`, and says whether it went without an error. A limit that was passed ends every attempt.
    bool attempt(const std::function<void()>& work);
    bool has_failed() const { return has_failed_; }
    bool has_given_up() const { return has_given_up_; }

    /// Counts work against the limit. `span` is blamed for the limits that are passed from now on.
    void spend(Span span, size_t steps = 1);
    /// Gives up if `count` is more than `most`.
    void check_limit(size_t count, size_t most, std::string_view what, std::string_view remedy = "");

    Graph& graph() const { return *pipeline.graph; }
    /// The node, or its value if its operands are constants.
    Expr make(Op op, Type type, std::span<const Expr> args, int64_t payload = 0);
    Expr make(Op op, Type type, std::initializer_list<Expr> args) {
        return make(op, type, std::span(args.begin(), args.size()));
    }
    /// A new Var for a scalar or for one bound of a buffer.
    Expr entry_variable(std::string name, Type type, Limits limits = {});
    /// Whether `e` uses only constants, scalars and input ranges.
    bool is_known_on_entry(Expr e) const;
    bool is_known_on_entry(const Range& range) const {
        return is_known_on_entry(range.min) && is_known_on_entry(range.end);
    }

    Value list(std::vector<Value> items, bool is_tuple, int64_t first = 0);
    Scope& scope_within(Scope* parent, bool is_body = false) { return *keep(Scope{parent, UINT32_MAX, is_body}); }
    template <class T>
    T* keep(T object) {
        return &std::get<std::deque<T>>(kept_).emplace_back(std::move(object));
    }

private:
    Diagnostics& diagnostics_;
    std::set<std::tuple<uint32_t, uint32_t, std::string>> reported_; ///< files, offsets and messages
    Diagnostic repeated_{};
    ExprSet entry_variables_;
    Span position_;
    size_t steps_ = 0;
    bool has_failed_ = false;
    bool has_given_up_ = false;
    std::tuple<std::deque<List>, std::deque<RangeValue>, std::deque<Varying>, std::deque<Family>, std::deque<Global>,
               std::deque<Scope>>
        kept_;
};

/// Fails with "expected `what`, but this is ...".
[[noreturn]] void expected(Context& cx, std::string_view what, const Operand& found, std::string remedy = "");

/// Fails because this release lacks a part of the language.
[[noreturn]] void unavailable(Context& cx, Span span, std::string_view what);

} // namespace hlsc::elaboration
