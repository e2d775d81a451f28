#include "backend/backend.hpp"

#include <utility>

#include "backend/cuda.hpp"
#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {

std::vector<mi::Frame>::const_iterator GpuBackend::first_users_frame(const std::vector<mi::Frame>& stack) const {
    bool follows_stub = false;
    for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
        const bool is_generated = std::exchange(follows_stub, is_launch_stub(*frame));
        if (!is_generated && frame->source && !is_toolkit_source(frame->source->file)) return frame;
    }
    return stack.end();
}

Task<std::unique_ptr<GpuBackend>> identify(link::Channel& channel) {
    const link::Reply reply =
        co_await channel.send(mi::commands::has_command(cuda_marker_command), link::Effect::control);
    if (reply.require()["command"]["exists"].text() == "true") co_return make_cuda_backend();
    co_return nullptr;
}

const GpuBackend& require(const GpuBackend* gpu) {
    if (gpu != nullptr) return *gpu;
    throw Error(ErrorId::unsupported,
                R"(This debugger is plain gdb, which cannot see the GPU. Set "debugger": "cuda-gdb", or point )"
                "'debuggerPath' at one.");
}

}  // namespace gpudap::backend
