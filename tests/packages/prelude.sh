# Sourced by the tests of packages, whose arguments are the repository and the build folder.
source "$(dirname "${BASH_SOURCE[0]}")/../apps/prelude.sh"

# example HEADING [N]: the first, or Nth, fenced block of that section of the manual.
example() {
    awk -v heading="## $1" -v wanted="${2:-1}" '
        /^## / { here = $0 == heading }
        here && /^```/ { inside = !inside; count += inside; next }
        inside && count == wanted { print; found = 1 }
        END { exit !found }' "$source_dir/docs/embedding.md" || fail "the manual has no such example: $*"
}

# Shows a command's output only if it fails.
quietly() { "$@" >"$scratch/log" 2>&1 || fail "$*"$'\n'"$(cat "$scratch/log")"; }

# new_application FOLDER: the manual's sources, and a flat image.
new_application() {
    mkdir "$1"
    cp "$source_dir/examples/unsharp.hls" "$source_dir/examples/app/sharpen.c" "$1"
    printf 'P6\n2 1\n255\nAAAAAA' >"$1/in.ppm"
}

# sharpens COMMAND...: it turns a flat image of 'A' into one of 'C'. tests/apps/application.sh says why.
sharpens() { [ "$(printf 'P6\n2 1\n255\nAAAAAA' | "$@" | tail -c 6)" = CCCCCC ] || fail "a wrong image from: $*"; }

# The manual's blocks that start in the repository find the build folder here.
ln -s "$build_dir" build
