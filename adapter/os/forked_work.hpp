#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "os/stream.hpp"

namespace gpudap::os {

/// Work that blocks runs in a copy of this process, so that the server goes on meanwhile. The copy and all that it has
/// started end with this object.
class ForkedWork {
public:
    /// The work may call `report` once, and go on after it. Of the open descriptors, it has only `kept`.
    using Report = std::function<void(const std::string&)>;
    /// `on_report` runs once, with empty text if the work has ended with no report. It must not destroy this object.
    ForkedWork(EventLoop& loop, const std::function<void(const Report&)>& work, Report on_report,
               std::optional<int> kept = std::nullopt);
    ForkedWork(const ForkedWork&) = delete;
    ForkedWork& operator=(const ForkedWork&) = delete;
    ~ForkedWork();

    /// This delivers a report that has been made, without waiting for the loop.
    void collect() { reader_.drain(); }

private:
    Descriptor start(const std::function<void(const Report&)>& work, std::optional<int> kept);

    pid_t process_ = -1;
    std::string text_;
    Reader reader_;
};

}  // namespace gpudap::os
