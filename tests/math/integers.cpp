// The integer functions against 128-bit arithmetic, and the statistics of `random`.
#include "buffer.hpp"
#include "library.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <doctest/doctest.h>

namespace {

__extension__ using Wide = __int128;
constexpr int operations = 9;

std::array<Wide, operations> expected(int bits, bool is_signed, Wide a, Wide b, int count) {
    const Wide size = Wide{1} << bits;
    const Wide lowest = is_signed ? -size / 2 : 0;
    for (Wide* v : {&a, &b}) *v = ((*v - lowest) & (size - 1)) + lowest;
    const auto saturated = [&](Wide v) { return std::clamp(v, lowest, lowest + size - 1); };
    int ones = 0, leading = bits, trailing = bits;
    for (int i = 0; i < bits; ++i) {
        if ((a >> i & 1) == 0) continue;
        ++ones;
        leading = bits - 1 - i;
        trailing = std::min(trailing, i);
    }
    const Wide shifted = count < 0 ? 0 : (2 * a + (Wide{1} << count)) >> (count + 1);
    const uint64_t product = uint64_t(a) * uint64_t(b);
    return {saturated(a + b), saturated(a - b), (a + b) >> 1, (a + b + 1) >> 1, shifted, ones,
            leading,          trailing,         product};
}

} // namespace

TEST_CASE("the integer functions are exact in every type") {
    std::vector<int64_t> edges;
    for (const int bit : {0, 3, 6, 7, 8, 15, 16, 31, 32, 62, 63})
        for (const uint64_t offset : {-2, -1, 0, 1})
            for (const uint64_t sign : {1, -1}) edges.push_back(int64_t(sign * (uint64_t{1} << bit) + offset));
    const int size = int(edges.size() * edges.size());
    Buffer<int64_t> a{size}, b{size}, results{size, operations, 8};
    Buffer<int32_t> counts{size};
    for (int i = 0; i < size; ++i) {
        a.values[i] = edges[i / edges.size()];
        b.values[i] = edges[i % edges.size()];
        counts.values[i] = i % int(edges.size()) - 3;
    }
    REQUIRE(apply_integers(a, b, counts, results) == 0);
    for (int type = 0; type < 8; ++type)
        for (int i = 0; i < size; ++i) {
            const auto wanted = expected(8 << type / 2, type % 2 == 0, a.values[i], b.values[i], counts.values[i]);
            for (int op = 0; op < operations; ++op)
                if (results.values[(type * operations + op) * size + i] != int64_t(wanted[op]))
                    FAIL("operation ", op, " in type ", type, " of ", a.values[i], " and ", b.values[i]);
        }
}

TEST_CASE("random values are uniform, and independent of their neighbours and of the next seed's") {
    constexpr int side = 512, size = side * side, bins = 16;
    Buffer<float> first{side, side}, second{side, side};
    REQUIRE(noise(0, first) == 0);
    REQUIRE(noise(1, second) == 0);
    REQUIRE(std::ranges::min(first.values) >= 0);
    REQUIRE(std::ranges::max(first.values) < 1);
    for (const int distance : {0, 1, 2, 16, side, side + 1}) {
        const std::vector<float>& other = distance == 0 ? second.values : first.values;
        std::array<int, size_t{bins} * bins> pairs{};
        for (int i = 0; i < size; ++i)
            ++pairs[int(first.values[i] * bins) * bins + int(other[(i + distance) % size] * bins)];
        const double mean = double(size) / pairs.size();
        double chi_squared = 0;
        for (const int found : pairs) chi_squared += (found - mean) * (found - mean) / mean;
        CHECK_MESSAGE(std::fabs(chi_squared - 255) < 4 * std::sqrt(2 * 255), "at distance ", distance);
    }
}
