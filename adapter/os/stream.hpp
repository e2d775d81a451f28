// These byte streams over pipes, terminals and files never block.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "base/event_loop.hpp"

namespace gpudap::os {

/// A descriptor in non-blocking mode. The mode is put back afterwards, since stdio is shared with other processes.
class NonBlocking {
public:
    explicit NonBlocking(Descriptor descriptor);
    NonBlocking(const NonBlocking&) = delete;
    NonBlocking& operator=(const NonBlocking&) = delete;
    ~NonBlocking();

    int get() const { return descriptor_.get(); }

private:
    Descriptor descriptor_;
    int original_flags_;
};

/// A reader's callbacks must not destroy it.
class Reader {
public:
    using DataCallback = std::function<void(std::string_view)>;

    Reader(EventLoop& loop, Descriptor descriptor);

    void start(DataCallback on_data, Callback on_end = {});
    /// While held, nothing is read, so the writer at the other end comes to block.
    void hold(bool held);
    /// Delivers what has been written so far, held or not.
    void drain();

private:
    void wait();
    /// Returns how many bytes it delivered.
    std::size_t read_once();

    NonBlocking descriptor_;
    Watch watch_;
    DataCallback on_data_;
    Callback on_end_;
    bool waiting_ = false;
    bool held_ = false;
    bool ended_ = false;
};

/// Queues what cannot be written at once, and drops everything once the other end has gone.
class Writer {
public:
    /// `on_idle` runs whenever a backlog has cleared, or has been dropped.
    Writer(EventLoop& loop, Descriptor descriptor, Callback on_idle = {});

    void write(std::string_view bytes);
    std::size_t backlog() const { return queued_.size() - written_; }
    /// The callback runs once the other end has gone, even if there is nothing to write.
    void when_broken(Callback callback) { watch_.when_broken(std::move(callback)); }

private:
    void flush();

    NonBlocking descriptor_;
    Watch watch_;
    Callback on_idle_;
    std::string queued_;
    std::size_t written_ = 0;
};

}  // namespace gpudap::os
