/* Fused multiply-adds at the processor's full rate, on the widest vectors that this file is compiled for. */
#include <immintrin.h>

#ifdef __AVX512F__
typedef __m512 vector;
#define INTRINSIC(name) _mm512_##name##_ps
#else
typedef __m256 vector;
#define INTRINSIC(name) _mm256_##name##_ps
#endif

/* Enough independent chains to hide the latency, and few enough for AVX2's registers. */
enum { chains = 12 };

/* Returns the number of operations that it did, at two for each lane of each instruction. */
double multiply_and_add(long steps) {
    vector values[chains], half = INTRINSIC(set1)(0.5f);
#pragma GCC unroll 12
    for (int i = 0; i < chains; i++) values[i] = INTRINSIC(set1)((float)i);
    for (long step = 0; step < steps; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < chains; i++) {
            values[i] = INTRINSIC(fmadd)(values[i], half, half);
            __asm__ volatile("" : "+x"(values[i])); /* keeps the result */
        }
    }
    return 2.0 * sizeof(vector) / sizeof(float) * chains * (double)steps;
}
