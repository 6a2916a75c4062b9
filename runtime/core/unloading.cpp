// `exit` runs its handlers before any library's destructors. `dlclose` runs a library's destructors first.
#include "core/unloading.hpp"

#include <atomic>
#include <cxxabi.h>

extern "C" [[gnu::visibility("hidden")]] void* __dso_handle;

namespace hlsrt {
namespace {

std::atomic<bool> is_watching, handler_is_due, unloading;

[[gnu::destructor]] void note_order() { unloading = handler_is_due.load(); }

} // namespace

void watch_for_exit() {
    // Sanitizers replace atexit with one that outlives the library.
    const auto handler = [](void*) { handler_is_due = false; };
    if (!is_watching.exchange(true)) handler_is_due = abi::__cxa_atexit(handler, nullptr, &__dso_handle) == 0;
}

bool is_unloading() { return unloading; }

} // namespace hlsrt
