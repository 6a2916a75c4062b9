#!/usr/bin/env bash
# assemble.sh SOURCE_DIR BUILD_DIR PROGRAM.done...
#
# Gathers what compile.sh and CMake have built into BUILD_DIR/gpu-bundle.
set -euo pipefail
shopt -s nullglob
source_dir=$1 build_dir=$2 bundle=$2/gpu-bundle largest_mib=40
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,programs,benchmarks/jobs,examples/images,contestants/cuda}
cd "$bundle"

cp "$source_dir/tests/gpu/run.sh" .
cp "$build_dir"/bin/{compare_targets,resident_tests,texture_tests} bin
cp -P "$build_dir"/lib/libhlsrt.so* lib
strip bin/*

for stamp in "${@:3}"; do
    for algorithm in "${stamp%.done}"/*; do
        place=programs/$(basename "$stamp" .done)/$(basename "$algorithm")
        mkdir -p "$place"
        find "$algorithm" -maxdepth 1 \( -name "*.so" -o -name numbers -o -name approx \) -exec cp -t "$place" {} +
    done
done

cp "$source_dir"/benchmarks/*.py benchmarks
cp "$source_dir"/benchmarks/jobs/*.py benchmarks/jobs
cp "$source_dir/examples/images/coffee.png" examples/images
for job in benchmarks/jobs/[a-z]*.py; do
    job=$(basename "$job" .py)
    file=$source_dir/examples/$job.hls
    while read -r algorithm label; do
        # Compiled again, because the tests' objects are for sm_75, which has no cp.async.
        "$build_dir/bin/hlsc" "$file" -algorithm "$algorithm" ${label:+-schedule "$label"} -target cuda -gpu sm_80 \
            -arch x86-64-v3 -emit obj -o contestants
        cc -shared -s "contestants/$job.o" -Wl,--whole-archive "$build_dir/lib/libhlsrt.a" -Wl,--no-whole-archive \
            -lpthread -ldl -lm -o "contestants/cuda/$algorithm.hlsc${label:+-$label}.so"
        rm "contestants/$job.o"
    done < <(sed -nE 's/^schedule +(\w+) +for +cuda( +as +(\w+))? *\{.*/\1 \3/p' "$file")
done
peers=("$build_dir"/benchmarks/cuda/*.halide.so)
if [ ${#peers[@]} -gt 0 ]; then
    cp "${peers[@]}" contestants/cuda
else
    echo "The bundle has no Halide peers. To add them, first run: benchmarks/run --target cuda --peers-only"
fi

mib=$(du -sm --apparent-size . | cut -f1)
echo "$bundle: $mib MiB"
[ "$mib" -lt $largest_mib ] || { echo "error: the bundle must stay under $largest_mib MiB" >&2; exit 1; }
