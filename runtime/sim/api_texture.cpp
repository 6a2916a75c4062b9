// Entry points for texture objects.
#include "driver.hpp"

#include <algorithm>

namespace hlssim {
namespace {

/// CUDA_RESOURCE_DESC, for CU_RESOURCE_TYPE_PITCH2D.
struct Resource {
    int kind;
    uint64_t first;
    int format;
    unsigned channels;
    size_t width, height, pitch;
    int reserved[22];
    unsigned flags;
};
static_assert(sizeof(Resource) == 144);

/// CUDA_TEXTURE_DESC.
struct Settings {
    AddressMode modes[3];
    int filter;
    unsigned flags;
    unsigned mipmaps[5];
    float border[4];
    int reserved[12];
};
static_assert(sizeof(Settings) == 104);

constexpr int pitch_2d = 3;
constexpr unsigned read_as_integer = 1, normalized_coordinates = 2;

Type channel_type(int format) {
    using enum Type::Kind;
    switch (format) {
    case 0x01: return {Unsigned, 8};
    case 0x02: return {Unsigned, 16};
    case 0x03: return {Unsigned, 32};
    case 0x08: return {Signed, 8};
    case 0x09: return {Signed, 16};
    case 0x0a: return {Signed, 32};
    case 0x10: return {Float, 16};
    case 0x20: return {Float, 32};
    default: fail(Status::InvalidValue, "the simulator does not model array format {:#x}", format);
    }
}

void check_resource(const Resource& resource) {
    if (resource.kind != pitch_2d)
        fail(Status::InvalidValue, "the simulator does not model resource type {}: use PITCH2D", resource.kind);
    if (resource.flags != 0) fail(Status::InvalidValue, "the resource's flags must be 0");
    if (resource.channels != 1 && resource.channels != 2 && resource.channels != 4)
        fail(Status::InvalidValue, "a texel has 1, 2 or 4 channels, not {}", resource.channels);
    if (resource.width - 1 >= max_texture_width || resource.height - 1 >= max_texture_height)
        fail(Status::InvalidValue, "a texture has from 1 x 1 to {} x {} texels, not {} x {}", max_texture_width,
             max_texture_height, resource.width, resource.height);
    if (resource.first % texture_alignment != 0)
        fail(Status::InvalidValue, "the address {:#x} is not a multiple of {}", resource.first, texture_alignment);
    if (resource.pitch % texture_pitch_alignment != 0 || resource.pitch > max_texture_pitch)
        fail(Status::InvalidValue, "a pitch of {} is not a multiple of {}, or is over {}", resource.pitch,
             texture_pitch_alignment, max_texture_pitch);
}

void check_settings(const Settings& settings) {
    if (settings.flags & ~(read_as_integer | normalized_coordinates))
        fail(Status::InvalidValue, "the simulator does not model texture flags {:#x}", settings.flags);
    if (settings.filter != 0 && settings.filter != 1) fail(Status::InvalidValue, "unknown filter {}", settings.filter);
    for (const AddressMode mode : {settings.modes[0], settings.modes[1]}) {
        if (mode < AddressMode::Wrap || mode > AddressMode::Border)
            fail(Status::InvalidValue, "unknown address mode {}", int(mode));
        // The real driver takes these, and may clamp without saying so.
        if (mode != AddressMode::Clamp && !(settings.flags & normalized_coordinates))
            fail(Status::InvalidValue, "address mode {} needs normalized coordinates", int(mode));
    }
    if (std::ranges::any_of(settings.border, [](float channel) { return channel != 0; }))
        fail(Status::InvalidValue, "the simulator does not model border colours");
}

Texture make_texture(DeviceMemory& memory, const Resource& resource, const Settings& settings) {
    check_resource(resource);
    check_settings(settings);
    const Sampler sampler{
        .channel = channel_type(resource.format),
        .channels = int(resource.channels),
        .axes = {{{int(resource.width), settings.modes[0]}, {int(resource.height), settings.modes[1]}}},
        .linear = settings.filter == 1,
        .normalized_coordinates = (settings.flags & normalized_coordinates) != 0,
        .read_as_integer = (settings.flags & read_as_integer) != 0};
    if (sampler.linear && !sampler.result_type().is_float())
        fail(Status::InvalidValue, "a texture that gives integers cannot have a linear filter");
    const uint64_t row = resource.width * sampler.texel_bytes(), span = (resource.height - 1) * resource.pitch + row;
    if (resource.pitch < row)
        fail(Status::InvalidValue, "a pitch of {} is too small for rows of {} bytes", resource.pitch, row);
    if (const Region* region = memory.near(resource.first); !region || !region->contains(resource.first, span))
        fail(Status::InvalidValue, "a texture of {} bytes cannot start at {}", span, memory.describe(resource.first));
    return {resource.first, resource.pitch, sampler};
}

} // namespace

HLSSIM_ENTRY cuTexObjectCreate(uint64_t* texture, const void* resource, const void* settings, const void* view) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        if (view) fail(Status::InvalidValue, "a resource view needs an array, which the simulator does not model");
        const Texture made = make_texture(context.memory, required(static_cast<const Resource*>(resource)),
                                          required(static_cast<const Settings*>(settings)));
        context.textures.emplace(required(texture) = driver.new_handle(), made);
        ++driver.counts.totals[HLS_SIM_TEXTURE_CREATIONS];
    });
}

// It does not wait, so a launched kernel that has yet to run finds the handle gone.
HLSSIM_ENTRY cuTexObjectDestroy(uint64_t texture) {
    return enter(__func__, [&](Driver& driver) {
        Context& context = driver.current();
        Context::find(context.textures, texture, "texture object");
        context.textures.erase(texture);
    });
}

} // namespace hlssim
