#include "lsp/symbols.hpp"

#include "lsp/tokens.hpp"
#include "tools/errors.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hlsc::lsp {
namespace {

/// Joins the links of several analyses, each of which numbers the files in its own way.
class SymbolFinder {
public:
    SymbolFinder(const Workspace& workspace, std::string word) : workspace_(workspace), word_(std::move(word)) {}

    Symbol run(Analysis& start, Span name) {
        add(start);
        name = shared(start, name);
        grow_from(name);
        // Only a file that has the word can use it, and only one that imports a file where it has been found.
        std::set<std::string> waiting = workspace_.files_with(word_, start.sources()[0].path);
        waiting.erase(start.sources()[0].path);
        for (size_t before = 0; std::exchange(before, files_found_.size()) < files_found_.size();)
            std::erase_if(waiting, [&](const std::string& path) {
                Analysis other(path, workspace_.read(path).value_or(""), workspace_);
                if (!includes_found_file(other)) return false;
                add(other);
                grow_from(name);
                return true;
            });
        std::ranges::set_intersection(symbol_.occurrences, declarations_,
                                      std::inserter(symbol_.declarations, symbol_.declarations.end()));
        for (const Span declaration : symbol_.declarations) find_doubts(declaration);
        return std::move(symbol_);
    }

private:
    static std::string identity(const SourceFile& file) {
        return file.is_standard ? '\0' + file.path : real_path(file.path);
    }

    Span shared(const Analysis& analysis, Span span) {
        const SourceFile& file = analysis.sources()[span.file];
        const auto [entry, is_new] = numbers_.try_emplace(identity(file), symbol_.sources.size());
        if (is_new) symbol_.sources.add({file.is_standard ? file.path : entry->first, file.text, file.is_standard});
        return {entry->second, span.begin, span.end};
    }

    bool includes_found_file(const Analysis& analysis) const {
        for (uint32_t file = 0; file < analysis.sources().size(); ++file)
            if (const auto found = numbers_.find(identity(analysis.sources()[file])); found != numbers_.end())
                if (files_found_.contains(found->second)) return true;
        return false;
    }

    void add(Analysis& analysis) {
        const Sources& sources = analysis.sources();
        for (const auto& [use, declarations] : find_links(analysis))
            for (const Span declaration : declarations) {
                if (sources.text(use) != word_ || sources.text(declaration) != word_) continue;
                neighbours_[shared(analysis, use)].insert(shared(analysis, declaration));
                neighbours_[shared(analysis, declaration)].insert(shared(analysis, use));
                declarations_.insert(shared(analysis, declaration));
            }
        const Names& names = analysis.names();
        for (const auto& [name, declaration] : names.declarations) {
            if (declaration.name.text != word_) continue;
            declarations_.insert(shared(analysis, name));
            kinds_[shared(analysis, name)] = declaration.kind;
        }
        for (const std::set<Span>* spans : {&names.loops, &names.undeclared, &names.members})
            for (const Span span : *spans)
                if (sources.text(span) == word_)
                    (spans == &names.members ? members_ : loops_).insert(shared(analysis, span));

        for (size_t variant = 0; variant < analysis.variants().size(); ++variant) {
            const Build& build = analysis.build(
                variant, analysis.variants()[variant].blocks.empty() ? LastStage::Bounds : LastStage::Lowering);
            for (const auto& [member, offered] : build.observations.members)
                if (sources.text(member) == word_) evaluated_.insert(shared(analysis, member));
            symbol_.errors += build.compilation ? build.compilation->diagnostics.error_count() : 1;
        }
        if (analysis.syntax_errors().error_count() == 0) return;
        const Tokens tokens(sources[0].text);
        for (const Span token : tokens.tree().tokens)
            if (sources.text(token) == word_ &&
                analysis.mended_text(0).substr(std::min<size_t>(token.begin, analysis.mended_text(0).size()),
                                               word_.size()) != word_)
                symbol_.out_of_view = shared(analysis, token);
    }

    void find_doubts(Span declaration) {
        using enum Declaration::Kind;
        const Declaration::Kind kind =
            kinds_.contains(declaration) ? kinds_[declaration] : Variable; // a directive's loop
        symbol_.is_extern = symbol_.is_extern || kind == Extern;
        std::set<Span> doubts = kind == Variable || kind == Dimension ? loops_ : std::set<Span>();
        if (kind == Func || kind == Let || kind == Dimension) doubts.insert(members_.begin(), members_.end());
        for (const Span doubt : doubts)
            if (!neighbours_.contains(doubt) && !evaluated_.contains(doubt)) symbol_.unevaluated = doubt;
    }

    void grow_from(Span name) {
        if (!neighbours_.contains(name) && !declarations_.contains(name)) return;
        symbol_.occurrences = {name};
        for (std::vector<Span> pending{name}; !pending.empty();) {
            const Span occurrence = pending.back();
            pending.pop_back();
            // Every file imports the standard library, so its variables would lead to them all.
            if (!symbol_.sources[occurrence.file].is_standard) files_found_.insert(occurrence.file);
            for (const Span next : neighbours_[occurrence])
                if (symbol_.occurrences.insert(next).second) pending.push_back(next);
        }
    }

    const Workspace& workspace_;
    std::string word_;
    Symbol symbol_;
    std::map<std::string, uint32_t> numbers_;
    std::map<Span, std::set<Span>> neighbours_;
    std::set<Span> declarations_, loops_, members_, evaluated_;
    std::map<Span, Declaration::Kind> kinds_;
    std::set<uint32_t> files_found_;
};

} // namespace

Symbol find_symbol(const Workspace& workspace, const std::string& path, uint32_t offset) {
    Analysis analysis(path, workspace.read(path).value_or(""), workspace);
    const Span word = word_around(analysis.sources()[0].text, offset);
    if (word.begin == word.end) return {};
    return SymbolFinder(workspace, std::string(analysis.sources().text(word))).run(analysis, word);
}

void check_rename(const Workspace& workspace, const Symbol& symbol, const std::string& name) {
    if (symbol.occurrences.empty()) fail("there is nothing to rename here");
    const Sources& sources = symbol.sources;
    const Span first = *symbol.occurrences.begin();
    const std::string_view old_name = sources.text(first);
    if (!std::ranges::all_of(name, is_word_character) ||
        Tokens(fmt::format("const {} = 0;", name)).errors().error_count() > 0)
        fail("`{}` cannot be a name: it is reserved, or is not made of letters, digits and underscores", name);
    if (std::ranges::any_of(symbol.occurrences, [&](Span span) { return sources[span.file].is_standard; }))
        fail("`{}` gets its name from the standard library", old_name);
    if (const std::optional<Span> unread = symbol.out_of_view)
        fail("{}:{} has `{}` in a statement with a syntax error; correct that first", sources[unread->file].path,
             sources.position(*unread).line, old_name);
    if (const std::optional<Span> doubt = symbol.unevaluated)
        fail("`{}` at {}:{} may be this one too, but that cannot be told, since it has an error before it or is never "
             "evaluated",
             old_name, sources[doubt->file].path, sources.position(*doubt).line);
    if (symbol.is_extern) fail("`{}` is the name of a C function", old_name);

    // The proof is to do it, and to find the same again.
    Workspace after = workspace;
    for (const Span span : symbol.occurrences) after.open[sources[span.file].path] = sources[span.file].text;
    for (const Span span : std::views::reverse(symbol.occurrences))
        after.open[sources[span.file].path].replace(span.begin, old_name.size(), name);
    const Symbol renamed = find_symbol(after, sources[first.file].path, first.begin);
    if (renamed.occurrences.size() != symbol.occurrences.size())
        fail("`{}` cannot become `{}`, which means something else where `{}` is in scope", old_name, name, old_name);
    if (renamed.errors > symbol.errors)
        fail("`{}` cannot become `{}`: the program would then have an error", old_name, name);
}

} // namespace hlsc::lsp
