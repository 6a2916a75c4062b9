// What the benchmarks call of cuBLAS, on the simulator's memory. With -DTF32 it multiplies as tensor cores would.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int cuCtxGetCurrent(void** context);
int cuMemcpyDtoH_v2(void* host, const void* device, size_t bytes);
int cuMemcpyHtoD_v2(void* device, const void* host, size_t bytes);

enum { success = 0, not_initialized = 1, invalid_value = 7, execution_failed = 13, not_supported = 15 };

static void* owner; // the context that the one handle belongs to

static int is_usable(const void* handle) {
    void* current = NULL;
    return handle == &owner && cuCtxGetCurrent(&current) == 0 && current && current == owner;
}

static float operand(float value) {
#ifdef TF32
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x1000) & ~0x1fffu;
    memcpy(&value, &bits, sizeof bits);
#endif
    return value;
}

int cublasCreate_v2(void** handle) {
    *handle = (void*)&owner;
    return cuCtxGetCurrent(&owner) == 0 && owner ? success : not_initialized;
}

int cublasGetProperty(int kind, int* value) {
    *value = kind + 1;
    return kind >= 0 && kind <= 2 ? success : invalid_value;
}

// The benchmarks' events are on the default stream, and their math is the default, so nothing else is accepted.
int cublasSetStream_v2(void* handle, void* stream) { return is_usable(handle) && !stream ? success : not_supported; }
int cublasSetMathMode(void* handle, int mode) { return is_usable(handle) && mode == 0 ? success : not_supported; }

// Column-major: c is m by n, a is m by k, and b is k by n.
int cublasSgemm_v2(void* handle, int transa, int transb, int m, int n, int k, const float* alpha, const float* a,
                   int lda, const float* b, int ldb, const float* beta, float* c, int ldc) {
    if (!is_usable(handle)) return not_initialized;
    if (transa || transb || *beta != 0) return not_supported;
    if (m < 1 || n < 1 || k < 1 || lda < m || ldb < k || ldc < m) return invalid_value;

    const size_t a_count = (size_t)lda * k, b_count = (size_t)ldb * n;
    float* const left = calloc(a_count + b_count + m, sizeof(float));
    if (!left) return execution_failed;
    float *const right = left + a_count, *const column = right + b_count;
    int failed =
        cuMemcpyDtoH_v2(left, a, a_count * sizeof(float)) || cuMemcpyDtoH_v2(right, b, b_count * sizeof(float));
    for (size_t j = 0; j < (size_t)n && !failed; j++) {
        for (size_t i = 0; i < (size_t)m; i++) {
            float sum = 0;
            for (size_t l = 0; l < (size_t)k; l++) sum += operand(left[i + l * lda]) * operand(right[l + j * ldb]);
            column[i] = *alpha * sum;
        }
        failed = cuMemcpyHtoD_v2(c + j * ldc, column, m * sizeof(float));
    }
    free(left);
    return failed ? execution_failed : success;
}
