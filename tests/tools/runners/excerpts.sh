#!/usr/bin/env bash
# excerpts.sh HLSC PAGE: keeps a guide true to the examples.
#
# A block that is fenced `hls from FILE` must be a run of that file's lines. A `console` block starts with a command of
# hlsc, and the rest must be runs of its output, with a line `...` between them.
source "$(dirname "$0")/common.sh"
page=$2 checked=0

# check RUN WHOLE WHERE
check() {
    [[ $1 ]] || return 0
    checked=$((checked + 1))
    [[ $'\n'$2$'\n' == *$'\n'"$1"* ]] || fail "$3 does not have:"$'\n'"$1"
}

block='' run='' whole=''
while IFS= read -r line; do
    if [[ $line == '```'* ]]; then
        check "$run" "$whole" "$block"
        block=${line#'```'} run=''
        if [[ $block == 'hls from '* ]]; then whole=$(<"${block#hls from }"); fi
    elif [[ $block == console && $line == '$ hlsc '* ]]; then
        read -ra arguments <<<"${line#'$ hlsc '}"
        whole=$("$hlsc" "${arguments[@]}")
    elif [[ $block == console && $line == ... ]]; then
        check "$run" "$whole" "the output of hlsc ${arguments[*]}"
        run=''
    elif [[ $block == console || $block == 'hls from '* ]]; then
        run+=$line$'\n'
    fi
done <"$page"
((checked > 0)) || fail "$page has no excerpts"
finish
