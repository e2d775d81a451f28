#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/link.hpp"
#include "recording/recording.hpp"

namespace gpudap::recording {

/// A recording, sorted so that a command's answer is found by what was asked, not by when.
/// It reads only as far as it is asked to. A position counts the recording's entries.
class ReplayIndex {
public:
    struct Exchange {
        link::Effect effect = link::Effect::read;
        std::string context;
        std::string command;
        /// What the command printed before its result.
        std::vector<std::string> lines;
        /// Without its token. Empty if the recording ends before the answer.
        std::string result;
        std::size_t result_position = 0;
        std::chrono::microseconds result_time{};
        /// What the debugger wrote to the command's answer file, if it wrote one.
        std::optional<std::string> file_bytes;
        /// The program ran because of this command.
        bool resumes = false;
    };

    /// From one resume to the next: a run, and the stop that ended it. The first leg is the set-up.
    struct Leg {
        std::optional<Exchange> resume;
        /// What came unasked, after its position: records, program output, notices, the debugger's end.
        std::vector<std::pair<std::size_t, Entry>> unasked;
        /// Every other exchange, under its `key`. One that was made more than once has each answer, in order.
        std::map<std::string, std::vector<Exchange>> exchanges;
        std::vector<std::string> writes;
        bool stopped = false;
        /// The stops that the user saw here: none if the adapter kept this one to itself, and more than one if it
        /// reported a waiting thread without resuming.
        std::vector<std::string> shown_stops;
        std::vector<std::string> varobjs;
    };

    /// Gives the entries in order, and then nothing.
    using Source = std::function<std::optional<Entry>()>;

    explicit ReplayIndex(Source source);

    /// The current one, which is complete.
    const Leg& leg() const { return legs_[current_]; }
    /// What starts the next, or null if there is none.
    const Exchange* next_resume() const;
    void enter_next_leg();
    /// Until this is called, references into earlier legs stay valid.
    void forget_past_legs();

    /// What a command is filed under within its leg, after `writes`.
    std::string key(link::Effect effect, const std::string& context, const std::string& command,
                    const std::vector<std::string>& writes) const;

private:
    void complete_leg();
    void read_entry(Entry entry, std::size_t position);
    void read_line(Entry entry, std::size_t position);
    void read_shown_stop(const std::string& text);
    void file(Exchange exchange);
    void learn_names(const Exchange& exchange, const std::string& exchange_key);
    std::string without_ids(const std::string& command) const;

    Source source_;
    std::size_t next_position_ = 0;
    std::deque<Leg> legs_{1};
    std::size_t current_ = 0;
    /// The debugger's name for each variable object and breakpoint, and what made it. Two runs that make the same
    /// things in another order get other names.
    std::map<std::string, std::string> varobj_origins_;
    std::map<std::string, std::string> breakpoint_origins_;

    // The state of the pass that builds the index.
    std::map<mi::Token, Exchange> unanswered_;
    std::vector<std::string> early_stops_;
    std::optional<std::string> bytes_for_next_result_;
    bool running_ = false;
};

}  // namespace gpudap::recording
