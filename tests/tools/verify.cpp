// Faults are planted around correct compiled code, and `verify` must find each.
#include "tools/verify/verify.hpp"

#include "support.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <set>

using namespace hlsc;

namespace {

struct Subject : TestProgram {
    explicit Subject(const std::string& approx)
        : TestProgram(approx +
                          " algorithm f(src: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = src(x + 1, y) + 1; }",
                      LastStage::Lowering) {}

    /// `tamper(src, dst)` runs after each call that has output.
    template <class Tamper>
    std::string failure_after(Tamper tamper, const VerifyOptions& options = {}) {
        const auto call = [&](const Arguments& arguments) {
            CallResult result = executable.call(arguments);
            if (result.code == 0 && volume(arguments[1].buffer.region) > 0)
                tamper(arguments[0].buffer, arguments[1].buffer);
            return result;
        };
        return verify(algorithm(), call, options).failure;
    }

    Executable executable{*this, algorithm()};
};

Subject& exact() {
    static Subject subject("");
    return subject;
}

std::vector<int32_t> last_point(const Array& array, int32_t beyond = 0) {
    return {static_cast<int32_t>(array.region[0].end()) - 1 + beyond, static_cast<int32_t>(array.region[1].end()) - 1};
}

void nudge(const Array&, const Array& dst) { *dst.at(last_point(dst)) ^= 1; }

} // namespace

TEST_CASE("correct code passes, on calls of every kind") {
    bool negative_origin = false, negative_stride = false, single = false, wide = false, nan = false;
    const auto call = [&](const Arguments& arguments) {
        const Array& src = arguments[0].buffer;
        negative_origin |= src.region[0].min < 0;
        negative_stride |= src.strides[1] < 0;
        single |= volume(arguments[1].buffer.region) == 1;
        wide |= src.region[0].extent > 64;
        CallResult result = exact().executable.call(arguments);
        const Array& dst = arguments[1].buffer;
        if (result.code == 0)
            for_each_point(dst.region, [&](Point point) { nan |= std::isnan(dst.get(point).real()); });
        return result;
    };
    const VerifyReport report = verify(exact().algorithm(), call, {});
    CHECK(report.failure == "");
    CHECK((negative_origin && negative_stride && single && wide && nan));
    CHECK((report.compared >= 30 && report.in_place > 0 && report.empty > 0 && report.refused > 0));
}

TEST_CASE("each layout that was compiled for is tried, aligned and not") {
    TestProgram program(R"(
        algorithm f(src: u8[x, c]) -> (dst: u8[x, c]) { func dst(x, c) = src(x, c); }
        schedule f for cpu {
            dst.reorder_storage(c, x).aligned(32);
            dst.specialize(src.x.stride == 5);
            dst.specialize(src.x.stride < 0);
        })",
                        LastStage::Lowering);
    const Executable executable(program, program.algorithm());
    std::set<std::pair<int64_t, bool>> seen; // the sign of src's stride unless it is 5, and whether dst is aligned
    const auto call = [&](const Arguments& arguments) {
        const Array &src = arguments[0].buffer, &dst = arguments[1].buffer;
        const bool is_aligned = (reinterpret_cast<uintptr_t>(dst.data) | dst.strides[0]) % 32 == 0;
        if (dst.strides[1] == 1 && volume(dst.region) > 1)
            seen.emplace(src.strides[0] == 5 ? 5 : std::clamp<int64_t>(src.strides[0], -1, 1), is_aligned);
        return executable.call(arguments);
    };
    CHECK(verify(program.algorithm(), call, {.calls = 400}).failure == "");
    CHECK(seen == decltype(seen){{-1, false}, {-1, true}, {1, false}, {1, true}, {5, false}, {5, true}});
}

TEST_CASE("a wrong last bit is found, unless approx allows it") {
    CHECK(mentions(exact().failure_after(nudge), "but the reference gives"));
    Subject approximate("approx");
    CHECK(approximate.failure_after(nudge) == "");
    CHECK(mentions(approximate.failure_after(nudge, {.tolerance = 1e-9}), "by more than"));
}

TEST_CASE("stray accesses are found") {
    const auto write_past_output = [](const Array&, const Array& dst) { dst.set(last_point(dst, 1), {}); };
    CHECK(mentions(exact().failure_after(write_past_output), "in dst, the compiled code touched"));
    const auto write_between_rows = [](const Array&, const Array& dst) {
        const int64_t gap = dst.strides[1] - dst.region[0].extent;
        if (dst.strides[0] == 1 && dst.region[1].extent > 1 && gap > 0 && gap < 8) dst.data[4 * dst.strides[1] - 1] = 0;
    };
    CHECK(mentions(exact().failure_after(write_between_rows), "which it must leave alone"));
    const auto write_input = [](const Array& src, const Array&) { src.set(last_point(src), {}); };
    CHECK(mentions(exact().failure_after(write_input), "in src, the compiled code wrote the element"));
    const auto read_unneeded = [](const Array& src, const Array& dst) {
        [[maybe_unused]] const volatile uint8_t byte = *src.at(last_point(dst, 2));
    };
    CHECK(mentions(exact().failure_after(read_unneeded), "in src, the compiled code touched"));
}

TEST_CASE("a changed rounding mode is found") {
    CHECK(mentions(exact().failure_after([](auto&, auto&) { std::fesetround(FE_TONEAREST); }), "rounding mode"));
}

TEST_CASE("both sides must accept and refuse the same calls") {
    const auto accepts_all = [](const Arguments& arguments) {
        return CallResult{0, exact().executable.call(arguments).message};
    };
    CHECK(mentions(verify(exact().algorithm(), accepts_all, {}).failure,
                   "accepts the call, but the reference gives error -4"));
    const auto refuses_all = [](const Arguments&) { return CallResult{hls_error_constraint, "no"}; };
    CHECK(mentions(verify(exact().algorithm(), refuses_all, {}).failure, "error -8 (no), but the reference accepts"));
}

TEST_CASE("a box that is too small is found") {
    Subject subject("");
    const Pipeline& pipeline = subject.algorithm().pipeline();
    Interval& x = subject.algorithm().bounds.boxes[pipeline.parameters[0].func].dims[0];
    x.max = x.min;
    CHECK(mentions(subject.failure_after([](auto&, auto&) {}), "but bounds inference allowed"));
}
