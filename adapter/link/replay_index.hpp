#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/link.hpp"
#include "link/recording.hpp"

namespace gpudap::link {

/// A recording, sorted so that a command's answer is found by what was asked, not by when.
/// A position is an index into the recording's entries.
class ReplayIndex {
public:
    struct Exchange {
        Effect effect = Effect::read;
        std::string context;
        std::string command;
        /// What the command printed before its result.
        std::vector<std::string> lines;
        /// Without its token. Empty if the recording ends before the answer.
        std::string result;
        std::size_t result_position = 0;
        /// The program ran because of this command.
        bool resumes = false;
    };

    /// From one resume to the next: a run, and the stop that ended it. The first leg is the set-up.
    struct Leg {
        std::optional<Exchange> resume;
        /// Positions of what came unasked: records, program output, notices, the debugger's end.
        std::vector<std::size_t> unasked;
        /// Every other exchange, under its `key`. One that was made more than once has each answer, in order.
        std::map<std::string, std::vector<Exchange>> exchanges;
        std::vector<std::string> writes;
        bool stopped = false;
        /// The stops that the user saw here: none if the adapter kept this one to itself, and more than one if it
        /// reported a waiting thread without resuming.
        std::vector<std::string> shown_stops;
    };

    explicit ReplayIndex(const Recording& recording);

    const std::vector<Leg>& legs() const { return legs_; }

    /// What a command is filed under within its leg, after `writes`.
    std::string key(Effect effect, const std::string& context, const std::string& command,
                    const std::vector<std::string>& writes) const;

private:
    void read_line(const std::string& line, std::size_t position);
    void read_shown_stop(const std::string& text);
    void file(Exchange exchange);
    void learn_names(const Exchange& exchange, const std::string& exchange_key);
    std::string without_ids(const std::string& command) const;

    std::vector<Leg> legs_{1};
    /// The debugger's name for each variable object and breakpoint, and what made it. Two runs that make the same
    /// things in another order get other names.
    std::map<std::string, std::string> varobj_origins_;
    std::map<std::string, std::string> breakpoint_origins_;

    // The state of the pass that builds the index.
    std::map<mi::Token, Exchange> unanswered_;
    std::vector<std::string> early_stops_;
    bool running_ = false;
};

}  // namespace gpudap::link
