#include "session/threads.hpp"

#include <fmt/format.h>

#include <utility>
#include <variant>

#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/outline.hpp"

namespace gpudap::session {

Threads::Threads(debugger::Debugger& debugger, const EventSender& events)
    : debugger_(debugger),
      events_(events),
      focus_(debugger),
      listed_(debugger, [&events](const std::string& text) { events.warn(text); }) {}

ThreadKey Threads::key_of(const debugger::AnyThread& thread) {
    const auto* const host = std::get_if<mi::ThreadId>(&thread);
    return host != nullptr ? ThreadKey(*host) : GpuFocus{};
}

Task<std::vector<ThreadRow>> Threads::rows() {
    std::vector<ThreadRow> rows;
    const bool stopped = debugger_.run().state() == debugger::RunState::stopped;
    if (const std::optional<backend::GpuThread> focused = focus_.thread()) {
        std::string name = "GPU";
        if (stopped) name += ": " + co_await gpu::name_of(debugger_, *focused);
        rows.push_back({GpuFocus{}, name});
    }
    for (const auto& [number, entry] : listed_.entries())
        rows.push_back({ListedGpuThread{number}, "GPU " + gpu::describe(entry)});
    if (stopped) co_await debugger_.host_threads().refresh();
    for (const auto& [thread, name] : debugger_.host_threads().names()) {
        const std::string label = fmt::format("Host thread {}", static_cast<int>(thread));
        rows.push_back({thread, name.empty() ? label : fmt::format("{}: {}", label, name)});
    }
    co_return rows;
}

std::optional<debugger::AnyThread> Threads::find(const ThreadKey& key) const {
    if (const auto* const host = std::get_if<mi::ThreadId>(&key)) {
        if (debugger_.host_threads().names().contains(*host)) return *host;
    } else if (const auto* const beside = std::get_if<ListedGpuThread>(&key)) {
        const auto entry = listed_.entries().find(beside->number);
        if (entry != listed_.entries().end()) return entry->second.thread;
    } else if (const std::optional<backend::GpuThread> focused = focus_.thread()) {
        return *focused;
    }
    return std::nullopt;
}

debugger::AnyThread Threads::current() const {
    const debugger::AnyThread stopped = debugger_.run().require_stop().thread;
    return find(GpuFocus{}).value_or(stopped);
}

debugger::Context Threads::current_context() const {
    const debugger::RunState state = debugger_.run().state();
    if (state == debugger::RunState::loaded || state == debugger::RunState::ended) return {};
    return {current()};
}

Task<> Threads::move_focus(backend::GpuThread thread) {
    if (focus_.thread() == thread) co_return;
    set_focus(&thread);
    co_await listed_.refresh(thread);
    announce_listed();
    events_.send(GpuThreadsChanged{});
}

Task<> Threads::refresh_pins() {
    co_await listed_.refresh(focus_.thread());
    if (announce_listed()) events_.send(GpuThreadsChanged{});
}

Task<> Threads::prepare_for_stop(debugger::AnyThread stopped) {
    const auto* const on_gpu = std::get_if<backend::GpuThread>(&stopped);
    return listed_.refresh(on_gpu != nullptr ? std::optional(*on_gpu) : std::nullopt);
}

void Threads::show_stop(const debugger::AnyThread& stopped) {
    set_focus(std::get_if<backend::GpuThread>(&stopped));
    announce_listed();
}

void Threads::drop_gpu_threads() {
    set_focus(nullptr);
    listed_.clear();
    announce_listed();
}

void Threads::drop_all() {
    drop_gpu_threads();
    for (const auto& [thread, name] : debugger_.host_threads().names()) events_.send(ThreadListed{thread, false});
    debugger_.host_threads().hide();
}

void Threads::set_focus(const backend::GpuThread* thread) {
    const bool is_listed = thread != nullptr;
    if (focus_.thread().has_value() != is_listed) events_.send(ThreadListed{GpuFocus{}, is_listed});
    focus_.set(is_listed ? std::optional(*thread) : std::nullopt);
}

bool Threads::announce_listed() {
    const gpu::ListedThreads::Entries& now = listed_.entries();
    gpu::ListedThreads::Entries then_or_now = announced_;
    then_or_now.insert(now.begin(), now.end());
    for (const auto& [number, entry] : then_or_now) {
        if (now.contains(number) != announced_.contains(number))
            events_.send(ThreadListed{ListedGpuThread{number}, now.contains(number)});
    }
    return std::exchange(announced_, now) != now;
}

}  // namespace gpudap::session
