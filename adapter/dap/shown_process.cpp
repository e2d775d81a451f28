#include "dap/shown_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

namespace gpudap::dap {
namespace {

template <typename... Kinds>
bool is_any_of(const session::Event& event) {
    return (std::holds_alternative<Kinds>(event) || ...);
}

}  // namespace

void ShownProcess::route(session::ProcessId process, const session::Event& event) {
    using namespace session;
    note(process, event);
    const bool needs_to_be_shown = is_any_of<Stopped, Resumed, ThreadListed, GpuThreadsChanged, ValuesChanged,
                                             SearchProgressed, SearchEnded, ProcessEnded>(event);
    const bool is_childs = process != whole_session && process != session_.first_process();
    if (const auto* const warning = std::get_if<Warning>(&event); warning != nullptr && is_childs) {
        writer_.write(Warning{"In " + session_.name_of(process) + ": " + warning->text});
    } else if (!needs_to_be_shown || process == whole_session || process == id()) {
        writer_.write(event);
    }
    if (is_any_of<Stopped, Resumed, ProcessEnded>(event))
        next_turn_.start(std::chrono::milliseconds(0), [this] { choose(); });
}

void ShownProcess::note(session::ProcessId process, const session::Event& event) {
    using namespace session;
    if (const auto* const change = std::get_if<ThreadListed>(&event)) {
        std::erase(threads_[process], change->thread);
        if (change->is_listed) threads_[process].push_back(change->thread);
    }
    if (is_any_of<Stopped, Resumed, ProcessEnded>(event))
        std::erase_if(waiting_, [process](const WaitingStop& each) { return each.process == process; });
    if (is_any_of<Stopped>(event) && process != id()) waiting_.push_back({process});
    if (is_any_of<ProcessEnded>(event) && process != id()) threads_.erase(process);
    if (is_any_of<Restarting>(event)) waiting_.clear();
}

void ShownProcess::choose() {
    const std::vector<session::ProcessId> live = session_.live_processes();
    const bool has_ended = std::ranges::count(live, id()) == 0;
    session::Debuggee* const debuggee = session_.find_debuggee(id());
    const bool is_free =
        has_ended || debuggee == nullptr || (debuggee->is_running() && !debuggee->debugger().run().is_stepping());
    if (is_free && !waiting_.empty()) {
        show(waiting_.front().process);
        waiting_.pop_front();
        writer_.write(session::Notice{"Showing " + session_.name_of(shown_) + ", which has stopped.\n"});
        writer_.write(session_.debuggee(shown_).last_stop());
    } else if (has_ended && !live.empty()) {
        show(live.front());
    }
    for (WaitingStop& each : waiting_) {
        if (std::exchange(each.is_told, true)) continue;
        const session::Stopped& stop = session_.debuggee(each.process).last_stop();
        writer_.write(session::Notice{fmt::format("There is also a stop ({}) in {}. Continue, and it is shown.\n",
                                                  stop.summary.empty() ? to_string(stop.reason) : stop.summary,
                                                  session_.name_of(each.process))});
    }
}

void ShownProcess::show(session::ProcessId process) {
    for (const session::ThreadKey& thread : threads_[id()]) writer_.write(session::ThreadListed{thread, false});
    shown_ = process;
    session_.breakpoints().take_addresses_from(process);
    for (const session::ThreadKey& thread : threads_[id()]) writer_.write(session::ThreadListed{thread, true});
}

}  // namespace gpudap::dap
