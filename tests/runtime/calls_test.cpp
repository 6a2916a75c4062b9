// What a call checks, and how buffers reach the body, on the host.
#include "fixtures.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

static_assert(sizeof(hls_type_t) == 4 && sizeof(hls_dimension_t) == 16 && sizeof(hls_buffer_t) == 56);
static_assert(offsetof(hls_buffer_t, host) == 16 && offsetof(hls_buffer_t, dim) == 40);
static_assert(sizeof(hls_device_interface_t) == 128 && sizeof(hls_context_t) == 128);

namespace {

int nothing(hls_call_t*) { return 0; }

/// A buffer of small random strides somewhere in `arena`, whose bytes it counts in `uses`.
struct Scattered {
    Scattered(std::mt19937& random, uint8_t* arena, std::vector<int>& uses) {
        const int size = 1 << random() % 3, origin = 2000 + int(random() % 40);
        for (hls_dimension_t& dim : dims) dim = {int(random() % 5), int(1 + random() % 4), int(random() % 61) - 30};
        buffer = hls_buffer_wrap(arena + origin, {hls_type_uint, uint8_t(8 * size), 1}, 3, dims);
        for (int i = 0; i < dims[0].extent * dims[1].extent * dims[2].extent; ++i) {
            int at = origin, rest = i;
            for (const hls_dimension_t& dim : dims) {
                at += rest % dim.extent * dim.stride * size;
                rest /= dim.extent;
            }
            for (int byte = 0; byte < size; ++byte) ++uses[at + byte];
        }
    }
    hls_dimension_t dims[3];
    hls_buffer_t buffer;
};

} // namespace

TEST_CASE("every layout gives the same result, and only those that differ from the plan are copied") {
    Pairs pairs;
    for (pairs.extra_rows = 0; pairs.extra_rows <= 2; pairs.extra_rows += 2) {
        for (const auto& [src_x, src_y] : layouts(-5, -3, 140, 80)) {
            for (const auto& [dst_x, dst_y] : layouts(-4, -1, 131, 70)) {
                Image src(src_x, src_y), dst(dst_x, dst_y);
                const uint64_t copies = hls_layout_copies();
                REQUIRE(pairs(src.fill(), dst) == 0);
                CHECK(dst.holds(Pairs::expected));
                CHECK(hls_layout_copies() - copies == (src_x.stride != 1) + (dst_x.stride != 1));
                CHECK(src.buffer.flags == 0);
                CHECK(dst.buffer.flags == hls_host_dirty);
            }
        }
    }
}

TEST_CASE("a plan may fix any strides") {
    Pairs pairs;
    Image src(3, 9), dst({0, 2, 9}, {0, 9, 1});
    pairs.strides[1] = 3;
    REQUIRE(pairs(src.fill(), dst) == 0);
    CHECK(dst.holds(Pairs::expected));
    Image wide_src(9, 2), wide_dst(8, 2);
    CHECK_ERROR(pairs(wide_src, wide_dst), hls_error_constraint,
                "pairs: the region needed of dst does not fit the strides that it was compiled for");
}

TEST_CASE("a call takes the variant that needs the fewest copies, unless the object is too old to have any") {
    Pairs pairs;
    const int64_t spaced[] = {3, 0}, narrow[] = {1, 4};
    const hls_plan_t spaced_input[] = {{host, 0, 0, spaced}, {}, {}, pairs.plans[3]};
    const hls_plan_t narrow_output[] = {pairs.plans[0], {}, {}, {host, 0, 0, narrow}};
    const hls_variant_t variants[] = {{spaced_input, [](hls_call_t*, void**) { return -1; }},
                                      {narrow_output, [](hls_call_t*, void**) { return -2; }}};
    pairs.pipeline.variant_count = 2;
    pairs.pipeline.variants = variants;
    Image dense(9, 2), interleaved({0, 9, 3}, {0, 2, 27}), dst(8, 2), small(4, 2);
    const uint64_t copies = hls_layout_copies();
    CHECK(pairs(dense, dst) == 0);
    CHECK(pairs(interleaved, dst) == -1);
    CHECK(pairs(dense, small) == -2);
    CHECK(hls_layout_copies() == copies);

    pairs.pipeline.abi_version = 1;
    REQUIRE(pairs(interleaved.fill(), dst) == 0);
    CHECK(dst.holds(Pairs::expected));
    CHECK(hls_layout_copies() == copies + 1);
}

TEST_CASE("a copy is aligned where the caller's buffer starts, though less of it is needed") {
    Pairs pairs;
    pairs.plans[0].alignment = 32;
    Image src({-3, 13, 1}, {0, 3, 13}), dst({2, 5, 1}, {1, 2, 5});
    REQUIRE(pairs(src.fill(), dst) == 0);
    CHECK(dst.holds(Pairs::expected));
    pairs.pipeline.body = [](hls_call_t*, void** arguments) {
        const auto& view = *static_cast<const hls_view_t*>(arguments[0]);
        const auto start = reinterpret_cast<intptr_t>(view.storage.host) + 4 * (view.range[0].min - view.window[0].min);
        return start % 32 == 0 && view.window[1].stride % 8 == 0 ? 0 : -1;
    };
    CHECK(pairs(src, dst) == 0);
}

TEST_CASE("the stride of a single column does not cause a copy") {
    Image src(9, 4), dst({3, 1, 7}, {0, 4, 1});
    const uint64_t copies = hls_layout_copies();
    REQUIRE(Pairs()(src.fill(), dst) == 0);
    CHECK(dst.holds(Pairs::expected));
    CHECK(hls_layout_copies() == copies);
}

TEST_CASE("an input may repeat its elements, or be misaligned") {
    int32_t value = 21;
    alignas(4) uint8_t bytes[5];
    memcpy(bytes + 1, &value, 4);
    hls_dimension_t dims[] = {{0, 9, 0}, {0, 4, 0}};
    hls_buffer_t src = hls_buffer_wrap(bytes + 1, i32, 2, dims);
    Image dst(8, 4);
    REQUIRE(Pairs()(src, dst.buffer) == 0);
    CHECK(dst.holds([](int, int) { return 47; }));
}

TEST_CASE("a layout copy reads only the needed region") {
    const int page = int(sysconf(_SC_PAGESIZE));
    auto* memory = static_cast<uint8_t*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(mprotect(memory + page, page, PROT_READ) == 0);
    hls_dimension_t dims[] = {{0, page / 8, 2}, {0, 3, page / 4}};
    hls_buffer_t src = hls_buffer_wrap(memory, i32, 2, dims);
    Image dst({0, page / 8 - 1, 1}, {1, 1, 0});
    REQUIRE(Pairs()(src, dst.buffer) == 0);
    CHECK(dst.holds([](int, int) { return 5; }));
    munmap(memory, 3 * page);
}

TEST_CASE("a call in place behaves as if the input had been copied first") {
    Image image(20, 6);
    hls_dimension_t dims[] = {{0, 19, 1}, {0, 5, 20}};
    hls_buffer_t dst = hls_buffer_wrap(&image.fill()(1, 1), i32, 2, dims);
    REQUIRE(Pairs()(image.buffer, dst) == 0);
    CHECK(image.holds([](int x, int y) { return x && y ? Pairs::expected(x - 1, y - 1) : Image::pattern(x, y); }));
}

TEST_CASE("an empty output needs nothing") {
    Image src(0, 0), dst(0, 7);
    src.buffer.host = dst.buffer.host = nullptr;
    CHECK(Pairs()(src, dst) == 0);
    CHECK(run_job([](hls_call_t*) { return -1; }, nullptr, {&dst.buffer}) == 0);
}

TEST_CASE("a bad call says what was needed and what was passed, and writes nothing") {
    Pairs pairs;
    Image src(9, 4), dst(8, 4);
    int code = 0;
    std::string message;
    const auto bad = [&](const char* name, int its_code, const char* its_message, const std::function<void()>& spoil) {
        SUBCASE(name) {
            spoil();
            code = its_code;
            message = its_message;
        }
    };
    bad("abi", -102,
        "the object needs version 99 of the runtime's ABI, but this runtime has version 3: use the runtime "
        "of the hlsc that compiled it",
        [&] { pairs.pipeline.abi_version = 99; });
    bad("types before ranks", -3, "dst must have type i32, but has type f32", [&] {
        dst.buffer.type.code = hls_type_float;
        src.buffer.dimensions = 1;
    });
    bad("lanes", -3, "src must have type i32, but has type i32 in 4 lanes", [&] { src.buffer.type.lanes = 4; });
    bad("ranks before scalars", -43, "dst must have 2 dimensions, but has 3", [&] {
        dst.buffer.dimensions = 3;
        pairs.bias = 101;
    });
    bad("scalars before coverage", -10, "bias is 101", [&] {
        pairs.bias = 101;
        src.dims[0].extent = 2;
    });
    bad("coverage", -4, "src.x must cover 0..9, but covers only 0..8", [&] { src.dims[0].extent = 8; });
    bad("origin", -4, "src.y must cover 0..4, but covers only 1..5", [&] { src.dims[1].min = 1; });
    bad("dim", -12, "src must describe its dimensions, but its dim is null", [&] { src.buffer.dim = nullptr; });
    bad("extent", -28, "src.y must have an extent of 0 or more, but has -1", [&] { src.dims[1].extent = -1; });
    bad("limit", -6, "src.x must lie within plus or minus 2^30, but is 2147483647..2147483656",
        [&] { src.dims[0].min = INT32_MAX; });
    bad("size", -5,
        "src must span at most 2^56 bytes, but has extent 1073741824 with stride -2147483648, extent "
        "1073741824 with stride -2147483648",
        [&] { src.dims[0] = src.dims[1] = {0, 1 << 30, INT32_MIN}; });
    bad("host", -34, "src needs memory, as it is not empty, but its host pointer is null",
        [&] { src.buffer.host = nullptr; });
    bad("both dirty", -37, "src may be dirty on one side, but is both host-dirty and device-dirty",
        [&] { src.buffer.flags = 3; });
    bad("no interface", -19, "src has device memory, but no device interface", [&] { src.buffer.device = 4096; });
    bad("no device", -36, "src is device-dirty, but has no device memory", [&] { src.buffer.flags = 2; });
    bad("overlap", -101,
        "the elements of dst must not overlap, but do: it has extent 8 with stride 1, extent 4 with "
        "stride 7",
        [&] { dst.dims[1].stride = 7; });

    const std::vector<int32_t> before = dst.memory;
    std::string heard;
    hls_context_t context{.user = &heard};
    context.on_error = [](void* user, int, const char* text) { *static_cast<std::string*>(user) += text; };
    CHECK_ERROR(pairs(src, dst, &context), code, "pairs: " + message);
    CHECK(heard == "pairs: " + message);
    CHECK(dst.memory == before);
    src.buffer = dst.buffer = hls_buffer_wrap(nullptr, i32, 0, nullptr);
}

TEST_CASE("a null argument is named") {
    Pairs pairs;
    Image src(9, 4);
    void* arguments[] = {&src.buffer, &pairs.bias, &pairs, nullptr};
    CHECK_ERROR(hls_pipeline_run(nullptr, &pairs.pipeline, arguments), -12,
                "pairs: dst must point at a buffer, but is null");
}

TEST_CASE("outputs are refused exactly when they share a byte") {
    std::mt19937 random(1);
    std::vector<uint8_t> arena(4000);
    int refused = 0;
    constexpr int trials = 5000;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<int> uses(arena.size());
        Scattered a(random, arena.data(), uses), b(random, arena.data(), uses);
        const bool shared = *std::max_element(uses.begin(), uses.end()) > 1;
        REQUIRE(run_job(nothing, nullptr, {&a.buffer, &b.buffer}) == (shared ? hls_error_overlap : 0));
        refused += shared;
    }
    CHECK(refused > trials / 5);
    CHECK(refused < trials * 4 / 5);
}

TEST_CASE("the channels and tiles of a huge image are apart") {
    hls_dimension_t dims[] = {{0, 1 << 20, 3}, {0, 1 << 20, 3 << 21}};
    const auto at = [&](uintptr_t element) {
        return hls_buffer_wrap(reinterpret_cast<void*>(4096 + 4 * element), i32, 2, dims);
    };
    hls_buffer_t red = at(0), green = at(1), right = at(3 << 20), shifted = at((3 << 20) - 3);
    CHECK(run_job(nothing, nullptr, {&red, &green, &right}) == 0);
    CHECK_ERROR(run_job(nothing, nullptr, {&red, &shifted}), -101,
                "job: outputs first and other must not overlap, but do");
}

TEST_CASE("a call may have hundreds of buffers") {
    std::vector<int32_t> values(300);
    std::vector<hls_buffer_t> buffers;
    std::vector<hls_buffer_t*> outputs;
    for (int32_t& value : values) buffers.push_back(hls_buffer_wrap(&value, i32, 0, nullptr));
    for (hls_buffer_t& buffer : buffers) outputs.push_back(&buffer);
    REQUIRE(run_job(nothing, nullptr, outputs) == 0);
    CHECK(buffers.back().flags == hls_host_dirty);
}

TEST_CASE("someone else's device memory counts as host memory") {
    hls_device_interface_t foreign{};
    foreign.copy_to_host = [](void* user, hls_buffer_t*) {
        return user ? (static_cast<Image*>(user)->fill(), 0) : -77;
    };
    Image src(9, 4), dst(8, 4);
    for (Image* image : {&src, &dst}) {
        image->buffer.device = 1;
        image->buffer.device_interface = &foreign;
        image->buffer.flags = hls_device_dirty;
    }
    CHECK_ERROR(Pairs()(src, dst), hls_error_copy_to_host,
                "pairs: src is device-dirty, and its own device interface cannot copy it to the host (error -77)");
    hls_context_t context{.user = &src};
    REQUIRE(Pairs()(src, dst, &context) == 0);
    CHECK(dst.holds(Pairs::expected));
    CHECK(src.buffer.flags == 0);
    CHECK(dst.buffer.flags == hls_host_dirty);
    CHECK(hls_device_malloc(nullptr, &src.buffer, hls_cuda_device_interface()) == hls_error_wrong_interface);
    foreign.device_sync = [](void*, hls_buffer_t*) { return -5; };
    CHECK_ERROR(hls_device_sync(nullptr, &src.buffer), -5, "hls_device_sync: the device interface returned -5");
}

TEST_CASE("a bounds query resizes the inputs") {
    Pairs pairs;
    Image src(1, 13), dst({-2, 8, 1}, {5, 4, 8});
    const auto src_is = [&](hls_dimension_t x, hls_dimension_t y) {
        const hls_dimension_t want[] = {x, y};
        return memcmp(src.dims, want, sizeof want) == 0;
    };
    SUBCASE("with memory, whose strides stay") {
        REQUIRE(pairs.bounds(src.buffer, dst.buffer) == 0);
        CHECK(src_is({-2, 9, 1}, {5, 4, 1}));
    }
    SUBCASE("without memory, which gets dense strides") {
        src.buffer.host = dst.buffer.host = nullptr;
        REQUIRE(pairs.bounds(src.buffer, dst.buffer) == 0);
        CHECK(src_is({-2, 9, 1}, {5, 4, 9}));
    }
    SUBCASE("but not after an error") {
        dst.dims[0].min = (1 << 30) - 7;
        CHECK(pairs.bounds(src.buffer, dst.buffer) == hls_error_extent_too_large);
        pairs.bias = 101;
        CHECK_ERROR(pairs.bounds(src.buffer, dst.buffer), -10, "pairs: bias is 101");
        CHECK(src_is({0, 1, 1}, {0, 13, 1}));
    }
}

TEST_CASE("hls_fail formats its values, and nothing else") {
    const uint64_t values[] = {uint64_t(-3), UINT64_MAX, std::bit_cast<uint64_t>(double(0.1f)),
                               std::bit_cast<uint64_t>(double(1.0000001f))};
    const auto fail = [&](const std::string& format) {
        return run_job([&](hls_call_t* call) { return hls_fail(call, -27, format.c_str(), values); });
    };
    CHECK_ERROR(fail("%d %u %g %g 5%%s%"), -27, "job: -3 18446744073709551615 0.1 1.0000001 5%s%");
    CHECK(fail(std::string(2040, 'x') + "%d%u" + std::string(5000, 'y')) == -27);
    CHECK(strlen(hls_last_error()) == 2047);
}

TEST_CASE("hls_buffer_copy on the host crops, changes layout, and copies in place") {
    for (const auto& [src_x, src_y] : layouts(-5, -3, 90, 80)) {
        for (const auto& [dst_x, dst_y] : layouts(-4, -1, 3, 70)) {
            Image src(src_x, src_y), dst(dst_x, dst_y);
            REQUIRE(hls_buffer_copy(nullptr, &src.fill().buffer, nullptr, &dst.buffer) == 0);
            CHECK(dst.holds(Image::pattern));
        }
    }
    Image square(9, 9), wide(10, 9);
    hls_dimension_t dims[] = {{0, 9, 9}, {0, 9, 1}};
    hls_buffer_t transposed = hls_buffer_wrap(square.fill().origin, i32, 2, dims);
    REQUIRE(hls_buffer_copy(nullptr, &square.buffer, nullptr, &transposed) == 0);
    CHECK(square.holds([](int x, int y) { return Image::pattern(y, x); }));
    CHECK_ERROR(hls_buffer_copy(nullptr, &square.buffer, nullptr, &wide.buffer), -4,
                "hls_buffer_copy: src.dim[0] must cover 0..10, but covers only 0..9");
    CHECK(hls_buffer_copy(nullptr, nullptr, nullptr, &wide.buffer) == hls_error_null_buffer);
}
