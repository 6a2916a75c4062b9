#include "ir/print.hpp"

#include "ir/traverse.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

struct Spelling {
    const char* text;
    int precedence; ///< higher binds tighter
};

constexpr int conditional = 1, additive = 9, multiplicative = 10, prefix = 11, function = 12;
constexpr uint32_t shallowest_named = 3;

Spelling spelling_of(Expr e) {
    const bool logical = e->type.is_bool();
    switch (e->op) {
    case Op::Choose: return {"?", conditional};
    case Op::Or: return logical ? Spelling{"||", 2} : Spelling{"|", 5};
    case Op::And: return logical ? Spelling{"&&", 3} : Spelling{"&", 7};
    case Op::Eq: return {"==", 4};
    case Op::Ne: return {"!=", 4};
    case Op::Lt: return {"<", 4};
    case Op::Le: return {"<=", 4};
    case Op::Xor: return {"^", 6};
    case Op::Shl: return {"<<", 8};
    case Op::Shr: return {">>", 8};
    case Op::Add:
    case Op::Sum: return {"+", additive};
    case Op::Sub: return {"-", additive};
    case Op::Mul: return {"*", multiplicative};
    case Op::Div: return {"/", multiplicative};
    case Op::Mod: return {"%", multiplicative};
    case Op::Neg: return {"-", prefix};
    case Op::Not: return {logical ? "!" : "~", prefix};
    case Op::Abs: return {"abs", function};
    case Op::Seldom: return {"seldom", function};
    case Op::Popcount: return {"popcount", function};
    case Op::Clz: return {"clz", function};
    case Op::Sqrt: return {"sqrt", function};
    case Op::Floor: return {"floor", function};
    case Op::Ceil: return {"ceil", function};
    case Op::Round: return {"round", function};
    case Op::Trunc: return {"trunc", function};
    case Op::Min: return {"min", function};
    case Op::Max: return {"max", function};
    case Op::Fma: return {"fma", function};
    case Op::Trace: return {TracedAccess::of(e).is_store ? "trace_store" : "trace_load", function};
    case Op::Fetch: return {e->payload != 0 ? "filter" : "fetch", function};
    case Op::Select: return {"select", function};
    default: return {"", function};
    }
}

std::string print_constant(Expr e) {
    if (e->type.is_bool()) return e->payload != 0 ? "true" : "false";
    if (const auto real = as_real(e)) {
        const std::string text =
            e->type == types::f64 ? fmt::format("{}", *real) : fmt::format("{}", static_cast<float>(*real));
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    return e->type.is_unsigned() ? std::to_string(static_cast<uint64_t>(e->payload)) : std::to_string(e->payload);
}

ExprPrinter printer_for(const Pipeline& pipeline) {
    return ExprPrinter([&pipeline](Expr call) {
        const Callee callee = Callee::of(call);
        const Func& func = pipeline.funcs[callee.func];
        return func.types.size() == 1 ? func.path : fmt::format("{}.{}", func.path, callee.element);
    });
}

} // namespace

std::vector<std::string> ExprPrinter::name_shared(std::span<const Expr> roots) {
    std::unordered_map<Expr, int> uses;
    for (const Expr root : roots) ++uses[root];
    visit(roots, [&](Expr e) {
        if (names_.contains(e)) return false;
        for (const Expr arg : e->args) ++uses[arg];
        return true;
    });
    std::vector<Expr> shared;
    for (const auto& [e, count] : uses)
        if (e && count > 1 && e->depth >= shallowest_named && !names_.contains(e)) shared.push_back(e);
    std::ranges::sort(shared, ByCreation{});

    std::vector<std::string> lines;
    for (const Expr e : shared) {
        const std::string name = fmt::format("t{}", ++names_made_);
        lines.push_back(fmt::format("let {} = {}", name, print(e)));
        names_.emplace(e, name);
        named_.push_back(e);
    }
    return lines;
}

void ExprPrinter::close_scope(size_t scope) {
    for (; named_.size() > scope; named_.pop_back()) names_.erase(named_.back());
}

std::string ExprPrinter::print_list(std::span<const Expr> items) const {
    std::string text;
    for (const Expr item : items) text += (text.empty() ? "" : ", ") + print(item);
    return text;
}

std::string ExprPrinter::print(const Range& range) const {
    const std::string text = print(range.min, additive) + (range.inclusive ? "..=" : "..") + print(range.end, additive);
    return range.reversed ? "reverse(" + text + ")" : text;
}

std::string ExprPrinter::print(Expr e, int context) const {
    if (const auto named = names_.find(e); named != names_.end()) return named->second;
    // Conversions to the index type change no value, and would only clutter.
    if (e->op == Op::Cast && e->type.is_index()) return print(e[0], context);
    const auto [symbol, precedence] = spelling_of(e);
    std::string text;
    if (precedence == function)
        text = print_call(e);
    else if (precedence == prefix)
        text = symbol + print(e[0], function);
    else if (e->op == Op::Sum)
        text = print_sum(e);
    else if (e->op == Op::Choose)
        text = fmt::format("{} ? {} : {}", print(e[0], precedence + 1), print(e[1], precedence + 1), print(e[2]));
    else
        text = fmt::format("{} {} {}", print(e[0], precedence + (e->type.is_bool() ? 1 : 0)), symbol,
                           print(e[1], precedence + 1));
    return precedence < context ? "(" + text + ")" : text;
}

std::string ExprPrinter::print_sum(Expr e) const {
    std::string text;
    const auto append = [&](int64_t sign, const std::string& term) {
        if (text.empty())
            text = sign < 0 ? "-" + term : term;
        else
            text += (sign < 0 ? " - " : " + ") + term;
    };
    for (const bool positive : {true, false})
        for (size_t i = 0; i < e->args.size(); ++i) {
            const int64_t coefficient = e->coefficients[i];
            if ((coefficient > 0) != positive) continue;
            const int64_t size = std::abs(coefficient);
            append(coefficient,
                   size == 1 ? print(e[i], multiplicative) : fmt::format("{} * {}", size, print(e[i], prefix)));
        }
    if (e->payload != 0) append(e->payload, std::to_string(std::abs(e->payload)));
    return text;
}

std::string ExprPrinter::print_call(Expr e) const {
    switch (e->op) {
    case Op::Const: return print_constant(e);
    case Op::Var: return e->graph->name(e);
    case Op::Cast: return fmt::format("{}({})", to_string(e->type), print(e[0]));
    case Op::Reinterpret: return fmt::format("reinterpret({}, {})", to_string(e->type), print(e[0]));
    case Op::Pick: return fmt::format("[{}][{}]", print_list(e->args.subspan(1)), print(e[0]));
    case Op::Call:
    case Op::Load: return fmt::format("{}({})", accessed_name_(e), print_list(e->args));
    case Op::Extern: return fmt::format("{}({})", e->graph->name(e), print_list(e->args));
    case Op::Result: return fmt::format("{}[{}]", print(e[0]), e->payload);
    case Op::Fold: {
        const Fold fold = Fold::of(e);
        return fmt::format("fold(({}) = ({}), then ({}) over {} in {})", print_list(fold.accumulators),
                           print_list(fold.initial), print_list(fold.step), print(fold.variable), print(fold.range));
    }
    default: return fmt::format("{}({})", spelling_of(e).text, print_list(e->args));
    }
}

std::string to_string(Expr e, const Pipeline& pipeline) {
    ExprPrinter printer = printer_for(pipeline);
    std::string text;
    for (const std::string& line : printer.name_shared(std::span(&e, 1))) text += line + "; ";
    return text + printer.print(e);
}

std::string to_string(const Prototype& prototype) {
    std::string parameters;
    for (size_t i = 0; i < prototype.parameters.size(); ++i)
        parameters += fmt::format("{}a{}: {}", i == 0 ? "" : ", ", i, to_string(prototype.parameters[i]));
    return fmt::format("extern fn {}({}) -> {}", prototype.name, parameters, to_string(prototype.result));
}

std::string to_string(const Pipeline& pipeline) {
    std::string text = fmt::format("algorithm {}\n", pipeline.name);
    for (const Func& func : pipeline.funcs)
        for (const Definition& definition : func.definitions) {
            ExprPrinter printer = printer_for(pipeline);
            for (const std::string& line : printer.name_shared(definition.expressions())) text += "    " + line + "\n";
            text += fmt::format("    {}({}) = {}", func.path, printer.print_list(definition.coordinates),
                                printer.print_list(definition.values));
            for (const OverLoop& loop : definition.over)
                text += fmt::format("{} {} in {}", &loop == definition.over.data() ? " over" : ",", loop.name,
                                    printer.print(loop.range));
            text += definition.where ? " where " + printer.print(definition.where) + "\n" : "\n";
        }
    return text;
}

} // namespace hlsc
