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

# Python drives the language server, and the others run AArch64 code.
need_test_packages() { need_packages python3 qemu-user g++-aarch64-linux-gnu; }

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

# need_conda NAME PACKAGE...: conda-forge's packages, for programs that Debian 12 lacks or has too old. They go in
# build/conda/NAME, and on the PATH.
need_conda() {
    local folder=$PWD/build/conda/$1
    if [ "$(cat "$folder/requested.txt" 2>/dev/null)" != "${*:2}" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "Install micromamba, which fetches these from conda-forge: ${*:2}"
            return 1
        fi
        echo "Installing with micromamba, into build/conda/$1: ${*:2}"
        micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "${@:2}"
        echo "${*:2}" >"$folder/requested.txt"
    fi
    PATH=$folder/bin:$PATH
} >&2

# Node 20.19 or later, on the PATH, and the packages of package-lock.json, in node_modules.
need_node() {
    local version record=node_modules/installed-lock.json
    version=$(node --version 2>/dev/null || true)
    if ! command -v npm >/dev/null || ! printf '%s\n' v20.19 "$version" | sort -CV; then need_conda node nodejs=22; fi
    if cmp -s package-lock.json $record; then return; fi

    echo "Installing with npm, into node_modules: the packages of package-lock.json"
    npm ci --loglevel=error --no-audit --no-fund
    cp package-lock.json $record
} >&2

# Puts NVIDIA's own PyPI packages where cmake/CudaToolkit.cmake looks. PyPI's oldest nvdisasm is 13.2.
install_cuda_toolkit() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/hlsc/cuda-13.0
    local packages=(nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-nvdisasm==13.2.51)
    need_python pip
    echo "Installing with pip, into $folder: ${packages[*]}"
    build/venv/bin/pip install --quiet --no-deps --upgrade --target "$folder" "${packages[@]}"
} >&2
