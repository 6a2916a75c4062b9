#!/usr/bin/env bash
# Compiles this folder's pipelines, and runs trials on them with the simulator.
#
#   run.sh HLSC BUILD TRIAL...    each of: buffers threads fork faults repeats reload
#
# BUILD holds the programs and libraries to try.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")") hlsc=$(realpath "$1") build=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HLS_CUDA_DRIVER=$build/lib/libhlssim.so HLS_SIM_DEVICE_COUNT=2 HLS_NUM_THREADS=3

# compile NAME TARGET: hlsc warns of the stages that are on the host on purpose.
compile() { "$hlsc" "$here/$1.hls" -target "$2" 2>messages || { cat messages >&2 && exit 1; }; }

reload() {
    export GLIBC_TUNABLES=glibc.malloc.tcache_count=0 # blocks in that cache count as in use
    for target in cpu cuda; do
        compile plugin $target
        cc -shared plugin.o -L "$build/lib" -lhlsrt -Wl,-rpath,"$build/lib" -o $target-shared.so
        cc -shared plugin.o "$build/lib/libhlsrt.a" -lpthread -ldl -lm -o $target-static.so
        "$build/bin/runtime_reload" ./$target-shared.so "$([ $target = cuda ] && echo 1 || echo 0)"
        "$build/bin/runtime_reload" ./$target-static.so 0
    done
}

for target in cpu cuda; do
    compile pipelines $target
    cc -shared pipelines.o -o $target.so
done
for trial in "${@:3}"; do
    if [ "$trial" = reload ]; then (reload); else "$build/bin/runtime_trial" "$trial"; fi
    echo "$trial: passed"
done
