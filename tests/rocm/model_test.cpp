// The records here are constructed from rocgdb's source, but for those read from the outside data.
#include <sstream>

#include "backend/built_ins.hpp"
#include "backend/rocm/amdgcn.hpp"
#include "backend/rocm/rocm.hpp"
#include "backend/rocm/waves.hpp"
#include "backend/shapes.hpp"
#include "mi/amd.hpp"
#include "mi/parser.hpp"
#include "mi/stop.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"
#include "support/scripted_link.hpp"

namespace gpudap::test {
namespace {

mi::amd::TargetId amd_id(std::string_view text) {
    return mi::amd::parse_target_id(text).value_or(mi::amd::TargetId{.wave = 999});
}

mi::Value amd_results(const std::string& fields) {
    return std::get<mi::ResultRecord>(mi::parse_line("^done," + fields)).results;
}

}  // namespace

TEST_CASE("rocm model: target ids of waves, lanes and clusters, with parts unknown") {
    const mi::amd::TargetId wave = amd_id("AMDGPU Wave 1:2:3:4 (5,6,7)/8");
    CHECK((wave.agent == 1 && wave.queue == 2 && wave.dispatch == 3 && wave.wave == 4 && wave.wave_in_workgroup == 8U));
    CHECK(wave.workgroup == mi::Dim3{5, 6, 7});
    const mi::amd::TargetId lane = amd_id("AMDGPU Lane  ?:2:?:1/63 (?,?,?)[?,?,?]");
    CHECK((lane.wave == 1 && lane.lane == 63U && !lane.agent && !lane.dispatch && !lane.workgroup && !lane.work_item));
    CHECK(amd_id("AMDGPU Lane 1:2:1:2/0 (0,0,0)[64,1,0]").work_item == mi::Dim3{64, 1, 0});
    const mi::amd::TargetId clustered = amd_id("AMDGPU Wave 1:1:1:9 (2,0,0)/(1,1,0)/3");
    CHECK((clustered.cluster == mi::Dim3{2, 0, 0} && clustered.workgroup == mi::Dim3{1, 1, 0} &&
           clustered.wave_in_workgroup == 3U));
    CHECK(amd_id("AMDGPU Thread 1:2:1:5 (0,0,0)/1").wave == 5);
    CHECK_FALSE(mi::amd::parse_target_id("Thread 0x7ffff7dcd8c0 (LWP 3537494)"));
}

TEST_CASE("rocm model: lists of lanes, agents, queues and dispatches, and addresses") {
    CHECK(mi::amd::parse_lane_list("0 2-4 10") == std::vector<std::uint32_t>{0, 2, 3, 4, 10});
    CHECK(mi::amd::parse_lane_list("0-4294967295").size() == 1024);
    const auto lanes = mi::amd::read_lanes(amd_results(
        R"(lanes=[{id="0",state="A",frame={line="8",file="k.hip"}},{id="1",state="I"},{id="2",state="U"}])"));
    CHECK((lanes.at(0).frame && lanes.at(1).state == mi::amd::Lane::State::inactive &&
           lanes.at(2).state == mi::amd::Lane::State::unused));
    const auto agent =
        mi::amd::read_agents(amd_results(R"(agents=[{id="1.2",state="U",architecture="gfx90a",threads="3328"}])"))
            .at(0);
    CHECK((agent.id == 2 && !agent.can_be_debugged && agent.most_waves == 3328));
    const auto queue = mi::amd::read_queues(amd_results(R"(queues=[{id="1.3",type="HSA",write="2"}])")).at(0);
    CHECK((queue.id == 3 && !queue.read && queue.write == 2U));
    const auto dispatch =
        mi::amd::read_dispatches(
            amd_results(
                R"x(dispatches=[{id="1.4",target-id="AMDGPU Dispatch 2:2:4 (PKID 0)",grid="[256,2]",workgroup="[0]"}])x"))
            .at(0);
    CHECK((dispatch.agent == 2 && dispatch.id == 4 && dispatch.grid == mi::Dim3{256, 2, 1} && !dispatch.workgroup));
    const mi::amd::Address address = mi::amd::find_address("(int *) private_lane#0x20").value_or(mi::amd::Address{});
    CHECK((address.space == "private_lane" && address.offset == 0x20));
}

TEST_CASE("rocm model: the public lines of real rocgdb are read") {
    std::size_t waves = 0;
    std::size_t hit_lanes = 0;
    std::istringstream lines(read_text(need_outside_data("gridlock-gfx1101.mi.txt")));
    for (std::string line; std::getline(lines, line);) {
        const mi::Record record = mi::parse_line(line);
        if (const auto* async = std::get_if<mi::AsyncRecord>(&record))
            hit_lanes += mi::read_stop(async->results).hit_lanes.size();
        const auto* const result = std::get_if<mi::ResultRecord>(&record);
        for (const mi::Thread& thread :
             result != nullptr ? mi::read_threads(result->results) : std::vector<mi::Thread>())
            waves += amd_id(thread.target_id).wave_in_workgroup == 0U ? 1 : 0;
    }
    CHECK(waves == 2);
    CHECK(hit_lanes == 32);
    const std::string console = read_text(need_outside_data("rocjitsu-multiwave.cli.txt"));
    CHECK(amd_id(console.substr(console.rfind("AMDGPU Lane"))).work_item == mi::Dim3{64, 0, 0});
}

TEST_CASE("rocm waves: every thread of a cut-short block and of a cluster has one position, and back") {
    Bench bench;
    bench.script->answer = [](const std::string& command) -> std::string {
        if (command == "-dispatch-info")
            return R"x(^done,dispatches=[{id="1.1",target-id="AMDGPU Dispatch 1:2:1 (PKID 0)",grid="[26,10,1]",workgroup="[16,10,1]"}])x";
        if (command.ends_with("blockIdx")) return R"(^done,value="{x = 1, y = 0, z = 0}")";
        return R"x(^done,threads=[{id="7",target-id="AMDGPU Wave 1:2:1:1 (1,0,0)/0",frame={arch="amdgcn:gfx90a"}},)x"
               R"x({id="8",target-id="AMDGPU Wave 1:2:1:2 (0,0,0)/(1,0,0)/1"}])x";
    };
    backend::Waves waves;
    CHECK(bench.finish(waves.kernels(bench.channel)).at(0).grid_dim == mi::Dim3{2, 1, 1});
    for (std::uint32_t flat = 0; flat < 160; ++flat) {
        const backend::GpuThread thread{1, 1, {1, 0, 0}, backend::unflatten(flat, {16, 10, 1})};
        const std::optional<backend::Waves::WaveLane> position = waves.lane_of(thread);
        CHECK(position.has_value() == (thread.thread.x < 10));
        if (position) CHECK(waves.thread_at(*position) == thread);
    }
    CHECK(waves.thread_at({mi::ThreadId{8}, 0}) == backend::GpuThread{1, 1, {1, 0, 0}, {4, 6, 0}});
    CHECK_FALSE(waves.thread_at({mi::ThreadId{8}, 36}));
}

TEST_CASE("rocm built-ins: only the built-ins themselves are replaced") {
    const auto replaced = [](std::string_view text) {
        return backend::with_built_ins(text, {0, 0, {1, 2, 3}, {4, 5, 6}}, {.block_dim = {7, 8, 9}});
    };
    CHECK(replaced("blockIdx.y*blockDim . z+threadIdx.x") == "2u*9u+4u");
    CHECK(replaced("x/4f &a[threadIdx.y] + ns::threadIdx.x") == "x/4f &a[5u] + ns::threadIdx.x");
    CHECK(replaced(" threadIdx ") == "{4u, 5u, 6u}");
    for (const char* text : {"s.threadIdx.x", "p-> blockIdx.x", "my_threadIdx.x", "threadIdx.xy", R"("\"threadIdx.x")",
                             "1 + threadIdx.", "'"})
        CHECK(replaced(text) == text);
}

TEST_CASE("rocm instructions: the address of a load or a store is read as clang writes it") {
    const auto access = [](std::string_view text) {
        return backend::access_of_amdgcn(text).value_or(backend::Access{.size = 0});
    };
    CHECK(access("flat_store_dwordx4 v[2:3], v[4:7] offset:16").address ==
          "((unsigned long)(unsigned)$v3[$_lane] << 32 | (unsigned long)(unsigned)$v2[$_lane]) + 16");
    CHECK_THAT(access("global_load_dword v1, v0, s[0:1]").address, has("$v0[$_lane] + (") && has("$s1 << 32"));
    CHECK_FALSE(access("flat_load_ubyte v0, v[0:1]").writes);
    CHECK(access("flat_store_byte_d16_hi v[6:7], v5").size == 1);
    CHECK(access("global_store_b128 v[0:1], v[2:5], off").size == 16);
    CHECK(access("global_load_b64 v[0:1], v[2:3], off").size == 8);
    CHECK(access("ds_write_b32 v0, v1").size == 0);
    CHECK(backend::flow_of_amdgcn("s_barrier ").kind == backend::Flow::Kind::barrier);
}

TEST_CASE("rocm doctor: the newest ROCm is found, and the driver's GPUs are named") {
    const TemporaryFolder root;
    const backend::CheckSubject subject{.places = {[](const std::string&) { return ""; }, root.path()},
                                        .kind = {backend::FileKind::Type::program, &backend::rocm_vendor()}};
    CHECK_THAT(backend::rocm_vendor().check_machine(subject).at(1).finding, has("There is no /dev/kfd"));
    root.script("opt/rocm-6.9.0/bin/rocgdb", "");
    const std::string newest = root.script("opt/rocm-6.10.0/bin/rocgdb", "read -r line");
    CHECK(backend::rocm_vendor().find_debugger(subject.places) == newest);
    write_text(root / "dev/kfd", "");
    write_text(root / "sys/class/kfd/kfd/topology/nodes/0/properties", "gfx_target_version 0\n");
    write_text(root / "sys/class/kfd/kfd/topology/nodes/1/properties", "simd_count 4\ngfx_target_version 90010\n");
    CHECK(backend::rocm_vendor().check_machine(subject).at(1).finding == "The driver has gfx90a.");
}

}  // namespace gpudap::test
