// hlsc._native. python/hlsc/_native.pyi describes it.
#include "call.hpp"
#include "errors.hpp"

#include <cxxabi.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <unistd.h>

namespace hlsc::python {

Function::Function(std::shared_ptr<const LoadedCode> loaded, const std::string& name)
    : code(std::move(loaded)),
      pipeline(reinterpret_cast<const hls_pipeline_t*>(reinterpret_cast<const char*>(&code->metadata(name)) -
                                                       offsetof(hls_pipeline_t, metadata))),
      declared_ranges(code->declared_ranges(name)) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    axes_type = nb::module_::import_("hlsc._axes").attr("Axes");
    exchange_type = nb::module_::import_("hlsc._exchange").attr("Exchange");
    numpy_array_type = numpy.attr("ndarray");
    numpy_empty = numpy.attr("empty");
    numpy_ascontiguousarray = numpy.attr("ascontiguousarray");
    for (const hls_argument_t& argument : arguments()) {
        dimensions += argument.rank;
        dtypes.push_back(argument.type.code == hls_type_bfloat ? nb::none()
                                                               : numpy.attr("dtype")(dtype_name(argument.type)));
    }
}

namespace {

template <auto Step>
auto make_call(const Function& function, const nb::tuple& positional, const nb::dict& named) {
    std::optional<Call> call;
    try {
        return (call.emplace(function, positional, named).*Step)();
    } catch (const abi::__forced_unwind&) {
        for (;;) pause(); // a daemon thread at Python's exit, which may no longer release what it has borrowed
    } catch (const BadArgument& error) {
        throw CallError(error.code, fmt::format("{}: {}", function.pipeline->metadata.name, error.what()), true);
    }
}

nb::dict defaults_of(const Function& function) {
    nb::dict defaults;
    for (const hls_argument_t& argument : function.arguments())
        if (argument.default_value != nullptr)
            defaults[argument.name] = from_scalar(argument.default_value, argument.type);
    return defaults;
}

void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const CallError& error) {
        const nb::object type =
            nb::module_::import_("hlsc._errors").attr(error.is_argument ? "ArgumentError" : "RunError");
        const nb::object message =
            nb::bytes(error.what()).attr("decode")("utf-8", "replace"); // it may have been cut short
        PyErr_SetObject(type.ptr(), type(message, error.code).ptr());
    }
}

} // namespace
} // namespace hlsc::python

NB_MODULE(_native, module) { // NOLINT(performance-unnecessary-value-param)
    using namespace hlsc;
    using namespace hlsc::python;
    nb::set_leak_warnings(false); // pipelines are often globals, which Python need not free at its exit
    nb::register_exception_translator(raise_in_python);
    nb::class_<LoadedCode>(module, "Code").def("__init__", [](LoadedCode* code, const nb::bytes& object) {
        new (code) LoadedCode(std::string(object.c_str(), object.size()));
    });
    nb::class_<Function>(module, "Function")
        .def(nb::init<std::shared_ptr<const LoadedCode>, const std::string&>())
        .def("run", make_call<&Call::run>)
        .def("measure", make_call<&Call::measure>)
        .def("probe", make_call<&Call::probe>)
        .def("defaults", defaults_of);
    module.attr("version") = HLSC_VERSION;
    module.def("processor", host_processor);
    module.def(
        "layout_copies", hls_layout_copies,
        "How many arrays of this thread's calls have been copied, because the code was compiled for another layout.");
    module.def("set_num_threads", hls_set_num_threads, nb::arg("count"),
               "Sets how many threads share a parallel loop, or with 0 the default, and returns the number before.");
}
