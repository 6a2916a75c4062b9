// What becomes hlsc.RunError, or its subclass for a wrong argument.
#pragma once

#include <fmt/format.h>
#include <hls/runtime.h>
#include <stdexcept>

namespace hlsc::python {

struct CallError : std::runtime_error {
    CallError(int code, const std::string& message, bool is_argument)
        : std::runtime_error(message), code(code), is_argument(is_argument) {}

    int code; ///< an hls_error_t
    bool is_argument;
};

/// Its message lacks the algorithm's name, which the call puts in front.
struct BadArgument : CallError {
    template <class... Values>
    BadArgument(int code, fmt::format_string<Values...> format, Values&&... values)
        : CallError(code, fmt::format(format, std::forward<Values>(values)...), true) {}
};

/// Throws the runtime's message for a code that it returned.
inline void check(int code) {
    if (code != 0) throw CallError(code, hls_last_error(), false);
}

} // namespace hlsc::python
