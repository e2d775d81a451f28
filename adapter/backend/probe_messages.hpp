// The link that serves probes adds some commands and records of its own to the debugger's. So a recording holds all
// that the adapter has learnt from it, and replays with no helper. docs/probes.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "mi/command.hpp"
#include "mi/frame.hpp"
#include "mi/value.hpp"

namespace gpudap::backend {

/// In a kernel's condition or log message, this tells which launch of that kernel it is, from 1.
inline constexpr std::string_view launch_variable = "$launch";
/// A logpoint only counts the rest of a launch's lines.
inline constexpr std::int32_t most_lines_per_launch = 1000;

struct LogPiece {
    std::string text;
    bool is_expression = false;

    bool operator==(const LogPiece&) const = default;
};

/// A place is a line, or the name of a function.
using BreakpointPlace = std::variant<mi::SourceLine, std::string>;

struct ProbeRequest {
    BreakpointPlace place;
    /// An empty condition always holds.
    std::string condition;
    /// With a message, the probe logs the threads that meet the condition, and does not halt for them.
    std::vector<LogPiece> log_message;
    /// The requests of a run are numbered from 1, and one that changes gets a new number.
    std::size_t id = 0;
    /// A sentence about a logpoint starts with this.
    std::string name;
    /// A request with any of the `monitoring` bits asks for those monitors in all code, and has no place.
    std::uint32_t monitoring = 0;
};

/// These spell MI's values. A field's value must be spelled already.
using Fields = std::initializer_list<std::pair<std::string_view, std::string>>;
std::string spell_fields(Fields fields);
std::string spell_tuple(Fields fields);
std::string spell_list(const std::vector<std::string>& items);
std::string spell_number(std::uint64_t number);
/// This reads what `spell_fields` wrote. Any other text has no fields.
mi::Value fields_in(std::string_view text);
/// This gives 0 for a field that is missing.
std::uint64_t number_in(const mi::Value& tuple, std::string_view field);

std::string spell_request(const ProbeRequest& request);
ProbeRequest read_request(const mi::Value& tuple);

inline constexpr std::string_view probe_command_opening = "-gpu-dap-";
/// The command is `-gpu-dap-ACTION FIELDS`.
mi::Command probe_command(std::string_view action, Fields fields = {});

}  // namespace gpudap::backend
