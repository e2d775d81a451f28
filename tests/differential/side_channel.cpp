#include "differential/side_channel.hpp"

#include <poll.h>
#include <termios.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "mi/parser.hpp"

namespace gpudap::differential {

SideChannel::SideChannel(const std::string& log) : master_(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    if (!master_.is_open() || ::unlockpt(master_.get()) != 0)
        throw std::runtime_error("Cannot open a terminal: " + system_message());
    path_ = ::ptsname(master_.get());
    slave_ = Descriptor(::open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    termios settings{};
    ::tcgetattr(slave_.get(), &settings);
    ::cfmakeraw(&settings);
    ::tcsetattr(slave_.get(), TCSANOW, &settings);
    if (!log.empty()) log_.open(log);
    reader_ = std::jthread([this](const std::stop_token& stop) { read_until(stop); });
}

void SideChannel::read_until(const std::stop_token& stop) {
    mi::Parser parser;
    std::array<char, 1 << 16> buffer;
    while (!stop.stop_requested()) {
        pollfd ready{master_.get(), POLLIN, 0};
        if (::poll(&ready, 1, 100) <= 0) continue;
        const ssize_t size = ::read(master_.get(), buffer.data(), buffer.size());
        if (size <= 0) return;
        parser.feed({buffer.data(), static_cast<std::size_t>(size)});
        const std::scoped_lock lock(mutex_);
        log_.write(buffer.data(), size).flush();
        while (std::optional<mi::Record> record = parser.next()) records_.push_back(std::move(*record));
        arrived_.notify_one();
    }
}

SideChannel::Answer SideChannel::ask(const mi::Command& command) {
    const std::string line = std::to_string(++last_token_) + command.text() + "\n";
    std::unique_lock lock(mutex_);
    records_.clear();
    log_ << line;
    if (::write(master_.get(), line.data(), line.size()) != std::ssize(line))
        throw std::runtime_error("Cannot write to the debugger: " + system_message());

    std::string console;
    std::string log;
    for (;; records_.pop_front()) {
        if (!arrived_.wait_for(lock, std::chrono::seconds(30), [this] { return !records_.empty(); }))
            throw std::runtime_error("The debugger did not answer " + command.text());
        const mi::Record& record = records_.front();
        const auto* const stream = std::get_if<mi::StreamRecord>(&record);
        if (stream != nullptr && stream->kind == mi::StreamRecord::Kind::console) console += stream->text;
        if (stream != nullptr && stream->kind == mi::StreamRecord::Kind::log) log += stream->text;
        if (mi::answered_token(record) != last_token_) continue;
        const auto* const result = std::get_if<mi::ResultRecord>(&record);
        if (result == nullptr) throw std::runtime_error("The debugger's answer to " + command.text() + " is not MI");
        return {*result, console, log};
    }
}

}  // namespace gpudap::differential
