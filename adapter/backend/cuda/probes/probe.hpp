// A probe is code that is added to a kernel at a breakpoint's line, and that tests the condition in every thread. A
// warp in which it holds, or is in doubt, takes a detour called the *gate*. A breakpoint at the gate therefore halts
// the GPU only for warps that matter. With no breakpoint there, a probe halts nothing. docs/probes.md has the whole
// design.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/probe_messages.hpp"
#include "expr/types.hpp"

namespace gpudap::backend::probes {

struct Probe {
    /// This is the id of the request.
    std::size_t request = 0;
    std::size_t site = 0;
    /// The function's name is mangled, and the addresses count from its start.
    std::string function;
    /// The debugger puts the user's breakpoint here. That is `start`, unless another probe comes first.
    std::uint64_t breakpoint_address = 0;
    std::uint64_t start = 0;
    std::uint64_t gate = 0;
    /// The program's own code goes on here.
    std::uint64_t end = 0;

    /// Such a probe writes a record for each thread that meets the condition, and sends to the gate only a warp that
    /// has a thread in doubt. None of that warp is logged.
    bool writes_log = false;
    std::vector<expr::Type> logged_types;
    /// A record cannot hold this message. So warps go to the gate while the launch has lines left, and are counted
    /// after.
    bool leaves_lines_to_host = false;
};

/// The breakpoint has no probe in this function, so the host must search there.
struct RefusedProbe {
    std::size_t request = 0;
    std::string function;
    /// The reason is a clause that can follow "because".
    std::string reason;
};

using VariableAddresses = std::map<std::string, std::uint64_t, std::less<>>;

struct ProbeOptions {
    /// The probes are numbered from this on.
    std::size_t first_site = 1;
    /// Code with the requests up to this one is running already, so a build is of use only if it has a later one.
    std::size_t latest_request_built = 0;
    /// A twin uses the variables of the module that is loaded, which are at these addresses.
    std::optional<VariableAddresses> shared_variables;
};

/// Each probe has a device variable whose name is this and its site. Threads that have nothing to write write there, so
/// that none must branch.
inline constexpr std::string_view scratch_prefix = "gpu_dap_probe";
inline std::string scratch_symbol(std::size_t site) {
    return std::string(scratch_prefix) + std::to_string(site);
}

}  // namespace gpudap::backend::probes
