#include "lsp/stand_in.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::lsp {
namespace {

constexpr int most_rounds = 8;

/// A directive with no arguments that can be called on whatever `syntax` can. It is never applied.
std::string_view stand_in_for(const DirectiveSyntax& syntax) {
    if (syntax.takes_inputs) return "texture()";
    return syntax.topic == Topic::Loops || syntax.kind == DirectiveKind::Rfactor ? "host()" : "auto()";
}

void blank_statement(std::string& text, const Analysis& analysis, const Diagnostic& error, uint32_t kept) {
    const Span outermost = error.origin.calls.empty() ? error.origin.span : error.origin.calls.back();
    // The parser makes a statement before the one around it.
    const auto found = std::ranges::find_if(analysis.tree().statements,
                                            [&](const ast::Statement& s) { return s.span.contains(outermost); });
    if (error.severity == Severity::Warning || found == analysis.tree().statements.end() ||
        found->span.contains({0, kept, kept}))
        return;
    const Span span = found->span;
    text.replace(span.begin, span.end - span.begin, span.end - span.begin, ' ');
}

/// The stand-in is at `offset`, and `before` holds the directive that tells its first argument.
std::vector<StandIn::Instance> find_instances(const Program& program, uint32_t offset, Span before) {
    std::vector<StandIn::Instance> instances;
    std::optional<FuncRef> first;
    const std::vector<Directive>& all = program.schedule.directives;
    for (size_t at = 0; at < all.size(); ++at) {
        const Span span = all[at].origin.span;
        if (before.contains(span)) first = all[at].subject;
        if (span.file == 0 && span.begin == offset) instances.push_back({at, all[at].subject, first});
    }
    return instances;
}

} // namespace

std::optional<StandIn> compile_stand_in(const Workspace& workspace, const std::string& path, const Cursor& cursor,
                                        const Cursor::Call& call, const DirectiveSyntax& syntax) {
    const std::string_view stand_in = stand_in_for(syntax);
    const std::string cut = cursor.finished(call.name.begin, stand_in);
    const bool has_host = call.argument > 0 && syntax.forms.starts_with('F') && syntax.kind != DirectiveKind::Prefetch;
    const std::string probe = has_host ? fmt::format("{}\n.auto();", cursor.text_of(call.first)) : "";
    const Span before{0, cursor.statement_offset(), static_cast<uint32_t>(cursor.statement_offset() + probe.size())};
    const auto offset = static_cast<uint32_t>(call.name.begin + probe.size());

    // The rest of the chain counts, unless it is in error.
    for (std::string text : {cursor.replaced(call, stand_in).value_or(cut), cut}) {
        text.insert(before.begin, probe);
        std::string earlier;
        for (int round = 0; round < most_rounds && std::exchange(earlier, text) != text; ++round) {
            auto analysis = std::make_unique<Analysis>(path, text, workspace);
            for (const size_t variant : analysis->variants_at(offset)) {
                const Compilation* compilation = analysis->build(variant, LastStage::Bounds).compilation.get();
                if (compilation == nullptr) continue;
                for (const Algorithm& algorithm : compilation->algorithms)
                    if (auto instances = find_instances(algorithm.program, offset, before);
                        !instances.empty() && algorithm.bounds.variables)
                        return StandIn{std::move(analysis), &algorithm, compilation->target, std::move(instances)};
                for (const Diagnostic& error : compilation->diagnostics.all())
                    blank_statement(text, *analysis, error, offset);
            }
        }
    }
    return std::nullopt;
}

} // namespace hlsc::lsp
