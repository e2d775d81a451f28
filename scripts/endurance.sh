# shellcheck shell=bash
# The checks that take too long for CI. Source it from ./dev.

# fuzz [SECONDS [TARGET...]]
fuzz() {
    local seconds=${1:-600} targets=("${@:2}") target corpus
    ((${#targets[@]})) || targets=(mi_parser framing log_readers gpu_grammar solver expression)
    install_packages clang-19 libclang-rt-19-dev
    build fuzz "${targets[@]/#/fuzz_}"
    for target in "${targets[@]}"; do
        corpus=build-fuzz/corpus/$target
        mkdir -p "$corpus"
        case $target in
            mi_parser) cut -d' ' -f3- fixtures/transcripts/tour.mi | split --line-bytes=2000 - "$corpus/tour-" ;;
            log_readers) cp fixtures/transcripts/*.mi fixtures/logs/* fixtures/recordings/unbound-plain.rec "$corpus" ;;
        esac
        # A finding lands among the seeds, where the tests run it.
        "build-fuzz/fuzz_$target" -max_total_time="$seconds" -max_len=16384 -timeout=10 -verbosity=0 -print_funcs=0 \
            -print_final_stats=1 \
            -artifact_prefix="fixtures/fuzz/$target/" "$corpus" "fixtures/fuzz/$target"
    done
}

soak() {
    install_debuggers
    build default reliability-tests
    build sanitize reliability-tests
    GPU_DAP_SOAK=1 build/reliability-tests --durations yes '~monkey:*'
    GPU_DAP_SOAK=1 build-sanitize/reliability-tests --durations yes 'monkey:*'
}

# with_debugger FOLDER TESTS PACKAGE...
with_debugger() {
    local folder=$PWD/.deps/$1 tests=$2
    [[ -d $folder/bin ]] || install_from_conda "$folder" "${@:3}"
    "$folder/bin/${3%=*}" --version | head -2
    PATH=$folder/bin:$PATH build/end-to-end-tests --filenames-as-tags "$tests"
}

test_debuggers() {
    local version on_dumps='[#core_dump_test]~[.],[#diagnosis_test],[#whole_gpu_test]'
    install_debuggers
    install_ssh
    build default end-to-end-tests
    for version in 12.4 12.9 13.2; do
        with_debugger "cuda-gdb-$version" "$on_dumps" cuda-{gdb,cuobjdump,nvdisasm}="$version"
    done
    with_debugger cuda-gdb-12.1 '[old-debugger]' cuda-{gdb,cuobjdump,nvdisasm}=12.1
    with_debugger gdb-newest '~[.]' gdb
}
