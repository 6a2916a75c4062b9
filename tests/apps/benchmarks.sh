#!/usr/bin/env bash
# The race against Halide passes right outputs, fails wrong ones and writes its results. No time is judged.
source "$(dirname "$(readlink -f "$0")")/prelude.sh"
export OPENBLAS_NUM_THREADS=1

python=$source_dir/build/venv/bin/python
"$python" -c 'import halide, numpy' || { echo "skipped: this needs Halide and NumPy in build/venv"; exit 77; }
if nm -D "$simulator" | grep __asan_ >/dev/null; then
    echo "skipped: Python cannot load a library that was built with sanitizers"
    exit 77
fi

mkdir examples docs
cp -r "$source_dir/benchmarks" .
cp -r "$source_dir"/examples/{images,blur.hls,hist.hls} examples
sed -i 's/^TRIES = .*/TRIES = 1/; s/^COPIED_BYTES = .*/COPIED_BYTES = 4096/' benchmarks/limits.py
race=("$python" -m benchmarks --hlsc "$hlsc" --work work --size 128x96 --threads 2 --rounds 1)

# has FILE PATTERN...
has() { for pattern in "${@:2}"; do grep -qE -- "$pattern" "$1" || fail "expected /$pattern/, got: $(cat "$1")"; done; }

"${race[@]}" blur hist --quick >said
has work/cpu/cpu.md 'geometric mean of 2' 'given a pool' '^\| `hist` .* bytes ' 'hlsc, KiB' 'speed-cpu\.svg'
"$python" -c 'import sys, xml.dom.minidom as dom; dom.parse(sys.argv[1])' work/cpu/speed-cpu.svg
"${race[@]}" blur --scale >said
has said '^\| `blur` .* 320x384 '
"${race[@]}" blur block_dct --schedulers --quick --budget 1 >said
has said '^\| `blur` ' 'unseen programs: .* geometric mean of 1' 'Tuned over automatic: .* geometric mean of 2'

echo 'algorithm hist(src: u8[x, y, c: 3]) -> (dst: u8[x, y, c: 3]) { func dst(x, y, c) = src(x, y, c); }' >hist.hls
refuses 'hist: error: the outputs differ by more than 1 ' "${race[@]}" hist --check --examples .

# An autoscheduler that runs out of time loses its place, and is not run again.
export AUTOSCHEDULER_SECONDS=0.001
"${race[@]}" blur >said 2>noted
has said '^\| `blur` .*\| none in 0.001 s +\| none in 0.001 s' 'Time under `-exact`'
has noted 'running Adams2019'
"${race[@]}" blur --peers-only >said 2>noted
[ ! -s noted ] || fail "expected the cached outcome, got: $(cat noted)"

# Each part of the manual that --publish replaces has its markers, and the rest is left alone.
cp "$source_dir/docs/performance.md" docs
"$python" - <<'PYTHON'
from pathlib import Path
from benchmarks.publish import Page

document = Path("docs/performance.md")
headings = [line for line in document.read_text().splitlines() if line.startswith("## ")]
for name in "cpu", "cpu-avx2", "cpu-auto", "schedulers", "traffic", "cuda", "scale", "compile-times", "calls":
    for text in "stale words", f"fresh {name}":
        Page(name, text, None).publish(document)
lines = document.read_text().splitlines()
assert sum(line.startswith("fresh ") for line in lines) == 9 and "stale words" not in lines
assert [line for line in lines if line.startswith("## ")] == headings
PYTHON
