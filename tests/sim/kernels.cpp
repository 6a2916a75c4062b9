// Whole kernels: control flow, cooperation between threads, calls, and what they add to the counters.
#include "gpu.hpp"

#include <map>

namespace {

const std::string store = "st.global.b32 [%bt], %r0;";

} // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE_FIXTURE(Gpu, "each thread takes its own way through loops and branches") {
    require_success(run(R"(
        mov.b32 %r0, 0; add.s32 %r1, %t, 1;
    LOOP:
        setp.eq.s32 %p0, %r1, 1; @%p0 bra DONE;
        add.s32 %r0, %r0, 1; and.b32 %r2, %r1, 1;
    TABLE: .branchtargets EVEN, ODD;
        brx.idx %r2, TABLE;
    ODD: mad.lo.s32 %r1, %r1, 3, 1; bra.uni LOOP;
    EVEN: shr.u32 %r1, %r1, 1; bra.uni LOOP;
    DONE:)" + store,
                        {.threads = 100}));
    check_b(100, [](uint32_t i) {
        int steps = 0;
        for (uint32_t n = i + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) ++steps;
        return steps;
    });
}

TEST_CASE_FIXTURE(Gpu, "threads and blocks are numbered in three dimensions") {
    std::string body = "mov.b32 %r0, 0; mov.b32 %r1, 0;";
    for (const char* id : {"ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"})
        body += fmt::format(
            "mov.u32 %r2, %{0}; mov.u32 %r3, %n{0}; mad.lo.s32 %r1, %r1, %r3, %r2; mad.lo.s32 %r0, %r0, 10, %r2;", id);
    void* parameters[] = {&a, &b};
    require_success(cuLaunchKernel(function(load(kernel(body + "mad.wide.u32 %bt, %r1, 4, %b;" + store))), 2, 3, 2, 5,
                                   4, 3, 0, nullptr, parameters, nullptr));
    check_b(720, [](uint32_t i) {
        return i % 5 + i / 5 % 4 * 10 + i / 20 % 3 * 100 + i / 60 % 2 * 1000 + i / 120 % 3 * 10000 + i / 360 * 100000;
    });
}

TEST_CASE_FIXTURE(Gpu, "a tree reduction in dynamic shared memory, added up over blocks") {
    require_success(cuMemsetD8(b, 0, 4));
    require_success(run(R"(
        mad.wide.u32 %at, %k, 1024, %at; ld.global.nc.b32 %r0, [%at];
        mov.u32 %r1, sums; mad.lo.s32 %r1, %t, 4, %r1; mov.b32 %r2, 128;
    LOOP:
        st.shared.b32 [%r1], %r0; bar.sync 0;
        setp.lt.u32 %p0, %t, %r2; mad.lo.s32 %r3, %r2, 4, %r1;
        @%p0 ld.shared.b32 %r4, [%r3]; @%p0 add.s32 %r0, %r0, %r4; bar.sync 0;
        shr.u32 %r2, %r2, 1; setp.ne.s32 %p0, %r2, 0; @%p0 bra LOOP;
        setp.eq.s32 %p0, %t, 0; @%p0 red.global.add.u32 [%b], %r0;)",
                        {.blocks = 4, .threads = 256, .shared_bytes = 1024}, ".extern .shared .align 4 .b8 sums[];"));
    CHECK_EQ(read(b, 1)[0], 1023 * 1024 / 2);
}

TEST_CASE_FIXTURE(Gpu, "a compare-and-swap loop as LLVM writes it is no race") {
    require_success(run(R"(
        ld.global.b32 %r0, [%a+4];
    RETRY:
        add.s32 %r1, %r0, %t; atom.relaxed.sys.global.cas.b32 %r2, [%a+4], %r0, %r1;
        setp.ne.b32 %p0, %r2, %r0; mov.b32 %r0, %r2; @%p0 bra RETRY;)",
                        {.blocks = 2}));
    CHECK_EQ(read(a + 4, 1)[0], 1 + 63 * 64);
}

TEST_CASE_FIXTURE(Gpu, "shuffles, votes and reductions") {
    const auto check = [&](const std::string& code, uint32_t (*expected)(uint32_t)) {
        CAPTURE(code);
        require_success(run("rem.u32 %r1, %t, 3; setp.eq.s32 %p1, %r1, 0;" + code + store));
        check_b(64, expected);
    };
    check("shfl.sync.down.b32 %r0, %t, 5, 31, -1;", [](uint32_t t) { return t % 32 < 27 ? t + 5 : t; });
    check("shfl.sync.up.b32 %r0|%p0, %t, 2, 0x1800, -1; @!%p0 mov.b32 %r0, 99;",
          [](uint32_t t) { return t % 8 < 2 ? 99 : t - 2; });
    check("mov.b32 %r0, %t; shfl.sync.bfly.b32 %r0, %r0, 9, 31, -1;", [](uint32_t t) { return t ^ 9; });
    check("shfl.sync.idx.b32 %r0, %t, 19, 0x101f, -1;", [](uint32_t t) { return t / 16 * 16 + 3; });
    check("vote.sync.ballot.b32 %r0, %p1, -1;", [](uint32_t t) { return t < 32 ? 0x49249249 : 0x92492492; });
    check("setp.eq.s32 %p1, %t, 40; vote.sync.all.pred %p0, !%p1, -1; selp.b32 %r0, 1, 0, %p0;",
          [](uint32_t t) { return 1 - t / 32; });
    check("shr.u32 %r1, %t, 3; match.any.sync.b32 %r0, %r1, -1;", [](uint32_t t) { return 0xffU << (t & 24); });
    check("redux.sync.add.s32 %r0, %t, -1;", [](uint32_t t) { return 496 + t / 32 * 1024; });
    check("bar.red.popc.u32 %r0, 0, %p1;", [](uint32_t) { return 22U; });
    check("bar.red.and.pred %p0, 0, !%p1; selp.b32 %r0, 1, 2, %p0;", [](uint32_t) { return 2U; });
}

TEST_CASE_FIXTURE(Gpu, "a warp-wide instruction does not wait for lanes that exit") {
    require_success(
        run("setp.ge.s32 %p0, %t, 5; @%p0 bra LEAVE; vote.sync.ballot.b32 %r0, !%p0, -1;" + store + "LEAVE:"));
    check_b(5, [](uint32_t) { return 31; });
}

TEST_CASE_FIXTURE(Gpu, "device functions, with arguments by value and by generic pointer") {
    const std::string declarations = R"(
        .const .align 4 .b8 steps[8] = {100, 0, 0, 0, 200};
        .global .align 4 .u32 seven = 7;
        .global .align 8 .u64 pointer = generic(seven);
        .func (.param .b32 result) pick(.param .b64 address, .param .b32 index) {
            .reg .b32 %r<3>; .reg .b64 %d<2>; .reg .pred %p;
            ld.param.b64 %d0, [address]; ld.b32 %r0, [%d0]; st.param.b32 [result], %r0;
            ld.param.b32 %r1, [index]; setp.gt.u32 %p, %r1, 1; @%p ret;
            mov.b64 %d1, steps; mad.wide.u32 %d1, %r1, 4, %d1; ld.const.b32 %r2, [%d1];
            add.s32 %r0, %r0, %r2; st.param.b32 [result], %r0; ret;
        })";
    const auto call = [](const std::string& result) {
        return "{ .param .b64 p0; .param .b32 p1; .param .b32 r; st.param.b64 [p0], %d0; st.param.b32 [p1], %t;"
               "call.uni (r), pick, (p0, p1); ld.param.b32 " +
               result + ", [r]; }";
    };
    require_success(run(".local .b32 own; st.local.b32 [own], %t; cvta.local.u64 %d0, own;" + call("%r0") +
                            "ld.global.b64 %d0, [pointer];" + call("%r1") + "add.s32 %r0, %r0, %r1;" + store,
                        {}, declarations));
    check_b(64, [](uint32_t t) { return t + 7 + (t < 2 ? 200 * (t + 1) : 0); });
}

TEST_CASE_FIXTURE(Gpu, "one generic access may reach a different space in each lane") {
    require_success(run(R"(
        .shared .b32 tile[64]; .local .b32 own;
        cvta.shared.u64 %d0, tile; add.s64 %d0, %d0, %o; st.b32 [%d0], 1000; cvta.local.u64 %d1, own; st.b32 [%d1], 2000;
        rem.u32 %r1, %t, 3; setp.eq.s32 %p1, %r1, 1; @%p1 mov.b64 %d0, %d1; setp.eq.s32 %p2, %r1, 2; @%p2 mov.b64 %d0, %at;
        ld.b32 %r0, [%d0];)" +
                        store));
    check_b(64, [](uint32_t t) { return t % 3 == 2 ? t : 1000 * (t % 3 + 1); });
}

TEST_CASE_FIXTURE(Gpu, "parameters of each size") {
    const std::string ptx = R"(.entry k(.param .u8 flag, .param .align 4 .b8 fields[12], .param .u64 out) {
        .reg .b32 %r<2>; .reg .b64 %d;
        ld.param.s8 %r0, [flag]; ld.param.b32 %r1, [fields+8]; ld.param.b64 %d, [out];
        st.global.v2.b32 [%d], {%r0, %r1}; })";
    int8_t flag = -3;
    uint32_t fields[] = {1, 2, 3};
    void* parameters[] = {&flag, fields, &b};
    require_success(cuLaunchKernel(function(load(ptx)), 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
    fields[2] = 0; // the launch has its own copy
    check_b(2, [](uint32_t i) { return i == 0 ? -3 : 3; });
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("counters");

TEST_CASE_FIXTURE(Gpu, "global sectors by line") {
    require_success(run(R"(
        .loc 1 1 1
        ld.global.b32 %r0, [%at];
        .loc 1 2 1
        ld.global.b32 %r0, [%at+4];
        .loc 1 3 1
        ld.global.b32 %r0, [%a];
        .loc 1 4 1
        xor.b32 %r1, %t, 5; mad.wide.u32 %d0, %r1, 64, %a; ld.b32 %r0, [%d0];
        .loc 1 5 1
        mad.wide.u32 %d0, %t, 16, %b; st.global.v4.b32 [%d0], {%t, %t, %t, %t};)"));
    using Lines = std::map<uint32_t, uint64_t>;
    CHECK(by_line(HLS_SIM_SECTORS_READ) == Lines{{0, 0}, {1, 8}, {2, 10}, {3, 2}, {4, 64}, {5, 0}});
    CHECK(by_line(HLS_SIM_FEWEST_SECTORS) == Lines{{0, 0}, {1, 8}, {2, 8}, {3, 2}, {4, 8}, {5, 32}});
    CHECK_EQ(by_line(HLS_SIM_INSTRUCTIONS)[4], 3 * 64);
    CHECK_EQ(hls_sim_count(HLS_SIM_SECTORS_WRITTEN), 32);
    CHECK_EQ(hls_sim_count(HLS_SIM_GLOBAL_BYTES_READ), 4 * 256);
    CHECK_EQ(hls_sim_count(HLS_SIM_GLOBAL_BYTES_WRITTEN), 1024);
    CHECK_EQ(hls_sim_count(HLS_SIM_LAUNCHES), 1);
    hls_sim_reset_counts();
    CHECK_EQ(hls_sim_count(HLS_SIM_SECTORS_READ) + hls_sim_count(HLS_SIM_LAUNCHES), 0);
}

TEST_CASE_FIXTURE(Gpu, "bank conflicts by line") {
    struct Case {
        int stride;
        const char* store;
        uint64_t conflicts;
    };
    const char *word = "b32 [%d0], %t", *quad = "v4.b32 [%d0], {%t, %t, %t, %t}";
    const Case cases[] = {{4, word, 0},   {8, word, 1},           {128, word, 31},
                          {132, word, 0}, {1, "b8 [%d0], %t", 0}, {8, "b64 [%d0], %o", 0},
                          {16, quad, 0},  {32, quad, 4}};
    std::string body = ".shared .align 16 .b8 tile[8192]; mov.b64 %d1, tile;";
    for (uint32_t line = 0; const Case& each : cases)
        body += fmt::format("\n.loc 1 {} 1\nmad.wide.u32 %d0, %t, {}, %d1; st.shared.{}; bar.sync 0;", ++line,
                            each.stride, each.store);
    require_success(run(body + "\n.loc 1 99 1\nld.shared.b32 %r0, [tile];", {.threads = 32}));
    auto conflicts = by_line(HLS_SIM_BANK_CONFLICTS);
    for (uint32_t line = 0; const Case& each : cases) CHECK_EQ(conflicts.at(++line), each.conflicts);
    CHECK_EQ(conflicts.at(99), 0);
    CHECK_EQ(hls_sim_count(HLS_SIM_SHARED_REQUESTS), 9);
}

TEST_CASE_FIXTURE(Gpu, "a warp meets again after a branch or a loop, wherever the join is written") {
    require_success(run(R"(
        and.b32 %r0, %t, 3; setp.eq.s32 %p0, %r0, 0; @!%p0 bra LOOP;
    JOIN:
        st.global.b32 [%bt], %r0; ret;
    LOOP:
        sub.s32 %r0, %r0, 1; setp.eq.s32 %p0, %r0, 0; @%p0 bra JOIN; bra.uni LOOP;)"));
    CHECK_EQ(hls_sim_count(HLS_SIM_SECTORS_WRITTEN), 8);
}

TEST_CASE_FIXTURE(Gpu, "copies, allocations and modules") {
    const std::vector<uint32_t> words = read(a, 10);
    require_success(cuMemcpyHtoD(b, words.data(), 8));
    require_success(cuMemcpyDtoD(b, a, 100));
    require_success(cuMemFree(a));
    require_success(cuMemAlloc(&a, 10));
    CUmodule module = load(".global .b32 counter;" + kernel(""));
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_MODULES), 1);
    require_success(cuModuleUnload(module));
    CHECK_EQ(hls_sim_count(HLS_SIM_BYTES_TO_HOST), 40);
    CHECK_EQ(hls_sim_count(HLS_SIM_BYTES_TO_DEVICE), 8);
    CHECK_EQ(hls_sim_count(HLS_SIM_BYTES_WITHIN_DEVICE), 100);
    CHECK_EQ(hls_sim_count(HLS_SIM_ALLOCATIONS), 1);
    CHECK_EQ(hls_sim_count(HLS_SIM_MODULE_LOADS), 1);
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_ALLOCATIONS), 2);
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_BYTES), 4106);
    CHECK_EQ(hls_sim_count(HLS_SIM_LIVE_MODULES), 0);
}

TEST_SUITE_END();
