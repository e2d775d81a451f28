#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "gpu/search/launch_scan.hpp"

namespace gpudap::gpu {

/// The search for one breakpoint, through all its addresses and all launches.
class BreakpointSearch {
public:
    BreakpointSearch(SearchContext& shared, SharedBinding binding)
        : shared_(shared), binding_(std::move(binding)), condition_(binding_->condition.text) {}

    const SharedBinding& binding() const { return binding_; }
    /// False once its breakpoint has gone or changed.
    bool is_current() const;
    /// Its hit count can never be met again.
    bool is_spent() const { return binding_->spec.hits.admits_none_after(binding_->hits); }

    Task<Coverage> scan(ScanScope& scope, Matches& matches);

    /// A breakpoint in a kernel's loop halts the GPU at every pass, even while no block that matters is resident. Then
    /// this gives the kernel's entry, where a trap can stand in for the breakpoint and halt it once per wave.
    Task<std::optional<std::uint64_t>> stand_in();
    void on_hit(const backend::GpuThread& thread) { hit_ = thread; }

    void on_all_ran();
    void on_stepped(const backend::GpuThread& thread);
    void sum_up();
    /// For all launches but these.
    void close_launches(const std::vector<backend::Kernel>& running);

private:
    struct Loop {
        std::uint64_t address = 0;
        std::uint64_t kernel_entry = 0;
        std::string kernel_name;
    };

    LaunchScan& launch_scan_of(const backend::Kernel& kernel, std::uint64_t address);
    Task<> look_for_loop(backend::GpuThread hit);

    SearchContext& shared_;
    SharedBinding binding_;
    std::string condition_;
    /// By kernel and address.
    std::map<std::pair<std::int64_t, std::uint64_t>, LaunchScan> launch_scans_;

    std::optional<backend::GpuThread> hit_;
    /// The launch and its resident blocks at the last hit, and for how many hits they have been the same.
    std::pair<std::int64_t, IndexSet> last_scene_;
    int hits_without_change_ = 0;
    std::optional<Loop> loop_;
    bool stands_aside_ = false;
};

}  // namespace gpudap::gpu
