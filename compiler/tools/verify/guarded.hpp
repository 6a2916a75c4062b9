// Buffers that notice being touched where they should not be.
#pragma once

#include "interpret/array.hpp"

namespace hlsc {

/// An array in pages of its own. Once armed, the pages that hold no allowed element fault, and a write anywhere else
/// than to an output's element shows in the bytes.
class GuardedArray {
public:
    enum class Edge : uint8_t { First, Last };

    /// The first or last byte of the `used` part lies against the edge of a page, so that the least overrun faults.
    /// With an `alignment`, it lies as near as leaves the element at the mins on a multiple of that many bytes.
    GuardedArray(Type type, const Region& region, const std::vector<int64_t>& strides, const Region& used, Edge edge,
                 int64_t alignment = 1);

    const Array& array() const { return array_; }
    void allow_reads(const Region& part);
    void allow_writes(const Region& part);

    void arm();
    /// Makes all the memory usable again, and says what was wrongly touched, or nothing.
    std::optional<std::string> disarm();

    /// Signal-safe. If `address` is this array's, remembers it and lets the access go ahead.
    bool forgive_fault(uint8_t* address);

private:
    void allow(const Region& part, int protection);
    std::string place_of(const uint8_t* address) const;

    Array array_;
    std::span<uint8_t> mapping_, inner_; ///< with and without the guards at its ends
    std::vector<int> protection_;        ///< of each inner page
    std::optional<Region> written_;
    std::vector<uint8_t> before_;
    uint8_t* fault_ = nullptr;
};

/// Runs `work` while faults in `arrays` are forgiven. Any other fault ends the process with status 1, after writing
/// `last_words` to stderr. One thread at a time may call it.
void watch_faults(std::span<GuardedArray* const> arrays, const std::string& last_words,
                  const std::function<void()>& work);

/// The bytes in a page of memory.
size_t page_bytes();

} // namespace hlsc
