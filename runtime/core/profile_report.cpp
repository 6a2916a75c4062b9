// A profile as a table.
#include "core/call.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <span>

namespace {

struct Text {
    char* start;
    size_t size, length;

    [[gnu::format(printf, 2, 3)]] void add(const char* format, ...) {
        va_list values;
        va_start(values, format);
        const size_t used = std::min(length, size);
        length += vsnprintf(start + used, size - used, format, values);
        va_end(values);
    }
};

void add_profile(void* user, const hls_profile_t* profile) {
    Text& text = *static_cast<Text*>(user);
    const std::span funcs(profile->funcs, profile->func_count);
    const auto calls = double(profile->calls);
    int width = 0;
    for (const hls_func_profile_t& func : funcs) width = std::max(width, int(strlen(func.name)));
    text.add("%s: %" PRIu64 " calls of %.4g ms, %" PRIu64 " samples, at most %" PRIu64 " bytes allocated\n",
             profile->algorithm, profile->calls, 1e3 * profile->seconds / calls, profile->samples, profile->peak_bytes);
    text.add("  %-*s  ms a call   share  threads  allocations  peak bytes  local bytes\n", width, "func");
    for (const hls_func_profile_t& func : funcs) {
        text.add("  %-*s  %9.3f  %5.1f%%  %7.1f  %11.4g  %10" PRIu64 "  %11" PRIu64 "\n", width, func.name,
                 1e3 * func.seconds / calls, 100 * func.seconds / profile->seconds, func.threads,
                 double(func.allocations) / calls, func.peak_bytes, func.local_bytes);
    }
}

} // namespace

size_t hls_profile_report(char* text, size_t size) {
    Text report{text, size, 0};
    report.add("%s", "");
    hls_profile_visit(add_profile, &report);
    return report.length;
}
