#include "backend/cuda.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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
    const std::size_t found = text.find(label);
    if (found == std::string_view::npos) return {};
    text.remove_prefix(found + label.size());
    return text.substr(0, text.find(", "));
}

class CudaBackend final : public GpuBackend {
public:
    mi::Command open_core(const std::string& path) const override {
        return mi::Command("target-select").word("cudacore").verbatim(path);
    }

    // cuda-gdb fills in a coordinate that is left out with the nearest match, so all are given.
    mi::Command select(const GpuThread& thread) const override {
        mi::Command command("cuda-focus-switch");
        command.word("kernel").number(thread.kernel);
        command.word("block").word(mi::to_string(thread.block));
        return command.word("thread").word(mi::to_string(thread.thread));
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

    Task<std::vector<Kernel>> kernels(link::Channel& channel) const override {
        const mi::Command command("cuda-info-kernels");
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<Kernel> found;
        for (const mi::KernelRow& row : mi::read_kernel_table(reply.require())) {
            if (!row.device || !row.kernel || !row.grid_dim || !row.block_dim) continue;
            found.push_back({*row.device, *row.kernel, row.name, *row.grid_dim, *row.block_dim, cuda_warp_size});
        }
        co_return found;
    }

    Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) const override {
        const mi::Command command = mi::Command("cuda-info-blocks").word("kernel").number(kernel.id);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<BlockRange> ranges;
        for (const mi::BlockRow& row : mi::read_block_table(reply.require())) {
            if (row.first && row.last) ranges.push_back({*row.first, *row.last});
        }
        co_return ranges;
    }

    Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel) const override {
        const mi::Command command = mi::Command("cuda-info-threads").word("kernel").number(kernel.id);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<ThreadRun> runs;
        for (const mi::GpuThreadRow& row : mi::read_gpu_thread_table(reply.require())) {
            if (!row.first_block || !row.first_thread || !row.last_block || !row.last_thread || !row.pc) continue;
            runs.push_back({{kernel.device, kernel.id, *row.first_block, *row.first_thread},
                            {kernel.device, kernel.id, *row.last_block, *row.last_thread},
                            *row.pc});
        }
        co_return runs;
    }

    std::string device_object(std::string_view type, std::uint64_t address) const override {
        // The address space qualifies the innermost type, so the pointer goes before any array bounds.
        const std::size_t bounds = type.ends_with(']') ? type.find('[', type.rfind('>') + 1) : type.size();
        if (bounds == type.size()) return fmt::format("(*(@global {}*){:#x})", type, address);
        return fmt::format("(*(@global {}(*){}){:#x})", type.substr(0, bounds), type.substr(bounds), address);
    }

    bool names_device_memory(std::string_view expression) const override {
        return expression.find("(@") != std::string_view::npos;
    }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool program_started) const override {
        if (program_started && location.address.value_or(0) < lowest_code_address) return false;
        // nvcc gives each device function an empty twin on the host, and a line inside the function slides to that.
        const bool slid = asked_line && location.source && location.source->line != *asked_line;
        return !slid || is_host_only_source(location.source->file);
    }

    bool overwrites_callers_registers(const mi::Frame& callee) const override {
        return callee.function == "__assert_fail";
    }

    bool is_in_register(std::string_view type) const override {
        return type.find("@register") != std::string_view::npos;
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
