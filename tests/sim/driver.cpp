// The driver's entry points: loading, limits, contexts, copies and the order of asynchronous work.
#include "gpu.hpp"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

const std::string add_one = kernel("ld.global.b32 %r0, [%at]; add.s32 %r0, %r0, 1; st.global.b32 [%bt], %r0;");

Outcome try_load(const std::string& text) {
    CUmodule module = nullptr;
    return cuModuleLoadData(&module, text.c_str());
}

CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING) {
    CUstream stream = nullptr;
    require_success(cuStreamCreate(&stream, flags));
    return stream;
}

} // namespace

TEST_SUITE_BEGIN("driver");

TEST_CASE_FIXTURE(Gpu, "what ptxas refuses does not load") {
    const std::pair<std::string, std::string> mistakes[] = {
        {kernel("frob.b32 %r0, %r1;"), "PTX line 9: frob.b32: unknown instruction"},
        {kernel("add.fast.s32 %r0, %r1, %r2;"), "unknown modifier .fast"},
        {kernel("add.b32 %r0, %r1, %r2;"), "needs one of the types"},
        {kernel("cvt.f32.s32 %r0, %r1;"), "needs one of the modifiers rn"},
        {kernel("add.s32 %r0, %r1;"), "expected `,`"},
        {kernel("add.s32 %r0, %r1, %d2;"), "%d2 has 64 bits"},
        {kernel("mov.b32 %r16, 0;"), "%r16 is not a register"},
        {kernel("bra NOWHERE;"), "unknown label NOWHERE"},
        {kernel("ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%a];"), "at most 16 bytes"},
        {kernel(".shared .b8 big[49153]; st.shared.b8 [big], 0;"), "static shared memory"},
        {kernel("cp.async.ca.shared.global [%d0], [%a], 12;"), "4, 8 or 16 bytes"},
        {kernel("cp.async.cg.shared.global [%d0], [%a], 8;"), ".cg copies 16 bytes"},
        {kernel("cp.async.wait_group %r0;"), "expected"},
        {kernel("", "k", ".maxntid 64 .reqntid 64"), "both"},
        {".entry k(.param .b8 big[40000]) { ret; }", "40000 bytes of parameters"},
        {".extern .func __nv_sinf();" + kernel("call __nv_sinf;"), "__nv_sinf is not defined"},
    };
    for (const auto& [ptx, report] : mistakes) {
        CAPTURE(report);
        check_failure(try_load(ptx_header + ptx), CUDA_ERROR_INVALID_PTX, {report});
        CHECK_FALSE(assembles(ptx_header + ptx, false));
    }
}

TEST_CASE_FIXTURE(Gpu, "what the simulator cannot run does not load") {
    check_failure(try_load(ptx_header + kernel("bar.sync 1, 64;")), CUDA_ERROR_INVALID_PTX, {"whole block"});
    check_failure(try_load(ptx_header + ".func f() { call f; }" + kernel("call f;")), CUDA_ERROR_INVALID_PTX,
                  {"recursive"});
    check_failure(try_load(ptx_header + kernel(std::string(100000, '{') + std::string(100000, '}'))),
                  CUDA_ERROR_INVALID_PTX, {"nest"});
    check_failure(try_load(".version 9.1\n"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION, {"9.1"});
    check_failure(try_load(".version 8.7\n.target sm_100\n"), CUDA_ERROR_INVALID_PTX, {"sm_100", "sm_90"});
    check_failure(try_load("\x7f"
                           "ELF"),
                  CUDA_ERROR_INVALID_PTX, {"unexpected byte"});
}

TEST_CASE_FIXTURE(Gpu, "a module that is cut short anywhere fails, and leaves nothing behind") {
    const std::string whole = ptx_header + ".global .b32 g[2] = {1, 2}; /* note */" + add_one;
    for (size_t length = whole.find(".visible") + 1; length + 1 < whole.size(); ++length)
        REQUIRE_EQ(try_load(whole.substr(0, length)).code, CUDA_ERROR_INVALID_PTX);
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS), 2);
    require_success(try_load(whole));
}

TEST_CASE_FIXTURE(Gpu, "the error log is filled, up to its size") {
    char log[11];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
    CUmodule module = nullptr;
    CHECK_EQ(cuModuleLoadDataEx(&module, "nonsense", 2, options, values), CUDA_ERROR_INVALID_PTX);
    CHECK_EQ(std::string(log), "PTX line 1");
}

TEST_CASE_FIXTURE(Gpu, "launches past the device's limits") {
    CUmodule module = load(kernel(".shared .b8 fixed[1024];") + kernel("", "bounded", ".maxntid 16, 4") +
                           kernel("", "exact", ".reqntid 16, 4"));
    void* parameters[] = {&a, &b};
    const auto shaped = [&](const char* name, unsigned grid_y, unsigned x, unsigned y, unsigned z) -> Outcome {
        return cuLaunchKernel(function(module, name), 1, grid_y, 1, x, y, z, 0, nullptr, parameters, nullptr);
    };
    check_failure(shaped("k", 0, 1, 1, 1), CUDA_ERROR_INVALID_VALUE, {"grid (1, 0, 1)"});
    check_failure(shaped("k", 65536, 1, 1, 1), CUDA_ERROR_INVALID_VALUE, {"grid (1, 65536, 1)"});
    check_failure(shaped("k", 1, 33, 32, 1), CUDA_ERROR_INVALID_VALUE, {"1024 threads"});
    check_failure(shaped("k", 1, 1, 1, 65), CUDA_ERROR_INVALID_VALUE, {"block (1, 1, 65)"});
    check_failure(shaped("bounded", 1, 65, 1, 1), CUDA_ERROR_INVALID_VALUE, {".maxntid"});
    check_failure(shaped("exact", 1, 64, 1, 1), CUDA_ERROR_INVALID_VALUE, {".reqntid"});
    require_success(shaped("k", 65535, 1, 1, 1));
    require_success(shaped("k", 1, 4, 4, 64));
    require_success(shaped("bounded", 1, 64, 1, 1));
    require_success(shaped("exact", 1, 16, 4, 1));

    CUfunction k = function(module);
    int most = 0;
    require_success(cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0));
    require_success(launch(k, {.shared_bytes = 47 << 10}));
    check_failure(launch(k, {.shared_bytes = (47 << 10) + 1}), CUDA_ERROR_INVALID_VALUE, {"cuFuncSetAttribute"});
    check_failure(cuFuncSetAttribute(k, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most),
                  CUDA_ERROR_INVALID_VALUE, {"room for"});
    require_success(cuFuncSetAttribute(k, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most - 1024));
    require_success(launch(k, {.shared_bytes = 226 << 10}));
    require_success(cuCtxSynchronize());
}

TEST_CASE_FIXTURE(Gpu, "a context must be current, and its handles work in no other") {
    CUmodule module = load(add_one);
    CUfunction k = function(module);
    std::thread([&] {
        check_failure(launch(k), CUDA_ERROR_INVALID_CONTEXT, {"cuLaunchKernel: no context is current"});
    }).join();

    CUcontext other = nullptr;
    unsigned long long ids[2] = {};
    require_success(cuCtxCreate(&other, nullptr, 0, 0));
    require_success(cuCtxGetId(context, &ids[0]));
    require_success(cuCtxGetId(nullptr, &ids[1]));
    CHECK_NE(ids[0], ids[1]);
    check_failure(launch(k), CUDA_ERROR_INVALID_HANDLE, {"not of the current context"});
    require_success(launch(function(load(add_one))));
    check_failure(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS, {"another context"});
    require_success(cuCtxDestroy(other));

    require_success(launch(k));
    require_success(cuModuleUnload(module));
    check_failure(launch(k), CUDA_ERROR_INVALID_HANDLE, {"destroyed"});
    check_b(64, [](uint32_t i) { return i + 1; });
}

TEST_CASE_FIXTURE(Gpu, "bad allocations, frees and copies are refused, and the context lives on") {
    uint32_t word = 0;
    CUdeviceptr address = 0;
    check_failure(cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE, {"empty"});
    check_failure(cuMemAlloc(&address, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY, {"do not fit"});
    check_failure(cuMemAlloc(nullptr, 4), CUDA_ERROR_INVALID_VALUE, {"null"});
    check_failure(cuMemFree(a + 4), CUDA_ERROR_INVALID_VALUE, {"offset 4"});
    check_failure(cuMemcpyDtoH(&word, a + 4093, 4), CUDA_ERROR_INVALID_VALUE, {"offset 4093"});
    check_failure(cuMemcpyHtoD(reinterpret_cast<uintptr_t>(&word), &word, 4), CUDA_ERROR_INVALID_VALUE,
                  {"a host pointer"});
    check_failure(cuMemcpyHtoD(a, reinterpret_cast<void*>(b), 4), CUDA_ERROR_INVALID_VALUE, {"not a host pointer"});
    check_failure(cuMemcpyDtoD(a, a + 4, 8), CUDA_ERROR_INVALID_VALUE, {"overlap"});
    check_failure(cuMemsetD8(a, 0, 4097), CUDA_ERROR_INVALID_VALUE, {"4097 bytes"});
    require_success(cuMemFree(b));
    check_failure(cuMemFree(b), CUDA_ERROR_INVALID_VALUE, {"was freed"});
    CHECK_EQ(read(a + 4092, 1)[0], 1023);
}

TEST_CASE_FIXTURE(Gpu, "two-dimensional copies") {
    CUDA_MEMCPY2D copy{.srcXInBytes = 4,
                       .srcY = 1,
                       .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                       .srcDevice = a,
                       .srcPitch = 40,
                       .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                       .dstDevice = b,
                       .dstPitch = 12,
                       .WidthInBytes = 8,
                       .Height = 2};
    check_failure(cuMemcpy2D(&copy), CUDA_ERROR_INVALID_VALUE, {"cuMemcpy2DUnaligned"});
    require_success(cuMemcpy2DUnaligned(&copy));
    CHECK(read(b, 5) == std::vector<uint32_t>{11, 12, 0xa5a5a5a5, 21, 22});

    std::vector<uint32_t> host(5);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = host.data();
    require_success(cuMemcpy2D(&copy));
    CHECK(host == std::vector<uint32_t>{11, 12, 0, 21, 22});
    copy.srcY = 102;
    check_failure(cuMemcpy2D(&copy), CUDA_ERROR_INVALID_VALUE, {"48 bytes"});
    copy.dstPitch = 7;
    check_failure(cuMemcpy2D(&copy), CUDA_ERROR_INVALID_VALUE, {"pitch of 7"});
}

TEST_CASE_FIXTURE(Gpu, "what is uninitialized stays so through a copy, and after hls_sim_forget") {
    CUfunction k = function(load(add_one));
    require_success(launch(k)); // comes first, so it reads what was there
    SUBCASE("copy") { require_success(cuMemcpyDtoD(a + 8, b + 1024, 4)); }
    SUBCASE("forget") { hls_sim_forget(a + 8, 4); }
    require_success(cuCtxSynchronize());
    require_success(launch(k));
    check_failure(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED, {"uninitialized read at offset 8"});
}

TEST_CASE_FIXTURE(Gpu, "forgetting what is not there is a fault") {
    hls_sim_forget(a, 4097);
    check_failure(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS, {"hls_sim_forget"});
}

TEST_CASE_FIXTURE(Gpu, "work waits for its own stream's synchronization") {
    CUstream stream = new_stream();
    uint32_t word = 0;
    require_success(cuMemcpyDtoHAsync(&word, a + 28, 4, stream));
    require_success(cuStreamSynchronize(nullptr));
    require_success(cuStreamSynchronize(new_stream()));
    CHECK_EQ(word, 0);
    require_success(cuStreamSynchronize(stream));
    CHECK_EQ(word, 7);

    require_success(cuMemcpyHtoDAsync(b, &word, 4, stream));
    word = 8; // too early
    require_success(cuStreamDestroy(stream));
    require_success(cuCtxSynchronize());
    CHECK_EQ(read(b, 1)[0], 8);
}

TEST_CASE_FIXTURE(Gpu, "streams are ordered only by events and by the legacy stream") {
    CUfunction k = function(load(add_one));
    const auto produce_then_read = [&](CUstream producer, CUstream consumer, bool with_event) {
        require_success(cuMemsetD8(b, 0, 4));
        require_success(cuCtxSynchronize());
        require_success(launch(k, {.stream = producer}));
        CUevent event = nullptr;
        require_success(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
        require_success(cuEventRecord(event, producer));
        if (with_event) require_success(cuStreamWaitEvent(consumer, event, 0));
        require_success(cuEventDestroy(event));
        uint32_t word = 9;
        require_success(cuMemcpyDtoHAsync(&word, b, 4, consumer));
        require_success(cuStreamSynchronize(consumer));
        require_success(cuCtxSynchronize());
        return word;
    };
    CHECK_EQ(produce_then_read(new_stream(), new_stream(), false), 0);
    CHECK_EQ(produce_then_read(new_stream(), new_stream(), true), 1);
    CHECK_EQ(produce_then_read(nullptr, new_stream(), false), 0);
    CHECK_EQ(produce_then_read(nullptr, new_stream(0), false), 1);
    CHECK_EQ(produce_then_read(CU_STREAM_PER_THREAD, CU_STREAM_LEGACY, false), 1);
    CHECK_EQ(produce_then_read(new_stream(0), new_stream(0), false), 0);
}

TEST_CASE_FIXTURE(Gpu, "an event covers only the work before it") {
    uint32_t words[2] = {};
    CUevent event = nullptr;
    require_success(cuEventCreate(&event, 0));
    require_success(cuMemcpyDtoHAsync(&words[0], a + 4, 4, nullptr));
    require_success(cuEventRecord(event, nullptr));
    require_success(cuMemcpyDtoHAsync(&words[1], a + 8, 4, nullptr));
    require_success(cuEventSynchronize(event));
    CHECK_EQ(words[0], 1);
    CHECK_EQ(words[1], 0);
}

TEST_CASE_FIXTURE(Gpu, "a synchronous upload may arrive after it returns") {
    uint32_t word = 5, seen = 0;
    CUstream stream = new_stream();
    require_success(cuMemcpyHtoD(a + 4, &word, 4));
    word = 6;
    require_success(cuMemcpyDtoHAsync(&seen, a + 4, 4, stream));
    require_success(cuStreamSynchronize(stream));
    CHECK_EQ(seen, 1);
    CHECK_EQ(read(a + 4, 1)[0], 5);
}

TEST_CASE_FIXTURE(Gpu, "pooled memory exists only between its two places in the stream") {
    CUfunction k = function(load(add_one));
    CUstream stream = new_stream();
    require_success(cuMemAllocAsync(&b, 256, stream));
    SUBCASE("in order") {
        require_success(launch(k, {.stream = stream}));
        require_success(cuMemFreeAsync(b, stream));
        check_failure(cuMemFreeAsync(b, stream), CUDA_ERROR_INVALID_VALUE, {"twice"});
        require_success(cuStreamSynchronize(stream));
        CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS), 2);
    }
    SUBCASE("too early") {
        require_success(launch(k));
        check_failure(cuStreamSynchronize(nullptr), CUDA_ERROR_ILLEGAL_ADDRESS, {"has not been waited for"});
    }
    SUBCASE("cuMemFree does not wait") {
        require_success(launch(k, {.stream = stream}));
        require_success(cuMemFree(b));
        check_failure(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS, {"was freed"});
    }
}

TEST_CASE_FIXTURE(Gpu, "many threads share a context, each with a long queue") {
    CUfunction k = function(load(add_one));
    std::vector<std::thread> threads;
    for (int i = 0; i < 8; ++i) {
        threads.emplace_back([&, i] {
            cuCtxSetCurrent(context);
            CUdeviceptr word = a + 4 * i;
            void* parameters[] = {&word, &word};
            for (int n = 0; n < 500; ++n)
                cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, CU_STREAM_PER_THREAD, parameters, nullptr);
            cuStreamSynchronize(CU_STREAM_PER_THREAD);
        });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(read(a, 9) == std::vector<uint32_t>{500, 501, 502, 503, 504, 505, 506, 507, 8});
}

TEST_CASE_FIXTURE(Gpu, "a forked child cannot use the driver") {
    const pid_t child = fork();
    if (child == 0) _exit(cuCtxSynchronize());
    int status = 0;
    REQUIRE_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

TEST_SUITE_END();
