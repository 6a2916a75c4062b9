#include "tools/verify/guarded.hpp"

#include "tools/errors.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace hlsc {
namespace {

constexpr size_t guard_bytes = 1 << 20;
constexpr uint8_t canary = 0xa5;
constexpr int read_write = PROT_READ | PROT_WRITE;

/// The bytes that `part` spans, counted from the array's element at the mins.
Extent byte_span(const Array& array, const Region& part) {
    if (volume(part) == 0) return {};
    int64_t lowest = 0;
    int64_t highest = 0;
    for (size_t d = 0; d < part.size(); ++d) {
        const int64_t first = (part[d].min - array.region[d].min) * array.strides[d];
        const int64_t last = first + (part[d].extent - 1) * array.strides[d];
        lowest += std::min(first, last);
        highest += std::max(first, last);
    }
    return {lowest * array.type.bytes(), (highest - lowest + 1) * array.type.bytes()};
}

void protect(std::span<uint8_t> pages, int protection) {
    if (mprotect(pages.data(), pages.size(), protection) != 0) fail("cannot set guard pages: {}", std::strerror(errno));
}

// A signal handler can be reached only through globals.
std::span<GuardedArray* const> watched;
std::string_view words_on_crash;

void on_fault(int, siginfo_t* info, void*) {
    for (GuardedArray* array : watched)
        if (array->forgive_fault(static_cast<uint8_t*>(info->si_addr))) return;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, words_on_crash.data(), words_on_crash.size());
    _exit(1);
}

class FaultHandler {
public:
    FaultHandler() {
        struct sigaction action{};
        action.sa_sigaction = on_fault;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, &previous_);
    }
    ~FaultHandler() { sigaction(SIGSEGV, &previous_, nullptr); }

private:
    struct sigaction previous_{};
};

} // namespace

size_t page_bytes() {
    static const auto bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    return bytes;
}

GuardedArray::GuardedArray(Type type, const Region& region, const std::vector<int64_t>& strides, const Region& used,
                           Edge edge, int64_t alignment)
    : array_{type, region, strides} {
    const size_t page = page_bytes();
    const Extent whole = byte_span(array_, region);
    const Extent part = byte_span(array_, used);
    const int64_t at_edge = (edge == Edge::First ? part.min : part.end() + alignment - 1) & -alignment;
    const size_t lead = static_cast<size_t>(whole.min - at_edge) % page;
    protection_.assign((lead + whole.extent + page - 1) / page, PROT_NONE);

    const size_t size = protection_.size() * page + 2 * guard_bytes;
    void* memory = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail("cannot map {} bytes: {}", size, std::strerror(errno));
    array_.owner.reset(memory, [size](void* start) { munmap(start, size); });
    mapping_ = {static_cast<uint8_t*>(memory), size};
    inner_ = mapping_.subspan(guard_bytes, size - 2 * guard_bytes);
    protect(inner_, read_write);
    std::memset(inner_.data(), canary, inner_.size());
    array_.data = inner_.data() + lead - whole.min;
}

void GuardedArray::allow(const Region& part, int protection) {
    for_each_point(part,
                   [&](Point point) { protection_[(array_.at(point) - inner_.data()) / page_bytes()] |= protection; });
}

void GuardedArray::allow_reads(const Region& part) { allow(part, PROT_READ); }

void GuardedArray::allow_writes(const Region& part) {
    allow(part, read_write);
    written_ = part;
}

void GuardedArray::arm() {
    before_.assign(inner_.begin(), inner_.end());
    for (size_t first = 0, end = 0; first < protection_.size(); first = end) {
        while (end < protection_.size() && protection_[end] == protection_[first]) ++end;
        protect(inner_.subspan(first * page_bytes(), (end - first) * page_bytes()), protection_[first]);
    }
}

bool GuardedArray::forgive_fault(uint8_t* address) {
    if (address < mapping_.data() || address >= mapping_.data() + mapping_.size()) return false;
    uint8_t* none = nullptr;
    std::atomic_ref(fault_).compare_exchange_strong(none, address);
    return mprotect(mapping_.data(), mapping_.size(), read_write) == 0;
}

std::optional<std::string> GuardedArray::disarm() {
    protect(inner_, read_write);
    if (written_)
        for_each_point(*written_, [&](Point point) {
            const uint8_t* element = array_.at(point);
            std::memcpy(&before_[element - inner_.data()], element, array_.type.bytes());
        });
    if (!inner_.empty() && std::memcmp(inner_.data(), before_.data(), inner_.size()) != 0)
        return "wrote " + place_of(&*std::ranges::mismatch(inner_, before_).in1) + ", which it must leave alone";
    if (fault_ != nullptr) return "touched " + place_of(fault_) + ", outside the region that it may use";
    return std::nullopt;
}

std::string GuardedArray::place_of(const uint8_t* address) const {
    std::string place = fmt::format("the byte {} from the element at the mins", address - array_.data);
    for_each_point(array_.region, [&](Point point) {
        const ptrdiff_t into = address - array_.at(point);
        if (into >= 0 && into < array_.type.bytes()) place = "the element " + to_string(point);
    });
    return place;
}

void watch_faults(std::span<GuardedArray* const> arrays, const std::string& last_words,
                  const std::function<void()>& work) {
    watched = arrays;
    words_on_crash = last_words;
    const FaultHandler handler;
    work();
}

} // namespace hlsc
