#include "backend/backend.hpp"

#include <utility>

#include "backend/cuda.hpp"
#include "backend/rocm/rocm.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

Task<link::Reply> ask_for_command(link::Channel& channel, std::string_view operation) {
    return channel.send(mi::commands::has_command(operation), link::Effect::control);
}

bool says_yes(const mi::Value& results) {
    return results["command"]["exists"].text() == "true";
}

}  // namespace

Task<> GpuBackend::study_stop(link::Channel& /*channel*/, mi::Value /*results*/) {
    co_return;
}

Task<std::optional<mi::Value>> GpuBackend::study_core(link::Channel& /*channel*/, std::string /*signal_name*/) {
    co_return std::nullopt;
}

Task<> GpuBackend::look_up_threads(link::Channel& /*channel*/) {
    co_return;
}

std::vector<mi::Frame>::const_iterator GpuBackend::first_users_frame(const std::vector<mi::Frame>& stack) const {
    bool follows_stub = false;
    for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
        const bool is_stub = is_launch_stub(*frame);
        const bool is_generated = std::exchange(follows_stub, is_stub && stub_has_wrapper()) || is_stub;
        if (!is_generated && frame->source && !is_toolkit_source(frame->source->file)) return frame;
    }
    return stack.end();
}

Task<std::unique_ptr<GpuBackend>> identify(link::Channel& channel) {
    const link::Reply cuda = co_await ask_for_command(channel, cuda_marker_command);
    if (says_yes(cuda.require())) co_return make_cuda_backend();
    // An older recording of plain gdb has no answer to this.
    const link::Reply rocm = co_await ask_for_command(channel, rocm_marker_command);
    if (!says_yes(rocm.record.results)) co_return nullptr;
    const link::Reply catches = co_await ask_for_command(channel, hip_error_command);
    co_return make_rocm_backend(says_yes(catches.record.results));
}

void require_gpu_debugger(const GpuBackend* gpu) {
    if (gpu != nullptr) return;
    throw Error(
        ErrorId::unsupported,
        R"(This debugger is plain gdb, which cannot see the GPU. Set "debugger": "cuda-gdb" or "rocgdb", or point )"
        "'debuggerPath' at one.");
}

}  // namespace gpudap::backend
