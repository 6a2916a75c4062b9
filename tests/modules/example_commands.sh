#!/usr/bin/env bash
# The `hlsc run` command in an example's comment works from the top of the repository, and writes its picture.
source "$(dirname "$0")/../apps/prelude.sh"
ln -s "$source_dir/examples" examples

grep -hoP '^//+ +hlsc \Krun .*' examples/*.hls >commands || fail "no example shows a command"
while read -ra words; do
    "$hlsc" "${words[@]}" || fail "hlsc ${words[*]}"
    [ -s "${words[-1]#*=}" ] || fail "no picture from: hlsc ${words[*]}"
done <commands
