#!/usr/bin/env bash
# tiles.sh HLSC PTXAS NVDISASM: what the tiled examples promise of their machine code and their memory traffic.
source "$(dirname "$0")/../tools/runners/common.sh"
ptxas=$2 nvdisasm=$3

# expect WHAT PATTERN TEXT
expect() { grep -qE "$2" <<<"$3" || fail "$1:"$'\n'"$3"; }
traffic_of() { "$hlsc" explain "$@" -target cuda -simulate | grep 'read for each written'; }

"$hlsc" examples/sgemm.hls -target cuda -gpu sm_90 -emit ptx -o "$scratch"
"$ptxas" -arch sm_90 --warn-on-spills --warn-on-local-memory-usage --warning-as-error "$scratch/sgemm.ptx" \
    -o "$scratch/sgemm.cubin" || fail "sgemm needs local memory"

# The main loop is the first that has a multiply-add. A loop runs from a label to a branch back to it.
read -r all sums copies loads < <("$nvdisasm" -c "$scratch/sgemm.cubin" | awk '
    /^\.L_x_[0-9]+:/ { at[substr($1, 1, length($1) - 1)] = all " " sums " " copies " " loads }
    /^ *\/\*[0-9a-f]+\*\// { all++; sums += /FFMA/; copies += /LDGSTS.*128/; loads += /LDS\.128/ }
    /BRA/ && match($0, /\.L_x_[0-9]+/) && split(at[substr($0, RSTART, RLENGTH)], was) && sums > was[2] && !found++ {
        print all - was[1], sums - was[2], copies - was[3], loads - was[4]
    }')
echo "sgemm's main loop has $all instructions: $sums FFMA, $copies LDGSTS.128 and $loads LDS.128"
((100 * sums >= 85 * all && copies == 4 && loads == 64)) || fail "sgemm's main loop is not lean"
expect "sgemm has bank conflicts" 'no bank conflicts' "$(traffic_of examples/sgemm.hls -gpu sm_90)"

# Whole blocks, edges and a last piece of k; verify tries aligned rows and others.
for gpu in sm_75 sm_80; do
    "$hlsc" verify examples/sgemm.hls -target cuda -gpu $gpu -simulate -calls 2 \
        -region a=0..52,0..131 -region b=0..136,0..52 -region dst=0..136,0..131 || fail "sgemm for $gpu"
done

expect "the transposition is not ideal" 'fully coalesced.*no bank conflicts' "$(traffic_of examples/transpose.hls)"
sed 's/\.skew();/;/' examples/transpose.hls >"$scratch/unskewed.hls"
expect "no conflicts are reported without skew" '[0-9] bank conflicts' "$(traffic_of "$scratch/unskewed.hls")"

reads=$(traffic_of examples/stencil_chain.hls -schedule staged | grep -oP '[0-9.]+(?= global bytes read)' | sort -n)
awk 'END { exit !(NR == 16 && $1 <= 1.6) }' <<<"$reads" || fail "the stencil chain's kernels read: $reads"

for schedule in by_hand through_registers; do
    "$hlsc" examples/smooth.hls -target cuda -schedule $schedule -emit ptx -o "$scratch"
    grep -v '\.loc\>' "$scratch/smooth.ptx" >"$scratch/$schedule"
done
cmp "$scratch/by_hand" "$scratch/through_registers" || fail "in().in() and two stages give different code"
finish
