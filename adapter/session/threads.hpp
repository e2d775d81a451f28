#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/threads/focus.hpp"
#include "gpu/threads/listed_threads.hpp"
#include "session/events.hpp"

namespace gpudap::session {

struct ThreadRow {
    ThreadKey key;
    std::string name;
};

/// A process's thread list holds the GPU focus, the pins and branches beside it, and the host's threads.
class Threads {
public:
    Threads(debugger::Debugger& debugger, const EventSender& events);

    gpu::Focus& focus() { return focus_; }
    gpu::ListedThreads& listed() { return listed_; }

    static ThreadKey key_of(const debugger::AnyThread& thread);
    Task<std::vector<ThreadRow>> rows();
    std::optional<debugger::AnyThread> find(const ThreadKey& key) const;
    /// The current thread is the GPU focus, or else the one that stopped. With no stop, this throws Error.
    debugger::AnyThread current() const;
    /// The context is the innermost frame of the current thread, and has no thread while there is no program.
    debugger::Context current_context() const;

    Task<> move_focus(backend::GpuThread thread);
    /// This looks at the pins again, after the user has changed them.
    Task<> refresh_pins();

    /// This reads what `show_stop` will announce.
    Task<> prepare_for_stop(debugger::AnyThread stopped);
    void show_stop(const debugger::AnyThread& stopped);
    void drop_gpu_threads();
    void drop_all();

private:
    void set_focus(const backend::GpuThread* thread);
    /// This tells of the pins and branches that have come or gone, and says whether any of them has changed.
    bool announce_listed();

    debugger::Debugger& debugger_;
    const EventSender& events_;
    gpu::Focus focus_;
    gpu::ListedThreads listed_;
    gpu::ListedThreads::Entries announced_;
};

}  // namespace gpudap::session
