#include "backend/cuda/probes/service/alarm_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/service/copy_alarms.hpp"

namespace gpudap::backend::probes {
namespace {

using Record = helper::AlarmRecord;

bool is_in_state(const Record& record, Record::State state) {
    return record.state == static_cast<std::uint32_t>(state);
}

Dim3 as_dim3(const std::array<std::uint32_t, 3>& parts) {
    return {parts[0], parts[1], parts[2]};
}

std::string describe_operation(const Monitor& monitor, const Record::Lane& lane) {
    std::string text = monitor.formula;
    for (std::size_t operand = 1, at = 0; (at = text.find("{}")) != std::string::npos; ++operand) {
        const auto value = std::bit_cast<double>(lane.values.at(operand));
        text.replace(at, 2, std::isnan(value) ? "nan" : fmt::format("{:g}", value));
    }
    return text;
}

std::string describe_source(const Monitor& monitor, const Record::Lane& lane) {
    if ((lane.number_mode & number_mode::is_traced) == 0) {
        if (monitor.subject != Monitor::Subject::load) return {};
        if (!monitor.formula.empty()) return monitor.formula;
    }
    const bool is_shared = lane.is_shared != 0;
    return fmt::format(
        "from {}memory at {:#x}{}", is_shared ? "shared " : "", helper::in_its_space(lane.address, is_shared),
        (lane.number_mode & number_mode::is_unsure) != 0 ? " (or from another NaN that the thread has loaded)" : "");
}

std::string describe_manner(const Monitor& monitor) {
    if (monitor.form == Monitor::Form::matrix)
        return monitor.subject == Monitor::Subject::read ? "by its warp's matrix load" : "by its warp's matrix store";
    if (monitor.form == Monitor::Form::factor) return "by its warp's matrix product";
    if (monitor.form == Monitor::Form::texel) return "through a texture";
    return monitor.form == Monitor::Form::small_copy ? "by an asynchronous copy" : "";
}

void describe_access(const Monitor& monitor, const Record::Lane& lane, const WatchedRange& watched, Alarm& alarm) {
    const std::uint64_t start = helper::in_its_space(lane.address, lane.is_shared != 0);
    if (start >= watched.start + watched.size || watched.start >= start + lane.size) return;
    alarm.description = describe_manner(monitor);
    TouchedBytes& bytes =
        alarm.touched.emplace_back(TouchedBytes{static_cast<std::int64_t>(start - watched.start), lane.size});
    if (monitor.form == Monitor::Form::without_data) return;
    bytes.before = bytes_of(lane.values).substr(0, lane.size);
    bytes.after = bytes_of(lane.values).substr(helper::WatchTable::widest_access, lane.size);
}

}  // namespace

void AlarmReader::set_wanted(std::uint32_t kinds, const std::vector<WantedWatch>& watches) {
    memory_.watches = {};
    watch_ids_.clear();
    for (const auto& [id, range, accesses] : watches) {
        const Dim3 block = range.block.value_or(Dim3());
        memory_.watches.at(watch_ids_.size()) = {
            range.start, range.size, {block.x, block.y, block.z}, accesses, range.block ? 1U : 0U, range.buffer};
        watch_ids_.push_back(id);
    }
    memory_.gpu.monitoring = kinds;
}

void AlarmReader::add_build(MonitorList list) {
    if (list.first != 0) builds_[list.first] = std::move(list.monitors);
}

const Monitor* AlarmReader::find_monitor(std::uint32_t number) const {
    const auto build = builds_.find(number >> helper::monitor_index_bits << helper::monitor_index_bits);
    if (build == builds_.end() || number - build->first >= build->second.size()) return nullptr;
    return &build->second[number - build->first];
}

void AlarmReader::add_accesses(Alarm alarm, const Monitor& monitor, const Lane& lane,
                               std::vector<Alarm>& alarms) const {
    alarm.cause = monitor.subject == Monitor::Subject::read ? Alarm::Cause::read : Alarm::Cause::write;
    if (monitor.subject == Monitor::Subject::atomic) alarm.cause = Alarm::Cause::atomic;
    const std::array<helper::Watch, most_watches> watches = helper::placed_watches_of(memory_);
    for (std::size_t index = 0; index < watch_ids_.size(); ++index) {
        const helper::Watch& watch = watches.at(index);
        // The watches may have changed since the GPU compared them, but only it knows whose shared memory this is.
        const bool is_its_space =
            watch.is_shared == lane.is_shared && (watch.is_shared == 0 || ((lane.watches >> index) & 1) != 0);
        if (!is_its_space || watch.size == 0 || (watch.accesses & monitor.accesses()) == 0) continue;
        Alarm own = alarm;
        own.watch = watch_ids_[index];
        WatchedRange range{watch.start, watch.size};
        if (watch.is_shared != 0) range.block = as_dim3(watch.block);
        (monitor.form > Monitor::Form::without_data ? describe_bulk_copy : describe_access)(monitor, lane, range, own);
        if (!own.touched.empty()) alarms.push_back(std::move(own));
    }
}

std::vector<Alarm> AlarmReader::take_alarms() {
    std::vector<Alarm> alarms;
    for (Record& record : memory_.gpu.alarms) {
        if (!is_in_state(record, Record::State::raised)) continue;
        record.state = static_cast<std::uint32_t>(Record::State::answered);
        for (const Lane& lane : record.lanes) {
            const auto cause = static_cast<Record::Cause>(lane.cause);
            const Monitor* const monitor = find_monitor(lane.site);
            if (cause == Record::Cause::none || monitor == nullptr) continue;
            Alarm alarm{.grid = static_cast<std::int64_t>(record.launch),
                        .block = as_dim3(record.block),
                        .thread = as_dim3(lane.thread),
                        .line = monitor->line,
                        .library_line = monitor->library_line,
                        .doubt = monitor->doubt};
            if (cause == Record::Cause::access) {
                add_accesses(alarm, *monitor, lane, alarms);
                continue;
            }
            if (cause == Record::Cause::made_infinity) alarm.cause = Alarm::Cause::made_infinity;
            if (cause == Record::Cause::met_nan) alarm.cause = Alarm::Cause::met_nan;
            alarm.description =
                cause == Record::Cause::met_nan ? describe_source(*monitor, lane) : describe_operation(*monitor, lane);
            alarm.is_in_padding = (lane.number_mode & number_mode::is_padding) != 0;
            alarm.time = record.time;
            alarms.push_back(alarm);
            break;
        }
    }
    return alarms;
}

bool AlarmReader::has_raised_record() const {
    return std::ranges::any_of(memory_.gpu.alarms,
                               [](const Record& each) { return is_in_state(each, Record::State::raised); });
}

std::vector<Dim3> AlarmReader::blocks_with_records() const {
    std::vector<Dim3> blocks;
    for (const Record& record : memory_.gpu.alarms) {
        if (!is_in_state(record, Record::State::free)) blocks.push_back(as_dim3(record.block));
    }
    return blocks;
}

std::vector<std::string> AlarmReader::take_unmonitored_kernels() {
    const std::string_view all(memory_.unmonitored_kernels.begin(), memory_.unmonitored_kernels.end());
    std::vector<std::string> names;
    for (std::size_t end = 0; (end = all.find('\0', names_taken_)) != std::string_view::npos; names_taken_ = end + 1)
        names.emplace_back(all.substr(names_taken_, end - names_taken_));
    return names;
}

}  // namespace gpudap::backend::probes
