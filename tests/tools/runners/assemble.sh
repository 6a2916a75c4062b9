#!/usr/bin/env bash
# assemble.sh HLSC FILE PTXAS: NVIDIA's assembler must accept the PTX of every schedule.
# Only the tests' own programs may spill.
source "$(dirname "$0")/common.sh"
file=$2 ptxas=$3
read_flags "$file"

while read -ra options; do
    strict=()
    [[ $file == tests/* ]] || strict=(--warn-on-spills --warning-as-error)
    "$hlsc" "$file" "${options[@]}" "${flags[@]}" -emit ptx -o "$scratch"
    ptx=$scratch/$(basename "$file" .hls).ptx
    [[ -s $ptx ]] || continue # everything runs on the host
    for gpu in sm_75 sm_90; do
        "$ptxas" "${strict[@]}" -arch "$gpu" "$ptx" -o "$scratch/kernels.cubin" || fail "${options[*]} for $gpu"
    done
    copies_asynchronously "$file" "${options[@]}" "${flags[@]}" || continue
    "$hlsc" "$file" "${options[@]}" "${flags[@]}" -gpu sm_80 -emit ptx -o "$scratch"
    "$ptxas" "${strict[@]}" -arch sm_80 "$ptx" -o "$scratch/kernels.cubin" || fail "${options[*]} -gpu sm_80"
done < <(test_schedules_of "$file" cuda)
finish
