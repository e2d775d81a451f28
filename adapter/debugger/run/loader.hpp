#pragma once

#include <functional>
#include <string>
#include <utility>

#include "backend/interfaces/setup.hpp"
#include "backend/interfaces/stops.hpp"
#include "debugger/run/stop.hpp"
#include "debugger/run/target.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

/// A loader makes a new debugger ready for a target. Each step throws Error if it fails.
class Loader {
public:
    using Printer = std::function<void(const std::string&)>;

    Loader(link::Channel& channel, backend::Setup& setup, backend::Stops& stops, Target target, Printer print)
        : channel_(channel), setup_(setup), stops_(stops), target_(std::move(target)), print_(std::move(print)) {}

    /// Our settings come first, and then the user's.
    Task<> configure();
    /// The result says whether the debugger will flush a kernel's printf at each halt.
    Task<bool> ask_for_printf_flushing();

    Task<> load_program();
    /// This must follow `load_program`, since it adds to the environment.
    Task<> start_probes();
    Task<> connect();

    struct CoreDump {
        Stop stop;
        /// The debugger gave these results when it opened the dump.
        mi::Value results;
        bool has_host_threads = false;
    };
    Task<CoreDump> open_core();

private:
    Task<> run_setup_command(SetupCommand command);
    Task<> load_symbols();
    Task<CoreDump> open_gpu_core();
    Task<CoreDump> open_host_core(std::string path);

    link::Channel& channel_;
    backend::Setup& setup_;
    backend::Stops& stops_;
    Target target_;
    Printer print_;
};

/// This explains why the debugger did not attach, from what it `said` as it started.
std::string describe_failed_attach(int process, std::string_view said);

}  // namespace gpudap::debugger
