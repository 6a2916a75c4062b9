#pragma once

namespace hlsc {

/// Thrown once a directive's error has been reported, because what follows from it would only repeat that.
struct Refused {};

} // namespace hlsc
