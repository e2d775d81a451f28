#include "debugger/probes/monitors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/generated_names.hpp"
#include "backend/short_names.hpp"

namespace gpudap::debugger {
namespace {

std::uint32_t monitoring_for(mi::commands::Access access) {
    using mi::commands::Access;
    return (access != Access::read ? backend::monitoring::writes : 0) |
           (access != Access::write ? backend::monitoring::reads : 0);
}

}  // namespace

std::string list_kernel_names(std::span<const std::string> names) {
    constexpr std::size_t most_named = 8;
    const std::string rest = names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
    return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most_named)), ", "), rest);
}

// The advice after the reason is about conditions.
std::string Monitors::why_impossible() const {
    const std::string& reason = queries_.why_no_helper();
    return queries_.has_helper() ? "" : reason.substr(0, reason.find(". "));
}

void Monitors::stop_at_numbers(std::uint32_t kinds) {
    const bool is_new = (kinds & ~std::exchange(numbers_, kinds)) != 0;
    if (is_new && bindings_.is_open() && !queries_.has_helper())
        print_(fmt::format("No kernel will stop at a NaN or an infinity, because {}.\n", why_impossible()));
    follow_bindings();
}

mi::Command Monitors::wanted_monitoring() {
    std::vector<std::string> watches;
    accesses_ = 0;
    for (const SharedBinding& binding : bindings_.is_open() ? bindings_.all() : std::vector<SharedBinding>()) {
        const auto* const data = std::get_if<WatchedGpuData>(&binding->spec.place);
        BreakpointStatus& status = binding->status;
        if (data == nullptr || status.state == BreakpointStatus::State::failed) continue;
        if (!queries_.has_helper()) {
            status.set(BreakpointStatus::State::failed,
                       "The GPU's memory cannot be watched, because " + why_impossible() + ".");
        } else if (watches.size() == backend::most_watches) {
            status.set(
                BreakpointStatus::State::failed,
                fmt::format("The GPU has {} data breakpoints already. Remove one, or watch a range.", watches.size()));
        } else {
            status.set(BreakpointStatus::State::bound, {});
            accesses_ |= monitoring_for(data->access);
            watches.push_back(
                backend::spell_tuple({{"id", backend::spell_number(static_cast<int>(status.id))},
                                      {"range", backend::spell_range(data->range)},
                                      {"accesses", backend::spell_number(monitoring_for(data->access))}}));
        }
    }
    const std::uint32_t kinds = bindings_.is_open() ? numbers_ | accesses_ : 0;
    return backend::probe_command("monitor",
                                  {{"kinds", backend::spell_number(kinds)}, {"watches", backend::spell_list(watches)}});
}

void Monitors::follow_bindings() {
    const mi::Command command = wanted_monitoring();
    const std::uint32_t kinds = numbers_ | accesses_;
    if (!queries_.has_helper() || (kinds == 0 && posted_.empty()) ||
        std::exchange(posted_, command.text()) == command.text())
        return;
    channel_.post(command, link::Effect::unrecorded);
    gates_.ask_for_monitors(kinds);
}

Task<bool> Monitors::reach_running_launch() {
    if (posted_.empty()) co_return false;
    const link::Reply reply = co_await channel_.send(wanted_monitoring(), link::Effect::control);
    const mi::Value& answer = reply.record.results;
    Work work;
    for (const mi::Field& address : answer["addresses"].fields()) {
        const MemoryPlace place{address.value.number<std::uint64_t>().value_or(0), MemorySpace::global};
        const Memory::Route route = co_await memory_.route_to(place, NoThread{});
        co_await memory_.write(route, place.address, mi::from_hex(answer["table"].view()), true, work);
    }
    co_return (accesses_ & ~backend::number_in(answer, "running")) == 0;
}

Task<backend::WatchedRange> Monitors::lasting_name_for(backend::WatchedRange range) {
    const mi::Command question = backend::probe_command("name-range", {{"range", backend::spell_range(range)}});
    const link::Reply reply = co_await channel_.send(question, link::Effect::control);
    co_return backend::read_range(reply.require()["range"]);
}

Task<bool> Monitors::may_have_been_written(backend::WatchedRange range) {
    const mi::Command question =
        backend::probe_command("ask-buffer", {{"buffer", backend::spell_number(range.buffer)}});
    const link::Reply reply = co_await channel_.send(question, link::Effect::control);
    co_return backend::number_in(reply.require(), "unused") == 0;
}

void Monitors::on_record(const mi::AsyncRecord& record) {
    const mi::Value& fields = record.results;
    if (record.name == "alarm") alarms_.push_back(backend::read_alarm(fields));
    if (record.name == "monitors-waiting") waiting_blocks_ = mi::read_each(fields["blocks"], backend::read_dim3);
    if (record.name == "kernel-unmonitored") {
        const std::string symbol = fields["name"].text();
        const std::string name = symbol.empty() ? "a kernel of unknown name"
                                                : backend::short_function_name(backend::whole_function_name(symbol));
        if (std::ranges::count(unmonitored_, name) == 0) unmonitored_.push_back(name);
    }
    const bool is_refused =
        record.name == "probe-refused" && backend::number_in(fields, "request") == gates_.monitor_request();
    if (is_refused && refusals_.insert(fields["reason"].text()).second)
        print_(fmt::format("A module's kernels cannot be watched, because {}.\n", fields["reason"].view()));
}

bool Monitors::has_warp_waiting_in(backend::Dim3 block) const {
    return std::ranges::count(waiting_blocks_, block) > 0;
}

std::string Monitors::take_unmonitored_notice() {
    const auto untold = std::span(unmonitored_).subspan(std::exchange(unmonitored_told_, unmonitored_.size()));
    if (untold.empty()) return {};
    return fmt::format(
        "These kernels have run unwatched: {}. Only code that was built with line information can be watched.\n",
        list_kernel_names(untold));
}

}  // namespace gpudap::debugger
