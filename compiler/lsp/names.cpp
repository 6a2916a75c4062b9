#include "lsp/names.hpp"

#include "elaborate/context.hpp"

#include <algorithm>
#include <ranges>

namespace hlsc::lsp {
namespace {

using elaboration::Module;
using Kind = Declaration::Kind;
using Table = std::map<std::string_view, const Declaration*>;

class Resolver {
public:
    Resolver(const elaboration::Modules& modules, const Sources& sources) : modules_(modules), sources_(sources) {}

    Names run() {
        for (const Module& module : modules_.prelude) prelude_.merge(declare_items(module));
        for (const auto& module : modules_.files) resolve_file(*module);
        return std::move(names_);
    }

private:
    struct Scope {
        Span where;
        bool is_body = false; ///< it owns the families that are declared in it
        Table names;
    };

    const Declaration& record(Kind kind, const ast::Name& name, Span whole, Span heading) {
        const Declaration declaration{kind, name, whole, heading, tree_->documentation(whole)};
        return names_.declarations.try_emplace(name.span, declaration).first->second;
    }

    void show(Scope& scope, const Declaration& declaration, uint32_t from) {
        const auto [entry, is_new] = scope.names.try_emplace(declaration.name.text, &declaration);
        if (!is_new) // in the other branch of an `if`, or another member of a family
            names_.uses[declaration.name.span] = entry->second->name.span;
        else if (scope.where.file == modules_.main().file)
            names_.reaches.push_back({{scope.where.file, from, scope.where.end}, &declaration});
    }

    void declare(Kind kind, const ast::Name& name) {
        show(scopes_.back(), record(kind, name, name.span, name.span), scopes_.back().where.begin);
    }

    void within(Span where, bool is_body, const Table& known, const std::function<void()>& action) {
        Scope& scope = scopes_.emplace_back(Scope{where, is_body});
        for (const auto& [name, declaration] : known) show(scope, *declaration, where.begin);
        action();
        scopes_.pop_back();
    }

    const Declaration* find(std::string_view name) const {
        for (const Scope& scope : std::views::reverse(scopes_))
            if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
        return nullptr;
    }

    static Span heading_of(Span whole, const ast::Body& body) {
        return {whole.file, whole.begin, (body.value != nullptr ? body.value->span : body.block.span).begin};
    }

    // Files

    Table declare_items(const Module& module) {
        tree_ = module.tree.get();
        Table table;
        const auto add = [&](const Declaration& declaration) {
            if (!sources_[module.file].is_standard || !declaration.name.text.starts_with('_'))
                table.emplace(declaration.name.text, &declaration);
        };
        for (const ast::Statement* item : tree_->items) {
            if (const auto* function = std::get_if<ast::Function>(&item->node))
                add(record(Kind::Fn, function->name, item->span, heading_of(item->span, function->body)));
            if (const auto* foreign = std::get_if<ast::Extern>(&item->node))
                add(record(Kind::Extern, foreign->name, item->span, item->span));
            if (const auto* constant = std::get_if<ast::Let>(&item->node))
                add(record(Kind::Const, constant->pattern->name, item->span, item->span));
        }
        return table;
    }

    void resolve_file(const Module& module) {
        Table& visible = exports_[&module] = declare_items(module);
        for (const auto& [span, import] : module.imports)
            visible.insert(exports_[import].begin(), exports_[import].end());
        if (sources_[module.file].is_standard) return;
        const Span whole{module.file, 0, UINT32_MAX};
        within(whole, false, prelude_, [&] {
            within(whole, true, visible, [&] {
                for (const bool schedules : {false, true})
                    for (const ast::Statement* item : tree_->items)
                        if (std::holds_alternative<ast::Schedule>(item->node) == schedules) resolve_item(*item);
            });
        });
    }

    void resolve_item(const ast::Statement& item) {
        if (const auto* function = std::get_if<ast::Function>(&item.node)) resolve(*function, item.span);
        if (const auto* constant = std::get_if<ast::Let>(&item.node)) resolve_all({constant->type, constant->value});
        if (const auto* algorithm = std::get_if<ast::Algorithm>(&item.node)) resolve(*algorithm, item.span);
        if (const auto* schedule = std::get_if<ast::Schedule>(&item.node)) resolve(*schedule);
    }

    void resolve(const ast::Algorithm& node, Span whole) {
        record(Kind::Algorithm, node.name, whole, heading_of(whole, {nullptr, node.block}));
        within({whole.file, node.name.span.end, whole.end}, false, {}, [&] {
            Table dimensions;
            for (const ast::Parameter* port : node.inputs)
                show(scopes_.back(), resolve_port(*port, dimensions, false), port->name.span.end);
            Table known;
            for (const ast::Parameter* port : node.outputs)
                known[port->name.text] = &resolve_port(*port, dimensions, true);
            within(node.block.span, true, known, [&] {
                resolve(node.block);
                known = scopes_.back().names;
            });
            known.insert(scopes_.back().names.begin(), scopes_.back().names.end());
            algorithms_[node.name.text] = {node.name.span, std::move(known)};
        });
    }

    const Declaration& resolve_port(const ast::Parameter& port, Table& input_dimensions, bool is_output) {
        resolve_all({port.type, port.allowed, port.default_value});
        for (const ast::Dimension& dimension : port.dimensions.value_or(std::vector<ast::Dimension>())) {
            const Declaration& declaration =
                record(Kind::Dimension, dimension.name, dimension.name.span, dimension.name.span);
            resolve_all({dimension.demanded, dimension.default_range});
            // An output takes its default range from the first input dimension of its name.
            const auto model = input_dimensions.find(dimension.name.text);
            if (!is_output)
                input_dimensions.emplace(dimension.name.text, &declaration);
            else if (model != input_dimensions.end() && dimension.demanded == nullptr &&
                     dimension.default_range == nullptr)
                names_.uses[dimension.name.span] = model->second->name.span;
        }
        return record(Kind::Port, port.name, port.span, port.span);
    }

    void resolve(const ast::Schedule& node) {
        const auto algorithm = algorithms_.find(node.algorithm.text);
        if (algorithm != algorithms_.end()) names_.uses[node.algorithm.span] = algorithm->second.first;
        within(node.block.span, false, algorithm != algorithms_.end() ? algorithm->second.second : Table{},
               [&] { within(node.block.span, true, {}, [&] { resolve(node.block); }); });
    }

    // Statements

    void resolve(const ast::Block& block) {
        for (const ast::Statement* statement : block.statements)
            std::visit([&](const auto& node) { statement_of(node, statement->span); }, statement->node);
    }

    void resolve(const ast::Body& body) {
        if (body.value != nullptr) return resolve(body.value);
        within(body.block.span, true, {}, [&] { resolve(body.block); });
    }

    /// Returns the parameters.
    Table resolve(const ast::Parameters& parameters, Kind kind, const ast::Body& body, Span whole) {
        Table table;
        within(whole, false, {}, [&] {
            for (const ast::Parameter* parameter : parameters) {
                resolve_all({parameter->type, parameter->default_value, parameter->like});
                declare(kind, parameter->name);
            }
            resolve(body);
            table = scopes_.back().names;
        });
        return table;
    }
    void resolve(const ast::Function& node, Span whole) { resolve(node.parameters, Kind::Parameter, node.body, whole); }

    void declare(Kind kind, const ast::Pattern& pattern, Span whole, Span heading, uint32_t from) {
        for (const ast::Pattern* part : pattern.parts) declare(kind, *part, whole, heading, from);
        if (!pattern.parts.empty()) return;
        resolve_all(pattern.indices);
        Scope& scope = pattern.indices.empty() ? scopes_.back()
                                               : *std::ranges::find_if(std::views::reverse(scopes_), &Scope::is_body);
        show(scope, record(kind, pattern.name, whole, heading), from);
    }

    /// An update sees the variables of its func.
    void resolve_update(const ast::Expr& func, const ast::Domain& domain, Span whole,
                        const std::function<void()>& action) {
        resolve(&func);
        const ast::Expr* base = &func;
        while (const auto* index = std::get_if<ast::Index>(&base->node)) base = index->base;
        const auto* name = std::get_if<ast::Variable>(&base->node);
        const Declaration* declared = name != nullptr ? find(name->text) : nullptr;
        within(whole, false, declared != nullptr ? variables_[declared] : Table{},
               [&] { resolve(domain, whole, action); });
    }

    void resolve(const ast::Domain& domain, Span whole, const std::function<void()>& action) {
        // A range sees a loop only if that hides nothing.
        Table loops;
        Table for_ranges;
        for (const ast::Domain::Loop& loop : domain.loops) {
            loops[loop.name.text] =
                &record(Kind::Variable, loop.name, loop.name.span, join(loop.name.span, loop.range->span));
            if (find(loop.name.text) == nullptr) for_ranges[loop.name.text] = loops[loop.name.text];
        }
        within(whole, false, for_ranges, [&] {
            for (const ast::Domain::Loop& loop : domain.loops) resolve(loop.range);
        });
        within(whole, false, loops, [&] {
            resolve(domain.where);
            action();
        });
    }

    void statement_of(const auto&, Span) {} // the items that no block holds
    void statement_of(const ast::Function& node, Span whole) {
        show(scopes_.back(), record(Kind::Fn, node.name, whole, heading_of(whole, node.body)), whole.begin);
        resolve(node, whole);
    }
    void statement_of(const ast::Let& node, Span whole) {
        resolve_all({node.type, node.value});
        declare(node.is_const ? Kind::Const : Kind::Let, *node.pattern, whole, whole, whole.end);
    }
    void statement_of(const ast::Func& node, Span whole) {
        resolve(node.type);
        Table variables = resolve(node.variables, Kind::Variable, node.body, whole);
        declare(Kind::Func, *node.pattern, whole, heading_of(whole, node.body), whole.end);
        variables_[find(node.pattern->name.text)] = std::move(variables);
    }
    void statement_of(const ast::Assignment& node, Span whole) {
        const auto* target = std::get_if<ast::Call>(&node.target->node);
        if (target == nullptr || is_in_update_)
            return resolve(node.domain, whole, [&] { resolve_all({node.target, node.value}); });
        resolve_update(*target->callee, node.domain, whole, [&] {
            resolve_all(target->arguments);
            resolve(node.value);
        });
    }
    void statement_of(const ast::Update& node, Span whole) {
        const elaboration::Override inside(is_in_update_, true);
        resolve_update(*node.func, node.domain, whole, [&] { resolve(ast::Body{nullptr, node.block}); });
    }
    void statement_of(const ast::Require& node, Span) { resolve(node.condition); }
    void statement_of(const ast::Return& node, Span) { resolve(node.value); }
    void statement_of(const ast::Effect& node, Span) { resolve(node.call); }
    void statement_of(const ast::If& node, Span) {
        resolve(node.condition);
        resolve(node.then);
        resolve(node.otherwise);
    }
    void statement_of(const ast::For& node, Span) {
        resolve_loop(*node.pattern, *node.source, node.block.span,
                     [&] { within(node.block.span, false, {}, [&] { resolve(node.block); }); });
    }

    void resolve_loop(const ast::Pattern& pattern, const ast::Expr& source, Span where,
                      const std::function<void()>& action) {
        resolve(&source);
        within(where, false, {}, [&] {
            declare(Kind::Variable, pattern, pattern.span, join(pattern.span, source.span), where.begin);
            action();
        });
    }

    // Expressions

    void resolve_all(const ast::Exprs& all) {
        for (const ast::Expr* e : all) resolve(e);
    }
    void resolve(const ast::Expr* e) {
        if (e == nullptr || depth_ > elaboration::limit::nesting) return;
        const elaboration::Override deeper(depth_, depth_ + 1);
        std::visit([&](const auto& node) { expression_of(node, e->span); }, e->node);
    }

    void expression_of(const auto&, Span) {} // literals
    void expression_of(const ast::Variable& node, Span span) {
        if (const Declaration* declaration = find(node.text))
            names_.uses[span] = declaration->name.span;
        else
            names_.undeclared.insert(span);
    }
    void expression_of(const ast::Group& node, Span) { resolve(node.innermost); }
    void expression_of(const ast::Tuple& node, Span) { resolve_all(node.items); }
    void expression_of(const ast::Array& node, Span) { resolve_all(node.items); }
    void expression_of(const ast::Spread& node, Span) { resolve(node.inner); }
    void expression_of(const ast::Unary& node, Span) { resolve(node.operand); }
    void expression_of(const ast::Binary& node, Span) { resolve_all({node.left, node.right}); }
    void expression_of(const ast::Conditional& node, Span) { resolve_all({node.condition, node.then, node.otherwise}); }
    void expression_of(const ast::Range& node, Span) { resolve_all({node.min, node.end}); }
    void expression_of(const ast::Index& node, Span) { resolve_all({node.base, node.index}); }
    void expression_of(const ast::Member& node, Span) {
        resolve(node.base);
        names_.members.insert(node.name.span);
    }
    void expression_of(const ast::Lambda& node, Span span) { resolve(*node.function, span); }
    void expression_of(const ast::Comprehension& node, Span span) {
        resolve_loop(*node.pattern, *node.source, span, [&] { resolve(node.item); });
    }
    void expression_of(const ast::Reduction& node, Span span) {
        resolve(node.callee);
        resolve(node.domain, span, [&] { resolve(node.body); });
    }
    void expression_of(const ast::Call& node, Span) {
        const auto* member = std::get_if<ast::Member>(&node.callee->node);
        resolve(member != nullptr ? member->base : node.callee);
        if (member == nullptr) {
            resolve_all(node.arguments);
            if (sources_.text(node.callee->span) == "choose") note_alternatives(node.arguments);
            return;
        }
        names_.directives.insert(member->name.span);
        const DirectiveSyntax* syntax = directive_named(member->name.text);
        const std::string form = syntax != nullptr ? syntax->form_for(node.arguments.size()).value_or("") : "";
        for (size_t i = 0; i < node.arguments.size(); ++i) {
            // There a bare name is a loop's or a memory's own, unless a parameter brings one.
            const auto* name = std::get_if<ast::Variable>(&node.arguments[i]->node);
            const Declaration* declared = name != nullptr ? find(name->text) : nullptr;
            const bool is_literal = name != nullptr && i < form.size() && (form[i] == 'L' || form[i] == 'M') &&
                                    (declared == nullptr || declared->kind != Kind::Parameter);
            if (!is_literal) resolve(node.arguments[i]);
            if (is_literal && form[i] == 'L') names_.loops.insert(node.arguments[i]->span);
        }
    }

    void note_alternatives(const ast::Exprs& choices) {
        std::vector<Span> loops;
        for (const ast::Expr* choice : choices)
            if (names_.undeclared.contains(choice->span)) loops.push_back(choice->span);
        if (!loops.empty()) names_.alternatives[loops[0]] = loops;
    }

    const elaboration::Modules& modules_;
    const Sources& sources_;
    const ast::File* tree_ = nullptr;
    Names names_;
    std::deque<Scope> scopes_;
    Table prelude_;
    std::map<const Module*, Table> exports_;
    std::map<std::string_view, std::pair<Span, Table>> algorithms_; ///< with what their schedules see
    std::map<const Declaration*, Table> variables_;                 ///< of each func
    size_t depth_ = 0;
    bool is_in_update_ = false;
};

} // namespace

Names resolve_names(const elaboration::Modules& modules, const Sources& sources) {
    return Resolver(modules, sources).run();
}

const DirectiveSyntax* directive_named(std::string_view name) {
    const auto found = std::ranges::find(directive_syntax(), name, &DirectiveSyntax::name);
    return found != directive_syntax().end() ? &*found : nullptr;
}

} // namespace hlsc::lsp
