#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backend/interfaces/threads.hpp"
#include "debugger/selection.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

/// This tracks the program's own threads. Where warps are the debugger's threads too, it never lists them all at a
/// halt.
class HostThreads {
public:
    HostThreads(link::Channel& channel, Selection& selection, const backend::Threads& threads)
        : channel_(channel), selection_(selection), threads_(threads) {}

    /// The names are as last known, and one is empty until `refresh` has seen its thread.
    const std::map<mi::ThreadId, std::string>& names() const { return names_; }
    /// This reads once per halt, unless a write comes between.
    Task<> refresh();
    void forget() { writes_when_read_.reset(); }
    /// From now on there are no host threads, whatever the debugger says.
    void hide();
    /// The debugger has not started the program, so some threads began unseen.
    void expect_strangers() { knows_all_ = false; }

    /// These give the host thread that has thereby become known, if any.
    std::optional<mi::ThreadId> on_created(mi::ThreadId thread);
    std::optional<mi::ThreadId> on_console(std::string_view text);
    std::optional<mi::ThreadId> add(mi::ThreadId thread);
    /// The result says whether the list changed.
    bool on_exited(mi::ThreadId thread) { return names_.erase(thread) > 0; }

private:
    link::Channel& channel_;
    Selection& selection_;
    const backend::Threads& threads_;
    std::map<mi::ThreadId, std::string> names_;
    std::optional<mi::ThreadId> newest_;
    std::optional<std::uint64_t> writes_when_read_;
    bool knows_all_ = true;
    bool is_hidden_ = false;
};

}  // namespace gpudap::debugger
