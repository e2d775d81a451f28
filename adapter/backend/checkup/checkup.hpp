// What `gpu-dap doctor` asks of a machine and a program. All of it blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/discovery.hpp"

namespace gpudap::backend {

struct Check {
    enum class Level : std::uint8_t { fine, warning, problem };

    std::string topic;
    Level level = Level::fine;
    std::string finding;
    /// Empty if it is fine.
    std::string fix;
};
using Checks = std::vector<Check>;

/// What a debugger says of itself, and of a program.
struct DebuggerProbe {
    /// The first line of its banner.
    std::string version;
    bool sees_cuda = false;
    bool sees_rocm = false;
    std::vector<std::string> sources;
    /// Empty if it answered.
    std::string failure;
};
DebuggerProbe probe_debugger(const std::string& path, const std::string& program = {});

struct Version {
    int major = 0;
    int minor = 0;
    auto operator<=>(const Version&) const = default;
};
/// The first "13.2" after the label.
std::optional<Version> version_after(std::string_view text, std::string_view label);

struct Patient {
    SearchPlaces places;
    /// Both may be empty.
    std::string program;
    std::string debugger_path;
    FileKind kind = FileKind::not_elf;
};

/// gdb, the right to trace, and the program's host code.
Checks check_host(const Patient& patient);
/// cuda-gdb, the driver, the GPUs and the program's kernels. Nothing if neither machine nor program has CUDA.
Checks check_cuda(const Patient& patient);
/// The same for rocgdb and HIP.
Checks check_rocm(const Patient& patient);

/// A small file under /proc or /sys, whose size says nothing. Empty if it is missing.
std::string read_system_file(const SearchPlaces& places, const std::string& path);
bool is_wsl(const SearchPlaces& places);

}  // namespace gpudap::backend
