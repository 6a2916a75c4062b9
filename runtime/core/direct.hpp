// The short way through a call, for plain host buffers that the body can use as they are. On a small image the general
// way costs many times what the body does.
#pragma once

#include "core/call.hpp"

namespace hlsrt {

/// Not an error code.
constexpr int not_direct = 1;

/// Returns `not_direct`, having changed nothing, for a call that is unusual or whose buffers are wrong.
int run_directly(hls_call_t& call, const hls_pipeline_t& pipeline, void** given);

} // namespace hlsrt
