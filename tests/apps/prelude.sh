# Sourced by the script tests. Their arguments are the repository and the build folder; they run in an empty folder.
set -euo pipefail
source_dir=$(realpath "$1") build_dir=$(realpath "$2")
hlsc=$build_dir/bin/hlsc simulator=$build_dir/lib/libhlssim.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# refuses PATTERN COMMAND...: the command exits with status 1, and its stderr matches. Its stdout is left in refused.out.
refuses() {
    local status=0
    "${@:2}" >refused.out 2>refused.err || status=$?
    [ $status = 1 ] || fail "exit status $status from: ${*:2}"
    grep -qiE "$1" refused.err || fail "expected /$1/, got: $(cat refused.err)"
}
