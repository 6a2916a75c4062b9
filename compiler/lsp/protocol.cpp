#include "lsp/protocol.hpp"

#include "lsp/tokens.hpp"

#include <charconv>
#include <fmt/core.h>

namespace hlsc::lsp {
namespace {

constexpr std::string_view file_scheme = "file:";

/// Of the code point that `byte` starts, or 0.
size_t code_units(char byte) { return !starts_code_point(byte) ? 0 : static_cast<unsigned char>(byte) >= 0xf0 ? 2 : 1; }

Json position_of(const Sources& sources, uint32_t file, uint32_t offset) {
    offset = std::min<uint32_t>(offset, sources[file].text.size()); // a mended text may be longer
    size_t column = 0;
    for (const char byte : sources.text({file, sources.line_of({file, offset, offset}).begin, offset}))
        column += code_units(byte);
    return {{"line", sources.position({file, offset, offset}).line - 1}, {"character", column}};
}

} // namespace

std::string path_of(const std::string& uri) {
    if (!uri.starts_with(file_scheme)) return uri;
    std::string path;
    const size_t start = uri.starts_with("file://") ? uri.find('/', file_scheme.size() + 2) : file_scheme.size();
    for (size_t at = start; at < uri.size(); ++at) {
        auto byte = static_cast<unsigned char>(uri[at]);
        if (byte == '%' && at + 2 < uri.size())
            at = std::from_chars(&uri[at + 1], &uri[at + 3], byte, 16).ptr - uri.data() - 1;
        path += static_cast<char>(byte);
    }
    return real_path(path);
}

std::string uri_of(const std::string& path) {
    std::string uri = "file://";
    for (const char c : path)
        uri += is_word_character(c) || std::string_view("/.-~").find(c) != std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    return uri;
}

uint32_t offset_of(const Sources& sources, const Json& position) {
    const Span line = sources.line(0, size_t{position.at("line").get<uint32_t>()} + 1);
    const std::string& text = sources[0].text;
    const auto wanted = position.at("character").get<size_t>();
    uint32_t offset = line.begin;
    for (size_t column = 0; offset < line.end && (column += code_units(text[offset])) <= wanted;) ++offset;
    return offset;
}

Json range_of(const Sources& sources, Span span) {
    return {{"start", position_of(sources, span.file, span.begin)}, {"end", position_of(sources, span.file, span.end)}};
}

Json markdown(const std::string& text) { return {{"kind", "markdown"}, {"value", text}}; }

Json text_edit(const Sources& sources, const Edit& edit) {
    return {{"range", range_of(sources, edit.span)}, {"newText", edit.text}};
}

Json completion_item(const Completion& completion, size_t rank, const Json& range) {
    // CompletionItemKind, by Completion::Kind: keyword, struct, module, function, field, constant, variable, method,
    // enum member and reference.
    constexpr int kinds[] = {14, 22, 9, 3, 5, 21, 6, 2, 20, 18};
    Json item{{"label", completion.text},
              {"kind", kinds[static_cast<int>(completion.kind)]},
              {"sortText", fmt::format("{:05}", rank)},
              {"textEdit", {{"range", range}, {"newText", completion.text}}}};
    if (!completion.detail.empty()) item["detail"] = completion.detail;
    if (!completion.documentation.empty()) item["documentation"] = markdown(completion.documentation);
    return item;
}

Json document_symbol(const Sources& sources, const Heading& heading) {
    // SymbolKind, by Declaration::Kind: class, function, method, constant, variable and field. A schedule is a
    // namespace.
    constexpr int kinds[] = {5, 12, 6, 14, 13, 8};
    constexpr int schedule = 3;
    Json children = Json::array();
    for (const Heading& inner : heading.inside) children.push_back(document_symbol(sources, inner));
    return {{"name", heading.name},
            {"detail", heading.detail},
            {"kind", heading.kind ? kinds[static_cast<int>(*heading.kind)] : schedule},
            {"range", range_of(sources, heading.whole)},
            {"selectionRange", range_of(sources, heading.name_span)},
            {"children", children}};
}

} // namespace hlsc::lsp
