#include "tools/header.hpp"

#include "interpret/value.hpp"
#include "ir/print.hpp"
#include "tools/c_names.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

/// Text that cannot end a comment, open one, form a trigraph, join lines or change the direction of writing.
std::string inert(std::string_view line) {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i) {
        const std::string_view next = line.substr(i, 3);
        if ((next >= "\u202a" && next <= "\u202e") || (next >= "\u2066" && next <= "\u2069")) {
            i += 2;
            continue;
        }
        const char c = static_cast<unsigned char>(line[i]) < ' ' ? ' ' : line[i];
        const std::string pair{text.empty() ? ' ' : text.back(), c};
        if (pair == "*/" || pair == "/*" || pair == "??") text += ' ';
        text += c;
    }
    text.erase(text.find_last_not_of(' ') + 1);
    return text.ends_with('\\') ? text + " ." : text;
}

std::string comment_lines(std::string_view text, std::string_view indent) {
    std::string lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const std::string shown = inert(line);
        lines += shown.empty() ? " *\n" : fmt::format(" * {}{}\n", indent, shown);
    }
    return lines;
}

/// A parameter as the source declares it.
std::string declaration(const Pipeline& pipeline, const Parameter& parameter) {
    const auto constant = [&](Expr e) { return to_string(parameter.type, Value{e->payload}); };
    std::string text = to_string(parameter.type);
    if (parameter.is_buffer()) {
        std::vector<std::string> dimensions;
        for (const Dimension& dimension : parameter.dimensions) {
            std::string& shown = dimensions.emplace_back(dimension.name);
            if (const auto& range = dimension.demanded)
                shown += fmt::format(": {}..{}{}", to_string(range->min, pipeline), range->inclusive ? "=" : "",
                                     to_string(range->end, pipeline));
        }
        return fmt::format("{} {}[{}]", parameter.kind == Parameter::Kind::Input ? "input" : "output", text,
                           fmt::join(dimensions, ", "));
    }
    if (parameter.lowest && parameter.highest)
        text += fmt::format(" in {}..={}", constant(parameter.lowest), constant(parameter.highest));
    if (parameter.default_value) text += ", by default " + constant(parameter.default_value);
    return parameter.type.is_float() && parameter.type.bits == 16 ? text + ", passed as its bits" : text;
}

std::string documentation(const Pipeline& pipeline, const std::vector<std::string>& names) {
    std::string text = "/**\n" + comment_lines(pipeline.documentation, "");
    if (!pipeline.documentation.empty()) text += " *\n";
    for (size_t i = 0; i < names.size(); ++i) {
        text += comment_lines(fmt::format("@param {} {}", names[i], declaration(pipeline, pipeline.parameters[i])), "");
        text += comment_lines(pipeline.parameters[i].documentation, "    ");
    }
    return text + " * @return 0, or a negative hls_error_t that hls_last_error() explains\n */\n";
}

std::string c_type(Type type) {
    if (type.is_bool()) return "bool";
    if (type.is_float() && type.bits > 16) return type.bits == 32 ? "float" : "double";
    return fmt::format("{}int{}_t", type.is_signed_integer() ? "" : "u", type.bits);
}

/// Joins the scalars, written as `scalar`, and the buffers, written as `buffer`. In both {0} is the name, {1} the C
/// type of a scalar, {2} the position, {3} "input" or "output", and {4} the algorithm. One that comes out empty is left
/// out.
std::string listed(const Pipeline& pipeline, std::string_view scalar, std::string_view buffer,
                   std::string_view separator = ", ") {
    const std::vector<std::string> names = c_parameter_names(pipeline);
    std::vector<std::string> items;
    for (size_t i = 0; i < names.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        const std::string_view form = parameter.is_buffer() ? buffer : scalar;
        if (form.empty()) continue;
        items.push_back(fmt::format(fmt::runtime(form), names[i], c_type(parameter.type), i,
                                    parameter.kind == Parameter::Kind::Output ? "output" : "input", pipeline.name));
    }
    return fmt::to_string(fmt::join(items, separator));
}

constexpr std::string_view declarations_form = R"({documentation}int {name}({parameters});

/** The same, with a context's stream, allocator, parallel loop and error callback. */
int {name}_with(hls_context_t *context, {parameters});

/** Shrinks or grows each input's ranges to what the outputs need. Touches no data. */
int {name}_bounds({parameters});

/** The names, types, ranks and defaults of the parameters, and an entry point that takes them as an array. */
const hls_metadata_t *{name}_metadata(void);

)";

constexpr std::string_view halide_form = R"(inline int {name}_with(hls_context_t *context, {parameters}) {{
    if ({is_query})
        return hls::halide::reported(context, ::{name}_bounds({query_arguments}));
    return ::{name}_with(context, {arguments});
}}

inline int {name}({parameters}) {{
    return ::{name}_with(nullptr, {names});
}}

inline int {name}_bounds({parameters}) {{
    return ::{name}_bounds({arguments});
}}

)";

// Templates, so that <hls/buffer.hpp> may come later or never. In a namespace, so that `&name` still has one meaning.
constexpr std::string_view buffer_form = R"(template <{types}>
int {name}_with(hls_context_t *context, {parameters}) {{
    return hls_invoke(::{name}_metadata(), context, {arguments});
}}

template <{types}>
int {name}({parameters}) {{
    return ::hls::algorithms::{name}_with(nullptr, {names});
}}

template <{types}>
int {name}_bounds({parameters}) {{
    return ::{name}_bounds({query_arguments});
}}

)";

constexpr std::string_view header_form = R"(/* Generated by hlsc. Link the object that came with it, and -lhlsrt. */
#ifndef {guard}
#define {guard}

#include <hls/runtime.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}#ifdef __cplusplus
}}
#endif

/* For hls::Buffer, from <hls/buffer.hpp>. A call finds these if it passes one. */
#if defined(__cplusplus) && __cplusplus >= 201703L
extern "C++" {{
namespace hls::algorithms {{

template <class> struct hls_input;
template <class> struct hls_output;
template <class> struct hls_query;

{buffer_overloads}}}
}}
#endif

/* For Halide's buffers, when HalideRuntime.h comes first. As in Halide, one with no memory asks for its bounds. */
#if defined(__cplusplus) && defined(HALIDE_HALIDERUNTIME_H)
#include <hls/halide.hpp>

extern "C++" {{

{halide_overloads}}}
#endif

#endif
)";

std::string buffer_overloads(const Pipeline& pipeline) {
    using fmt::arg;
    return fmt::format(buffer_form, arg("name", pipeline.name), arg("types", listed(pipeline, "", "class HLS_{2}")),
                       arg("parameters", listed(pipeline, "{1} {0}", "HLS_{2} &&{0}")),
                       arg("arguments", listed(pipeline, "&{0}", "hls_{3}<HLS_{2}>({0})")),
                       arg("query_arguments", listed(pipeline, "{0}", "hls_query<HLS_{2}>({0})")),
                       arg("names", listed(pipeline, "{0}", "{0}")));
}

std::string halide_overloads(const Pipeline& pipeline) {
    using fmt::arg;
    constexpr std::string_view query = "\n            hls::halide::Query({0}, ::{4}_metadata()->arguments[{2}]).get()";
    return fmt::format(halide_form, arg("name", pipeline.name),
                       arg("parameters", listed(pipeline, "{1} {0}", "halide_buffer_t *{0}")),
                       arg("is_query", listed(pipeline, "", "hls::halide::is_query({0})", " || ")),
                       arg("query_arguments", listed(pipeline, "\n            {0}", query, ",")),
                       arg("arguments", listed(pipeline, "{0}", "hls::halide::cast({0})")),
                       arg("names", listed(pipeline, "{0}", "{0}")));
}

} // namespace

std::string c_header(const Compilation& compilation) {
    using fmt::arg;
    std::string guard = "HLS_HEADER";
    std::string declarations;
    std::string for_buffers;
    std::string for_halide;
    for (const Algorithm& algorithm : compilation.algorithms) {
        const Pipeline& pipeline = algorithm.pipeline();
        guard += fmt::format("_{}{}", pipeline.name.size(), pipeline.name);
        declarations += fmt::format(declarations_form, arg("name", pipeline.name),
                                    arg("documentation", documentation(pipeline, c_parameter_names(pipeline))),
                                    arg("parameters", listed(pipeline, "{1} {0}", "hls_buffer_t *{0}")));
        for_buffers += buffer_overloads(pipeline);
        for_halide += halide_overloads(pipeline);
    }
    return fmt::format(header_form, arg("guard", guard), arg("declarations", declarations),
                       arg("buffer_overloads", for_buffers), arg("halide_overloads", for_halide));
}

} // namespace hlsc
