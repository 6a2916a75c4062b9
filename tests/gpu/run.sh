#!/usr/bin/env bash
# Runs hlsc's CUDA tests and benchmarks on this machine's GPU, within eight minutes.
#
#   ./run.sh [STAGE...]    by default: tests python benchmarks memcheck racecheck synccheck initcheck
#
#   tests          resident buffers, streams and textures, then each program's cuda code against its cpu code
#   small          the same at small sizes only, which suits the simulator (HLS_CUDA_DRIVER)
#   python         CUDA arrays and streams through the Python bindings, with PyTorch if the machine has it
#   benchmarks     the examples on resident buffers, against Halide if the bundle holds it, cuBLAS if the machine has it,
#                  and a plain copy; needs Python and NumPy
#   *check         `small` under that tool of compute-sanitizer
#
# PYTHON names the interpreter for that stage. If OUT names a folder, the log is also written to gpu-bundle.log in it.
set -uo pipefail
log=/dev/null
if [ -n "${OUT-}" ]; then log=$(realpath -m "$OUT/gpu-bundle.log"); fi
cd "$(dirname "$(readlink -f "$0")")" || exit
export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
total_seconds=470

# run_tests SIZES [LAUNCHER...]. A fault can poison a CUDA context, so each algorithm has a process of its own.
run_tests() {
    local status=0 workers=$(($(nproc) < 8 ? $(nproc) : 8))
    "${@:2}" bin/resident_tests --minimal || status=1
    "${@:2}" bin/texture_tests --minimal || status=1
    printf '%s\0' programs/${PROGRAMS:-*}/* | HLS_NUM_THREADS=2 xargs -0 -n 1 -P $workers "${@:2}" bin/compare_targets "$1" || status=1
    return $status
}

run_stage() {
    case $1 in
    tests) run_tests all ;;
    small) run_tests small ;;
    python) "${PYTHON:-python3}" python/test_cuda.py -v ;;
    benchmarks) python3 -m benchmarks --target cuda --prebuilt --rounds 11 --work contestants ;;
    *) run_tests small compute-sanitizer --tool "$1" --error-exitcode 1 --require-cuda-init no --print-limit 5 --quiet ;;
    esac
}
export -f run_tests run_stage

run_stages() {
    local passed=0 failed=0 stage left=$# limit
    for stage; do
        # A stage may take twice its share of the time that is left, so one that hangs cannot starve the rest.
        limit=$(((total_seconds - SECONDS) * 2 / (left + 1)))
        left=$((left - 1))
        echo "== [$SECONDS s] $stage"
        timeout --kill-after 2 $((limit > 0 ? limit : 1)) bash -c 'run_stage "$0"' "$stage"
        case $? in
        0) passed=$((passed + 1)) && continue ;;
        124 | 137) echo "FAILED: $stage did not finish in $limit s" ;;
        *) echo "FAILED: $stage" ;;
        esac
        failed=$((failed + 1))
    done
    echo "== [$SECONDS s] stages: $passed passed, $failed failed"
    [ $failed = 0 ]
}

[ $# -gt 0 ] || set -- tests $([ ! -d python ] || echo python) benchmarks memcheck racecheck synccheck initcheck
for stage; do
    [[ $stage =~ ^(tests|small|python|benchmarks|(mem|race|sync|init)check)$ ]] || { echo "unknown stage: $stage" >&2; exit 2; }
done
run_stages "$@" 2>&1 | tee "$log"
