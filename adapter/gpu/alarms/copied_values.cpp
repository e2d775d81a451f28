#include "gpu/alarms/copied_values.hpp"

#include <algorithm>
#include <optional>

#include "gpu/alarms/copy_operations.hpp"

namespace gpudap::gpu {
namespace {

using backend::TouchedBytes;

/// To read so many needless bytes takes no longer than one more command.
constexpr std::uint64_t widest_gap = 1024;

/// The sizes are listed by their addresses.
Task<MemorySpans> read_spans(debugger::Debugger& debugger, backend::GpuThread thread, bool is_shared,
                             std::map<std::uint64_t, std::uint64_t> sizes) {
    const debugger::Memory::Route route{{thread},
                                        is_shared ? backend::MemorySpace::shared : backend::MemorySpace::global};
    MemorySpans spans;
    Work unreported;
    for (auto next = sizes.begin(); next != sizes.end();) {
        const std::uint64_t start = next->first;
        std::uint64_t end = start;
        for (; next != sizes.end() && next->first <= end + widest_gap; ++next)
            end = std::max(end, next->first + next->second);
        spans[start] = co_await debugger.memory().read(route, start, end - start, unreported);
    }
    co_return spans;
}

std::optional<std::string> bytes_at(const MemorySpans& spans, std::uint64_t address, std::uint64_t size) {
    auto span = spans.upper_bound(address);
    if (span == spans.begin()) return std::nullopt;
    const auto& [start, bytes] = *--span;
    if (address - start > bytes.size() || size > bytes.size() - (address - start)) return std::nullopt;
    return bytes.substr(address - start, size);
}

std::optional<std::string> bytes_written(const backend::UnstartedCopy& copy, const TouchedBytes& part,
                                         const MemorySpans& source) {
    if (part.source != 0) {
        const std::optional<std::string> sent = bytes_at(source, part.source, part.size);
        return sent ? result_of_copy(copy.operation, copy.type, part.before, *sent) : sent;
    }
    std::string filled;
    while (filled.size() < part.before.size()) filled += static_cast<char>(copy.filling >> (filled.size() % 2 * 8));
    return filled;
}

}  // namespace

std::vector<TouchedBytes> with_copied_values(const backend::Alarm& alarm, const MemorySpans& watched,
                                             const MemorySpans& source) {
    const backend::UnstartedCopy copy = alarm.copy.value_or(backend::UnstartedCopy());
    std::vector<TouchedBytes> runs;
    for (TouchedBytes part : alarm.touched) {
        part.before = bytes_at(watched, copy.watched.start + part.offset, part.size).value_or("");
        part.after =
            alarm.cause == backend::Alarm::Cause::read ? part.before : bytes_written(copy, part, source).value_or("");
        if (runs.empty() || runs.back().offset + runs.back().size != static_cast<std::uint64_t>(part.offset))
            runs.push_back({part.offset});
        runs.back().size += part.size;
        runs.back().before += part.before;
        runs.back().after += part.after;
    }
    return runs;
}

Task<std::vector<TouchedBytes>> read_copied_values(debugger::Debugger& debugger, backend::GpuThread thread,
                                                   backend::Alarm alarm) {
    const backend::UnstartedCopy copy = alarm.copy.value_or(backend::UnstartedCopy());
    std::map<std::uint64_t, std::uint64_t> own_sizes;
    std::map<std::uint64_t, std::uint64_t> source_sizes;
    for (const TouchedBytes& part : alarm.touched) {
        own_sizes[copy.watched.start + part.offset] = part.size;
        if (part.source != 0) source_sizes[part.source] = std::max(source_sizes[part.source], part.size);
    }
    backend::GpuThread owner = thread;
    owner.block = copy.watched.block.value_or(thread.block);
    MemorySpans watched;
    MemorySpans source;
    try {
        source = co_await read_spans(debugger, thread, copy.is_source_shared, source_sizes);
        watched = co_await read_spans(debugger, owner, copy.watched.block.has_value(), own_sizes);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
    }
    co_return with_copied_values(alarm, watched, source);
}

}  // namespace gpudap::gpu
