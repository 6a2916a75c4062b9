// CUDA's hls_device_interface_t. Halide's buffer class calls it with a `user` that is not one of our contexts.
#include "core/call.hpp"

namespace {

template <auto Function>
constexpr auto entry = [](void*, auto... arguments) { return Function(nullptr, arguments...); };

template <auto Function>
constexpr auto with_cuda =
    [](void*, auto... arguments) { return Function(nullptr, arguments..., hls_cuda_device_interface()); };

/// Halide's runtime holds its lock here, so its own memory cannot be fetched through it. This answer makes it do that.
int copy_for_halide(void*, hls_buffer_t* src, const hls_device_interface_t* interface, hls_buffer_t* dst) {
    const bool is_foreign = src->device && src->device_interface != hls_cuda_device_interface();
    if (is_foreign && (!src->host || src->flags & hls_device_dirty)) return hls_error_wrong_interface;
    return hls_buffer_copy(nullptr, src, interface, dst);
}

/// What functions such as halide_copy_to_host call, through any interface's `impl`.
struct HalideEntries {
    using OnBuffer = int (*)(void*, hls_buffer_t*);
    void (*use_module)() = [] {};
    void (*release_module)() = [] {};
    OnBuffer device_malloc = with_cuda<hls_device_malloc>;
    OnBuffer device_free = entry<hls_device_free>;
    OnBuffer device_sync = entry<hls_device_sync>;
    int (*device_release)(void*) = [](void*) { return hls_device_release(nullptr, hls_cuda_device_interface()), 0; };
    OnBuffer copy_to_host = entry<hls_copy_to_host>;
    OnBuffer copy_to_device = with_cuda<hls_copy_to_device>;
    OnBuffer device_and_host_malloc = with_cuda<hls_device_and_host_malloc>;
    OnBuffer device_and_host_free = entry<hls_device_and_host_free>;
    decltype(&copy_for_halide) buffer_copy = copy_for_halide;
    decltype(hls_device_interface_t::device_crop) device_crop = entry<hls_device_crop>;
    decltype(hls_device_interface_t::device_slice) device_slice = entry<hls_device_slice>;
    OnBuffer device_release_crop = entry<hls_device_release_crop>;
    int (*wrap_native)(void*, hls_buffer_t*, uint64_t) = with_cuda<hls_wrap_native>;
    OnBuffer detach_native = entry<hls_detach_native>;
};

constexpr HalideEntries halide_entries;

constexpr hls_device_interface_t table = {
    .device_malloc = entry<hls_device_malloc>,
    .device_free = entry<hls_device_free>,
    .device_sync = entry<hls_device_sync>,
    .device_release = entry<hls_device_release>,
    .copy_to_host = entry<hls_copy_to_host>,
    .copy_to_device = entry<hls_copy_to_device>,
    .device_and_host_malloc = entry<hls_device_and_host_malloc>,
    .device_and_host_free = entry<hls_device_and_host_free>,
    .buffer_copy = entry<hls_buffer_copy>,
    .device_crop = entry<hls_device_crop>,
    .device_slice = entry<hls_device_slice>,
    .device_release_crop = entry<hls_device_release_crop>,
    .wrap_native = entry<hls_wrap_native>,
    .detach_native = entry<hls_detach_native>,
    .compute_capability = entry<hls_compute_capability>,
    .impl = &halide_entries,
};

} // namespace

const hls_device_interface_t* hls_cuda_device_interface() { return &table; }
