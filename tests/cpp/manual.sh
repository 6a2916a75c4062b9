#!/usr/bin/env bash
# Builds and runs the examples of docs/cpp.md for both targets, with the page's own command.
source "$(dirname "$0")/../apps/prelude.sh"
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$source_dir/docs/cpp.md"; }
ln -s "$build_dir" build
blocks hls >brighten.hls
blocks cpp >app.cpp
strict=(-std=c++17 -Wall -Wextra -Werror -pedantic -fno-exceptions -I build/include)
export HLS_CUDA_DRIVER=$simulator LD_LIBRARY_PATH=build/lib

"$hlsc" brighten.hls -target cpu
sh -c "$(blocks sh)"
./a.out || fail cpu

"$hlsc" brighten.hls -target cuda
c++ "${strict[@]}" app.cpp brighten.o -L build/lib -lhlsrt
./a.out || fail cuda

cat >const_output.cpp <<'END'
#include <hls/buffer.hpp>
#include "brighten.h"
int call(hls::Buffer<const uint8_t, 3>& image) { return brighten(image, 1, image); }
END
refuses 'an output cannot have const elements' c++ "${strict[@]}" -fsyntax-only const_output.cpp
