// Hands the application one event for each lane of a traced access.
#include "core/call.hpp"
#include "core/float_mode.hpp"

using namespace hlsrt;

namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
hls_trace_t listener;
void* listeners_own;

[[gnu::constructor]] void start() {
    pthread_atfork(nullptr, nullptr, [] { mutex = PTHREAD_MUTEX_INITIALIZER; });
}

} // namespace

void hls_set_trace(hls_trace_t new_listener, void* user) {
    const Lock lock(mutex);
    listener = new_listener;
    listeners_own = user;
}

void hls_trace(hls_call_t* /*call*/, const hls_trace_event_t* first, int32_t lanes, const uint8_t* is_active) {
    const FloatMode mode; // in case the listener leaves this thread in another
    const Lock lock(mutex);
    hls_trace_event_t event = *first;
    for (int lane = 0; lane < lanes && listener; ++lane) {
        if (is_active[lane]) listener(listeners_own, &event);
        event.coordinates += event.rank;
        event.value = static_cast<const char*>(event.value) + (event.type.bits + 7) / 8;
    }
}
