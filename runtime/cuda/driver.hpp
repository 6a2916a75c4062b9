// The CUDA driver, opened at first use, and the CUDA context and stream of a call.
#pragma once

#include "core/call.hpp"
#include "cuda/api.hpp"

namespace hlsrt::cuda {

struct Block;
struct Lease;
struct Texture;

/// Those of a 2D texture on pitched memory.
struct TextureLimits {
    int alignment, pitch_alignment;
    int width, height, pitch;
};

/// What the runtime keeps for one CUDA context.
struct Gpu {
    unsigned long long id; ///< unlike the handle, never reused
    Context context;
    Gpu* next;
    pthread_mutex_t mutex;
    Block* idle;       ///< the most recently used first
    Texture* textures; ///< likewise
    Lease* leases;
    Lease* spare_leases;
    TextureLimits texture_limits; ///< zeros until the first texture
};

/// Usable once a Session has started.
extern Driver driver;
bool driver_is_open();
/// Whether the calling thread has a CUDA context of its own choosing.
bool has_current_context(hls_call_t& call);
/// False once its CUDA context has been destroyed or reset, or the driver has shut down. That frees all that was in it.
/// If the driver cannot tell, that is recorded as an error.
bool is_alive(hls_call_t& call, const Gpu& gpu);

/// For unloading the runtime, when no call is in progress.
Gpu* first_gpu();
void close_driver();

/// Makes the call's CUDA context current while it lives. A call's first session chooses it: the thread's current one,
/// or the call's home, or else the primary context of the chosen GPU. A call with kernels has had that session before
/// it starts any task.
class Session {
public:
    explicit Session(hls_call_t& call);
    ~Session();
    Session(const Session&) = delete;

    /// Returns 0, or records that `action`, applied to `name`, failed.
    int check(Result result, int code, const char* action, const char* name = "") const;

    hls_call_t& call;
    Stream stream; ///< null for the legacy default stream
    int error = 0; ///< of starting the session

private:
    int start();
    int choose_gpu(Context context);
    int find_primary(Context& context);

    bool pushed_ = false;
};

/// Waits for the call's stream or, if it names none or `all_streams`, for the whole CUDA context.
int synchronize(hls_call_t& call, bool all_streams = false);
int compute_capability(hls_call_t& call, int& major, int& minor);

} // namespace hlsrt::cuda
