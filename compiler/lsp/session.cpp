// Settings, documents and diagnostics. The requests are in requests.cpp.
#include "lsp/session.hpp"

#include "tools/errors.hpp"
#include "tools/files.hpp"

namespace hlsc::lsp {

std::optional<Json> Session::handle(const std::string& method, const Json& parameters) {
    static const std::map<std::string_view, Json (Session::*)(const Json&)> handlers{
        {"initialize", &Session::initialize},
        {"workspace/didChangeConfiguration", &Session::change_configuration},
        {"workspace/didChangeWatchedFiles", &Session::read_files_again},
        {"textDocument/didOpen", &Session::open},
        {"textDocument/didChange", &Session::change},
        {"textDocument/didSave", &Session::read_files_again},
        {"textDocument/didClose", &Session::close},
        {"textDocument/hover", &Session::hover},
        {"textDocument/completion", &Session::completion},
        {"textDocument/definition", &Session::definition},
        {"textDocument/references", &Session::references},
        {"textDocument/prepareRename", &Session::prepare_rename},
        {"textDocument/rename", &Session::rename},
        {"textDocument/documentSymbol", &Session::symbols},
        {"textDocument/formatting", &Session::formatting},
        {"textDocument/codeAction", &Session::code_actions},
    };
    const auto found = handlers.find(method);
    if (found == handlers.end()) return std::nullopt;
    return (this->*found->second)(parameters);
}

Json Session::initialize(const Json& parameters) {
    for (const Json& folder : parameters.value("workspaceFolders", Json()))
        workspace_.folders.push_back(path_of(folder.at("uri")));
    if (const Json root = parameters.value("rootUri", Json()); workspace_.folders.empty() && root.is_string())
        workspace_.folders.push_back(path_of(root));
    configure(parameters.value("initializationOptions", Json()));
    constexpr int incremental = 2;
    return {{"serverInfo", {{"name", "hlsc"}}},
            {"capabilities",
             {{"textDocumentSync", {{"openClose", true}, {"change", incremental}, {"save", true}}},
              {"hoverProvider", true},
              {"completionProvider", {{"triggerCharacters", {".", "(", ","}}}},
              {"definitionProvider", true},
              {"referencesProvider", true},
              {"renameProvider", {{"prepareProvider", true}}},
              {"documentSymbolProvider", true},
              {"documentFormattingProvider", true},
              {"codeActionProvider", {{"codeActionKinds", {"quickfix"}}}}}}};
}

void Session::configure(const Json& settings) {
    if (!settings.is_object()) return;
    workspace_.include_paths.clear();
    workspace_.defines.clear();
    for (const Json& folder : settings.value("includePaths", Json()))
        workspace_.include_paths.push_back(join_path(workspace_.folders.empty() ? "" : workspace_.folders[0], folder));
    const Json defines = settings.value("defines", Json());
    for (const auto& [name, value] : defines.items())
        workspace_.defines.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
    forget();
}

Json Session::change_configuration(const Json& parameters) {
    if (const Json& settings = parameters.at("settings"); settings.contains("hls")) configure(settings.at("hls"));
    return {};
}

Json Session::open(const Json& parameters) {
    const Json& document = parameters.at("textDocument");
    const std::string path = last_changed_ = path_of(document.at("uri"));
    workspace_.open[path] = document.at("text").get<std::string>();
    documents_[path] = {document.at("uri"), document.value("version", Json())};
    forget();
    return {};
}

Json Session::change(const Json& parameters) {
    const Json& document = parameters.at("textDocument");
    const std::string path = path_of(document.at("uri"));
    if (!documents_.contains(path)) return {};
    forget(last_changed_ = path);
    documents_[path].version = document.value("version", Json());
    std::string& text = workspace_.open[path];
    for (const Json& change : parameters.at("contentChanges")) {
        if (!change.contains("range")) {
            text = change.at("text");
            continue;
        }
        Sources before;
        before.add({path, text});
        const uint32_t begin = offset_of(before, change.at("range").at("start"));
        const uint32_t end = std::max(begin, offset_of(before, change.at("range").at("end")));
        text.replace(begin, end - begin, change.at("text").get<std::string>());
    }
    return {};
}

Json Session::close(const Json& parameters) {
    const Json& uri = parameters.at("textDocument").at("uri");
    documents_.erase(path_of(uri));
    workspace_.open.erase(path_of(uri));
    forget(path_of(uri));
    notify_("textDocument/publishDiagnostics", {{"uri", uri}, {"diagnostics", Json::array()}});
    return {};
}

Json Session::read_files_again(const Json&) {
    forget();
    return {};
}

void Session::forget(const std::string& path) {
    for (auto& [name, document] : documents_) {
        bool has_read = path.empty() || !document.analysis;
        for (uint32_t file = 0; !has_read && file < document.analysis->sources().size(); ++file)
            has_read = real_path(document.analysis->sources()[file].path) == path;
        if (has_read) document = {document.uri, document.version};
    }
}

Analysis& Session::analysis_of(const std::string& path) {
    const auto found = documents_.find(path);
    if (found == documents_.end()) fail("{} is not open", path);
    std::unique_ptr<Analysis>& analysis = found->second.analysis;
    if (!analysis) analysis = std::make_unique<Analysis>(path, workspace_.open.at(path), workspace_);
    return *analysis;
}

void Session::publish(const std::function<bool()>& is_interrupted) {
    std::vector<std::string> due;
    for (const auto& [path, document] : documents_)
        if (!document.is_published) due.insert(path == last_changed_ ? due.begin() : due.end(), path);
    for (const std::string& path : due) {
        if (is_interrupted()) return;
        Analysis& analysis = analysis_of(path);
        const std::optional<std::vector<Problem>> problems =
            is_library_copy(path) ? std::vector<Problem>() : find_problems(analysis, is_interrupted);
        if (!problems) return;
        Document& document = documents_[path];
        document.is_published = true;
        Json list = Json::array();
        for (const Problem& problem : *problems) list.push_back(diagnostic(analysis.sources(), problem));
        notify_("textDocument/publishDiagnostics",
                {{"uri", document.uri}, {"version", document.version}, {"diagnostics", list}});
    }
}

std::string Session::uri_for(const std::string& path) const {
    const auto found = documents_.find(path);
    return found != documents_.end() ? found->second.uri : uri_of(path);
}

Json Session::location(const Sources& sources, Span span) const {
    return {{"uri", uri_for(path_to_open(sources[span.file]))}, {"range", range_of(sources, span)}};
}

Json Session::diagnostic(const Sources& sources, const Problem& problem) const {
    Json related = Json::array();
    for (const Note& note : problem.notes)
        related.push_back({{"location", location(sources, note.span)}, {"message", note.message}});
    return {{"range", range_of(sources, problem.span)},
            {"severity", problem.severity == Severity::Error ? 1 : 2},
            {"code", problem.code},
            {"source", "hlsc"},
            {"message", problem.message},
            {"relatedInformation", related}};
}

} // namespace hlsc::lsp
