#include "tools/python.hpp"

#include "codegen/codegen.hpp"
#include "ir/print.hpp"
#include "syntax/parse.hpp"
#include "tools/c_names.hpp"
#include "tools/errors.hpp"
#include "tools/files.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

namespace hlsc {
namespace {

std::string take_field(std::string_view& message) {
    size_t length = 0;
    const size_t start = std::from_chars(message.begin(), message.end(), length).ptr - message.begin() + 1;
    if (start == 1 || start > message.size() || length > message.size() - start)
        fail_usage("this command is for the Python package to call");
    std::string field(message.substr(start, length));
    message.remove_prefix(start + length);
    return field;
}

std::string as_field(std::string_view bytes) { return fmt::format("{}\n{}", bytes.size(), bytes); }

nlohmann::json describe_for_python(const Pipeline& pipeline) {
    const auto text = [&](Expr e) { return e ? nlohmann::json(to_string(e, pipeline)) : nlohmann::json(); };
    nlohmann::json parameters = nlohmann::json::array();
    for (const Parameter& parameter : pipeline.parameters) {
        nlohmann::json dimensions = nlohmann::json::array();
        for (const Dimension& dimension : parameter.dimensions)
            dimensions.push_back({{"name", dimension.name}, {"is_demanded", dimension.demanded.has_value()}});
        parameters.push_back({{"name", parameter.name},
                              {"kind", std::array{"scalar", "input", "output"}[static_cast<size_t>(parameter.kind)]},
                              {"type", to_string(parameter.type)},
                              {"dimensions", dimensions},
                              {"lowest", text(parameter.lowest)},
                              {"highest", text(parameter.highest)},
                              {"documentation", parameter.documentation}});
    }
    return {{"name", pipeline.name}, {"documentation", pipeline.documentation}, {"parameters", parameters}};
}

} // namespace

std::optional<std::string> answer_python(std::string_view request, ElaborateOptions options, std::string& diagnostics) {
    if (const std::string processor = take_field(request); !processor.empty()) {
        const Target asked = std::exchange(options.target, target_for(options.target.device, processor));
        options.target.compute_capability = asked.compute_capability;
    } else if (!runs_here(options.target)) {
        fail("this processor cannot run code for {}", options.target.processor);
    }
    SourceFile main_file{take_field(request)};
    main_file.text = take_field(request).erase(0, 1);
    std::map<std::string, std::string> files;
    while (!request.empty()) {
        const std::string path = take_field(request);
        files[path] = take_field(request);
    }
    options.read_file = [&](const std::string& path) {
        if (!files.contains(path)) {
            const std::optional<std::string> text = read_start_if_present(path, largest_source + 1);
            files[path] = text ? "+" + *text : "";
        }
        return files[path].empty() ? std::nullopt : std::optional(files[path].substr(1));
    };

    Compilation compilation(std::move(main_file), options);
    check_externs_are_in_libm(compilation);
    diagnostics = render(compilation.diagnostics, compilation.sources);
    if (compilation.diagnostics.error_count() > 0) return std::nullopt;
    if (compilation.algorithms.empty()) fail("{} has no algorithm to compile", compilation.sources[0].path);

    nlohmann::json description = nlohmann::json::array();
    std::vector<const Lowered*> pipelines;
    for (const Algorithm& algorithm : compilation.algorithms) {
        description.push_back(describe_for_python(algorithm.pipeline()));
        pipelines.push_back(algorithm.lowered.get());
    }
    const CodeRequest wanted{.object = true, .declared_ranges = true};
    std::string reply = as_field(description.dump()) +
                        as_field(generate_code(pipelines, compilation.sources, compilation.target, wanted).object);
    for (const auto& [path, text] : files) reply += as_field(path) + as_field(text);
    return reply;
}

} // namespace hlsc
