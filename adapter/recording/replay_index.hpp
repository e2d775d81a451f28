#pragma once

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

/// Sorts a recording so that a command's answer is found by what was asked, not by when.
/// The index reads only as far as it is asked to. A position counts the recording's entries.
class ReplayIndex {
public:
    struct Exchange {
        link::Effect effect = link::Effect::read;
        std::string context;
        std::string command;
        /// The command printed these before its result.
        std::vector<std::string> lines;
        /// The result has no token, and is empty if the recording ends before the answer.
        std::string result;
        std::size_t result_position = 0;
        Entry::Time result_time{};
        /// The debugger wrote these bytes to the command's answer file.
        std::optional<std::string> file_bytes;
        /// The program ran because of this command.
        bool resumes = false;
    };

    /// A leg lasts from one resume to the next: a run, and the halt that ended it. The first leg is the set-up.
    struct Leg {
        std::optional<Exchange> resume;
        /// Records, program output, notices and the debugger's end come unasked. Each has its position here.
        std::vector<std::pair<std::size_t, Entry>> unasked;
        /// Every other exchange is under its `key`. A repeated command has each of its answers, in order.
        std::map<std::string, std::vector<Exchange>> exchanges;
        std::vector<std::string> writes;
        bool halted = false;
        /// The user saw these stops here: none if the adapter kept the halt to itself, and more than one if it
        /// reported a waiting thread without resuming.
        std::vector<std::string> shown_stops;
        std::vector<std::string> varobjs;
    };

    /// A source gives the entries in order, and then nothing.
    using Source = std::function<std::optional<Entry>()>;

    explicit ReplayIndex(Source source);

    /// The current leg is always complete.
    const Leg& leg() const { return legs_[current_]; }
    /// Gives what starts the next leg, or null if there is none.
    const Exchange* next_resume() const;
    void enter_next_leg();
    /// Until this is called, references into earlier legs stay valid.
    void forget_past_legs();

    /// Gives what a command is filed under within its leg, after `writes`.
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
    /// These map the debugger's name for each variable object and breakpoint to what made it, because two runs
    /// that make the same things in another order get other names.
    std::map<std::string, std::string> varobj_origins_;
    std::map<std::string, std::string> breakpoint_origins_;

    // The pass that builds the index keeps its state here.
    std::map<mi::Token, Exchange> unanswered_;
    std::vector<std::string> early_stops_;
    std::optional<std::string> bytes_for_next_result_;
    bool running_ = false;
};

}  // namespace gpudap::recording
