#include "debugger/run/probe_passage.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gpudap::debugger {

Task<std::optional<Resume>> ProbePassage::leave_probe(const Motion& step) {
    if (!queries_.has_built_probes() || !step.stepped_gpu_thread()) co_return std::nullopt;
    const AnyThread thread = step.asked.from.thread;
    std::uint64_t address = 0;
    try {
        const Stacks::Stack stack = co_await stacks_.stack(thread, 1);
        if (!stack.frames.empty()) address = stack.frames.front().address.value_or(0);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
        co_return std::nullopt;
    }
    const std::vector<PlacedProbe> probes = co_await queries_.probes_near(address);
    const auto is_ahead = [&](const PlacedProbe& probe) {
        const bool matters = step.is_by_instruction() || gates_.is_armed(probe.breakpoint_address);
        return matters && probe.start <= address && address < probe.end;
    };
    if (std::ranges::none_of(probes, is_ahead)) co_return std::nullopt;
    std::set<std::uint64_t> end{address_behind(probes, address)};
    co_await traps_.keep_only(std::move(end));
    co_return Resume{MotionKind::step_over, {thread}};
}

}  // namespace gpudap::debugger
