#include "backend/host/host.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/registry.hpp"
#include "base/error.hpp"

namespace gpudap::backend {
namespace {

[[noreturn]] void refuse_gpu() {
    throw Error(ErrorId::unsupported,
                fmt::format(R"(This debugger is plain gdb, which cannot see the GPU. Set "debugger": "{}", or point )"
                            "'debuggerPath' at one.",
                            fmt::join(gpu_debugger_names(), R"(" or ")")));
}

class HostThreads final : public Threads {
public:
    link::Request select(const GpuThread& /*thread*/) const override {
        throw Error(ErrorId::unsupported, "This debugger cannot see GPU threads.");
    }
    std::optional<GpuPlace> read_place(const mi::Value& /*results*/) const override { return std::nullopt; }
    bool means_not_resident(std::string_view /*error*/) const override { return false; }
    bool is_focus_command(std::string_view /*first_word*/) const override { return false; }
    std::optional<GpuPlace> read_announced_place(std::string_view /*console*/) const override { return std::nullopt; }
};

class HostResidency final : public Residency {
public:
    Task<std::vector<Kernel>> kernels(link::Channel& /*channel*/) override { refuse_gpu(); }
    Task<std::vector<BlockRange>> resident_blocks(link::Channel& /*channel*/, Kernel /*kernel*/) override {
        refuse_gpu();
    }
    Task<std::vector<ThreadRun>> thread_runs(link::Channel& /*channel*/, Kernel /*kernel*/,
                                             std::optional<Dim3> /*block*/) override {
        refuse_gpu();
    }
    Task<std::vector<WarpLanes>> warps(link::Channel& /*channel*/, Kernel /*kernel*/,
                                       std::optional<Dim3> /*block*/) override {
        refuse_gpu();
    }
};

class HostMemory final : public Memory {
public:
    bool has_device_memory() const override { return false; }
    bool host_needs_device_casts() const override { return false; }
    std::string device_object(std::string_view /*type*/, std::uint64_t /*address*/,
                              MemorySpace /*space*/) const override {
        refuse_gpu();
    }
    bool names_device_memory(std::string_view /*expression*/) const override { return false; }
    std::string byte_array(MemorySpace /*space*/, std::uint64_t /*address*/, std::size_t /*size*/) const override {
        refuse_gpu();
    }
    mi::Command read_memory(MemorySpace /*space*/, std::uint64_t /*address*/, std::size_t /*size*/) const override {
        refuse_gpu();
    }
    mi::Command write_memory(MemorySpace /*space*/, std::uint64_t /*address*/,
                             std::string_view /*bytes*/) const override {
        refuse_gpu();
    }
};

class HostStorage final : public Storage {
public:
    mi::Command list_variables_in(MemorySpace /*space*/) const override { refuse_gpu(); }
};

/// The host's own instructions are shown, but never interpreted.
class HostInstructions final : public Instructions {
public:
    std::uint64_t instruction_size() const override { return 1; }
    bool sizes_vary() const override { return true; }
    Flow flow_of(std::string_view /*instruction*/) const override { return {}; }
    std::optional<Access> access_of(std::string_view /*instruction*/) const override { return std::nullopt; }
    std::string_view register_group(std::string_view /*name*/) const override { return {}; }
};

class HostStops final : public Stops {
public:
    HitReporting hit_reporting() const override { return HitReporting::never; }
    std::optional<GpuPlace> read_place(const mi::Value& /*results*/) const override { return std::nullopt; }
    std::optional<Fault> read_fault(const mi::Value& /*results*/, std::string_view /*console*/) const override {
        return std::nullopt;
    }
    std::optional<ApiError> read_api_error(const mi::Value& /*results*/, std::string_view /*console*/) const override {
        return std::nullopt;
    }
    std::string caveat(const mi::Stop& /*stop*/, bool /*live*/) const override { return {}; }
    std::string_view outcome_of_continuing(const Fault& /*fault*/) const override { refuse_gpu(); }
};

class HostMessages final : public Messages {
public:
    bool is_commentary(std::string_view /*line*/) const override { return false; }
    bool means_gpu_is_out_of_reach(std::string_view /*warning*/) const override { return false; }
};

class HostLocations final : public Locations {
public:
    bool binds_in_kernels() const override { return false; }

    std::string_view why_never_bound(std::string_view file) const override {
        static const std::string limit =
            fmt::format("Plain gdb is in use, which stops only in host code. A kernel needs {}.",
                        fmt::join(gpu_debugger_names(), " or "));
        return is_gpu_source(file) ? limit : std::string_view();
    }

    bool may_stop_astray(std::string_view file) const override { return is_gpu_source(file); }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool /*program_started*/) const override {
        return !has_slid(location, asked_line);
    }
};

class HostSetup final : public Setup {
public:
    std::vector<mi::Command> settings_for(const GpuOptions& /*options*/) override { return {}; }

    std::vector<std::string> notices_for(const GpuOptions& options) const override {
        if (!options.break_on_launch) return {};
        return {"'breakOnLaunch' has no effect: this debugger is plain gdb, which cannot see the GPU.\n"};
    }

    std::optional<mi::Command> on_api_error(ApiErrors /*action*/) override { return std::nullopt; }
    mi::Command open_core(const std::string& /*path*/, const std::string& /*host_path*/) const override {
        refuse_gpu();
    }
};

class HostToolchain final : public Toolchain {
public:
    bool is_toolkit_source(std::string_view /*file*/) const override { return false; }
    std::string_view debug_flag() const override { return "-g"; }
    /// No flag would help, as plain gdb stops in no kernel.
    std::string explain_missing_detail(std::string_view /*program*/, DebugDetail /*detail*/) const override {
        return {};
    }
    std::string how_to_get_lines(std::string_view /*kernel*/) const override { return "build with -g for that."; }
};

}  // namespace

Backend make_host_backend() {
    return Backend({std::make_unique<HostThreads>(), std::make_unique<HostResidency>(), std::make_unique<HostMemory>(),
                    std::make_unique<HostStorage>(), std::make_unique<HostInstructions>(),
                    std::make_unique<HostStops>(), std::make_unique<HostMessages>(), std::make_unique<HostLocations>(),
                    std::make_unique<HostSetup>(), std::make_unique<HostToolchain>()});
}

}  // namespace gpudap::backend
