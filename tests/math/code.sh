#!/usr/bin/env bash
# The instructions that the library's functions become, and the ranges that they keep.
source "$(dirname "$0")/../apps/prelude.sh"

# compile TARGET FROM TO EXPRESSION [QUALIFIER]: of `a` and `b`, into case.code. TARGET is a processor, scalar or cuda.
compile() {
    local options=(-arch "$1" -emit asm) suffix=s loops='dst.vectorize(x);'
    [ "$1" != scalar ] || options=(-arch x86-64-v3 -emit asm) loops=''
    [ "$1" != cuda ] || options=(-target cuda -emit ptx) suffix=ptx
    echo "algorithm f(p: $2[x], q: $2[x]) -> (dst: $3[x]) {
        ${5:-} func dst(x) { let (a, b) = (p(x), q(x)); return $4; }
    }
    schedule f for cpu { $loops }" >case.hls
    "$hlsc" case.hls "${options[@]}"
    grep -v '\.loc' case.$suffix >case.code
}

# becomes FROM TO EXPRESSION X86 AARCH64: the loop has that instruction, and nothing compares the vectors.
becomes() {
    for choice in "x86-64-v4 $4" "aarch64 $5"; do
        compile "${choice% *}" "$1" "$2" "$3"
        grep -qP "^\t${choice#* }\t.*(zmm|v[0-9]+\.)" case.code || fail "$3 of $1 has no ${choice#* }"
        ! grep -P '^\t(vp(min|max)[us][bw]|[us](min|max))\t' case.code || fail "$3 of $1 keeps a clamp"
    done
}

becomes u8 u8 'saturating_add(a, b)' vpaddusb uqadd
becomes u16 u16 'saturating_add(3, b)' vpaddusw uqadd
becomes i16 i16 'saturating_add(a, b)' vpaddsw sqadd
becomes u16 u16 'saturating_sub(a, b)' vpsubusw uqsub
becomes u8 u8 'saturating_sub(a, 3)' vpsubusb uqsub
becomes i8 i8 'saturating_sub(a, b)' vpsubsb sqsub
becomes u8 u8 'rounding_halving_add(a, b)' vpavgb urhadd
becomes i16 i16 'halving_add(a, b)' vpsraw shadd
becomes u16 u16 'rounding_shift_right(a, 3)' vpavgw 'ur?hadd'
becomes u8 u16 'widening_mul(a, b)' vpmullw umull
becomes i16 i16 'i16(widening_mul(a, b) >> 16)' vpmulhw smull
becomes u16 u16 'u16(widening_mul(a, b) >> 16)' vpmulhuw umull
becomes u8 u8 'popcount(a)' vpshufb cnt
becomes u32 u32 'clz(a)' vplzcntd clz

compile scalar u32 u32 'popcount(a) + clz(b) + ctz(a + b)'
for instruction in popcnt lzcnt tzcnt; do grep -q $instruction case.code || fail "no $instruction"; done
compile cuda u32 u32 'popcount(a) + clz(b)'
for instruction in popc.b32 clz.b32; do grep -q $instruction case.code || fail "no $instruction"; done

everything='exp(a) + exp2(a) + log(a) + log2(a) + pow(a, b) + sin(a) + cos(a) + tan(a) + asin(a) + acos(a) + atan(a)
    + atan2(a, b) + tanh(a) + erf(a) + rsqrt(a) + fast_exp(a) + fast_log(a) + fast_pow(a, b) + random(1, x)'
compile x86-64-v3 f32 f32 "$everything"
! grep -P '^\t(call\w*\t(?!hls_|f\.)|v\w*gather|v(add|mul|div|fn?m\w+)ss)' case.code || fail "f32 math is not all vectors"

# What is the same throughout a loop leaves it, although it has a branch for huge angles.
compile x86-64-v3 f32 f32 'a * cos(f32(p.x.extent))'
grep -B1 -P '^\tvmulps\t.*\(%r.*ymm' case.code | grep -q '^.LBB' || fail "an invariant cosine stays in the loop"

# The rounding that the algorithms count on survives `approx`.
for expression in 'exp(a)' 'sin(a)' 'pow(a, b)'; do
    compile cuda f32 f32 "$expression"
    mv case.code exact.code
    compile cuda f32 f32 "$expression" approx
    cmp exact.code case.code || fail "approx changes $expression"
done

# reads COORDINATE REGION: of a table, where `v` is any f32, and `a` and `b` are any u8.
reads() {
    echo "algorithm f(table: u8[i], p: f32[x], q: u8[x, k: 2]) -> (dst: u8[x]) {
        func dst(x) { let (v, a, b) = (p(x), q(x, 0), q(x, 1)); return table($1); }
    }" >case.hls
    "$hlsc" explain case.hls >case.txt
    grep -qxF "    region  i: $2" case.txt || fail "$1 reads $(grep ' i: ' case.txt), not $2"
}

for function in sin cos tanh erf; do reads "i32(10 * $function(v))" '-10 ..= 10'; done
for function in asin atan; do reads "i32(10 * $function(v))" '-15 ..= 15'; done
reads 'i32(10 * acos(v))' '0 ..= 31'
reads 'i32(10 * atan2(v, 1))' '-31 ..= 31'
reads 'i32(100 * random(7, x))' '0 ..= 99'
reads 'saturating_add(10, a)' '10 ..= 255'
reads 'saturating_add(a / 4, b / 4)' '0 ..= 126'
reads 'saturating_add(i8(a / 4), i8(b))' '-128 ..= 127'
reads 'saturating_sub(a % 16, b)' '0 ..= 15'
reads 'widening_mul(a, b % 4)' '0 ..= 765'
reads 'halving_add(a, 2)' '1 ..= 128'
reads 'rounding_halving_add(a, 2)' '1 ..= 129'
reads 'rounding_shift_right(a, 4)' '0 ..= 16'
for function in popcount clz ctz; do reads "$function(a)" '0 ..= 8'; done
