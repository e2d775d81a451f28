#include "debugger/host_threads.hpp"

#include <utility>

#include "mi/commands.hpp"

namespace gpudap::debugger {

Task<> HostThreads::refresh() {
    if (is_hidden_ || writes_when_read_ == selection_.writes()) co_return;
    std::vector<link::Request> requests;
    if (threads_.thread_list_holds_warps() && knows_all_) {
        for (const auto& [id, name] : names_) requests.push_back({mi::commands::describe_thread(id)});
    } else {
        requests.push_back({mi::commands::list_threads()});
    }
    const std::vector<link::Reply> replies = co_await channel_.send(std::move(requests));
    std::map<mi::ThreadId, std::string> found;
    for (const link::Reply& reply : replies) {
        // A recording has told of each thread as it started, and an editor shows no stop without the list.
        if (reply.not_recorded()) co_return;
        for (const mi::Thread& thread : mi::read_threads(reply.require())) {
            if (!threads_.is_warp(thread)) found[thread.id] = thread.name;
        }
    }
    names_ = std::move(found);
    knows_all_ = true;
    writes_when_read_ = selection_.writes();
}

void HostThreads::hide() {
    is_hidden_ = true;
    names_.clear();
}

std::optional<mi::ThreadId> HostThreads::add(mi::ThreadId thread) {
    if (is_hidden_ || !names_.try_emplace(thread).second) return std::nullopt;
    forget();
    return thread;
}

// The record is the same for a warp. But the debugger prints a line after it for each host thread but the first.
std::optional<mi::ThreadId> HostThreads::on_created(mi::ThreadId thread) {
    if (!threads_.thread_list_holds_warps() || names_.empty()) return add(thread);
    newest_ = thread;
    return std::nullopt;
}

std::optional<mi::ThreadId> HostThreads::on_console(std::string_view text) {
    const std::optional<mi::ThreadId> newest = std::exchange(newest_, std::nullopt);
    const bool is_hosts = text.starts_with("[New Thread ") || text.starts_with("[New LWP ");
    return newest && is_hosts ? add(*newest) : std::nullopt;
}

}  // namespace gpudap::debugger
