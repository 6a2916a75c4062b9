// Runs a program at compile time. What is left when it ends is one algorithm's funcs, and its schedule's directives.
#pragma once

#include "elaborate/collections.hpp"
#include "elaborate/modules.hpp"
#include "elaborate/reduction.hpp"

namespace hlsc::elaboration {

/// An item, and the file that it is in.
template <class Node>
struct Item {
    const Module* module;
    const ast::Statement* statement;
    const Node* operator->() const { return &std::get<Node>(statement->node); }
};

class Evaluator {
public:
    /// Declares the names of every file, and evaluates their constants.
    Evaluator(Context& cx, const Modules& modules);

    void run_algorithm(const Item<ast::Algorithm>& algorithm);
    /// The directives of one block for the algorithm that has been run.
    void run_schedule(const Item<ast::Schedule>& schedule);
    /// What the blocks have said. It leaves the pipeline with only the algorithm's own funcs.
    WrittenSchedule take_schedule();

private:
    /// An update whose assignment is yet to come.
    struct OpenUpdate {
        Operand func;
        std::vector<Expr> outer_variables; ///< of the definitions around it
        Domain domain;
        Scope* scope = nullptr; ///< with the func's variables and the loops
        bool is_assigned = false;
    };

    /// A body that is being run.
    struct Frame {
        enum class Kind : uint8_t { Algorithm, Schedule, Fn, Func, Update };
        Kind kind;
        OpenUpdate* update = nullptr;
        std::optional<Operand> result;
        std::optional<Reduction> reduction; ///< in place of the result's value, if a func returns one
        bool has_failed = false;
    };

    // globals.cpp
    void declare_items(const Module& module, Scope& scope);
    Scope& scope_of_imports(const Module& module, Scope& prelude);
    Value value_of(Global& global, Span use);
    Value constant_value(const ast::Let& let, Scope& scope, bool is_top_level);

    // expressions.cpp
    Operand evaluate(const ast::Expr& e, Scope& scope);
    /// The same, but a family stays one.
    Operand evaluate_place(const ast::Expr& e, Scope& scope);
    Term evaluate_term(const ast::Expr& e, Scope& scope);
    const Binding* visible_binding(const ast::Name& name, const Scope& scope) const;
    Value evaluate(const ast::Integer& node, Span span, Scope& scope);
    Value evaluate(const ast::Real& node, Span span, Scope& scope);
    Value evaluate(const ast::Boolean& node, Span span, Scope& scope);
    Value evaluate(const ast::TypeName& node, Span span, Scope& scope);
    Value evaluate(const ast::Variable& node, Span span, Scope& scope);
    Value evaluate(const ast::Group& node, Span span, Scope& scope);
    Value evaluate(const ast::Tuple& node, Span span, Scope& scope);
    Value evaluate(const ast::Array& node, Span span, Scope& scope);
    Value evaluate(const ast::Spread& node, Span span, Scope& scope);
    Value evaluate(const ast::Comprehension& node, Span span, Scope& scope);
    Value evaluate(const ast::Unary& node, Span span, Scope& scope);
    Value evaluate(const ast::Binary& node, Span span, Scope& scope);
    Value evaluate(const ast::Conditional& node, Span span, Scope& scope);
    Value evaluate(const ast::Range& node, Span span, Scope& scope);
    Value evaluate(const ast::Index& node, Span span, Scope& scope);
    Value evaluate(const ast::Member& node, Span span, Scope& scope);
    Value evaluate(const ast::Lambda& node, Span span, Scope& scope);
    Value evaluate_logical(const ast::Binary& node, Scope& scope);
    Value func_member(const Operand& base, const ast::Name& name);

    // calls.cpp
    Value evaluate(const ast::Call& node, Span span, Scope& scope);
    Value evaluate(const ast::Reduction& node, Span span, Scope& scope);
    /// With `...` spread out. If `names_loops`, an undeclared name is a Loop.
    std::vector<Operand> evaluate_all(const ast::Exprs& items, Scope& scope, bool names_loops = false);
    Value expand(const Closure& closure, Operands arguments, const Site& call);
    void bind_parameters(const ast::Function& function, Operands arguments, Scope& scope);
    Access access_at(Span span, Operands arguments) const;
    /// Records the access too.
    std::vector<Expr> read(FuncId func, std::span<const Expr> coordinates, const Access& access);
    std::vector<Expr> to_coordinates(const Operand& func, Operands arguments, Span span);
    Reduction evaluate_reduction(const ast::Reduction& node, Span span, Scope& scope);
    /// Declares the loops in `inner` and opens their variables.
    Domain evaluate_domain(const ast::Domain& domain, Scope& inner);

    // externs.cpp
    Prototype prototype_of(const Foreign& foreign);
    Expr call_extern(const Foreign& foreign, Operands arguments);

    // statements.cpp
    /// Runs a fn's or func's body in `scope`, and fails if any of it did.
    void run_body(const ast::Body& body, Scope& scope, Frame& frame);
    /// Goes on after a statement that fails, where that cannot mislead.
    void run(const ast::Block& block, Scope& scope, Frame& frame);
    void run(const ast::Statement& statement, Scope& scope, Frame& frame);
    void run(const ast::Let& node, Scope& scope, bool approx);
    void run(const ast::If& node, Scope& scope, Frame& frame);
    void run(const ast::For& node, Scope& scope, Frame& frame);
    void run(const ast::Require& node, Span span, Scope& scope);
    void run(const ast::Effect& node, Scope& scope);
    void give_result(const ast::Expr& value, Scope& scope, Frame& frame);
    void bind(const ast::Pattern& pattern, const Operand& value, Scope& scope);
    std::vector<int64_t> indices_of(const ast::Pattern& pattern, Scope& scope);

    // funcs.cpp
    void define(const ast::Func& node, Scope& scope, bool approx);
    void declare_variables(const ast::Parameters& variables, Func& func, FuncInfo& info, Scope& scope);
    FuncId add_func(Func func, FuncInfo info);
    Definition as_update(FuncId func, const Reduction& reduction);
    /// Checks what the definition captures, and marks what it calls as used.
    void add_definition(FuncId func, Definition definition, std::span<const Expr> outer_variables);
    void require_algorithm(Span span, std::string_view what);

    // updates.cpp
    void run(const ast::Assignment& node, Span span, Scope& scope, Frame& frame);
    void run(const ast::Update& node, Scope& scope);
    void update(const Operand& func, const ast::Domain& domain, Scope& scope,
                const std::function<void(OpenUpdate&)>& assign);
    void assign(const ast::Assignment& node, Span span, OpenUpdate& update, Scope& scope);

    // signature.cpp
    void declare_port(const ast::Parameter& port, bool is_output, const ast::File& file, Scope& scope);
    void describe_scalar(const ast::Parameter& port, Parameter& parameter, Scope& scope);
    void add_dimension(const ast::Dimension& written, Parameter& buffer, Scope& scope);
    Range dimension_range(const ast::Expr& e, Scope& scope);
    void connect_output(Parameter& output);
    FuncId copy_of(FuncId source, Span span);

    // directives.cpp
    Value direct(const ast::Member& callee, const ast::Exprs& arguments, Span span, Scope& scope);
    FuncRef select_update(FuncRef func, Operands arguments, Span span);
    FuncRef to_scheduled(const Operand& operand, bool takes_inputs);
    void read_arguments(const DirectiveSyntax& syntax, const ast::Exprs& arguments, Directive& directive, Scope& scope);

    // results.cpp
    /// Records the directive, unless it only asks again for something, and gives what its chain goes on with.
    FuncRef record(Directive directive);
    FuncId add_stand_in(FuncId like, std::string path, size_t definitions);
    FuncRef wrapper_for(Directive directive);
    FuncRef specialization_for(Directive directive);
    /// Gives each new func the name that a `let` in `block` has for it.
    void name_new_funcs(const Scope& block);

    Context& cx_;
    const Modules& modules_;
    std::map<const Module*, Scope*> file_scopes_;
    Scope* algorithm_ = nullptr;    ///< its body, whose parent holds the parameters
    bool algorithm_failed_ = false; ///< so a schedule may name updates that are missing
    bool makes_approx_funcs_ = false;
    std::vector<Directive> directives_;
    size_t stand_ins_ = 0; ///< the funcs at the end of the pipeline that directives made
};

} // namespace hlsc::elaboration
