#!/usr/bin/env bash
# tune.sh HLSC. The alternatives differ so much in work that no noise can change which is faster.
source "$(dirname "$0")/runners/common.sh"
cd "$scratch"

cat >algorithm.hls <<'END'
algorithm a(src: f32[x, y]) -> (dst: f32[x, y]) {
    func slow(x, y) = exp(src(x, y)) + log(2 + src(x, y));
    func dst(x, y) = sum(slow(x, y + k) over k in 0..32);
}
END
{ cat algorithm.hls; echo 'schedule a for cpu { dst.split(y, yo, y, choose(1, 64, 0)); slow.compute_at(dst, yo); }'; } >chosen.hls
{ cat algorithm.hls; echo 'schedule a for cpu { dst.parallel(y); }'; } >fixed.hls
small=(-region dst=0..64,0..64)

"$hlsc" tune chosen.hls "${small[@]}" >best 2>progress || fail "tuning a choice"
grep -qF 'split(y, yo, y, 64)' best || fail "the faster value lost: $(cat best progress)"
grep -q 'kept: dst.split(y, yo, y, 64)' progress || fail "no progress: $(cat progress)"
cat algorithm.hls best >pasted.hls
"$hlsc" verify pasted.hls -calls 4 || fail "the tuned schedule"

"$hlsc" tune algorithm.hls "${small[@]}" -budget 1 >best || fail "tuning the automatic schedule"
cat algorithm.hls best >pasted.hls
"$hlsc" verify pasted.hls -calls 4 || fail "the tuned automatic schedule"

# Job control, or the shell would have a background job ignore the interrupt.
set -m
"$hlsc" tune algorithm.hls -budget 1000 >best 2>interrupted &
until [ -s interrupted ]; do sleep 0.05; done
kill -INT $!
wait $! || fail "an interrupt is a failure"
set +m
grep -q '^schedule a for cpu' best || fail "an interrupt loses the best so far"
(($(wc -l <interrupted) <= 4)) || fail "an interrupt is ignored: $(cat interrupted)"

# refuses STATUS PATTERN ARGUMENT...
refuses() {
    local status=0
    "$hlsc" tune "${@:3}" >out 2>error || status=$?
    [[ $status == "$1" && ! -s out ]] && grep -q "$2" error || fail "tune ${*:3}: status $status, $(cat error)"
}
refuses 1 'nothing to tune' fixed.hls "${small[@]}"
refuses 2 'positive number' chosen.hls -budget 0
refuses 2 'simulator gives no timings' algorithm.hls -target cuda -simulate
HLS_CUDA_DRIVER=$(dirname "$hlsc")/../lib/libhlssim.so refuses 1 'names the simulator' algorithm.hls -target cuda
finish
