#include "differential/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "backend/labelled_text.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::differential {
namespace {

std::optional<GpuThread> thread_in_focus(const mi::Value& results) {
    const std::optional<mi::GpuFocus> focus = mi::read_gpu_focus(results);
    if (!focus || !focus->kernel || !focus->block || !focus->thread) return std::nullopt;
    return GpuThread{*focus->kernel, *focus->block, *focus->thread};
}

struct LineRow {
    mi::SourceLine source;
    std::string function;
    std::uint64_t end = 0;
};

/// This reads `Line 17 of "gelu.cu" starts at address 0x340 <gemm+3136> and ends at 0x440 <gemm+3392>.`
std::optional<LineRow> read_line_row(std::string_view text) {
    const std::optional<int> line = mi::to_number<int>(backend::text_between(text, "Line ", " "));
    const std::string_view ending = backend::text_between(text, " ends at ", " ");
    const auto end = mi::to_number<std::uint64_t>(ending.substr(0, ending.find('.')), 16);
    if (!line || !end) return std::nullopt;
    const std::string_view symbol = backend::text_between(text, " <", "> and ends at ");
    return LineRow{{std::string(backend::text_between(text, "\"", "\"")), *line},
                   std::string(symbol.substr(0, symbol.rfind('+'))),
                   *end};
}

}  // namespace

std::string coordinates_of(const Thread& thread) {
    const auto* const on_gpu = std::get_if<GpuThread>(&thread);
    if (on_gpu == nullptr) return fmt::format("host thread {}", static_cast<int>(std::get<mi::ThreadId>(thread)));
    return fmt::format("kernel {} block {} thread {}", on_gpu->kernel, mi::to_string(on_gpu->block),
                       mi::to_string(on_gpu->thread));
}

Reference::Reference(SideChannel& channel, const Thread& thread) : channel_(channel) {
    const SideChannel::Answer focus = channel_.ask(mi::Command("cuda-focus-query").verbatim("kernel block thread"));
    if (const std::optional<GpuThread> on_gpu = thread_in_focus(focus.record.results)) {
        former_thread_ = *on_gpu;
    } else {
        const mi::Value threads = require(mi::Command("thread-list-ids"));
        former_thread_ = mi::ThreadId{threads["current-thread-id"].number<int>().value_or(1)};
    }
    former_level_ = mi::read_frame(require(mi::Command("stack-info-frame"))["frame"]).level;
    exists_ = select(thread);
}

mi::Value Reference::require(const mi::Command& command) {
    const mi::ResultRecord record = channel_.ask(command).record;
    if (record.failed())
        throw std::runtime_error("The debugger refused " + command.text() + ": " + record.error_message());
    return record.results;
}

bool Reference::select(const Thread& thread) {
    if (const auto* const on_host = std::get_if<mi::ThreadId>(&thread))
        return !channel_.ask(mi::commands::select_thread(*on_host)).record.failed();
    const SideChannel::Answer moved = channel_.ask(mi::Command("cuda-focus-switch").verbatim(coordinates_of(thread)));
    return thread_in_focus(moved.record.results) == std::get<GpuThread>(thread);
}

void Reference::leave() {
    if (!select(former_thread_)) throw std::runtime_error("Cannot go back to " + coordinates_of(former_thread_));
    select_frame(former_level_);
}

std::vector<mi::Frame> Reference::stack() {
    return mi::read_stack(require(mi::Command("stack-list-frames")));
}

void Reference::select_frame(int level) {
    require(mi::commands::select_frame(level));
    level_ = level;
}

bool Reference::misreads(const std::string& variable) {
    const int level = level_;
    const std::string address = print("&" + variable);
    if (address.find("in register ") != std::string::npos && address.find('/') == std::string::npos)
        return print("sizeof(" + variable + ")") == "8";
    if (level == 0) return false;
    const std::string trace = channel_.ask(mi::commands::console("with debug frame 1 -- output " + variable)).log;
    const std::size_t slash = trace.find("/$R");
    if (slash == std::string::npos) return false;
    const std::size_t lower = trace.rfind('R', slash);
    const std::string both = "(long)$" + trace.substr(lower, slash - lower) + " << 32 ^ " +
                             trace.substr(slash + 1, trace.find(')', slash) - slash - 1);
    select_frame(0);
    const std::string present = print(both);
    select_frame(level);
    return print(both) != present;
}

std::vector<mi::Variable> Reference::locals() {
    return mi::read_variables(channel_.ask(mi::commands::list_variables(mi::commands::Values::all)).record.results);
}

std::string Reference::print(const std::string& arguments) {
    const SideChannel::Answer answer = channel_.ask(mi::commands::console("print " + arguments));
    if (answer.record.failed()) return "<error: " + answer.record.error_message() + ">";
    const std::size_t equals = answer.console.find(" = ");
    if (equals == std::string::npos) throw std::runtime_error("print " + arguments + " gave: " + answer.console);
    return std::string(mi::trim(std::string_view(answer.console).substr(equals + 3)));
}

std::vector<GpuThread> Reference::other_threads(const GpuThread& thread) {
    std::vector<GpuThread> others;
    const auto add = [&](const std::optional<mi::Dim3>& block, const std::optional<mi::Dim3>& index) {
        if (!block || !index) return;
        const GpuThread other{thread.kernel, *block, *index};
        if (other != thread && std::ranges::count(others, other) == 0) others.push_back(other);
    };
    std::vector<mi::LaneRow> lanes = mi::read_lane_table(require(mi::Command("cuda-info-lanes")));
    std::erase_if(lanes, [](const mi::LaneRow& lane) { return lane.state == "inactive"; });
    if (!lanes.empty()) add(thread.block, lanes.back().thread);

    std::vector<mi::Dim3> blocks{thread.block};
    const mi::Command of_kernel = mi::Command("cuda-info-blocks").word("kernel").number(thread.kernel);
    const std::vector<mi::BlockRow> resident = mi::read_block_table(require(of_kernel));
    if (!resident.empty()) blocks.push_back(resident.back().last.value_or(thread.block));
    for (const mi::Dim3& block : blocks) {
        const std::string filter = fmt::format("kernel {} block {}", thread.kernel, mi::to_string(block));
        const std::vector<mi::GpuThreadRow> rows =
            mi::read_gpu_thread_table(require(mi::Command("cuda-info-threads").verbatim(filter)));
        if (!rows.empty()) add(block, rows.back().last_thread);
    }
    return others;
}

// `-symbol-list-lines` would often give only the host's half of a file.
std::vector<mi::SourceLine> Reference::lines_ahead(const mi::Frame& frame, std::size_t most) {
    const auto row_at = [this](std::uint64_t address) {
        return read_line_row(channel_.ask(mi::commands::console(fmt::format("info line *{:#x}", address))).console);
    };
    const std::optional<LineRow> first = row_at(frame.address.value_or(0));
    std::vector<mi::SourceLine> lines;
    if (!first) return lines;
    for (std::optional<LineRow> row = first; row && row->function == first->function && lines.size() < most;
         row = row_at(row->end)) {
        if (row->source != first->source) lines.push_back(row->source);
    }
    return lines;
}

}  // namespace gpudap::differential
