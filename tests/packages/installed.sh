#!/usr/bin/env bash
# The manual's examples, against an installed tree that has been moved.
source "$(dirname "$0")/prelude.sh"

HOME=$scratch quietly bash -ec "$(example Installing)"
prefix=$scratch/moved
mv .local "$prefix"
export CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig CMAKE_GENERATOR=Ninja

if grep -rIlF -e "$source_dir/" -e "$build_dir/" -e "$scratch" "$prefix/lib"; then fail "those record a path"; fi
if [ -L "$build_dir/lib/ptxas" ] && grep -qF "$(readlink "$build_dir/lib/ptxas")" "$prefix/bin/hlsc"; then
    fail "hlsc records the ptxas of its build"
fi
if ldd "$prefix/bin/hlsc" | grep -E 'LLVM|libz3'; then fail "hlsc needs that library"; fi

# Through a link, hlsc uses the libraries of its own tree.
ln -s "$prefix/bin/hlsc" linked
quietly ./linked verify "$source_dir/examples/blur.hls" -target cuda -simulate -calls 2
./linked "$source_dir/examples/blur.hls" -emit shared
[[ $(ldd blur.so) == *"$prefix/lib/libhlsrt.so.0 "* ]] || fail "-emit shared linked another runtime"
mv "$prefix/lib/libhlssim.so" .
refuses "$prefix/lib/libhlssim.so" ./linked verify "$source_dir/examples/blur.hls" -target cuda -simulate
mv libhlssim.so "$prefix/lib"

new_application with-cmake
{ example CMake && example CMake 2; } >with-cmake/CMakeLists.txt
quietly cmake -S with-cmake -B with-cmake/build
quietly cmake --build with-cmake/build
quietly ctest --test-dir with-cmake/build --no-tests=error
[ "$(tail -c 6 with-cmake/build/out.ppm)" = CCCCCC ] || fail "the manual's test wrote a wrong image"
HLS_CUDA_DRIVER=$scratch/absent.so refuses driver with-cmake/build/sharpen <with-cmake/in.ppm
if ldd with-cmake/build/sharpen | grep -E 'hlsrt|libstdc\+\+'; then fail "the static runtime needs that library"; fi

HLS_CUDA_DRIVER=$(pkg-config --variable=simulator hlsc)
export HLS_CUDA_DRIVER
new_application with-make
example 'Make and pkg-config' >with-make/Makefile
sed -i '1i import "extra.hls";' with-make/unsharp.hls
echo 'const extra = 1;' >with-make/extra.hls
quietly make -C with-make sharpen sharpen-static
sharpens with-make/sharpen
sharpens with-make/sharpen-static
quietly make -C with-make --question sharpen
quietly make -C with-make --what-if extra.hls sharpen
grep -q 'hlsc unsharp.hls' log || fail "Make ignores a changed import"

new_application to-ship
example 'What to ship' >to-ship/CMakeLists.txt
if [ "$(uname -m)" = aarch64 ]; then sed -i s/x86-64-v3/aarch64/ to-ship/CMakeLists.txt; fi
quietly cmake -S to-ship -B to-ship/build
quietly cmake --build to-ship/build
quietly cmake --install to-ship/build --prefix shipped
sharpens shipped/bin/sharpen
[[ $(ldd shipped/bin/sharpen) == *"$scratch/shipped/"*"/libhlsrt.so.0 "* ]] || fail "the shipped runtime is not used"
