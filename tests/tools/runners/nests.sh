#!/usr/bin/env bash
# nests.sh HLSC PAGE TABLE [--rewrite]: keeps the reference of directives true.
#
# Each directive in TABLE must have a `### name` entry in PAGE, with a fenced `hls example` that uses it. An example is a
# schedule for one of the algorithms in the page's plain `hls` blocks. The `text` block after it must hold the loops
# without its last statement, and with it. --rewrite fills those blocks in.
source "$(dirname "$0")/common.sh"
page=$2 table=$3
fence='```'
algorithms=$(sed -n "/^${fence}hls\$/,/^$fence\$/{/^$fence/!p}" "$page")

# loops_of SCHEDULE PRODUCTS
loops_of() {
    local name target
    read -r _ name _ target _ <<<"$1"
    printf '%s\n' "$algorithms" "$1" >"$scratch/example.hls"
    "$hlsc" "$scratch/example.hls" -algorithm "$name" -target "$target" -arch x86-64-v3 -emit "$2" -o "$scratch" &&
        cat "$scratch/example.loops"
}

# A heading's strides are kept only if the last statement changes them.
before_and_after() {
    local before after heading='^algorithm \w*'
    before=$(loops_of "$(sed -zE 's/[^;{]*;\s*\}\s*$/}/' <<<"$1")" loops)
    after=$(loops_of "$1" loops,obj)
    [[ $before != "$after" ]] || fail "the last statement changes nothing in: $1" >&2
    [[ $(grep "$heading" <<<"$before") != "$(grep "$heading" <<<"$after")" ]] || heading+='[^:]*'
    sed "s/$heading/before/" <<<"$before"
    sed "s/$heading/after/" <<<"$after"
}

entry='' example='' block='' shown=()
while IFS= read -r line; do
    if [[ $line == "$fence"* ]]; then
        if [[ $block == text && $example ]]; then
            before_and_after "$example"
            if grep -q "\<$entry(" <<<"$example"; then shown+=("$entry"); fi
            example=''
        fi
        block=${line#"$fence"}
        if [[ $block == 'hls example' ]]; then example=''; fi
    elif [[ $block == 'hls example' ]]; then
        example+=$line$'\n'
    elif [[ $block == text && $example ]]; then
        continue
    elif [[ $line == '### '* ]]; then
        entry=${line#'### '} example=''
    fi
    printf '%s\n' "$line"
done <"$page" >"$scratch/page"

names=$(grep -oP '^ *\{\w+, \w+, "\K\w+' "$table")
for name in $names; do
    [[ " ${shown[*]} " == *" $name "* ]] || fail "$page has no entry for $name with an example and its loops"
done

if [[ ${4-} == --rewrite ]]; then cp "$scratch/page" "$page"; fi
diff -u "$page" "$scratch/page" || fail "the loops are stale; to renew them, run: $0 $* --rewrite"
finish
