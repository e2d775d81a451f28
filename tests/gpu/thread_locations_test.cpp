#include "gpu/views/outline.hpp"
#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

// Constructed: no machine with two GPUs is at hand.
TEST_CASE("thread locations: kernels on two devices are asked for by device, and kept apart") {
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    bench.script->answer = [](const std::string& command) -> std::string {
        const bool second = command.find("device 1 kernel 4") != std::string::npos;
        if (command == "-cuda-info-kernels") {
            return R"x(^done,InfoCudaKernelsTable={body=[r={kernel="4",device="1",gridDim="(2,2,1)",blockDim="(8,1,1)",invocation="b()"},)x"
                   R"x(r={kernel="3",device="0",gridDim="(1,1,1)",blockDim="(8,1,1)",invocation="a()"}]})x";
        }
        if (command.starts_with("-cuda-info-blocks"))
            return std::string(R"x(^done,InfoCudaBlocksTable={body=[r={from="(0,0,0)",to=")x") +
                   (second ? "(0,1,0)" : "(0,0,0)") + R"("}]})";
        return std::string(
                   R"x(^done,InfoCudaThreadsTable={body=[r={from_blockIdx="(0,0,0)",from_threadIdx="(2,0,0)",to_threadIdx="(7,0,0)",)x") +
               (second ? R"x(to_blockIdx="(0,1,0)",count="22")x" : R"x(to_blockIdx="(0,0,0)",count="6")x") +
               R"(,virtual_pc="0x10",filename="k.cu",line="5"}]})";
    };
    Work work;
    const gpu::Placements placements;
    CHECK(to_text(gpu::outline_of(bench.finish(gpu::locate_threads(bench.debugger, placements, work)))) ==
          "28 threads in 2 kernels\n"
          "  a (kernel 3, device 0): 6 threads, 1 of 1 block resident\n"
          "    k.cu:5: 6 threads: block 0 threads 2-7\n"
          "  b (kernel 4, device 1): 22 threads, 3 of 4 blocks resident\n"
          "    k.cu:5: 22 threads: all of blocks (1,0,0)-(0,1,0); block (0,0,0) threads 2-7");
}

TEST_CASE("across: a cancel ends it between batches") {
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    Work work;
    bench.script->answer = [&work](const std::string& command) -> std::string {
        if (command == "-cuda-info-kernels")
            return R"x(^done,InfoCudaKernelsTable={body=[r={kernel="0",device="0",gridDim="(2,1,1)",blockDim="(1024,1,1)"}]})x";
        if (command.starts_with("-data-evaluate")) work.cancel();
        return usual_answer(command) + R"(,frame={func="k"},stack=[frame={func="k"}],value="1")";
    };
    CHECK_THROWS_WITH(bench.finish(gpu::read_across(bench.debugger, {gpu_thread(0)}, {gpu::Unit::block, "i"}, work)),
                      "cancelled");
    CHECK(bench.script->times_sent("-data-evaluate-expression i") == 256);
}

}  // namespace gpudap::test
