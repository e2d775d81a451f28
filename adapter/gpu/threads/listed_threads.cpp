#include "gpu/threads/listed_threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {

std::optional<int> ListedThreads::free_number() const {
    for (int number = 1; number <= most_entries; ++number) {
        if (!entries_.contains(number)) return number;
    }
    return std::nullopt;
}

void ListedThreads::pin(const backend::GpuThread& thread, const std::string& kernel_name) {
    auto taken = std::ranges::find_if(entries_, [&thread](const auto& entry) { return entry.second.thread == thread; });
    if (taken != entries_.end() && taken->second.pinned) return;
    if (taken == entries_.end() && !free_number())
        taken = std::ranges::find_if(entries_, [](const auto& entry) { return !entry.second.pinned; });
    const std::optional<int> number = taken != entries_.end() ? taken->first : free_number();
    if (!number)
        throw Error(ErrorId::invalid_request,
                    fmt::format("{} threads are pinned, and no more can be. Use 'gpu unpin'.", most_entries));
    entries_[*number] = {.thread = thread, .pinned = true, .kernel_name = kernel_name};
}

void ListedThreads::unpin(const backend::GpuThread& thread) {
    std::erase_if(entries_,
                  [&thread](const auto& entry) { return entry.second.pinned && entry.second.thread == thread; });
}

void ListedThreads::unpin_all() {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.pinned; });
}

Task<> ListedThreads::refresh_pins() {
    if (entries_.empty()) co_return;
    for (auto& [number, entry] : entries_) entry.resident = false;
    const std::vector<backend::Kernel> kernels = co_await debugger_.kernels();
    std::vector<int> visited_numbers;
    std::vector<debugger::Selection::Visit> visits;
    for (auto& [number, entry] : entries_) {
        auto kernel = std::ranges::find(kernels, entry.thread.kernel, &backend::Kernel::id);
        if (kernel == kernels.end())
            kernel = std::ranges::find(kernels, entry.kernel_name, &backend::Kernel::whole_name);
        if (kernel == kernels.end()) continue;
        entry.thread.device = kernel->device;
        entry.thread.kernel = kernel->id;
        visited_numbers.push_back(number);
        visits.push_back({entry.thread});
    }
    const debugger::Context plain;
    const std::vector<debugger::Selection::Visited> results =
        co_await debugger_.selection().visit(std::move(visits), plain);
    for (std::size_t index = 0; index < results.size(); ++index)
        entries_[visited_numbers[index]].resident = results[index].resident;
}

Task<std::vector<ListedThreads::Entry>> ListedThreads::find_branches(backend::GpuThread focus) {
    const debugger::Context context{focus};
    std::vector<Entry> branches;
    const std::optional<mi::Command> listing = debugger_.backend().residency().list_lanes();
    if (!listing) co_return branches;
    const mi::Command& command = *listing;
    const link::Reply reply = co_await debugger_.selection().read(context, command);
    std::map<std::uint64_t, std::vector<Dim3>> by_address;
    for (const backend::LanePosition& lane : debugger_.backend().residency().read_lanes(reply.require()))
        by_address[lane.address].push_back(lane.thread);
    std::erase_if(by_address,
                  [&focus](const auto& branch) { return std::ranges::count(branch.second, focus.thread) > 0; });
    if (by_address.empty()) co_return branches;

    const backend::Kernel kernel = co_await kernel_of(debugger_, focus);
    for (const auto& branch : by_address) {
        IndexSet lanes;
        for (const Dim3 member : branch.second) lanes.add(lane_of(member, kernel));
        backend::GpuThread first = focus;
        first.thread = branch.second.front();
        const debugger::AnyThread subject = first;
        const debugger::Stacks::Stack stack = co_await debugger_.stacks().stack(subject, 1);
        const CodePlace place =
            stack.frames.empty() ? CodePlace() : CodePlace{stack.frames[0].source, stack.frames[0].function};
        const Dim3 one_row{kernel.warp_size, 1, 1};
        branches.push_back({.thread = first,
                            .kernel_name = kernel.whole_name,
                            .branch = lanes.describe("lane", one_row) + " at " + to_string(place)});
    }
    co_return branches;
}

Task<> ListedThreads::refresh(std::optional<backend::GpuThread> focus) {
    const Entries before = entries_;
    std::erase_if(entries_, [](const auto& entry) { return !entry.second.pinned; });
    std::vector<Entry> branches;
    try {
        co_await refresh_pins();
        if (focus) branches = co_await find_branches(*focus);
    } catch (const Error& error) {
        // An old recording has no lanes. A stop is shown all the same, so this must not throw.
        if (error.id() != ErrorId::not_recorded && error.id() != ErrorId::debugger_gone)
            warn_(std::string("The pins and the warp's other branches cannot be listed: ") + error.what());
        co_return;
    }
    std::vector<Entry> newcomers;
    for (Entry& branch : branches) {
        const auto known = std::ranges::find_if(
            before, [&](const auto& entry) { return !entry.second.pinned && entry.second.thread == branch.thread; });
        (known != before.end() ? entries_[known->first] : newcomers.emplace_back()) = std::move(branch);
    }
    for (Entry& branch : newcomers) {
        if (const std::optional<int> number = free_number()) entries_[*number] = std::move(branch);
    }
}

}  // namespace gpudap::gpu
