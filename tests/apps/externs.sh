#!/usr/bin/env bash
# With no application to supply its externs, hlsc calls libm's functions and refuses any other.
source "$(dirname "$0")/prelude.sh"
program=$source_dir/tests/apps/own_externs.hls

for command in run verify bench; do
    refuses "own_externs.hls:1:11: error: .*libm.*'table'" "$hlsc" $command "$program"
done

# call DECLARATION VALUE [OPTION...]: runs an algorithm whose output is the i32 VALUE.
call() {
    echo "extern fn $1; algorithm once() -> (dst: i32[]) { func dst() = $2; }" >once.hls
    "$hlsc" run once.hls dst=once.npy "${@:3}"
}
refuses "'getpid' is not one" call 'getpid() -> i32' 'getpid()'
refuses 'did you mean .tgammaf' call 'tgamaf(v: f32) -> f32' 'i32(tgamaf(8))'
for schedule in auto reference; do
    call 'hypotf(a: f32, b: f32) -> f32' 'i32(hypotf(5, 12))' -schedule $schedule
    [ "$(tail -c 4 once.npy | od -An -td4 | xargs)" = 13 ] || fail "hypotf is wrong with -schedule $schedule"
done

echo 'extern fn ilogb(v: f64) -> i32; algorithm look(src: u8[x]) -> (dst: u8[]) { func dst() = src(ilogb(2)); }' >look.hls
refuses 'can be any i32' "$hlsc" check look.hls
