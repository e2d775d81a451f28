#include <fmt/format.h>

#include <array>
#include <utility>

#include "backend/cuda/parts.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"

namespace gpudap::backend {
namespace {

/// Users get these ready built, and cannot add a flag.
std::string_view library_of(std::string_view kernel) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 14> openings{{{"at::", "PyTorch"},
                                                                                      {"at_cuda_detail::", "PyTorch"},
                                                                                      {"c10::", "PyTorch"},
                                                                                      {"pytorch_flash::", "PyTorch"},
                                                                                      {"fmha_cutlass", "PyTorch"},
                                                                                      {"nccl", "NCCL"},
                                                                                      {"cudnn", "cuDNN"},
                                                                                      {"cublas", "cuBLAS"},
                                                                                      {"nvjet_", "cuBLAS"},
                                                                                      {"ampere_", "cuBLAS"},
                                                                                      {"sm80_xmma_", "cuBLAS or cuDNN"},
                                                                                      {"sm90_xmma_", "cuBLAS or cuDNN"},
                                                                                      {"cusparse", "cuSPARSE"},
                                                                                      {"cupy_", "CuPy"}}};
    for (const auto& [opening, library] : openings) {
        if (kernel.starts_with(opening)) return library;
    }
    return {};
}

class CudaToolchain final : public Toolchain {
public:
    bool is_toolkit_source(std::string_view file) const override {
        return file.ends_with(".stub.c") || is_cuda_header(file);
    }

    std::string_view debug_flag() const override { return "-G"; }

    std::string explain_missing_detail(std::string_view program, DebugDetail detail) const override {
        if (detail == DebugDetail::lines)
            return fmt::format("{} was built with -lineinfo and not -G, so many lines have no code of their own. {}",
                               program, cuda_debug_flags);
        return fmt::format("No GPU code in {} was built from this file with -G. {}", program, cuda_debug_flags);
    }

    std::string how_to_get_lines(std::string_view kernel) const override {
        const std::string_view library = library_of(kernel);
        if (library.empty()) return "build with -lineinfo for that, or with -G for variables too.";
        return fmt::format(
            "this kernel comes with {}. CUDA_LAUNCH_BLOCKING=1 makes the host wait at the call that launches it.",
            library);
    }

    bool is_assert_handler(std::string_view symbol) const override {
        return is_one_of(symbol, {"__assertfail", "__assert_fail"});
    }

    Barrier barrier_in(std::string_view function) const override {
        if (function.starts_with("cooperative_groups::") &&
            mentions_any(function, {"sync_grids", "grid::sync", "grid_group::sync"}))
            return Barrier::grid;
        const bool waits = function.starts_with("cuda::barrier::") && function.find("wait") != std::string_view::npos;
        return waits ? Barrier::in_memory : Barrier::none;
    }

    bool reads_atomically(std::string_view function) const override {
        return function.starts_with("cuda::") &&
               mentions_any(function, {"::load", "::exchange", "::test", "::try_wait"});
    }

    std::string_view how_to_name_culprit() const override { return "compute-sanitizer would name it."; }

    std::string_view how_to_keep_lines(std::string_view source, bool lacks_assembly) const override {
        if (source.ends_with(".py")) return {};
        return lacks_assembly ? "A -G build has every line. One that holds its PTX has nearly all: -arch=sm_90 keeps "
                                "that, and -arch=native does not."
                              : "A -G build has every line.";
    }

    std::string_view how_to_avoid(const Fault& fault) const override {
        return fault.kind == Fault::Kind::stack_overflow ? "Look for endless recursion, or raise cudaLimitStackSize."
                                                         : "";
    }

private:
    bool stub_has_wrapper() const override { return true; }
};

}  // namespace

std::unique_ptr<Toolchain> make_cuda_toolchain() {
    return std::make_unique<CudaToolchain>();
}

}  // namespace gpudap::backend
