#pragma once

#include <list>
#include <memory>
#include <string>

#include "os/forked_work.hpp"

namespace gpudap::backend::probes {

/// This gives the helpers of any number of processes their modules back with exit fences and entry holds. A helper
/// sends a `PatchQuestion` and an image, and gets an image that is empty if its own is to stay.
class PatchService {
public:
    explicit PatchService(EventLoop& loop);

    /// The name begins with a NUL.
    const std::string& socket_name() const { return socket_name_; }

private:
    struct Worker {
        std::unique_ptr<os::ForkedWork> work;
        bool is_done = false;
    };

    void accept_helper();

    EventLoop& loop_;
    std::string socket_name_;
    Descriptor listener_;
    Watch watch_;
    std::list<Worker> workers_;
};

}  // namespace gpudap::backend::probes
