// What can be known about data in a library that the application may unload at any time.
#pragma once

namespace hlsrt {

/// Whether `place` lies in the writable data of the program or of a loaded library, and holds `value`.
bool library_data_holds(void* const* place, const void* value);

} // namespace hlsrt
