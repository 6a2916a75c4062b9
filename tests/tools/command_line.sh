#!/usr/bin/env bash
# The hlsc command as a user meets it: results, messages, exit statuses, and what is left on disk.
source "$(dirname "$0")/runners/common.sh"
images=$(realpath "$(dirname "$0")/../../examples/images")
mkdir "$scratch/work"
cd "$scratch/work"

# expect STATUS REGEX ARGUMENTS...: hlsc says something that matches, and leaves the folder alone if it fails.
expect() {
    local status=0 before said
    before=$(find . -type f -exec cksum {} + | sort)
    said=$("$hlsc" "${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $said =~ $2 ]] || fail "hlsc ${*:3}: expected $1 and /$2/, got $status and: $said"
    if ((status != 0)) && [[ $before != "$(find . -type f -exec cksum {} + | sort)" ]]; then
        fail "hlsc ${*:3}: failed, and changed the folder"
    fi
}

# ends_with FILE TYPE VALUES: the file's last elements, as od's TYPE reads them.
ends_with() {
    local wanted got
    read -ra wanted <<<"$3"
    got=$(tail -c $((${#wanted[@]} * ${2:1})) "$1" | od -An -v -t "$2" | xargs)
    [[ $got == "$3" ]] || fail "$1 ends with $got, not $3"
}

cat >pairs.hls <<'HLS'
import "parts/step.hls";
algorithm pairs(src: u8[x, y], gain: u8 in 1..=9 = 1) -> (dst: u8[x = src.x.min..src.x.max, y], total: i32[]) {
    func twice(x, y) = 2 * src(x, y);
    func dst(x, y) = (twice(x, y) + src(x + 1, y)) * gain + step;
    func total() = sum(i32(src(x, y)) over x in src.x, y in src.y);
}
schedule pairs for cpu as rows { dst.parallel(y); }
HLS
mkdir parts
echo 'const step = 0;' >parts/step.hls
cat >several.hls <<'HLS'
algorithm planar(src: u8[x, y, c]) -> (dst: u8[x, y, c]) { func dst(x, y, c) = src(x, y, c) + u8(100 * c); }
algorithm packed(src: u8[c: 3, x, y]) -> (dst: u8[y, c: 3, x]) { func dst(y, c, x) = src(c, x, y) + u8(100 * c); }
algorithm halved(src: f32[u, v]) -> (dst: f32[u, v]) { func dst(u, v) = src(u, v) / 2; }
algorithm deeper(src: u16[x, y]) -> (dst: u16[x, y]) { func dst(x, y) = src(x, y); }
algorithm ramp(start: i32) -> (dst: i32[i]) { func dst(i) = start + i; }
HLS
echo 'algorithm bad(src: u8[x]) -> (dst: u8[x]) { func dst(x) = scr(x); }' >bad.hls
echo 'P2 3 2 255  1 2 3  10 20 30' >gray.pgm
echo 'P3 2 1 255  1 2 3  4 5 6' >color.ppm
head -c 5000 "$images/camera.png" >cut.png

# Code for the other architecture compiles, and can be neither run nor linked here.
other=aarch64
if [[ $(uname -m) == aarch64 ]]; then other=x86-64-v3; fi
expect 0 '^$' pairs.hls -arch $other -o ../other
for command in verify bench 'run src=gray.pgm dst=new.png'; do
    read -ra words <<<"$command"
    expect 1 "cannot run code for $other" "${words[0]}" pairs.hls "${words[@]:1}" -arch $other
done
expect 1 "cannot link code for $other.*-emit obj" pairs.hls -arch $other -emit obj,shared

# A wrong command line.
expect 0 'hlsc run .*-simulate' --help
expect 0 '^hlsc [0-9]+\.[0-9]+' -version
expect 2 'source file is missing'
expect 2 "unknown command 'chek'.*'check'" chek pairs.hls
expect 2 "unknown option '-traget'.*'-target'" pairs.hls -traget cpu
expect 2 "unknown option '-targ'" pairs.hls -targ cpu
expect 2 '-target needs' pairs.hls -target
expect 2 "unknown target 'gpu'" pairs.hls -target gpu
expect 2 'given twice' pairs.hls -target cpu --target=cuda
expect 2 "unknown GPU 'sm_52'" pairs.hls -target cuda -gpu sm_52
expect 2 "no kind 'object'" pairs.hls -emit header,object
expect 2 'ptx needs -target cuda' pairs.hls -emit ptx
expect 2 '-dump does not apply to check' check pairs.hls -dump twice=twice.npy
expect 2 'only to run' verify pairs.hls -schedule reference
expect 2 'needs -target cuda' verify pairs.hls -simulate
expect 2 'columns' check pairs.hls -schedule columns
expect 2 'stride' check pairs.hls -D stride=1
expect 2 'several algorithms.*planar, packed' run several.hls src=gray.pgm dst=out.npy
expect 2 "no parameter 'gian'.*'gain'" run pairs.hls src=gray.pgm gian=2 dst=out.npy
expect 2 'gain is u8.*0..=255' run pairs.hls src=gray.pgm gain=256 dst=out.npy
expect 2 'input src.* is missing' run pairs.hls dst=out.npy
expect 2 'output is missing' run pairs.hls src=gray.pgm
expect 2 'scalar start is missing' run several.hls -algorithm ramp -region dst=0..2 dst=out.npy
expect 2 'dst.i has no default range' run several.hls -algorithm ramp start=1 dst=out.npy
expect 2 'needs 2 ranges' run pairs.hls src=gray.pgm dst=out.npy -region dst=0..2
expect 2 "format of 'out.tiff'" run pairs.hls src=gray.pgm dst=out.tiff
expect 2 'both be written' run pairs.hls src=gray.pgm dst=out.npy total=./out.npy
expect 2 "no func 'thrice'" run pairs.hls src=gray.pgm -dump thrice=out.npy
expect 2 '-html needs FILE' explain pairs.hls -html
expect 2 '-html does not apply to compile' pairs.hls -html pairs.html
expect 2 'would overwrite' explain pairs.hls -html ./pairs.hls
expect 1 'cannot write' explain pairs.hls -html missing/pairs.html
expect 2 'the editor says which files' lsp pairs.hls
expect 2 '-target does not apply to fmt' fmt pairs.hls -target cuda
expect 2 '-check does not apply to check' check pairs.hls -check
expect 2 'source file is missing' fmt -check

expect 2 'cannot choose aarch64 at run time' pairs.hls -arch x86-64-v3,aarch64
expect 2 'trace needs -target cpu' pairs.hls -trace -target cuda

# Results, from the interpreter and from each kind of compiled code.
for how in '-schedule reference' '-schedule rows' '--schedule=auto' '-target cuda -simulate'; do
    read -ra words <<<"$how"
    rm -f out.npy total.npy
    expect 0 '' run pairs.hls "${words[@]}" src=gray.pgm gain=2 -Dstep=1 dst=out.npy total=total.npy
    ends_with out.npy u1 '9 15 81 141'
    ends_with total.npy d4 66
    expect 1 'src.*0\.\..*0\.\.' run pairs.hls "${words[@]}" src=gray.pgm dst=out.npy -region dst=0..3,0..2
    expect 1 'gain.*10' run pairs.hls "${words[@]}" src=gray.pgm gain=10 dst=new.npy
done
expect 0 'twice\[-7..-6, 6..7\]' run pairs.hls src=gray.pgm -region src=-8..-5,5..7 -region dst=-7..=-7,6..7 dst=out.pgm \
    -dump twice=twice.npy
ends_with out.pgm u1 70
ends_with twice.npy u1 40
expect 0 '' run several.hls -algorithm ramp start=-0x10 -region dst=-1..2 dst=ramp.npy
ends_with ramp.npy d4 '-17 -16 -15'

# Images: axes by name, and scaled samples.
for algorithm in planar packed; do
    expect 0 '^$' run several.hls -algorithm $algorithm src=color.ppm dst=$algorithm.ppm
    ends_with $algorithm.ppm u1 '1 102 203 4 105 206'
done
expect 0 'note: .*8 bits to 16 bits' run several.hls -algorithm deeper src=gray.pgm dst=deep.png
expect 0 '^$' run several.hls -algorithm deeper src=deep.png dst=deep.npy
ends_with deep.npy u2 '257 514 771 2570 5140 7710'
expect 0 '16 bits to 8 bits' run pairs.hls src=deep.png dst=out.pgm
ends_with out.pgm u1 '4 7 40 70'
expect 0 '8 bits to f32.*f32 in \[0, 1\] to 8 bits' run several.hls -algorithm halved src=gray.pgm dst=half.pgm
ends_with half.pgm u1 '5 10 15'
expect 0 '' run several.hls -algorithm planar "src=$images/coffee.png" dst=coffee.JPG
expect 0 '' run several.hls -algorithm packed src=coffee.JPG dst=coffee.png

# Bad programs and data.
expect 1 "^bad.hls:1:59: error: .*scr" bad.hls
expect 1 "cannot read 'absent.hls': No such file" check absent.hls
expect 1 "cannot read 'parts': Is a directory" check parts
expect 1 '/dev/zero:1:1: error: a source file may hold at most 4 MiB' check /dev/zero
expect 1 "cannot read 'cut.png': .*truncated" run pairs.hls src=cut.png dst=new.png
expect 1 "cannot read 'bad.hls': it is not a .npy, PNG" run pairs.hls src=bad.hls dst=new.png
expect 1 "'deep.npy': wrong type: it holds u16.*src: u8" run pairs.hls src=deep.npy dst=new.png
expect 1 "'out.npy': wrong rank" run several.hls -algorithm planar src=out.npy dst=new.png
expect 1 'has 3 channels' run pairs.hls src=color.ppm dst=new.png
expect 1 'src.*0\.\.3' run several.hls -algorithm packed src=gray.pgm dst=new.png
expect 1 "cannot write 'total.png'.*2 or 3 dimensions" run pairs.hls src=gray.pgm total=total.png
expect 1 "cannot write 'new.png': the image is empty" run pairs.hls src=gray.pgm dst=new.png -region dst=0..0,0..2

# Outputs that cannot be written: none of the others appears either.
expect 1 "cannot write 'absent/total.npy': No such file" run pairs.hls src=gray.pgm dst=new.png total=absent/total.npy
expect 1 "cannot write .*'gray.pgm/out': Not a directory" pairs.hls -o gray.pgm/out
mkdir -p blocked/pairs.h
expect 1 "cannot write 'blocked/pairs.h': Is a directory" pairs.hls -o blocked
(
    ulimit -f 8
    expect 1 "cannot write 'new.npy': File too large" run pairs.hls "src=$images/camera.png" dst=new.npy
    finish
) || fail 'a write that stops half way'

# What compiling writes.
expect 0 '^$' check pairs.hls -target cuda
expect 0 '^$' pairs.hls -o first
expect 0 '^$' pairs.hls -o second
[[ $(echo first/* first/.h* pairs.*) == 'first/pairs.h first/pairs.o first/.h* pairs.hls' ]] || fail "stray files"
cmp first/pairs.o second/pairs.o || fail 'two compilations differ'
expect 0 '' pairs.hls -target cuda -gpu sm_90,sm_80 -D step=2 -o 'all kinds' -emit obj,header,shared,asm,llvm \
    -emit ptx,loops,schedule,deps
for check in o:ELF h:pairs_with so:libhlsrt.so s:pairs_bounds: ll:'^define.*@pairs' ptx:'^.target sm_80' loops:dst \
    schedule.hls:'^schedule pairs for cuda' d:'^all\\ kinds/pairs.o .*: pairs.hls parts/step.hls$'; do
    grep -aq "${check#*:}" "all kinds/pairs.${check%%:*}" || fail "-emit wrote no /${check#*:}/ in pairs.${check%%:*}"
done

# verify and bench.
expect 0 'planar: [1-9][0-9] calls agree bit for bit.*ramp: [1-9]' verify several.hls
expect 0 'pairs: [1-9][0-9]* calls agree.* [1-9][0-9]* refused' verify pairs.hls src=gray.pgm gain=3
echo 'algorithm copy(src: u8[x, y]) -> (dst: u8[x, y]) { func dst(x, y) = src(x, y); }' >copy.hls
expect 0 'agree' verify copy.hls -region dst=1000000..1000010,1000000..1000010 -calls 2
expect 1 'no call could be compared.*gain' verify pairs.hls gain=0
expect 0 '"median_ms": [0-9].*"layout_copies": 0' bench pairs.hls -region dst=0..64,0..8 -json
expect 0 'ms a call.*src\[0\.\.3, 0\.\.2\]' bench pairs.hls src=gray.pgm
cat >laid.hls <<'HLS'
algorithm laid(src: u8[x, y, c: 3]) -> (dst: u8[x, y, c: 3]) { func dst(x, y, c) = 255 - src(x, y, c); }
schedule laid for cpu as pixels { src.stride(c, 1).stride(x, 4).aligned(64); dst.reorder_storage(c, x, y); }
schedule laid for cpu as narrow { dst.stride(y, 16); }
HLS
expect 0 '"layout_copies": 0' bench laid.hls -schedule pixels -region dst=0..37,0..5,0..3 -json
expect 0 '"layout_copies": 0' bench laid.hls -schedule pixels src=color.ppm -json
expect 0 '"layout_copies": 0' bench laid.hls -schedule narrow -region dst=0..37,0..5,0..3 -json
expect 2 'simulator gives no timings' bench pairs.hls -target cuda -simulate
HLS_CUDA_DRIVER=$(dirname "$hlsc")/../lib/libhlssim.so expect 1 'no timings' bench pairs.hls -target cuda
HLS_CUDA_DRIVER=$scratch/absent.so expect 1 'driver' run pairs.hls -target cuda src=gray.pgm dst=new.npy
finish
