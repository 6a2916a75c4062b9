// The style: for each kind of node, what goes between its tokens.
#include "format/format.hpp"

#include "format/token_writer.hpp"
#include "syntax/parse.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>
#include <utility>

namespace hlsc {
namespace formatting {
namespace {

using namespace ast;

constexpr Break space{Break::Kind::Never, true};
constexpr Break space_at_margin{Break::Kind::Never, true, 0};
constexpr Break continuation{Break::Kind::Optional, true};
constexpr Break between_items{Break::Kind::Optional, true, 0};
constexpr Blanks around_statements{Blanks::First::Kept, true, true};

/// Operators of one rank are laid out as one chain.
int rank_of(Operator op) {
    constexpr Operator last_of_rank[] = {Operator::Remainder,    Operator::Subtract, Operator::ShiftRight,
                                         Operator::BitAnd,       Operator::BitXor,   Operator::BitOr,
                                         Operator::GreaterEqual, Operator::And};
    return static_cast<int>(std::ranges::lower_bound(last_of_rank, op) - std::begin(last_of_rank));
}

/// What a call, an index or a member applies to. Null for other nodes.
const Expr* base_of(const Expr& e) {
    if (const auto* call = std::get_if<Call>(&e.node)) return call->callee;
    if (const auto* reduction = std::get_if<Reduction>(&e.node)) return reduction->callee;
    if (const auto* index = std::get_if<Index>(&e.node)) return index->base;
    const auto* member = std::get_if<Member>(&e.node);
    return member != nullptr ? member->base : nullptr;
}

bool has_block(const Statement& item) {
    const auto* function = std::get_if<Function>(&item.node);
    return function != nullptr
               ? function->body.value == nullptr
               : std::holds_alternative<Algorithm>(item.node) || std::holds_alternative<Schedule>(item.node);
}

class Printer {
public:
    Printer(const File& tree, std::string_view source) : tree_(tree), source_(source), tokens_(tree, source, layout_) {}

    std::string run() {
        const Statement* previous = nullptr;
        for (const Statement* item : tree_.items) {
            const bool stands_apart = previous != nullptr && (has_block(*previous) || has_block(*item));
            tokens_.separate({Break::Kind::Forced, false, 0},
                             {stands_apart ? Blanks::First::Added : Blanks::First::Kept, true, true});
            print(*(previous = item));
        }
        tokens_.separate({Break::Kind::Forced, false, 0}, {Blanks::First::Kept, true, false});
        const size_t first_end = source_.find('\n');
        const bool is_crlf = first_end != std::string_view::npos && source_.substr(0, first_end).ends_with('\r');
        return layout_.render(is_crlf ? "\r\n" : "\n");
    }

private:
    struct Token {};
    static constexpr Token token{}; ///< stands for the next one, whatever it is

    /// Prints its arguments in order.
    void put(const auto&... parts) { (print(parts), ...); }
    void print(Token) { tokens_.write(); }
    void print(Break place) { tokens_.separate(place); }
    void print(const auto* node) { print(*node); }
    void print(const std::invocable auto& part) { part(); }

    void group(Style style, const auto&... parts) {
        if (style != Style::Hanging) tokens_.separate({});
        layout_.open(style);
        put(parts...);
        layout_.close();
    }
    void hang(const auto& part) { group(Style::Hanging, continuation, part); }
    /// The next token, the parts and the closing bracket. If they do not fit, the brackets get lines of their own.
    void bracket(bool is_open, const auto&... parts) {
        const Break::Kind kind = is_open ? Break::Kind::Forced : Break::Kind::Optional;
        group(
            Style::Together, token, Break{kind}, [&] { group(Style::Packed, parts...); }, Break{kind, false, 0}, token);
    }
    void print_if(const Expr* e, Break before_word, Break after_word = space) {
        if (e != nullptr) put(before_word, token, after_word, e);
    }

    /// With `keeps_rows`, each item that starts a line in the source does so still.
    void items(const auto& list, bool keeps_rows = false, Break between = between_items) {
        for (const auto& item : list) {
            if (&item != &list.front()) {
                put(token);
                put(keeps_rows && tokens_.next_starts_a_line() ? Break{Break::Kind::Forced, false, 0} : between);
            }
            print(item);
        }
        if (tokens_.next() == ",") put(token);
    }
    /// A comma after the last item keeps a list open.
    void list(const auto& all) {
        const bool is_open = tokens_.list_ends_in_comma();
        if (all.empty()) return put(token, token);
        bracket(is_open, [&] { items(all, is_open); });
    }

    // Statements

    void print(const Statement& statement) {
        group(Style::Together, [&] {
            if (statement.approx) put(token, space);
            std::visit([&](const auto& node) { print(node); }, statement.node);
        });
    }
    void print(const Block& block) {
        put(space_at_margin, token);
        Blanks blanks{Blanks::First::None, true, true};
        for (const Statement* statement : block.statements) {
            tokens_.separate({Break::Kind::Forced}, std::exchange(blanks, around_statements));
            print(statement);
        }
        blanks.keeps_last = false;
        tokens_.separate({block.statements.empty() ? Break::Kind::Never : Break::Kind::Forced, false, 0}, blanks);
        put(token);
    }
    void print(const Body& body) {
        body.value != nullptr ? put([&] { value(body.value); }, token) : print(body.block);
    }
    void value(const Expr* e) {
        put(space, token, [&] { hang(e); });
    }
    void result(const auto& part) {
        hang([&] { put(token, space, part); });
    }

    void print(const Import&) { put(token, space, token, token); }
    void print(const Extern& node) {
        put(token, space, token, space, token, node.parameters, [&] { result(node.result); }, token);
    }
    void print(const Algorithm& node) {
        put(token, space, token, node.inputs, [&] { result(node.outputs); }, node.block);
    }
    void print(const Schedule& node) {
        for (put(token); tokens_.next() != "{";) put(space, token);
        print(node.block);
    }
    void print(const Function& node) { put(token, space, token, node.parameters, node.body); }
    void print(const Let& node) {
        put(token, space, node.pattern, [&] { print_if(node.type, {}); }, Body{node.value});
    }
    void print(const Func& node) {
        put(token, space, node.pattern, node.variables, [&] { print_if(node.type, {}); }, node.body);
    }
    void print(const Assignment& node) {
        group(
            Style::Together, node.target, [&] { value(node.value); }, [&] { domain(node.domain, continuation); },
            token);
    }
    void print(const Update& node) {
        group(Style::Together, token, space, node.func, [&] { domain(node.domain, continuation); });
        print(node.block);
    }
    void print(const Require& node) {
        group(Style::Together, token, space, node.condition, token, continuation, token, token);
    }
    void print(const Return& node) { put(token, space, node.value, token); }
    void print(const Effect& node) { put(node.call, token); }
    void print(const For& node) { put(token, space, node.pattern, space, token, space, node.source, node.block); }
    void print(const If& node) {
        put(token, space, node.condition, node.then);
        if (tokens_.next() != "else") return;
        put(space_at_margin, token);
        if (tokens_.next() == "{") return print(node.otherwise);
        put(space, std::get<If>(node.otherwise.statements[0]->node));
    }

    // Their parts

    void print(const Parameters& parameters) { list(parameters); }
    void print(const Parameter& node) {
        if (node.gathers) put(token);
        put(token);
        print_if(node.like, space);
        print_if(node.type, {});
        if (node.dimensions) list(*node.dimensions);
        print_if(node.allowed, space);
        print_if(node.default_value, space);
    }
    void print(const Dimension& node) {
        put(token);
        print_if(node.demanded, {});
        print_if(node.default_range, space);
    }
    void print(const Pattern& node) {
        if (!node.parts.empty()) return list(node.parts);
        put(token);
        for (const Expr* index : node.indices) put(token, index, token);
    }
    void print(const Domain::Loop& loop) { put(token, space, token, space, loop.range); }
    void domain(const Domain& node, Break before) {
        if (node.loops.empty()) return print_if(node.where, before);
        put(before);
        group(
            Style::Packed, token, space, [&] { items(node.loops, false, continuation); },
            [&] { print_if(node.where, between_items); });
    }

    // Expressions

    void print(const Expr& e) {
        if (base_of(e) != nullptr) return postfix_chain(e);
        std::visit([&](const auto& node) { form(node); }, e.node);
    }
    void form(const auto&) { put(token); }
    void form(const Group& node) { put(token, node.inner, token); }
    void form(const Tuple& node) {
        node.items.size() == 1 ? put(token, node.items[0], token, token) : arguments(node.items);
    }
    void form(const Array& node) { list(node.items); }
    void form(const Spread& node) { put(token, node.inner); }
    void form(const Unary& node) { put(token, node.operand); }
    void form(const Range& node) { put(node.min, token, node.end); }
    void form(const Lambda& node) {
        put(token, node.function->parameters, [&] { value(node.function->body.value); });
    }
    void form(const Comprehension& node) {
        bracket(false, node.item, between_items, token, space, node.pattern, space, token, space, node.source);
    }
    void form(const Binary& node) {
        // A loop, since nothing limits the length of a chain.
        std::vector<const Binary*> chain{&node};
        for (const Binary* left = nullptr; (left = std::get_if<Binary>(&chain.back()->left->node)) != nullptr &&
                                           rank_of(left->op) == rank_of(node.op);)
            chain.push_back(left);
        group(Style::Packed, chain.back()->left, [&] {
            for (const Binary* link : std::views::reverse(chain)) put(continuation, token, space, link->right);
        });
    }
    void form(const Conditional& node) {
        const bool is_chain = std::holds_alternative<Conditional>(node.otherwise->node);
        group(Style::Together, [&] {
            for (const Conditional* link = &node; link != nullptr;) {
                put(link->condition, is_chain ? space : continuation, token, space, link->then, continuation, token,
                    space);
                const Expr* otherwise = link->otherwise;
                if ((link = std::get_if<Conditional>(&otherwise->node)) == nullptr) put(otherwise);
            }
        });
    }

    /// Parentheses hug a last item that is a list itself, if that is alone or kept open.
    void arguments(const Exprs& all) {
        const bool hugs = !all.empty() && !tokens_.list_ends_in_comma() &&
                          ((all.size() == 1 && (std::holds_alternative<Array>(all[0]->node) ||
                                                std::holds_alternative<Comprehension>(all[0]->node))) ||
                           tokens_.ends_in_open_list(all.back()->span));
        hugs ? put(token, [&] { items(all, false, space); }, token) : list(all);
    }

    /// A chain of directives that is too long gets a line for each but the first.
    void postfix_chain(const Expr& whole) {
        std::vector<const Expr*> chain{&whole};
        while (const Expr* base = base_of(*chain.back())) chain.push_back(base);
        std::ranges::reverse(chain);
        group(Style::Together, chain[0], [&] {
            for (size_t i = 1; i < chain.size(); ++i) {
                const auto& node = chain[i]->node;
                if (const auto* call = std::get_if<Call>(&node))
                    arguments(call->arguments);
                else if (const auto* reduction = std::get_if<Reduction>(&node))
                    bracket(false, reduction->body, [&] { domain(reduction->domain, between_items); });
                else if (const auto* index = std::get_if<Index>(&node))
                    put(token, index->index, token);
                else if (std::holds_alternative<Call>(chain[i - 1]->node))
                    put(Break{Break::Kind::Optional}, token, token);
                else // `1.x` would be a malformed number
                    put(std::holds_alternative<Integer>(chain[i - 1]->node) ? space : Break{}, token, token);
            }
        });
    }

    const File& tree_;
    std::string_view source_;
    Layout layout_;
    TokenWriter tokens_;
};

} // namespace
} // namespace formatting

std::optional<std::string> formatted(uint32_t file, const Sources& sources, Diagnostics& diagnostics) {
    const int errors_before = diagnostics.error_count();
    const std::unique_ptr<ast::File> tree = parse(file, sources, diagnostics);
    if (diagnostics.error_count() > errors_before) return std::nullopt;
    std::string text = formatting::Printer(*tree, sources[file].text).run();
    if (text.size() <= largest_source) return text;
    diagnostics
        .error("limit", {{file, 0, 0}},
               fmt::format("formatted, this would pass the limit of {} MiB in a source file", largest_source >> 20))
        .fix("move a part of it into a file that it imports");
    return std::nullopt;
}

} // namespace hlsc
