# shellcheck shell=bash
# Shared by the scripts that run on a GPU.

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/cuda/bin

# Fails, and prints the reason, if kernels cannot be debugged here.
why_no_gpu() {
    if ! nvidia-smi --list-gpus 2>/dev/null | grep -q GPU; then
        echo "this machine has no NVIDIA GPU"
    elif ! command -v nvcc >/dev/null; then
        echo "nvcc is not on PATH or under CUDA_HOME"
    elif ! command -v cuda-gdb >/dev/null; then
        echo "cuda-gdb is not on PATH or under CUDA_HOME"
    else
        return 0
    fi
    return 1
}

# build_samples FOLDER SOURCE...
build_samples() {
    local folder=$1 source name target job jobs=()
    shift
    cp "$@" "$folder"
    for source in "$@"; do
        name=$(basename "$source" .cu)
        target=-arch=native
        # Only Hopper has this sample's instructions.
        [[ $name != tiles ]] || target=-gencode=arch=compute_90a,code=sm_90a
        (cd "$folder" && nvcc -w -g -G "$target" "$name.cu" -o "$name") &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
}
