// serve LIBRARY ALGORITHM: makes the calls that arrive on stdin. Touching a page that was not sent ends it.
#include "../protocol.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <span>
#include <string>
#include <vector>

namespace hlsc::remote {
namespace {

/// FPCR: rounding upward, flushing subnormals in each width, one default NaN, and the other format of f16.
constexpr uint64_t awkward_mode = 1 << 22 | 1 << 24 | 1 << 19 | 1 << 25 | 1 << 26;

uint64_t float_mode() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}

void set_float_mode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

/// A buffer as it is received, between guard pages.
class ReceivedBuffer {
public:
    explicit ReceivedBuffer(const hls_argument_t& about) {
        const auto layout = receive<Buffer>(stdin);
        for (int d = 0; d < about.rank; d++) dimensions_.push_back(receive<hls_dimension_t>(stdin));
        const size_t size = layout.end + 2 * guard_bytes;
        void* memory = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) throw std::runtime_error("no room for a buffer");
        mapping_ = {static_cast<uint8_t*>(memory), size};
        uint8_t* start = mapping_.data() + guard_bytes;
        for (int64_t i = 0; i < layout.pages; i++) {
            const auto page = receive<Page>(stdin);
            mprotect(start + page.place, page_bytes, PROT_READ | PROT_WRITE);
            std::memcpy(start + page.place, page.bytes, page_bytes);
            if (page.is_writable)
                writable_.push_back(start + page.place);
            else
                mprotect(start + page.place, page_bytes, PROT_READ);
        }
        buffer = hls_buffer_wrap(start + layout.origin, about.type, about.rank, dimensions_.data());
    }
    ReceivedBuffer(const ReceivedBuffer&) = delete;
    ~ReceivedBuffer() { munmap(mapping_.data(), mapping_.size()); }

    void send_back() const {
        for (const uint8_t* page : writable_) std::fwrite(page, page_bytes, 1, stdout);
    }

    hls_buffer_t buffer;

private:
    static constexpr size_t guard_bytes = 16 * page_bytes;
    std::span<uint8_t> mapping_;
    std::vector<hls_dimension_t> dimensions_;
    std::vector<uint8_t*> writable_;
};

void serve(const hls_metadata_t& metadata, Call call) {
    std::deque<uint64_t> scalars;
    std::deque<ReceivedBuffer> buffers;
    std::vector<void*> pointers;
    for (const hls_argument_t& about : std::span(metadata.arguments, metadata.argument_count)) {
        if (about.kind == hls_argument_scalar)
            pointers.push_back(&scalars.emplace_back(receive<uint64_t>(stdin)));
        else
            pointers.push_back(&buffers.emplace_back(about).buffer);
    }
    set_float_mode(call.changes_float_mode ? awkward_mode : 0);
    const uint64_t mode = float_mode();
    Reply reply{metadata.call(nullptr, pointers.data())};
    reply.kept_float_mode = float_mode() == mode;
    set_float_mode(0);
    std::snprintf(reply.message, sizeof reply.message, "%s", hls_last_error());
    send(stdout, reply);
    for (const ReceivedBuffer& buffer : buffers) buffer.send_back();
    std::fflush(stdout);
}

} // namespace
} // namespace hlsc::remote

int main(int argc, char** argv) {
    using namespace hlsc::remote;
    if (argc != 3) return 2;
    try {
        void* library = dlopen(argv[1], RTLD_NOW);
        void* function = library ? dlsym(library, (argv[2] + std::string("_metadata")).c_str()) : nullptr;
        if (!function) throw std::runtime_error(dlerror());
        const hls_metadata_t& metadata = *reinterpret_cast<const hls_metadata_t* (*)()>(function)();
        for (Call call; std::fread(&call, sizeof call, 1, stdin) == 1;) serve(metadata, call);
        return 0;
    } catch (const std::runtime_error& error) {
        std::fprintf(stderr, "serve: %s\n", error.what());
        return 1;
    }
}
