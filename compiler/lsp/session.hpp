// What the server knows of one editor, and its answers.
#pragma once

#include "lsp/problems.hpp"
#include "lsp/protocol.hpp"

namespace hlsc::lsp {

/// A request throws a runtime_error to be refused with a message, and a Json::exception if it is malformed.
class Session {
public:
    explicit Session(std::function<void(const std::string& method, Json parameters)> notify)
        : notify_(std::move(notify)) {}

    /// Nothing if the method is unknown. A notification gives null.
    std::optional<Json> handle(const std::string& method, const Json& parameters);
    /// Publishes the diagnostics that are due, for as long as `is_interrupted` does not hold.
    void publish(const std::function<bool()>& is_interrupted);

private:
    struct Document {
        std::string uri;
        Json version;
        std::unique_ptr<Analysis> analysis; ///< null if a file that it read may have changed
        bool is_published = false;
    };

    Json initialize(const Json& parameters);
    void configure(const Json& settings);
    Json change_configuration(const Json& parameters);
    Json open(const Json& parameters);
    Json change(const Json& parameters);
    Json close(const Json& parameters);
    Json read_files_again(const Json& parameters);

    Json hover(const Json& parameters);
    Json completion(const Json& parameters);
    Json definition(const Json& parameters);
    Json references(const Json& parameters);
    Json prepare_rename(const Json& parameters);
    Json rename(const Json& parameters);
    Json symbols(const Json& parameters);
    Json formatting(const Json& parameters);
    Json code_actions(const Json& parameters);

    /// Drops what was learned from the file, or by default from any.
    void forget(const std::string& path = "");
    Analysis& analysis_of(const std::string& path);
    std::string uri_for(const std::string& path) const;
    Json location(const Sources& sources, Span span) const;
    Json diagnostic(const Sources& sources, const Problem& problem) const;

    std::function<void(const std::string&, Json)> notify_;
    Workspace workspace_;
    std::map<std::string, Document> documents_;
    std::string last_changed_;
};

} // namespace hlsc::lsp
