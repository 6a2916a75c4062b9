// hls::Buffer, with `cpu` and `cuda` objects in one program. The generated headers come first, since either order
// works.
#include "on_cpu.h"
#include "on_gpu.h"

#include <doctest/doctest.h>
#include <hls/buffer.hpp>
#include <hls_sim.h>

#include <random>
#include <thread>

// The simulator's driver functions.
extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxSetCurrent(void* context);
int cuStreamCreate(void** stream, unsigned flags);
int cuStreamDestroy_v2(void* stream);
}

namespace {

using Image = hls::Buffer<int32_t, 2>;
using ConstImage = hls::Buffer<const int32_t, 2>;

static_assert(std::is_convertible_v<Image, ConstImage> && !std::is_constructible_v<Image, ConstImage>);
static_assert(!std::is_constructible_v<Image, int> && !std::is_constructible_v<Image, float, float>);
static_assert(!std::is_constructible_v<Image, const int32_t*, int, int>);
static_assert(std::is_same_v<decltype(std::declval<ConstImage>()(0, 0)), const int32_t&>);
static_assert(std::is_same_v<decltype(&cpu_add), int (*)(hls_buffer_t*, int32_t, hls_buffer_t*)>);

constexpr int width = 12, height = 10;
constexpr uint64_t image_bytes = 4 * width * height;

int ramp(int x, int y) { return x + 100 * y; }

Image make_ramp() { return Image(width, height).fill(ramp); }

Image resident(Image image) {
    REQUIRE(image.copy_to_device() == 0);
    return image;
}

/// How many elements differ from `ramp` plus `amount`.
int differences(const ConstImage& image, int amount = 0) {
    REQUIRE(image.number_of_elements() > 0);
    int count = 0;
    image.for_each_element([&](int x, int y) { count += image(x, y) != ramp(x, y) + amount; });
    return count;
}

void is_refused(const ConstImage& image, int code, const std::string& message) {
    CHECK(image.status() == code);
    CHECK(image.error() == message);
    CHECK(!image.defined());
    CHECK(image.number_of_elements() == 0);
}

uint64_t uploaded() { return hls_sim_count(HLS_SIM_BYTES_TO_DEVICE); }
uint64_t downloaded() { return hls_sim_count(HLS_SIM_BYTES_TO_HOST); }

} // namespace

TEST_CASE("new buffers are planar or interleaved, and aligned") {
    hls::Buffer<uint8_t, 3> planar(5, size_t{4}, 3);
    auto mixed = hls::Buffer<uint8_t, 3>::make_interleaved(5, 4, 3);
    for (const auto& image : {planar, mixed}) {
        CHECK((image.width() == 5 && image.height() == 4 && image.channels() == 3 && image.dim(1).max() == 3));
        CHECK(reinterpret_cast<uintptr_t>(image.data()) % 64 == 0);
        CHECK((image.contains(4, 3, 2) && !image.contains(4, 4, 2) && !image.contains(-1, 0, 0)));
    }
    CHECK(&planar(1, 2, 1) - planar.data() == 1 + 2 * 5 + 20);
    CHECK(&mixed(1, 2, 1) - mixed.data() == 3 + 2 * 15 + 1);
    const auto like = hls::Buffer<uint8_t, 3>::make_with_shape_of(mixed.cropped(0, 1, 2));
    CHECK((like.min(0) == 1 && like.stride(0) == 3 && like.stride(1) == 6 && like.stride(2) == 1));
}

TEST_CASE("views name their parent's elements, and keep them alive") {
    Image image = make_ramp();
    const Image crop = image.cropped({{2, 5}, {3, 4}});
    CHECK((crop.dim(0).min() == 2 && crop.dim(0).max() == 6 && crop.min(1) == 3 && crop.height() == 4));
    CHECK(&crop(4, 5) == &image(4, 5));
    CHECK(&crop.transposed(0, 1)(5, 4) == &image(4, 5));
    CHECK(&crop.translated(1, -10)(4, -5) == &image(4, 5));
    CHECK(&crop.sliced(0, 4)(5) == &image(4, 5));
    CHECK(&crop.sliced(1, 5).sliced(0, 4)() == &image(4, 5));
    CHECK(&crop.embedded(1, 7)(4, 7, 5) == &image(4, 5));
    Image moved = crop;
    moved.set_min(0, -1);
    CHECK(&moved(0, -1) == &image(2, 3));
    image = moved = Image();
    CHECK(differences(crop) == 0);
    int total = 0;
    for (const int y : crop.dim(1)) total += y;
    CHECK(total == 3 + 4 + 5 + 6);
}

TEST_CASE("wrapped memory may have any strides, and an owner") {
    auto rows = std::make_shared<std::vector<int32_t>>(std::vector{200, 201, -1, 100, 101, -1, 0, 1});
    const std::weak_ptr<void> watch = rows;
    ConstImage upright(rows->data() + 6, {{0, 2, 1}, {0, 3, -3}}, rows);
    rows.reset();
    Image dst(nullptr, {{0, 2, -1}, {0, 3, -2}});
    REQUIRE(dst.allocate() == 0);
    REQUIRE((upright.device_malloc() == 0 && dst.device_malloc() == 0));
    CHECK(gpu_add(upright, 5, dst) == 0);
    CHECK(differences(dst, 5) == 0);
    CHECK(differences(upright.copy()) == 0);
    CHECK(!watch.expired());
    upright = {};
    CHECK(watch.expired());
}

TEST_CASE("for_each_value and copy_from pair elements by their coordinates") {
    const Image src = make_ramp();
    Image dst = Image(3, 4).transposed(0, 1).translated(0, 6).fill(7);
    CHECK(dst.for_each_value([](int32_t& to, const int32_t& from) { to += from; }, src) == 0);
    CHECK(differences(dst, 7) == 0);
    CHECK(src.for_each_value([](int32_t, int32_t) { FAIL("visited"); }, dst) == hls_error_out_of_bounds);
    CHECK(src.error() == "for_each_value: dimension 0 is 6..10, so 0..12 is not a part of it");

    CHECK(dst.copy_from(src.cropped(0, 0, 8)) == 0);
    CHECK(differences(dst.cropped(0, 6, 2)) + differences(dst.cropped(0, 8, 2), 7) == 0);
    Image shifted = src;
    CHECK(shifted.copy_from(src.translated(0, 1)) == 0);
    CHECK(differences(src.cropped(0, 1, width - 1), -1) == 0);
}

TEST_CASE("a buffer that cannot be made is empty, and says why") {
    const Image image = make_ramp();
    is_refused(Image(4, -1), -28, "dimension 1 must have an extent of 0 or more, but has -1");
    is_refused(Image(int64_t{1} << 32, 1), -6, "dimension 0 must lie within plus or minus 2^30, but is 0..4294967296");
    is_refused(Image(1 << 30, 1 << 30), -5, "the elements must span at most 2^56 bytes");
    is_refused(Image(1 << 27, 1 << 27), -11, "out of memory: the buffer needs 72057594037927936 bytes");
    is_refused(hls::Buffer<int32_t, 3>(1 << 16, 1 << 16, 2).sliced(2, 0), -5,
               "dimension 2 needs a stride of 4294967296, which is past 32 bits");
    is_refused(image.cropped(0, 8, 5).transposed(0, 1).cropped(1, 0, 1).copy(), -4,
               "cropped: dimension 0 is 0..12, so 8..13 is not a part of it");
    is_refused(image.cropped(1, INT32_MAX, 2), -4,
               "cropped: dimension 1 is 0..10, so 2147483647..2147483649 is not a part of it");
    is_refused(image.sliced(1, -1).embedded(0), -4, "sliced: dimension 1 is 0..10, so -1..0 is not a part of it");
    is_refused(image.transposed(0, 2), -43, "transposed: there are 2 dimensions, so none is number 2");
    is_refused(image.translated(0, 1 << 30), -6,
               "translated: dimension 0 must lie within plus or minus 2^30, but is 1073741824..1073741836");
    is_refused(Image::wrap_device(nullptr, {{0, 2, 1}, {0, 2, 2}}), -32,
               "hls_wrap_native: buffer needs device memory, but the pointer is null");
    CHECK(image.status() == 0);

    Image broken(-1, 1), shape(nullptr, 2, 2);
    CHECK(broken.fill(1).fill(ramp).copy_to_device() == hls_error_negative_extent);
    CHECK(cpu_add(image, 1, broken) == hls_error_null_argument);
    CHECK(std::string(hls_last_error()) == "cpu_add: dst must point at a buffer, but is null");
    CHECK(cpu_add(image.on_host(), 1, broken.on_host()) == hls_error_null_argument);
    CHECK(shape.fill(1).fill(ramp).status() == hls_error_host_is_null);
    CHECK(shape.copy_to_device() == hls_error_host_is_null);
    CHECK(cpu_add(shape, 1, image) == hls_error_host_is_null);
    CHECK(gpu_add(Image(0, 3), 1, Image(0, 3).fill(1)) == 0);
}

TEST_CASE("every kind of element has its type, and scalars convert") {
    bool flag = true;
    hls::Float16 half{0x3800};
    hls::BFloat16 quarter{0x3e80};
    const int8_t small = -3;
    auto dst = hls::Buffer<double, 0>::make_scalar();
    CHECK(cpu_types(hls::Buffer<bool, 0>(&flag), hls::Buffer<hls::Float16, 0>(&half),
                    hls::Buffer<hls::BFloat16, 0>(&quarter), 2, hls::Buffer<const int8_t, 0>(&small), dst) == 0);
    CHECK(dst() == -1.5);
    CHECK(cpu_add(hls::Buffer<uint32_t, 2>(1, 1), 0, Image(1, 1)) == hls_error_bad_type);
}

TEST_CASE("a bounds query shapes only the inputs that have no memory") {
    Image src, full = make_ramp();
    const Image dst = Image(4, 3).translated(0, 5);
    REQUIRE(cpu_slope_bounds(src, dst) == 0);
    CHECK((src.min(0) == 4 && src.width() == 7 && src.min(1) == 0 && src.height() == 4 && !src.defined()));
    REQUIRE(src.allocate() == 0);
    CHECK(cpu_slope(src.fill(ramp), dst) == 0);
    CHECK(dst(8, 2) == 3 * ramp(10, 3) - ramp(7, 2));
    CHECK(cpu_slope_bounds(full, dst) == 0);
    CHECK((full.min(0) == 0 && full.width() == width));
}

TEST_CASE("results stay on the device, and only what is dirty is copied") {
    const uint64_t live = hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS);
    {
        Image src = make_ramp(), dst = make_ramp();
        REQUIRE((src.device_malloc() == 0 && dst.device_malloc() == 0));
        hls_sim_reset_counts();
        for (int y = 0; y < height; ++y) REQUIRE(gpu_add(src, 1, dst.cropped(1, y, 1)) == 0);
        CHECK((dst.device_dirty() && !src.host_dirty() && uploaded() == 2 * image_bytes && downloaded() == 0));
        CHECK(differences(dst, 1) == 0);
        CHECK((!dst.device_dirty() && !dst.host_dirty() && downloaded() == image_bytes));

        src.sliced(1, 2)(3) = 0;
        CHECK(src.host_dirty());
        dst(0, 0) = 0; // about to be replaced, so not worth uploading
        REQUIRE(gpu_add(src, 2, dst) == 0);
        CHECK(uploaded() == 3 * image_bytes);
        CHECK(dst.device_free() == 0);
        CHECK((!dst.has_device_allocation() && dst(3, 2) == 2 && differences(dst, 2) == 1));

        REQUIRE(gpu_add(src, 1, src) == 0);
        src.fill(4);
        CHECK(downloaded() == 2 * image_bytes);
    }
    hls_device_release(nullptr, hls_cuda_device_interface());
    CHECK(hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS) <= live);
}

TEST_CASE("any mix of writes through crops, on either side, is seen through the parent") {
    std::mt19937 random(6);
    const auto pick = [&](int count) { return int(random() % count); };
    Image image = resident(make_ramp()), other = resident(make_ramp()), model = make_ramp();
    const Image plain = make_ramp();
    for (int step = 0; step < 1500; ++step) {
        const int x = pick(width), y = pick(height), action = pick(12), amount = pick(50);
        Image crop = pick(5) ? image.cropped({{x, 1 + pick(width - x)}, {y, 1 + pick(height - y)}}) : image;
        Image expected = model.cropped({{crop.min(0), crop.width()}, {crop.min(1), crop.height()}});
        const auto add = [&] { expected.for_each_value([&](int32_t& value) { value += amount; }); };
        CAPTURE(step);
        CAPTURE(action);
        int status = 0;
        switch (action) {
        case 0: status = gpu_add(image, amount, crop), add(); break;
        case 1: status = cpu_add(crop, amount, crop), add(); break;
        case 2: status = host_add(image, amount, crop), add(); break;
        case 3: status = gpu_add(crop.transposed(0, 1), amount, crop.transposed(0, 1)), add(); break;
        case 4: status = gpu_add(crop.on_host(), amount, crop.on_host()), add(); break;
        case 5: status = gpu_add(plain, 0, crop), expected.fill(ramp); break;
        case 6: status = cpu_add(other, 0, crop), expected.fill(ramp); break;
        case 7: status = crop.copy_from(other), expected.fill(ramp); break;
        case 8: crop.fill(amount), expected.fill(amount); break;
        case 9: crop(crop.min(0), crop.min(1)) = expected(crop.min(0), crop.min(1)) = amount; break;
        case 10: status = gpu_add(other, 0, other) + (pick(4) ? image.copy_to_device() : crop.device_free()); break;
        default:
            Image seen = Image::make_with_shape_of(crop);
            REQUIRE((pick(2) ? gpu_add(crop, 0, seen) : seen.copy_from(crop)) == 0);
            int wrong = 0;
            seen.for_each_value([&](int32_t a, int32_t b) { wrong += a != b; }, model);
            REQUIRE(wrong == 0);
        }
        REQUIRE(status == 0);
    }
}

TEST_CASE("a kept pointer's writes count once they are announced") {
    Image image = make_ramp();
    int32_t* first = image.data();
    REQUIRE(gpu_add(resident(image), 1, image) == 0);
    *first = -5;
    CHECK(image.cropped({{0, 1}, {0, 1}}).set_host_dirty() == 0);
    CHECK((differences(image, 1) == 1 && image(0, 0) == -5));
}

TEST_CASE("device memory passes between buffers and C descriptors") {
    Image owner = make_ramp();
    Image borrower = Image::wrap_device(owner.cropped(1, 2, 3).device_data(), {{0, width, 1}, {2, 3, width}});
    CHECK(differences(borrower) == 0);
    REQUIRE(gpu_add(borrower, 1, borrower) == 0);
    borrower = {};
    CHECK(differences(owner) == 3 * width);

    int32_t corner = 0;
    hls_dimension_t dims[] = {{1, 1, 1, 0}, {2, 1, 1, 0}};
    hls_buffer_t plain = hls_buffer_wrap(&corner, Image::type(), 2, dims);
    CHECK(gpu_add(owner, 10, &plain) == 0);
    CHECK(corner == ramp(1, 2) + 11);
}

TEST_CASE("a fetch waits for each stream that wrote, and a failed one is recorded") {
    void* cuda = nullptr;
    REQUIRE(cuInit(0) + cuDevicePrimaryCtxRetain(&cuda, 0) + cuCtxSetCurrent(cuda) == 0);
    hls_context_t top{}, bottom{};
    constexpr unsigned non_blocking = 1;
    REQUIRE(cuStreamCreate(&top.cuda_stream, non_blocking) + cuStreamCreate(&bottom.cuda_stream, non_blocking) == 0);
    const Image src = make_ramp(), dst = resident(Image(width, height));
    Image on_device = resident(make_ramp());
    REQUIRE(gpu_add_with(&top, on_device, 3, dst.cropped(1, 0, 4)) == 0);
    REQUIRE(gpu_add_with(&bottom, on_device, 3, dst.cropped(1, 4, height - 4)) == 0);
    CHECK(differences(dst, 3) == 0);

    REQUIRE(gpu_add_with(&top, src, 4, dst) == 0);
    REQUIRE(dst.device_sync() + cuStreamDestroy_v2(top.cuda_stream) == 0);
    CHECK((differences(dst, 4) == 0 && dst.status() == 0));

    REQUIRE(gpu_add_with(&bottom, src, 5, dst) == 0);
    REQUIRE(cuStreamDestroy_v2(bottom.cuda_stream) == 0);
    dst.data();
    CHECK((dst.device_dirty() && dst.status() == hls_error_device_sync));
    CHECK(dst.error().find("hls_device_sync: ") == 0);
    REQUIRE(cuCtxSetCurrent(nullptr) == 0);
}

TEST_CASE("threads share an input, and write their own crops of one output") {
    Image src = make_ramp(), middle = make_ramp(), dst = make_ramp();
    REQUIRE(src.device_malloc() + middle.device_malloc() + dst.device_malloc() == 0);
    std::atomic<int> failures = 0;
    const auto each_row = [&](auto work) {
        std::vector<std::thread> threads;
        for (int y = 0; y < height; ++y) threads.emplace_back([&, y] { failures += work(y) != 0; });
        for (std::thread& thread : threads) thread.join();
    };
    each_row([&](int y) { return gpu_add(src, 1, middle.cropped(1, y, 1)); });
    each_row(
        [&](int y) { return cpu_add(middle, 1, dst.cropped(1, y, 1)) || std::as_const(middle)(0, y) != 100 * y + 1; });
    CHECK(failures == 0);
    CHECK(differences(dst, 2) == 0);
}
