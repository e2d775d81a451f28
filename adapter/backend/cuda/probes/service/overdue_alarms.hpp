#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "backend/cuda/probes/service/alarm_reader.hpp"
#include "base/event_loop.hpp"

namespace gpudap::backend::probes {

/// This tells when an alarm has waited too long for a halt, and again each time that it has waited as long.
class OverdueAlarms {
public:
    OverdueAlarms(EventLoop& loop, const AlarmReader& alarms, std::chrono::milliseconds longest_wait,
                  std::function<void()> on_overdue)
        : timer_(loop), alarms_(alarms), interval_(longest_wait / most_looks), on_overdue_(std::move(on_overdue)) {}

    void start() {
        timer_.start(interval_, [this] {
            start();
            looks_ = alarms_.has_raised_record() ? looks_ + 1 : 0;
            if (looks_ > 0 && looks_ % most_looks == 0) on_overdue_();
        });
    }
    void stop() { timer_.cancel(); }
    void on_halt() { looks_ = 0; }

private:
    static constexpr int most_looks = 8;

    Timer timer_;
    const AlarmReader& alarms_;
    std::chrono::milliseconds interval_;
    std::function<void()> on_overdue_;
    /// So many in a row have found an alarm.
    int looks_ = 0;
};

}  // namespace gpudap::backend::probes
