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
    if (kind == Declaration::Kind::Fn || kind == Declaration::Kind::Extern) return Offer::Fn;
    if (kind == Declaration::Kind::Const) return Offer::Constant;
    return kind == Declaration::Kind::Func || kind == Declaration::Kind::Port ? Offer::Func : Offer::Value;
}

class Completer {
public:
    Completer(const Workspace& workspace, const std::string& path, uint32_t offset, bool is_by_punctuation)
        : workspace_(workspace), path_(path), text_(workspace.read(path).value_or("")), cursor_(text_, offset),
          is_by_punctuation_(is_by_punctuation) {}

    std::vector<Completion> run() {
        constexpr std::string_view declaring[] = {"algorithm", "func", "fn", "let", "const", "as", "for", "over"};
        const std::optional<Cursor::Call> call = cursor_.member_call();
        const DirectiveSyntax* directive = call ? directive_named(cursor_.text_of(call->name)) : nullptr;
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
        if (is_by_punctuation_) return;
        const uint32_t at = cursor_.word().begin;
        // The loops of a reduction come after its body, so a statement that parses as it stands tells more.
        const std::string as_typed = std::string(text_).insert(at, "_");
        const bool parses = mended(as_typed).substr(0, at + 1).ends_with('_');
        Analysis analysis(path_, parses ? as_typed : cursor_.finished(at, "_"), workspace_);
        std::map<std::string_view, const Declaration*> library;
        for (const auto& [where, declaration] : std::views::reverse(analysis.names().reaches)) {
            if (!where.contains({0, at, at})) continue;
            if (analysis.sources()[declaration->name.span.file].is_standard)
                library.emplace(declaration->name.text, declaration);
            else
                offer_declared(*declaration, analysis);
        }
        for (const Type type : types::all) offer({Offer::Type, to_string(type)});
        for (const auto& [name, declaration] : library) offer_declared(*declaration, analysis);
        for (const elaboration::Builtin& builtin : elaboration::builtins())
            if (!builtin.usage.empty())
                offer({Offer::Fn, std::string(builtin.name), std::string(builtin.usage), std::string(builtin.help)});
        offer_all(Offer::Keyword, keywords());
    }

    /// For where nothing evaluates it: a statement that is unfinished, or a fn that is not yet called.
    Members guessed_members() const {
        if (!cursor_.is_in_algorithm()) return {.takes_directives = true};
        Members members{.ranges = cursor_.dimensions_of(cursor_.before(2))};
        if (members.ranges.empty())
            members.values = {"min", "max", "extent"};
        else
            members.ranges.emplace_back("dim");
        return members;
    }

    void offer_members() {
        const uint32_t at = cursor_.word().begin;
        Analysis analysis(path_, cursor_.finished(at, "_"), workspace_);
        Members members = guessed_members();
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

    void offer_argument(const DirectiveSyntax& syntax, const Cursor::Call& call) {
        const char letter = call.argument < syntax.forms.size() ? syntax.forms[call.argument] : '*';
        if (letter == 'M')
            offer_all(Offer::Keyword, {std::begin(memory_names), &memory_names[static_cast<int>(Memory::Device)]},
                      "a memory");
        else if (syntax.topic == Topic::Placement && (letter == 'F' || letter == 'L'))
            offer_places(syntax, call);
        else if (takes_old_loop(syntax, call.argument))
            offer_loops(syntax, call);
        else if (letter != 'L') // a new loop's name is the user's to choose
            offer_names();
    }

    void offer_loops(const DirectiveSyntax& syntax, const Cursor::Call& call) {
        const std::optional<StandIn> stand_in = compile_stand_in(workspace_, path_, cursor_, call, syntax);
        if (!stand_in) return;
        const auto& [at, subject, first] = stand_in->instances[0];
        if (syntax.topic == Topic::Storage)
            offer_all(Offer::Loop, dimensions_at(*stand_in->algorithm, subject.func, at), "a dimension");
        else
            offer_all(Offer::Loop,
                      loops_at(*stand_in->algorithm, stand_in->target, first.value_or(subject), first ? SIZE_MAX : at),
                      "a loop");
    }

    void offer_places(const DirectiveSyntax& syntax, const Cursor::Call& call) {
        const std::optional<StandIn> stand_in = compile_stand_in(workspace_, path_, cursor_, call, syntax);
        const std::vector<Place> places = stand_in ? legal_places(*stand_in, syntax.kind) : std::vector<Place>();
        for (const Place& place : places)
            if (call.argument == 1)
                offer({Offer::Loop, place.loop, "a loop of " + place.host});
            else if (cursor_.after() != ",")
                offer({Offer::Place, place.host + ", " + place.loop, "a legal place"});
        if (call.argument == 1) return;
        for (const Place& place : places) offer({Offer::Func, place.host, "it has a legal place"});
        // In a `for` or a fn, a variable may stand for the func.
        if (!stand_in || places.empty() || stand_in->instances.size() > 1 || stand_in->is_in_fn()) offer_names();
    }

    const Workspace& workspace_;
    const std::string& path_;
    std::string text_;
    Cursor cursor_;
    bool is_by_punctuation_;
    std::vector<Completion> offers_;
    std::set<std::string> offered_;
};

} // namespace

std::vector<Completion> complete(const Workspace& workspace, const std::string& path, uint32_t offset,
                                 bool is_by_punctuation) {
    return Completer(workspace, path, offset, is_by_punctuation).run();
}

} // namespace hlsc::lsp
