#!/usr/bin/env bash
# The runners must fail when a file is wrong.
source "$(dirname "$0")/runners/common.sh"
runners=$(realpath "$(dirname "$0")/runners")
cd "$scratch"

# expect STATUS RUNNER TEXT [ARGUMENT]
expect() {
    local status=0
    printf '%s\n' "$3" >case.hls
    "$runners/$2.sh" "$hlsc" case.hls "${@:4}" >log 2>&1 || status=$?
    ((status == $1)) || fail "$2.sh gave $status for: $3"$'\n'"$(<log)"
}

good='algorithm copy(src: u8[x]) -> (dst: u8[x]) { func dst(x) = src(x); }'
bad=${good/src(x);/oops(x);}

expect 0 diagnostics "$bad // error: oops"
expect 1 diagnostics "$bad"
expect 1 diagnostics "$bad // error: some other words"
expect 1 diagnostics "$bad // warning: oops"
expect 1 diagnostics "$bad // error: oops // error: some other words"
expect 1 diagnostics "$bad"$'\n// error: oops'
expect 1 diagnostics "$bad // error: oops"$'\n'"${bad/copy/second}"
expect 1 diagnostics "$good // error: oops"
expect 1 diagnostics "$good"
expect 0 diagnostics $'// flags: -D n=300\nconst n = 1;\n'"${good/src(x);/src(x) + n;} // error: 300"

broken=$'\nschedule copy for cpu as broken { dst.unroll(nothing); }'
expect 0 verify "$good" cpu
expect 1 verify "$good$broken" cpu
expect 0 assemble "$good" true
expect 1 assemble "$good" false

fence='```'
expect 0 documentation "${fence}hls"$'\n'"$good"$'\n'"$fence"$'\n'"$fence"$'\n'"$bad"$'\n'"$fence"
expect 1 documentation "${fence}hls"$'\n'"$good$broken"$'\n'"$fence"

# entry NAME DIRECTIVES LOOP
entry() {
    printf '%s\n' "${fence}hls" "${good/dst: u8\[x]/dst: u8[x: 4]}" "$fence" "### $1" \
        "${fence}hls example" "schedule copy for cpu { dst.$2; }" "$fence" "${fence}text" \
        before: '  for dst.x in 0..=3:' '    dst(dst.x) = src(dst.x)' \
        after: "  $3 dst.x in 0..=3:" '    dst(dst.x) = src(dst.x)' "$fence"
}
echo '{Parallel, Loops, "parallel", "L"},' >table
expect 0 nests "$(entry parallel 'parallel(x)' parallel)" table
expect 1 nests "$(entry parallel 'parallel(x)' vector)" table
expect 1 nests "$(entry unroll 'parallel(x)' parallel)" table
expect 1 nests "$(entry parallel 'parallel(nothing)' parallel)" table
expect 1 nests "$(entry parallel 'parallel(x).partition(x, true); dst.parallel(x)' parallel)" table
finish
