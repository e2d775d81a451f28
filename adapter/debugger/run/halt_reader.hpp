#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "backend/backend.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/run/stop.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

struct Exit {
    int code = 0;
    /// This is set if a signal ended the program.
    std::string signal_name;
};

/// The reader works out from the debugger's records that the program has halted or ended, and in which thread. Records
/// can be cut short, and for some halts there is none at all.
class HaltReader {
public:
    HaltReader(link::Channel& channel, backend::Backend& backend) : channel_(channel), backend_(backend) {}

    /// This is the thread that the debugger last halted in, whichever one the user was shown.
    const AnyThread& halted_thread() const { return halted_thread_; }
    /// Even a halt on the GPU names a host thread.
    mi::ThreadId host_thread() const { return host_thread_; }

    /// The next hit in `main` is the stop on entry.
    void expect_entry() { awaits_entry_ = true; }
    void note_resume(const Resume& resume);
    void note_process_gone(std::optional<int> exit_code) { announced_exit_ = Announced{exit_code}; }
    /// A `*stopped` record has come, and will be read once the backend has studied it.
    void use_host_thread(mi::ThreadId thread) { host_thread_ = thread; }
    void note_record_coming();
    std::uint64_t records_seen() const { return records_seen_; }
    std::variant<Stop, Exit> read(const mi::Value& results);
    /// This is called for every halt, with a record or without.
    void note_halt(Stop& stop);

    /// This tells whether the debugger's thread is the one, or the warp of the one, that is being stepped.
    bool is_stepped(mi::ThreadId thread) const { return stepped_ == thread; }
    enum class AfterExit : std::uint8_t { record_follows, halted_in_silence, runs_on };
    /// When a stepped thread exits, a debugger may halt and send no record of that, or let the program run on.
    Task<AfterExit> look_after_exit_of(AnyThread stepped);

private:
    struct Announced {
        std::optional<int> exit_code;
    };

    link::Channel& channel_;
    backend::Backend& backend_;
    AnyThread halted_thread_ = mi::ThreadId{1};
    mi::ThreadId host_thread_{1};
    std::optional<mi::ThreadId> stepped_;
    std::optional<Announced> announced_exit_;
    std::uint64_t records_seen_ = 0;
    std::string note_for_next_halt_;
    bool awaits_entry_ = false;
};

}  // namespace gpudap::debugger
