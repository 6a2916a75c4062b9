#include "core/libraries.hpp"

#include <cstdint>
#include <link.h>
#include <span>

namespace hlsrt {
namespace {

struct Question {
    void* const* place;
    const void* value;
};

/// The loader unmaps nothing during this. The place may by now be anything of another library's.
[[gnu::no_sanitize("address", "thread")]] int holds(dl_phdr_info* library, size_t, void* pointer) {
    const auto [place, value] = *static_cast<Question*>(pointer);
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
        const uintptr_t offset = uintptr_t(place) - library->dlpi_addr - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_W && offset < segment.p_memsz) return *place == value;
    }
    return 0;
}

} // namespace

bool library_data_holds(void* const* place, const void* value) {
    Question question{place, value};
    return dl_iterate_phdr(holds, &question) != 0;
}

} // namespace hlsrt
