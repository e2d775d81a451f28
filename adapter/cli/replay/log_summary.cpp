#include "cli/replay/log_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "backend/log_reader.hpp"
#include "cli/printable.hpp"
#include "debugger/run/recent_text.hpp"
#include "debugger/run/stop.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/thread_locations.hpp"
#include "mi/parser.hpp"

namespace gpudap::cli {
namespace {

constexpr std::size_t most_commands_ranked = 5;
constexpr std::size_t longest_command_shown = 100;
constexpr std::size_t most_commands_unanswered = 10'000;

std::string describe_frame(const std::optional<mi::Frame>& frame) {
    if (!frame || frame->function.empty()) return {};
    return ": " + frame->function + (frame->source ? " at " + to_string(gpu::CodePlace{frame->source}) : "");
}

class Summariser {
public:
    explicit Summariser(std::ostream& story) : story_(story) {}
    void read(const recording::LogLine& line, bool is_last) {
        const std::size_t token_size = std::min(line.text.find_first_not_of("0123456789"), line.text.size());
        if (line.is_command) {
            const auto token = mi::to_number<mi::Token>(std::string_view(line.text).substr(0, token_size));
            sent_[token] = {true, std::string(mi::trim(line.text.substr(token_size, longest_command_shown))),
                            line.seconds};
            if (sent_.size() > most_commands_unanswered) sent_.erase(sent_.begin());
            return;
        }
        // A program that shares the debugger's output may leave a line of its own unfinished.
        const std::size_t stop_at = line.text.find("*stopped,");
        const bool is_buried =
            stop_at != std::string::npos && std::holds_alternative<mi::TextLine>(mi::parse_line(line.text));
        const std::string text = line.text.substr(is_buried ? stop_at : 0);
        const mi::Record record = mi::parse_line(text);
        if (const auto* result = std::get_if<mi::ResultRecord>(&record)) on_result(*result, line.seconds);
        if (const auto* stream = std::get_if<mi::StreamRecord>(&record)) recent_console_.add(stream->text);
        if (const auto* async = std::get_if<mi::AsyncRecord>(&record); async != nullptr && async->is_stop())
            on_stop(async->results, line.seconds);
        if (std::holds_alternative<mi::ParseError>(record) && text.starts_with("*stopped") && !is_last)
            on_cut_stop(text, line.seconds);
    }

    std::string finish() {
        release_held_stop();
        if (running_) say("The log ends with the program running.");
        if (!has_spoken_) say("It holds no stop and no error.");
        std::string slowest = durations_.empty() ? "" : "The slowest commands:\n";
        for (const auto& [seconds, command] : durations_)
            slowest += printable(fmt::format("{:9.3f} s  {}", seconds, command)) + "\n";
        return slowest;
    }

private:
    void say(const std::string& line) {
        if (held_ && held_->later_lines.size() == most_lines_held) release_held_stop();
        if (held_) held_->later_lines.push_back(line);
        if (!held_) story_ << printable(line) << '\n';
        has_spoken_ = true;
    }

    void release_held_stop() {
        const std::optional<HeldStop> held = std::exchange(held_, std::nullopt);
        if (!held) return;
        say(held->opening + reader_.describe_unplaced_thread(held->stop).value_or("") +
            describe_frame(held->stop.frame));
        for (const std::string& line : held->later_lines) say(line);
    }

    void note_duration(const recording::LogLine& command, std::optional<double> now, std::string_view remark) {
        if (!command.seconds || !now || *now < *command.seconds) return;
        durations_.emplace(*now - *command.seconds, command.text + std::string(remark));
        if (durations_.size() > most_commands_ranked) durations_.erase(std::prev(durations_.end()));
    }

    void on_result(const mi::ResultRecord& result, std::optional<double> seconds) {
        const recording::LogLine command = std::exchange(sent_[result.token], {});
        sent_.erase(result.token);
        reader_.note(result.results);
        if (result.resumed()) {
            running_ = command;
            return;
        }
        note_duration(command, seconds, "");
        if (result.failed())
            say(fmt::format("Error{}{}: {}", command.text.empty() ? "" : " in ", command.text,
                            mi::trim(result.error_message())));
        const std::optional<backend::GpuPlace> place = reader_.stops_for(result.results).read_place(result.results);
        if (place && result.name == "connected") {
            on_stop(result.results, seconds);
        } else if (place && std::exchange(focus_, place->thread) != place->thread) {
            say("  The focus moves to " + gpu::describe_position(place->thread) +
                describe_frame(mi::read_stop(result.results).frame));
        }
    }

    /// Shows the fields that are whole.
    void on_cut_stop(const std::string& text, std::optional<double> seconds) {
        if (const std::optional<mi::AsyncRecord> stop = mi::parse_cut_stop(text)) on_stop(stop->results, seconds);
        say("  The log holds only part of this stop.");
    }

    void on_stop(const mi::Value& results, std::optional<double> seconds) {
        release_held_stop();
        if (const std::optional<recording::LogLine> resume = std::exchange(running_, std::nullopt))
            note_duration(*resume, seconds, ", until it stopped");
        const mi::Stop raw = mi::read_stop(results);
        if (raw.reason == mi::StopReason::exited || raw.reason == mi::StopReason::killed_by_signal) {
            say(raw.exit_code ? fmt::format("The program exited with code {}.", *raw.exit_code)
                              : "The program was ended by " + raw.signal_name + ".");
            return;
        }
        // Some adapters halt at each library for their own ends, and their users never see that.
        if (raw.reason == mi::StopReason::caught_event && !raw.breakpoint) return;
        const debugger::Stop stop =
            debugger::interpret_stop(results, reader_.stops_for(results), raw.thread.has_value());
        const auto* const on_gpu = std::get_if<backend::GpuThread>(&stop.thread);
        focus_ = on_gpu != nullptr ? std::optional(*on_gpu) : std::nullopt;
        const std::string console = recent_console_.take();
        const std::string opening = fmt::format("Stop {}, {}, ", ++stops_, to_string(stop.reason));
        std::optional<backend::GpuThread> thread = focus_;
        const bool is_unplaced = reader_.describe_unplaced_thread(raw).has_value();
        if (const auto announced = is_unplaced ? reader_.read_announced_place(console) : std::nullopt)
            thread = announced->thread;
        if (is_unplaced && !thread) {
            held_ = {opening + "in ", raw};
        } else {
            say(opening + (thread ? "in " + gpu::describe_position(*thread) : "on the host") +
                describe_frame(raw.frame));
        }
        if (const std::optional<backend::ApiError> error = reader_.read_api_error(results, console)) {
            say(fmt::format("  {} failed with {} ({}).", error->call, error->code, error->meaning));
            if (!error->reason.empty()) say("  The driver says: " + error->reason);
        } else if (!stop.explanation.empty()) {
            say("  " + stop.explanation);
        }
    }

    /// A tool lists the threads only after a stop, so a stop that lacks its coordinates waits for those.
    struct HeldStop {
        std::string opening;
        mi::Stop stop;
        std::vector<std::string> later_lines;
    };
    static constexpr std::size_t most_lines_held = 1000;

    backend::LogReader reader_;
    std::optional<HeldStop> held_;
    std::ostream& story_;
    bool has_spoken_ = false;
    debugger::RecentText recent_console_;
    std::map<std::optional<mi::Token>, recording::LogLine> sent_;
    /// This command set the program running.
    std::optional<recording::LogLine> running_;
    std::multimap<double, std::string, std::greater<>> durations_;
    std::optional<backend::GpuThread> focus_;
    int stops_ = 0;
};

}  // namespace

std::string summarise(TextLines text, const recording::LogFormat& format, std::ostream& story) {
    Summariser summariser(story);
    recording::read_log(std::move(text), format, [&summariser](const recording::LogLine& line, bool is_last) {
        summariser.read(line, is_last);
    });
    return summariser.finish();
}

}  // namespace gpudap::cli
