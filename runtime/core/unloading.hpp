// A plug-in may hold the static runtime, and must give everything back when it is unloaded. When the process exits,
// nothing may be given back: other threads can still be in calls, and the CUDA driver may have gone.
#pragma once

namespace hlsrt {

/// To be called before the runtime keeps anything.
void watch_for_exit();

/// For a destructor of this priority, which runs after those of the plug-in's static objects.
constexpr int after_static_objects = 101;
bool is_unloading();

} // namespace hlsrt
