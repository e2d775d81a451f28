// Walks through a kernel stop as an editor would, over DAP: gpu-dap-demo [PROGRAM]
// PROGRAM is fixtures/samples/reduce.cu, built beside its source. Without it, a recording of that run is served.
#include <filesystem>
#include <iostream>
#include <string>

#include "support/debug.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

void heading(const std::string& text) {
    std::cout << "\n> " << text << '\n';
}

void show_frame(const Frame& frame) {
    constexpr std::size_t longest_value = 60;
    std::cout << "  " << frame.name << " at " << frame.source.value("name", "") << ':' << frame.line << '\n';
    for (const Variable& local : frame.scope("Locals").children()) {
        std::cout << "      " << local.name << " = " << local.value.substr(0, longest_value) << '\n';
    }
}

void show_place(Debug& debug) {
    const Frame frame = debug.frame();
    std::cout << "  " << debug.thread_name() << ", in " << frame.name << " at line " << frame.line << '\n';
}

void walk(const std::string& program) {
    const std::string recording = fixture("recordings/tour.rec");
    const bool live = !program.empty();
    const std::string folder =
        live ? std::filesystem::absolute(program).parent_path().string() : recorded_folder(recording);
    const std::string source = folder + "/reduce.cu";
    std::cout << (live ? "This demo runs live on this machine's GPU.\n"
                       : "This demo replays a run that was recorded on an H100.\n");

    Debug debug;
    debug.launch(live ? Json{{"program", program}} : Json{{"replay", recording}});
    std::cout << debug.output("console");
    const int line = mark(fixture("samples/reduce.cu"), "weigh");
    heading("Break at reduce.cu:" + std::to_string(line) + ", in a device function, and run");
    debug.break_at(source, {line});
    debug.run_to_stop();
    for (const Json& thread : debug.threads()) std::cout << "  " << thread.value("name", "") << '\n';

    heading("gpu focus block 2 thread 37");
    debug.console("gpu focus block 2 thread 37");
    for (const Frame& frame : debug.stack()) show_frame(frame);
    std::cout << "  GPU scope:";
    for (const Variable& fact : debug.frame().scope("GPU").children())
        std::cout << ' ' << fact.name << '=' << fact.value;
    std::cout << '\n';

    for (const char* step : {"stepOut", "next", "next"}) {
        heading(step);
        debug.move(step);
        show_place(debug);
    }

    heading("Remove the breakpoint and continue");
    debug.break_at(source, {});
    const int code = debug.run_to_exit();
    std::cout << debug.output() << "The program exited with code " << code << ".\n";
    debug.finish();
}

}  // namespace
}  // namespace gpudap::test

int main(int argc, char** argv) {
    try {
        gpudap::test::walk(argc > 1 ? argv[1] : "");
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "The demo failed: " << error.what() << '\n';
        return 1;
    }
}
