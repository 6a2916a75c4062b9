#include "gpu.hpp"

#include <cstdio>
#include <cstdlib>
#include <numeric>

Outcome::Outcome(CUresult code) : code(code) {
    const char* text = nullptr;
    cuGetErrorString(code, &text);
    if (text) report = text;
}

void require_success(const Outcome& outcome) {
    INFO(outcome.report);
    REQUIRE_EQ(outcome.code, CUDA_SUCCESS);
}

void check_failure(const Outcome& outcome, CUresult code, const std::vector<std::string>& phrases) {
    INFO(outcome.report);
    CHECK_EQ(outcome.code, code);
    for (const std::string& phrase : phrases) {
        CAPTURE(phrase);
        CHECK_NE(outcome.report.find(phrase), std::string::npos);
    }
}

bool assembles(const std::string& ptx, bool show_errors) {
    setenv("HLSC_PTXAS", HLSC_PTXAS, 0);
    const std::string command = "\"$HLSC_PTXAS\" -arch=sm_90 -O0 -w -o /dev/null -";
    FILE* pipe =
        popen((show_errors ? command : command + " 2>/dev/null").c_str(), "w"); // NOLINT(bugprone-command-processor)
    REQUIRE(pipe);
    std::fwrite(ptx.data(), 1, ptx.size(), pipe);
    return pclose(pipe) == 0;
}

std::string kernel(const std::string& body, const std::string& name, const std::string& attributes) {
    return ".visible .entry " + name + "(.param .u64 .ptr .global .align 1 pa, .param .u64 pb) " + attributes + R"( {
        .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %k; .reg .b64 %d<8>, %a, %b, %o, %at, %bt;
        ld.param.b64 %a, [pa]; ld.param.b64 %b, [pb]; mov.u32 %t, %tid.x; mov.u32 %k, %ctaid.x;
        mul.wide.u32 %o, %t, 4; add.s64 %at, %a, %o; add.s64 %bt, %b, %o;
)" + body + "\nret;\n}\n";
}

std::map<uint32_t, uint64_t> by_line(hls_sim_counter counter) {
    struct Visit {
        hls_sim_counter counter;
        std::map<uint32_t, uint64_t> counts;
    } visit{counter};
    const auto visitor = [](void* user, const hls_sim_line* line) {
        auto& [counter, counts] = *static_cast<Visit*>(user);
        CHECK_EQ(std::string(line->kernel), "k");
        CHECK_EQ(std::string(line->file), line->line == 0 ? "" : "planted.hls");
        counts[line->line] = line->counts[counter];
    };
    hls_sim_visit_lines(visitor, &visit);
    return visit.counts;
}

Gpu::Gpu() {
    require_success(cuInit(0));
    require_success(cuDevicePrimaryCtxRetain(&context, 0));
    require_success(cuCtxPushCurrent(context));
    std::vector<uint32_t> words(1024);
    std::iota(words.begin(), words.end(), 0);
    require_success(cuMemAlloc(&a, 4096));
    require_success(cuMemAlloc(&b, 4096));
    require_success(cuMemcpyHtoD(a, words.data(), 4096));
    require_success(cuCtxSynchronize());
    hls_sim_reset_counts();
}

Gpu::~Gpu() {
    cuCtxPopCurrent(nullptr);
    cuDevicePrimaryCtxRelease(0);
}

CUmodule Gpu::load(const std::string& ptx) {
    const std::string text = ptx_header + ptx;
    CHECK_MESSAGE(assembles(text), "ptxas refuses this module");
    CUmodule module = nullptr;
    require_success(cuModuleLoadDataEx(&module, text.c_str(), 0, nullptr, nullptr));
    return module;
}

CUfunction Gpu::function(CUmodule module, const std::string& name) {
    CUfunction function = nullptr;
    require_success(cuModuleGetFunction(&function, module, name.c_str()));
    return function;
}

CUresult Gpu::launch(CUfunction function, Shape shape) {
    void* parameters[] = {&a, &b};
    return cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes, shape.stream,
                          parameters, nullptr);
}

Outcome Gpu::run(const std::string& body, Shape shape, const std::string& declarations) {
    require_success(launch(function(load(declarations + kernel(body))), shape));
    return cuCtxSynchronize();
}
