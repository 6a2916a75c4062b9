#include "syntax/parse.hpp"

#include "parser.hpp"
#include "syntax/reader.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {

std::unique_ptr<ast::File> parse(uint32_t file, const Sources& sources, Diagnostics& diagnostics,
                                 size_t earlier_tokens) {
    auto tree = std::make_unique<ast::File>();
    grammar::Reader reader(file, sources, diagnostics, *tree, earlier_tokens);
    const size_t size = sources[file].text.size();
    if (size > largest_source) {
        reader.error("limit", {file, 0, 0}, fmt::format("a source file may hold at most {} MiB", largest_source >> 20))
            .fix("pass a large table as an input buffer");
    } else if (const auto valid = static_cast<uint32_t>(reader.valid_length()); valid < size) {
        reader.error("encoding", {file, valid, valid + 1}, "this file is not UTF-8 text").fix("save it as UTF-8");
    } else {
        grammar::Parser(reader).parse();
    }
    return tree;
}

std::vector<std::string> keywords() {
    std::vector<std::string> words;
    for (int kind = grammar::Parser::symbol_kind::S_YYUNDEF; kind < grammar::Parser::YYNTOKENS; ++kind) {
        const std::string_view name =
            grammar::Parser::symbol_name(static_cast<grammar::Parser::symbol_kind_type>(kind));
        if (std::ranges::all_of(name, [](char c) { return c >= 'a' && c <= 'z'; })) words.emplace_back(name);
    }
    return words;
}

} // namespace hlsc
