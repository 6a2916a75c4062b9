#!/usr/bin/env bash
# compile.sh HLSC FILE FOLDER [OPTION...]
#
# Compiles each algorithm of FILE into FOLDER/ALGORITHM: cpu.so, which gives the expected results, and cuda*.so for the
# default schedule, the automatic one and each labelled one. Whatever loads them supplies the runtime. `numbers` lists
# the integers in the source, which are worth trying as sizes if the algorithm is particular about them.
# A file `approx` says that results may differ by rounding, or, if it holds `filtered`, by a texture's coarse weights.
set -euo pipefail
hlsc=$1 file=$2 folder=$3 options=(-arch x86-64-v3 "${@:4}")
rm -rf "$folder"
mkdir -p "$folder"

# variant NAME OPTION...
variant() {
    local place=$folder/$algorithm
    "$hlsc" "$file" -algorithm "$algorithm" -emit obj -o "$place" "${options[@]}" "${@:2}"
    mv "$place/$(basename "$file" .hls).o" "$place/$1.o"
    if grep -q 'tex\.2d\.v4\.f32' "$place/$1.o"; then echo filtered >"$place/approx"; fi
    cc -shared -s "$place/$1.o" -lm -o "$place/$1.so"
}

# Prints the name of each algorithm that the file defines or schedules.
algorithms() { sed -nE 's/^((approx +)?algorithm|schedule) +(\w+).*/\3/p' "$file" | sort -u; }

for algorithm in $(algorithms); do
    mkdir "$folder/$algorithm"
    { grep -owE '[0-9]{1,5}' "$file" || true; } | sort -un >"$folder/$algorithm/numbers"
    if grep -qE '\<approx +(algorithm|func|let)\>' "$file"; then touch "$folder/$algorithm/approx"; fi
    block="^schedule +$algorithm +for +cuda"
    variant cpu -target cpu
    variant cuda -target cuda
    if grep -qE "$block *\{" "$file"; then variant cuda-auto -target cuda -schedule auto; fi
    for label in $(sed -nE "s/$block +as +(\w+).*/\1/p" "$file"); do
        variant "cuda-$label" -target cuda -schedule "$label"
    done
    # From sm_80, tiles are copied asynchronously.
    if grep -qE 'stage\(.*, shared\)' "$file"; then variant cuda-sm_80 -target cuda -gpu sm_80; fi
done
