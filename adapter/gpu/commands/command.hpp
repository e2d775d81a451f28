// This file holds the grammar of the `gpu` commands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/gpu_types.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {

/// The user gives x, and perhaps y and z. What is left out stays as it is.
struct Coordinates {
    std::vector<std::uint32_t> given;

    backend::Dim3 over(backend::Dim3 base) const;
    bool operator==(const Coordinates&) const = default;
};

struct FocusCommand {
    std::optional<std::uint32_t> device;
    std::optional<std::uint32_t> kernel;
    Coordinates block;
    Coordinates thread;
    std::optional<std::uint32_t> warp;
    std::optional<std::uint32_t> lane;

    bool operator==(const FocusCommand&) const = default;
};

enum class Unit : std::uint8_t { thread, warp, block };

std::string_view to_string(Unit unit);
std::optional<Unit> parse_unit(std::string_view word);

struct WalkCommand {
    Unit unit = Unit::thread;
    bool backwards = false;
};

struct GotoCommand {
    FocusCommand thread;
};

struct PinCommand {
    FocusCommand thread;
};

struct UnpinCommand {
    /// With no thread, the command removes all pins.
    std::optional<FocusCommand> thread;
};

enum class ListCommand : std::uint8_t { where, kernels, warps, lanes };

struct AcrossCommand {
    Unit unit = Unit::warp;
    std::string expression;
};

struct BufferName {
    std::string expression;
    /// The count is an expression too. With none, an array or a container is taken whole.
    std::string count;
};

struct FindCommand {
    BufferName buffer;
    std::string condition;
};

struct DumpCommand {
    BufferName buffer;
    std::string file;
    bool overwrites = false;
    /// A buffer with more elements than this is only described.
    std::optional<std::uint64_t> limit;
};

struct WatchCommand {
    BufferName buffer;
    mi::commands::Access access = mi::commands::Access::write;
    std::string condition;
    /// With this, only that element of the buffer is watched.
    std::optional<std::uint64_t> index;
};

struct UnwatchCommand {
    /// With no expression, the command removes all that `gpu watch` has set.
    std::string expression;
};

struct WhyCommand {};

struct HelpCommand {};

using Command =
    std::variant<FocusCommand, WalkCommand, PinCommand, UnpinCommand, ListCommand, AcrossCommand, DumpCommand,
                 FindCommand, HelpCommand, GotoCommand, WhyCommand, WatchCommand, UnwatchCommand>;

/// This gives nothing for text that is not `gpu` and then a word, such as `gpu + 1`. Throws Error for a malformed
/// command.
std::optional<Command> parse_command(std::string_view text);

std::string help_text();

/// This lists the keywords that may follow this start of a line. There is no list if it is no `gpu` command, or if an
/// expression follows.
std::optional<std::vector<std::string>> keywords_after(std::string_view start);

}  // namespace gpudap::gpu
