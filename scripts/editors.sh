# shellcheck shell=bash
# Runs real editors. Source it from the repository's root, after scripts/setup.sh.

# Debian 12's Qt Creator is too old for DAP, so the editors run in a Debian 13 of their own, of about 2 GB.
# test_editors STATIC_ADAPTER [EDITOR...]
test_editors() {
    local system=$PWD/.deps/trixie
    install_packages debootstrap
    if [[ ! -x $system/usr/bin/tesseract ]]; then
        echo "Installing Debian 13 with its editors into $system"
        [[ -x $system/usr/bin/apt-get ]] || as_root debootstrap --variant=minbase trixie "$system" >/dev/null
        as_root env DEBIAN_FRONTEND=noninteractive chroot "$system" apt-get install -qq --no-install-recommends \
            qtcreator qt6-qpa-plugins libqt6sql6-sqlite fonts-dejavu-core g++ gdb xvfb openbox xdotool imagemagick \
            tesseract-ocr hx emacs-nox elpa-dape tmux procps >/dev/null
    fi
    mkdir -p build/editors
    # shellcheck disable=SC2016 # The inner shell expands them.
    as_root unshare --mount --pid --fork --kill-child bash -ec '
        mkdir -p "$0/src"
        mount --bind . "$0/src"
        mount --rbind /dev "$0/dev"
        mount -t proc proc "$0/proc"
        chroot "$0" /src/tests/editors/run "/src/$1" /src/build/editors "${@:2}"' "$system" "$@"
}
