#include "backend/rocm/rocm.hpp"

#include <memory>

#include "backend/rocm/parts.hpp"
#include "backend/rocm/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

Backend make_rocm_backend(bool catches_api_errors) {
    const auto waves = std::make_shared<Waves>();
    return Backend({make_rocm_threads(waves), make_rocm_residency(waves), make_rocm_memory(), make_rocm_storage(),
                    make_rocm_instructions(), make_rocm_stops(waves), make_rocm_messages(), make_rocm_locations(),
                    make_rocm_setup(catches_api_errors), make_rocm_toolchain()});
}

class RocmVendor final : public Vendor {
public:
    // rocgdb has had the marker command since ROCm 5.4.
    const DebuggerFacts& debugger() const override {
        static const DebuggerFacts facts{.names = {"rocgdb", "hip-gdb"},
                                         .marker_command = "lane-info",
                                         .usual_folder = "/opt/rocm/bin",
                                         .places_searched = rocm_places,
                                         .how_to_install = "Install ROCm's rocm-gdb package"};
        return facts;
    }

    const FileFacts& files() const override {
        static const FileFacts facts{.language = "HIP",
                                     .code_section = ".hip_fatbin",
                                     .libraries = {"libamdhip64.so"},
                                     .launch_blocking_variable = "HIP_LAUNCH_BLOCKING",
                                     .launch_functions = {"hipLaunch", "hipModuleLaunch", "hipGraphLaunch"},
                                     .core_machine = EM_AMDGPU,
                                     .why_gpu_core_is_unusable =
                                         "holds only an AMD GPU's part of a dump. Join it to the host's with "
                                         "'roccoremerge OUT HOSTCORE GPUCORE', and open that.",
                                     .host_cores_hold_gpu = true,
                                     .source_extensions = {".hip"}};
        return facts;
    }

    std::optional<std::string> find_debugger(const SearchPlaces& places) const override { return find_rocgdb(places); }

    FoundDebugger choose_debugger(FileKind /*target*/, const SearchPlaces& places) const override {
        if (const std::optional<std::string> path = find_rocgdb(places)) return {*path, "the program has HIP code"};
        return require_gdb(
            "there is no rocgdb on PATH, under ROCM_PATH or in /opt/rocm*, so only this HIP program's host code can be "
            "debugged",
            places);
    }

    Task<Backend> make_backend(link::Channel& channel) const override {
        const link::Reply catches = co_await ask_for_command(channel, hip_error_command);
        co_return make_rocm_backend(says_it_has(catches.record.results));
    }

    Backend make_log_backend() const override { return make_rocm_backend(true); }

    std::vector<CodeUnit> read_code(const std::string& program, const Elf64_Shdr& section) const override {
        return read_bundles(program, section);
    }

    Checks check_machine(const CheckSubject& subject) const override { return check_rocm(subject); }
};

}  // namespace

const Vendor& rocm_vendor() {
    static const RocmVendor vendor;
    return vendor;
}

}  // namespace gpudap::backend
