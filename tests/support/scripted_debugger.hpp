// The debugger layer over a constructed cuda-gdb.
#pragma once

#include <string>
#include <vector>

#include "backend/cuda/cuda.hpp"
#include "debugger/debugger.hpp"
#include "support/scripted_link.hpp"

namespace gpudap::test {

inline backend::GpuThread gpu_thread(std::uint32_t x) {
    return {0, 0, {0, 0, 0}, {x, 0, 0}};
}

inline std::string focus_field(std::uint32_t x) {
    return R"x(CudaFocus={device="0",sm="1",warp="0",lane="0",kernel="0",grid="1",blockIdx="(0,0,0)",threadIdx="()x" +
           std::to_string(x) + R"x(,0,0)"})x";
}

inline std::string gpu_stop(const std::string& reason, std::uint32_t x) {
    return "*stopped," + focus_field(x) + R"(,thread-id="1",reason=")" + reason + '"';
}

/// What cuda-gdb says when all is well.
inline std::string usual_answer(const std::string& command) {
    if (command.starts_with("-cuda-focus-switch")) {
        return "^done," + focus_field(static_cast<std::uint32_t>(std::stoul(command.substr(command.rfind('(') + 1))));
    }
    return command.starts_with("-exec-") && command != "-exec-interrupt" ? "^running" : "^done";
}

struct DebuggerBench : Bench, debugger::Events, debugger::Bindings::Owner {
    Task<> before_exit() override { co_return; }
    std::vector<debugger::Stop> stops;
    int times_running = 0;
    debugger::Debugger debugger{channel, backend::make_cuda_backend(), *this, *this};

    /// Starts the program, and stops it with this record.
    explicit DebuggerBench(const std::string& first_stop) {
        script->answer = usual_answer;
        finish(debugger.run().start(debugger::RunControl::Entry::run_on));
        hear(first_stop);
    }

    void on_binding_changed(const debugger::BreakpointStatus& /*status*/) override {}
    debugger::BreakpointId adopt(const debugger::BreakpointSpec& /*spec*/,
                                 const debugger::BreakpointStatus& status) override {
        return status.id;
    }
    void on_deleted_in_console(const debugger::BreakpointStatus& /*status*/) override {}
    std::string debugger_path(const std::string& path) override { return path; }
    std::string users_path(const std::string& path) override { return path; }
    Task<> before_report(debugger::Stop& /*stop*/) override { co_return; }
    void on_stopped(const debugger::Stop& stop) override { stops.push_back(stop); }
    void on_running(bool /*asked*/) override { ++times_running; }
    void on_exited(int /*code*/, const std::string& /*signal_name*/) override {}
    void on_host_thread(mi::ThreadId /*thread*/, bool /*started*/) override {}
    void on_program_output(std::string_view /*bytes*/) override {}
    void on_message(std::string_view /*text*/) override {}
    void on_debugger_lost(const std::string& /*reason*/) override {}
};

}  // namespace gpudap::test
