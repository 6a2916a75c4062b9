#!/usr/bin/env bash
# Installs what is missing and builds hlsc into build/.
#
#   ./build.sh                  only that
#   ./build.sh ARGUMENTS...     then runs hlsc with them
#   ./build.sh test [OPTIONS]   also builds the tests, and runs them with ctest and those options
#
# HLSC_PRESET names a configure preset of CMakePresets.json. Only hlsc and ctest write to stdout.
set -euo pipefail
caller=$PWD
cd "$(dirname "$(readlink -f "$0")")"
source scripts/install.sh

configure() { cmake --preset "${HLSC_PRESET:-default}" --log-level=WARNING >&2; }

need_build_packages

if [ "${1-}" = test ]; then
    need_test_packages
    configure
    if grep -qE '^HLSC_(PTXAS|NVDISASM|CUDA_INCLUDE_DIR):.*-NOTFOUND$' build/CMakeCache.txt; then
        install_cuda_toolkit
        configure
    fi
    cmake --build --preset default >&2
    exec ctest --preset default -j "$(nproc)" "${@:2}"
fi

if [ ! -f build/build.ninja ] || [ -n "${HLSC_PRESET-}" ]; then configure; fi
cmake --build --preset product >&2
hlsc=$PWD/build/bin/hlsc
cd "$caller"
if [ $# -gt 0 ]; then exec "$hlsc" "$@"; fi
