#!/usr/bin/env bash
# -profile, -trace and -g, on the examples of docs/profiling.md.
source "$(dirname "$0")/prelude.sh"
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$source_dir/docs/profiling.md"; }
blocks hls >glow.hls
blocks c >app.c
printf 'P5 1 1 255 \0' >dot.pgm
hlsc() { "$hlsc" "$@"; }

# has REGEX TEXT
has() { grep -qE "$1" <<<"$2" || fail "expected /$1/ in: $2"; }

# with FLAG...: what the application prints.
with() {
    hlsc glow.hls "$@"
    cc -std=c99 -Wall -Werror app.c glow.o -I "$build_dir/include" "$build_dir/lib/libhlsrt.a" -lpthread -ldl -lm
    HLS_CUDA_DRIVER=$simulator ./a.out
}

[[ $(with) == '0 stores' ]] || fail 'an object without the flags reports something'
if nm glow.o | grep -E 'profile|trace'; then fail 'an object without the flags calls the instruments'; fi
objcopy -O binary -j .text glow.o plain

said=$(with -trace -profile)
has "^$((3 * 4 * 128)) stores" "$said"
has '^glow: 1 calls .* at most 2048 bytes' "$said"
has '^  lifted .* 1 +2048 +0$' "$said"
has '^  bent .* 0 +0 +256$' "$said"
has '^  dst ' "$(with -profile -target cuda)"

said=$(eval "$(blocks sh | grep bench)")
has '^  bent +[0-9.]+ +[6-9][0-9]\.[0-9]%' "$said"
has '^  lifted +[0-9.]+ +[0-9.]+% +1\.0 ' "$said"
diff <(blocks text) <(eval "$(blocks sh | grep trace)") || fail 'the trace is not the one on the page'

# Lanes past the end, or on the side of a ?: that is not taken, make no events.
cat >edges.hls <<'HLS'
algorithm edges(src: u8[x, y]) -> (dst: i16[x = -1..2]) {
    func pair(x) = (constant_exterior(src, 7)(x, 0), x > 0);
    func dst(x) = select(pair(x)[1], -1, 1) * i16(pair(x)[0]);
}
schedule edges for cpu { pair.compute_root().vectorize(x, 16); dst.vectorize(x, 4); }
HLS
said=$(hlsc run edges.hls -trace src=dot.pgm dst=out.npy)
[[ $(grep -c 'load src' <<<"$said") == 1 && $(grep -c store <<<"$said") == 9 ]] || fail "wrong events: $said"
has 'store pair\[1\]\(1\) = true' "$said"
has 'store dst\(1\) = -7' "$said"

with -g >/dev/null
for line in 2 3 4; do has "glow.hls +$line " "$(readelf --debug-dump=decodedline a.out)"; done
objcopy -O binary -j .text glow.o with_lines
cmp plain with_lines || fail '-g changes the instructions'
