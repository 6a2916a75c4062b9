#!/usr/bin/env bash
# The tarball and then the .deb, in a minimal Debian 12. It needs root, and a mount namespace of its own.
source "$(dirname "$0")/prelude.sh"

rm -rf build/packages
quietly bash -ec "$(example Packages)"

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
trap 'umount -q "$scratch/root/proc" || true; rm -rf --one-file-system "$scratch"' EXIT
quietly debootstrap --variant=minbase bookworm root "$mirror"
mount -t proc proc root/proc
inside() { chroot root env -i -C /app PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }
[ -z "$(find root/usr -name 'libLLVM*' -o -name 'libfmt*' -o -name 'libpng*')" ] || fail "the system is not bare"

new_application root/app
cp "$source_dir/examples/images/coffee.png" root/app

# works PREFIX: its hlsc writes the same objects as this machine's, runs them, and comes with the licences.
works() {
    for target in cpu cuda; do
        inside "$1/bin/hlsc" unsharp.hls -target $target
        (cd root/app && "$hlsc" unsharp.hls -target $target -o "$scratch")
        cmp unsharp.o root/app/unsharp.o || fail "$1 wrote another object for $target"
        rm root/app/unsharp.{o,h}
    done
    quietly inside "$1/bin/hlsc" run unsharp.hls src=coffee.png dst=sharp.jpg
    quietly inside "$1/bin/hlsc" verify unsharp.hls -target cuda -simulate -calls 4
    quietly inside "$1/bin/hlsc" explain unsharp.hls -target cuda
    grep -q 'ptxas is not on PATH' log || fail "$1 found a ptxas"
    for notice in copyright notices/{llvm-22,Apache-2.0,libfmt}; do
        [ -s "root/$1/share/doc/hlsc/$notice" ] || fail "$1 lacks $notice"
    done
}

mkdir "root/opt/any where"
tar -xf build/packages/*.tar.gz -C "root/opt/any where" --strip-components=1
works "/opt/any where"
rm -r "root/opt/any where"

cp build/packages/*.deb root/hlsc.deb
if dpkg-deb --contents root/hlsc.deb | grep usr/lib/hlsc/; then fail "the .deb carries Debian's libraries"; fi
quietly inside apt-get update
quietly inside apt-get install -y --no-install-recommends /hlsc.deb
works /usr

# What it recommends is enough to link, with no path to give.
quietly inside apt-get install -y --no-install-recommends gcc libc6-dev
inside hlsc unsharp.hls
inside cc sharpen.c unsharp.o -lhlsrt -o sharpen
sharpens inside ./sharpen

quietly inside dpkg --purge hlsc
[ -z "$(find root/usr -name 'hls*' -o -name 'libhls*')" ] || fail "files are left after removing the .deb"
