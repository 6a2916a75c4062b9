// Giving back what the runtime keeps on a GPU: when it is asked to, and when it is unloaded.
#pragma once

#include "core/call.hpp"

namespace hlsrt::cuda {

/// Waits for the call's CUDA context, and frees its kernels, idle blocks and textures.
void release_device(hls_call_t& call);

} // namespace hlsrt::cuda
