# shellcheck shell=bash
# Installs what ./dev needs on Debian and Ubuntu, and says so first. Elsewhere it installs nothing.

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

as_root() {
    if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    if [[ $EUID != 0 ]] && ! command -v sudo >/dev/null; then
        echo "That takes root, and there is no sudo. Have those packages installed, and run this again." >&2
        return 1
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

download_package() {
    apt-get download -qq "$1" 2>/dev/null || { as_root apt-get update -qq && apt-get download -qq "$1"; }
}

# install_from_conda FOLDER PACKAGE...
install_from_conda() {
    local folder=$1 installer
    shift
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "There is no micromamba or conda to fetch $1 with."
        return 1
    fi
    echo "Installing $1 from conda-forge into $folder"
    "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null
}

# Sets clang_tidy. From version 22 on it skips the system's headers, which makes it three times as fast.
install_clang_tidy() {
    local folder=$PWD/.deps/clang-tidy
    clang_tidy=$folder/bin/clang-tidy
    [[ -x $clang_tidy ]] || install_from_conda "$folder" clang-tools=22.1 clang=22.1 && return
    install_packages clang-tidy-19
    clang_tidy=clang-tidy-19
}

install_ruff() {
    local folder=$PWD/.deps/ruff
    command -v ruff >/dev/null || [[ -x $folder/bin/ruff ]] || install_from_conda "$folder" ruff=0.16
    PATH=$PATH:$folder/bin
}

install_mypy() {
    local folder=$PWD/.deps/mypy
    [[ -x $folder/bin/mypy ]] || install_from_conda "$folder" mypy=1
}

install_build_tools() {
    local packages=(g++ cmake ninja-build nlohmann-json3-dev libfmt-dev libcli11-dev libpugixml-dev libvalijson-dev
        libdw-dev zlib1g-dev libzstd-dev liblz4-dev)
    # Any Boost will do, and installing a second one would remove the first.
    [[ -e /usr/include/boost/asio.hpp ]] || packages+=(libboost-dev)
    # Catch2 3 has a library, which is in a package of its own.
    if [[ ! -e /usr/include/catch2 ]]; then
        if grep -qE 'VERSION_CODENAME=(bookworm|jammy)' /etc/os-release; then packages+=(catch2); else packages+=(libcatch2-dev); fi
    fi
    install_packages "${packages[@]}"
}

# Installing the server's package would start it for the whole network, so it is only unpacked.
install_ssh() {
    install_packages openssh-client libwrap0
    local folder=$PWD/.deps/sshd
    if [[ ! -x /usr/sbin/sshd && ! -x $folder/usr/sbin/sshd ]] && command -v apt-get >/dev/null; then
        echo "Unpacking openssh-server into $folder"
        mkdir -p "$folder"
        (cd "$folder" && download_package openssh-server && dpkg-deb --extract ./*.deb .) ||
            echo "That failed: the tests of ssh will be skipped."
    fi
    # As root, it will not start without a user to drop to.
    if [[ $EUID == 0 ]] && ! id sshd >/dev/null 2>&1; then
        echo "Adding the system user sshd"
        useradd --system --no-create-home --home-dir /run/sshd --shell /usr/sbin/nologin sshd
    fi
    PATH=$PATH:$folder/usr/sbin
}

# cuda-gdb opens core dumps with no GPU, driver or toolkit, and conda-forge has it by itself.
install_debuggers() {
    install_packages gdb gdbserver python3-numpy xz-utils openmpi-bin libopenmpi-dev hipcc
    local folder=$PWD/.deps/cuda-gdb
    if ! command -v cuda-gdb >/dev/null && [[ ! -x $folder/bin/cuda-gdb ]]; then
        install_from_conda "$folder" cuda-gdb=13.2 cuda-cuobjdump cuda-nvdisasm ||
            echo "There is no cuda-gdb, so the core-dump tests will be skipped."
    fi
    # Last, so that the system's gdb is the one that is tested, not the one that comes with cuda-gdb.
    PATH=$PATH:$folder/bin
}

# nvcc and ptxas build probes with no GPU.
install_cuda_compiler() {
    local folder=$PWD/.deps/nvcc
    if ! command -v nvcc >/dev/null && [[ ! -x $folder/bin/nvcc ]]; then
        install_from_conda "$folder" cuda-nvcc-impl=13.0 || echo "There is no nvcc, so the tests of probes will be skipped."
    fi
    PATH=$PATH:$folder/bin
}

# The maths library of CUDA 12 has other code than that of 13. This compiler is not put on PATH.
install_older_cuda_compiler() {
    local folder=$PWD/.deps/nvcc-12
    [[ -x $folder/bin/nvcc ]] || install_from_conda "$folder" cuda-nvcc-impl=12.8 cuda-version=12.8 || return 0
    export GPU_DAP_NVCC_12=$folder/bin/nvcc
}

# Each version of CPython lays out its frames in its own way. Debian has 3.11, and the last of these has no global lock.
install_pythons() {
    local package folder
    export GPU_DAP_PYTHONS=
    for package in python=3.10 python=3.12 python=3.13 python=3.14 python=3.15 python-freethreading=3.14; do
        folder=$PWD/.deps/${package/=/-}
        [[ -x $folder/bin/python3 ]] || install_from_conda "$folder" "$package" || continue
        GPU_DAP_PYTHONS+=${GPU_DAP_PYTHONS:+:}$folder/bin/python3
    done
}

# Prints the folder of the adapter that the benchmarks compare with, or nothing if there is no npm.
install_cdt() {
    local folder=$PWD/.deps/cdt
    if ! command -v npm >/dev/null; then
        echo "There is no npm, so cdt-gdb-adapter is not compared." >&2
        return
    fi
    if [[ ! -d $folder/node_modules/cdt-gdb-adapter ]]; then
        echo "Installing cdt-gdb-adapter with npm into $folder" >&2
        npm install --prefix "$folder" --loglevel=error cdt-gdb-adapter@1.7.0 >&2 || return 0
    fi
    echo "$folder/node_modules/cdt-gdb-adapter"
}
