#include "lsp/outline.hpp"

#include "lsp/hover.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc::lsp {

std::vector<Heading> outline(Analysis& analysis) {
    using enum Declaration::Kind;
    std::vector<Heading> all;
    std::set<Span> defined_later; // an output is listed as its func
    for (const auto& [use, earlier] : analysis.names().uses)
        if (analysis.names().declarations.contains(use)) defined_later.insert(earlier);
    for (const auto& [name, declaration] : analysis.names().declarations)
        if (name.file == 0 && (declaration.kind != Port || !defined_later.contains(name)) &&
            declaration.kind != Dimension && declaration.kind != Parameter && declaration.kind != Variable)
            all.push_back({declaration.kind, std::string(declaration.name.text), heading_of(declaration, analysis),
                           declaration.whole, name});
    for (const ast::Statement* item : analysis.tree().items)
        if (const auto* block = std::get_if<ast::Schedule>(&item->node))
            all.push_back({std::nullopt,
                           fmt::format("{}{}{}{}{}", block->algorithm.text, block->target.text.empty() ? "" : " for ",
                                       block->target.text, block->label.text.empty() ? "" : " as ", block->label.text),
                           "schedule", item->span, block->algorithm.span});
    std::ranges::sort(all, {}, &Heading::name_span);

    constexpr size_t deepest = 16;
    std::vector<Heading> top;
    for (Heading& heading : all) {
        std::vector<Heading>* level = &top;
        // The names of one `let (a, b)` share their statement.
        for (size_t depth = 0; depth < deepest && !level->empty() && level->back().whole != heading.whole &&
                               level->back().whole.contains(heading.whole);
             ++depth)
            level = &level->back().inside;
        level->push_back(std::move(heading));
    }
    return top;
}

} // namespace hlsc::lsp
