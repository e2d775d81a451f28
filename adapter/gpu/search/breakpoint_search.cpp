#include "gpu/search/breakpoint_search.hpp"

#include <algorithm>

#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

/// Stragglers alone can cause one such hit.
constexpr int hits_that_suggest_a_loop = 2;

}  // namespace

bool BreakpointSearch::is_current() const {
    return shared_.debugger.bindings().is_searched(*binding_) && binding_->condition.text == condition_;
}

LaunchScan& BreakpointSearch::launch_scan_of(const backend::Kernel& kernel, std::uint64_t address,
                                             const std::optional<debugger::PlacedProbe>& probe) {
    if (probe) address = probe->gate;
    return launch_scans_.try_emplace({kernel.id, address}, shared_, binding_, kernel, address, probe).first->second;
}

// No probe stands for the breakpoint's own address. A warp that has stopped at an earlier condition's gate is still at
// the start of the line, as far as the user can tell, so a new condition is owed a look at it.
Task<std::vector<std::optional<debugger::PlacedProbe>>> BreakpointSearch::places_to_scan(std::uint64_t address) {
    std::vector<std::optional<debugger::PlacedProbe>> places{shared_.debugger.gates().armed_probe(*binding_, address)};
    if (places.front() || has_run_) co_return places;
    const std::vector<debugger::PlacedProbe> probes = co_await shared_.debugger.probes().probes_near(address);
    for (const debugger::PlacedProbe& probe : probes) {
        if (probe.breakpoint_address == address) places.emplace_back(probe);
    }
    co_return places;
}

Task<Coverage> BreakpointSearch::scan(ScanScope& scope, Matches& matches) {
    const std::vector<std::uint64_t> addresses = co_await shared_.debugger.symbols().on_gpu(binding_->addresses);
    if (addresses.empty() || binding_->suspended || is_spent()) co_return Coverage::complete;
    shared_.debugger.bindings().assign_condition(*binding_);
    const std::vector<backend::Kernel> kernels = co_await shared_.debugger.kernels();
    close_launches(kernels);
    for (const backend::Kernel& kernel : kernels) {
        for (const std::uint64_t address : addresses) {
            const std::vector<std::optional<debugger::PlacedProbe>> places = co_await places_to_scan(address);
            for (const std::optional<debugger::PlacedProbe>& probe : places) {
                const Coverage coverage = co_await launch_scan_of(kernel, address, probe).scan(scope, matches);
                if (coverage != Coverage::complete) co_return coverage;
            }
        }
    }
    co_return Coverage::complete;
}

Task<> BreakpointSearch::look_for_loop(backend::GpuThread hit) {
    const backend::Kernel kernel = co_await kernel_of(shared_.debugger, hit);
    const std::uint64_t address = binding_->addresses.front();
    const IndexSet resident = co_await resident_blocks(shared_.debugger, kernel);
    const std::pair scene(kernel.id, resident);
    hits_without_change_ = std::exchange(last_scene_, scene) == scene ? hits_without_change_ + 1 : 0;
    if (hits_without_change_ < hits_that_suggest_a_loop || launch_scan_of(kernel, address).has_hope_in(resident))
        co_return;
    // Any kernel may call a device function, so no one entry can stand in for that.
    const FunctionFlow* const function = co_await shared_.code.function_at(address, hit);
    if (function->is_kernel() && function->may_repeat(address) && function->entry() != address)
        loop_ = {address, function->entry(), kernel.whole_name};
}

Task<std::optional<std::uint64_t>> BreakpointSearch::stand_in() {
    const std::optional<backend::GpuThread> hit = std::exchange(hit_, std::nullopt);
    if (binding_->addresses.size() != 1 || shared_.debugger.gates().armed_probe(*binding_, binding_->addresses.front()))
        co_return std::nullopt;
    if (hit && !loop_) co_await look_for_loop(*hit);
    const Loop loop = loop_.value_or(Loop());
    if (binding_->addresses != std::vector{loop.address}) co_return std::nullopt;

    std::vector<backend::Kernel> kernels = co_await shared_.debugger.kernels();
    std::erase_if(kernels, [&loop](const backend::Kernel& kernel) { return kernel.whole_name != loop.kernel_name; });
    if (!kernels.empty()) stands_aside_ = true;
    for (const backend::Kernel& kernel : kernels) {
        const IndexSet resident = co_await resident_blocks(shared_.debugger, kernel);
        if (launch_scan_of(kernel, loop.address).has_hope_in(resident)) stands_aside_ = false;
    }
    co_return stands_aside_ ? std::optional(loop.kernel_entry) : std::nullopt;
}

void BreakpointSearch::on_all_ran() {
    has_run_ = true;
    hit_.reset();
    for (auto& [key, launch_scan] : launch_scans_) launch_scan.on_all_ran();
}

void BreakpointSearch::on_stepped(const backend::GpuThread& thread) {
    hit_.reset();
    for (auto& [key, launch_scan] : launch_scans_) launch_scan.on_stepped(thread);
}

void BreakpointSearch::sum_up() {
    for (auto& [key, launch_scan] : launch_scans_) launch_scan.sum_up();
}

void BreakpointSearch::close_launches(const std::vector<backend::Kernel>& running) {
    for (auto launch_scan = launch_scans_.begin(); launch_scan != launch_scans_.end();) {
        const bool is_over = std::ranges::count(running, launch_scan->first.first, &backend::Kernel::id) == 0;
        if (is_over) launch_scan->second.on_launch_over();
        launch_scan = is_over ? launch_scans_.erase(launch_scan) : std::next(launch_scan);
    }
}

}  // namespace gpudap::gpu
