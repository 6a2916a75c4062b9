// The CUDA path, on the driver that HLS_CUDA_DRIVER names: ctest names the simulator.
#include "cuda/driver.hpp"
#include "fixtures.hpp"

#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using hlsrt::cuda::Driver;
using hlsrt::cuda::driver;

namespace {

const hls_device_interface_t* const cuda = hls_cuda_device_interface();

/// Counts the runtime's calls of the driver while it lives, and makes one of them fail.
class Spy {
public:
    explicit Spy(int failing = -1) {
        int major = 0, minor = 0;
        REQUIRE(hls_compute_capability(nullptr, &major, &minor) == 0);
        real = driver;
        calls.clear();
        countdown = failing;
#define INTERCEPT(name, ...) driver.name = [](auto... values) { return fails(#name) ? 999 : real.name(values...); };
        HLS_CUDA_FUNCTIONS(INTERCEPT)
        driver.cuGetErrorName = real.cuGetErrorName;
        driver.cuGetErrorString = real.cuGetErrorString;
        driver.cuCtxPopCurrent = real.cuCtxPopCurrent; // else the context would stay current
        driver.cuStreamSynchronize = [](auto stream) { // a wait that fails has still waited
            const int result = real.cuStreamSynchronize(stream);
            return fails("cuStreamSynchronize") ? 999 : result;
        };
    }
    ~Spy() { driver = real; }

    static int count(const std::string& part) {
        int total = 0;
        for (const auto& [name, times] : calls) total += name.find(part) != std::string::npos ? times : 0;
        return total;
    }
    static bool failed() { return countdown < 0; }

private:
    static bool fails(const char* name) { return ++calls[name], countdown-- == 0; }

    static inline Driver real;
    static inline std::map<std::string, int> calls;
    static inline int countdown;
};

/// A stream that is not ordered against the default one.
struct Stream : hls_context_t {
    Stream() : hls_context_t{} {
        hls_call_t call(nullptr, "test");
        const hlsrt::cuda::Session session(call);
        REQUIRE_MESSAGE(call.finish(session.error) == 0, std::string(hls_last_error()));
        REQUIRE(function<int(void**, unsigned)>("cuStreamCreate")(&cuda_stream, 1) == 0);
    }
    ~Stream() {
        hls_call_t call(nullptr, "test");
        const hlsrt::cuda::Session session(call);
        function<int(void*)>("cuStreamDestroy_v2")(cuda_stream);
    }

    template <class Function>
    static Function* function(const char* name) {
        const char* path = getenv("HLS_CUDA_DRIVER");
        return reinterpret_cast<Function*>(dlsym(dlopen(path ? path : "libcuda.so.1", RTLD_NOW), name));
    }
};

Image& upload(Image& image, hls_context_t* context = nullptr) {
    REQUIRE_MESSAGE(hls_copy_to_device(context, &image.buffer, cuda) == 0, std::string(hls_last_error()));
    return image;
}

Image& download(Image& image, hls_context_t* context = nullptr) {
    REQUIRE_MESSAGE(hls_copy_to_host(context, &image.buffer) == 0, std::string(hls_last_error()));
    return image;
}

/// The caller's own CUDA context, current while this lives.
struct OwnContext {
    OwnContext() {
        const Spy opens_the_driver;
        REQUIRE(Stream::function<int(void**, unsigned, int)>("cuCtxCreate_v2")(&handle, 0, 0) == 0);
    }
    ~OwnContext() { Stream::function<int(void*)>("cuCtxDestroy_v2")(handle); }

    void* handle = nullptr;
};

/// The GPU of a call that has no buffers on one, or an error.
int chosen_gpu() {
    hls_call_t call(nullptr, "test");
    const hlsrt::cuda::Session session(call);
    int ordinal = -1;
    if (!session.error) driver.cuCtxGetDevice(&ordinal);
    return session.error ? call.finish(session.error) : ordinal;
}

int gpu_count() {
    const Spy opens_the_driver;
    int count = 0;
    driver.cuDeviceGetCount(&count);
    return count;
}

enum class Home { Host, Both, Device };

void check_call(Pairs& pairs, Image& src, Home src_home, Image& dst, Home dst_home, hls_context_t* context) {
    src.fill();
    if (src_home != Home::Host) upload(src, context);
    if (dst_home != Home::Host) REQUIRE(hls_device_malloc(context, &dst.buffer, cuda) == 0);
    if (src_home == Home::Device) src.buffer.host = nullptr;
    if (dst_home == Home::Device) dst.buffer.host = nullptr;
    REQUIRE_MESSAGE(pairs(src, dst, context) == 0, std::string(hls_last_error()));
    const bool ends_on_device = dst_home == Home::Device || (dst_home == Home::Both && pairs.plans[0].sides != host);
    CHECK(dst.buffer.flags == (ends_on_device ? hls_device_dirty : hls_host_dirty));
    CHECK((dst.buffer.device == 0) == (dst_home == Home::Host));
    dst.buffer.host = reinterpret_cast<uint8_t*>(dst.origin);
    CHECK(download(dst, context).holds(Pairs::expected));
}

} // namespace

TEST_SUITE_BEGIN("cuda");

TEST_CASE("every plan, layout and home gives the same result") {
    Stream stream;
    int calls = 0;
    for (const uint32_t sides : {host, device, both}) {
        Pairs pairs(sides);
        for (const Home src_home : {Home::Host, Home::Both, Home::Device}) {
            for (const Home dst_home : {Home::Host, Home::Both, Home::Device}) {
                for (const int width : {5, 70}) { // rows that are packed to cross, and rows that are not
                    const auto sources = layouts(-5, -3, width + 4, 9), targets = layouts(-4, -1, width, 4);
                    for (size_t i = 0; i < sources.size(); ++i, ++calls) {
                        Image src(sources[i].first, sources[i].second), dst(targets[i].first, targets[i].second);
                        pairs.extra_rows = calls % 5 == 0;
                        check_call(pairs, src, src_home, dst, dst_home, calls % 7 < 3 ? &stream : nullptr);
                    }
                }
            }
        }
    }
}

TEST_CASE("hls_buffer_copy goes between any layouts and sides") {
    for (const int width : {3, 70}) {
        for (const auto& [src_x, src_y] : layouts(-5, -3, width + 2, 9)) {
            for (const auto& [dst_x, dst_y] : layouts(-4, -1, width, 6)) {
                Image src(src_x, src_y), first(dst_x, dst_y), second(src_x, src_y), last(dst_x, dst_y);
                REQUIRE(hls_buffer_copy(nullptr, &src.fill().buffer, cuda, &first.buffer) == 0);
                CHECK(download(first).holds(Image::pattern));
                REQUIRE(hls_buffer_copy(nullptr, &upload(src).buffer, cuda, &second.buffer) == 0);
                REQUIRE(hls_buffer_copy(nullptr, &second.buffer, nullptr, &last.buffer) == 0);
                CHECK(last.holds(Image::pattern));
            }
        }
    }
}

TEST_CASE("the device reverses six axes of any element size") {
    for (const int size : {1, 2, 4, 8}) {
        std::vector<uint8_t> from(64 * size), to(from.size()), want(from.size());
        hls_dimension_t forward[6], backward[6];
        for (int d = 0; d < 6; ++d) forward[d] = {0, 2, 1 << d}, backward[d] = {0, 2, 32 >> d};
        for (int i = 0; i < 64 * size; ++i) {
            int reversed = 0;
            for (int d = 0; d < 6; ++d) reversed |= (i / size >> d & 1) << (5 - d);
            from[i] = want[reversed * size + i % size] = uint8_t(i + i / 256);
        }
        const hls_type_t type{hls_type_uint, uint8_t(8 * size), 1};
        hls_buffer_t src = hls_buffer_wrap(from.data(), type, 6, forward),
                     dst = hls_buffer_wrap(to.data(), type, 6, backward);
        REQUIRE(hls_copy_to_device(nullptr, &src, cuda) == 0);
        REQUIRE(hls_buffer_copy(nullptr, &src, cuda, &dst) == 0);
        REQUIRE(hls_copy_to_host(nullptr, &dst) == 0);
        CHECK(to == want);
        CHECK(hls_device_free(nullptr, &src) + hls_device_free(nullptr, &dst) == 0);
    }
}

TEST_CASE("only what the dirty flags require is copied") {
    Pairs on_device(device), on_host(host);
    Image src(10, 4), middle(9, 4), dst(8, 4);
    upload(src), upload(middle);
    src.fill().buffer.flags = hls_host_dirty;
    const Spy spy;
    for (int i = 0; i < 2; ++i) REQUIRE(on_device(src, middle) == 0);
    CHECK(Spy::count("Memcpy") == 1);
    CHECK(src.buffer.flags == 0);
    for (int i = 0; i < 2; ++i) REQUIRE(on_host(middle, dst) == 0);
    CHECK(Spy::count("Memcpy") == 2);
    CHECK(middle.buffer.flags == 0);
    CHECK(dst.holds([](int x, int y) { return Pairs::expected(x, y) + Pairs::expected(x + 1, y) + 5; }));
}

TEST_CASE("a repeated call on resident buffers neither waits nor allocates, even with temporaries") {
    Stream stream;
    for (hls_context_t* context : {static_cast<hls_context_t*>(nullptr), static_cast<hls_context_t*>(&stream)}) {
        Pairs pairs(device);
        pairs.extra_rows = 1;
        Image src({0, 9, 5}, {0, 5, 1}), dst({0, 8, 2}, {0, 4, 16});
        REQUIRE(pairs(upload(src.fill(), context), upload(dst, context), context) == 0);
        const Spy spy;
        for (int i = 0; i < 3; ++i) REQUIRE(pairs(src, dst, context) == 0);
        CHECK(Spy::count("LaunchKernel") == 9);
        CHECK(Spy::count("Synchronize") + Spy::count("MemAlloc") + Spy::count("MemFree") + Spy::count("Module") == 0);
        CHECK(download(dst, context).holds(Pairs::expected));
    }
}

TEST_CASE("crops, slices and wrapped pointers share memory that stays its owner's") {
    Image image(20, 6);
    upload(image.fill());
    hls_dimension_t dims[] = {{1, 19, 1}, {1, 5, 20}};
    hls_buffer_t crop = hls_buffer_wrap(nullptr, i32, 2, dims), row = hls_buffer_wrap(nullptr, i32, 1, dims);
    hls_buffer_t whole = hls_buffer_wrap(nullptr, i32, 2, image.dims);
    REQUIRE(cuda->device_crop(nullptr, &image.buffer, &crop) == 0);
    REQUIRE(hls_device_slice(nullptr, &image.buffer, 1, 2, &row) == 0);
    CHECK(row.device == image.buffer.device + 4 * 41);
    REQUIRE(hls_cuda_wrap(nullptr, &whole, image.buffer.device) == 0);

    dims[0].min = dims[1].min = 0;
    REQUIRE(Pairs(device)(whole, crop) == 0); // in place
    CHECK(hls_device_release_crop(nullptr, &crop) + hls_device_release_crop(nullptr, &row) == 0);
    CHECK(hls_device_free(nullptr, &whole) == 0);
    CHECK(whole.device == 0);
    CHECK(hls_detach_native(nullptr, &image.buffer) == hls_error_detach_native);
    image.buffer.flags = hls_device_dirty;
    CHECK(download(image).holds(
        [](int x, int y) { return x && y ? Pairs::expected(x - 1, y - 1) : Image::pattern(x, y); }));
    CHECK_ERROR(hls_device_slice(nullptr, &image.buffer, 1, 6, &row), hls_error_device_crop,
                "hls_device_slice: src.dim[1] is 0..6 with stride 20, so 6..7 with stride 20 is not a part of it");
}

TEST_CASE("both sides are allocated and freed together") {
    Image src(9, 4);
    hls_dimension_t dims[] = {{0, 8, 1}, {0, 4, -8}};
    hls_buffer_t dst = hls_buffer_wrap(nullptr, i32, 2, dims);
    REQUIRE(cuda->device_and_host_malloc(nullptr, &dst, cuda) == 0);
    REQUIRE(Pairs(device)(src.fill().buffer, dst) == 0);
    CHECK(cuda->device_sync(nullptr, &dst) + cuda->copy_to_host(nullptr, &dst) == 0);
    CHECK(reinterpret_cast<int32_t*>(dst.host)[-24] == Pairs::expected(0, 3));
    const Spy spy;
    CHECK(cuda->device_and_host_free(nullptr, &dst) == 0);
    CHECK(Spy::count("MemFree") == 1);
    CHECK((!dst.host && !dst.device && !dst.flags));
}

TEST_CASE("memory is ended only in the way that it came") {
    Image image(9, 4);
    upload(image.fill());
    CHECK_ERROR(
        hls_device_and_host_free(nullptr, &image.buffer), hls_error_device_free,
        "hls_device_and_host_free: buffer's memory must be from hls_device_and_host_malloc, but is not its own");
    CHECK(hls_device_release_crop(nullptr, &image.buffer) == hls_error_device_crop);
    image.buffer.flags = hls_device_dirty;
    CHECK(download(image).holds(Image::pattern));

    hls_buffer_t paired = hls_buffer_wrap(nullptr, i32, 2, image.dims);
    REQUIRE(hls_device_and_host_malloc(nullptr, &paired, cuda) == 0);
    hls_buffer_t crop = hls_buffer_wrap(paired.host, i32, 2, image.dims), stale = paired;
    REQUIRE(hls_device_crop(nullptr, &paired, &crop) == 0);
    CHECK(hls_device_and_host_free(nullptr, &crop) == hls_error_device_free);
    CHECK(hls_device_free(nullptr, &paired) == 0);
    CHECK(hls_device_and_host_free(nullptr, &paired) == 0);
    CHECK(hls_device_and_host_free(nullptr, &stale) == hls_error_device_free);
}

TEST_CASE("the table wraps and detaches, and tells the compute capability") {
    Image owner(9, 4), borrower(9, 4);
    REQUIRE(cuda->copy_to_device(nullptr, &owner.fill().buffer, cuda) == 0);
    REQUIRE(cuda->wrap_native(nullptr, &borrower.buffer, owner.buffer.device, cuda) == 0);
    CHECK(cuda->wrap_native(nullptr, &borrower.buffer, owner.buffer.device, cuda) == hls_error_wrap_native);
    borrower.buffer.flags = hls_device_dirty;
    CHECK(download(borrower).holds(Image::pattern));
    const Spy spy;
    CHECK(cuda->detach_native(nullptr, &borrower.buffer) == 0);
    CHECK((!borrower.buffer.device && !borrower.buffer.device_interface && Spy::count("MemFree") == 0));

    int major = 0, minor = -1, want_major = 0, want_minor = 0;
    CHECK(cuda->compute_capability(nullptr, &major, &minor) == 0);
    driver.cuDeviceGetAttribute(&want_major, hlsrt::cuda::attribute_major, 0);
    driver.cuDeviceGetAttribute(&want_minor, hlsrt::cuda::attribute_minor, 0);
    CHECK((major >= 7 && major == want_major && minor == want_minor));
    CHECK(cuda->compute_capability(nullptr, &major, nullptr) == hls_error_null_argument);
}

TEST_CASE("hls_buffer_copy reads memory that only someone else's interface can") {
    hls_device_interface_t foreign{};
    foreign.buffer_copy = [](void*, hls_buffer_t* src, const hls_device_interface_t* interface, hls_buffer_t* dst) {
        return hls_buffer_copy(nullptr, &reinterpret_cast<Image*>(src->device)->buffer, interface, dst);
    };
    Image hidden(9, 4), on_host({1, 5, 3}, {1, 3, -1}), on_device({1, 5, 3}, {1, 3, -1});
    hls_buffer_t src{uint64_t(&hidden.fill()), &foreign, nullptr, hls_device_dirty, i32, 2, hidden.dims};
    REQUIRE(hls_buffer_copy(nullptr, &src, nullptr, &on_host.buffer) == 0);
    CHECK(on_host.holds(Image::pattern));
    REQUIRE(hls_buffer_copy(nullptr, &src, cuda, &on_device.buffer) == 0);
    CHECK(download(on_device).holds(Image::pattern));

    foreign.buffer_copy = nullptr;
    Image unfilled(9, 4);
    CHECK(hls_buffer_copy(nullptr, &src, cuda, &unfilled.buffer) == hls_error_no_device_interface);
    CHECK(unfilled.buffer.device == 0); // or it would pass for a copy of the host's
}

TEST_CASE("a call works in the caller's CUDA context, and memory is freed in its own") {
    Pairs pairs(device);
    Image early(9, 4), outlasting(9, 4);
    upload(early);
    for (int round = 0; round < 2; ++round) {
        const OwnContext context;
        Image src(9, 4), dst(8, 4);
        const Spy spy;
        REQUIRE(pairs(upload(src.fill()), upload(dst)) == 0);
        CHECK(Spy::count("ModuleLoad") == 1);
        CHECK(Spy::count("PushCurrent") == 0);
        std::jthread([&] { CHECK(hls_copy_to_host(nullptr, &dst.buffer) == 0); }).join();
        CHECK(dst.holds(Pairs::expected));
        CHECK(hls_device_free(nullptr, &early.buffer) + hls_device_free(nullptr, &outlasting.buffer) == 0);
        CHECK(Spy::count("MemFree") == (round == 0)); // the other's memory went with the first context
        upload(outlasting);
    }
}

TEST_CASE("the GPU is chosen by a function, or else by HLS_GPU_DEVICE") {
    const int count = gpu_count();
    CHECK(chosen_gpu() == 0);
    setenv("HLS_GPU_DEVICE", std::to_string(count - 1).c_str(), 1);
    CHECK(chosen_gpu() == count - 1);
    for (const char* text : {"first", "-1", "0,1", "99999999999", "99"}) {
        setenv("HLS_GPU_DEVICE", text, 1);
        CHECK(chosen_gpu() == hls_error_device);
        CHECK((last_error_has("HLS_GPU_DEVICE") && last_error_has(text)));
    }
    CHECK(hls_set_gpu_device(0) == -1);
    CHECK(chosen_gpu() == 0);
    CHECK(hls_set_gpu_device(98) == 0);
    CHECK(chosen_gpu() == hls_error_device);
    CHECK(last_error_has("hls_set_gpu_device chose GPU 98, but there"));
    unsetenv("HLS_GPU_DEVICE");
    CHECK(hls_set_gpu_device(-5) == 98);
    CHECK(chosen_gpu() == 0);
}

TEST_CASE("a call goes to the GPU that has its buffers") {
    if (!getenv("HLS_SIM_DEVICE_COUNT") && gpu_count() < 2) {
        MESSAGE("skipped: there is one GPU");
        return;
    }
    Pairs pairs(device);
    Image src(9, 4), dst(8, 4), moved({0, 9, 4}, {0, 4, 1}), far(8, 4);
    upload(src.fill());
    hls_set_gpu_device(1);
    upload(far);
    CHECK(pairs(src, dst) == 0);
    CHECK(dst.holds(Pairs::expected));
    CHECK(pairs(src, far) == hls_error_wrong_interface);
    CHECK(last_error_has("dst has device memory on another GPU"));
    CHECK(hls_buffer_copy(nullptr, &src.buffer, cuda, &moved.buffer) == 0);
    hls_set_gpu_device(-1);
    CHECK(pairs(moved, far) == 0);
    CHECK(download(far).holds(Pairs::expected));
}

TEST_CASE("idle device memory is capped, and can be given back") {
    Pairs pairs(device);
    Image src(9, 4), dst(8, 4);
    hls_device_release(nullptr, cuda);
    const Spy spy;
    const auto idle_after_call = [&] { return pairs(src, dst) ? -1 : Spy::count("MemAlloc") - Spy::count("MemFree"); };
    CHECK(idle_after_call() == 2);
    const uint64_t usual = hls_set_device_pool_limit(4 * 9 * 4);
    CHECK(idle_after_call() == 1);
    hls_set_device_pool_limit(0);
    CHECK(idle_after_call() == 0);
    CHECK(hls_set_device_pool_limit(usual) == 0);
    CHECK(idle_after_call() == 2);
    CHECK(hls_release_unused_device_memory(nullptr) == 0);
    CHECK(Spy::count("MemAlloc") == Spy::count("MemFree"));
    CHECK(Spy::count("ModuleUnload") == 0);
}

TEST_CASE("whichever driver call fails, the call says so, leaks nothing, and works the next time") {
    Stream stream;
    Pairs pairs(both);
    for (int failing = 0;; ++failing) {
        CAPTURE(failing);
        Image src({0, 9, 4}, {0, 4, 1}), dst({0, 8, 2}, {0, 4, 17});
        upload(src.fill(), &stream), upload(dst, &stream);
        hls_device_release(nullptr, cuda);
        const Spy spy(failing);
        const int result = pairs(src, dst, &stream);
        REQUIRE((result != 0) == Spy::failed());
        if (result == 0) break;
        CHECK(last_error_has("999"));
        REQUIRE(pairs(src, dst, &stream) == 0);
        CHECK(download(dst, &stream).holds(Pairs::expected));
        hls_device_release(nullptr, cuda);
        CHECK(Spy::count("MemAlloc") - Spy::count("MemFree") ==
              (result == hls_error_device_malloc && last_error_has("allocate")));
    }
}

TEST_CASE("threads share a pipeline and a host-dirty input") {
    Pairs pairs(device);
    Image src({0, 9, 4}, {0, 4, 1});
    upload(src).fill().buffer.flags = hls_host_dirty;
    std::atomic<int> good = 0;
    std::vector<std::jthread> callers;
    for (int i = 0; i < 8; ++i) {
        callers.emplace_back([&] {
            for (int round = 0; round < 10; ++round) {
                Image dst(8, 4);
                good += pairs(src, dst) == 0 && dst.holds(Pairs::expected);
            }
        });
    }
    callers.clear();
    CHECK(good == 80);
}

TEST_CASE("the driver's complaints reach the message") {
    Pairs pairs(device);
    Image src(9, 4), dst(8, 4);
    pairs.module.ptx = ".version 7.0\n.target sm_75\n.address_size 64\nnonsense;";
    CHECK(pairs(src, dst) == hls_error_device);
    CHECK(last_error_has("pairs: cannot load the kernels"));
    CHECK(last_error_has("nonsense"));

    hls_dimension_t huge[] = {{0, 1 << 24, 1}, {0, 1 << 24, 1 << 24}};
    hls_buffer_t buffer = hls_buffer_wrap(nullptr, i32, 2, huge);
    CHECK(hls_device_malloc(nullptr, &buffer, cuda) == hls_error_device_malloc);
    CHECK(last_error_has("cannot allocate 1125899906842624 bytes of device memory for buffer"));
}

TEST_CASE("a forked child is told that it cannot use CUDA") {
    Image src(9, 4), dst(8, 4);
    REQUIRE(Pairs(device)(src, dst) == 0);
    const pid_t child = fork();
    if (child == 0) _exit(Pairs(device)(src, dst) == hls_error_device && last_error_has("forked") ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
}

TEST_SUITE_END();

// This needs a process of its own: the driver must be unopened, and a fault spoils the CUDA context.
TEST_CASE("from no driver to a faulting kernel" * doctest::test_suite("fresh")) {
    Image src(9, 4), dst(8, 4);
    const char* named = getenv("HLS_CUDA_DRIVER");
    const std::string path = named ? named : "";
    setenv("HLS_CUDA_DRIVER", "libabsent.so", 1);
    CHECK(Pairs(device)(src, dst) == hls_error_device);
    CHECK(last_error_has("pairs: no CUDA driver was found (libabsent.so"));
    setenv("HLS_CUDA_DRIVER", "libm.so.6", 1);
    CHECK_ERROR(Pairs(device)(src, dst), hls_error_device,
                "pairs: a CUDA driver of version 12.0 or later is needed, but libm.so.6 has no cuInit");
    setenv("HLS_CUDA_DRIVER", path.c_str(), 1);
    CHECK(Pairs(device)(src, dst) == 0);

    REQUIRE(hls_cuda_wrap(nullptr, &src.buffer, 4096) == 0);
    CHECK(Pairs(device)(src, dst) == hls_error_device_run);
    CHECK(last_error_has("CUDA_ERROR_ILLEGAL_ADDRESS"));
}
