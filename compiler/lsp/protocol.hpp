// Our paths, spans and results in the JSON of the Language Server Protocol 3.17.
#pragma once

#include "lsp/completion.hpp"
#include "lsp/outline.hpp"

#include <nlohmann/json.hpp>

namespace hlsc::lsp {

using Json = nlohmann::json;

/// A URI that names no file stands for itself.
std::string path_of(const std::string& uri);
std::string uri_of(const std::string& path);

/// The protocol counts lines from 0, and columns in the code units of UTF-16. Past an end, these give that end.
uint32_t offset_of(const Sources& sources, const Json& position);
Json range_of(const Sources& sources, Span span);

Json markdown(const std::string& text);
Json text_edit(const Sources& sources, const Edit& edit);
Json completion_item(const Completion& completion, size_t rank, const Json& range);
Json document_symbol(const Sources& sources, const Heading& heading);

} // namespace hlsc::lsp
