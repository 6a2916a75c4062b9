// The statement at the cursor is finished with a stand-in, and the compiler is asked what it makes of that.
#include "lsp/completion.hpp"

#include "elaborate/builtins.hpp"
#include "elaborate/standard_modules.hpp"
#include "lsp/cursor.hpp"
#include "lsp/hover.hpp"
#include "lsp/manual.hpp"
#include "lsp/mend.hpp"
#include "lsp/places.hpp"
#include "syntax/parse.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace hlsc::lsp {
namespace {

using Offer = Completion::Kind;

/// Whether the argument names a loop that is there already, in one of the directive's forms.
bool takes_old_loop(const DirectiveSyntax& syntax, size_t argument) {
    switch (syntax.kind) {
    case DirectiveKind::Split:
    case DirectiveKind::SplitStorage:
    case DirectiveKind::Rfactor: return argument == 0;
    case DirectiveKind::Fuse:
    case DirectiveKind::Tile: return argument < 2;
    case DirectiveKind::GpuTile: return argument < 3;
    default: break;
    }
    for (size_t count = argument + 1; count <= argument + 2; ++count)
        if (const std::optional<std::string> form = syntax.form_for(count)) return (*form)[argument] == 'L';
    return false;
}

Offer offer_for(Declaration::Kind kind) {
    if (kind == Declaration::Kind::Fn) return Offer::Fn;
    if (kind == Declaration::Kind::Const) return Offer::Constant;
    return kind == Declaration::Kind::Func || kind == Declaration::Kind::Port ? Offer::Func : Offer::Value;
}

class Completer {
public:
    Completer(const Workspace& workspace, const std::string& path, uint32_t offset)
        : workspace_(workspace), path_(path), text_(workspace.read(path).value_or("")), cursor_(text_, offset) {}

    std::vector<Completion> run() {
        constexpr std::string_view declaring[] = {"algorithm", "func", "fn", "let", "const", "as", "for", "over"};
        const std::optional<Cursor::Call> call = cursor_.member_call();
        const DirectiveSyntax* directive = call ? directive_named(text_of(call->name)) : nullptr;
        if (cursor_.is_in_comment_or_string()) return {};
        if (cursor_.before() == ".")
            offer_members();
        else if (cursor_.first_of_statement() == "import")
            offer_modules();
        else if (cursor_.first_of_statement() == "schedule")
            offer_heading();
        else if (cursor_.before().empty() && cursor_.is_at_top_level())
            offer_all(Offer::Keyword, {"algorithm", "schedule", "fn", "const", "import", "extern", "approx"});
        else if (directive != nullptr && call)
            offer_argument(*directive, *call);
        else if (std::ranges::count(declaring, cursor_.before()) == 0)
            offer_names();
        return std::move(offers_);
    }

private:
    std::string text_of(Span span) const { return text_.substr(span.begin, span.end - span.begin); }

    void offer(Completion completion) {
        if (offered_.insert(completion.text).second) offers_.push_back(std::move(completion));
    }
    void offer_all(Offer kind, const std::vector<std::string>& texts, const std::string& detail = "") {
        for (const std::string& text : texts) offer({kind, text, detail});
    }

    void offer_modules() {
        for (const auto& [path, text] : elaboration::standard_module_sources()) {
            const std::string_view file = path.substr(elaboration::standard_modules_folder.size());
            if (cursor_.before() == "import" && file.find('/') == std::string_view::npos)
                offer({Offer::Module, std::string(file.substr(0, file.find('.')))});
        }
    }

    void offer_heading() {
        if (cursor_.before() == "for") return offer_all(Offer::Keyword, {"cpu", "cuda"});
        if (cursor_.before(2) == "schedule") offer({Offer::Keyword, "for"});
        if (cursor_.before(2) == "schedule" || cursor_.before(2) == "for") offer({Offer::Keyword, "as"});
        if (cursor_.before() != "schedule") return;
        Analysis analysis(path_, text_, workspace_);
        for (const auto& [name, declaration] : analysis.names().declarations)
            if (declaration.kind == Declaration::Kind::Algorithm) offer_declared(declaration, analysis);
    }

    void offer_declared(const Declaration& declaration, const Analysis& analysis) {
        offer({offer_for(declaration.kind), std::string(declaration.name.text), heading_of(declaration, analysis),
               declaration.documentation});
    }

    void offer_names() {
        const uint32_t at = cursor_.word().begin;
        // The loops of a reduction come after its body, so a statement that parses as it stands tells more.
        const std::string as_typed = std::string(text_).insert(at, "_");
        const bool parses = mended(as_typed).substr(0, at + 1).ends_with('_');
        Analysis analysis(path_, parses ? as_typed : cursor_.finished(at, "_"), workspace_);
        for (const Names::Reach& reach : std::views::reverse(analysis.names().reaches))
            if (reach.where.contains({0, at, at})) offer_declared(*reach.declaration, analysis);
        for (const elaboration::Builtin& builtin : elaboration::builtins())
            if (!builtin.usage.empty())
                offer({Offer::Fn, std::string(builtin.name), std::string(builtin.usage), std::string(builtin.help)});
        for (const Type type : types::all) offer({Offer::Type, to_string(type)});
        offer_all(Offer::Keyword, keywords());
    }

    void offer_members() {
        const uint32_t at = cursor_.word().begin;
        Analysis analysis(path_, cursor_.finished(at, "_"), workspace_);
        Members members{.takes_directives = true}; // where nothing evaluates it, as in a fn that is not yet called
        for (const size_t variant : analysis.variants_at(at)) {
            const auto& observed = analysis.build(variant, LastStage::Bounds).observations.members;
            const auto found = observed.find({0, at, at + 1});
            if (found == observed.end()) continue;
            members = found->second;
            break;
        }
        offer_all(Offer::Func, members.funcs, "a func made inside it");
        offer_all(Offer::Value, members.ranges, "a range");
        offer_all(Offer::Value, members.values);
        if (!members.takes_directives) return;
        for (const DirectiveSyntax& syntax : directive_syntax())
            offer(
                {Offer::Directive, std::string(syntax.name), std::string(syntax.usage), directive_manual(syntax.name)});
        offer({Offer::Directive, "update", "update() or update(i)", directive_manual("update")});
    }

    /// A compiled stand-in for the directive at the cursor, and the func in its first argument.
    struct Trial {
        const Algorithm& algorithm;
        const Target& target;
        size_t at;
        FuncRef subject;
        std::optional<FuncRef> first;
    };

    /// Statements of a schedule that are in error are left out, one round after another.
    void with_stand_in(const Cursor::Call& call, std::string_view stand_in, bool needs_first,
                       const std::function<void(const Trial&)>& use) {
        constexpr int most_rounds = 8;
        const uint32_t at = call.name.begin;
        std::string text =
            cursor_.finished(at, stand_in, needs_first ? fmt::format("; {}\n.auto()", text_of(call.first)) : "");
        for (int round = 0; round < most_rounds; ++round) {
            Analysis analysis(path_, text, workspace_);
            const std::string before = text;
            for (const size_t variant : analysis.variants_at(at)) {
                const Build& build = analysis.build(variant, LastStage::Bounds);
                if (!build.compilation) continue;
                for (const Algorithm& algorithm : build.compilation->algorithms) {
                    const std::vector<Directive>& all = algorithm.program.schedule.directives;
                    const auto found = std::ranges::find_if(
                        all, [&](const Directive& d) { return d.origin.span.file == 0 && d.origin.span.begin == at; });
                    if (found == all.end() || !algorithm.bounds.variables) continue;
                    const auto first = std::ranges::find(found + 1, all.end(), DirectiveKind::Auto, &Directive::kind);
                    return use({algorithm, build.compilation->target, static_cast<size_t>(found - all.begin()),
                                found->subject,
                                needs_first && first != all.end() ? std::optional(first->subject) : std::nullopt});
                }
                for (const Diagnostic& error : build.compilation->diagnostics.all())
                    blank_statement(text, analysis, error, at);
            }
            if (text == before) return;
        }
    }

    static void blank_statement(std::string& text, const Analysis& analysis, const Diagnostic& error, uint32_t kept) {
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

    void offer_argument(const DirectiveSyntax& syntax, const Cursor::Call& call) {
        if (syntax.topic == Topic::Placement && syntax.forms == "FL") {
            offer_places(syntax, call);
        } else if (syntax.forms.ends_with('M') && call.argument + 1 == syntax.forms.size()) {
            offer_all(Offer::Keyword, {std::begin(memory_names), &memory_names[static_cast<int>(Memory::Device)]},
                      "a memory");
        } else if (!takes_old_loop(syntax, call.argument)) {
            // A new loop's name is the user's to choose.
            if (syntax.forms.size() <= call.argument || syntax.forms[call.argument] != 'L') offer_names();
        } else if (syntax.topic == Topic::Storage) {
            with_stand_in(call, "texture()", false, [&](const Trial& trial) {
                offer_all(Offer::Loop, dimensions_at(trial.algorithm, trial.subject.func, trial.at), "a dimension");
            });
        } else {
            const bool is_stage = syntax.kind == DirectiveKind::Stage;
            with_stand_in(call, is_stage ? "texture()" : "host()", is_stage, [&](const Trial& trial) {
                offer_all(Offer::Loop,
                          loops_at(trial.algorithm, trial.target, trial.first.value_or(trial.subject),
                                   is_stage ? SIZE_MAX : trial.at),
                          "a loop");
            });
        }
    }

    void offer_places(const DirectiveSyntax& syntax, const Cursor::Call& call) {
        if (call.argument > 1) return;
        const bool keeps_place = syntax.kind != DirectiveKind::ComputeAt;
        with_stand_in(call, keeps_place ? "auto()" : "compute_root()", call.argument == 1, [&](const Trial& trial) {
            const std::vector<Place> places = legal_places(trial.algorithm, trial.target, trial.at, syntax.kind);
            for (const Place& place : places) {
                if (trial.first && trial.first->func == place.func)
                    offer({Offer::Loop, place.loop, "a loop of " + place.host});
                if (!trial.first && cursor_.after() != ",")
                    offer({Offer::Place, place.host + ", " + place.loop, "a legal place"});
            }
            for (const Place& place : places)
                if (!trial.first) offer({Offer::Func, place.host, "it has a legal place"});
        });
        if (offers_.empty() && call.argument == 0) offer_names();
    }

    const Workspace& workspace_;
    const std::string& path_;
    std::string text_;
    Cursor cursor_;
    std::vector<Completion> offers_;
    std::set<std::string> offered_;
};

} // namespace

std::vector<Completion> complete(const Workspace& workspace, const std::string& path, uint32_t offset) {
    return Completer(workspace, path, offset).run();
}

} // namespace hlsc::lsp
