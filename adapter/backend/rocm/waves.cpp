#include "backend/rocm/waves.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/labelled_text.hpp"
#include "backend/shapes.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

constexpr std::uint32_t gfx9_wave_size = 64;

Dim3 blocks_in(Dim3 extent, Dim3 block) {
    const auto count = [](std::uint32_t whole, std::uint32_t part) { return ((whole - 1) / part) + 1; };
    return {count(extent.x, block.x), count(extent.y, block.y), count(extent.z, block.z)};
}

/// The symbol reads "reduce(float const*, int) in section .text of URI". A template's name comes after its return type.
std::string kernel_name_in(std::string_view symbol) {
    if (symbol.find(" in section ") == std::string_view::npos) return {};
    std::string_view name = symbol.substr(0, symbol.find(" in section "));
    if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
    int depth = 0;
    for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
        depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
        if (depth == 0) return std::string(name.substr(0, at));
    }
    return std::string(name);
}

/// MI does not give a cluster's size, but a debugger that has clusters knows `blockIdx`.
Task<std::optional<Dim3>> ask_for_block(link::Channel& channel, mi::ThreadId wave) {
    mi::Command command("data-evaluate-expression");
    command.word("--thread").number(static_cast<int>(wave)).argument("blockIdx");
    const link::Reply reply = co_await channel.send(command, link::Effect::control);
    const std::string text = reply.record.results["value"].text();
    co_return mi::parse_dim3(fmt::format("({},{},{})", text_between(text, "x = ", ","), text_between(text, "y = ", ","),
                                         text_between(text, "z = ", "}")));
}

}  // namespace

mi::Command list_lanes_of(mi::ThreadId wave) {
    return mi::Command("lane-info").word("--thread").number(static_cast<int>(wave));
}

Task<> Waves::read_dispatches(link::Channel& channel) {
    if (has_dispatches_) co_return;
    const mi::Command command("dispatch-info");
    const link::Reply reply = co_await channel.send(command, link::Effect::control);
    std::vector<Launch> found;
    std::vector<link::Request> questions;
    for (const mi::amd::Dispatch& each : mi::amd::read_dispatches(reply.require())) {
        if (!each.id || !each.grid || !each.workgroup) continue;
        found.push_back(
            {{each.agent.value_or(0), *each.id, "", blocks_in(*each.grid, *each.workgroup), *each.workgroup},
             *each.grid});
        questions.push_back(
            {.command = mi::commands::console(fmt::format("info symbol {:#x}", each.kernel_address.value_or(0))),
             .effect = link::Effect::control,
             .captures_console = true});
    }
    const std::vector<link::Reply> names = co_await channel.send(std::move(questions));
    for (std::size_t index = 0; index < found.size(); ++index) {
        found[index].kernel.name = kernel_name_in(names[index].console);
        launches_.try_emplace(found[index].kernel.id, found[index]);
    }
    has_dispatches_ = true;
}

Task<> Waves::add(link::Channel& channel, mi::Thread thread) {
    const std::optional<mi::amd::TargetId> parsed = mi::amd::parse_target_id(thread.target_id);
    if (!parsed || waves_.contains(thread.id)) co_return;
    const mi::amd::TargetId id = *parsed;
    std::optional<Dim3> block = id.workgroup;
    if (id.cluster) block = co_await ask_for_block(channel, thread.id);

    Wave wave{.device = id.agent.value_or(0), .frame = thread.frame.value_or(mi::Frame{})};
    if (block && id.wave_in_workgroup && id.dispatch && launches_.contains(*id.dispatch)) {
        wave.kernel = *id.dispatch;
        wave.block = *block;
        wave.number = *id.wave_in_workgroup;
    } else {
        wave.block = {static_cast<std::uint32_t>(id.wave), 0, 0};
        Kernel& unknown = launches_[unknown_dispatch].kernel;
        unknown.device = wave.device;
        unknown.name = "(unknown dispatch: a wave stands as a block)";
        unknown.grid_dim = {std::max(unknown.grid_dim.x, wave.block.x + 1), 1, 1};
    }
    wave.device = launches_[wave.kernel].kernel.device;
    waves_[thread.id] = wave;
    ids_[{wave.kernel, wave.block.x, wave.block.y, wave.block.z, wave.number}] = thread.id;
    co_await measure(channel, thread.id);
}

// Since gfx10, each kernel is compiled for waves of either size.
Task<> Waves::measure(link::Channel& channel, mi::ThreadId id) {
    const Wave wave = waves_.at(id);
    if (launches_[wave.kernel].has_warp_size) co_return;
    const bool is_always_wide = wave.frame.architecture.starts_with("amdgcn:gfx9");
    std::uint32_t size = gfx9_wave_size;
    if (!is_always_wide) {
        const link::Reply reply = co_await channel.send(list_lanes_of(id), link::Effect::control);
        size = std::max(static_cast<std::uint32_t>(mi::amd::read_lanes(reply.require()).size()), 1U);
    }
    for (auto& [kernel_id, launch] : launches_) {
        if (kernel_id != wave.kernel && (!is_always_wide || launch.kernel.device != wave.device)) continue;
        launch.kernel.warp_size = size;
        launch.has_warp_size = true;
        if (kernel_id == unknown_dispatch) launch.kernel.block_dim = {size, 1, 1};
    }
}

Task<> Waves::look_up(link::Channel& channel, mi::ThreadId id) {
    co_await read_dispatches(channel);
    const link::Reply reply = co_await channel.send(mi::commands::describe_thread(id), link::Effect::control);
    const std::vector<mi::Thread> threads = mi::read_threads(reply.require());
    for (const mi::Thread& thread : threads) co_await add(channel, thread);
}

Task<std::optional<mi::ThreadId>> Waves::look_up_all(link::Channel& channel) {
    if (knows_all_) co_return current_;
    co_await read_dispatches(channel);
    const link::Reply reply = co_await channel.send(mi::commands::list_threads(), link::Effect::control);
    const std::vector<mi::Thread> threads = mi::read_threads(reply.require());
    for (const mi::Thread& thread : threads) co_await add(channel, thread);
    if (const auto id = reply.record.results["current-thread-id"].number<int>()) current_ = mi::ThreadId{*id};
    knows_all_ = true;
    co_return current_;
}

Task<std::vector<Kernel>> Waves::kernels(link::Channel& channel) {
    co_await read_dispatches(channel);
    const auto is_unsure = [](const auto& entry) {
        return entry.first == unknown_dispatch || !entry.second.has_warp_size;
    };
    if (launches_.empty() || std::ranges::any_of(launches_, is_unsure)) co_await look_up_all(channel);
    std::vector<Kernel> found;
    for (const auto& [id, launch] : launches_) {
        if (launch.has_warp_size) found.push_back(launch.kernel);
    }
    co_return found;
}

const Kernel* Waves::kernel(std::int64_t id) const {
    const auto found = launches_.find(id);
    return found != launches_.end() && found->second.has_warp_size ? &found->second.kernel : nullptr;
}

Dim3 Waves::size_of_block(const Launch& launch, Dim3 block) {
    const Dim3 full = launch.kernel.block_dim;
    if (launch.kernel.id == unknown_dispatch) return full;
    const auto clip = [](std::uint64_t size, std::uint64_t index, std::uint64_t extent) {
        return static_cast<std::uint32_t>(std::min(size, extent - std::min(extent, index * size)));
    };
    return {clip(full.x, block.x, launch.extent.x), clip(full.y, block.y, launch.extent.y),
            clip(full.z, block.z, launch.extent.z)};
}

std::optional<GpuThread> Waves::thread_at(WaveLane position) const {
    const auto found = waves_.find(position.wave);
    if (found == waves_.end() || kernel(found->second.kernel) == nullptr) return std::nullopt;
    const Wave& wave = found->second;
    const Launch& launch = launches_.at(wave.kernel);
    const Dim3 size = size_of_block(launch, wave.block);
    const std::uint64_t flat = (std::uint64_t{wave.number} * launch.kernel.warp_size) + position.lane;
    if (position.lane >= launch.kernel.warp_size || flat >= volume(size)) return std::nullopt;
    return GpuThread{wave.device, wave.kernel, wave.block, unflatten(flat, size)};
}

std::optional<Waves::WaveLane> Waves::lane_of(const GpuThread& thread) const {
    if (kernel(thread.kernel) == nullptr) return std::nullopt;
    const Launch& launch = launches_.at(thread.kernel);
    const Dim3 size = size_of_block(launch, thread.block);
    const auto flat = static_cast<std::uint32_t>(flatten(thread.thread, size));
    const auto found =
        ids_.find({thread.kernel, thread.block.x, thread.block.y, thread.block.z, flat / launch.kernel.warp_size});
    if (!is_inside(thread.thread, size) || found == ids_.end()) return std::nullopt;
    return WaveLane{found->second, flat % launch.kernel.warp_size};
}

std::optional<GpuPlace> Waves::place_in(const mi::Value& results) const {
    const std::optional<int> wave = results[results.has("new-thread-id") ? "new-thread-id" : "thread-id"].number<int>();
    const std::optional<std::uint32_t> lane = results["lane-id"].number<std::uint32_t>();
    const std::optional<GpuThread> thread = wave && lane ? thread_at({mi::ThreadId{*wave}, *lane}) : std::nullopt;
    return thread ? std::optional(GpuPlace{*thread}) : std::nullopt;
}

}  // namespace gpudap::backend
