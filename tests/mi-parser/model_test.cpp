#include "mi/breakpoint.hpp"
#include "mi/gpu.hpp"
#include "mi/parser.hpp"
#include "mi/stop.hpp"
#include "mi/variable.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

// NOLINTBEGIN(bugprone-unchecked-optional-access): `value()` throws, which fails the test.
namespace gpudap::test {
namespace {

mi::Value results_of(const std::string& line) {
    const mi::Record record = mi::parse_line(line);
    if (const auto* async = std::get_if<mi::AsyncRecord>(&record)) return async->results;
    return std::get<mi::ResultRecord>(record).results;
}

/// The results of the first line of `text` that holds `opening`, read from there on.
mi::Value results_from(const std::string& text, const std::string& opening) {
    const std::size_t start = text.find(opening);
    REQUIRE(start != std::string::npos);
    return results_of(text.substr(start, text.find('\n', start) - start));
}

mi::Value transcribed(const std::string& transcript, const std::string& opening) {
    return results_from(read_text(fixture("transcripts/" + transcript + ".mi")), opening);
}

}  // namespace

TEST_CASE("model: a GPU stop has its focus, and a host thread") {
    const mi::Stop stop = mi::read_stop(transcribed("cond-on-pending", "*stopped,CudaFocus"));
    CHECK(stop.reason == mi::StopReason::breakpoint);
    CHECK(stop.thread == mi::ThreadId{1});
    CHECK(stop.breakpoint == mi::BreakpointNumber{1});
    CHECK(stop.frame.value().source == mi::SourceLine{"/src/samples/reduce.cu", 22});
    CHECK(stop.gpu_focus.value().block == mi::Dim3{2, 0, 0});
    CHECK(stop.gpu_focus.value().thread == mi::Dim3{44, 0, 0});
    CHECK(stop.gpu_focus.value().lane == 12);
}

TEST_CASE("model: a fault's own line is apart from its frame's") {
    const mi::Stop stop = mi::read_stop(transcribed("fault-global", "*stopped,exception_name"));
    CHECK(stop.gpu_exception.value().source == mi::SourceLine{"faults.cu", 9});
    CHECK(stop.gpu_exception.value().pc == 0x7ffddf7adcf0U);
    CHECK(stop.frame.value().source.value().line == 10);
}

TEST_CASE("model: exit codes are octal, and missing fields are empty") {
    CHECK(mi::read_stop(results_of(R"(*stopped,reason="exited",exit-code="012")")).exit_code == 10);
    CHECK(mi::read_stop(results_of("*stopped")).reason == mi::StopReason::other);
    CHECK_FALSE(mi::read_gpu_focus(results_of(R"(^done,"Focus not set on any active CUDA kernel.")")));
    CHECK_FALSE(mi::read_gpu_focus(results_of(R"(^done,CudaFocus={sm="invalid"})")).value().sm);
    for (const char* text : {"", "()", "(1,2)", "(1,2,3,4)", "(?,?,?)", "(1,,3)", "(-1,0,0)"})
        CHECK_FALSE(mi::parse_dim3(text));
}

TEST_CASE("model: threads, frames and variables") {
    const std::vector<mi::Thread> threads = mi::read_threads(transcribed("tour", "12^done"));
    REQUIRE(threads.size() == 4);
    CHECK(threads[0].name == "reduce");
    CHECK(threads[0].frame.value().function.empty());
    CHECK(mi::read_threads(transcribed("pause-hang", "5^done")).at(0).running);
    CHECK(mi::read_stack(transcribed("tour", "73^done")).at(1).function == "reduce");

    const std::vector<mi::Variable> variables = mi::read_variables(transcribed("tour", "77^done"));
    CHECK(variables.at(0).type == "@local Sample");
    CHECK_FALSE(variables.at(0).value);
    CHECK(variables.at(7).is_argument);
    CHECK(mi::read_varobj(transcribed("tour", "36^done")).child_count == 128);
    CHECK(mi::read_children(transcribed("tour", "33^done")).at(0).is_access_group());
}

TEST_CASE("model: the GPU tables") {
    const mi::DeviceRow device = mi::read_device_table(transcribed("tour", "17^done")).at(0);
    CHECK(device.sm_count == 132);
    CHECK(device.lanes_per_warp == 32);
    CHECK(device.active_sms.value().bits() == std::vector<std::size_t>{124, 126, 128, 130});

    const mi::KernelRow kernel = mi::read_kernel_table(transcribed("tour", "21^done")).at(0);
    CHECK(kernel.name == "reduce");
    CHECK(kernel.block_dim == mi::Dim3{128, 1, 1});
    CHECK_FALSE(kernel.parent);
    CHECK(mi::read_kernel_table(transcribed("tour", "10^done")).empty());
    CHECK(mi::read_block_table(transcribed("tour", "22^done")).at(0).last == mi::Dim3{3, 0, 0});

    const mi::WarpRow warp = mi::read_warp_table(transcribed("tour", "86^done")).at(2);
    CHECK(warp.current);
    CHECK(warp.divergent_lanes.value().contains(1));
    CHECK_FALSE(warp.active_lanes.value().contains(1));
    const mi::LaneRow lane = mi::read_lane_table(transcribed("tour", "85^done")).at(1);
    CHECK(lane.state == "divergent");
    CHECK(lane.exception.empty());

    const mi::GpuThreadRow run = mi::read_gpu_thread_table(transcribed("tour", "23^done")).at(0);
    CHECK(run.count == 512);
    CHECK(run.last_thread == mi::Dim3{127, 0, 0});
    CHECK(run.source.value().line == 22);
}

TEST_CASE("model: real cuda-gdb's tables with coalescing off") {
    const std::string debugger = need_cuda_gdb();
    const TemporaryFolder folder;
    const std::string script =
        folder.script("ask", "exec \"$1\" -q -nx -i=mi3 <<END\n-target-select cudacore " + unpack_core("hang", folder) +
                                 "\n-gdb-set cuda coalescing off\n71-cuda-info-blocks\n72-cuda-info-threads\nEND");
    const std::string output = run({script, debugger}).output;
    CHECK(mi::read_block_table(results_from(output, "71^done")).at(1).last == mi::Dim3{1, 0, 0});
    const std::vector<mi::GpuThreadRow> threads = mi::read_gpu_thread_table(results_from(output, "72^done"));
    REQUIRE(threads.size() == 128);
    CHECK(threads[33].first_thread == mi::Dim3{33, 0, 0});
    CHECK(threads[33].source.value().line == 37);
}

TEST_CASE("model: real gdb's breakpoints read the same in mi2, mi3 and mi4") {
    const std::string version = GENERATE("mi2", "mi3", "mi4");
    const TemporaryFolder folder;
    const std::string script =
        folder.script("ask",
                      "exec gdb -q -nx -i=$1 \"$2\" <<END\n71-break-insert two.cpp:1\n"
                      "-break-insert main\n-break-commands 2 \"print 1\" continue\n73-break-list\nEND");
    write_text(folder / "two.cpp",
               "template <class T> T id(T t) { return t; }\nint main() { return id(1) + id('a'); }\n");
    REQUIRE(run({"c++", "-g", folder / "two.cpp", "-o", folder / "two"}).exit_code == 0);
    const std::string output = run({script, version, folder / "two"}).output;
    CHECK(mi::read_breakpoints(results_from(output, "71^done")).at(0).locations.size() == 2);
    const std::vector<mi::Breakpoint> listed = mi::read_breakpoints(results_from(output, "73^done"));
    REQUIRE(listed.size() == 2);
    CHECK(listed[0].locations.at(1).function == "id<char>(char)");
    CHECK(listed[1].locations.at(0).source.value().line == 2);
    CHECK(listed[1].commands == std::vector<std::string>{"print 1", "continue"});
}

}  // namespace gpudap::test
// NOLINTEND(bugprone-unchecked-optional-access)
