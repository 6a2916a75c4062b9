# shellcheck shell=bash
# Sourced by the test scripts, whose first argument is hlsc. Gives them a scratch folder.
set -euo pipefail
hlsc=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

fail() {
    echo "FAIL: $*"
    failures=$((failures + 1))
}

finish() { exit $((failures > 0)); }

# Sets `flags` from a file's first line, if that is `// flags: ...`.
read_flags() {
    flags=()
    read -ra flags < <(sed -n '1s|^// flags:||p' "$1" | tr -d '\r') || true
}

# Prints a line of options for each way to compile a file for a target: as it is, then with each labelled schedule.
schedules_of() {
    echo "-target $2"
    sed -nE "s/^ *schedule +(\w+)( +for +$2)? +as +(\w+).*/-target $2 -algorithm \1 -schedule \3/p" "$1" | sort -u
}

# The same, and the automatic schedule where it is not already the first.
test_schedules_of() {
    schedules_of "$1" "$2"
    if grep -qE "^ *schedule +\w+( +for +$2)? *\{" "$1"; then echo "-target $2 -schedule auto"; fi
}

# copies_asynchronously FILE OPTION...: whether its kernels differ from sm_80 on.
copies_asynchronously() {
    grep -qE 'stage\(.*, shared\)' "$1" && "$hlsc" "$@" -gpu sm_80 -emit loops -o "$scratch" 2>/dev/null &&
        grep -q '^ *async ' "$scratch/$(basename "$1" .hls).loops"
}
