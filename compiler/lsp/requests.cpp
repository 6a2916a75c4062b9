// The session's answers to an editor's questions.
#include "format/format.hpp"
#include "lsp/hover.hpp"
#include "lsp/session.hpp"
#include "lsp/symbols.hpp"
#include "lsp/tokens.hpp"

namespace hlsc::lsp {
namespace {

std::string path_in(const Json& parameters) { return path_of(parameters.at("textDocument").at("uri")); }

Span word_in(const Analysis& analysis, const Json& parameters) {
    return word_around(analysis.sources()[0].text, offset_of(analysis.sources(), parameters.at("position")));
}

} // namespace

Json Session::hover(const Json& parameters) {
    Analysis& analysis = analysis_of(path_in(parameters));
    const Span word = word_in(analysis, parameters);
    const std::string text = hover_text(analysis, word);
    if (text.empty()) return {};
    return {{"contents", markdown(text)}, {"range", range_of(analysis.sources(), word)}};
}

Json Session::completion(const Json& parameters) {
    const Analysis& analysis = analysis_of(path_in(parameters));
    const Span word = word_in(analysis, parameters);
    constexpr int by_trigger_character = 2;
    const bool is_by_punctuation =
        parameters.value(Json::json_pointer("/context/triggerKind"), 0) == by_trigger_character;
    const std::vector<Completion> offers = complete(workspace_, path_in(parameters), word.begin, is_by_punctuation);
    const Json range = range_of(analysis.sources(), word);
    Json items = Json::array();
    for (const Completion& offer : offers) items.push_back(completion_item(offer, items.size(), range));
    return {{"isIncomplete", false}, {"items", items}};
}

Json Session::definition(const Json& parameters) {
    Analysis& analysis = analysis_of(path_in(parameters));
    const Span word = word_in(analysis, parameters);
    Json locations = Json::array();
    for (const Span declaration : declarations_of(word, find_links(analysis), analysis.names()))
        locations.push_back(location(analysis.sources(), declaration));
    for (const auto& [import, module] : analysis.modules().main().imports)
        if (import.contains(word)) locations.push_back(location(analysis.sources(), {module->file, 0, 0}));
    return locations;
}

Json Session::references(const Json& parameters) {
    const std::string path = path_in(parameters);
    const Symbol symbol = find_symbol(workspace_, path, word_in(analysis_of(path), parameters).begin);
    const bool wants_declarations = parameters.value(Json::json_pointer("/context/includeDeclaration"), true);
    Json locations = Json::array();
    for (const Span occurrence : symbol.occurrences)
        if (wants_declarations || !symbol.declarations.contains(occurrence))
            locations.push_back(location(symbol.sources, occurrence));
    return locations;
}

Json Session::prepare_rename(const Json& parameters) {
    Analysis& analysis = analysis_of(path_in(parameters));
    const Span word = word_in(analysis, parameters);
    return declarations_of(word, find_links(analysis), analysis.names()).empty() ? Json()
                                                                                 : range_of(analysis.sources(), word);
}

Json Session::rename(const Json& parameters) {
    const std::string path = path_in(parameters);
    const std::string name = parameters.at("newName");
    const Symbol symbol = find_symbol(workspace_, path, word_in(analysis_of(path), parameters).begin);
    check_rename(workspace_, symbol, name);
    Json changes;
    for (const Span occurrence : symbol.occurrences)
        changes[uri_for(symbol.sources[occurrence.file].path)].push_back(text_edit(symbol.sources, {occurrence, name}));
    return {{"changes", changes}};
}

Json Session::symbols(const Json& parameters) {
    Analysis& analysis = analysis_of(path_in(parameters));
    Json list = Json::array();
    for (const Heading& heading : outline(analysis)) list.push_back(document_symbol(analysis.sources(), heading));
    return list;
}

Json Session::formatting(const Json& parameters) {
    const Sources& sources = analysis_of(path_in(parameters)).sources();
    Diagnostics shown_already;
    const std::string_view before = sources[0].text;
    const std::optional<std::string> result = formatted(0, sources, shown_already);
    if (!result || *result == before) return Json::array();

    // Only whole lines from the first change to the last are replaced, so that most marks and cursors stay.
    const std::string_view after = *result;
    const auto same_start = static_cast<uint32_t>(std::ranges::mismatch(before, after).in1 - before.begin());
    const size_t begin = before.substr(0, same_start).rfind('\n') + 1;
    size_t same_end = std::mismatch(before.rbegin(), before.rend() - static_cast<ptrdiff_t>(begin), after.rbegin(),
                                    after.rend() - static_cast<ptrdiff_t>(begin))
                          .first -
                      before.rbegin();
    while (same_end > 0 && (same_end == before.size() || before[before.size() - same_end - 1] != '\n')) --same_end;
    const Span changed{0, static_cast<uint32_t>(begin), static_cast<uint32_t>(before.size() - same_end)};
    return Json::array(
        {text_edit(sources, {changed, std::string(after.substr(begin, after.size() - same_end - begin))})});
}

Json Session::code_actions(const Json& parameters) {
    Analysis& analysis = analysis_of(path_in(parameters));
    const Sources& sources = analysis.sources();
    // Editors ask for the cursor alone, and users expect the fixes for its line.
    const auto line_at = [&](const char* end) {
        const uint32_t offset = offset_of(sources, parameters.at("range").at(end));
        return sources.line_of({0, offset, offset});
    };
    const Span lines = join(line_at("start"), line_at("end"));
    Json actions = Json::array();
    for (const Problem& problem : find_problems(analysis, [] { return false; }).value_or(std::vector<Problem>())) {
        if (problem.span.end < lines.begin || problem.span.begin > lines.end) continue;
        for (const QuickFix& fix : problem.fixes)
            actions.push_back(
                {{"title", fix.title},
                 {"kind", "quickfix"},
                 {"diagnostics", Json::array({diagnostic(sources, problem)})},
                 {"edit", {{"changes", {{uri_for(sources[0].path), Json::array({text_edit(sources, fix.edit)})}}}}}});
    }
    return actions;
}

} // namespace hlsc::lsp
