#include "os/stream.hpp"

#include <fcntl.h>

#include <array>
#include <utility>

namespace gpudap::os {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
/// The limit is more than a pipe or a terminal holds, so a drain gets all that was written, yet ends if the writer
/// never does.
constexpr std::size_t drain_limit_bytes = 4 * chunk_bytes;

bool should_retry() {
    return errno == EAGAIN || errno == EINTR;
}

}  // namespace

NonBlocking::NonBlocking(Descriptor descriptor)
    : descriptor_(std::move(descriptor)), original_flags_(::fcntl(descriptor_.get(), F_GETFL)) {
    ::fcntl(get(), F_SETFL, original_flags_ | O_NONBLOCK);
}

NonBlocking::~NonBlocking() {
    ::fcntl(get(), F_SETFL, original_flags_);
}

Reader::Reader(EventLoop& loop, Descriptor descriptor)
    : descriptor_(std::move(descriptor)), watch_(loop, descriptor_.get()) {}

void Reader::start(DataCallback on_data, Callback on_end) {
    on_data_ = std::move(on_data);
    on_end_ = std::move(on_end);
    wait();
}

void Reader::hold(bool held) {
    held_ = held;
    wait();
}

void Reader::drain() {
    for (std::size_t total = 0; total < drain_limit_bytes;) {
        const std::size_t size = read_once();
        if (size == 0) break;
        total += size;
    }
}

void Reader::wait() {
    if (waiting_ || held_ || ended_ || !on_data_) return;
    waiting_ = true;
    watch_.when_readable([this] {
        waiting_ = false;
        if (!held_) read_once();
        wait();
    });
}

std::size_t Reader::read_once() {
    if (ended_) return 0;
    std::array<char, chunk_bytes> buffer;
    const ssize_t size = ::read(descriptor_.get(), buffer.data(), buffer.size());
    if (size > 0) {
        on_data_(std::string_view(buffer.data(), static_cast<std::size_t>(size)));
        return static_cast<std::size_t>(size);
    }
    if (size == 0 || !should_retry()) {
        ended_ = true;
        if (on_end_) on_end_();
    }
    return 0;
}

Writer::Writer(EventLoop& loop, Descriptor descriptor, Callback on_idle)
    : descriptor_(std::move(descriptor)), watch_(loop, descriptor_.get()), on_idle_(std::move(on_idle)) {}

void Writer::write(std::string_view bytes) {
    const bool waiting = backlog() > 0;
    // Dropping the written half keeps the queue from growing under a reader that never quite catches up.
    if (written_ > backlog()) queued_.erase(0, std::exchange(written_, 0));
    queued_ += bytes;
    if (!waiting) flush();
}

void Writer::flush() {
    while (backlog() > 0) {
        const ssize_t size = ::write(descriptor_.get(), queued_.data() + written_, backlog());
        if (size < 0 && should_retry()) {
            watch_.when_writable([this] {
                flush();
                if (backlog() == 0 && on_idle_) on_idle_();
            });
            return;
        }
        written_ += size < 0 ? backlog() : static_cast<std::size_t>(size);
    }
    queued_.clear();
    written_ = 0;
    if (queued_.capacity() > 16 * chunk_bytes) queued_.shrink_to_fit();
}

}  // namespace gpudap::os
