#include "backend/registry.hpp"

#include <array>

#include "backend/cuda/cuda.hpp"
#include "backend/host/host.hpp"
#include "backend/rocm/rocm.hpp"

namespace gpudap::backend {

std::span<const Vendor* const> vendors() {
    static const std::array all{&cuda_vendor(), &rocm_vendor()};
    return all;
}

Task<Backend> identify(link::Channel& channel) {
    for (const Vendor* const vendor : vendors()) {
        const link::Reply reply = co_await ask_for_command(channel, vendor->marker_command());
        // A recording has no answer for a vendor that was added after it was made.
        if (vendor == vendors().front()) reply.require();
        if (says_it_has(reply.record.results)) co_return co_await vendor->make_backend(channel);
    }
    co_return make_host_backend();
}

const Backend& host_backend() {
    static const Backend host = make_host_backend();
    return host;
}

// Attaching by command crashes cuda-gdb 13.0 if a kernel is running, and a debugger cannot be identified before it
// starts. These settings cannot be made once it has attached.
std::vector<std::string> attach_arguments(int process, const std::string& program) {
    std::vector<std::string> arguments{"-iex", "set mi-async on",      "-iex", "set non-stop off",
                                       "-iex", "set confirm off",      "-iex", "set debuginfod enabled off",
                                       "-p",   std::to_string(process)};
    if (!program.empty()) arguments.push_back("--se=" + program);
    return arguments;
}

std::string server_names() {
    std::string names = "gdbserver";
    for (const Vendor* const vendor : vendors()) {
        if (!vendor->server_name().empty()) names.append(" or ").append(vendor->server_name());
    }
    return names;
}

std::optional<Float16> float16_format_of(std::string_view type) {
    for (const Vendor* const vendor : vendors()) {
        if (const std::optional<Float16> format = vendor->float16_format_of(type)) return format;
    }
    return std::nullopt;
}

}  // namespace gpudap::backend
