// Expressions and pipelines as text, close to the language's own syntax.
#pragma once

#include "ir/pipeline.hpp"

#include <unordered_map>

namespace hlsc {

/// Prints expressions, naming the large ones that occur twice so that the text stays linear in the graph.
class ExprPrinter {
public:
    /// `accessed_name` gives the name of what a Call or Load reads.
    explicit ExprPrinter(std::function<std::string(Expr)> accessed_name) : accessed_name_(std::move(accessed_name)) {}

    /// Names what `roots` share, and returns a `let` line for each new name.
    std::vector<std::string> name_shared(std::span<const Expr> roots);
    /// Names hold until the `close_scope` that matches the last `open_scope`.
    size_t open_scope() const { return named_.size(); }
    void close_scope(size_t scope);

    std::string print(Expr e) const { return print(e, 0); }
    std::string print_list(std::span<const Expr> items) const;
    std::string print(const Range& range) const;

private:
    std::string print(Expr e, int context) const;
    std::string print_sum(Expr e) const;
    std::string print_call(Expr e) const;

    std::function<std::string(Expr)> accessed_name_;
    std::unordered_map<Expr, std::string> names_;
    std::vector<Expr> named_;
    size_t names_made_ = 0;
};

std::string to_string(Expr e, const Pipeline& pipeline);
std::string to_string(const Pipeline& pipeline);
/// As a declaration, with made-up names for the parameters.
std::string to_string(const Prototype& prototype);

} // namespace hlsc
