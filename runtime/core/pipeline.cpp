// The entry points of generated code: a call, and a bounds query.
#include "core/binding.hpp"

#include "core/float_mode.hpp"
#include "cuda/module.hpp"
#include "cuda/texture_cache.hpp"

#include <algorithm>
#include <cinttypes>
#include <new>

using namespace hlsrt;

namespace {

/// Null, or for each argument, null or what the algorithm takes for its dimensions.
using Ranges = const hls_dimension_t* const*;

/// What the pipeline's three functions are passed. It is on the stack, unless there are dozens of buffers.
class Frame {
public:
    Frame(hls_call_t& call, const hls_pipeline_t& pipeline) : call_(call), pipeline_(pipeline) {}
    ~Frame() {
        for (Binding& binding : bindings) binding.release(call_);
        hls_release(&call_, heap_);
    }
    Frame(const Frame&) = delete;

    int fill(void** given, Ranges ranges) {
        const std::span declared(pipeline_.metadata.arguments, pipeline_.metadata.argument_count);
        size_t intervals = 0;
        for (const hls_argument_t& argument : declared) intervals += std::max(argument.rank, 1);
        const size_t bytes = declared.size() * (sizeof(Binding) + sizeof(void*)) +
                             intervals * (2 * sizeof(hls_interval_t) + sizeof(hls_window_t));
        if (bytes > sizeof stack_) {
            if (!(heap_ = hls_allocate(&call_, bytes, "the list of arguments"))) return hls_error_out_of_memory;
        }
        auto* first = static_cast<Binding*>(heap_ ? heap_ : stack_);
        arguments = reinterpret_cast<void**>(first + declared.size());
        needed = reinterpret_cast<hls_interval_t*>(arguments + declared.size());
        suggested = needed + intervals;
        auto* windows = reinterpret_cast<hls_window_t*>(suggested + intervals);

        Binding* last = first;
        for (size_t i = 0, at = 0; i < declared.size(); ++i) {
            arguments[i] = given[i];
            if (declared[i].kind == hls_argument_scalar) continue;
            auto& buffer = *static_cast<hls_buffer_t*>(given[i]);
            auto* binding = new (last++) Binding(declared[i], pipeline_.plans[i], buffer, needed + at, windows + at);
            if (ranges && ranges[i]) binding->view.range = ranges[i];
            arguments[i] = &binding->view;
            at += std::max(declared[i].rank, 1);
        }
        bindings = {first, last};
        return 0;
    }

    /// The first error that `step` returns for a buffer, or 0.
    template <class Step>
    int each(Step step) {
        for (Binding& binding : bindings) {
            if (const int error = step(binding)) return error;
        }
        return 0;
    }

    std::span<Binding> bindings;
    void** arguments = nullptr;
    hls_interval_t* needed = nullptr;
    hls_interval_t* suggested = nullptr;

private:
    hls_call_t& call_;
    const hls_pipeline_t& pipeline_;
    void* heap_ = nullptr;
    alignas(Binding) char stack_[4096];
};

/// Fills the frame, and checks all that the pipeline's own functions rely on.
int enter(hls_call_t& call, const hls_pipeline_t& pipeline, void** given, Ranges ranges, Frame& frame) {
    if (pipeline.abi_version < 1 || pipeline.abi_version > HLS_ABI_VERSION) {
        return call.fail(hls_error_abi_version,
                         "the object needs version %u of the runtime's ABI, but this runtime has version %d: use the "
                         "runtime of the hlsc that compiled it",
                         pipeline.abi_version, HLS_ABI_VERSION);
    }
    for (int i = 0; i < pipeline.metadata.argument_count; ++i) {
        if (given && given[i]) continue;
        const hls_argument_t& argument = pipeline.metadata.arguments[i];
        return call.fail(hls_error_null_argument, "%s must point at a %s, but is null", argument.name,
                         argument.kind == hls_argument_scalar ? "value" : "buffer");
    }
    if (const int error = frame.fill(given, ranges)) return error;
    if (const int error = frame.each([&](Binding& b) { return check_type(call, b.named(), b.argument.type); }))
        return error;
    if (const int error = frame.each([&](Binding& b) { return check_rank(call, b.named(), b.argument.rank); }))
        return error;
    return frame.each([&](Binding& b) { return check_ranges(call, b.named()); });
}

int check_buffer(hls_call_t& call, const Binding& binding) {
    if (const int error = check_span(call, binding.named())) return error;
    if (const int error = check_state(call, binding.named())) return error;
    if (const int error = check_memory(call, binding.named())) return error;
    return check_home(call, binding.named());
}

int check_input(hls_call_t& call, const Binding& binding) {
    return !binding.is_output() && binding.is_needed() ? check_covers(call, binding.named(), binding.needed()) : 0;
}

int find_needs(hls_call_t& call, const hls_pipeline_t& pipeline, Frame& frame) {
    if (const int error = pipeline.check(&call, frame.arguments)) return error;
    pipeline.regions(frame.arguments, frame.needed, frame.suggested);
    return frame.each([&](Binding& b) { return check_input(call, b); });
}

int check_output(hls_call_t& call, const Binding& binding, std::span<const Binding> all) {
    if (!binding.is_output()) return 0;
    for (const Binding* earlier = all.data(); earlier != &binding; ++earlier) {
        if (const int error = earlier->is_output() ? check_apart(call, earlier->named(), binding.named()) : 0)
            return error;
    }
    return check_apart(call, binding.named());
}

/// Gives the bindings `plans`, and returns what ranks those: the copies that they need, then the strides left open.
std::pair<int, int> try_plans(const hls_pipeline_t& pipeline, const hls_plan_t* plans, std::span<Binding> all) {
    int copies = 0, open = 0;
    bool is_possible = true;
    for (Binding& binding : all) {
        binding.plan = &plans[&binding.argument - pipeline.metadata.arguments];
        is_possible &= binding.can_be_copied();
        copies += binding.needs_copy();
        open += int(std::count(binding.plan->strides, binding.plan->strides + binding.argument.rank, 0));
    }
    return {is_possible ? copies : INT32_MAX, open};
}

hls_variant_t choose_variant(const hls_pipeline_t& pipeline, std::span<Binding> all) {
    hls_variant_t best{pipeline.plans, pipeline.body};
    if (pipeline.abi_version < 2 || pipeline.variant_count == 0) return best;
    auto least = try_plans(pipeline, best.plans, all);
    for (const hls_variant_t& variant : std::span(pipeline.variants, pipeline.variant_count)) {
        const auto cost = try_plans(pipeline, variant.plans, all);
        if (cost < least) best = variant;
        least = std::min(least, cost);
    }
    try_plans(pipeline, best.plans, all);
    return best;
}

[[gnu::noinline]] int run(hls_call_t& call, const hls_pipeline_t& pipeline, void** given, Ranges ranges) {
    const FloatMode mode;
    Frame frame(call, pipeline);
    const std::span<Binding>& all = frame.bindings;
    if (const int error = enter(call, pipeline, given, ranges, frame)) return error;
    if (const int error = frame.each([&](Binding& b) { return check_buffer(call, b); })) return error;
    if (const int error = find_needs(call, pipeline, frame)) return error;
    if (const int error = frame.each([&](Binding& b) { return check_output(call, b, all); })) return error;
    if (std::none_of(all.begin(), all.end(), [](Binding& b) { return b.is_output() && b.is_needed(); })) return 0;

    const hls_variant_t variant = choose_variant(pipeline, all);
    if (const int error = pipeline.module ? cuda::load(call, *pipeline.module, call.module) : 0) return error;
    if (const int error = frame.each([&](Binding& b) { return b.is_output() ? b.bind_output(call) : 0; })) return error;
    if (const int error = frame.each([&](Binding& b) { return b.is_output() ? 0 : b.bind_input(call, all); }))
        return error;
    const int result = variant.body(&call, frame.arguments);
    cuda::end_leases(call);
    if (result) return result;
    return frame.each([&](Binding& b) { return b.is_output() ? b.deliver(call) : 0; });
}

int run_directly(hls_call_t& call, const hls_pipeline_t& pipeline, void** given) {
    if (pipeline.abi_version < 3 || pipeline.abi_version > HLS_ABI_VERSION || !pipeline.run_directly || !given)
        return hls_not_direct;
    if (!pipeline.uses_floats) return pipeline.run_directly(&call, given);
    const FloatMode mode;
    return pipeline.run_directly(&call, given);
}

/// Works out an input's new dimensions, and stores them if `commit`. One with no memory gets the strides of its plan.
int suggest(hls_call_t& call, const Binding& input, const hls_interval_t* region, bool commit) {
    Layout layout(input.argument.type, input.argument.rank, region);
    for (int d = 0; d < layout.rank; ++d) {
        Layout::Dimension& dim = layout.dims[d];
        if (dim.extent > 0 && dim.extent <= INT32_MAX && dim.min >= -coordinate_limit &&
            region[d].max <= coordinate_limit)
            continue;
        if (input.is_needed() && dim.extent > 0) {
            return call.fail(hls_error_extent_too_large,
                             "%s.%s must lie within plus or minus 2^30, but %" PRId64 "..=%" PRId64 " is needed",
                             input.argument.name, input.argument.dimension_names[d], region[d].min, region[d].max);
        }
        dim = {0, 0, 0};
    }
    const bool has_memory = input.buffer.host || input.buffer.device;
    const uint64_t bytes = layout.pack(input.plan->strides, input.plan->alignment);
    for (int d = 0; d < layout.rank; ++d) {
        hls_dimension_t& dim = input.buffer.dim[d];
        const int64_t stride = has_memory ? dim.stride : layout.dims[d].stride / layout.element;
        if (!has_memory && (bytes == UINT64_MAX || stride > INT32_MAX)) {
            return call.fail(hls_error_buffer_too_large, "the region needed of %s is too large for 32-bit strides",
                             input.argument.name);
        }
        if (commit) dim = {int32_t(layout.dims[d].min), int32_t(layout.dims[d].extent), int32_t(stride), dim.flags};
    }
    return 0;
}

int query_bounds(hls_call_t& call, const hls_pipeline_t& pipeline, void** given) {
    const FloatMode mode;
    Frame frame(call, pipeline);
    if (const int error = enter(call, pipeline, given, nullptr, frame)) return error;
    // Demanded ranges and `require` may speak of the very ranges that are being asked for, so they wait for the call.
    hls_call_t trial(nullptr, call.name);
    if (const int error = pipeline.check(&trial, frame.arguments);
        error && error != hls_error_constraint && error != hls_error_require) {
        return pipeline.check(&call, frame.arguments);
    }
    pipeline.regions(frame.arguments, frame.needed, frame.suggested);
    for (const bool commit : {false, true}) {
        const hls_interval_t* region = frame.suggested;
        for (const Binding& binding : frame.bindings) {
            if (const int error = binding.is_output() ? 0 : suggest(call, binding, region, commit)) return error;
            region += std::max(binding.argument.rank, 1);
        }
    }
    return 0;
}

} // namespace

// Every version of the ABI starts an hls_pipeline_t with its version and then its name.

int hls_pipeline_run(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments) {
    hls_call_t call(context, pipeline->metadata.name);
    const int result = run_directly(call, *pipeline, arguments);
    return call.finish(result == hls_not_direct ? run(call, *pipeline, arguments, nullptr) : result);
}

int hls_pipeline_run_parts(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments, Ranges ranges) {
    hls_call_t call(context, pipeline->metadata.name);
    return call.finish(run(call, *pipeline, arguments, ranges));
}

int hls_pipeline_needs(const hls_pipeline_t* pipeline, void** arguments, Ranges ranges, hls_interval_t* needed) {
    hls_call_t call(nullptr, pipeline->metadata.name);
    const FloatMode mode;
    Frame frame(call, *pipeline);
    if (const int error = enter(call, *pipeline, arguments, ranges, frame)) return call.finish(error);
    if (const int error = find_needs(call, *pipeline, frame)) return call.finish(error);
    size_t count = 0;
    for (const Binding& binding : frame.bindings) count += std::max(binding.argument.rank, 1);
    std::copy_n(frame.needed, count, needed);
    return 0;
}

int hls_pipeline_bounds(hls_context_t* context, const hls_pipeline_t* pipeline, void** arguments) {
    hls_call_t call(context, pipeline->metadata.name);
    return call.finish(query_bounds(call, *pipeline, arguments));
}
