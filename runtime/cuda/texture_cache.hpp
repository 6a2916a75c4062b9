// The texture objects of one CUDA context, kept from call to call.
//
// A call leases an object until it has launched the kernels that use it. One with no lease may be destroyed, after a
// wait for the GPU.
#pragma once

#include "cuda/driver.hpp"

namespace hlsrt::cuda {

/// All that a texture object is made from.
struct TextureKey {
    bool operator==(const TextureKey&) const = default;

    Address first;
    int64_t width, height, pitch;
    int format;
    unsigned channels;
    int address_mode, filter;
    unsigned flags;
};

/// Finds or creates an object, and leases it to this thread of the call. `copy`, if any, holds the texels, and goes
/// back to the pool when the lease ends or cannot start.
int lease_texture(const Session& session, const TextureKey& key, Block* copy, uint64_t& handle);
/// Notes that this thread has launched a kernel with what it leases.
void mark_leases_used(hls_call_t& call);
/// Ends this thread's leases that a kernel has used.
void end_used_leases(hls_call_t& call);
/// Ends the leases of all the call's threads.
void end_leases(hls_call_t& call);

/// Destroys the objects whose texels start in a range that no kernel uses any longer.
void destroy_textures(const Session& session, Address start, uint64_t bytes);
/// Frees the records of the objects, and calls no driver.
void forget_textures(Gpu& gpu);

} // namespace hlsrt::cuda
