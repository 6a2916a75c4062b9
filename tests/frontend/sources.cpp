// The parser, and the check that keeps the annotated files in step with the compiler.
#include "support.hpp"
#include "syntax/parse.hpp"

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

using namespace hlsc;
using Words = std::set<std::string>;

namespace {

std::optional<std::string> read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) return std::nullopt;
    return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<std::string> files_in(const std::string& folder) {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(HLSC_SOURCE_DIR "/" + folder))
        if (entry.is_regular_file()) paths.push_back(entry.path());
    return paths;
}

struct Parsed {
    explicit Parsed(std::string text) : tree(parse(sources.add({"test.hls", std::move(text)}), sources, diagnostics)) {}

    Sources sources;
    Diagnostics diagnostics;
    std::unique_ptr<ast::File> tree;
};

} // namespace

TEST_CASE("the tree keeps comments and exact spans") {
    const Parsed parsed("\xef\xbb\xbf/* caf\xc3\xa9 */ const a = (1 + f.in().update(0)); // end\r\n");
    REQUIRE(parsed.diagnostics.error_count() == 0);
    REQUIRE(parsed.tree->comments.size() == 2);
    CHECK(parsed.tree->comments[1].text == "// end");
    CHECK(parsed.sources.position(parsed.tree->items[0]->span).column == 12);
    const ast::Expr& value = *std::get<ast::Let>(parsed.tree->items[0]->node).value;
    CHECK(parsed.sources.text(value.span) == "(1 + f.in().update(0))");
    CHECK(parsed.sources.text(ast::without_parentheses(value).span) == "1 + f.in().update(0)");
}

TEST_CASE("the statements around a syntax error stay in the tree") {
    const Parsed parsed("fn f() { let a = 1; let b = ; return a; } const c = 1 +; const d = 2;");
    CHECK(parsed.diagnostics.error_count() == 2);
    REQUIRE(parsed.tree->items.size() == 2);
    CHECK(std::get<ast::Function>(parsed.tree->items[0]->node).body.block.statements.size() == 2);
}

TEST_CASE("text that is not UTF-8 is refused where it goes wrong") {
    for (const std::string_view bad :
         {std::string_view("\0", 1), {"\xe9 "}, {"\xc0\x80"}, {"\xed\xa0\x80"}, {"\xe2\x82"}}) {
        const Parsed parsed("// \xf0\x9f\x99\x82" + std::string(bad));
        REQUIRE(parsed.diagnostics.error_count() == 1);
        CHECK(parsed.diagnostics.all()[0].origin.span.begin == 7);
    }
}

TEST_CASE("a half-typed or damaged program gives errors, never a fault") {
    const std::string text = *read_file(HLSC_SOURCE_DIR "/tests/frontend/programs/tour.hls");
    REQUIRE(Elaborated(text).programs.size() == 1);
    for (size_t at = text.find(' '); at != std::string::npos; at = text.find(' ', at + 9)) {
        const size_t word_end = std::min(text.find_first_of(" \n", at + 1), text.size());
        const Elaborated damaged(text.substr(0, at) + text.substr(word_end));
        CHECK(damaged.programs.empty() == (damaged.diagnostics.error_count() > 0));
        CHECK(Parsed(text.substr(0, at)).diagnostics.error_count() <= 1);
    }
}

TEST_CASE("every diagnostic code of the front end has a case") {
    Words in_source;
    for (const char* folder : {"compiler/syntax", "compiler/elaborate", "grammar"})
        for (const std::string& path : files_in(folder)) {
            const std::string text = *read_file(path);
            for (const std::string_view opening : {"error(\"", "Severity::Warning, \""})
                for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
                    at += opening.size();
                    in_source.insert(text.substr(at, text.find('"', at) - at));
                }
        }

    Words reported{std::string(Parsed("\xff").diagnostics.all()[0].code)};
    for (const std::string& path : files_in("tests/frontend/errors")) {
        const Elaborated source(*read_file(path), {.read_file = read_file}, path);
        for (const Diagnostic& diagnostic : source.diagnostics.all()) reported.emplace(diagnostic.code);
    }
    for (const std::string& code : in_source) CHECK_MESSAGE(reported.contains(code), code);
    CHECK(in_source.size() == reported.size());
}
