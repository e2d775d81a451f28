#include "backend/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "backend/cuda/cuda.hpp"
#include "backend/host/host.hpp"
#include "backend/rocm/rocm.hpp"
#include "base/error.hpp"

namespace gpudap::backend {
namespace {

bool holds_any(std::string_view text, std::vector<std::string_view> FileFacts::* words) {
    return std::ranges::any_of(vendors(), [&](const Vendor* vendor) {
        return std::ranges::any_of(vendor->files().*words,
                                   [text](std::string_view word) { return text.find(word) != std::string_view::npos; });
    });
}

}  // namespace

std::span<const Vendor* const> vendors() {
    static const std::array all{&cuda_vendor(), &rocm_vendor()};
    return all;
}

Task<Backend> identify(link::Channel& channel) {
    for (const Vendor* const vendor : vendors()) {
        const link::Reply reply = co_await ask_for_command(channel, vendor->debugger().marker_command);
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

std::vector<std::string> gpu_debugger_names() {
    std::vector<std::string> names;
    for (const Vendor* const vendor : vendors()) names.push_back(vendor->debugger().names.front());
    return names;
}

std::string server_names() {
    std::vector<std::string_view> names{"gdbserver"};
    for (const Vendor* const vendor : vendors()) {
        if (!vendor->debugger().server_name.empty()) names.push_back(vendor->debugger().server_name);
    }
    return fmt::to_string(fmt::join(names, " or "));
}

const Vendor* vendor_of_driver(std::string_view text) {
    for (const Vendor* const vendor : vendors()) {
        if (text.find(vendor->files().libraries.front()) != std::string_view::npos) return vendor;
    }
    return nullptr;
}

bool is_drivers_own_program(std::string_view text) {
    return holds_any(text, &FileFacts::drivers_programs);
}

void make_launches_block(EnvironmentChanges& environment) {
    for (const Vendor* const vendor : vendors())
        environment[std::string(vendor->files().launch_blocking_variable)] = "1";
}

bool do_launches_block(const std::function<std::string(const std::string&)>& variable) {
    return std::ranges::any_of(vendors(), [&variable](const Vendor* vendor) {
        return variable(std::string(vendor->files().launch_blocking_variable)) == "1";
    });
}

bool is_launch_function(std::string_view name) {
    return holds_any(name, &FileFacts::launch_functions);
}

void ask_for_dumps(EnvironmentChanges& environment, const SearchPlaces& places, const std::string& file,
                   const std::string& pipe) {
    for (const Vendor* const vendor : vendors()) {
        for (const auto& [name, value] : vendor->dump_variables(places, file, pipe)) environment[name] = value;
    }
}

bool writes_dumps(std::string_view driver) {
    const Vendor* const vendor = vendor_of_driver(driver);
    return vendor != nullptr && vendor->files().why_gpu_core_is_unusable.empty();
}

// The first kills a process whose heartbeat has stopped, and the second one whose collective has timed out.
void calm_watchdogs(EnvironmentChanges& environment, const SearchPlaces& places) {
    for (const char* const name : {"TORCH_NCCL_ENABLE_MONITORING", "TORCH_NCCL_ASYNC_ERROR_HANDLING"}) {
        if (!places.is_set(name)) environment.try_emplace(name, "0");
    }
}

std::optional<Float16> float16_format_of(std::string_view type) {
    for (const Vendor* const vendor : vendors()) {
        if (const std::optional<Float16> format = vendor->float16_format_of(type)) return format;
    }
    return std::nullopt;
}

std::vector<std::string> sanitizer_tools() {
    std::vector<std::string> tools;
    for (const Vendor* const vendor : vendors()) {
        if (vendor->sanitizer() != nullptr) std::ranges::move(vendor->sanitizer()->tools(), std::back_inserter(tools));
    }
    return tools;
}

std::string sanitizer_names() {
    std::vector<std::string> names;
    for (const Vendor* const vendor : vendors()) {
        if (vendor->sanitizer() != nullptr) names.emplace_back(vendor->sanitizer()->name());
    }
    return fmt::to_string(fmt::join(names, " or "));
}

const Sanitizer& sanitizer_for(const std::string& tool) {
    for (const Vendor* const vendor : vendors()) {
        const Sanitizer* const sanitizer = vendor->sanitizer();
        if (sanitizer != nullptr && std::ranges::count(sanitizer->tools(), tool) > 0) return *sanitizer;
    }
    throw Error(ErrorId::invalid_request, "No sanitizer has a tool named '" + tool + "'.");
}

const KernelCache* kernel_cache_for(std::string_view source) {
    for (const Vendor* const vendor : vendors()) {
        const KernelCache* const cache = vendor->kernel_cache();
        if (cache != nullptr && cache->is_compiled_at_run_time(source)) return cache;
    }
    return nullptr;
}

void keep_kernel_sources(std::map<std::string, std::optional<std::string>>& environment) {
    for (const Vendor* const vendor : vendors()) {
        if (vendor->kernel_cache() != nullptr) vendor->kernel_cache()->keep_sources(environment);
    }
}

}  // namespace gpudap::backend
