// Written from rocgdb's source and tests. docs/amd.md says what has been run.
#include "backend/rocm/rocm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/gpu_code.hpp"
#include "backend/labelled_text.hpp"
#include "backend/rocm/amdgcn.hpp"
#include "backend/rocm/built_ins.hpp"
#include "backend/rocm/residents.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

/// AMD's "local" is what we call shared. Constants and parameters lie in global memory.
constexpr std::array<std::pair<std::string_view, MemorySpace>, 3> amd_spaces{
    {{"local", MemorySpace::shared}, {"private_lane", MemorySpace::local}, {"generic", MemorySpace::generic}}};

std::string address_in_space(MemorySpace space, std::uint64_t address) {
    const auto* const found = std::ranges::find(amd_spaces, space, [](const auto& entry) { return entry.second; });
    return found != amd_spaces.end() ? fmt::format("{}#{:#x}", found->first, address) : fmt::format("{:#x}", address);
}

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [text](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool is_register_of(std::string_view name, char file) {
    return name.starts_with(file) && mi::to_number<int>(name.substr(1)).has_value();
}

class RocmBackend final : public GpuBackend {
public:
    explicit RocmBackend(bool catches_api_errors)
        : habits_{.warps_are_threads = true,
                  .host_reaches_device = true,
                  .instructions_vary_in_size = true,
                  .slid_breakpoints_stop = true,
                  .catches_api_errors = catches_api_errors} {}

    const Habits& habits() const override { return habits_; }

    const Wording& wording() const override {
        static constexpr Wording all{
            .debug_flag = "-g",
            .how_to_build = hip_debug_flags,
            .how_to_get_lines = "build with -g for that, and with -O0 for variables too.",
            .after_assert = "the signal is delivered, and the program is aborted.",
            .after_fault = "the signal is delivered, and the program is aborted.",
            .shared_limit =
                "rocgdb cannot read a shared variable by its name, as the compiler gives each the address 0. "
                "Read the memory at 0x0@shared, or through a pointer to it."};
        return all;
    }

    mi::Command open_core(const std::string& path, const std::string& /*host_path*/) const override {
        throw Error(ErrorId::launch_failed,
                    "rocgdb cannot open " + path + ", which is a CUDA core dump. Use cuda-gdb.");
    }

    std::vector<mi::Command> settings_for(const GpuOptions& options) override {
        // Only a host thread's start is printed, and no record tells it from a wave's.
        std::vector<mi::Command> settings{mi::commands::set("print thread-events on"),
                                          mi::commands::set("amdgpu precise-memory on")};
        if (const std::optional<mi::Command> command = on_api_error(options.api_errors)) settings.push_back(*command);
        return settings;
    }

    // It always stops, and the layers above go on if the user wants only a warning.
    std::optional<mi::Command> on_api_error(ApiErrors action) override {
        if (action == ApiErrors::hide || !habits_.catches_api_errors || std::exchange(has_catchpoint_, true))
            return std::nullopt;
        return mi::Command(hip_error_command);
    }

    std::optional<mi::Command> flush_printf() const override { return std::nullopt; }
    std::string_view buffered_printf_notice() const override { return {}; }

    Task<> study_stop(link::Channel& channel, mi::Value results) override {
        waves_.forget();
        const mi::Stop stop = mi::read_stop(results);
        const mi::ThreadId wave = stop.thread.value_or(mi::ThreadId{});
        if (stop.lane) co_await waves_.look_up(channel, wave);
    }

    Task<std::optional<mi::Value>> study_core(link::Channel& channel, std::string signal_name) override {
        const mi::ThreadId current = (co_await waves_.look_up_all(channel)).value_or(mi::ThreadId{});
        if (!waves_.known().contains(current)) co_return std::nullopt;
        const link::Reply reply = co_await channel.send(list_lanes_of(current), link::Effect::control);
        const std::span<const mi::Field> lanes = reply.require()["lanes"].fields();
        const auto active = std::ranges::find_if(lanes, [](const mi::Field& lane) { return lane.value.has("frame"); });
        if (active == lanes.end()) co_return std::nullopt;
        std::vector<mi::Field> fields{{"thread-id", mi::Value(std::to_string(static_cast<int>(current)))},
                                      {"lane-id", active->value["id"]},
                                      {"frame", active->value["frame"]}};
        if (!signal_name.empty())
            fields.insert(fields.end(),
                          {{"reason", mi::Value("signal-received")}, {"signal-name", mi::Value(signal_name)}});
        co_return mi::Value(mi::Value::Kind::tuple, fields);
    }

    bool has_looked_up(const GpuThread& thread) const override { return waves_.knows_all() || waves_.seat_of(thread); }
    Task<> look_up_threads(link::Channel& channel) override { co_await waves_.look_up_all(channel); }

    std::optional<mi::ThreadId> id_of(const GpuThread& thread) const override {
        const std::optional<Waves::Seat> seat = waves_.seat_of(thread);
        return seat ? std::optional(seat->wave) : std::nullopt;
    }

    // Each wave remembers its lane, so that is always given. There is no thread 0, so one that is not resident is
    // refused.
    mi::Command select(const GpuThread& thread) const override {
        const Waves::Seat seat = waves_.seat_of(thread).value_or(Waves::Seat{});
        return mi::Command("thread-select").word("-l").number(seat.lane).number(static_cast<int>(seat.wave));
    }

    mi::Command select_lane(const GpuThread& thread, std::size_t /*lane*/) const override { return select(thread); }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override {
        const std::optional<int> wave =
            results[results.has("new-thread-id") ? "new-thread-id" : "thread-id"].number<int>();
        const std::optional<std::uint32_t> lane = results["lane-id"].number<std::uint32_t>();
        const std::optional<GpuThread> thread =
            wave && lane ? waves_.thread_at({mi::ThreadId{*wave}, *lane}) : std::nullopt;
        return thread ? std::optional(GpuPlace{*thread}) : std::nullopt;
    }

    std::vector<GpuThread> read_hits(const mi::Stop& stop) const override {
        std::vector<GpuThread> threads;
        for (const std::uint32_t lane : stop.hit_lanes) {
            if (const std::optional<GpuThread> thread = waves_.thread_at({stop.thread.value_or(mi::ThreadId{}), lane}))
                threads.push_back(*thread);
        }
        return threads;
    }

    bool was_already_selected(const mi::Value& /*results*/) const override { return false; }
    bool says_masked(std::string_view console) const override {
        return mentions_any(console, {"Current lane is inactive"});
    }

    // "[Switching to thread 7, lane 5 (AMDGPU Lane 1:2:1:1/5 (0,0,0)[5,0,0])]"
    std::optional<GpuPlace> read_announced_place(std::string_view console) const override {
        const std::string_view announcement = text_between(console, "[Switching to thread ", "\n");
        const std::optional<mi::amd::TargetId> id = mi::amd::parse_target_id(text_between(announcement, " (", "\n"));
        if (!id || !id->agent || !id->dispatch || id->cluster || !id->workgroup || !id->work_item) return std::nullopt;
        return GpuPlace{.thread = {*id->agent, *id->dispatch, *id->workgroup, *id->work_item},
                        .is_masked = says_masked(console)};
    }

    bool is_focus_command(std::string_view first_word) const override { return first_word == "lane"; }

    bool means_not_resident(std::string_view error) const override {
        return error.starts_with("Thread ID ") ||
               mentions_any(error, {"Invalid thread id", "does not exist on this thread"});
    }

    Task<std::vector<Kernel>> kernels(link::Channel& channel) override { return waves_.kernels(channel); }

    Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) override {
        co_await waves_.look_up_all(channel);
        co_return block_ranges_of(waves_, kernel);
    }

    Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                             std::optional<Dim3> block) override {
        const std::vector<LaneSighting> lanes = co_await sight_lanes(channel, waves_, kernel, block);
        co_return runs_of(lanes, kernel);
    }

    Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) override {
        const std::vector<LaneSighting> lanes = co_await sight_lanes(channel, waves_, kernel, block);
        co_return warps_of(lanes, kernel);
    }

    // A masked lane has no place of its own, so there are no branches to find.
    std::optional<mi::Command> list_lanes() const override { return std::nullopt; }
    std::vector<LanePosition> read_lanes(const mi::Value& /*results*/) const override { return {}; }

    mi::Command for_thread(mi::Command command, const GpuThread& thread) const override {
        const Kernel* const kernel = thread.kernel != unknown_dispatch ? waves_.kernel(thread.kernel) : nullptr;
        if (kernel == nullptr || !mentions_any(command.text(), {"Idx", "Dim"})) return command;
        using Maker = mi::Command (*)(std::string_view);
        for (const Maker make : {mi::commands::evaluate, mi::commands::create_varobj, mi::commands::console}) {
            std::string opening = make("x").text();
            opening.erase(opening.rfind(' ') + 1);
            if (!command.text().starts_with(opening)) continue;
            std::size_t position = opening.size();
            const std::string text =
                mi::unquote(command.text(), position).value_or(command.text().substr(opening.size()));
            // A breakpoint's condition is not about this thread.
            const bool reads = make != mi::commands::console || text.starts_with('p') || text.starts_with("output ") ||
                               text.starts_with("x");
            if (reads) return make(with_built_ins(text, thread, *kernel));
        }
        return command;
    }

    std::string stand_in_for(const std::string& condition) const override {
        const std::string replaced = with_built_ins(condition, {}, {});
        return replaced != condition ? replaced : "";
    }

    std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const override {
        return fmt::format("(*({}*){})", type, address_in_space(space, address));
    }
    bool names_device_memory(std::string_view expression) const override { return mentions_any(expression, {"#"}); }
    std::optional<MemorySpace> space_of(std::string_view /*type*/) const override { return std::nullopt; }
    std::string without_spaces(std::string_view type) const override { return std::string(type); }

    std::optional<MemorySpace> space_of_address(std::string_view value) const override {
        const std::optional<mi::amd::Address> address = mi::amd::find_address(value);
        if (!address) return std::nullopt;
        const auto* const found =
            std::ranges::find(amd_spaces, address->space, [](const auto& entry) { return entry.first; });
        return found != amd_spaces.end() ? std::optional(found->second) : std::nullopt;
    }

    mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return mi::Command("data-read-memory-bytes")
            .argument(address_in_space(space, address))
            .number(static_cast<std::int64_t>(size));
    }

    mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const override {
        std::string digits;
        for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        return mi::Command("data-write-memory-bytes").argument(address_in_space(space, address)).argument(digits);
    }

    std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return fmt::format("*(unsigned char(*)[{}]){}", size, address_in_space(space, address));
    }

    mi::Command list_variables_in(MemorySpace space) const override {
        throw Error(ErrorId::unsupported,
                    std::string(space == MemorySpace::shared
                                    ? wording().shared_limit
                                    : "rocgdb does not tell constant variables from others. Watch each by its name."));
    }

    std::uint64_t instruction_size() const override { return 4; }
    Flow flow_of(std::string_view instruction) const override { return flow_of_amdgcn(instruction); }
    std::optional<Access> access_of(std::string_view instruction) const override {
        return access_of_amdgcn(instruction);
    }
    bool may_overwrite(std::string_view /*instruction*/, int /*general_register*/) const override { return true; }

    bool waits_at_barrier(std::string_view before, std::string_view at, std::string_view /*after*/) const override {
        return flow_of(before).kind == Flow::Kind::barrier || flow_of(at).kind == Flow::Kind::barrier;
    }

    // These two serve the search, which is for a GPU that halts as one.
    std::vector<std::string> all_registers() const override { return {}; }
    bool is_code_section(std::string_view /*section*/) const override { return false; }

    std::string_view register_group(std::string_view name) const override {
        if (name.empty()) return {};
        if (is_register_of(name, 'v') || is_register_of(name, 'a')) return "Vector (this lane)";
        return is_register_of(name, 's') ? "Scalar" : "Special";
    }

    std::string register_expression(const std::string& name) const override {
        return "$" + name + (is_register_of(name, 'v') || is_register_of(name, 'a') ? "[$_lane]" : "");
    }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool /*program_started*/) const override {
        const bool has_slid = asked_line && location.source && location.source->line != *asked_line;
        return !has_slid && !(asked_line && location.function.starts_with("__device_stub_"));
    }

    bool overwrites_callers_registers(const mi::Frame& /*callee*/) const override { return false; }
    bool is_in_register(std::string_view /*type*/) const override { return false; }

    std::optional<Fault> read_fault(const mi::Value& results) const override {
        const std::optional<GpuPlace> place = read_place(results);
        const mi::Stop stop = mi::read_stop(results);
        const std::string& name = stop.signal_name;
        if (!place ||
            (name != "SIGSEGV" && name != "SIGBUS" && name != "SIGABRT" && name != "SIGILL" && name != "SIGFPE"))
            return std::nullopt;
        const mi::Frame frame = stop.frame.value_or(mi::Frame{});
        Fault fault{Fault::Kind::other, name, place->thread, std::nullopt, frame.function, frame.source};
        // Any trap gives this signal.
        if (name == "SIGABRT" && mentions_any(frame.function, {"assert"})) fault.kind = Fault::Kind::failed_assert;
        if (name == "SIGSEGV" || name == "SIGBUS") {
            fault.kind = Fault::Kind::illegal_address;
            fault.address = frame.address;
        }
        return fault;
    }

    std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view /*console*/) const override {
        if (results["frame"]["func"].text() != "__hipOnError") return std::nullopt;
        const std::string name = results["hiperr-name"].text();
        return ApiError{"A HIP call", name.empty() ? "an error" : name, results["hiperr-text"].text()};
    }

    bool is_toolkit_source(std::string_view file) const override {
        return mentions_any(file, {"/include/hip/", "/lib/clang/", "/hipamd/", "/rocclr/", "/device-libs/"});
    }
    bool is_launch_stub(const mi::Frame& frame) const override { return frame.function.starts_with("__device_stub_"); }
    bool stub_has_wrapper() const override { return false; }

    bool means_gpu_is_out_of_reach(std::string_view warning) const override {
        return mentions_any(warning, {"amd-dbgapi: warning", "amd-dbgapi: error", "amd-dbgapi: unable"});
    }
    std::string_view advice_on_missed_fault(std::string_view /*warning*/) const override { return {}; }

    std::string caveat(const mi::Stop& stop, bool /*live*/) const override {
        const auto wave = stop.lane && stop.thread ? waves_.known().find(*stop.thread) : waves_.known().end();
        if (wave == waves_.known().end() || wave->second.kernel != unknown_dispatch) return {};
        return "rocgdb does not know this wave's block, so the block shown is its wave id, and the thread its lane. "
               "Start the program with HSA_ENABLE_DEBUG=1.";
    }

private:
    Habits habits_;
    Waves waves_;
    bool has_catchpoint_ = false;
};

}  // namespace

std::unique_ptr<GpuBackend> make_rocm_backend(bool catches_api_errors) {
    return std::make_unique<RocmBackend>(catches_api_errors);
}

}  // namespace gpudap::backend
