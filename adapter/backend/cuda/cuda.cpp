#include "backend/cuda/cuda.hpp"

#include "backend/cuda/parts.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

class CudaVendor final : public Vendor {
public:
    const DebuggerFacts& debugger() const override {
        static const DebuggerFacts facts{.names = {"cuda-gdb"},
                                         .marker_command = "cuda-focus-switch",
                                         .server_name = "cuda-gdbserver",
                                         .usual_folder = "/usr/local/cuda/bin",
                                         .places_searched = cuda_places,
                                         .how_to_install = "Install it with the CUDA Toolkit"};
        return facts;
    }

    const FileFacts& files() const override {
        constexpr std::uint16_t cuda_machine = 190;
        static const FileFacts facts{.language = "CUDA",
                                     .code_section = ".nv_fatbin",
                                     .libraries = {"libcuda.so", "libcudart.so"},
                                     .drivers_programs = {"NvDebugAgent", "cudbgprocess"},
                                     .launch_blocking_variable = "CUDA_LAUNCH_BLOCKING",
                                     .launch_functions = {"cuLaunch", "cudaLaunch", "cuGraphLaunch", "cudaGraphLaunch"},
                                     .core_machine = cuda_machine,
                                     .how_to_finish_gpu_core =
                                         "The driver can give up when CUDA_COREDUMP_GENERATION_FLAGS has "
                                         "skip_global_memory without skip_constbank_memory, so give both or neither. "
                                         "Otherwise the disk was full, or the program was killed while it wrote.",
                                     .source_extensions = {".cu"},
                                     .header_extensions = {".cuh"},
                                     .source_mime_type = "text/vnd.nvidia.cuda.csrc",
                                     .code_names_sources = true};
        return facts;
    }

    std::optional<std::string> find_debugger(const SearchPlaces& places) const override {
        return find_cuda_tool("cuda-gdb", places);
    }

    FoundDebugger choose_debugger(FileKind target, const SearchPlaces& places) const override {
        if (target.is_core()) return require_debugger(*this, "the core dump is CUDA's", places);
        return require_debugger(*this, "the program has CUDA code", places,
                                R"( To debug the host code alone, set "debugger": "gdb".)");
    }

    Task<Backend> make_backend(link::Channel& /*channel*/) const override { co_return make_cuda_backend(); }
    Backend make_log_backend() const override { return make_cuda_backend(); }

    std::vector<CodeUnit> read_code(const std::string& program, const Elf64_Shdr& section) const override {
        return read_fatbins(program, section);
    }

    std::map<std::string, std::string> dump_variables(const SearchPlaces& places, const std::string& file,
                                                      const std::string& pipe) const override {
        constexpr const char* flags = "CUDA_COREDUMP_GENERATION_FLAGS";
        return {
            {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
            {"CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "1"},
            {"CUDA_COREDUMP_FILE", file + "%p"},
            {"CUDA_COREDUMP_PIPE", pipe + "%p"},
            {flags, places.is_set(flags) ? places.variable(flags)
                                         : "skip_nonrelocated_elf_images,skip_global_memory,skip_constbank_memory"}};
    }

    bool is_temporary_source(std::string_view path) const override {
        return path.find("tmpxft_") != std::string_view::npos;
    }

    // HIP has taken over the names of the half types.
    std::optional<Float16> float16_format_of(std::string_view type) const override {
        if (type.starts_with("__")) type.remove_prefix(2);
        if (type.ends_with('2')) type.remove_suffix(1);
        if (type == "half") return Float16::half;
        if (type == "nv_bfloat16") return Float16::bfloat;
        return std::nullopt;
    }

    Checks check_machine(const CheckSubject& subject) const override { return check_cuda(subject); }
    Checks check_sources(const std::string& program, const std::set<std::string>& sources) const override {
        return check_cuda_sources(program, sources);
    }

    const Sanitizer* sanitizer() const override { return &compute_sanitizer(); }
    const KernelCache* kernel_cache() const override { return &cupy_cache(); }
};

}  // namespace

const Vendor& cuda_vendor() {
    static const CudaVendor vendor;
    return vendor;
}

Backend make_cuda_backend() {
    return Backend({make_cuda_threads(), make_cuda_residency(), make_cuda_memory(), make_cuda_storage(),
                    make_cuda_instructions(), make_cuda_stops(), make_cuda_messages(), make_cuda_locations(),
                    make_cuda_setup(), make_cuda_toolchain(), make_cuda_launches()});
}

}  // namespace gpudap::backend
