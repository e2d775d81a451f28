#pragma once

#include <nlohmann/json.hpp>

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "os/child_process.hpp"
#include "protocol/framing.hpp"

namespace gpudap::test {

using Json = nlohmann::json;
using Environment = std::map<std::string, std::string>;

/// Talks to the built gpu-dap over its stdio. Whatever goes wrong, or takes too long, throws.
class DapClient {
public:
    /// Sees every message from the adapter, and every request that `send` makes.
    static inline void (*inspector)(const Json&) = nullptr;

    explicit DapClient(const Environment& environment = {});
    /// For another adapter. `command[0]` is a path.
    DapClient(const std::vector<std::string>& command, const Environment& environment);

    void send_bytes(const std::string& bytes);
    /// Gives the request's `seq`. Not for requests that are malformed on purpose.
    int send(const std::string& command, const Json& arguments = nullptr);
    Json response_to(int seq);
    /// The body of the oldest event of that name that has not been taken yet.
    Json take_event(const std::string& name);
    /// Reads until there is one of those events that has not been taken yet, and gives its name.
    std::string await_either(const std::string& one, const std::string& other);
    /// Waits for the adapter's own request, answers it, and gives its arguments.
    Json answer_request(const std::string& command, bool success);
    void read_or_throw(const std::string& waiting_for);
    /// Reads until the output of that category holds `part`.
    void wait_for_output(const std::string& category, const std::string& part);

    /// All that has been read so far.
    const std::deque<Json>& messages() const { return messages_; }
    /// Forgets them too, so that a long session stays quick.
    std::deque<Json> take_messages();
    int count_events(const std::string& name) const;
    std::string output(const std::string& category = "stdout") const;

    pid_t pid() const { return process_.pid(); }
    void close_input() { input_.close(); }
    void close_output() { output_.close(); }
    /// Reads to the end, and gives the status as `waitpid` does.
    int wait_for_end();
    const std::string& error_text() const { return error_text_; }

private:
    /// False at the end of the adapter's output.
    bool read_more(const std::string& waiting_for);

    os::ChildProcess process_;
    Descriptor input_;
    Descriptor output_;
    Descriptor errors_;
    protocol::FrameReader frames_;
    std::deque<Json> messages_;
    /// For each event name, how far into `messages_` they have been taken.
    std::map<std::string, std::size_t> taken_until_;
    std::string error_text_;
    int last_seq_ = 0;
    /// Those that a restart has followed.
    int terminations_survived_ = 0;
};

}  // namespace gpudap::test
