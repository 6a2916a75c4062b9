#!/usr/bin/env bash
# compare_targets passes equal code, and fails a wrong element, a refusal and a comparison that never took place.
here=$(dirname "$(readlink -f "$0")")
source "$here/../apps/prelude.sh"
export HLS_CUDA_DRIVER=$simulator

"$here/compile.sh" "$hlsc" "$here/faults.hls" right
"$here/compile.sh" "$hlsc" "$here/faults.hls" wrong -D wrong_at=5
"$here/compile.sh" "$hlsc" "$here/faults.hls" narrow -D width=77777
compare=("$build_dir/bin/compare_targets" small)

"${compare[@]}" right/faults
refuses 'no call was accepted' "${compare[@]}" narrow/faults
cp wrong/faults/cuda.so right/faults
refuses 'dst\(5, 0, 4\)' "${compare[@]}" right/faults
cp narrow/faults/cuda.so right/faults
refuses 'wrong width' "${compare[@]}" right/faults
rm right/faults/cuda.so
refuses 'no cuda' "${compare[@]}" right/faults

# With `approx`, a small difference passes and a large one does not.
cat >scaled.hls <<'HLS'
const gain = 1;
approx algorithm scaled(src: f32[x]) -> (dst: f32[x]) { func dst(x) = -src(x) * gain; }
HLS
for gain in 1 1.00001 1.001; do "$here/compile.sh" "$hlsc" scaled.hls $gain -D gain=$gain; done
cp 1.00001/scaled/cuda.so 1/scaled
"${compare[@]}" 1/scaled
cp 1.001/scaled/cuda.so 1/scaled
refuses 'dst\(' "${compare[@]}" 1/scaled
