#include "lsp/problems.hpp"

#include "ir/verify.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace hlsc::lsp {
namespace {

constexpr size_t longest_title = 60;
constexpr size_t most_calls = 8;

bool reaches(const elaboration::Module& module, uint32_t file, std::set<uint32_t>& seen) {
    return seen.insert(module.file).second &&
           (module.file == file || std::ranges::any_of(module.imports, [&](const auto& import) {
                return reaches(*import.second, file, seen);
            }));
}

/// The import of the main file that leads to `file`.
Span import_of(const Analysis& analysis, uint32_t file) {
    std::set<uint32_t> seen;
    for (const auto& [import, module] : analysis.modules().main().imports)
        if (reaches(*module, file, seen)) return import;
    return {};
}

/// A directive with its dot, or its whole statement if nothing else there has an effect.
Span removal_of(const Analysis& analysis, Span directive) {
    const Sources& sources = analysis.sources();
    const auto call = std::ranges::find_if(analysis.tree().expressions, [&](const ast::Expr& e) {
        return e.span.end == directive.end && std::holds_alternative<ast::Call>(e.node);
    });
    ensure(call != analysis.tree().expressions.end(), "only a directive is removed");
    const ast::Expr& subject = *std::get<ast::Member>(std::get<ast::Call>(call->node).callee->node).base;
    for (const ast::Statement& statement : analysis.tree().statements) {
        const auto* effect = std::get_if<ast::Effect>(&statement.node);
        if (effect == nullptr || effect->call != &*call || std::holds_alternative<ast::Call>(subject.node)) continue;
        const Span line = sources.line_of(statement.span);
        const bool is_alone = line.end == statement.span.end &&
                              sources.text(line).find_first_not_of(" \t") == statement.span.begin - line.begin;
        return is_alone ? Span{0, line.begin, sources.line(0, sources.position(line).line + 1).begin} : statement.span;
    }
    return {0, subject.span.end, directive.end};
}

QuickFix quick_fix(const Analysis& analysis, const Edit& edit) {
    const auto shown = [](std::string_view text) {
        text = text.substr(0, text.find_last_not_of(" \n.") + 1);
        const std::string_view start = text.substr(0, std::min(text.find('\n'), longest_title));
        return fmt::format("`{}{}`", start, start == text ? "" : "...");
    };
    if (edit.text.empty())
        return {"Remove " + shown(analysis.sources().text(edit.span)), {removal_of(analysis, edit.span), ""}};
    return {(edit.span.begin == edit.span.end ? "Add " : "Write ") + shown(edit.text), edit};
}

Problem problem_of(const Analysis& analysis, const Diagnostic& diagnostic) {
    const Sources& sources = analysis.sources();
    Problem problem{diagnostic.severity, diagnostic.code, {}, diagnostic.message};
    if (!diagnostic.remedy.empty()) problem.message += "\nfix: " + diagnostic.remedy;
    // The text of a -D has a number past those of the files.
    const auto is_users = [&](Span span) { return span.file < sources.size() && !sources[span.file].is_standard; };

    std::vector<Span> chain{diagnostic.origin.span};
    chain.insert(chain.end(), diagnostic.origin.calls.begin(), diagnostic.origin.calls.end());
    std::erase_if(chain, std::not_fn(is_users));
    const auto here = std::ranges::find(chain, 0, &Span::file);
    problem.span = here != chain.end() ? *here : chain.empty() ? Span{} : import_of(analysis, chain[0].file);
    if (!chain.empty() && chain[0].file != 0) {
        problem.message =
            fmt::format("in {}:{}: {}", sources[chain[0].file].path, sources.position(chain[0]).line, problem.message);
        problem.notes.push_back({chain[0], "it is here"});
    }
    std::ranges::copy_if(diagnostic.notes, std::back_inserter(problem.notes), is_users, &Note::span);
    for (const Span call : chain | std::views::drop(1) | std::views::take(most_calls))
        if (call != problem.span) problem.notes.push_back({call, "in the call made here"});
    for (const Edit& edit : diagnostic.edits)
        if (edit.span.file == 0) problem.fixes.push_back(quick_fix(analysis, edit));
    return problem;
}

} // namespace

std::optional<std::vector<Problem>> find_problems(Analysis& analysis, const std::function<bool()>& is_outdated) {
    std::vector<Problem> problems;
    std::set<std::pair<Span, std::string>> seen;
    const auto add = [&](Problem problem) {
        if (seen.emplace(problem.span, problem.message).second) problems.push_back(std::move(problem));
    };
    for (const Diagnostic& error : analysis.syntax_errors().all()) add(problem_of(analysis, error));
    if (!problems.empty()) return problems; // what could not be read would look undeclared

    for (size_t variant = 0; variant < analysis.variants().size(); ++variant) {
        if (is_outdated()) return std::nullopt;
        const Build& build = analysis.build(variant, LastStage::Lowering);
        if (!build.compilation) {
            const std::vector<Span>& blocks = analysis.variants()[variant].blocks;
            add({Severity::Error, "compile", blocks.empty() ? Span{} : analysis.sources().line_of(blocks[0]),
                 build.failure});
            continue;
        }
        for (const Diagnostic& diagnostic : build.compilation->diagnostics.all()) add(problem_of(analysis, diagnostic));
    }
    return problems;
}

} // namespace hlsc::lsp
