// The files in errors/ are checked against their annotations by a test of their own. This one finds what they miss.
#include "support.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

using namespace hlsc;

namespace {

std::vector<std::string> texts_in(const std::string& folder) {
    std::vector<std::string> texts;
    for (const auto& entry : std::filesystem::directory_iterator(HLSC_SOURCE_DIR "/" + folder))
        texts.push_back((std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str());
    return texts;
}

} // namespace

TEST_CASE("every diagnostic code of the core has a case") {
    std::set<std::string> in_source;
    for (const std::string folder : {"bounds", "schedule", "autoschedule", "lower", "codegen"})
        for (const std::string& text : texts_in("compiler/" + folder))
            for (const std::string_view opening : {".error(", ".warning("})
                for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
                    at = text.find('"', at) + 1;
                    in_source.insert(text.substr(at, text.find('"', at) - at));
                }

    std::set<std::string> reported;
    for (const std::string& text : texts_in("tests/core/errors")) {
        const auto compilation =
            compile(text, {.target = text.starts_with("// flags: -target cuda") ? cuda : Target{}});
        for (const Diagnostic& diagnostic : compilation->diagnostics.all()) reported.emplace(diagnostic.code);
    }
    for (const std::string& code : in_source) CHECK_MESSAGE(reported.contains(code), code);
    CHECK(in_source.size() == reported.size());
}
