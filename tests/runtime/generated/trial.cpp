// Generated pipelines as a long-lived application meets them. run.sh says how to start this.
#include "trial.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

void give_up(const char* file, int line, const char* condition) {
    fprintf(stderr, "%s:%d: expected %s\nthe last error: %s\n", file, line, condition, hls_last_error());
    _exit(1);
}

Image::Image(int width, int height, bool in_columns, int seed)
    : values(width * height), dims{{0, width, in_columns ? height : 1}, {0, height, in_columns ? 1 : width}},
      buffer(hls_buffer_wrap(values.data(), i32, 2, dims)) {
    for (int32_t& value : values) value = seed = (seed * 75 + 74) % 65537;
}

int32_t Image::at(int x, int y) const {
    const auto offset = [](int i, hls_dimension_t dim) {
        return (i < 0 ? 0 : i < dim.extent ? i : dim.extent - 1) * dim.stride;
    };
    return values[offset(x, dims[0]) + offset(y, dims[1])];
}

const hls_metadata_t* algorithm(const char* target, const char* name) {
    char path[32], symbol[32];
    snprintf(path, sizeof path, "./%s.so", target);
    snprintf(symbol, sizeof symbol, "%s_metadata", name);
    void* library = dlopen(path, RTLD_NOW);
    if (!library) give_up(__FILE__, __LINE__, dlerror());
    return reinterpret_cast<const hls_metadata_t* (*)()>(dlsym(library, symbol))();
}

Sum::Sum(const char* target, int number)
    : metadata(algorithm(target, number == 0   ? "nested"
                                 : number == 1 ? "mixed"
                                               : "textured")),
      number(number) {}

int Sum::operator()(Image& src, Image& dst, hls_context_t* context) const {
    void* arguments[] = {&src.buffer, &dst.buffer};
    return metadata->call(context, arguments);
}

bool Sum::is_right(const Image& src, const Image& dst) const {
    const auto row = [&](int x, int y) { return 2 * (src.at(x - 1, y) + src.at(x + 1, y)); };
    for (int y = 0; y < dst.dims[1].extent; ++y) {
        for (int x = 0; x < dst.dims[0].extent; ++x) {
            if (dst.at(x, y) != row(x, y - 1) - row(x, y + 2) + number) return false;
        }
    }
    return true;
}

void* driver_function(const char* name) {
    void* function = __real_dlsym(dlopen(getenv("HLS_CUDA_DRIVER"), RTLD_NOW), name);
    EXPECT(function);
    return function;
}

uint64_t simulator_count(hls_sim_counter counter) {
    return reinterpret_cast<decltype(&hls_sim_count)>(driver_function("hls_sim_count"))(counter);
}

void* new_stream() {
    void *context = nullptr, *stream = nullptr;
    EXPECT(reinterpret_cast<int (*)(unsigned)>(driver_function("cuInit"))(0) == 0);
    EXPECT(reinterpret_cast<int (*)(void**, int)>(driver_function("cuDevicePrimaryCtxRetain"))(&context, 0) == 0);
    EXPECT(reinterpret_cast<int (*)(void*)>(driver_function("cuCtxPushCurrent_v2"))(context) == 0);
    EXPECT(reinterpret_cast<int (*)(void**, unsigned)>(driver_function("cuStreamCreate"))(&stream, 1) == 0);
    EXPECT(reinterpret_cast<int (*)(void**)>(driver_function("cuCtxPopCurrent_v2"))(&context) == 0);
    return stream;
}

bool ends_in_child(void (*work)()) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(120); // a deadlock
        work();
        _exit(0);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

namespace {

void refuse_bad_buffers() {
    struct Call {
        Image whole{9, 4}, high{9, 4}, low{9, 4};
        void* arguments[3] = {&whole.buffer, &high.buffer, &low.buffer};
    };
    const struct {
        int code;
        const char* message;
        void (*spoil)(Call&);
    } cases[] = {
        {-12, "whole must point at a buffer", [](Call& c) { c.arguments[0] = nullptr; }},
        {-12, "low must point at a buffer", [](Call& c) { c.arguments[2] = nullptr; }},
        {-12, "high must describe its dimensions", [](Call& c) { c.high.buffer.dim = nullptr; }},
        {-34, "low needs memory", [](Call& c) { c.low.buffer.host = nullptr; }},
        {-3, "whole must have type i32, but has type u32", [](Call& c) { c.whole.buffer.type.code = hls_type_uint; }},
        {-3, "low must have type i32, but has type i16", [](Call& c) { c.low.buffer.type.bits = 16; }},
        {-3, "high must have type i32, but has type i32 in 2", [](Call& c) { c.high.buffer.type.lanes = 2; }},
        {-43, "high must have 2 dimensions, but has 1", [](Call& c) { c.high.buffer.dimensions = 1; }},
        {-43, "whole must have 2 dimensions, but has -1", [](Call& c) { c.whole.buffer.dimensions = -1; }},
        {-28, "low.y must have an extent of 0 or more", [](Call& c) { c.low.dims[1].extent = -4; }},
        {-28, "whole.x must have an extent of 0 or more", [](Call& c) { c.whole.dims[0].extent = INT32_MIN; }},
        {-6, "whole.x must lie within", [](Call& c) { c.whole.dims[0].extent = (1 << 30) + 2; }},
        {-6, "whole.y must lie within", [](Call& c) { c.whole.dims[1] = {-(1 << 30) - 1, (1 << 30) + 9, 0}; }},
        {-5, "whole must span at most 2^56 bytes", [](Call& c) { c.whole.dims[1] = {0, 1 << 30, INT32_MAX}; }},
        {-4, "whole.y must cover 0..4, but covers only 0..3", [](Call& c) { c.whole.dims[1].extent = 3; }},
        {-4, "whole.x must cover 0..9, but covers only 1..10", [](Call& c) { c.whole.dims[0].min = 1; }},
        {-101, "outputs high and low must not overlap", [](Call& c) { c.arguments[2] = c.arguments[1]; }},
        {-101, "outputs high and low must not overlap", [](Call& c) { c.low.buffer.host = c.high.buffer.host + 140; }},
        {-101, "the elements of low must not overlap", [](Call& c) { c.low.dims[1].stride = 8; }},
        {-101, "the elements of high must not overlap", [](Call& c) { c.high.dims[1].stride = 0; }},
        {-37, "whole may be dirty on one side", [](Call& c) { c.whole.buffer.flags = 3; }},
        {-37, "low may be dirty on one side", [](Call& c) { c.low.buffer.flags = 3; }},
        {-36, "high is device-dirty", [](Call& c) { c.high.buffer.flags = hls_device_dirty; }},
        {-19, "whole has device memory, but no", [](Call& c) { c.whole.buffer.device = 4096; }},
    };
    for (const char* target : {"cpu", "cuda"}) {
        const hls_metadata_t* halves = algorithm(target, "halves");
        Call good;
        EXPECT(halves->call(nullptr, good.arguments) == 0 && good.low.at(8, 3) == good.whole.at(8, 3) % 256);
        for (const auto& [code, message, spoil] : cases) {
            Call call;
            spoil(call);
            if (halves->call(nullptr, call.arguments) != code || !strstr(hls_last_error(), message))
                give_up(__FILE__, __LINE__, message);
            for (const Image* image : {&call.whole, &call.high, &call.low}) EXPECT(image->values == good.whole.values);
        }
    }
}

/// Threads that call every sum on shared inputs, and now and then change what the others depend on.
class Crowd {
public:
    static constexpr int size = 16;

    Crowd(bool uses_gpu, int rounds) : uses_gpu_(uses_gpu), rounds_(rounds) {
        if (uses_gpu) { // whichever call comes first uploads one, and downloads the other
            for (Image& src : shared_) EXPECT(hls_copy_to_device(nullptr, &src.buffer, cuda) == 0);
            shared_[0].buffer.flags = hls_host_dirty;
            shared_[1].buffer.flags = hls_device_dirty;
        }
        const auto start = [](void* crowd) -> void* { return static_cast<Crowd*>(crowd)->work(), nullptr; };
        for (pthread_t& thread : threads_) EXPECT(pthread_create(&thread, nullptr, start, this) == 0);
    }
    ~Crowd() {
        for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
        for (Image& src : shared_) EXPECT(hls_device_free(nullptr, &src.buffer) == 0);
    }

    void stop() { rounds_ = 0; }

private:
    void work() {
        const int id = started_++;
        hls_context_t context{.cuda_stream = uses_gpu_ && id % 2 ? new_stream() : nullptr};
        for (int round = 0; round < rounds_; ++round) {
            const int turn = id + round;
            const Sum& sum = sums_[turn % (uses_gpu_ ? 6 : 3)];
            Image own(5 + turn % 13, 9, turn % 5 == 0, turn), dst(5 + turn % 13, 9, turn % 7 == 0);
            const bool shares = turn % 4 < 2;
            Image& src = shares ? shared_[turn % 4] : own;
            if (uses_gpu_ && round % 2) EXPECT(hls_device_malloc(&context, &dst.buffer, cuda) == 0);
            EXPECT(sum(src, dst, &context) == 0);
            EXPECT(hls_copy_to_host(&context, &dst.buffer) == 0 && hls_device_free(&context, &dst.buffer) == 0);
            EXPECT(sum.is_right(shares ? pristine_ : own, dst));
            dst.dims[0].extent = -1 - id;
            EXPECT(sum(own, dst) == hls_error_negative_extent);
            EXPECT(strtol(strrchr(hls_last_error(), ' '), nullptr, 10) == -1 - id);
            disturb((id * 5 + round) % 24);
        }
    }

    static void disturb(int choice) {
        if (choice < 4) hls_set_num_threads(1 + 2 * choice);
        if (choice == 4) hls_shutdown_threads();
        if (choice == 5) hls_release_unused_memory();
        if (choice == 6) EXPECT(hls_release_unused_device_memory(nullptr) == 0);
        if (choice == 7 || choice == 8) hls_set_host_pool_limit(choice == 7 ? 2000 : 1 << 30);
        if (choice == 9 || choice == 10) hls_set_device_pool_limit(choice == 9 ? 2000 : 1 << 30);
    }

    const Sum sums_[6] = {{"cpu", 0}, {"cpu", 1}, {"cpu", 2}, {"cuda", 0}, {"cuda", 1}, {"cuda", 2}};
    Image shared_[2] = {{20, 12}, {20, 12}};
    const Image pristine_{20, 12};
    bool uses_gpu_;
    std::atomic<int> rounds_, started_ = 0;
    pthread_t threads_[size];
};

void call_from_threads() {
    {
        const Crowd on_the_cpu(false, 100);
    }
    const Crowd on_both(true, 24);
}

/// The parent's other threads are in calls, and hold whatever locks they happen to.
void fork_children() {
    static const Sum on_gpu("cuda", 0), sums[] = {{"cpu", 0}, {"cpu", 1}, {"cpu", 2}};
    static Image resident(9, 9);
    EXPECT(hls_copy_to_device(nullptr, &resident.buffer, cuda) == 0);
    Crowd crowd(true, INT32_MAX);
    for (int child = 0; child < 12; ++child) {
        EXPECT(ends_in_child([] {
            hls_set_num_threads(3);
            Image dst(9, 9, true);
            for (const Sum& sum : sums) EXPECT(sum(resident, dst) == 0 && sum.is_right(resident, dst));
            EXPECT(on_gpu(resident, dst) == hls_error_device && strstr(hls_last_error(), "forked"));
            EXPECT(hls_device_free(nullptr, &resident.buffer) == 0);
            hls_release_unused_memory();
            hls_shutdown_threads();
        }));
    }
    crowd.stop();
}

} // namespace

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)();
    } trials[] = {{"buffers", refuse_bad_buffers},
                  {"threads", call_from_threads},
                  {"fork", fork_children},
                  {"faults", fail_each_in_turn},
                  {"repeats", repeat_calls}};
    for (const auto& [name, run] : trials) {
        if (argc == 2 && strcmp(argv[1], name) == 0) return run(), 0;
    }
    fprintf(stderr, "usage: %s buffers|threads|fork|faults|repeats\n", argv[0]);
    return 2;
}
