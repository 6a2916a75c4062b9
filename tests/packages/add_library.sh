#!/usr/bin/env bash
# hlsc_add_library's keywords, its errors and when it compiles again, in folders with spaces in their names.
source "$(dirname "$0")/prelude.sh"

export CMAKE_PREFIX_PATH="$scratch/the prefix"
quietly cmake --install build --prefix "$CMAKE_PREFIX_PATH"

# new_project FOLDER LANGUAGE: the rest of its CMakeLists.txt comes from stdin. Old policies must not matter.
new_project() {
    mkdir -p "$1/more imports"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' "project(app $2)" 'find_package(hlsc 0.1 REQUIRED)' \
        "$(cat)" >"$1/CMakeLists.txt"
    cat >"$1/fill.hls" <<'END'
import "near.hls";
const ones = 0;
const thousands = 0;
extern fn cbrtf(v: f32) -> f32;
algorithm fill(cube: f32) -> (dst: i32[x = 0..1]) {
    func dst(x) = 1000 * thousands + 100 * hundreds + 10 * tens + ones + i32(cbrtf(cube));
}
algorithm other() -> (dst: i32[x = 0..1]) { func dst(x) = 0; }
schedule other as blocks { dst.gpu_tile(x, xi, 96); }
END
    echo 'import "far.hls"; const tens = 2;' >"$1/near.hls"
    echo 'const hundreds = 3;' >"$1/more imports/far.hls"
    cat >"$1/main.c" <<'END'
#include "fill.h"
#include <stdio.h>
int main(void) {
    int32_t value = 0;
    hls_type_t type = {hls_type_int, 32, 1};
    hls_dimension_t dim = {0, 1, 1, 0};
    hls_buffer_t dst = hls_buffer_wrap(&value, type, 1, &dim);
    return fill(0, &dst) || printf("%d", value) < 0;
}
END
    cp "$1/main.c" "$1/main.cpp"
}

# prints NUMBER: after another build.
prints() {
    quietly cmake --build "$out"
    [ "$("$out/app")" = "$1" ] || fail "$generator: expected $1, got $("$out/app")"
}
compiled() { grep -q 'Compiling fill.hls' "$scratch/log"; }

for case in 'Ninja:C:c' 'Unix Makefiles:CXX:cpp'; do
    IFS=: read -r generator language extension <<<"$case"
    app="the $generator app" out="the $generator build"
    new_project "$app" "$language" <<END
hlsc_add_library(fill SOURCE fill.hls DEFINES ones=\${ONES} "thousands=2 + 2" IMPORT_DIRECTORIES "more imports"
                 GPU \${UNSET} FLAGS $<$<CONFIG:Debug>:-no-such-flag>)
add_executable(app main.$extension)
target_link_libraries(app PRIVATE fill)
END
    quietly cmake -G "$generator" -S "$app" -B "$out" -D ONES=1 -Werror=dev
    prints 4321
    compiled || fail "$generator: the log does not show hlsc running"
    prints 4321
    if compiled; then fail "$generator compiled with nothing changed"; fi

    echo 'const hundreds = 5;' >"$app/more imports/far.hls"
    prints 4521
    echo 'const tens = 6; const hundreds = 7;' >"$app/near.hls"
    rm "$app/more imports/far.hls"
    prints 4761
    quietly cmake "$out" -D ONES=8
    prints 4768
    touch "$CMAKE_PREFIX_PATH/bin/hlsc"
    prints 4768
    compiled || fail "$generator ignores a new hlsc"

    echo 'const tens = ;' >"$app/near.hls"
    if cmake --build "$out" >log 2>&1; then fail "$generator built a broken import"; fi
    grep -q 'near.hls:1:14: error' log || fail "$generator hides the diagnostic: $(cat log)"
done

# The keywords make the same object as hlsc's options do, and a shared library can hold it.
new_project keywords C <<'END'
hlsc_add_library(fill SOURCE fill.hls IMPORT_DIRECTORIES "more imports" TARGET cuda ALGORITHM other SCHEDULE blocks
                 ARCH aarch64 GPU sm_90 sm_80 FLAGS -D ones=9)
hlsc_add_library(bare SOURCE fill.hls IMPORT_DIRECTORIES "more imports" RUNTIME none)
add_executable(no_runtime EXCLUDE_FROM_ALL main.c)
target_link_libraries(no_runtime PRIVATE bare)
add_library(plugin SHARED main.c)
target_link_libraries(plugin PRIVATE bare hlsc::runtime_static -Wl,--no-undefined)
include(${PROJECT_SOURCE_DIR}/mistake.cmake OPTIONAL)
END
quietly cmake -G Ninja -S keywords -B keywords/build
quietly cmake --build keywords/build
"$hlsc" "$scratch/keywords/fill.hls" -I "$scratch/keywords/more imports" -target cuda -algorithm other -schedule blocks \
    -arch aarch64 -gpu sm_90,sm_80 -D ones=9
cmp fill.o keywords/build/fill.hlsc/fill.o || fail "the keywords and the options differ"
if cmake --build keywords/build --target no_runtime >log 2>&1; then fail "RUNTIME none linked one"; fi
grep -q "undefined reference to .hls_" log || fail "RUNTIME none: $(cat log)"

# mistake PATTERN TEXT
mistake() {
    echo "$2" >keywords/mistake.cmake
    refuses "$1" cmake keywords/build
}
mistake 'needs SOURCE' 'hlsc_add_library(a TARGET cpu)'
mistake 'does not understand: SCHEDUEL x' 'hlsc_add_library(a SOURCE fill.hls SCHEDUEL x)'
mistake 'needs a value after TARGET' 'hlsc_add_library(a SOURCE fill.hls TARGET)'
mistake 'static, shared or none' 'hlsc_add_library(a SOURCE fill.hls RUNTIME dynamic)'
mistake 'HLSC_RUNTIME' 'hlsc_add_library(a SOURCE fill.hls RUNTIME shared)
                        target_link_libraries(no_runtime PRIVATE a fill)'
mistake 'compatible' 'find_package(hlsc 99 REQUIRED)'
