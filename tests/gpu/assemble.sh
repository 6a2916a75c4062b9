#!/usr/bin/env bash
# assemble.sh SOURCE_DIR BUILD_DIR PROGRAM.done...
#
# Gathers what compile.sh and CMake have built into BUILD_DIR/gpu-bundle.
set -euo pipefail
shopt -s nullglob
source_dir=$1 build_dir=$2 bundle=$2/gpu-bundle largest_mib=40
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,programs,benchmarks/{jobs,unseen},examples/images,contestants/cuda}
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
cp "$source_dir"/benchmarks/unseen/__init__.py benchmarks/unseen
cp "$source_dir/examples/images/coffee.png" examples/images

# The Python bindings, and pipelines that were compiled here. The compiler stays behind.
if [ -n "${HLSC_PYTHON-}" ]; then
    mkdir -p python/hlsc
    cp -L "$build_dir"/python/hlsc/*.{py,so,sha256} python/hlsc
    cp "$source_dir/tests/python/test_cuda.py" python
    HLSC_CACHE_DIR=$build_dir/python/cache PYTHONPATH=$build_dir/python "$HLSC_PYTHON" -B -P python/test_cuda.py save
else
    echo "The bundle has no Python bindings. To add them, first run: build/venv/bin/pip install nanobind numpy"
fi

# contestant JOB ALGORITHM [LABEL]. Compiled again, because the tests' objects are for sm_75, which has no cp.async.
contestant() {
    local library=contestants/cuda/$2.hlsc${3:+-$3}
    "$build_dir/bin/hlsc" "$source_dir/examples/$1.hls" -algorithm "$2" ${3:+-schedule "$3"} -target cuda -gpu sm_80 \
        -arch x86-64-v3 -emit obj -o "$library"
    cc -shared -s "$library/$1.o" -Wl,--whole-archive "$build_dir/lib/libhlsrt.a" -Wl,--no-whole-archive \
        -lpthread -ldl -lm -o "$library.so"
    rm -r "$library"
}
export -f contestant
export source_dir build_dir
for job in benchmarks/jobs/[a-z]*.py; do
    job=$(basename "$job" .py)
    sed -nE -e "s/^(approx +)?algorithm +(\w+).*/$job \2\n$job \2 auto/p" \
        -e "s/^schedule +(\w+) +for +cuda +as +(\w+).*/$job \1 \2/p" "$source_dir/examples/$job.hls"
done | xargs -L 1 -P "$(nproc)" bash -euc 'contestant "$@"' contestant

peers=("$build_dir"/benchmarks/cuda/*.halide.so)
if [ ${#peers[@]} -gt 0 ]; then
    cp "${peers[@]}" contestants/cuda
else
    echo "The bundle has no Halide peers. To add them, first run: benchmarks/run --target cuda --peers-only"
fi

mib=$(du -sm --apparent-size . | cut -f1)
echo "$bundle: $mib MiB"
[ "$mib" -lt $largest_mib ] || { echo "error: the bundle must stay under $largest_mib MiB" >&2; exit 1; }
