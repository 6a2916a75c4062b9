// Buffers of more than 2^32 elements, where an offset in 32 bits, signed or not, would reach the wrong row.
#include "huge.h"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <string>
#include <vector>

namespace {

constexpr int64_t width = 65599, height = 65600, mebibyte = 1 << 20;
constexpr int64_t landmarks[] = {0, int64_t{1} << 31, int64_t{1} << 32};
constexpr hls_type_t u8 = {hls_type_uint, 8, 1};
static_assert(width * height > landmarks[2] + 4 * mebibyte);

bool is_near_landmark(int64_t offset, int64_t distance) {
    for (const int64_t landmark : landmarks)
        if (std::abs(offset - landmark) < distance) return true;
    return false;
}

/// Addresses with little memory behind them. Only those near a landmark have their own: the rest share one piece.
class Mirage {
public:
    explicit Mirage(int64_t bytes) : size_((bytes + piece - 1) / piece * piece) {
        void* start = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        const int shared = memfd_create("piece", 0);
        REQUIRE(start != MAP_FAILED);
        REQUIRE(ftruncate(shared, piece) == 0);
        data = static_cast<uint8_t*>(start);
        for (int64_t at = 0; at < size_; at += piece)
            if (!is_near_landmark(at + piece / 2, 3 * piece))
                REQUIRE(mmap(data + at, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, shared,
                             0) != MAP_FAILED);
        close(shared);
    }
    Mirage(const Mirage&) = delete;
    ~Mirage() { munmap(data, size_); }

    uint8_t* data;

private:
    static constexpr int64_t piece = 4 * mebibyte;
    int64_t size_;
};

uint8_t pixel(int64_t x, int64_t y) { return uint8_t(uint64_t(x + 7919 * y) * 0x9e3779b97f4a7c15 >> 56); }
uint8_t result(int64_t x, int64_t y) { return uint8_t((pixel(x, y) ^ y) * 3 + x); }

struct Image {
    Mirage memory{width * height};
    hls_dimension_t dims[2] = {{0, width, 1, 0}, {0, height, width, 0}};
    hls_buffer_t buffer = hls_buffer_wrap(memory.data, u8, 2, dims);
    std::vector<int32_t> real_rows;

    Image() {
        for (int32_t y = 0; y < height; y++)
            if (is_near_landmark(y * width, mebibyte) || y == height - 1) real_rows.push_back(y);
    }
    void fill() {
        for (const int64_t y : real_rows)
            for (int64_t x = 0; x < width; x++) memory.data[y * width + x] = pixel(x, y);
    }
};

} // namespace

TEST_CASE("cpu: an input, a temporary and an output each pass 2^32 elements") {
    Image src, dst;
    src.fill();
    std::deque<Mirage> temporaries;
    hls_context_t context = {};
    context.user = &temporaries;
    context.allocate = [](void* user, size_t bytes) -> void* {
        CHECK(bytes >= width * height);
        return static_cast<std::deque<Mirage>*>(user)->emplace_back(bytes).data;
    };
    context.release = [](void*, void*) {};
    REQUIRE(huge_rows_with(&context, &src.buffer, &dst.buffer) == 0);
    CHECK(temporaries.size() == 1);

    int64_t wrong = 0;
    for (const int64_t y : dst.real_rows)
        for (int64_t x = 0; x < width; x++) wrong += dst.memory.data[y * width + x] != result(x, y);
    CHECK(wrong == 0);

    // Far rows in the lanes of one vector.
    std::vector<int32_t> rows;
    for (size_t x = 0; x < 301; x++) rows.push_back(src.real_rows[x * 37 % src.real_rows.size()]);
    std::vector<uint8_t> picked(rows.size());
    hls_dimension_t row = {0, int32_t(rows.size()), 1, 0};
    hls_buffer_t rows_buffer = hls_buffer_wrap(rows.data(), {hls_type_int, 32, 1}, 1, &row);
    hls_buffer_t picked_buffer = hls_buffer_wrap(picked.data(), u8, 1, &row);
    REQUIRE(huge_gather(&src.buffer, &rows_buffer, &picked_buffer) == 0);
    for (size_t x = 0; x < rows.size(); x++) CHECK(picked[x] == pixel(int64_t(x), rows[x]));
}

TEST_CASE("cuda: the rows of a crop are so far apart that its last lies past 2^32") {
    constexpr int32_t columns = 45, rows = 4, stride = INT32_MAX - 100;
    hls_dimension_t dense[2] = {{0, columns, 1, 0}, {0, rows, columns, 0}};
    hls_dimension_t spread[2] = {{0, columns, 1, 0}, {0, rows, stride, 0}};
    std::vector<uint8_t> pixels;
    for (int i = 0; i < columns * rows; i++) pixels.push_back(pixel(i % columns, i / columns));
    hls_buffer_t host = hls_buffer_wrap(pixels.data(), u8, 2, dense);

    // The output lies beside the input, in one allocation.
    hls_dimension_t both[2] = {{0, 2 * columns, 1, 0}, spread[1]};
    hls_buffer_t whole = hls_buffer_wrap(nullptr, u8, 2, both);
    REQUIRE_MESSAGE(hls_device_malloc(nullptr, &whole, hls_cuda_device_interface()) == 0,
                    std::string(hls_last_error()));
    hls_buffer_t src = hls_buffer_wrap(nullptr, u8, 2, spread), dst = src;
    REQUIRE(hls_cuda_wrap(nullptr, &src, whole.device) == 0);
    REQUIRE(hls_cuda_wrap(nullptr, &dst, whole.device + columns) == 0);

    REQUIRE(hls_buffer_copy(nullptr, &host, hls_cuda_device_interface(), &src) == 0);
    const uint64_t copies = hls_layout_copies();
    REQUIRE_MESSAGE(huge_rows(&src, &dst) == 0, std::string(hls_last_error()));
    CHECK(hls_layout_copies() == copies);
    REQUIRE(hls_buffer_copy(nullptr, &dst, nullptr, &host) == 0);
    for (int i = 0; i < columns * rows; i++) CHECK(pixels[i] == result(i % columns, i / columns));
    CHECK(hls_device_free(nullptr, &whole) == 0);
}
