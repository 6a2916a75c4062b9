// The errors of the math functions. Samples in f32 and f64 are compared with libm, and then f32 with f64, which is fast
// enough to try every input. With HLSC_FULL_SWEEP set it does, in a few minutes, and prints what docs/library.md
// states.
#include "buffer.hpp"
#include "library.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <doctest/doctest.h>
#include <limits>
#include <numbers>
#include <random>
#include <string>

namespace {

const bool is_full = std::getenv("HLSC_FULL_SWEEP") != nullptr;

struct Function {
    std::string name;
    double limit; ///< in f32
    double (*for_f32)(double, double);
    long double (*for_f64)(long double, long double);
};

template <class Reference>
Function function(const char* name, double limit, Reference reference) {
    return {name, limit, reference, reference};
}

#define UNARY(name, limit) function(#name, limit, [](auto v, auto) { return std::name(v); })

/// In the order of library.hls.
const Function functions[] = {
    function("rsqrt", 4, [](auto v, auto) { return 1 / std::sqrt(v); }),
    UNARY(exp, 4),
    UNARY(exp2, 4),
    UNARY(log, 4),
    UNARY(log2, 4),
    UNARY(sin, 4),
    UNARY(cos, 4),
    UNARY(tan, 4),
    UNARY(asin, 4),
    UNARY(acos, 4),
    UNARY(atan, 4),
    UNARY(tanh, 4),
    UNARY(erf, 4),
    {"fast_exp", 1e-5},
    {"fast_log", 3e-5},
    function("pow", 4, [](auto a, auto b) { return std::pow(a, b); }),
    function("atan2", 4, [](auto a, auto b) { return std::atan2(a, b); }),
    {"fast_pow", 2e-4},
};
constexpr int unary = 15, fast_pow = 17;

void check(const Function& f, const char* how, double error, double limit) {
    if (is_full) std::printf("%-9s %-22s %.3g\n", f.name.c_str(), how, error);
    CHECK_MESSAGE(error <= limit, f.name, ", ", std::string(how));
}

/// A wrong sign or a wrong NaN is infinitely wrong. An infinity counts as the next power of two.
template <class T, class Wide>
double ulps(T got, Wide exact) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) && std::isnan(exact) ? 0 : HUGE_VAL;
    if (std::signbit(got) != std::signbit(exact)) return HUGE_VAL;
    if (exact == 0 || std::isinf(exact)) return got == exact || T(exact) == got ? 0 : HUGE_VAL;
    const auto size = [](Wide v) { return std::min(std::fabs(v), 2 * Wide(Limits::max() / 2 + 1)); };
    const int exponent = std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
    return double(std::ldexp(std::fabs(size(got) - size(exact)), Limits::digits - 1 - exponent));
}

template <class T>
class Arguments {
public:
    static constexpr int count = 1 << 14;
    Buffer<T> a{count}, b{count};

    void draw(const std::string& name) {
        for (int i = 0; i < count; ++i) {
            T& x = a.values[i] = any();
            T& y = b.values[i] = any();
            // Results of every size, often from the bases whose logarithms are least accurate.
            if (name == "pow" && i % 4 == 0) x = T(between(0.7, 1.42));
            if (name == "pow" && i % 2 == 0)
                y = T(between(-1.2, 1.02) * Limits::max_exponent / std::log2(std::fabs(x)));
            if (name == "pow" && i % 3 == 0) y = std::round(y);
            if (name == "atan2" && i % 2 == 0) y = x * T(between(-3, 3));
        }
    }

    /// Replaces the first arguments with every pair of special ones.
    void add_special_cases() {
        std::vector<T> special;
        // The last two are the f32 and the f64 that are nearest to a multiple of pi / 2.
        for (const T v : {T(0), Limits::denorm_min(), Limits::min(), T(0.5), T(1), T(2), T(3), T(1) / Limits::epsilon(),
                          T(2) / Limits::epsilon(), Limits::max(), Limits::infinity(), Limits::quiet_NaN(),
                          T(0x1.f37c8ap+95), sizeof(T) == 8 ? T(std::ldexp(6381956970095103.0, 797)) : T(4)})
            for (const T near : {v, std::nextafter(v, T(0)), std::nextafter(v, Limits::infinity())})
                special.insert(special.end(), {near, -near});
        for (size_t i = 0; i < special.size() * special.size(); ++i) {
            a.values.at(i) = special[i / special.size()];
            b.values.at(i) = special[i % special.size()];
        }
    }

    double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

private:
    using Limits = std::numeric_limits<T>;

    T any() {
        using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
        switch (random_() % 6) {
        case 0: return std::bit_cast<T>(static_cast<Bits>(random_()));
        case 1: return T(between(-1.1, 1.1));
        case 2: return T(between(-7, 7));
        case 3: return T(between(-1.3, 1.1) * Limits::max_exponent);
        case 4: return T(std::round(std::exp2(between(0, 44))) * std::numbers::pi_v<long double> / 2);
        default: return T(1 + between(-1, 1) * std::exp2(between(-Limits::digits, 0)));
        }
    }

    std::mt19937_64 random_{1}; // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

template <class T>
double worst_against_libm(int which, int batches, auto apply, auto reference) {
    Arguments<T> arguments;
    Buffer<T> results{arguments.count};
    double worst = 0;
    for (int batch = 0; batch < batches; ++batch) {
        arguments.draw(functions[which].name);
        if (batch == 0) arguments.add_special_cases();
        REQUIRE(apply(which, arguments.a, arguments.b, results) == 0);
        for (int i = 0; i < arguments.count; ++i) {
            const T a = arguments.a.values[i];
            const T b = arguments.b.values[i];
            // C lets a signalling NaN spoil pow(1, NaN), but the language has only one NaN.
            const auto quiet = [](T v) { return std::isnan(v) ? std::numeric_limits<T>::quiet_NaN() : v; };
            const double error = ulps(results.values[i], reference(quiet(a), quiet(b)));
            if (error > std::max(worst, 4.0)) MESSAGE(a, " and ", b, " give ", results.values[i]);
            worst = std::max(worst, error);
        }
    }
    return worst;
}

} // namespace

TEST_CASE("samples and special cases agree with libm") {
    for (int which = 0; which < std::ssize(functions); ++which) {
        const Function& f = functions[which];
        if (f.for_f32 == nullptr) continue;
        const int batches = !is_full ? 4 : which < unary ? 64 : 4096;
        check(f, "f32 against libm", worst_against_libm<float>(which, batches, apply_f32, f.for_f32), f.limit);
        check(f, "f64 against libm", worst_against_libm<double>(which, is_full ? 64 : 4, apply_f64, f.for_f64), 4);
    }
}

TEST_CASE("f32 agrees with f64") {
    constexpr int lanes = 16, groups = 256;
    const uint32_t step = is_full ? 1 : 509;
    const int count = (1 << 20) / int(step) + (is_full ? 0 : 1);
    for (int which = 0; which < unary; ++which) {
        Buffer<double> worst{lanes, groups};
        REQUIRE(worst_errors(which, step, count, worst) == 0);
        check(functions[which], "every f32", std::ranges::max(worst.values), functions[which].limit);
    }
}

TEST_CASE("fast_pow is close for moderate arguments, and gives 0 for a base of 0") {
    Arguments<float> arguments;
    Buffer<float> results{arguments.count};
    double worst = 0;
    for (int batch = 0; batch < (is_full ? 1024 : 4); ++batch) {
        for (float& base : arguments.a.values) base = float(std::exp2(arguments.between(-15, 15)));
        for (float& exponent : arguments.b.values) exponent = float(arguments.between(-8, 8));
        arguments.a.values[0] = 0;
        REQUIRE(apply_f32(fast_pow, arguments.a, arguments.b, results) == 0);
        REQUIRE(results.values[0] == 0);
        for (int i = 1; i < arguments.count; ++i) {
            const double exact = std::pow(double(arguments.a.values[i]), arguments.b.values[i]);
            worst =
                std::isnan(results.values[i]) ? HUGE_VAL : std::max(worst, std::fabs(results.values[i] / exact - 1));
        }
    }
    check(functions[fast_pow], "relative", worst, functions[fast_pow].limit);
}
