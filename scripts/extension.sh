# shellcheck shell=bash
# Checks, packages and tests the VS Code extension. Source it from the repository's root, after scripts/setup.sh.

install_node_modules() {
    if ! command -v npm >/dev/null; then
        echo "The VS Code extension needs Node.js 20 or later, and npm. Install them, and run this again." >&2
        return 1
    fi
    # npm writes this file last, so an install that was cut short is done again.
    [[ vscode-extension/node_modules/.package-lock.json -nt vscode-extension/package-lock.json ]] && return
    echo "Installing with npm into vscode-extension/node_modules"
    (cd vscode-extension && npm ci --loglevel=error)
}

# What fails to install here makes its tests skip, or fail under GPU_DAP_NO_SKIPS.
install_editor_test_tools() {
    local packages=(gcc libc6-dev gdb xz-utils fonts-dejavu-core) folder=$PWD/.deps/code-server
    [[ -n ${GPU_DAP_CHROMIUM:-} ]] || packages+=(chromium)
    install_packages "${packages[@]}" || true
    [[ -e $folder/bin/code-server ]] || install_from_conda "$folder" code-server=4.114 || true
    command -v cuda-gdb >/dev/null || [[ -x ${CUDA_HOME:-}/bin/cuda-gdb ]] || install_debuggers || true
}

lint_extension() {
    install_node_modules && (cd vscode-extension && npm run --silent lint)
}

# package_extension ADAPTER OUTPUT_VSIX
package_extension() {
    install_node_modules && node vscode-extension/packaging/package.mjs "$@"
}

# test_extension ADAPTER [test|bench|screenshot] [VITEST_ARGUMENT...]
test_extension() {
    local vsix=$PWD/vscode-extension/under-test.vsix
    package_extension "${1:?Name the adapter to test the extension with.}" "$vsix" || return
    install_editor_test_tools
    (cd vscode-extension && GPU_DAP_ADAPTER=$1 GPU_DAP_VSIX=$vsix npm run --silent "${2:-test}" -- "${@:3}")
}
