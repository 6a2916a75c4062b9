#include "lsp/hover.hpp"

#include "elaborate/builtins.hpp"
#include "lsp/links.hpp"
#include "lsp/manual.hpp"
#include "schedule/schedule.hpp"
#include "tools/explain/sections.hpp"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>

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

/// What one schedule makes of the funcs that the declaration has named.
std::string describe_funcs_of(Analysis& analysis, size_t variant, Span declaration) {
    const Build& build = analysis.build(variant, LastStage::Lowering);
    const auto observed = build.observations.declared.find(declaration);
    if (observed == build.observations.declared.end()) return {};
    std::string text;
    bool is_automatic = false;
    size_t count = 0;
    for (const auto& [name, func] : observed->second.funcs) {
        const Algorithm* algorithm = build.algorithm_named_at(name);
        if (algorithm == nullptr || !algorithm->lowered) continue;
        is_automatic = algorithm->program.schedule.automatic;
        if (++count <= most_funcs) text += describe_func(build, *algorithm, func);
    }
    if (count > most_funcs) text += "and more\n";
    return count == 0 ? ""
                      : fmt::format("Scheduled {}{}:\n\n{}", is_automatic ? "automatically " : "",
                                    analysis.variants()[variant].heading(), code_block("text", text));
}

std::vector<std::string> describe_declaration(Analysis& analysis, const Declaration& declaration, uint32_t offset) {
    const Span name = declaration.name.span;
    std::vector<size_t> variants = analysis.variants_at(offset);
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
        for (const size_t variant : variants) paragraphs.push_back(describe_funcs_of(analysis, variant, name));
    return paragraphs;
}

} // namespace

std::string heading_of(const Declaration& declaration, const Analysis& analysis) {
    std::string text;
    const std::vector<ast::Comment>& comments = analysis.tree_of(declaration.heading.file).comments;
    const std::string_view source = analysis.mended_text(declaration.heading.file);
    auto comment = std::ranges::lower_bound(comments, declaration.heading, {}, &ast::Comment::span);
    for (uint32_t at = declaration.heading.begin; at < declaration.heading.end; ++at) {
        if (comment != comments.end() && comment->span.begin == at)
            at = (comment++)->span.end - 1;
        else if (std::isspace(static_cast<unsigned char>(source[at])) == 0)
            text += source[at];
        else if (!text.ends_with(' ') && !text.ends_with('('))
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
        if (const auto found = names.declarations.find(declared);
            found != names.declarations.end() && paragraphs.empty())
            paragraphs = describe_declaration(analysis, found->second, name.begin);
    }
    std::erase(paragraphs, "");
    return fmt::to_string(fmt::join(paragraphs, "\n\n"));
}

} // namespace hlsc::lsp
