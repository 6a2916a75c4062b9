#include "lsp/hover.hpp"

#include "elaborate/builtins.hpp"
#include "lsp/links.hpp"
#include "lsp/manual.hpp"
#include "schedule/schedule.hpp"
#include "tools/explain/sections.hpp"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>
#include <ranges>

namespace hlsc::lsp {
namespace {

constexpr size_t longest_heading = 400;
constexpr size_t most_types = 4;
constexpr size_t most_funcs = 3; ///< of a family, for each schedule
constexpr size_t most_schedules = 4;

std::string code_block(std::string_view language, std::string_view text) {
    return fmt::format("```{}\n{}{}```", language, text, text.ends_with('\n') ? "" : "\n");
}

/// Where it is computed, as a directive would say it.
std::string place_of(const Schedule& schedule, FuncId func) {
    const auto holds = [&](const Contents& contents) {
        return std::ranges::count(contents.placed, func, &Placed::func) > 0;
    };
    std::set<std::string> places;
    if (holds(schedule.root)) places.emplace("the root");
    for (const FuncSchedule& host : schedule.of)
        for (const Nest& nest : host.nests)
            for (const Loop& loop : nest.loops)
                if (holds(loop.contents))
                    places.insert(fmt::format("({}, {})", schedule.name_of({loop.site.func, loop.site.nest}),
                                              nest.name_of(loop)));
    return fmt::to_string(fmt::join(places, " and "));
}

std::string describe_func(const Build& build, const Algorithm& algorithm, FuncId func) {
    Diagnostics none;
    const Schedule schedule =
        apply_schedule(*algorithm.extended, algorithm.directives, build.compilation->target.device, none).value();
    Wording wording(algorithm.program, match_arguments(algorithm.pipeline(), {}, {}), build.compilation->sources);
    wording.follow(algorithm.lowered->outline);
    const std::string& path = algorithm.extended->pipeline.funcs[func].path;
    for (FuncEntry& entry : func_entries(*algorithm.lowered, algorithm, {}, wording)) {
        if (std::ranges::count(entry.funcs, func) == 0) continue;
        if (!schedule.of[func].is_stored)
            return fmt::format("{}{}\n{}", path, entry.heading.substr(entry.heading.find(": ")),
                               table(entry.rows, "<<", 2));
        std::vector<Row> rows{{"computed at", place_of(schedule, func)}};
        for (const Nest& nest : schedule.of[func].nests)
            if (!nest.specialized && !nest.loops.empty())
                rows.push_back({nest.definition == 0 ? "loops" : fmt::format("update({})", nest.definition - 1),
                                fmt::to_string(fmt::join(nest.loop_names(), ", "))});
        std::ranges::move(entry.rows, std::back_inserter(rows));
        return fmt::format("{}\n{}", entry.heading, table(rows, "<<", 2));
    }
    return fmt::format("{}: no output uses it\n", path);
}

/// What one schedule makes of the funcs that a name has stood for. `index` is the `[3]` after it, if there is one.
std::string describe_funcs_of(Analysis& analysis, size_t variant, Span name, std::string_view index) {
    const Build& build = analysis.build(variant, LastStage::Lowering);
    const auto observed = build.observations.declared.find(name);
    if (observed == build.observations.declared.end() || observed->second.funcs.empty()) return {};
    const std::string heading = analysis.variants()[variant].heading();
    std::vector<std::pair<const Algorithm*, FuncId>> funcs;
    for (const auto& [algorithm_name, func] : observed->second.funcs)
        if (const Algorithm* algorithm = build.algorithm_named_at(algorithm_name);
            algorithm != nullptr && algorithm->lowered)
            funcs.emplace_back(algorithm, func);
    if (funcs.empty()) return fmt::format("Its place {} is unknown while the file has errors.", heading);
    const auto is_another = [&](const auto& entry) {
        return !entry.first->extended->pipeline.funcs[entry.second].path.ends_with(index);
    };
    if (!std::ranges::all_of(funcs, is_another)) std::erase_if(funcs, is_another);

    std::string text;
    for (const auto& [algorithm, func] : funcs | std::views::take(most_funcs))
        text += describe_func(build, *algorithm, func);
    if (funcs.size() > most_funcs) text += "and more\n";
    const WrittenSchedule& written = funcs[0].first->program.schedule;
    const char* how = !written.automatic           ? ""
                      : written.directives.empty() ? "automatically "
                                                   : "in part automatically ";
    return fmt::format("Scheduled {}{}:\n\n{}", how, heading, code_block("text", text));
}

/// `name` is where its values were observed, and `word` is under the pointer.
std::vector<std::string> describe_declaration(Analysis& analysis, const Declaration& declaration, Span name,
                                              Span word) {
    const std::string_view after = std::string_view(analysis.sources()[0].text).substr(word.end);
    const std::string_view index = after.starts_with('[') ? after.substr(0, after.find(']') + 1) : "";
    std::vector<size_t> variants = analysis.variants_at(word.begin);
    variants.resize(std::min(variants.size(), most_schedules));
    std::vector<std::string> types;
    bool has_funcs = false;
    for (const size_t variant : variants) {
        const auto& declared = analysis.build(variant, LastStage::Bounds).observations.declared;
        const auto observed = declared.find(name);
        if (observed == declared.end() || declaration.kind == Declaration::Kind::Fn) continue;
        has_funcs = has_funcs || !observed->second.funcs.empty();
        for (const std::string& type : observed->second.types)
            if (std::ranges::count(types, type) == 0) types.push_back(type);
    }
    if (types.size() > most_types) types.assign({types[0], types[1], "...", types.back()});

    std::vector<std::string> paragraphs{code_block("hls", heading_of(declaration, analysis))};
    if (!types.empty()) paragraphs.push_back(fmt::format("`{}`", fmt::join(types, "`, `")));
    paragraphs.push_back(declaration.documentation);
    if (has_funcs)
        for (const size_t variant : variants) paragraphs.push_back(describe_funcs_of(analysis, variant, name, index));
    return paragraphs;
}

} // namespace

std::string heading_of(const Declaration& declaration, const Analysis& analysis) {
    std::string text;
    const std::vector<ast::Comment>& comments = analysis.tree_of(declaration.heading.file).comments;
    const std::string_view source = analysis.mended_text(declaration.heading.file);
    auto comment = std::ranges::lower_bound(comments, declaration.heading, {}, &ast::Comment::span);
    for (uint32_t at = declaration.heading.begin; at < std::min<size_t>(declaration.heading.end, source.size()); ++at) {
        if (comment != comments.end() && comment->span.begin == at)
            at = (comment++)->span.end - 1;
        else if (std::isspace(static_cast<unsigned char>(source[at])) == 0)
            text += source[at];
        else if (!text.empty() && !text.ends_with(' ') && !text.ends_with('('))
            text += ' ';
        if (text.size() > longest_heading) return text + "...";
    }
    return text.substr(0, text.find_last_not_of(" =;") + 1);
}

std::string hover_text(Analysis& analysis, Span name) {
    const Names& names = analysis.names();
    std::vector<std::string> paragraphs;
    const std::string_view word = analysis.sources().text(name);
    if (names.directives.contains(name)) return directive_manual(word);
    const elaboration::Builtin* builtin = names.undeclared.contains(name) ? elaboration::find_builtin(word) : nullptr;
    if (builtin != nullptr && !builtin->usage.empty())
        paragraphs = {code_block("hls", builtin->usage), std::string(builtin->help)};
    for (Span declared : declarations_of(name, find_links(analysis), names)) {
        // An output's func, which follows it, has more to tell.
        for (const auto& [use, earlier] : names.uses)
            if (earlier == declared && names.declarations.contains(use) &&
                names.declarations.at(earlier).kind == Declaration::Kind::Port)
                declared = use;
        const Span line = analysis.sources().line_of(declared);
        const auto found = names.declarations.find(declared);
        if (!paragraphs.empty()) break;
        if (names.loops.contains(name) || names.undeclared.contains(name))
            paragraphs = {"A loop, which gets its name here:",
                          code_block("hls", heading_of({.heading = line}, analysis))};
        else if (names.members.contains(name) &&
                 (found == names.declarations.end() || found->second.kind != Declaration::Kind::Dimension))
            paragraphs = describe_declaration(analysis,
                                              found != names.declarations.end()
                                                  ? found->second
                                                  : Declaration{Declaration::Kind::Func, {}, line, line},
                                              name, name);
        else if (found != names.declarations.end())
            paragraphs = describe_declaration(analysis, found->second, declared, name);
    }
    std::erase(paragraphs, "");
    return fmt::to_string(fmt::join(paragraphs, "\n\n"));
}

} // namespace hlsc::lsp
