#include "core/direct.hpp"

#include "core/buffer.hpp"
#include "core/float_mode.hpp"

#include <algorithm>
#include <span>

namespace hlsrt {
namespace {

constexpr int most_arguments = 16, most_dimensions = 4;

struct Plain {
    hls_view_t view;
    hls_window_t window[most_dimensions];
    uint64_t end; ///< of its bytes
    hls_buffer_t* buffer;
    bool is_output;
};

/// Whether the buffer is valid and not empty, lies as the plan asks with positive strides, and has no device memory.
template <int Rank>
[[gnu::always_inline]] inline bool bind(Plain& plain, const hls_argument_t& argument, const hls_plan_t& plan,
                                        hls_buffer_t& buffer) {
    const hls_dimension_t* dims = buffer.dim;
    if (buffer.dimensions != Rank || (Rank > 0 && (!dims || !plan.strides))) return false;
    if (buffer.type.code != argument.type.code || buffer.type.bits != argument.type.bits || buffer.type.lanes > 1)
        return false;
    if (plan.sides != hls_side_host || plan.touches_words) return false;
    if (!buffer.host || buffer.device || dirty(buffer, hls_side_device)) return false;

    const bool is_output = argument.kind == hls_argument_output;
    const uint64_t element = element_size(argument.type);
    uint64_t span = 1, open_strides = 0; // in elements
    bool ascends = true;
#pragma GCC unroll 4
    for (int d = 0; d < Rank; ++d) {
        const int64_t min = dims[d].min, last = int64_t(dims[d].extent) - 1, stride = dims[d].stride;
        if (((min + coordinate_limit) | (coordinate_limit - min - last) | last | stride) < 0) return false;
        if (plan.strides[d] == 0) {
            open_strides |= stride;
        } else if (plan.strides[d] != stride) {
            return false;
        }
        ascends &= uint64_t(stride) >= span;
        span += last * stride;
        plain.window[d] = {min, stride};
    }
    const auto address = uint64_t(buffer.host);
    if (span >> 48 || address & (element - 1)) return false;
    if (plan.alignment && (address | open_strides * element) & (plan.alignment - 1)) return false;
    if (is_output && !ascends && overlap(Layout(buffer, hls_side_host)) != Overlap::No) return false;
    plain.view = {{buffer.host}, dims, plain.window};
    plain.end = address + span * element;
    plain.buffer = &buffer;
    plain.is_output = is_output;
    return true;
}

/// Two inputs may overlap.
bool are_apart(const Plain& a, const Plain& b) {
    return a.end <= uint64_t(b.view.storage.host) || b.end <= uint64_t(a.view.storage.host) ||
           !(a.is_output || b.is_output);
}

/// How many strides the plans assume, or -1 if a buffer has others.
int fitting_strides(const hls_metadata_t& metadata, const hls_plan_t* plans, void** given) {
    int count = 0;
    for (int i = 0; i < metadata.argument_count; ++i) {
        const auto* buffer = static_cast<const hls_buffer_t*>(given[i]);
        const int rank = metadata.arguments[i].rank;
        if (rank > 0 && (!buffer || buffer->dimensions != rank || !buffer->dim || !plans[i].strides)) return -1;
        for (int d = 0; d < rank; ++d) {
            if (plans[i].strides[d] && plans[i].strides[d] != buffer->dim[d].stride) return -1;
            count += plans[i].strides[d] != 0;
        }
    }
    return count;
}

hls_variant_t closest_variant(const hls_pipeline_t& pipeline, void** given) {
    hls_variant_t best{pipeline.plans, pipeline.body};
    int most = pipeline.variant_count ? fitting_strides(pipeline.metadata, best.plans, given) : 0;
    for (const hls_variant_t& variant : std::span(pipeline.variants, pipeline.variant_count)) {
        const int count = fitting_strides(pipeline.metadata, variant.plans, given);
        if (count > most) best = variant;
        most = std::max(most, count);
    }
    return best;
}

/// Whether something is needed of each buffer, and nothing beyond it.
bool cover(std::span<const Plain> all, const hls_interval_t* want) {
    for (const Plain& plain : all) {
        const hls_dimension_t *dim = plain.view.range, *end = dim + plain.buffer->dimensions;
        if (dim == end && want->min > want->max) return false;
        want += dim == end;
        for (; dim != end; ++dim, ++want) {
            if (want->min < dim->min || want->max < want->min || want->max >= dim->min + dim->extent) return false;
        }
    }
    return true;
}

} // namespace

int run_directly(hls_call_t& call, const hls_pipeline_t& pipeline, void** given) {
    if (pipeline.abi_version < 2 || pipeline.abi_version > HLS_ABI_VERSION) return not_direct;
    const int count = pipeline.metadata.argument_count;
    if (pipeline.module || count > most_arguments || !given) return not_direct;

    const hls_variant_t variant = closest_variant(pipeline, given);
    Plain all[most_arguments], *end = all;
    void* arguments[most_arguments];
    for (int i = 0; i < count; ++i) {
        const hls_argument_t& argument = pipeline.metadata.arguments[i];
        if (!(arguments[i] = given[i])) return not_direct;
        if (argument.kind == hls_argument_scalar) continue;
        auto& buffer = *static_cast<hls_buffer_t*>(given[i]);
        const hls_plan_t& plan = variant.plans[i];
        const bool is_bound = argument.rank == 2   ? bind<2>(*end, argument, plan, buffer)
                              : argument.rank == 3 ? bind<3>(*end, argument, plan, buffer)
                              : argument.rank == 1 ? bind<1>(*end, argument, plan, buffer)
                              : argument.rank == 4 ? bind<4>(*end, argument, plan, buffer)
                                                   : argument.rank == 0 && bind<0>(*end, argument, plan, buffer);
        if (!is_bound) return not_direct;
        for (const Plain& earlier : std::span(all, end)) {
            if (!are_apart(earlier, *end)) return not_direct;
        }
        arguments[i] = &end++->view;
    }

    const FloatMode mode;
    if (const int error = pipeline.check(&call, arguments)) return error;
    hls_interval_t needed[most_arguments * most_dimensions], suggested[most_arguments * most_dimensions];
    pipeline.regions(arguments, needed, suggested);
    if (!cover({all, end}, needed)) return not_direct;
    if (const int error = variant.body(&call, arguments)) return error;
    for (const Plain& plain : std::span(all, end)) {
        if (plain.is_output) mark_written(*plain.buffer, hls_side_host);
    }
    return 0;
}

} // namespace hlsrt
