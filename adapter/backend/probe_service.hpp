#pragma once

#include <functional>
#include <memory>

#include "backend/discovery.hpp"
#include "base/event_loop.hpp"
#include "link/link.hpp"

namespace gpudap::backend {

/// This gives a link that answers the commands of `probe_messages.hpp` itself, and passes all else through. It does
/// nothing until the first of them. `places` are those of the program's environment.
std::unique_ptr<link::Link> with_probe_service(EventLoop& loop, std::unique_ptr<link::Link> inner, SearchPlaces places,
                                               std::string debugger_path);

/// A job that runs with no debugger, and is to leave dumps, gets exit fences through its follower for as long as the
/// result lives. `set_variable` must put a name and a value into its environment.
std::shared_ptr<void> serve_exit_fences(EventLoop& loop,
                                        const std::function<void(std::string, std::string)>& set_variable);

}  // namespace gpudap::backend
