# shellcheck shell=bash
# Runs real editors. Source it from the repository's root, after scripts/setup.sh.

# Debian 12's Qt Creator is too old for DAP, so the editors run in a Debian 13 of their own, of about 2 GB.
install_editors() {
    local system=$1
    [[ ! -x $system/usr/bin/nvim ]] || return 0
    install_packages debootstrap
    echo "Installing Debian 13 with its editors into $system"
    [[ -x $system/usr/bin/apt-get ]] || as_root debootstrap --variant=minbase trixie "$system" >/dev/null
    as_root chroot "$system" apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive chroot "$system" apt-get install -qq --no-install-recommends \
        qtcreator qt6-qpa-plugins libqt6sql6-sqlite fonts-dejavu-core g++ gdb xvfb openbox xdotool imagemagick \
        tesseract-ocr hx emacs-nox elpa-dape neovim tmux procps >/dev/null
}

# Debian has no nvim-dap, so GPU_DAP_NVIM_DAP names a checkout of it.
# test_editors STATIC_ADAPTER [EDITOR...]
test_editors() {
    local system=$PWD/.deps/trixie
    install_editors "$system"
    mkdir -p build/editors
    # shellcheck disable=SC2016 # The inner shell expands them.
    as_root unshare --mount --pid --fork --kill-child bash -ec '
        mkdir -p "$0/src" "$0/opt/nvim-dap"
        mount --bind . "$0/src"
        [[ -z $1 ]] || mount --bind --read-only "$1" "$0/opt/nvim-dap"
        mount --rbind /dev "$0/dev"
        mount -t proc proc "$0/proc"
        chroot "$0" /src/tests/editors/run "/src/$2" /src/build/editors "${@:3}"' "$system" "${GPU_DAP_NVIM_DAP:-}" "$@"
}
