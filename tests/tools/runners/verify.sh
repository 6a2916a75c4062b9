#!/usr/bin/env bash
# verify.sh HLSC FILE TARGET [OPTION...]: every schedule of every algorithm, the automatic one too, must agree with the
# interpreter.
source "$(dirname "$0")/common.sh"
file=$2 target=$3
read_flags "$file"
flags+=("${@:4}")
simulate=()
if [[ $target == cuda ]]; then simulate=(-simulate); fi

while read -ra options; do
    echo "hlsc verify $file ${options[*]} ${flags[*]}"
    "$hlsc" verify "$file" "${simulate[@]}" "${options[@]}" "${flags[@]}" || fail "${options[*]}"
    if [[ $target == cuda ]] && copies_asynchronously "$file" "${options[@]}" "${flags[@]}"; then
        "$hlsc" verify "$file" "${simulate[@]}" "${options[@]}" "${flags[@]}" -gpu sm_80 || fail "${options[*]} -gpu sm_80"
    fi
done < <(test_schedules_of "$file" "$target")
finish
