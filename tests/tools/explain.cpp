// explain.sh tests the command, which can always find the ptxas of its build.
#include "tools/explain/explain.hpp"
#include "support.hpp"
#include "tools/files.hpp"

using namespace hlsc;

TEST_CASE("an explanation goes on without ptxas" * doctest::skip(file_exists("/usr/local/cuda/bin/ptxas"))) {
    const Compilation compilation({"test.hls", "algorithm a(s: u8[x]) -> (d: u8[x]) { func d(x) = s(x); }"
                                               "schedule a { d.gpu_tile(x, xi, 64); }"},
                                  {.target = {Device::Cuda}});
    REQUIRE(compilation.diagnostics.error_count() == 0);
    std::map<std::string, std::string> hidden;
    for (const char* name : {"PATH", "CUDA_HOME", "CUDA_PATH"}) {
        if (const char* value = std::getenv(name)) hidden[name] = value;
        unsetenv(name);
    }
    const std::string text = explain(compilation, compilation.algorithms.front(), std::vector<Given>(2), {{"sm_75"}});
    for (const auto& [name, value] : hidden) setenv(name.c_str(), value.c_str(), 1);
    CHECK(mentions(text, "d: 64 threads, 0 shared bytes\n  Registers and spills are unknown: ptxas is not on PATH"));
}
