# Functions that install what is missing, and say so on stderr. Source this file from the top of the repository.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Debian 12 has LLVM 22 in its security suite, which a minimal installation does not list. It lies beside the
# main archive.
enable_llvm_suite() {
    local mirror list=/etc/apt/sources.list.d/bookworm-security.list
    if [ -n "$(apt-cache policy llvm-22-dev)" ] || ! grep -qx VERSION_CODENAME=bookworm /etc/os-release; then return; fi
    echo "Adding Debian's bookworm-security suite, which holds LLVM 22, as $list"
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
    echo "deb ${mirror%/}-security bookworm-security main" | as_root tee "$list" >/dev/null
    as_root apt-get update -qq
}

# need_packages NAME...: Debian packages. On a system without apt, installing their equivalents is left to the user.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local installed name missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for name; do grep -qxF "installed $name" <<<"$installed" || missing+=("$name"); done
    [ ${#missing[@]} -gt 0 ] || return 0

    echo "Installing with apt: ${missing[*]}"
    as_root apt-get update -qq || true # an unrelated source may be down; the installation says if that matters
    enable_llvm_suite
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
} >&2

need_build_packages() {
    need_packages g++ cmake ninja-build ccache re2c bison llvm-22-dev libzstd-dev zlib1g-dev libfmt-dev \
        nlohmann-json3-dev doctest-dev libpng-dev libjpeg62-turbo-dev
}

# For the preset `sanitize`. llvm-22 has the symbolizer, which puts names in a report.
need_sanitizer_packages() {
    need_build_packages
    need_packages clang-22 libclang-rt-22-dev llvm-22
}

# For running AArch64 code.
need_test_packages() { need_packages qemu-user g++-aarch64-linux-gnu; }

# need_python REQUIREMENT...: PyPI packages, in the virtual environment build/venv.
need_python() {
    local record=build/venv/requested.txt name missing=()
    for name; do grep -qsxF "$name" $record || missing+=("$name"); done
    [ ${#missing[@]} -gt 0 ] || return 0

    need_packages python3-venv ca-certificates
    echo "Installing with pip, into build/venv: ${missing[*]}"
    [ -x build/venv/bin/pip ] || python3 -m venv build/venv
    build/venv/bin/pip install --quiet --no-compile "${missing[@]}"
    printf '%s\n' "${missing[@]}" >>$record
} >&2

# Puts NVIDIA's own PyPI packages where cmake/CudaToolkit.cmake looks. PyPI's oldest nvdisasm is 13.2.
install_cuda_toolkit() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/hlsc/cuda-13.0
    local packages=(nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-nvdisasm==13.2.51)
    need_python pip
    echo "Installing with pip, into $folder: ${packages[*]}"
    build/venv/bin/pip install --quiet --no-deps --upgrade --target "$folder" "${packages[@]}"
} >&2
