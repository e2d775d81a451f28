#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "mi/command.hpp"

namespace gpudap::backend {

/// Some GPUs hold printf output in a ring, which overwrites its oldest lines once it is full.
struct PrintfRing {
    /// No ring holds fewer lines than this, unless the program has made it smaller.
    std::size_t fewest_lines = 0;
    std::string_view how_to_enlarge;
};

/// Gives the commands that make a debugger ready for the GPU, and says what it cannot do.
class Setup {
public:
    virtual ~Setup() = default;

    /// Gives only what differs from the debugger's defaults.
    virtual std::vector<mi::Command> settings_for(const GpuOptions& options) = 0;
    /// Gives a line for each of these options that has no effect.
    virtual std::vector<std::string> notices_for(const GpuOptions& /*options*/) const { return {}; }

    /// Whether the link can put probes into this debugger's kernels, or at least read their code.
    virtual bool has_probes() const { return false; }
    /// Gives a clause for a program that has used the GPU and has not started the helper library.
    virtual std::string why_helper_may_not_start() const { return {}; }

    /// Gives nothing if no command is needed.
    virtual std::optional<mi::Command> on_api_error(ApiErrors action) = 0;
    /// Gives a line for the user who turns on stops at API errors, if this version of the debugger lacks them.
    virtual std::string_view api_stop_notice() const { return {}; }

    /// Has a kernel's printf output flushed at each halt. If the command fails, the user should hear the notice.
    virtual std::optional<mi::Command> flush_printf() const { return std::nullopt; }
    virtual std::string_view buffered_printf_notice() const { return {}; }
    virtual std::optional<PrintfRing> printf_ring() const { return std::nullopt; }

    /// Opens a dump of the GPU alone, with the host's if `host_path` is given. Throws Error if the debugger cannot.
    virtual mi::Command open_core(const std::string& path, const std::string& host_path) const = 0;
    /// Gives the cause and the way out, if what the debugger said of a dump shows them.
    virtual std::optional<std::string_view> why_unopened(std::string_view /*said*/) const { return std::nullopt; }
};

}  // namespace gpudap::backend
