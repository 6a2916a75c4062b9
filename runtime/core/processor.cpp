// Which of an algorithm's forms this machine runs.
#include "cuda/driver.hpp"

#include <cstdlib>
#include <cstring>

namespace {

int x86_level() {
#ifdef __x86_64__
    __builtin_cpu_init(); // an application's constructors may call before the library's have run
    const char* limit = getenv("HLS_MAX_ARCH");
    return __builtin_cpu_supports("x86-64-v4") && !(limit && strcmp(limit, "x86-64-v3") == 0) ? 4 : 3;
#else
    return 0;
#endif
}

/// 0 without a GPU, for the call itself to report.
int compute_capability(hls_context_t* context) {
    hls_call_t trial(context, "");
    int major = 0, minor = 0;
    return hlsrt::cuda::compute_capability(trial, major, minor) == 0 ? 10 * major + minor : 0;
}

} // namespace

const hls_pipeline_t* hls_pipeline_choose(hls_context_t* context, const hls_alternative_t* alternatives) {
    static std::atomic<int> level;
    if (level == 0) level = x86_level();
    const int capability = alternatives->compute_capability > 0 ? compute_capability(context) : 0;
    while (alternatives->x86_level > level || alternatives->compute_capability > capability) ++alternatives;
    return alternatives->pipeline;
}
