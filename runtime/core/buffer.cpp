#include "core/buffer.hpp"

#include "core/copy.hpp"
#include "cuda/memory.hpp"

#include <cinttypes>
#include <cstdio>
#include <initializer_list>

namespace hlsrt {
namespace {

constexpr uint64_t span_limit = uint64_t(1) << 56;

// Recursive, because someone else's copy_to_host may be written with ours.
pthread_mutex_t flags_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

[[gnu::constructor]] void start() {
    pthread_atfork(nullptr, nullptr, [] { flags_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; });
}

struct Phrase {
    char text[256];
};

Phrase describe(hls_type_t type) {
    static constexpr const char* prefixes[] = {"i", "u", "f", "handle", "bf"};
    Phrase phrase;
    char* out = phrase.text;
    if (type.code > hls_type_bfloat) {
        out += sprintf(out, "an unknown type (code %d, %d bits)", type.code, type.bits);
    } else if (type.code == hls_type_uint && type.bits == 1) {
        out += sprintf(out, "bool");
    } else {
        out += sprintf(out, "%s%d", prefixes[type.code], type.bits);
    }
    if (type.lanes > 1) sprintf(out, " in %d lanes", type.lanes);
    return phrase;
}

Phrase describe_dimension(Named named, int d) {
    Phrase phrase;
    if (named.dimension_names) {
        snprintf(phrase.text, sizeof phrase.text, "%s.%s", named.name, named.dimension_names[d]);
    } else {
        snprintf(phrase.text, sizeof phrase.text, "%s.dim[%d]", named.name, d);
    }
    return phrase;
}

Phrase describe_layout(const hls_buffer_t& buffer) {
    Phrase phrase{};
    size_t used = 0;
    for (int d = 0; d < buffer.dimensions && used < sizeof phrase.text; ++d) {
        used += snprintf(phrase.text + used, sizeof phrase.text - used, "%sextent %d with stride %d", d ? ", " : "",
                         buffer.dim[d].extent, buffer.dim[d].stride);
    }
    return phrase;
}

const char* describe(Overlap overlap) { return overlap == Overlap::Yes ? "do" : "have strides too irregular to tell"; }

int fetch_foreign(hls_call_t& call, Named named) {
    const auto fetch = named.buffer.device_interface->copy_to_host;
    const int result = fetch ? fetch(call.context.user, &named.buffer) : hls_error_no_device_interface;
    if (result == 0) return 0;
    return call.fail(hls_error_copy_to_host,
                     "%s is device-dirty, and its own device interface cannot copy it to the "
                     "host (error %d)",
                     named.name, result);
}

} // namespace

int check_type(hls_call_t& call, Named named, hls_type_t type) {
    const hls_type_t given = named.buffer.type;
    if (given.code == type.code && given.bits == type.bits && given.lanes <= 1) return 0;
    return call.fail(hls_error_bad_type, "%s must have type %s, but has type %s", named.name, describe(type).text,
                     describe(given).text);
}

int check_rank(hls_call_t& call, Named named, int rank) {
    if (named.buffer.dimensions == rank) return 0;
    return call.fail(hls_error_bad_rank, "%s must have %d dimension%s, but has %d", named.name, rank,
                     rank == 1 ? "" : "s", named.buffer.dimensions);
}

int check_ranges(hls_call_t& call, Named named) {
    const hls_buffer_t& buffer = named.buffer;
    if (buffer.dimensions < 0 || buffer.dimensions > max_rank) {
        return call.fail(hls_error_bad_rank, "%s must have 0 to %d dimensions, but has %d", named.name, max_rank,
                         buffer.dimensions);
    }
    if (buffer.dimensions > 0 && !buffer.dim) {
        return call.fail(hls_error_null_argument, "%s must describe its dimensions, but its dim is null", named.name);
    }
    for (int d = 0; d < buffer.dimensions; ++d) {
        const int64_t min = buffer.dim[d].min, end = min + buffer.dim[d].extent;
        if (end < min) {
            return call.fail(hls_error_negative_extent, "%s must have an extent of 0 or more, but has %d",
                             describe_dimension(named, d).text, buffer.dim[d].extent);
        }
        if (min < -coordinate_limit || min > coordinate_limit || end - 1 > coordinate_limit) {
            return call.fail(hls_error_extent_too_large,
                             "%s must lie within plus or minus 2^30, but is %" PRId64 "..%" PRId64,
                             describe_dimension(named, d).text, min, end);
        }
    }
    return 0;
}

int check_span(hls_call_t& call, Named named) {
    const Layout layout(named.buffer, hls_side_host);
    if (layout.span() <= span_limit || layout.empty()) return 0;
    return call.fail(hls_error_buffer_too_large, "%s must span at most 2^56 bytes, but has %s", named.name,
                     describe_layout(named.buffer).text);
}

int check_state(hls_call_t& call, Named named) {
    hls_buffer_t& buffer = named.buffer;
    const bool device_dirty = dirty(buffer, hls_side_device);
    if (device_dirty && dirty(buffer, hls_side_host)) {
        return call.fail(hls_error_both_dirty, "%s may be dirty on one side, but is both host-dirty and device-dirty",
                         named.name);
    }
    if (buffer.device && !buffer.device_interface) {
        return call.fail(hls_error_no_device_interface, "%s has device memory, but no device interface", named.name);
    }
    if (device_dirty && !buffer.device) {
        return call.fail(hls_error_no_device_memory, "%s is device-dirty, but has no device memory", named.name);
    }
    return 0;
}

int check_memory(hls_call_t& call, Named named) {
    hls_buffer_t& buffer = named.buffer;
    if (buffer.host || Layout(buffer, hls_side_host).empty()) return 0;
    if (resident(buffer) && !dirty(buffer, hls_side_host)) return 0;
    const char* need = resident(buffer) ? "is host-dirty"
                       : buffer.device  ? "needs host memory, as its device memory is someone else's"
                                        : "needs memory, as it is not empty";
    return call.fail(hls_error_host_is_null, "%s %s, but its host pointer is null", named.name, need);
}

int check_home(hls_call_t& call, Named named) {
    cuda::Gpu* owner = resident(named.buffer) ? cuda::owner_of(named.buffer.device) : nullptr;
    if (!call.home) call.home = owner;
    // In a context that the caller made current, peer access may make both usable.
    if (!owner || owner == call.home || cuda::has_current_context(call)) return 0;
    return call.fail(hls_error_wrong_interface,
                     "%s has device memory on another GPU or CUDA context than an earlier argument: move one with "
                     "hls_buffer_copy",
                     named.name);
}

int check_covers(hls_call_t& call, Named named, const Layout& needed) {
    for (int d = 0; d < needed.rank; ++d) {
        const int64_t min = named.buffer.dim[d].min, end = min + named.buffer.dim[d].extent;
        const Layout::Dimension& want = needed.dims[d];
        if (want.min >= min && want.extent <= end - want.min) continue;
        return call.fail(hls_error_out_of_bounds,
                         "%s must cover %" PRId64 "..%" PRId64 ", but covers only %" PRId64 "..%" PRId64,
                         describe_dimension(named, d).text, want.min, want.min + want.extent, min, end);
    }
    return 0;
}

int check_apart(hls_call_t& call, Named output) {
    const Overlap found = overlap(Layout(output.buffer, hls_side_host));
    if (found == Overlap::No) return 0;
    return call.fail(hls_error_overlap, "the elements of %s must not overlap, but %s: it has %s", output.name,
                     describe(found), describe_layout(output.buffer).text);
}

int check_apart(hls_call_t& call, Named output, Named other) {
    for (const uint32_t side : {hls_side_host, hls_side_device}) {
        if (!has_side(output.buffer, side) || !has_side(other.buffer, side)) continue;
        const Overlap found = overlap(Layout(output.buffer, side), Layout(other.buffer, side));
        if (found == Overlap::No) continue;
        return call.fail(hls_error_overlap, "outputs %s and %s must not overlap, but %s", output.name, other.name,
                         describe(found));
    }
    return 0;
}

bool resident(const hls_buffer_t& buffer) {
    return buffer.device && buffer.device_interface == hls_cuda_device_interface();
}

int make_current(hls_call_t& call, Named named, uint32_t side) {
    hls_buffer_t& buffer = named.buffer;
    const uint32_t source = other_side(side);
    if (!dirty(buffer, source)) return 0;
    const Lock lock(flags_mutex);
    if (!dirty(buffer, source)) return 0;
    const int error = resident(buffer) ? copy(call, Layout(buffer, source), Layout(buffer, side), named.name)
                                       : fetch_foreign(call, named);
    if (!error) std::atomic_ref(buffer.flags) &= ~uint64_t(source);
    return error;
}

} // namespace hlsrt

hls_buffer_t hls_buffer_wrap(void* data, hls_type_t type, int32_t rank, hls_dimension_t* dims) {
    return {.host = static_cast<uint8_t*>(data), .type = type, .dimensions = rank, .dim = dims};
}
