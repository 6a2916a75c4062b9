// Each freedom of `approx`, by the instructions that it changes; and the operations that it must leave alone.
#include "assembly.hpp"
#include "codegen/codegen.hpp"
#include "support.hpp"

#include <fmt/core.h>

using namespace hlsc;

namespace {

/// How a target spells the operations on f32.
struct Spelling {
    const char* arch;
    Device device;
    const char *add, *multiply, *divide, *fused;
};

constexpr Spelling x86{"x86-64-v3", Device::Cpu, "\tvadd", "\tvmul", "\tvdiv", "\tvfmadd"};
constexpr Spelling aarch64{"aarch64", Device::Cpu, "\tfadd", "\tfmul", "\tfdiv", "\tfmla"};
constexpr Spelling ptx{"x86-64-v3", Device::Cuda, "add.rn.f32", "mul.rn.f32", "div.rn.f32", "fma.rn.f32"};

Lines code_of(const Spelling& on, const std::string& text, bool exact) {
    const Target target = *find_target(on.device, on.arch);
    const auto compilation = compile(text, {.target = target, .exact = exact});
    REQUIRE_MESSAGE(compilation->diagnostics.error_count() == 0,
                    render(compilation->diagnostics, compilation->sources));
    const bool is_host = on.device == Device::Cpu;
    const Code code =
        generate_code({compilation->algorithms[0].lowered.get()}, compilation->sources, target, {.assembly = is_host});
    return lines_of(is_host ? code.assembly : code.ptx);
}

/// The vector loop, or the kernel, of an algorithm whose `funcs` define `dst`.
Lines loop_of(const Spelling& on, const std::string& funcs, bool exact = false) {
    Lines code = code_of(on,
                         "algorithm t(a: f32[x], b: f32[x], c: f32[x], s: f32) -> (dst: f32[x: 64]) {" + funcs +
                             "} schedule t for cpu { dst.vectorize(x); }"
                             "schedule t for cuda { dst.gpu_tile(x, xi, 32); }",
                         exact);
    if (on.device == Device::Cuda) return code;
    return straight_loop_with(code, on.fused == x86.fused ? "%ymm" : ".4s");
}

/// Its additions, multiplications, divisions and fused multiply-adds, as in `++*`.
std::string operations(const Spelling& on, const std::string& funcs, bool exact = false) {
    const Lines loop = loop_of(on, funcs, exact);
    return std::string(count(loop, {on.add}), '+') + std::string(count(loop, {on.multiply}), '*') +
           std::string(count(loop, {on.divide}), '/') + std::string(count(loop, {on.fused}), 'f');
}

void check_freedom(const Spelling& on, const std::string& funcs, const std::string& exact, const std::string& approx) {
    INFO(std::string(on.add), " in ", funcs);
    CHECK(operations(on, funcs, true) == exact);
    CHECK(operations(on, funcs) == approx);
}

} // namespace

TEST_CASE("approx fuses a product that comes through a call, and folds constants") {
    for (const Spelling& on : {x86, aarch64, ptx}) {
        check_freedom(on, "approx func p(x) = a(x) * b(x); approx func dst(x) = p(x) + c(x);", "+*", "f");
        check_freedom(on, "approx func dst(x) = 3 * a(x) * 5;", "**", "*");
        check_freedom(on, "approx func dst(x) = 1 + a(x) + 2;", "++", "+");
        check_freedom(on, "approx func dst(x) = a(x) / 3;", "/", "*");
    }
}

TEST_CASE("approx takes invariants and repeated divisions out of a loop") {
    for (const Spelling& on : {x86, aarch64}) {
        check_freedom(on, "approx func dst(x) = s * a(x) * 3;", "**", "*");
        check_freedom(on, "approx func dst(x) = a(x) / s;", "/", "*");
        check_freedom(on, "approx func dst(x) = min(a(x) / c(x), b(x) / c(x));", "//", "**/");
        check_freedom(on, "approx func dst(x) = a(x) / c(x);", "/", "/");
        // Its reciprocal would be an infinity.
        check_freedom(on, "approx func dst(x) = a(x) / 1e-40;", "/", "/");
    }
}

TEST_CASE("approx leaves one addition on the path from one trip of an unrolled sum to the next") {
    const std::string text = "algorithm t(a: f32[x], b: f32[x]) -> (dst: f32[]) {"
                             "    approx func dst() = sum(a(x) * b(x) over x in a.x); }"
                             "schedule t for cpu { dst.update().unroll(x, 4); }";
    const Lines exact = straight_loop_with(code_of(x86, text, true), x86.fused);
    CHECK(count(exact, {x86.fused}) == 4);
    const Lines approx = straight_loop_with(code_of(x86, text, false), x86.fused);
    CHECK(count(approx, {x86.multiply}) == 1);
    CHECK(count(approx, {x86.fused}) == 3);
    CHECK(count(approx, {x86.add}) == 1);
}

TEST_CASE("approx uses the GPU's reciprocals and roots") {
    const std::string funcs = "approx func dst(x) = min(a(x) / b(x), sqrt(c(x)), a(x) / sqrt(b(x)));";
    const Lines exact = loop_of(ptx, funcs, true);
    CHECK(count(exact, {".approx"}) == 0);
    CHECK(count(exact, {"div.rn"}) == 2);
    CHECK(count(exact, {"sqrt.rn"}) == 2);
    const Lines approx = loop_of(ptx, funcs);
    for (const char* instruction : {"\trcp.approx", "\tsqrt.approx", "\trsqrt.approx"})
        CHECK_MESSAGE(count(approx, {instruction}) == 1, std::string(instruction));
    CHECK(count(approx, {"div.rn"}) + count(approx, {"sqrt.rn"}) == 0);
}

TEST_CASE("nothing is fused or regrouped across the border of an exact func") {
    for (const Spelling& on : {x86, aarch64, ptx})
        for (const auto& [inner, outer] : {std::pair("", "approx"), std::pair("approx", "")}) {
            const auto funcs = [&](const char* first, const char* second) {
                return fmt::format("{} func p(x) = {}; {} func dst(x) = {};", inner, first, outer, second);
            };
            check_freedom(on, funcs("a(x) * b(x)", "p(x) + c(x)"), "+*", "+*");
            check_freedom(on, funcs("a(x) * 3", "p(x) * 5"), "**", "**");
            check_freedom(on, funcs("a(x) + 3", "p(x) + 5"), "++", "++");
            // The two products are merged, and the one that is left must be the exact one.
            check_freedom(on, funcs("a(x) * 3 * 5", "min(p(x), a(x) * 3 * 5 * 7)"), "***", "***");
        }
}

TEST_CASE("approx arithmetic that gives a coordinate stays exact, and so do the funcs that it calls") {
    const std::string third = "approx func third(x) = b(x) / 3;";
    check_freedom(x86, third + "approx func dst(x) = a(i32(clamp(third(x), 0, 9)));", "/", "/");
    check_freedom(x86, third + "approx func dst(x) = third(x) > 1 ? a(x) : c(x);", "/", "*");
}
