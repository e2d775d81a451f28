#include "recording/replay_link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <utility>

#include "link/channel.hpp"
#include "mi/parser.hpp"
#include "mi/variable.hpp"

namespace gpudap::recording {
namespace {

constexpr std::size_t everything = std::numeric_limits<std::size_t>::max();

std::string describe(const std::string& command, const std::string& context) {
    return context.empty() ? command : command + " in " + context;
}

ReplayIndex::Source entries_of(const std::shared_ptr<const Recording>& recording) {
    return [recording, next = std::size_t{0}]() mutable {
        return next < recording->entries.size() ? std::optional(recording->entries[next++]) : std::nullopt;
    };
}

bool ends_run(const std::string& line) {
    const mi::Record record = mi::parse_line(line);
    return mi::may_end_run(record) || std::holds_alternative<mi::ResultRecord>(record);
}

}  // namespace

ReplayLink::ReplayLink(EventLoop& loop, const std::shared_ptr<const Recording>& recording, Pace pace)
    : ReplayLink(loop, recording, entries_of(recording), pace) {}

ReplayLink::ReplayLink(EventLoop& loop, std::shared_ptr<const Recording> outline, ReplayIndex::Source entries,
                       Pace pace)
    : recording_(std::move(outline)),
      index_(std::move(entries)),
      pace_(pace),
      held_from_(pace == Pace::stop_to_stop ? everything : 0),
      delivery_(loop) {}

void ReplayLink::start(Listener& listener) {
    listener_ = &listener;
    release();
}

void ReplayLink::send(mi::Token first_token, std::span<const link::Request> requests) {
    for (const link::Request& request : requests) waiting_.emplace_back(first_token++, request);
    answer_waiting();
}

void ReplayLink::release() {
    answer_waiting();
    emit_unasked(held_from_);
}

// A pause or a cancel must find long work as far along as it was in the recorded run.
bool ReplayLink::must_wait(const link::Request& request) const {
    if (pace_ != Pace::as_recorded || (request.effect != link::Effect::read && request.effect != link::Effect::select))
        return false;
    const std::string key = index_.key(request.effect, request.context, recorded_command(request), writes_);
    const auto filed = leg().exchanges.find(key);
    const std::size_t asked = times_asked_.contains(key) ? times_asked_.at(key) : 0;
    return filed != leg().exchanges.end() && asked < filed->second.size() &&
           filed->second[asked].result_position >= held_from_;
}

void ReplayLink::answer_waiting() {
    while (!waiting_.empty() && !must_wait(waiting_.front().second)) {
        const auto [token, request] = std::move(waiting_.front());
        waiting_.pop_front();
        answer(token, request);
    }
}

void ReplayLink::close() {
    emit_unasked(everything);
    emit(Entry::Kind::closed, "The replay has ended.");
}

const ReplayLink::Exchange* ReplayLink::find(const std::string& key) {
    const auto found = leg().exchanges.find(key);
    if (found == leg().exchanges.end()) return nullptr;
    const Exchange& exchange = found->second[std::min(times_asked_[key]++, found->second.size() - 1)];
    return exchange.result.empty() && pace_ == Pace::stop_to_stop ? nullptr : &exchange;
}

void ReplayLink::answer(mi::Token token, const link::Request& request) {
    if (request.effect == link::Effect::unrecorded) {
        emit_line(std::to_string(token) + "^done");
        return;
    }
    index_.forget_past_legs();
    const Exchange* const next = next_resume();
    const bool is_next =
        next != nullptr && next->command == recorded_command(request) && next->context == request.context;
    // A resume that first failed and later worked is filed both ways; the failures come first.
    const std::string key = index_.key(request.effect, request.context, recorded_command(request), writes_);
    const auto filed = leg().exchanges.find(key);
    const bool answers_left = filed != leg().exchanges.end() && times_asked_[key] < filed->second.size();

    if (is_next && !answers_left) {
        resume(token, *next, true);
    } else if (next != nullptr && request.effect == link::Effect::proceed && pace_ == Pace::stop_to_stop) {
        resume(token, *next, false);
    } else if (const Exchange* exchange = find(key)) {
        if (request.effect == link::Effect::write) writes_.push_back(exchange->command);
        // The adapter chose this path, in a folder of its own. A recording never does.
        if (exchange->file_bytes && !request.answer_file.empty())
            std::ofstream(request.answer_file, std::ios::binary) << *exchange->file_bytes;
        play(token, *exchange);
    } else if (const Exchange* const earlier = find_earlier_aggregate(request)) {
        play(token, *earlier);
    } else {
        refuse(token, request);
    }
}

// A walk may make the variable object of a struct or an array only when it is opened, where the recorded run made it
// before a write. That object still serves: it holds no value, and its children are found by the writes so far.
const ReplayLink::Exchange* ReplayLink::find_earlier_aggregate(const link::Request& request) {
    const std::string& command = request.command.text();
    if (pace_ != Pace::stop_to_stop || !command.starts_with("-var-create ")) return nullptr;
    for (std::vector<std::string> writes = writes_; !writes.empty();) {
        writes.pop_back();
        const Exchange* const made = find(index_.key(request.effect, request.context, command, writes));
        if (made == nullptr) continue;
        const mi::Record record = mi::parse_line(made->result);
        const auto* const result = std::get_if<mi::ResultRecord>(&record);
        const mi::Varobj varobj = result != nullptr ? mi::read_varobj(result->results) : mi::Varobj();
        return !varobj.dynamic && (varobj.value == "{...}" || varobj.value.starts_with('[')) ? made : nullptr;
    }
    return nullptr;
}

void ReplayLink::play(mi::Token token, const Exchange& exchange) {
    // An answer that nobody waited for may have come after later requests.
    emit_unasked(exchange.resumes ? exchange.result_position : std::min(exchange.result_position, held_from_));
    time_emitted_ = std::max(time_emitted_, exchange.result_time);
    for (const std::string& line : exchange.lines) emit_line(line);
    if (!exchange.result.empty()) emit_line(std::to_string(token) + exchange.result);
}

void ReplayLink::resume(mi::Token token, const Exchange& exchange, bool as_asked) {
    if (pace_ == Pace::as_recorded) {
        play(token, exchange);
        enter_next_leg();
        release();
        return;
    }

    for (std::size_t index = writes_.size(); index < leg().writes.size(); ++index) {
        emit(Entry::Kind::notice, "Before it went on, the recorded run did this: " + leg().writes[index] + "\n");
    }
    if (!as_asked && exchange.effect != link::Effect::proceed) {
        emit(Entry::Kind::notice,
             "The recorded run went on with " + describe(exchange.command, exchange.context) + "\n");
    }
    // A call in an expression halts before it answers; all else answers first.
    const bool answer_last = as_asked && !exchange.result.starts_with("^running");
    if (!answer_last) emit_line(std::to_string(token) + "^running");
    for (const Exchange* next = &exchange; next != nullptr; next = shown_stops().empty() ? next_resume() : nullptr) {
        enter_next_leg();
        for (const std::string& line : next->lines) emit_line(line);
        emit_unasked(everything);
    }
    if (answer_last) emit_line(std::to_string(token) + exchange.result);
    if (!leg().halted) {
        const Entry* const closed = recording_->find(Entry::Kind::closed);
        emit(Entry::Kind::closed, "The recording ends here, with the program still running." +
                                      (closed != nullptr ? " " + closed->text : ""));
    }
}

void ReplayLink::refuse(mi::Token token, const link::Request& request) {
    const std::string asked = describe(recorded_command(request), request.context);
    missing_.push_back(asked);
    std::string message = "not recorded: " + asked;
    if (request.effect == link::Effect::step || request.effect == link::Effect::proceed) {
        const Exchange* const next = next_resume();
        message = next == nullptr ? "not recorded: the recording ends at this stop."
                                  : fmt::format(
                                        "not recorded: the recorded run went on with {}. Continue goes to the "
                                        "next recorded stop.",
                                        describe(next->command, next->context));
    }
    emit_line(fmt::format("{}^error,msg={},code={}", token, mi::quote(message), mi::quote(link::not_recorded_code)));
}

void ReplayLink::enter_next_leg() {
    index_.enter_next_leg();
    next_unasked_ = 0;
    writes_.clear();
    times_asked_.clear();
}

void ReplayLink::emit_unasked(std::size_t before_position) {
    const auto& unasked = leg().unasked;
    for (; next_unasked_ < unasked.size() && unasked[next_unasked_].first < before_position; ++next_unasked_) {
        const Entry& entry = unasked[next_unasked_].second;
        time_emitted_ = std::max(time_emitted_, entry.time);
        if (entry.kind == Entry::Kind::mi) {
            // A late result's recorded token could be mistaken for one of this run's.
            emit_line(entry.text.substr(ends_run(entry.text) ? entry.text.find_first_of("*^") : 0));
        } else if (entry.kind != Entry::Kind::closed || pace_ == Pace::as_recorded) {
            emit(entry.kind, entry.text);
        }
    }
}

void ReplayLink::emit_line(std::string line) {
    const bool passing_through =
        pace_ == Pace::stop_to_stop && leg().resume && shown_stops().empty() && next_resume() != nullptr;
    if (passing_through && ends_run(line)) return;
    emit(Entry::Kind::mi, std::move(line));
}

void ReplayLink::emit(Entry::Kind kind, std::string text) {
    if (std::exchange(closed_, closed_ || kind == Entry::Kind::closed)) return;
    outbox_.push_back({.kind = kind, .text = std::move(text), .time = time_emitted_});
    if (outbox_.size() == 1) delivery_.start(std::chrono::milliseconds(0), [this] { deliver(); });
}

void ReplayLink::deliver() {
    // The entry stays in the outbox while the listener runs, so that what it sends does not start a second delivery.
    for (; !outbox_.empty(); outbox_.pop_front()) {
        const Entry& entry = outbox_.front();
        time_delivered_ = entry.time;
        switch (entry.kind) {
            case Entry::Kind::output: listener_->on_program_output(entry.text); break;
            case Entry::Kind::notice: listener_->on_notice(entry.text); break;
            case Entry::Kind::closed: listener_->on_closed(entry.text); break;
            default: listener_->on_line(entry.text); break;
        }
    }
}

}  // namespace gpudap::recording
