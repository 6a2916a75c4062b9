#!/usr/bin/env bash
# What `hlsc explain` says: the outline, the reasons, the tiles, the kernels and the simulated traffic.
source "$(dirname "$0")/runners/common.sh"
manual=$(realpath "$(dirname "$0")/../../docs/command-line.md")
cd "$scratch"

explain() {
    asked="$*"
    said=$("$hlsc" explain "$@" 2>&1) || fail "explain $asked: $said"
}
# says REGEX...: each matches some line of the last explanation.
says() {
    for pattern; do grep -qE -- "$pattern" <<<"$said" || fail "explain $asked lacks /$pattern/:"$'\n'"$said"; done
}
lacks() { if grep -qE -- "$1" <<<"$said"; then fail "explain $asked has /$1/:"$'\n'"$said"; fi; }
# refuses STATUS REGEX ARGUMENTS...
refuses() {
    local status=0
    said=$("$hlsc" explain "${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $said =~ $2 ]] || fail "explain ${*:3}: expected $1 and /$2/, got $status and: $said"
}

# The manual's example. Another release of ptxas may use other registers.
block() { sed -n '/^## Explaining/,$p' "$manual" | awk -v fence="\`\`\`$1" '/^```/ { on = $0 == fence; next } on'; }
any_registers() { sed -E 's/[0-9]+ registers/N registers/'; }
block hls >transpose.hls
read -ra words < <(block sh)
explain "${words[@]:2}"
diff <(block text | any_registers) <(any_registers <<<"$said") || fail "the manual's example is out of date"
# Each of 1024 warps reads a column, which takes 31 more passes.
says ' 1024 +31744  2: func dst\(x, y\) = src\(y, x\);$'

sed 's/shared);/shared).skew();/' transpose.hls >skewed.hls
explain skewed.hls -target cuda -gpu sm_75,sm_90 -simulate
says 'skew 1, 1 copy' 'f32\[33, 32\], 4224 bytes' 'fully coalesced, 1.00 global bytes .*, no bank conflicts' \
    '^Simulated with src\[0..128, 0..128\]' 'sm_75: [1-9][0-9]* registers' 'sm_90: [1-9][0-9]* registers'
lacks cp.async

# With no tile, each of the 16384 reads has a sector to itself. A large estimate is shown, but not simulated.
sed 's/src.stage.*/src.estimate(30000, 20000);/' transpose.hls >direct.hls
explain direct.hls -target cuda -simulate
says 'with src\[0..30000, 0..20000\] dst\[0..20000, 0..30000\]' 'f32\[20000, 30000\], 2400000000 bytes' \
    '^Simulated with src\[0..128, 0..128\]' '4.50 times the fewest sectors' '65536 +65536 +16384 +2048 +4096 +0 +0  2:'

cat >blur.hls <<'HLS'
const side = 16;
algorithm blur(src: f32[x, y]) -> (dst: f32[x, y]) {
    func twice(x, y) = 2 * src(x, y);
    func rows(x, y) = twice(x, y) + twice(x + 1, y);
    func dst(x, y) = rows(x, y) + rows(x, y + 1);
}
schedule blur for cpu { dst.tile(x, y, xi, yi, side, side).parallel(y).vectorize(xi, 8); rows.compute_at(dst, x); }
schedule blur for cuda { dst.tile(x, y, xi, yi, side, side).gpu_blocks(x, y); rows.compute_at(dst, x); }
schedule blur for cuda as root { dst.gpu_tile(x, y, xi, yi, 8, 8); rows.compute_root().gpu_tile(x, y, xi, yi, 8, 8); }
schedule blur for cuda as wrapped {
    dst.gpu_tile(x, y, xi, yi, 16, 8);
    rows.in().compute_at(dst, x).gpu_threads(x, y);
    rows.in().in().compute_at(dst, xi).store_in(register).unroll(y);
}
schedule blur for cpu as layouts { dst.specialize(src.x.stride == 2).vectorize(x, 4); }
HLS
explain blur.hls
says '^  parallel dst.y \(dst.y.min ..= dst.y.max by 16\)$' '^ +allocate rows in stack$' 'vector dst.xi.lane \(8\)' \
    'compute rows from src  \(line 4\)' '^  twice: inlined into rows$' '^  rows: on the stack$' 'why +it fits the stack' \
    'f32\[16, 17\], 1088 bytes' 'f32\[dst.x.extent \+ 1, dst.y.extent \+ 1\]$'
[[ $(grep -c 'compute dst' <<<"$said") == 1 ]] || fail "the outline repeats dst for its edges"
lacks Kernels
explain blur.hls -D side=128 -region dst=0..640,-8..472
says '^  rows: on the heap$' 'too large for the stack' 'parallel dst.y \(4 steps of 128\)' 'y: -8 ..= 472' '1233284 bytes'
explain blur.hls -schedule layouts
says '^Layout 2, for the strides src \[2, any\]' 'vector dst.x.lane \(4\)'
explain blur.hls -target cuda
says '^  rows: in shared memory$' "why +a block's threads share it" '1088 shared bytes'
explain blur.hls -target cuda -D side=128
says 'rows: in device memory, with a slot for each block' 'too large for the free shared memory' ' 0 shared bytes'
explain blur.hls -target cuda -schedule root
says 'allocate rows in device' 'why +it lives outside a kernel that uses it' '^  rows: 64 threads' '^  dst: 64 threads'
explain blur.hls -target cuda -schedule wrapped
says '^  rows.in\(\): in shared memory$' "^  rows.in\(\).in\(\): in each thread's registers$" '^ +barrier$' \
    'store_in at line 13 asks for register' 'indices +all are constants' '^  twice, rows: inlined into rows.in\(\)$'

cat >several.hls <<'HLS'
algorithm lookup(src: u8[x]) -> (dst: i32[x]) {
    func table(i, x) = i * i32(src(x)) ^ x;
    func dst(x) = table(i32(src(x + 1)) % entries, x);
}
schedule lookup for cuda { dst.gpu_tile(x, xi, 64); table.compute_at(dst, xi).store_in(register); }
schedule lookup for cpu { table.compute_at(dst, x).store_in(register); }
algorithm product(a: f32[k, y], b: f32[x, k: a.k]) -> (dst: f32[x, y]) {
    func ab(x, y) = sum(a(k, y) * b(x, k) over k in a.k);
    func dst(x, y) = ab(x, y);
}
schedule product for cuda {
    dst.gpu_tile(x, y, xi, yi, 16, 16);
    ab.compute_at(dst, x).store_in(register).gpu_threads(x, y);
    ab.update().split(k, ko, ki, 16).reorder(ki, x, y, ko).gpu_threads(x, y);
    b.stage(ab.update(), ko, shared).multibuffer(3);
}
schedule product for cpu {
    ab.compute_root().update().split(x, x, xi, 8).reorder(xi, k, x, y).vectorize(xi);
    ab.stage(ab.update(), x, register);
}
algorithm thin(src: u16[x, y], gains: u16[x], by: u16) -> (dst: u16[x, y]) {
    require by != 0, "it divides";
    func dst(x, y) = src(3 * x + 1, y) * gains(x) / by;
}
schedule thin {
    dst.tile(x, y, xi, yi, 16, 4).reorder(xi, yi, y, x);
    src.stage(dst, y, stack);
    gains.stage(dst, yi, stack);
}
const entries = 256;
HLS
explain several.hls -algorithm lookup -target cuda -D entries=8
says 'line 3 indexes it .* (out of local memory|stay in registers)' 'sm_75: .* 0 bytes of local memory'
explain several.hls -algorithm lookup -target cuda
says 'line 3 indexes it at run time, so it lives in local memory' 'sm_75: .* 1024 bytes of local memory'
explain several.hls -algorithm product -target cuda -gpu sm_90
says 'each point has one thread that owns it' 'skew 0, 3 copies' 'depth +in the loop ab.ko$' 'fill the next b.shared from b' \
    "by the block's 256 threads, 16 bytes at a time .*, with cp.async; not written back" 'wait for cp.async'
explain several.hls
says '^lookup for cpu' '^product for cpu' '^thin for cpu' 'line 3 indexes it at run time, so it lives on the stack' \
    'loaded and written back' 'copy to ab from ab.register' 'x: 16 points from 3 \* dst.x \+ 1, stride 3, shift 1' \
    'depth +in the loop dst.x; line 28 names dst.yi, but it moved out' '^ {4}fill gains.stack from gains$'
explain several.hls -algorithm product -target cuda
says 'start filling the next b.shared from b$' 'finish filling b.shared$'

# The first ptxas on PATH is used, and one that fails costs only its own figures.
mkdir 'odd; name'
printf '#!/bin/sh\necho "no such GPU" >&2\nexit 1\n' >'odd; name/ptxas'
chmod +x 'odd; name/ptxas'
PATH="$PWD/odd; name:$PATH" explain transpose.hls -target cuda
says '1024 threads, 4096 shared bytes' 'on sm_75 are unknown: .*no such GPU'

refuses 2 'needs -target cuda' blur.hls -simulate
refuses 2 '-json does not apply to explain' blur.hls -json
refuses 2 'several algorithms' several.hls by=2
refuses 2 "no parameter 'gain'" blur.hls gain=2
refuses 2 'scalar by is missing' several.hls -algorithm thin -schedule auto -target cuda -simulate
refuses 1 'it divides.*-region' several.hls -algorithm thin -schedule auto -target cuda -simulate by=0
finish
