#!/usr/bin/env bash
# verify.sh HLSC FILE TARGET: every schedule of every algorithm, the automatic one too, must agree with the interpreter.
source "$(dirname "$0")/common.sh"
file=$2 target=$3
read_flags "$file"
if [[ $target == cuda ]]; then flags+=(-simulate); fi

while read -ra options; do
    echo "hlsc verify $file ${options[*]} ${flags[*]}"
    "$hlsc" verify "$file" "${options[@]}" "${flags[@]}" || fail "${options[*]}"
    if [[ $target == cuda ]] && may_copy_asynchronously "$file"; then
        "$hlsc" verify "$file" "${options[@]}" "${flags[@]}" -gpu sm_80 || fail "${options[*]} -gpu sm_80"
    fi
done < <(test_schedules_of "$file" "$target")
finish
