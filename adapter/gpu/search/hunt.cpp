#include "gpu/search/hunt.hpp"

#include <algorithm>

#include "gpu/census.hpp"

namespace gpudap::gpu {
namespace {

/// Stragglers alone can make it one.
constexpr int hits_that_suggest_a_loop = 2;

}  // namespace

bool Hunt::is_current() const {
    return workshop_.debugger.breakpoints().is_searched(*entry_) && entry_->condition.text == condition_;
}

Sweep& Hunt::sweep_of(const backend::Kernel& kernel, std::uint64_t address) {
    return sweeps_.try_emplace({kernel.id, address}, workshop_, entry_, kernel, address).first->second;
}

Task<Coverage> Hunt::scan(Scope& scope, Matches& matches) {
    const std::vector<std::uint64_t> addresses = co_await workshop_.debugger.symbols().on_gpu(entry_->addresses);
    if (addresses.empty() || entry_->suspended || is_spent()) co_return Coverage::complete;
    workshop_.debugger.breakpoints().withhold_condition(*entry_, true);
    const std::vector<backend::Kernel> kernels = co_await workshop_.debugger.kernels();
    close_launches(kernels);
    for (const backend::Kernel& kernel : kernels) {
        for (const std::uint64_t address : addresses) {
            const Coverage coverage = co_await sweep_of(kernel, address).scan(scope, matches);
            if (coverage != Coverage::complete) co_return coverage;
        }
    }
    co_return Coverage::complete;
}

Task<> Hunt::look_for_loop(backend::GpuThread hit) {
    const backend::Kernel kernel = co_await kernel_of(workshop_.debugger, hit);
    const std::uint64_t address = entry_->addresses.front();
    const IndexSet resident = co_await resident_blocks(workshop_.debugger, kernel);
    const std::pair scene(kernel.id, resident);
    hits_without_change_ = std::exchange(last_scene_, scene) == scene ? hits_without_change_ + 1 : 0;
    if (hits_without_change_ < hits_that_suggest_a_loop || sweep_of(kernel, address).has_hope_in(resident)) co_return;
    // Any kernel may call a device function, so no one entry can stand in for that.
    const FunctionFlow* const function = co_await workshop_.code.function_at(address, hit);
    if (function->is_kernel() && function->may_repeat(address) && function->entry() != address)
        loop_ = {address, function->entry(), kernel.name};
}

Task<std::optional<std::uint64_t>> Hunt::stand_in() {
    const std::optional<backend::GpuThread> hit = std::exchange(hit_, std::nullopt);
    if (entry_->addresses.size() != 1) co_return std::nullopt;
    if (hit && !loop_) co_await look_for_loop(*hit);
    const Loop loop = loop_.value_or(Loop());
    if (entry_->addresses != std::vector{loop.address}) co_return std::nullopt;

    std::vector<backend::Kernel> kernels = co_await workshop_.debugger.kernels();
    std::erase_if(kernels, [&loop](const backend::Kernel& kernel) { return kernel.name != loop.kernel_name; });
    if (!kernels.empty()) stands_aside_ = true;
    for (const backend::Kernel& kernel : kernels) {
        const IndexSet resident = co_await resident_blocks(workshop_.debugger, kernel);
        if (sweep_of(kernel, loop.address).has_hope_in(resident)) stands_aside_ = false;
    }
    co_return stands_aside_ ? std::optional(loop.kernel_entry) : std::nullopt;
}

void Hunt::on_all_ran() {
    hit_.reset();
    for (auto& [key, sweep] : sweeps_) sweep.on_all_ran();
}

void Hunt::on_stepped(const backend::GpuThread& thread) {
    hit_.reset();
    for (auto& [key, sweep] : sweeps_) sweep.on_stepped(thread);
}

void Hunt::sum_up() {
    for (auto& [key, sweep] : sweeps_) sweep.sum_up();
}

void Hunt::close_launches(const std::vector<backend::Kernel>& running) {
    for (auto sweep = sweeps_.begin(); sweep != sweeps_.end();) {
        const bool is_over = std::ranges::count(running, sweep->first.first, &backend::Kernel::id) == 0;
        if (is_over) sweep->second.on_launch_over();
        sweep = is_over ? sweeps_.erase(sweep) : std::next(sweep);
    }
}

}  // namespace gpudap::gpu
