#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backend/interfaces/threads.hpp"
#include "debugger/selection.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

/// The program's own threads. Where warps are threads of the debugger's too, it never lists all of them at a stop.
class HostThreads {
public:
    HostThreads(link::Channel& channel, Selection& selection, const backend::Threads& threads)
        : channel_(channel), selection_(selection), threads_(threads) {}

    /// As last known. A name is empty until `refresh` has seen its thread.
    const std::map<mi::ThreadId, std::string>& names() const { return names_; }
    /// Reads once per stop, unless a write comes between.
    Task<> refresh();
    void forget() { writes_when_read_.reset(); }
    /// From now on there are none, whatever the debugger says.
    void hide();
    /// The debugger has not started the program, so some began unseen.
    void expect_strangers() { knows_all_ = false; }

    /// These give the host thread that has thereby become known, if any.
    std::optional<mi::ThreadId> on_created(mi::ThreadId thread);
    std::optional<mi::ThreadId> on_console(std::string_view text);
    std::optional<mi::ThreadId> add(mi::ThreadId thread);
    /// Says whether the list changed.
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
