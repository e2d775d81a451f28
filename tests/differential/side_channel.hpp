#pragma once

#include <condition_variable>
#include <deque>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>

#include "base/descriptor.hpp"
#include "mi/command.hpp"
#include "mi/record.hpp"

namespace gpudap::differential {

/// This is a second MI interface to the debugger that the adapter drives. Nothing on it passes through the adapter.
class SideChannel {
public:
    struct Answer {
        mi::ResultRecord record;
        std::string console;
        std::string log;
    };

    /// All that is said goes to the file `log`, unless that is empty.
    explicit SideChannel(const std::string& log);

    /// The debugger must run this command before the first question.
    std::string opening_command() const { return "new-ui mi3 " + path_; }
    /// This throws if no answer comes.
    Answer ask(const mi::Command& command);

private:
    void read_until(const std::stop_token& stop);

    Descriptor master_;
    std::string path_;
    /// With the slave held open, the master reports no end before the debugger has started.
    Descriptor slave_;
    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<mi::Record> records_;
    std::ofstream log_;
    mi::Token last_token_ = 0;
    /// The debugger announces every event here too, and would block if nobody read them.
    std::jthread reader_;
};

}  // namespace gpudap::differential
