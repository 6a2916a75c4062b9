#!/usr/bin/env bash
# An object for a list of processors or GPUs picks at run time. The profile's local bytes show which form ran.
source "$(dirname "$0")/prelude.sh"
cat >twice.hls <<'HLS'
algorithm twice(src: f32[x]) -> (dst: f32[x]) {
    func doubled(x) = 2 * src(x);
    func dst(x) = doubled(x) + 1;
}
schedule twice for cpu {
    dst.split(x, x, xi, lanes(f32)).vectorize(xi);
    doubled.compute_at(dst, x).vectorize(x);
}
schedule twice for cuda {
    dst.gpu_tile(x, xi, 32);
    src.stage(dst, x, shared);
}
HLS
cat >app.c <<'C'
#include "twice.h"
#include <hls/profile.h>
#include <stdio.h>
int main(void) {
    static float before[100] = {[99] = 4}, after[100];
    hls_dimension_t dims[] = {{0, 100, 1, 0}};
    const hls_type_t f32 = {hls_type_float, 32, 1};
    hls_buffer_t src = hls_buffer_wrap(before, f32, 1, dims), dst = hls_buffer_wrap(after, f32, 1, dims);
    char text[1024];
    if (twice(&src, &dst) || twice_metadata()->call(NULL, (void*[]){&src, &dst}) || after[99] != 9) return 1;
    hls_profile_report(text, sizeof text);
    fputs(text, stdout);
}
C
link() { cc app.c twice.o -I "$build_dir/include" "$build_dir/lib/libhlsrt.a" -lpthread -ldl -lm; }

"$hlsc" twice.hls -arch x86-64-v4,x86-64-v3 -profile
link
widest=$(grep -qw avx512bw /proc/cpuinfo && echo 64 || echo 32)
./a.out | grep -qE "doubled .* $widest$" || fail 'the widest form did not run'
HLS_MAX_ARCH=x86-64-v3 ./a.out | grep -qE 'doubled .* 32$' || fail 'the AVX2 form did not run'
wide=$(objdump -d twice.o | awk '/>:$/ { name = $2 } /zmm/ { print name }' | sort -u | wc -l)
((wide == 1)) || fail "$wide functions use AVX-512, not just one body"

# Spoiling the newer PTX shows which GPUs load it.
"$hlsc" twice.hls -target cuda -gpu sm_90,sm_75,sm_80
export HLS_CUDA_DRIVER=$simulator
link
for gpu in 75 86; do HLS_SIM_DEVICE=sm_$gpu ./a.out || fail "sm_$gpu cannot run the object"; done
sed -i 's/cp\.async\./cp.spoil./' a.out
HLS_SIM_DEVICE=sm_75 ./a.out || fail 'sm_75 loads the newer kernels'
if HLS_SIM_DEVICE=sm_86 ./a.out; then fail 'sm_86 does not load the newer kernels'; fi
