#include "support.hpp"
#include "tools/verify/verify.hpp"

using namespace hlsc;

TEST_CASE("approx keeps NaNs, infinities and the bits of exact funcs") {
    // No freedom changes these values, so they are compared bit for bit, on data of every kind.
    TestProgram program(R"(
        algorithm t(a: f32[x], b: f32[x]) -> (zero: f32[x], none: f32[x], one: f32[x], nan: bool[x], kept: f32[x]) {
            approx func zero(x) = a(x) * 0;
            approx func none(x) = a(x) - a(x);
            approx func one(x) = a(x) / a(x);
            approx func nan(x) = is_nan(a(x) + b(x));
            func product(x) = a(x) * b(x) / 3 * 5;
            approx func kept(x) = b(x) - product(x);
        })",
                        LastStage::Lowering);
    const Executable executable(program, program.algorithm());
    const auto call = [&](const Arguments& arguments) { return executable.call(arguments); };
    CHECK(verify(program.algorithm(), call, {.tolerance = 0}).failure == "");
}
