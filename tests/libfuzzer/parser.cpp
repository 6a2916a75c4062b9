// Takes any bytes as a source file, through parsing, elaboration, the rendering of diagnostics and the formatter.
#include "elaborate/elaborate.hpp"
#include "format/format.hpp"
#include "ir/verify.hpp"

#include <algorithm>

namespace hlsc {
namespace {

void check_source(std::string text) {
    ElaborateOptions options; // with no `read_file`, an import finds nothing
    options.target.device = text.size() % 2 == 0 ? Device::Cpu : Device::Cuda;
    Sources sources;
    Diagnostics diagnostics;
    const Elaboration result = elaborate(sources.add({"input.hls", std::move(text)}), sources, options, diagnostics);
    ensure(result.programs.empty() || diagnostics.error_count() == 0, "a source with an error gives no program");

    for (const Diagnostic& diagnostic : diagnostics.all()) {
        const Span span = sources.user_span(diagnostic.origin);
        ensure(span.file == 0 && span.begin <= span.end && span.end <= sources[0].text.size(),
               "a diagnostic points into the user's file");
    }
    const auto is_control = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
    ensure(std::ranges::none_of(render(diagnostics, sources), is_control), "no control character reaches the terminal");

    Diagnostics of_formatting;
    if (const std::optional<std::string> once = formatted(0, sources, of_formatting))
        ensure(formatted(sources.add({"once.hls", *once}), sources, of_formatting) == once, "formatting is idempotent");
}

} // namespace
} // namespace hlsc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    hlsc::check_source({reinterpret_cast<const char*>(data), size});
    return 0;
}
