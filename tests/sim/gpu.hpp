// What the simulator's tests share: a context, and short ways to build and run kernels.
#pragma once

#include <cuda.h>
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <hls_sim.h>

#include <map>
#include <string>
#include <vector>

/// A driver call's code, and what cuGetErrorString says of it.
struct Outcome {
    Outcome(CUresult code);

    CUresult code;
    std::string report;
};

void require_success(const Outcome& outcome);
void check_failure(const Outcome& outcome, CUresult code, const std::vector<std::string>& phrases);

/// Whether ptxas assembles `ptx`. The environment's HLSC_PTXAS overrides the one that the build found.
bool assembles(const std::string& ptx, bool show_errors = true);

inline const std::string ptx_header = ".version 8.3\n.target sm_90\n.address_size 64\n.file 1 \"planted.hls\"\n";

/// A kernel with two pointers, %a and %b. It has the thread's number in %t, the block's in %k, %t * 4 in %o, and &a[%t]
/// and &b[%t] in %at and %bt. Registers %p0, %h0, %r0 and %d0 and up are free, with 1, 16, 32 and 64 bits.
std::string kernel(const std::string& body, const std::string& name = "k", const std::string& attributes = "");

/// A counter of the kernel `k`, for each source line.
std::map<uint32_t, uint64_t> by_line(hls_sim_counter counter);

struct Shape {
    unsigned blocks = 1;
    unsigned threads = 64;
    unsigned shared_bytes = 0;
    CUstream stream = nullptr;
};

/// A fresh context, with `a` holding the 1024 words 0, 1, 2... and `b` as large but uninitialized.
struct Gpu {
    Gpu();
    ~Gpu();
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    /// Loads `ptx`, after the header. ptxas must take it too.
    static CUmodule load(const std::string& ptx);
    static CUfunction function(CUmodule module, const std::string& name = "k");
    CUresult launch(CUfunction function, Shape shape = {});
    /// Loads `kernel(body)` after `declarations`, launches it and waits.
    Outcome run(const std::string& body, Shape shape = {}, const std::string& declarations = "");

    template <class T = uint32_t>
    static std::vector<T> read(CUdeviceptr address, size_t count) {
        std::vector<T> values(count);
        require_success(cuMemcpyDtoH(values.data(), address, count * sizeof(T)));
        return values;
    }

    /// Checks that word `i` of `b` is `expected(i)`.
    template <class Expected>
    void check_b(uint32_t count, Expected expected) const {
        const std::vector<uint32_t> words = read(b, count);
        for (uint32_t i = 0; i < count; ++i) {
            CAPTURE(i);
            REQUIRE_EQ(words[i], uint32_t(expected(i)));
        }
    }

    CUcontext context = nullptr;
    CUdeviceptr a = 0;
    CUdeviceptr b = 0;
};
