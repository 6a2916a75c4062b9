// How a call travels to the emulated process and back: as plain structs, which both architectures lay out alike.
//
// A request is a Call, then for each argument a scalar's 8 bytes, or a Buffer, its dimensions and its Pages.
// A reply is a Reply, then the bytes of each Page that was writable, in order.
#pragma once

#include <hls/runtime.h>

#include <cstdio>
#include <stdexcept>

namespace hlsc::remote {

/// A multiple of the emulator's page, and no larger than any host's.
constexpr int64_t page_bytes = 4096;

struct Call {
    bool changes_float_mode;
};

/// Places count in bytes from the start of the first page that is sent.
struct Buffer {
    int64_t origin; ///< of the element at the mins
    int64_t pages, end;
};

struct Page {
    int64_t place;
    bool is_writable;
    uint8_t bytes[page_bytes];
};

struct Reply {
    int code;
    bool kept_float_mode;
    char message[256];
};

template <class T>
void send(std::FILE* stream, const T& value) {
    if (std::fwrite(&value, sizeof value, 1, stream) != 1) throw std::runtime_error("the other process has gone");
}

template <class T>
T receive(std::FILE* stream) {
    T value;
    if (std::fread(&value, sizeof value, 1, stream) != 1) throw std::runtime_error("the other process has gone");
    return value;
}

} // namespace hlsc::remote
