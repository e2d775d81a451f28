#include "link/channel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "link/mi_lines.hpp"

namespace gpudap::link {
namespace {

mi::ResultRecord failure(std::optional<mi::Token> token, std::string_view message) {
    return {token, "error", mi::Value(mi::Value::Kind::tuple, {{"msg", mi::Value(message)}})};
}

/// A result that is cut within its name must not pass for a success with no results.
mi::ResultRecord with_whole_name(mi::ResultRecord result) {
    if (std::string_view("running").starts_with(result.name)) result.name = "running";
    for (const char* name : {"done", "running", "connected", "error", "exit"}) {
        if (result.name == name) return result;
    }
    return failure(result.token, "The debugger's answer was cut short, at '^" + result.name.substr(0, 40) + "'.");
}

std::vector<Request> only(mi::Command command, Effect effect) {
    return {Request{.command = std::move(command), .effect = effect}};
}

}  // namespace

const mi::Value& Reply::require() const {
    if (!failed()) return record.results;
    throw Error(not_recorded() ? ErrorId::not_recorded : ErrorId::debugger_refused,
                std::string(mi::trim(record.error_message())));
}

Channel::Channel(EventLoop& loop, std::unique_ptr<Link> link) : loop_(loop), link_(std::move(link)) {
    link_->start(*this);
}

void Channel::observe(Observer& observer) {
    observer_ = &observer;
    on_notice(std::exchange(early_notices_, {}));
    for (const mi::AsyncRecord& record : std::exchange(early_records_, {})) observer.on_record(record);
}

Task<std::vector<Reply>> Channel::send(std::vector<Request> requests) {
    if (frozen_ && !ended_) throw Error(ErrorId::not_answering, *frozen_);
    const std::shared_ptr<Batch> batch = submit(requests);
    co_await batch->answered.pass();
    if (const std::optional<std::string>& reason = batch->given_up) throw Error(ErrorId::not_answering, *reason);
    if (batch->replies.size() < batch->size) throw Error(ErrorId::debugger_gone, ended_.value_or(""));
    co_return std::move(batch->replies);
}

Task<Reply> Channel::send(mi::Command command, Effect effect) {
    std::vector<Reply> replies = co_await send(only(std::move(command), effect));
    co_return std::move(replies.front());
}

Task<Reply> Channel::send_quietly(mi::Command command) {
    std::vector<Request> requests = only(std::move(command), Effect::control);
    requests.front().captures_console = true;
    std::vector<Reply> replies = co_await send(std::move(requests));
    co_return std::move(replies.front());
}

void Channel::post(mi::Command command, Effect effect) {
    submit(only(std::move(command), effect));
}

std::shared_ptr<Channel::Batch> Channel::submit(const std::vector<Request>& requests) {
    auto batch = std::make_shared<Batch>();
    batch->size = requests.size();
    if (ended_ || requests.empty()) {
        batch->answered.open();
        return batch;
    }
    link_->send(next_token_, requests);
    for (const Request& request : requests) pending_.push_back({next_token_++, request.captures_console, batch});
    return batch;
}

Task<> Channel::close() {
    if (!ended_) {
        ended_ = "The debug session has ended.";
        link_->close();
        abandon_pending();
    }
    co_await closed_.pass();
    co_await loop_.yield();
}

void Channel::on_line(std::string_view line) {
    if (ended_) return;
    if (std::exchange(frozen_, std::nullopt)) on_notice("The debugger answers again.\n");
    mi::Record record = mi::parse_line(line);
    if (auto* result = std::get_if<mi::ResultRecord>(&record)) {
        on_result(with_whole_name(std::move(*result)));
    } else if (const auto* async = std::get_if<mi::AsyncRecord>(&record)) {
        on_async(async->is_stop() ? *async : mi::parse_cut_stop(line).value_or(*async));
    } else if (const auto* stream = std::get_if<mi::StreamRecord>(&record)) {
        on_stream(*stream);
    } else if (const auto* text = std::get_if<mi::TextLine>(&record)) {
        on_stream({mi::StreamRecord::Kind::log, text->text + "\n"});
        const bool may_be_cut_answer = !text->text.empty() && !pending_.empty() &&
                                       fmt::format("{}^", pending_.front().token).starts_with(text->text);
        if (may_be_cut_answer) ask_for_sign_of_life();
    } else if (const auto* error = std::get_if<mi::ParseError>(&record)) {
        on_malformed(*error);
    }
}

void Channel::on_async(const mi::AsyncRecord& record) {
    if (observer_ != nullptr) {
        observer_->on_record(record);
    } else {
        early_records_.push_back(record);
    }
}

void Channel::on_malformed(const mi::ParseError& error) {
    constexpr std::size_t longest_shown = 200;
    const std::string message = fmt::format("The debugger sent a line that is not valid MI (column {}: {}): {}",
                                            error.column, error.message, error.text.substr(0, longest_shown));
    if (error.result_token) {
        on_result(failure(error.result_token, message));
        return;
    }
    on_notice(message + "\n");
    ask_for_sign_of_life();
    if (const std::optional<mi::AsyncRecord> stop = mi::parse_cut_stop(error.text)) on_async(*stop);
}

// An answer may have been lost in a damaged line. The answer to a later command shows that.
void Channel::ask_for_sign_of_life() {
    if (!pending_.empty() && pending_.back().token != sign_of_life_) {
        sign_of_life_ = next_token_;
        post(mi::Command("list-features"), Effect::unrecorded);
    }
}

void Channel::on_stalled(const Stall& stall) {
    if (ended_) return;
    if (stall.is_frozen && !std::exchange(frozen_, stall.reason)) on_notice(stall.reason + "\n");
    ask_for_sign_of_life();
    // The commands stay pending, so that late answers are known for what they are.
    std::vector<std::shared_ptr<Batch>> batches;
    for (const Pending& pending : pending_) {
        if (!std::exchange(pending.batch->given_up, stall.reason)) batches.push_back(pending.batch);
    }
    for (const std::shared_ptr<Batch>& batch : batches) batch->answered.open();
    if (observer_ != nullptr && !ended_) observer_->on_stalled(stall.reason);
}

void Channel::on_silent_step() {
    if (observer_ != nullptr && !ended_) observer_->on_silent_step();
}

void Channel::on_step_ignores_interrupt() {
    if (observer_ != nullptr && !ended_) observer_->on_step_ignores_interrupt();
}

void Channel::on_result(mi::ResultRecord result) {
    const auto is_answered = [token = result.token](const Pending& pending) { return pending.token == token; };
    if (std::ranges::none_of(pending_, is_answered)) {
        if (result.failed() && observer_ != nullptr) observer_->on_resume_failed(result.error_message());
        return;
    }
    // The debugger answers in order, so those it has passed over will never be answered.
    while (!pending_.empty() && !is_answered(pending_.front())) {
        answer_oldest(failure(pending_.front().token, "The debugger gave no answer to this command."));
    }
    if (!pending_.empty()) answer_oldest(std::move(result));
}

void Channel::answer_oldest(mi::ResultRecord result) {
    Pending pending = std::move(pending_.front());
    pending_.pop_front();
    if (pending.is_too_long) {
        result = failure(pending.token, fmt::format("The debugger printed more than {} MiB, which is left out. Ask for "
                                                    "less at a time.",
                                                    max_line_bytes >> 20));
        pending.console.clear();
        pending.log.clear();
    }
    // A failed command logs its error before it returns it.
    const std::string echo = result.error_message() + "\n";
    if (result.failed() && pending.log.ends_with(echo)) pending.log.resize(pending.log.size() - echo.size());
    if (pending.captures_console) {
        pending.console += pending.log;
    } else {
        on_notice(pending.log);
    }
    if (result.resumed() && observer_ != nullptr) observer_->on_resumed();

    Batch& batch = *pending.batch;
    if (batch.given_up && observer_ != nullptr) observer_->on_late_answer(result.results);
    batch.replies.push_back({std::move(result), std::move(pending.console)});
    if (batch.replies.size() == batch.size) batch.answered.open();
}

void Channel::on_stream(const mi::StreamRecord& stream) {
    Pending* const oldest = pending_.empty() ? nullptr : &pending_.front();
    if (oldest != nullptr && oldest->console.size() + oldest->log.size() > max_line_bytes) {
        oldest->is_too_long = true;
        return;
    }
    switch (stream.kind) {
        case mi::StreamRecord::Kind::target: on_program_output(stream.text); break;
        case mi::StreamRecord::Kind::log:
            if (oldest != nullptr) {
                oldest->log += stream.text;
            } else {
                on_notice(stream.text);
            }
            break;
        case mi::StreamRecord::Kind::console:
            if (oldest != nullptr && oldest->captures_console) {
                oldest->console += stream.text;
            } else if (observer_ != nullptr) {
                observer_->on_console(stream.text);
            }
            break;
    }
}

void Channel::on_program_output(std::string_view bytes) {
    if (observer_ != nullptr) observer_->on_program_output(bytes);
}

void Channel::on_notice(std::string_view text) {
    if (observer_ == nullptr) {
        early_notices_ += text;
    } else if (!text.empty() && !ended_) {
        observer_->on_notice(text);
    }
}

void Channel::on_closed(std::string_view reason) {
    if (!ended_) {
        std::string last_words = std::exchange(early_notices_, {});
        for (const Pending& pending : pending_) last_words += pending.console + pending.log;
        constexpr std::size_t most_bytes_told = 8192;
        last_words.erase(0, last_words.size() - std::min(last_words.size(), most_bytes_told));
        ended_ = std::string(reason);
        if (!mi::trim(last_words).empty()) ended_->append(" It said: ").append(mi::trim(last_words));
        if (observer_ != nullptr) observer_->on_lost(*ended_);
        abandon_pending();
    }
    closed_.open();
}

void Channel::abandon_pending() {
    for (const Pending& pending : std::exchange(pending_, {})) pending.batch->answered.open();
}

}  // namespace gpudap::link
