#include "tools/run.hpp"

#include "interpret/interpreter.hpp"
#include "tools/errors.hpp"
#include "tools/executable.hpp"
#include "tools/shapes.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <hls/trace.h>

namespace hlsc {
namespace {

struct Dump {
    Callee callee;
    BufferShape shape;
    std::string path;
};

/// A func is named by its path, and an element of a tuple by `path[i]`.
Dump find_dump(const Pipeline& pipeline, const Assignment& request) {
    const auto& [name, path] = request;
    std::vector<std::string> names;
    for (const FuncId id : pipeline.producers_first()) {
        const Func& func = pipeline.funcs[id];
        if (func.is_input()) continue;
        for (uint32_t element = 0; element < func.types.size(); ++element) {
            names.push_back(func.types.size() == 1 ? func.path : fmt::format("{}[{}]", func.path, element));
            if (names.back() == name) return {{id, element}, {name, func.types[element], func.dimensions}, path};
        }
        if (func.path == name) fail_usage("{0} is a tuple; dump one element of it, such as '{0}[0]={1}'", name, path);
    }
    fail_usage("{} computes no func '{}'{}", pipeline.name, name, suggestion(name, names));
}

void check_complete(const Pipeline& pipeline, const std::vector<Given>& given, bool dumps) {
    bool saves = dumps;
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (parameter.kind == Parameter::Kind::Input && given[i].path.empty())
            fail_usage("the input {} is missing; add {}=FILE", to_string(shape_of(parameter)), parameter.name);
        if (parameter.kind != Parameter::Kind::Output || given[i].path.empty()) continue;
        saves = true;
        DataFiles::check_savable(given[i].path, shape_of(parameter));
        for (const Dimension& dimension : parameter.dimensions)
            if (!dimension.default_range && !given[i].region)
                fail_usage("{0}.{1} has no default range; add -region {0}=MIN..END,...", parameter.name,
                           dimension.name);
    }
    if (!saves) fail_usage("the output is missing; add {}=FILE", pipeline.parameters.back().name);
}

/// A schedule never changes a func's values, so the interpreter's stand for the compiled code's, which may never be
/// in memory together.
Array compute_dump(const Dump& dump, const std::optional<Region>& box, Interpreter& interpreter) {
    const std::string& name = dump.shape.name;
    if (!box) fail("cannot dump {}: this call needs none of it", name);
    if (!within_limits(*box)) fail("cannot dump {}: it is read at unbounded coordinates", name);
    fmt::print(stderr, "hlsc: note: {} holds {}{}\n", dump.path, name, to_string(*box));
    return interpreter.compute(dump.callee, *box);
}

void print_event(void* /*user*/, const hls_trace_event_t* event) {
    const Type type = *std::ranges::find_if(types::all, [&](Type known) {
        return runtime_type(known).code == event->type.code && known.bits == event->type.bits;
    });
    const std::string line =
        fmt::format("{} {}({}) = {}\n", event->kind == hls_trace_store ? "store" : "load", event->func,
                    fmt::join(event->coordinates, event->coordinates + event->rank, ", "),
                    to_string(type, load(type, static_cast<const uint8_t*>(event->value))));
    std::fputs(line.c_str(), stdout);
}

} // namespace

void run(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given> given,
         const std::vector<Assignment>& dump_requests) {
    const Pipeline& pipeline = algorithm.pipeline();
    std::vector<Dump> dumps;
    for (const Assignment& request : dump_requests) dumps.push_back(find_dump(pipeline, request));
    for (const Dump& dump : dumps) DataFiles::check_savable(dump.path, dump.shape);
    check_complete(pipeline, given, !dumps.empty());
    for (size_t i = 0; i < given.size(); ++i)
        if (!pipeline.parameters[i].is_buffer()) given[i].scalar = scalar_or_default(pipeline.parameters[i], given[i]);

    DataFiles data_files;
    load_inputs(pipeline, given, data_files);
    Arguments arguments = given_arguments(pipeline, given);
    apply_demands(pipeline, given, arguments);
    apply_default_regions(pipeline, given, arguments);
    allocate_buffers(pipeline, arguments);

    Entry entry(pipeline, arguments);
    if (algorithm.lowered) {
        hls_set_trace(print_event, nullptr);
        const CallResult result = Executable(compilation, algorithm).call(arguments);
        if (result.code != 0) fail("{}", result.message);
    } else if (const auto refusal = entry.refusal(algorithm.bounds)) {
        fail("{}", refusal->message);
    }

    WorkMeter unlimited;
    Interpreter interpreter(pipeline, algorithm.bounds, arguments, unlimited);
    OutputFiles files;
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& output = pipeline.parameters[i];
        if (output.kind != Parameter::Kind::Output || given[i].path.empty()) continue;
        const Array& buffer = arguments[i].buffer;
        data_files.save(files, given[i].path, shape_of(output),
                        algorithm.lowered ? buffer : interpreter.compute({output.func}, buffer.region));
    }
    for (const Dump& dump : dumps)
        data_files.save(files, dump.path, dump.shape,
                        compute_dump(dump, entry.region(algorithm.bounds.boxes[dump.callee.func]), interpreter));
    files.commit();
}

} // namespace hlsc
