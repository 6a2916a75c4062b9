// Takes any bytes as a .npy, PNG, JPEG or PNM file. What can be read must survive being written and read again.
#include "ir/verify.hpp"
#include "tools/formats/formats.hpp"

#include <cstring>
#include <optional>
#include <png.h>
#include <stdexcept>
#include <zlib.h>

namespace hlsc {
namespace {

/// Writing a larger array finds nothing more, and slows the search.
constexpr int64_t most_rewritten = 1 << 14;

/// Nothing, if the reader refuses the bytes in the way that it should.
template <class Result>
std::optional<Result> try_reading(Result (*decode)(std::string_view), std::string_view bytes) {
    try {
        return decode(bytes);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

void check_same(const Array& read, const Array& again) {
    ensure(read.type == again.type && read.region == again.region, "an array keeps its type and shape");
    for_each_point(read.region, [&](Point point) {
        ensure(std::memcmp(read.at(point), again.at(point), read.type.bytes()) == 0, "an array keeps its elements");
    });
}

void check_npy(std::string_view bytes) {
    if (const std::optional<Array> array = try_reading(decode_npy, bytes))
        check_same(*array, decode_npy(encode_npy(array->dense_copy())));
}

void check_image(std::string_view bytes, Image (*decode)(std::string_view), std::string (*encode)(const Image&)) {
    const std::optional<Image> image = try_reading(decode, bytes);
    if (!image || volume(image->samples.region) > most_rewritten) return;
    const Array again = decode(encode(*image)).samples;
    if (decode == decode_jpeg)
        ensure(again.region == image->samples.region, "a JPEG keeps its shape");
    else
        check_same(image->samples, again);
}

/// Corrects the checksum of each chunk, without which nearly every mutation would be refused at once.
std::string with_checksums(std::string_view png) {
    constexpr size_t signature = 8;
    constexpr size_t field = 4; // a chunk is a length, a name, the data and a checksum
    std::string result(png);
    auto* bytes = reinterpret_cast<png_bytep>(result.data());
    for (size_t chunk = signature; chunk + 3 * field <= result.size();) {
        const size_t checked = field + png_get_uint_32(bytes + chunk);
        const size_t next = chunk + checked + 2 * field;
        if (next > result.size()) break;
        png_save_uint_32(bytes + next - field, crc32_z(0, bytes + chunk + field, checked));
        chunk = next;
    }
    return result;
}

} // namespace
} // namespace hlsc

/// A few bytes can describe a valid image of a gigabyte. Here the readers find that there is no memory for it.
extern "C" const char* __asan_default_options() { return "allocator_may_return_null=1:max_allocation_size_mb=32"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace hlsc;
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    if (bytes.starts_with('\x93')) check_npy(bytes);
    if (bytes.starts_with('\x89')) check_image(with_checksums(bytes), decode_png, encode_png);
    if (bytes.starts_with('\xff')) check_image(bytes, decode_jpeg, encode_jpeg);
    if (bytes.starts_with('P')) check_image(bytes, decode_pnm, encode_pnm);
    return 0;
}
