#!/usr/bin/env bash
# The manual's application, with FetchContent in place of find_package. Further arguments go to CMake.
source "$(dirname "$0")/prelude.sh"

new_application app
example FetchContent >fetch.cmake
{ example CMake && example CMake 2; } | sed -e '/^find_package/{r fetch.cmake' -e 'd}' >app/CMakeLists.txt
sed -i '1i import "extra.hls";' app/unsharp.hls
echo 'const extra = 1;' >app/extra.hls

quietly cmake -G Ninja -S app -B app/build -D HLSC_URL="file://$source_dir" \
    -D HLSC_TAG="$(git -C "$source_dir" rev-parse HEAD)" "${@:3}"
quietly cmake --build app/build
quietly ctest --test-dir app/build --no-tests=error
grep -q 'out of 1$' log || fail "hlsc's tests were added to the application's"
[ "$(tail -c 6 app/build/out.ppm)" = CCCCCC ] || fail "the manual's test wrote a wrong image"

quietly cmake --install app/build --prefix installed
[ ! -e installed ] || fail "hlsc's files were installed with the application's"

echo 'const extra = ;' >app/extra.hls
if cmake --build app/build >log 2>&1; then fail "a changed import was ignored"; fi
grep -q 'extra.hls:1:15: error' log || fail "the diagnostic is hidden: $(cat log)"
