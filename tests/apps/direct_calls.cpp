// Generated code checks plain buffers itself, and leaves the rest to the runtime. A caller must see no difference.
#include "direct_calls.h"
#include "profiled.h"

#include <doctest/doctest.h>
#include <hls/abi.h>

#include <array>
#include <cfenv>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr hls_type_t i32{hls_type_int, 32, 1}, f32{hls_type_float, 32, 1};
constexpr int32_t limit = hls_coordinate_limit;

const hls_pipeline_t& table_of(const hls_metadata_t* metadata) {
    return *reinterpret_cast<const hls_pipeline_t*>(reinterpret_cast<const char*>(metadata) -
                                                    offsetof(hls_pipeline_t, metadata));
}

struct Outcome {
    int code;
    bool was_direct;
    int rounding_inside; ///< what `run_directly` was entered with
};

/// SSE's rounding mode, which `fegetround` does not read on x86-64.
int observed_rounding() {
    std::fexcept_t flags;
    std::fegetexceptflag(&flags, FE_ALL_EXCEPT);
    const volatile float one = 1, tiny = 0x1p-30F;
    const volatile bool is_up = one + tiny > one, is_down = one - tiny < one;
    std::fesetexceptflag(&flags, FE_ALL_EXCEPT);
    return is_up ? FE_UPWARD : is_down ? FE_DOWNWARD : FE_TONEAREST;
}

Outcome watch(const hls_metadata_t* metadata, void** arguments, hls_context_t* context = nullptr) {
    static const hls_pipeline_t* original;
    static Outcome outcome;
    original = &table_of(metadata);
    outcome = {};
    REQUIRE((original->run_directly != nullptr));
    hls_pipeline_t watched = *original;
    watched.run_directly = [](hls_call_t* call, void** given) {
        outcome.rounding_inside = observed_rounding();
        const int result = original->run_directly(call, given);
        outcome.was_direct = result != hls_not_direct;
        return result;
    };
    outcome.code = hls_pipeline_run(context, &watched, arguments);
    return outcome;
}

/// A plain call of `parts`. Its buffers lie in one block, far enough apart for any small change of shape.
struct Call {
    struct Image {
        hls_dimension_t dims[2];
        hls_buffer_t buffer;
    };

    alignas(64) std::array<int32_t, 4096> memory;
    Image whole{{{0, 12, 1}, {0, 4, 12}}, hls_buffer_wrap(&memory[512], i32, 2, whole.dims)};
    Image high{{{0, 11, 1}, {0, 4, 11}}, hls_buffer_wrap(&memory[1536], i32, 2, high.dims)};
    Image low{{{0, 11, 1}, {0, 4, 22}}, hls_buffer_wrap(&memory[2560], i32, 2, low.dims)};
    hls_buffer_t bias = hls_buffer_wrap(memory.data(), i32, 0, nullptr);
    int32_t by = 7;
    void* arguments[5] = {&whole.buffer, &bias, &by, &high.buffer, &low.buffer};

    Call() {
        for (size_t i = 0; i < memory.size(); ++i) memory[i] = int32_t(i * 2654435761U) / 1024;
    }
    Call(const Call&) = delete;

    void move_rows(int32_t min) { whole.dims[1].min = high.dims[1].min = low.dims[1].min = min; }
    std::array<uint64_t, 4> flags() const {
        return {whole.buffer.flags, bias.flags, high.buffer.flags, low.buffer.flags};
    }
};

/// Makes the changed call both ways, and compares all that a caller can see.
template <class Change>
Outcome compare(Change change) {
    Call first, second;
    change(first);
    change(second);
    const Outcome outcome = watch(parts_metadata(), first.arguments);
    const std::string message = hls_last_error();
    hls_pipeline_t long_way = table_of(parts_metadata());
    long_way.run_directly = nullptr;
    CHECK(hls_pipeline_run(nullptr, &long_way, second.arguments) == outcome.code);
    CHECK(message == hls_last_error());
    CHECK(first.memory == second.memory);
    CHECK(first.flags() == second.flags());
    return outcome;
}

struct Case {
    const char* name;
    int code;
    void (*change)(Call&);
};

void check_cases(bool are_direct, std::initializer_list<Case> cases) {
    for (const Case& each : cases) {
        INFO(std::string(each.name));
        const Outcome outcome = compare(each.change);
        CHECK(outcome.code == each.code);
        CHECK(outcome.was_direct == are_direct);
    }
}

/// Rounds upward with no flags raised, while it lives.
class OtherMode {
public:
    OtherMode() {
        std::feholdexcept(&saved_);
        std::fesetround(FE_UPWARD);
    }
    ~OtherMode() { std::fesetenv(&saved_); }
    OtherMode(const OtherMode&) = delete;

    static bool is_intact() { return std::fetestexcept(FE_ALL_EXCEPT) == 0 && observed_rounding() == FE_UPWARD; }

private:
    std::fenv_t saved_;
};

/// Calls an algorithm of one input and one output in the other mode.
template <class T>
std::vector<T> in_other_mode(const hls_metadata_t* metadata, hls_type_t type, std::vector<T> given) {
    std::vector<T> result(given.size());
    hls_dimension_t dim{0, int32_t(given.size()), 1};
    hls_buffer_t src = hls_buffer_wrap(given.data(), type, 1, &dim),
                 dst = hls_buffer_wrap(result.data(), type, 1, &dim);
    void* arguments[] = {&src, &dst};
    const OtherMode mode;
    const Outcome outcome = watch(metadata, arguments);
    const bool is_intact = OtherMode::is_intact();
    CHECK(is_intact);
    CHECK(outcome.code == 0);
    CHECK(outcome.was_direct);
    return result;
}

} // namespace

TEST_CASE("plain buffers go directly") {
    check_cases(true,
                {
                    {"as they are", 0, [](Call&) {}},
                    {"no lanes", 0, [](Call& c) { c.whole.buffer.type.lanes = 0; }},
                    {"host-dirty", 0, [](Call& c) { c.whole.buffer.flags = c.low.buffer.flags = hls_host_dirty; }},
                    {"someone's own flag", 0, [](Call& c) { c.low.buffer.flags = 1 << 8; }},
                    {"the other layout", 0, [](Call& c) { c.low.dims[0].stride = 2; }},
                    {"an input that repeats a row", 0, [](Call& c) { c.whole.dims[1].stride = 0; }},
                    {"inputs that overlap", 0, [](Call& c) { c.bias.host = c.whole.buffer.host; }},
                    {"outputs that touch", 0, [](Call& c) { c.low.buffer.host = c.high.buffer.host + 176; }},
                    {"the lowest rows", 0, [](Call& c) { c.move_rows(-limit); }},
                    {"the highest rows", 0, [](Call& c) { c.move_rows(limit - 3); }},
                    {"a small scalar", -9, [](Call& c) { c.by = 0; }},
                    {"a large scalar", -10, [](Call& c) { c.by = 301; }},
                    {"a false require", -27, [](Call& c) { c.by = 13; }},
                    {"a scalar comes before coverage", -9, [](Call& c) { c.by = c.whole.dims[0].min = -1; }},
                });
}

TEST_CASE("buffers that are good but not plain are left to the runtime") {
    check_cases(false, {
                           {"in place", 0, [](Call& c) { c.high.buffer.host = c.whole.buffer.host; }},
                           {"an input's last element is written", 0,
                            [](Call& c) { c.low.buffer.host = c.whole.buffer.host + 188; }},
                           {"a single input is written", 0, [](Call& c) { c.bias.host = c.high.buffer.host; }},
                           {"another stride", 0, [](Call& c) { c.high.dims[0].stride = 4, c.high.dims[1].stride = 1; }},
                           {"a negative stride", 0, [](Call& c) { c.low.dims[1].stride = -22; }},
                           {"off an element's boundary", 0, [](Call& c) { c.low.buffer.host += 1; }},
                           {"off the schedule's boundary", 0, [](Call& c) { c.whole.buffer.host += 4; }},
                           {"rows off that boundary", 0, [](Call& c) { c.whole.dims[1].stride = 13; }},
                           {"an empty output", 0, [](Call& c) { c.low.dims[0].extent = 0; }},
                       });
}

TEST_CASE("bad buffers are left to the runtime") {
    check_cases(
        false,
        {
            {"a null input", -12, [](Call& c) { c.arguments[0] = nullptr; }},
            {"a null scalar", -12, [](Call& c) { c.arguments[2] = nullptr; }},
            {"a null output", -12, [](Call& c) { c.arguments[4] = nullptr; }},
            {"null dimensions", -12, [](Call& c) { c.high.buffer.dim = nullptr; }},
            {"another kind", -3, [](Call& c) { c.bias.type = f32; }},
            {"another width", -3, [](Call& c) { c.low.buffer.type.bits = 16; }},
            {"two lanes", -3, [](Call& c) { c.high.buffer.type.lanes = 2; }},
            {"257 lanes", -3, [](Call& c) { c.high.buffer.type.lanes = 257; }},
            {"another rank", -43, [](Call& c) { c.high.buffer.dimensions = 1; }},
            {"a negative rank", -43, [](Call& c) { c.bias.dimensions = INT32_MIN; }},
            {"a negative extent", -28, [](Call& c) { c.low.dims[1].extent = -4; }},
            {"the least extent", -28, [](Call& c) { c.whole.dims[0].extent = INT32_MIN; }},
            {"too low", -6, [](Call& c) { c.move_rows(-limit - 1); }},
            {"too high", -6, [](Call& c) { c.move_rows(limit - 2); }},
            {"too long a span", -5, [](Call& c) { c.whole.dims[1] = {0, limit, INT32_MAX - 3}; }},
            {"both flags", -37, [](Call& c) { c.low.buffer.flags = 3; }},
            {"no interface", -19, [](Call& c) { c.whole.buffer.device = 4096; }},
            {"dirty on no device", -36, [](Call& c) { c.bias.flags = hls_device_dirty; }},
            {"no memory", -34, [](Call& c) { c.bias.host = nullptr; }},
            {"a buffer comes before a scalar", -34, [](Call& c) { c.by = 0, c.low.buffer.host = nullptr; }},
            {"one column short", -4, [](Call& c) { c.whole.dims[0].extent = 11; }},
            {"one row late", -4, [](Call& c) { c.whole.dims[1].min = 1; }},
            {"an empty input", -4, [](Call& c) { c.whole.dims[1].extent = 0; }},
            {"one output twice", -101, [](Call& c) { c.arguments[4] = c.arguments[3]; }},
            {"outputs share an element", -101, [](Call& c) { c.low.buffer.host = c.high.buffer.host + 172; }},
            {"rows share an element", -101, [](Call& c) { c.high.dims[1].stride = 10; }},
            {"the other layout's do", -101, [](Call& c) { c.low.dims[0].stride = 2, c.low.dims[1].stride = 20; }},
        });
}

TEST_CASE("seeded changes of shape and place give the same both ways") {
    int direct = 0, copied = 0, refused = 0;
    for (unsigned seed = 1; seed <= 3000; ++seed) {
        CAPTURE(seed);
        const Outcome outcome = compare([seed](Call& c) {
            std::mt19937 random(seed);
            const auto below = [&](int end) { return int(random() % end); };
            const std::array images{&c.whole, &c.high, &c.low};
            for (int changes = 1 + below(4); changes > 0; --changes) {
                Call::Image& image = *images[below(3)];
                const int d = below(2);
                switch (below(5)) {
                case 0: image.dims[d].min += below(3) - 1; break;
                case 1: image.dims[d].extent -= below(4); break;
                case 2: image.dims[d].stride = d == 0 ? below(4) - 1 : below(32) - 4; break;
                case 3: image.buffer.host = images[below(3)]->buffer.host + ptrdiff_t{4} * (below(160) - 80); break;
                default: image.buffer.flags = below(2);
                }
            }
        });
        ++(outcome.code != 0 ? refused : outcome.was_direct ? direct : copied);
    }
    CHECK(direct > 300);
    CHECK(copied > 100);
    CHECK(refused > 300);
}

TEST_CASE("a direct call that fails is not made again, and marks nothing") {
    Call call;
    int loops = 0;
    hls_context_t context{.user = &loops};
    context.parallel_for = [](void* count, hls_work_t, int64_t, void*) {
        ++*static_cast<int*>(count);
        return int{hls_not_direct};
    };
    CHECK(watch(parts_metadata(), call.arguments, &context).code == hls_error_generic);
    CHECK(loops == 1);
    CHECK(call.high.buffer.flags == 0);
}

TEST_CASE("integers run in the caller's floating-point mode, and leave it alone") {
    Call usual, call;
    REQUIRE(parts_metadata()->call(nullptr, usual.arguments) == 0);
    CHECK(usual.memory[1536] * 7 + usual.memory[513] % 7 == usual.memory[513] + 7 * usual.memory[0]);
    const OtherMode mode;
    const Outcome outcome = watch(parts_metadata(), call.arguments);
    const bool is_intact = OtherMode::is_intact();
    CHECK(is_intact);
    CHECK(outcome.was_direct);
    CHECK(outcome.rounding_inside == FE_UPWARD);
    CHECK(call.memory == usual.memory);
}

TEST_CASE("so do they under the profiler") {
    CHECK(in_other_mode<int32_t>(profiled_metadata(), i32, {1, 2}) == std::vector{2, 3});
}

TEST_CASE("floats round to nearest in any mode") {
    CHECK(in_other_mode<float>(third_metadata(), f32, {-1, 5}) == std::vector{-0x1.555556p-2F, 0x1.aaaaaap+0F});
    CHECK(in_other_mode<int32_t>(tenth_metadata(), i32, {(1 << 30) + 1}) == std::vector{107374184});
}
