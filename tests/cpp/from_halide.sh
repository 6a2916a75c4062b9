#!/usr/bin/env bash
# from_halide.sh SOURCE BUILD HALIDE: runs the example of docs/from-halide.md, with the page's own commands.
source "$(dirname "$0")/../apps/prelude.sh"
page=$source_dir/docs/from-halide.md
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$page"; }
ln -s "$build_dir" build
blocks 'cpp generator' >generator.cpp
blocks hls >smooth.hls
blocks 'cpp app' >app.cpp
blocks sh >commands
HALIDE=$3 sh -e commands || fail "the page's commands"
[ -x a.out ] || fail "the page built nothing"

for name in $(grep -oE '\bhalide_[a-z_]*[a-z]\b' "$page" | sort -u); do
    grep -qw "$name" "$3"/include/HalideRuntime{,Cuda}.h || fail "Halide has no $name"
done
