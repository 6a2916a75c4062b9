#include "elaborate/context.hpp"

#include "ir/constant.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

struct Failure : std::exception {};

} // namespace

void fail(const Diagnostic&) { throw Failure(); }
void fail_silently() { throw Failure(); }

Context::Context(const Sources& sources, const ElaborateOptions& options, Diagnostics& diagnostics, size_t steps)
    : sources(sources), options(options), diagnostics_(diagnostics), steps_(steps + cost::algorithm) {
    pipeline.graph = std::make_shared<Graph>();
}

Diagnostic& Context::report(Severity severity, std::string_view code, Span span, std::string message) {
    const Span shown = sources.user_span(origin(span));
    if (!reported_.emplace(shown.file, shown.begin, message).second) return repeated_ = {};
    return severity == Severity::Error ? diagnostics_.error(code, origin(span), std::move(message))
                                       : diagnostics_.warning(code, origin(span), std::move(message));
}

Origin Context::origin(Span span) const {
    charge(cost::record + cost::of_passing(calls.size()));
    return {span, {calls.rbegin(), calls.rend()}};
}

std::string_view Context::name_of(const ast::Name& site) const {
    if (!sources[site.span.file].is_standard) return site.text;
    const std::string_view call = sources.text(sources.user_span(origin(site.span)));
    return call.substr(0, call.find('('));
}

std::string_view Context::text(Span span) const {
    constexpr size_t longest_quoted = 48;
    const std::string_view source = sources.text(span);
    const bool is_long = source.size() > longest_quoted || source.find('\n') != std::string_view::npos;
    return is_long || sources[span.file].is_standard ? "..." : source;
}

bool Context::is_private(std::string_view name, Span declared) const {
    return name.starts_with('_') && sources[declared.file].is_standard;
}

bool Context::attempt(const std::function<void()>& work) {
    if (has_given_up_) return false;
    try {
        work();
        return true;
    } catch (const Failure&) {
        has_failed_ = true;
    }
    charge(cost::failure + cost::unwinding * (std::max(last_nesting_, nesting_) - nesting_));
    last_nesting_ = nesting_;
    if (!has_given_up_ && diagnostics_.error_count() >= limit::errors) {
        error("limit", position_, "too many errors: the rest of the program was not checked");
        has_given_up_ = true;
    }
    return false;
}

void Context::spend(Span span, size_t steps) {
    position_ = span;
    charge(steps);
    check_limit(this->steps(), limit::steps, "compile-time steps",
                "`for` and comprehensions are unrolled while compiling: write a long loop with `over`");
}

Override<size_t> Context::enter(Span span) {
    spend(span);
    check_limit(nesting_, limit::nesting, "nested expressions, blocks and calls");
    last_nesting_ = nesting_ + 1;
    return {nesting_, nesting_ + 1};
}

void Context::check_limit(size_t count, size_t most, std::string_view what, std::string_view remedy) {
    if (count <= most) return;
    has_given_up_ = true;
    fail(error("limit", position_, "this passes the limit of {} {}", most, what).fix(std::string(remedy)));
}

Expr Context::make(Op op, Type type, std::span<const Expr> args, int64_t payload) {
    spend(position_, cost::of_passing(args.size()));
    if (const Expr folded = fold_constants(op, type, args)) return folded;
    const Expr e =
        graph().make(op, type, args, payload, is_approx && type.is_float() && op >= Op::Neg && op <= Op::Fma);
    check_limit(e->depth, limit::expression_depth, "nested operations", "write a long sum as a reduction, with `over`");
    return e;
}

Expr Context::entry_variable(std::string name, Type type, Limits limits) {
    charge(cost::of_passing(name.size()));
    return known_on_entry_.emplace(graph().variable(std::move(name), type, limits), true).first->first;
}

bool Context::is_known_on_entry(Expr e) {
    if (const auto found = known_on_entry_.find(e); found != known_on_entry_.end()) return found->second;
    const bool is_known = !e->reads && e->op != Op::Var &&
                          std::ranges::all_of(e->args, [&](Expr part) { return is_known_on_entry(part); });
    return known_on_entry_[e] = is_known;
}

Scope& Context::scope_within(Scope* parent, bool is_body) {
    const auto depth = static_cast<uint16_t>(parent != nullptr ? std::min(parent->depth + 1, UINT16_MAX) : 0);
    return *keep(Scope{parent, UINT32_MAX, is_body, depth});
}

Value Context::list(std::vector<Value> items, bool is_tuple, int64_t first) {
    spend(position_, items.size());
    List list{std::move(items), is_tuple, first};
    for (const Value& item : list.items) {
        const List* inner = list_in(item);
        list.size += inner != nullptr ? std::max<size_t>(inner->size, 1) : 1;
        list.depth = std::max(list.depth, inner != nullptr ? inner->depth + 1 : 1);
        list.is_constant &= is_compile_time(item);
        list.holds_funcs |= inner != nullptr ? inner->holds_funcs : std::holds_alternative<FuncRef>(item);
    }
    check_limit(list.size, limit::list_size, "elements in an array", "pass a large table as an input buffer");
    check_limit(list.depth, limit::list_depth, "nested arrays and tuples");
    return static_cast<const List*>(keep(std::move(list)));
}

void expected(Context& cx, std::string_view what, const Operand& found, std::string remedy) {
    // Only here does it turn out that the name was not meant as a loop.
    if (const auto* loop = std::get_if<Loop>(&found.value)) unknown_name(cx, *loop->scope, {loop->name, loop->span});
    const std::string_view text = cx.text(found.span);
    if (remedy.empty() && std::holds_alternative<FuncRef>(found.value) && what == "a number")
        remedy = fmt::format("read an element of it, as in `{}(x, y)`", text);
    const std::string subject = text == "..." ? "this" : fmt::format("`{}`", text);
    fail(cx.error("wrong-kind", found.span, "expected {}, but {} is {}", what, subject, describe(found.value))
             .fix(std::move(remedy)));
}

} // namespace hlsc::elaboration
