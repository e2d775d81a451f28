#include "recording/replay_index.hpp"

#include <utility>

#include "mi/breakpoint.hpp"
#include "mi/parser.hpp"

namespace gpudap::recording {
namespace {

/// Replaces the first run of digits after `marker` (which is part of the id) with what it stands for.
std::string replace_id(std::string command, std::string_view marker,
                       const std::map<std::string, std::string>& origins) {
    const std::size_t arguments = command.find(' ');
    const std::size_t start =
        marker.empty() ? command.find_first_of("0123456789", arguments) : command.find(marker, arguments);
    if (start == std::string::npos) return command;
    const std::size_t size = command.find_first_not_of("0123456789", start + marker.size()) - start;
    const auto origin = origins.find(command.substr(start, size));
    return origin != origins.end() ? command.replace(start, size, "<" + origin->second + ">") : command;
}

bool makes_breakpoint(const std::string& command) {
    return command.starts_with("-break-insert ") || command.starts_with("-break-watch ") ||
           command.starts_with("-catch-");
}

}  // namespace

ReplayIndex::ReplayIndex(Source source) : source_(std::move(source)) {
    complete_leg();
}

const ReplayIndex::Exchange* ReplayIndex::next_resume() const {
    if (current_ + 1 == legs_.size()) return nullptr;
    const std::optional<Exchange>& resume = legs_[current_ + 1].resume;
    return resume ? &*resume : nullptr;
}

void ReplayIndex::enter_next_leg() {
    ++current_;
    complete_leg();
}

void ReplayIndex::forget_past_legs() {
    for (; current_ > 1; --current_) {
        for (const std::string& name : legs_.front().varobjs) varobj_origins_.erase(name);
        legs_.pop_front();
    }
}

// Entries only ever go into the last leg.
void ReplayIndex::complete_leg() {
    while (current_ + 1 == legs_.size()) {
        std::optional<Entry> entry = source_();
        if (entry) {
            read_entry(std::move(*entry), next_position_++);
            continue;
        }
        for (auto& [token, exchange] : std::exchange(unanswered_, {})) {
            exchange.resumes = false;
            file(std::move(exchange));
        }
        return;
    }
}

void ReplayIndex::read_entry(Entry entry, std::size_t position) {
    switch (entry.kind) {
        case Entry::Kind::command:
            unanswered_[entry.token] = {.effect = entry.effect, .context = entry.subject, .command = entry.text};
            break;
        case Entry::Kind::mi: read_line(std::move(entry), position); break;
        case Entry::Kind::bytes: bytes_for_next_result_ = std::move(entry.text); break;
        case Entry::Kind::stop: read_shown_stop(entry.text); break;
        case Entry::Kind::output:
        case Entry::Kind::notice:
        case Entry::Kind::closed: legs_.back().unasked.emplace_back(position, std::move(entry)); break;
        default: break;
    }
}

void ReplayIndex::read_line(Entry entry, std::size_t position) {
    const std::string& line = entry.text;
    const mi::Record record = mi::parse_line(line);
    const auto* result = std::get_if<mi::ResultRecord>(&record);
    const auto* async = std::get_if<mi::AsyncRecord>(&record);
    const std::optional<mi::Token> token = mi::answered_token(record);

    if (auto answered = token ? unanswered_.extract(*token) : decltype(unanswered_)::node_type()) {
        Exchange& exchange = answered.mapped();
        exchange.result = line.substr(line.find('^'));
        exchange.result_position = position;
        exchange.result_time = entry.time;
        exchange.file_bytes = std::exchange(bytes_for_next_result_, std::nullopt);
        const bool started = result != nullptr && result->resumed();
        running_ = running_ || started;
        exchange.resumes = exchange.resumes || started;
        file(std::move(exchange));
        return;
    }

    const bool ends_run = mi::may_end_run(record);
    if (!running_ && !unanswered_.empty() && result == nullptr) {
        Exchange& oldest = unanswered_.begin()->second;
        // A replay may skip or repeat a read, so a notification that happened to cross one must not depend on it.
        const bool optional = oldest.effect == link::Effect::read || oldest.effect == link::Effect::select;
        if (async == nullptr || ends_run || !optional) {
            oldest.lines.push_back(line);
            // A call in an expression can run into a breakpoint. The halt of an attach ends no run.
            oldest.resumes = oldest.resumes || (ends_run && oldest.effect != link::Effect::control);
            return;
        }
    }
    legs_.back().unasked.emplace_back(position, std::move(entry));
    if (ends_run) {
        running_ = false;
        legs_.back().halted = true;
    }
}

void ReplayIndex::read_shown_stop(const std::string& text) {
    // A call that hits a breakpoint halts before it is answered, and its leg begins only with that answer.
    const bool leg_to_come = !unanswered_.empty() && unanswered_.begin()->second.resumes;
    (leg_to_come ? early_stops_ : legs_.back().shown_stops).push_back(text);
    // A step off the end of a kernel may halt with no record.
    if (!leg_to_come) running_ = false;
    if (!leg_to_come) legs_.back().halted = true;
}

void ReplayIndex::file(Exchange exchange) {
    if (exchange.resumes) {
        legs_.push_back(
            {.resume = std::move(exchange), .halted = !running_, .shown_stops = std::exchange(early_stops_, {})});
        return;
    }
    Leg& leg = legs_.back();
    const std::string exchange_key = key(exchange.effect, exchange.context, exchange.command, leg.writes);
    learn_names(exchange, exchange_key);
    if (exchange.effect == link::Effect::write) leg.writes.push_back(exchange.command);
    leg.exchanges[exchange_key].push_back(std::move(exchange));
}

void ReplayIndex::learn_names(const Exchange& exchange, const std::string& exchange_key) {
    const bool makes_varobj = exchange.command.starts_with("-var-create ");
    if (!makes_varobj && !makes_breakpoint(exchange.command)) return;
    const mi::Record record = mi::parse_line(exchange.result);
    const auto* result = std::get_if<mi::ResultRecord>(&record);
    if (result == nullptr || result->failed()) return;
    if (makes_varobj) {
        varobj_origins_[legs_.back().varobjs.emplace_back(result->results["name"].text())] = exchange_key;
    } else {
        for (const mi::Breakpoint& made : mi::read_breakpoints(result->results))
            breakpoint_origins_[std::to_string(static_cast<int>(made.number))] = exchange_key;
    }
}

std::string ReplayIndex::without_ids(const std::string& command) const {
    if (command.starts_with("-var-") && !command.starts_with("-var-create ")) {
        return replace_id(command, "var", varobj_origins_);
    }
    if (command.starts_with("-break-") && !makes_breakpoint(command)) {
        return replace_id(command, "", breakpoint_origins_);
    }
    return command;
}

std::string ReplayIndex::key(link::Effect effect, const std::string& context, const std::string& command,
                             const std::vector<std::string>& writes) const {
    std::string text;
    if (effect == link::Effect::read || effect == link::Effect::write) {
        for (const std::string& write : writes) text += write + "\n";
    }
    return text + context + "\n" + without_ids(command);
}

}  // namespace gpudap::recording
