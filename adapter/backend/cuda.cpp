#include "backend/cuda.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "backend/cuda_messages.hpp"
#include "backend/gpu_code.hpp"
#include "backend/sass.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

constexpr std::uint32_t cuda_warp_size = 32;

/// No running program has code below this. While a module loads, its locations show as offsets from zero.
constexpr std::uint64_t lowest_code_address = 0x400000;

bool is_host_only_source(std::string_view file) {
    constexpr std::array<std::string_view, 4> extensions{".c", ".cc", ".cpp", ".cxx"};
    return std::ranges::any_of(extensions, [file](std::string_view extension) { return file.ends_with(extension); });
}

/// One value from text such as " kernel 0, block (2,0,0), sm 124".
std::string_view announced(std::string_view text, std::string_view label) {
    return text_between(text, label, ", ");
}

constexpr std::array<std::pair<std::string_view, MemorySpace>, 7> space_qualifiers{{
    {"@global", MemorySpace::global},
    {"@shared", MemorySpace::shared},
    {"@local", MemorySpace::local},
    {"@constant", MemorySpace::constant},
    {"@parameter", MemorySpace::parameter},
    {"@generic", MemorySpace::generic},
    {"@managed_global", MemorySpace::global},
}};

std::string_view qualifier_of(MemorySpace space) {
    for (const auto& [qualifier, its_space] : space_qualifiers) {
        if (its_space == space) return qualifier;
    }
    return "@global";
}

std::string_view qualifier_at(std::string_view type, std::size_t at) {
    return type.substr(at, type.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1) - at);
}

bool is_numbered(std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) && mi::to_number<int>(name.substr(prefix.size())).has_value();
}

mi::Command table_of(std::string_view operation, const Kernel& kernel, std::optional<Dim3> block = std::nullopt) {
    mi::Command command(operation);
    command.word("device").number(kernel.device).word("kernel").number(kernel.id);
    if (block) command.word("block").word(mi::to_string(*block));
    return command;
}

mi::Command set_api_failures(ApiErrors action) {
    return mi::commands::set(std::string("cuda api_failures ") +
                             std::array{"ignore", "hide", "stop"}.at(static_cast<std::size_t>(action)));
}

class CudaBackend final : public GpuBackend {
public:
    const Habits& habits() const override {
        static constexpr Habits all{.can_break_on_launch = true, .catches_api_errors = true};
        return all;
    }

    const Wording& wording() const override {
        static constexpr Wording all{.debug_flag = "-G",
                                     .how_to_build = cuda_debug_flags,
                                     .how_to_get_lines = "build with -lineinfo for that, or with -G for variables too.",
                                     .how_to_name_culprit = " compute-sanitizer would name it.",
                                     .after_assert = "the program is told that the kernel succeeded.",
                                     .after_fault = "the program is killed."};
        return all;
    }

    std::optional<std::string_view> why_unopened(std::string_view said) const override {
        if (said.find("unknown ABI version") == std::string_view::npos) return std::nullopt;
        return "This cuda-gdb is too old for the GPU code in it. Point 'debuggerPath' at version 12.4 or later, and at "
               "best one as new as the driver that wrote the dump.";
    }

    mi::Command open_core(const std::string& path, const std::string& host_path) const override {
        if (host_path.empty()) return mi::commands::select_target("cudacore", path);
        if ((path + host_path).find_first_of(" \t") != std::string::npos) {
            throw Error(ErrorId::launch_failed,
                        "cuda-gdb cannot open two core dumps whose paths hold spaces. Move or link them elsewhere.");
        }
        return mi::commands::select_target("core", host_path + " " + path);
    }

    std::vector<mi::Command> settings_for(const GpuOptions& options) override {
        std::vector<mi::Command> settings;
        if (options.break_on_launch) settings.push_back(mi::commands::set("cuda break_on_launch application"));
        if (options.api_errors != ApiErrors::warn) settings.push_back(set_api_failures(options.api_errors));
        return settings;
    }

    std::optional<mi::Command> on_api_error(ApiErrors action) override { return set_api_failures(action); }

    std::optional<mi::Command> flush_printf() const override { return mi::commands::set("cuda printf_flushing on"); }

    std::string_view buffered_printf_notice() const override {
        return "A kernel's printf output is buffered: it may show only once the kernel has run on. cuda-gdb "
               "13.2 and later flush it at each stop.\n";
    }

    // cuda-gdb fills in a coordinate that is left out with the nearest match, so all are given.
    mi::Command select(const GpuThread& thread) const override {
        mi::Command command("cuda-focus-switch");
        command.word("kernel").number(thread.kernel);
        command.word("block").word(mi::to_string(thread.block));
        return command.word("thread").word(mi::to_string(thread.thread));
    }

    mi::Command select_lane(const GpuThread& /*thread*/, std::size_t lane) const override {
        return mi::Command("cuda-focus-switch").word("lane").number(static_cast<std::int64_t>(lane));
    }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override {
        const std::optional<mi::GpuFocus> focus = mi::read_gpu_focus(results);
        if (!focus || !focus->device || !focus->kernel || !focus->block || !focus->thread) return std::nullopt;
        return GpuPlace{{*focus->device, *focus->kernel, *focus->block, *focus->thread}, focus->sm, focus->warp};
    }

    // Up to 12.4. Later versions repeat the focus.
    bool was_already_selected(const mi::Value& results) const override {
        return results[""].text().starts_with("CUDA focus unchanged");
    }

    // `-cuda-focus-query` would tell too, but up to 12.4 its answer is not valid MI.
    std::optional<GpuPlace> read_announced_place(std::string_view console) const override {
        const std::size_t start = console.rfind("[Switching focus to CUDA ");
        if (start == std::string_view::npos) return std::nullopt;
        const std::string_view announcement = console.substr(start, console.find(']', start) - start);
        const auto device = mi::to_number<int>(announced(announcement, " device "));
        const auto kernel = mi::to_number<std::int64_t>(announced(announcement, " kernel "));
        const std::optional<Dim3> block = mi::parse_dim3(announced(announcement, " block "));
        const std::optional<Dim3> thread = mi::parse_dim3(announced(announcement, " thread "));
        if (!device || !kernel || !block || !thread) return std::nullopt;
        return GpuPlace{{*device, *kernel, *block, *thread},
                        mi::to_number<int>(announced(announcement, " sm ")),
                        mi::to_number<int>(announced(announcement, " warp "))};
    }

    bool is_focus_command(std::string_view first_word) const override { return first_word == "cuda"; }

    bool means_not_resident(std::string_view error) const override {
        return error.find("Invalid coordinates") != std::string_view::npos ||
               error.find("Request cannot be satisfied") != std::string_view::npos;
    }

    Task<std::vector<Kernel>> kernels(link::Channel& channel) override {
        const mi::Command command("cuda-info-kernels");
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<Kernel> found;
        for (const mi::KernelRow& row : mi::read_kernel_table(reply.require())) {
            if (!row.device || !row.kernel || !row.grid_dim || !row.block_dim) continue;
            found.push_back({*row.device, *row.kernel, row.name, *row.grid_dim, *row.block_dim, cuda_warp_size});
        }
        co_return found;
    }

    Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) override {
        const mi::Command command = table_of("cuda-info-blocks", kernel);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<BlockRange> ranges;
        for (const mi::BlockRow& row : mi::read_block_table(reply.require())) {
            if (row.first && row.last) ranges.push_back({*row.first, *row.last});
        }
        co_return ranges;
    }

    Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                             std::optional<Dim3> block) override {
        const mi::Command command = table_of("cuda-info-threads", kernel, block);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<ThreadRun> runs;
        for (const mi::GpuThreadRow& row : mi::read_gpu_thread_table(reply.require())) {
            if (!row.first_block || !row.first_thread || !row.last_block || !row.last_thread || !row.pc) continue;
            runs.push_back({{kernel.device, kernel.id, *row.first_block, *row.first_thread},
                            {kernel.device, kernel.id, *row.last_block, *row.last_thread},
                            *row.pc,
                            row.count,
                            row.source});
        }
        co_return runs;
    }

    Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) override {
        const link::Reply reply =
            co_await channel.send(table_of("cuda-info-warps", kernel, block), link::Effect::control);
        std::vector<WarpLanes> found;
        for (const mi::WarpRow& row : mi::read_warp_table(reply.require())) {
            if (!row.block || (block && row.block != block)) continue;
            if (row.first_active_thread && row.active_lanes && row.divergent_lanes)
                found.push_back({*row.first_active_thread, row.active_lanes->bits(), row.divergent_lanes->bits(),
                                 *row.block, row.pc});
        }
        co_return found;
    }

    std::optional<mi::Command> list_lanes() const override { return mi::Command("cuda-info-lanes"); }

    std::vector<LanePosition> read_lanes(const mi::Value& results) const override {
        std::vector<LanePosition> lanes;
        for (const mi::LaneRow& row : mi::read_lane_table(results)) {
            if (row.thread && row.pc && row.state != "inactive") lanes.push_back({*row.thread, *row.pc});
        }
        return lanes;
    }

    std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const override {
        // The address space qualifies the innermost type, so the pointer goes before any array bounds.
        const std::size_t bounds = type.ends_with(']') ? type.find('[', type.rfind('>') + 1) : type.size();
        if (bounds == type.size()) return fmt::format("(*({} {}*){:#x})", qualifier_of(space), type, address);
        return fmt::format("(*({} {}(*){}){:#x})", qualifier_of(space), type.substr(0, bounds), type.substr(bounds),
                           address);
    }

    bool names_device_memory(std::string_view expression) const override {
        return expression.find("(@") != std::string_view::npos;
    }

    // The last qualifier is the object's own: `@generic int * @local` is a pointer in local memory.
    std::optional<MemorySpace> space_of(std::string_view type) const override {
        const std::size_t at = type.rfind('@');
        if (at == std::string_view::npos) return std::nullopt;
        for (const auto& [qualifier, space] : space_qualifiers) {
            if (qualifier == qualifier_at(type, at)) return space;
        }
        return std::nullopt;
    }

    std::string without_spaces(std::string_view type) const override {
        std::string plain(type);
        for (std::size_t at = plain.find('@'); at != std::string::npos; at = plain.find('@', at)) {
            const std::size_t size = qualifier_at(plain, at).size();
            plain.erase(at, size + (plain[at + size] == ' ' ? 1 : 0));
        }
        return std::string(mi::trim(plain));
    }

    // `-data-read-memory-bytes` drops the address space, and reads zeros from the host.
    mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        mi::Command command("data-read-memory");
        command.argument(fmt::format("({} char*){:#x}", qualifier_of(space), address));
        return command.word("x").number(1).number(1).number(static_cast<std::int64_t>(size));
    }

    // `-data-write-memory-bytes` says that it is done, and changes nothing.
    mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const override {
        // cuda-gdb refuses to write to constant memory by that name, but it lies in global memory.
        const MemorySpace writable = space == MemorySpace::constant ? MemorySpace::global : space;
        std::string values;
        for (const char byte : bytes)
            values += fmt::format("{}{}", values.empty() ? "" : ",", static_cast<unsigned char>(byte));
        return mi::commands::evaluate(byte_array(writable, address, bytes.size()) + " = {" + values + "}");
    }

    std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return fmt::format("*({} unsigned char(*)[{}]){:#x}", qualifier_of(space), size, address);
    }

    mi::Command list_variables_in(MemorySpace space) const override {
        return mi::Command("symbol-info-variables").word("--type").word(qualifier_of(space));
    }

    std::uint64_t instruction_size() const override { return 16; }

    Flow flow_of(std::string_view instruction) const override { return flow_of_sass(instruction); }
    std::optional<Access> access_of(std::string_view instruction) const override { return access_of_sass(instruction); }

    bool may_overwrite(std::string_view instruction, int general_register) const override {
        return sass_may_overwrite(instruction, general_register);
    }

    // The lanes of a divergent warp wait one instruction earlier, for each other.
    bool waits_at_barrier(std::string_view before, std::string_view at, std::string_view after) const override {
        const auto is_barrier = [](std::string_view text) { return flow_of_sass(text).kind == Flow::Kind::barrier; };
        return is_barrier(before) || is_barrier(at) || (at.starts_with("WARPSYNC") && is_barrier(after));
    }

    // In two halves, since the debugger prints only 200 elements of an array.
    std::vector<std::string> all_registers() const override {
        constexpr std::size_t register_count = 255;
        std::vector<std::string> halves(2);
        for (std::size_t number = 0; number < register_count; ++number)
            halves[number * 2 / register_count] += fmt::format(",$R{}", number);
        for (std::string& half : halves) half = "{" + half.substr(1) + "}";
        return halves;
    }

    // Each GPU function has a section of its own, where the host's linker merges them all into `.text`.
    bool is_code_section(std::string_view section) const override { return section.starts_with(".text."); }

    std::string_view register_group(std::string_view name) const override {
        if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0) return {};
        if (is_numbered(name, "R")) return "General";
        if (is_numbered(name, "UR")) return "Uniform";
        return is_numbered(name, "P") || is_numbered(name, "UP") ? "Predicates" : "Special";
    }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool program_started) const override {
        if (program_started && location.address.value_or(0) < lowest_code_address) return false;
        // nvcc gives each device function an empty twin on the host, and a line inside the function slides to that.
        const bool slid = asked_line && location.source && location.source->line != *asked_line;
        return !slid || is_host_only_source(location.source->file);
    }

    bool overwrites_callers_registers(const mi::Frame& callee) const override {
        return callee.function == cuda_assert_handler;
    }

    bool is_in_register(std::string_view type) const override {
        return type.find("@register") != std::string_view::npos;
    }

    std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view console) const override {
        return read_cuda_api_error(results, console);
    }

    bool is_toolkit_source(std::string_view file) const override {
        const std::string_view name = file.substr(file.rfind('/') + 1);
        const bool is_header = name.starts_with("device_") || name.starts_with("sm_") || name.starts_with("cuda_");
        return name.ends_with(".stub.c") || (is_header && file.find("/include/") != std::string_view::npos);
    }

    bool is_launch_stub(const mi::Frame& frame) const override { return frame.function.starts_with("__device_stub_"); }

    bool stub_has_wrapper() const override { return true; }

    std::optional<Fault> read_fault(const mi::Value& results) const override {
        const std::optional<GpuPlace> place = read_place(results);
        return place ? read_cuda_fault(results, place->thread) : std::nullopt;
    }

    bool means_gpu_is_out_of_reach(std::string_view warning) const override {
        constexpr std::array<std::string_view, 7> signs{
            "Incompatible CUDA driver",          "The CUDA driver is not compatible",
            "CUDA driver initialization failed", "CUDA driver failed initialization",
            "CUDBG_ERROR_INCOMPATIBLE",          "returned cudaErrorInsufficientDriver",
            "returned cudaErrorNoDevice"};
        return std::ranges::any_of(
            signs, [warning](std::string_view sign) { return warning.find(sign) != std::string_view::npos; });
    }

    std::string_view advice_on_missed_fault(std::string_view warning) const override {
        if (warning.find("returned cudaErrorIllegalAddress") == std::string_view::npos) return {};
        return "A kernel used an illegal address, and cuda-gdb missed it. That happens when other warps reach a "
               "breakpoint at "
               "the same moment. To stop at the fault, run again with no breakpoint in a kernel.\n";
    }

    std::string caveat(const mi::Stop& stop, bool live) const override {
        if (stop.signal_meaning == "Warp Assert") {
            return live ? "If you continue, the program is told that the kernel succeeded." : "";
        }
        if (!stop.gpu_exception) return {};
        return "The GPU stops some instructions after a fault, so the stack may show a later line. The thread shown is "
               "in the faulting warp, but may not be the one at fault.";
    }
};

}  // namespace

std::unique_ptr<GpuBackend> make_cuda_backend() {
    return std::make_unique<CudaBackend>();
}

}  // namespace gpudap::backend
