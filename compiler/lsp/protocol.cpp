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

/// A CompletionItemKind.
int item_kind(Completion::Kind kind) {
    using enum Completion::Kind;
    static const std::map<Completion::Kind, int> numbers{{Directive, 2}, {Fn, 3},       {Func, 5},   {Value, 6},
                                                         {Module, 9},    {Keyword, 14}, {Place, 18}, {Loop, 20},
                                                         {Constant, 21}, {Type, 22}};
    return numbers.at(kind);
}

/// A SymbolKind. A schedule is shown as a namespace, and an algorithm as a class.
int symbol_kind(std::optional<Declaration::Kind> kind) {
    using enum Declaration::Kind;
    static const std::map<std::optional<Declaration::Kind>, int> numbers{
        {std::nullopt, 3}, {Algorithm, 5}, {Func, 6}, {Port, 8}, {Fn, 12}, {Extern, 12}, {Let, 13}, {Const, 14}};
    return numbers.at(kind);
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
    Json item{{"label", completion.text},
              {"kind", item_kind(completion.kind)},
              {"sortText", fmt::format("{:05}", rank)},
              {"textEdit", {{"range", range}, {"newText", completion.text}}}};
    if (!completion.detail.empty()) item["detail"] = completion.detail;
    if (!completion.documentation.empty()) item["documentation"] = markdown(completion.documentation);
    return item;
}

Json document_symbol(const Sources& sources, const Heading& heading) {
    Json children = Json::array();
    for (const Heading& inner : heading.inside) children.push_back(document_symbol(sources, inner));
    return {{"name", heading.name},
            {"detail", heading.detail},
            {"kind", symbol_kind(heading.kind)},
            {"range", range_of(sources, heading.whole)},
            {"selectionRange", range_of(sources, heading.name_span)},
            {"children", children}};
}

} // namespace hlsc::lsp
