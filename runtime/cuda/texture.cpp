// hls_texture: picks a format, and copies texels that do not lie as the device needs.
#include "cuda/copy.hpp"
#include "cuda/memory.hpp"
#include "cuda/texture_cache.hpp"

namespace hlsrt::cuda {
namespace {

constexpr const char* the_texture = "a texture";

/// Returns 0 if there is no such format.
int format_of(uint32_t texels, uint32_t bytes) {
    switch (texels) {
    case hls_texels_bits:
        if (bytes == 4 || bytes == 8) return format_u32;
        [[fallthrough]];
    case hls_texels_unsigned: return bytes == 1 ? format_u8 : bytes == 2 ? format_u16 : 0;
    case hls_texels_signed: return bytes == 1 ? format_i8 : bytes == 2 ? format_i16 : 0;
    case hls_texels_float: return bytes == 2 ? format_f16 : bytes == 4 ? format_f32 : 0;
    default: return 0;
    }
}

int read_limits(const Session& session, TextureLimits& limits) {
    Gpu& gpu = *session.call.gpu;
    const Lock lock(gpu.mutex);
    limits = gpu.texture_limits;
    if (limits.alignment) return 0;
    int device = 0;
    Result result = driver.cuCtxGetDevice(&device);
    const auto read = [&](int& value, int attribute) {
        if (!result) result = driver.cuDeviceGetAttribute(&value, attribute, device);
    };
    read(limits.alignment, attribute_texture_alignment);
    read(limits.pitch_alignment, attribute_texture_pitch_alignment);
    read(limits.width, attribute_texture_width);
    read(limits.height, attribute_texture_height);
    read(limits.pitch, attribute_texture_pitch);
    if (!result) gpu.texture_limits = limits;
    return session.check(result, hls_error_device, "read the GPU's limits on textures");
}

/// Whether the texels are dense rows at one pitch, which the device takes. `walk` is their copy to such rows.
bool lie_in_rows(const Walk& walk, int64_t pitch, const TextureLimits& limits) {
    const Walk::Axis& along = walk.axes[0];
    bool do_so = walk.from % limits.alignment == 0 && (along.extent == 1 || along.from == walk.run) &&
                 pitch % limits.pitch_alignment == 0 && pitch >= along.extent * walk.run && pitch <= limits.pitch;
    for (int d = 1; d < walk.rank && do_so; pitch *= walk.axes[d++].extent)
        do_so = walk.axes[d].extent == 1 || walk.axes[d].from == pitch;
    return do_so;
}

int give_texture(hls_call_t& call, TextureKey key, Walk walk, bool may_copy, uint64_t& handle) {
    const Session session(call);
    if (session.error) return session.error;
    end_used_leases(call);
    TextureLimits limits{};
    if (const int error = read_limits(session, limits)) return error;
    key.width = walk.axes[0].extent;
    if (key.width < 1 || key.width > limits.width) return 0;
    const int64_t row = key.width * walk.run;
    const int64_t least_pitch = (row + limits.pitch_alignment - 1) / limits.pitch_alignment * limits.pitch_alignment;
    if (least_pitch > limits.pitch) return 0;
    key.height = 1;
    key.pitch = least_pitch;
    for (int d = 1; d < walk.rank; key.height *= walk.axes[d++].extent) {
        Walk::Axis& axis = walk.axes[d];
        if (axis.extent < 1 || axis.extent > limits.height / key.height) return 0;
        axis.to = least_pitch * key.height;
        if (key.height == 1 && axis.extent > 1) key.pitch = axis.from;
    }
    if (lie_in_rows(walk, key.pitch, limits)) return lease_texture(session, key, nullptr, handle);
    if (!may_copy) return 0;

    // What cuMemAlloc gives is always aligned for a texture.
    Block* copy = nullptr;
    if (const int error = take_block(call, key.height * least_pitch, the_texture, copy)) return error;
    walk.to = copy->address;
    if (const int error = copy_on_device(call, walk, the_texture)) {
        keep_block(call, copy);
        return error;
    }
    key.first = copy->address;
    key.pitch = least_pitch;
    return lease_texture(session, key, copy, handle);
}

} // namespace
} // namespace hlsrt::cuda

int hls_texture(hls_call_t* call, uint64_t first, const hls_texture_axis_t* axes, uint32_t rank, uint32_t element_bytes,
                uint32_t texels, uint32_t outside, uint64_t* handle) {
    using namespace hlsrt::cuda;
    constexpr int address_modes[] = {address_clamp, address_border, address_wrap, address_mirror};
    *handle = 0;
    const bool may_copy = !(texels & hls_texels_in_place);
    texels &= ~uint32_t(hls_texels_in_place);
    const int format = format_of(texels, element_bytes);
    if (!format || outside > hls_outside_mirror) {
        return call->fail(hls_error_bad_type, "no texture has texels of kind %u and %u bytes, with outside mode %u",
                          texels, element_bytes, outside);
    }
    const bool exact = texels == hls_texels_bits;
    const TextureKey key{.first = first,
                         .format = format,
                         .channels = element_bytes == 8 ? 2U : 1U,
                         .address_mode = address_modes[outside],
                         .filter = exact ? filter_point : filter_linear,
                         .flags = (exact ? texture_read_as_integer : 0) |
                                  (outside == hls_outside_clamp ? 0 : texture_normalized_coordinates)};
    hlsrt::Walk walk{first, 0, element_bytes, rank > 0 ? int(rank) : 1, {{1, 0, 0}}};
    for (uint32_t d = 0; d < rank; ++d) walk.axes[d] = {axes[d].extent, axes[d].stride_bytes, element_bytes};
    return give_texture(*call, key, walk, may_copy, *handle);
}
