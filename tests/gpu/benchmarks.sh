#!/usr/bin/env bash
# The jobs that race a library pass right outputs and fail wrong ones, on the simulator and with a mock of cuBLAS.
here=$(dirname "$(readlink -f "$0")")
source "$here/../apps/prelude.sh"
export HLS_CUDA_DRIVER=$simulator PYTHONPATH=$source_dir PYTHONDONTWRITEBYTECODE=1

python=$source_dir/build/venv/bin/python
"$python" -c 'import numpy' 2>/dev/null || python=python3
"$python" -c 'import numpy' || { echo "skipped: this needs Python with NumPy"; exit 77; }
if nm -D "$simulator" | grep __asan_ >/dev/null; then
    echo "skipped: Python cannot load a library that was built with sanitizers"
    exit 77
fi

race=("$python" -m benchmarks --target cuda --hlsc "$hlsc" --work work)
sgemm=("${race[@]}" sgemm --size 36x21x50 --check)
transpose=("${race[@]}" transpose --size 70x33 --check)

# says PATTERN COMMAND...: the command succeeds, and its output matches.
says() {
    "${@:2}" >said 2>&1 && grep -qE "$1" said || fail "expected success and /$1/, got: $(cat said)"
}

cc -shared -fPIC "$here/mock_cublas.c" "$simulator" -o plain.so
cc -shared -fPIC "$here/mock_cublas.c" "$simulator" -o tf32.so -DTF32
says 'NumPy agrees with hlsc and cuBLAS' "${sgemm[@]}" --cublas plain.so
refuses 'cuBLAS has .* and NumPy has' "${sgemm[@]}" --cublas tf32.so
says 'NumPy agrees with hlsc$' "${sgemm[@]}" --cublas absent.so
grep -q 'the peer is missing' said || fail "no word of the missing peer: $(cat said)"

mkdir -p packages/nvidia/cu13/lib
cp plain.so packages/nvidia/cu13/lib/libcublas.so.13
says 'cuBLAS 1\.2\.3 .*/packages/nvidia/' env PYTHONPATH="$PYTHONPATH:$PWD/packages" "${sgemm[@]}"

says 'NumPy agrees with hlsc and memcpy' "${transpose[@]}"
says 'NumPy agrees with hlsc and memcpy' "${transpose[@]}" --target cpu --threads 7
echo 'algorithm transpose(src: f32[x, y]) -> (dst: f32[x, y]) { func dst(x, y) = -src(y, x); }' >transpose.hls
refuses 'hlsc has .* and NumPy has' "${transpose[@]}" --examples .
refuses 'gives no timings' "${race[@]}" transpose

# The automatic schedule keeps its stencils in shared memory, so it moves little more than the buffers hold.
says '^\| `harris` +\| 256x192 +\| 0.776 +\| 1\.[0-9]+ +\| 1\.[0-4]' "${race[@]}" harris --traffic

says 'warp_linear at .*agrees with hlsc and hlsc-textured$' "${race[@]}" warp resize --size 50x31 --check
[ "$(grep -c 'NumPy agrees' said)" = 4 ] || fail "expected three warps and a resize, got: $(cat said)"
# Rounding down is off by less than one level.
sed 's/ + 0.5)/)/' "$source_dir/examples/warp.hls" >warp.hls
refuses 'warp_linear: error: .*hlsc has .* and NumPy has' "${race[@]}" warp --size 50x31 --check --examples .
