// What every part of elaboration shares: the pipeline so far, errors, limits and storage.
#pragma once

#include "elaborate/elaborate.hpp"
#include "elaborate/scope.hpp"
#include "elaborate/untyped.hpp"
#include "ir/traverse.hpp"

#include <bit>
#include <fmt/core.h>
#include <set>
#include <utility>

namespace hlsc::elaboration {

/// docs/language.md states these.
namespace limit {
inline constexpr size_t steps = 5'000'000; ///< for one compile
inline constexpr size_t nesting = 10'000;  ///< of expressions, blocks and calls while they are evaluated
inline constexpr size_t calls = 1'000;
inline constexpr size_t expression_depth = 10'000;
inline constexpr size_t list_size = size_t{1} << 20;
inline constexpr size_t list_depth = 64;
inline constexpr size_t funcs = 10'000;
inline constexpr size_t rank = 32;
inline constexpr size_t extern_parameters = 127; ///< what C promises
inline constexpr size_t parameters = 1'000;
inline constexpr size_t files = 1'000;
inline constexpr size_t all_sources = size_t{16} << 20;
inline constexpr size_t items = 10'000; ///< imports, algorithms and schedules
inline constexpr int errors = 100;
} // namespace limit

/// What work counts as, in steps, so that the limit on steps bounds both time and memory. Evaluating a name is one.
namespace cost {
inline constexpr size_t algorithm = 200;
inline constexpr size_t node = 4;   ///< that is new to the graph
inline constexpr size_t record = 8; ///< an access, a definition, a requirement or a directive
inline constexpr size_t failure = 50;
inline constexpr size_t unwinding = 30; ///< for each level of nesting that a failure leaves
/// Of scanning or copying small things: characters, spans, the scopes around a name.
constexpr size_t of_passing(size_t count) { return count / 8; }
/// Of adding to a map that has `size` entries.
constexpr size_t of_entry(size_t size) { return 2 + std::bit_width(size) / 4; }
constexpr size_t of_keeping(size_t bytes) { return bytes / 80; }
} // namespace cost

/// Abandons the statement being evaluated, after an error has been reported.
[[noreturn]] void fail(const Diagnostic& reported);
[[noreturn]] void fail_silently();

/// What the front end knows of a func beyond the pipeline's Func.
struct FuncInfo {
    std::vector<std::pair<ast::Name, Value>> variables; ///< as its updates see them
    bool is_tuple = false;
    bool in_family = false;
    std::optional<Span> first_use;          ///< by another func
    std::vector<const Scope*> frames;       ///< its own body, then those of the calls that returned it
    std::map<std::string, Operand> members; ///< what `.name` reaches in a schedule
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
    /// `steps` were spent on the algorithms before this one.
    Context(const Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics, size_t steps = 0);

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
    Origin origin(Span span) const;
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
    /// Counts work, and leaves it to the next `spend` to give up.
    void charge(size_t steps) const { steps_ += steps; }
    size_t steps() const { return steps_ + cost::node * graph().size(); }
    /// Spends a step, and counts one level of nesting for as long as its result lives.
    Override<size_t> enter(Span span);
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
    bool is_known_on_entry(Expr e);
    bool is_known_on_entry(const Range& range) { return is_known_on_entry(range.min) && is_known_on_entry(range.end); }

    Value list(std::vector<Value> items, bool is_tuple, int64_t first = 0);
    Scope& scope_within(Scope* parent, bool is_body = false);
    template <class T>
    T* keep(T object) {
        charge(cost::of_keeping(sizeof object));
        return &std::get<std::deque<T>>(kept_).emplace_back(std::move(object));
    }

private:
    Diagnostics& diagnostics_;
    std::set<std::tuple<uint32_t, uint32_t, std::string>> reported_; ///< files, offsets and messages
    Diagnostic repeated_{};
    std::unordered_map<Expr, bool> known_on_entry_; ///< the entry variables, and every answer so far
    Span position_;
    mutable size_t steps_;
    size_t nesting_ = 0;
    size_t last_nesting_ = 0; ///< of the last step, which is where a failure starts
    bool has_failed_ = false;
    bool has_given_up_ = false;
    std::tuple<std::deque<List>, std::deque<RangeValue>, std::deque<Varying>, std::deque<Family>, std::deque<Global>,
               std::deque<Scope>>
        kept_;
};

/// Fails with "expected `what`, but this is ...".
[[noreturn]] void expected(Context& cx, std::string_view what, const Operand& found, std::string remedy = "");

} // namespace hlsc::elaboration
