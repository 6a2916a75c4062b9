// cp.async: pipelines that work, the ways to get one wrong, zero fill and counters.
#include "gpu.hpp"

namespace {

/// Puts &tile[%t] in %d0 and &tile[63 - %t] in %d1, and the thread's 16 bytes of tile, a and b in %d3, %d4 and %d5.
const std::string setup = R"(.shared .align 16 .b8 tile[2048];
    mov.b64 %d2, tile; add.s64 %d0, %d2, %o; sub.s64 %d1, %d2, %o; add.s64 %d1, %d1, 252;
    mad.wide.u32 %d3, %t, 16, %d2; mad.wide.u32 %d4, %t, 16, %a; mad.wide.u32 %d5, %t, 16, %b;
)";

const std::string copy = "\n.loc 1 7 5\ncp.async.ca.shared.global [%d0], [%at], 4;\n.loc 1 9 12\n";
const std::string commit = "cp.async.commit_group;";
const std::string wait_all = "cp.async.wait_all;";
const std::string barrier = "bar.sync 0;";
const std::string read_own = "ld.shared.b32 %r0, [%d0]; st.global.b32 [%bt], %r0;";
const std::string read_other = "ld.shared.b32 %r0, [%d1]; st.global.b32 [%bt], %r0;";
const std::string write_out =
    "ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%d3]; st.global.v4.b32 [%d5], {%r0, %r1, %r2, %r3};";

std::string wait_group(int pending) { return fmt::format("cp.async.wait_group {};", pending); }

Outcome run(const std::string& body, Shape shape = {}) { return Gpu().run(setup + body, shape); }

/// Checks for a race whose report has `cause`, the line of `copy` and the line after it.
void check_race(const std::string& body, const std::string& cause, Shape shape = {}) {
    CAPTURE(body);
    check_failure(run(body, shape), CUDA_ERROR_LAUNCH_FAILED,
                  {"memory race", cause, "asynchronous copy by", "planted.hls:7:5", "planted.hls:9:12"});
}

/// Reverses each of the 16 rows of `a` into `b`, through `stages` buffers. The last groups are empty.
std::string pipeline(int stages, int pending) {
    std::string body;
    for (int row = 0; row < stages - 1; ++row)
        body += fmt::format("cp.async.ca.shared.global [%d0+{0}], [%at+{0}], 4; {1}", 256 * row, commit);
    return body + fmt::format(R"(mov.b32 %r1, 0;
        LOOP: cp.async.wait_group {1}; bar.sync 0;
        add.s32 %r2, %r1, {0}; sub.s32 %r2, %r2, 1; setp.lt.s32 %p0, %r2, 16;
        mad.wide.u32 %d4, %r2, 256, %at; rem.u32 %r2, %r2, {0}; mad.wide.u32 %d3, %r2, 256, %d0;
        @%p0 cp.async.ca.shared.global [%d3], [%d4], 4; cp.async.commit_group;
        rem.u32 %r2, %r1, {0}; mad.wide.u32 %d3, %r2, 256, %d1; mad.wide.u32 %d5, %r1, 256, %bt;
        ld.shared.b32 %r0, [%d3]; st.global.b32 [%d5], %r0;
        add.s32 %r1, %r1, 1; setp.lt.s32 %p0, %r1, 16; @%p0 bra LOOP;)",
                              stages, pending);
}

} // namespace

TEST_SUITE_BEGIN("copies");

TEST_CASE("double and triple buffering, and a wait that leaves one group too many") {
    for (const int stages : {2, 3}) {
        CAPTURE(stages);
        check_failure(run(pipeline(stages, stages - 1)), CUDA_ERROR_LAUNCH_FAILED, {"in flight"});
        Gpu gpu;
        require_success(gpu.run(setup + pipeline(stages, stages - 2)));
        gpu.check_b(1024, [](uint32_t i) { return i ^ 63; });
    }
}

TEST_CASE("each size of copy, with displacements and a narrow shared address") {
    for (const char* copies : {"cp.async.cg.shared.global [%d3], [%d4+16], 16;",
                               "cvt.u32.u64 %r0, %d3; cp.async.ca.shared::cta.global [%r0], [%d4+16], 16;",
                               "cp.async.ca.shared.global [%d3], [%d4+16], 8;"
                               "cp.async.ca.shared.global [%d3+8], [%d4+24], 4;"
                               "cp.async.ca.shared.global [%d3+12], [%d4+28], 4;"}) {
        Gpu gpu;
        require_success(gpu.run(setup + copies + wait_all + write_out));
        gpu.check_b(256, [](uint32_t i) { return i + 4; });
    }
}

TEST_CASE("nothing may touch the destination before the wait") {
    check_race(copy + commit + read_own, "in flight");
    check_race(copy + commit + barrier + read_other, "in flight");
    check_race(copy + "st.shared.b8 [%d0+3], 0;", "in flight");
    check_race(copy + "red.shared.add.u32 [%d0], 1;", "in flight");
    check_race(copy + commit + "cp.async.ca.shared.global [%d0], [%at], 4;", "in flight");
    require_success(run(copy + "st.shared.b8 [%d0+256], 0;" + wait_all + "st.shared.b8 [%d0+3], 0;" + read_own));
}

TEST_CASE("a wait covers only the committed groups of its own thread") {
    check_race(copy + wait_group(0) + read_own, "in flight");
    check_race(copy + commit + wait_group(1) + read_own, "in flight");
    require_success(run(copy + commit + commit + wait_group(1) + read_own));
    const std::string most = "setp.ne.s32 %p0, %t, 5; @%p0 ";
    check_race(copy + commit + most + wait_group(0) + barrier + read_other, "thread (5, 0, 0)");
    check_race(copy + commit + most + commit + wait_group(1) + read_own, "thread (5, 0, 0)");
}

TEST_CASE("another thread needs a barrier after the wait") {
    const std::string read_neighbour = "xor.b64 %d1, %d0, 4;" + read_other;
    check_race(copy + wait_all + read_neighbour, "no barrier comes after the wait");
    check_race(copy + barrier + wait_all + read_neighbour, "no barrier comes after the wait");
    check_race(copy + "bar.warp.sync -1;" + wait_all + read_neighbour, "no barrier comes after the wait");
    check_race(copy + barrier + wait_all + read_other, "in flight");
    require_success(run(copy + wait_all + "bar.warp.sync -1;" + read_neighbour));
    require_success(run(copy + wait_all + barrier + read_other));
}

TEST_CASE("a copy needs a barrier after other threads' reads of its destination") {
    const std::string earlier = copy + wait_all + barrier + "xor.b64 %d1, %d0, 4;" + read_other;
    check_race(earlier + copy + barrier + wait_all, "no barrier separates");
    require_success(run(earlier + barrier + copy + wait_all));
}

TEST_CASE("the source must be initialized, and stay as it is until the wait") {
    check_failure(run("cp.async.ca.shared.global [%d0], [%bt], 4;"), CUDA_ERROR_LAUNCH_FAILED, {"uninitialized"});
    check_failure(run(copy + "st.global.b32 [%at], 99;" + wait_all), CUDA_ERROR_LAUNCH_FAILED,
                  {"source of a copy in flight", "planted.hls:7:5"});
    const std::string write_neighbour = "xor.b64 %d4, %at, 4; st.global.b32 [%d4], 99;";
    check_race(copy + barrier + wait_all + write_neighbour, "global memory race");
    require_success(run(copy + wait_all + barrier + write_neighbour));
}

TEST_CASE("a thread may exit with a copy in flight") {
    require_success(run("st.shared.b32 [%d1], 0;" + barrier + copy + commit, {.blocks = 3}));
    check_race("setp.lt.s32 %p0, %t, 32; @!%p0 bra READ;" + copy + "ret; READ:" + read_other, "in flight");
}

TEST_CASE("both addresses of a copy are checked") {
    const auto check = [](const std::string& operands, CUresult code, const std::string& report) {
        check_failure(run("cp.async.ca.shared.global " + operands + ";"), code, {report});
    };
    check("[%d3+8], [%d4], 16", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned write of 16 bytes at offset 8 of shared");
    check("[%d3], [%d4+4], 8", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned read of 8 bytes at offset 4 of the alloc");
    check("[%d3], [%d4+2], 4, 0", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned read of 4 bytes");
    check("[%d3+1040], [%d4], 16, 0", CUDA_ERROR_ILLEGAL_ADDRESS, "out-of-bounds shared write");
    check("[%d3], [%d4+3088], 16, 1", CUDA_ERROR_ILLEGAL_ADDRESS, "out-of-bounds global read");
    check("[%d3], [%d3], 16", CUDA_ERROR_ILLEGAL_ADDRESS, "illegal global read");
    check("[%d3], [%d4], 8, %t", CUDA_ERROR_LAUNCH_FAILED, "a source size of 9 in a copy of 8 bytes");
}

TEST_CASE_FIXTURE(Gpu, "bytes past the source size become zeros, and need not exist") {
    constexpr uint32_t bytes = 16 * 40 + 7;
    require_success(cuMemAlloc(&a, bytes));
    require_success(cuMemsetD8(a, 0x11, bytes));
    require_success(run(setup + "st.shared.v4.b32 [%d3], {%t, %t, %t, %t};" +
                        fmt::format("mad.lo.s32 %r4, %t, -16, {};", bytes) +
                        "max.s32 %r4, %r4, 0; min.s32 %r4, %r4, 16; cp.async.cg.shared.global [%d3], [%d4], 16, %r4;" +
                        wait_all + write_out));
    std::vector<uint8_t> expected(bytes, 0x11);
    expected.resize(1024);
    CHECK(read<uint8_t>(b, 1024) == expected);
    CHECK_EQ(hls_sim_count(HLS_SIM_GLOBAL_BYTES_READ), bytes);
    CHECK_EQ(hls_sim_count(HLS_SIM_SECTORS_READ), 21);
}

TEST_CASE_FIXTURE(Gpu, "a copy counts as a load and a store, on its own line") {
    require_success(run(setup + R"(
        .loc 1 1 1
        cp.async.cg.shared.global [%d3], [%d4], 16;
        .loc 1 2 1
        cp.async.ca.shared.global [%d3+1024], [%d4], 4;
        .loc 1 3 1
        cp.async.ca.shared.global [%d0+512], [%at], 4, 0;
        .loc 1 4 1
        cp.async.wait_all;)",
                        {.threads = 32}));
    using Lines = std::map<uint32_t, uint64_t>;
    CHECK(by_line(HLS_SIM_GLOBAL_BYTES_READ) == Lines{{0, 0}, {1, 512}, {2, 128}, {3, 0}, {4, 0}});
    CHECK(by_line(HLS_SIM_SECTORS_READ) == Lines{{0, 0}, {1, 16}, {2, 16}, {3, 0}, {4, 0}});
    CHECK(by_line(HLS_SIM_FEWEST_SECTORS) == Lines{{0, 0}, {1, 16}, {2, 4}, {3, 0}, {4, 0}});
    CHECK(by_line(HLS_SIM_SHARED_REQUESTS) == Lines{{0, 0}, {1, 1}, {2, 1}, {3, 1}, {4, 0}});
    CHECK(by_line(HLS_SIM_BANK_CONFLICTS) == Lines{{0, 0}, {1, 0}, {2, 3}, {3, 0}, {4, 0}});
    CHECK_EQ(by_line(HLS_SIM_INSTRUCTIONS)[1], 32);
    CHECK_EQ(hls_sim_count(HLS_SIM_GLOBAL_BYTES_WRITTEN), 0);
}

TEST_CASE_FIXTURE(Gpu, "cp.async needs a target of sm_80") {
    for (const std::string& instruction : {copy, commit, wait_group(0), wait_all}) {
        const auto text = [&](const std::string& target) {
            return std::string(ptx_header).replace(ptx_header.find("sm_90"), 5, target) + kernel(setup + instruction);
        };
        CUmodule module = nullptr;
        check_failure(cuModuleLoadData(&module, text("sm_75").c_str()), CUDA_ERROR_INVALID_PTX, {"sm_80", "sm_75"});
        CHECK_FALSE(assembles(text("sm_75"), false));
        require_success(cuModuleLoadData(&module, text("sm_80").c_str()));
    }
}

TEST_SUITE_END();
