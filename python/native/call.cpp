#include "call.hpp"

#include "errors.hpp"

#include <algorithm>
#include <nanobind/stl/string.h>

namespace hlsc::python {

std::vector<hls_interval_t> Call::find_needs() {
    std::vector<hls_interval_t> needed(function_.dimensions + slots_.size());
    check(hls_pipeline_needs(function_.pipeline, pointers_.data(), wholes_.empty() ? nullptr : wholes_.data(),
                             needed.data()));
    return needed;
}

nb::dict Call::probe() {
    std::vector<hls_interval_t> needed(function_.dimensions + slots_.size());
    std::vector<hls_interval_t> suggested = needed;
    function_.pipeline->regions(views().data(), needed.data(), suggested.data());
    return describe(needed);
}

void Call::allocate(Slot& slot, size_t number) {
    const hls_argument_t& argument = arguments_[number];
    nb::list shape;
    for (const int d : slot.order) shape.append(slot.dimensions[d].extent);
    const nb::handle like = first_input_ ? slots_[*first_input_].value : nb::handle(Py_None);
    if (like.type().is(function_.numpy_array_type) && !function_.dtypes[number].is_none()) {
        slot.value = function_.numpy_empty(shape, function_.dtypes[number]);
    } else {
        slot.value = exchange().attr("empty")(like, shape, dtype_name(argument.type));
    }
    if (slot.value.is_none()) {
        std::vector<size_t> extents;
        for (const int d : slot.order) extents.push_back(slot.dimensions[d].extent);
        slot.value = allocate_on_gpu(extents, argument.type, gpu_);
    }
    borrow(slot, argument);
    describe_memory(slot, argument);
}

nb::object Call::run() {
    if (std::ranges::any_of(slots_, &Slot::is_made)) find_needs(); // a refused call allocates nothing
    for (size_t i = 0; i < slots_.size(); ++i)
        if (slots_[i].is_made) allocate(slots_[i], i);

    hls_context_t context{};
    bool waits = false;
    if (stream_ || gpu_ != on_host) {
        context.cuda_stream = PyLong_AsVoidPtr(nb::object(exchange().attr("stream")).ptr());
        waits = nb::cast<bool>(exchange().attr("must_wait"));
    }
    const auto on_device = std::ranges::find_if(slots_, [](const Slot& slot) { return slot.buffer.device != 0; });
    // Not nanobind's guard: when Python exits, it ends a daemon thread from here, which a destructor must not do.
    PyThreadState* thread = PyEval_SaveThread();
    const int code = on_gpu(gpu_, [&] {
        const int error = wholes_.empty()
                              ? hls_pipeline_run(&context, function_.pipeline, pointers_.data())
                              : hls_pipeline_run_parts(&context, function_.pipeline, pointers_.data(), wholes_.data());
        return error == 0 && waits && on_device != slots_.end() ? hls_device_sync(&context, &on_device->buffer) : error;
    });
    PyEval_RestoreThread(thread);
    check(code);

    nb::list results;
    for (size_t i = 0; i < slots_.size(); ++i) {
        Slot& slot = slots_[i];
        if (arguments_[i].kind != hls_argument_output) continue;
        if (slot.copy) nb::module_::import_("numpy").attr("asarray")(slot.value)[nb::ellipsis()] = slot.copy;
        results.append(slot.is_made && exchange_ ? exchange_.attr("finish")(slot.value, arguments_[i].name)
                                                 : slot.value);
    }
    return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

nb::dict Call::describe(std::span<const hls_interval_t> rest) const {
    nb::dict buffers;
    for (size_t i = 0; i < slots_.size(); ++i) {
        const hls_argument_t& argument = arguments_[i];
        if (argument.kind == hls_argument_scalar) continue;
        const std::span needed = rest.first(std::max(argument.rank, 1));
        rest = rest.subspan(needed.size());
        const bool is_needed = std::ranges::all_of(needed, [](hls_interval_t range) { return range.min <= range.max; });
        nb::list axes;
        for (const int d : slots_[i].order)
            axes.append(nb::make_tuple(argument.dimension_names[d], slots_[i].dimensions[d].min,
                                       slots_[i].dimensions[d].extent, is_needed ? needed[d].min : 0,
                                       is_needed ? needed[d].max + 1 : 0));
        buffers[argument.name] = axes;
    }
    return buffers;
}

} // namespace hlsc::python
