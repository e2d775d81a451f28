#include "debugger/context.hpp"

#include <fmt/format.h>

#include <sstream>

namespace gpudap::debugger {

std::string describe_position(const GpuThread& thread) {
    return "block " + mi::to_string(thread.block) + " thread " + mi::to_string(thread.thread);
}

std::string to_string(const AnyThread& thread) {
    if (const auto* host = std::get_if<mi::ThreadId>(&thread)) return fmt::format("host {}", static_cast<int>(*host));
    if (const auto* gpu = std::get_if<GpuThread>(&thread)) {
        return fmt::format("device {} kernel {} block {} thread {}", gpu->device, gpu->kernel,
                           mi::to_string(gpu->block), mi::to_string(gpu->thread));
    }
    return {};
}

std::string to_string(const Context& context) {
    if (std::holds_alternative<NoThread>(context.thread)) return context.hex ? "hex" : "";
    return fmt::format("{} frame {}{}", to_string(context.thread), context.frame, context.hex ? " hex" : "");
}

std::optional<AnyThread> parse_thread(std::string_view text) {
    std::istringstream words{std::string(text)};
    std::string label;
    int number = 0;
    words >> label >> number;
    AnyThread parsed = mi::ThreadId{number};
    if (label == "device") {
        GpuThread gpu{.device = number};
        std::string block;
        std::string thread;
        words >> label >> gpu.kernel >> label >> block >> label >> thread;
        gpu.block = mi::parse_dim3(block).value_or(mi::Dim3{});
        gpu.thread = mi::parse_dim3(thread).value_or(mi::Dim3{});
        parsed = gpu;
    }
    // Whatever was misread does not print back the same.
    if (to_string(parsed) != text) return std::nullopt;
    return parsed;
}

}  // namespace gpudap::debugger
