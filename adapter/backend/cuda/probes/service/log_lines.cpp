#include "backend/cuda/probes/service/log_lines.hpp"

#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <utility>

#include "backend/cuda/probes/log_records.hpp"
#include "base/counts.hpp"

namespace gpudap::backend::probes {
namespace {

std::string line_for(const LogRecord& record, const ProbeRequest& request) {
    std::string line = fmt::format("[block {} thread {}] ", mi::to_string(record.block), mi::to_string(record.thread));
    auto value = record.values.begin();
    for (const LogPiece& piece : request.log_message)
        line += piece.is_expression ? as_debugger_prints(*value++) : piece.text;
    return line + "\n";
}

std::string character_literal(unsigned char code) {
    constexpr std::string_view escaped = "\a\b\t\n\v\f\r'\\";
    if (const std::size_t found = escaped.find(static_cast<char>(code)); found != std::string_view::npos)
        return fmt::format("'\\{}'", std::string_view("abtnvfr'\\")[found]);
    return code >= ' ' && code <= '~' ? fmt::format("'{}'", static_cast<char>(code)) : fmt::format("'\\{:03o}'", code);
}

}  // namespace

std::string as_debugger_prints(const expr::Value& value) {
    const bool is_single = value.type == expr::Type::single_float;
    if (expr::is_floating(value.type) && std::isnan(value.real)) {
        const std::uint64_t fraction = std::bit_cast<std::uint64_t>(value.real) & ((std::uint64_t{1} << 52) - 1);
        return fmt::format("{}nan({:#x})", std::signbit(value.real) ? "-" : "", fraction >> (is_single ? 29 : 0));
    }
    if (expr::is_floating(value.type)) return fmt::format("{:.{}g}", value.real, is_single ? 9 : 17);
    if (value.type == expr::Type::boolean) return value.integer != 0 ? "true" : "false";
    if (expr::size_of(value.type) > 1) return fmt::format("{}", value.integer);
    return fmt::format("{} {}", value.integer, character_literal(static_cast<unsigned char>(value.integer)));
}

// A halt may find a warp in the middle of its record, so the later records are taken without waiting for it.
std::string LogLines::take_lines() {
    const std::uint64_t written = std::atomic_ref(memory_.gpu.log_count).load();
    if (written == records_taken_) return {};
    std::map<std::uint64_t, std::string> lines;
    for (helper::LoggedThread& slot : memory_.gpu.log) {
        const auto site = std::atomic_ref(slot.check).load() != 0 ? sites_.find(slot.origin[0]) : sites_.end();
        const std::optional<LogRecord> record =
            site != sites_.end() ? read_log_record(slot, site->second.logged_types) : std::nullopt;
        if (!record) continue;
        slot = {};
        ++records_taken_;
        if (const auto request = requests_.find(site->second.request); request != requests_.end())
            lines[record->index] = line_for(*record, request->second);
    }
    memory_.log_count_read = written;
    std::string text;
    for (const auto& [index, line] : lines) text += line;
    return text;
}

std::string LogLines::take_summary() {
    std::string text;
    for (const auto& [id, request] : requests_) {
        std::uint64_t total = 0;
        for (const auto& part : memory_.gpu.lines_left_out) total += request.log_message.empty() ? 0 : part.at(id);
        if (const std::uint64_t count = total - std::exchange(told_left_out_[id], total))
            text += fmt::format("{} left out {}, past its limit of {} for one launch.\n", request.name,
                                count_of(count, "line"), with_commas(most_lines_per_launch));
    }
    return text;
}

std::string LogLines::take_loss() {
    const std::uint64_t taken = std::exchange(records_taken_, memory_.gpu.log_count);
    if (taken >= records_taken_) return {};
    return fmt::format("Logpoints lost {}, which the GPU did not finish or wrote too quickly.\n",
                       count_of(records_taken_ - taken, "line"));
}

}  // namespace gpudap::backend::probes
