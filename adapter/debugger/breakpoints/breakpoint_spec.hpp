// These types hold what a user can ask of a breakpoint.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/monitor_messages.hpp"
#include "backend/probe_messages.hpp"
#include "mi/commands.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

struct FunctionName {
    std::string name;

    bool operator==(const FunctionName&) const = default;
};

struct CodeAddress {
    std::uint64_t address = 0;

    bool operator==(const CodeAddress&) const = default;
};

struct WatchedData {
    /// The expression names an address, and so means the same in every frame.
    std::string expression;
    mi::commands::Access access = mi::commands::Access::write;

    bool operator==(const WatchedData&) const = default;
};

/// These are elements in the GPU's global or shared memory.
struct WatchedGpuData {
    backend::WatchedRange range;
    /// Shared memory is that of one kernel, which has this whole name.
    std::string kernel;
    /// This is the user's expression for the one element, or for the buffer if there is a shape.
    std::string name;
    std::vector<std::uint64_t> shape;
    /// The type has no typedefs or qualifiers.
    std::string element_type;
    std::uint64_t element_size = 0;
    mi::commands::Access access = mi::commands::Access::write;

    /// A client holds this text. There is no result for any other.
    std::string to_id() const;
    static std::optional<WatchedGpuData> from_id(std::string_view id);
    bool operator==(const WatchedGpuData&) const = default;
};

struct CppException {
    mi::commands::ExceptionEvent event = mi::commands::ExceptionEvent::thrown;
    std::string type_pattern;

    bool operator==(const CppException&) const = default;
};

/// A hit condition chooses the hits that count. The first hit is number 1.
struct HitCondition {
    enum class Test : std::uint8_t { at_least, at_most, exactly, multiple_of };

    Test test = Test::at_least;
    std::uint64_t count = 1;

    /// Empty text admits every hit. Text that no hit could meet throws Error.
    static HitCondition parse(std::string_view text);
    bool admits(std::uint64_t hit) const;
    bool admits_none_after(std::uint64_t hit) const {
        return (test == Test::exactly || test == Test::at_most) && hit >= count;
    }
    bool operator==(const HitCondition&) const = default;
};

using backend::LogPiece;

/// This cuts a message at its `{expressions}`. A doubled or backslashed brace stands for itself, and an unclosed one
/// throws Error.
std::vector<LogPiece> parse_log_message(std::string_view text);

struct BreakpointSpec {
    std::variant<mi::SourceLine, FunctionName, CodeAddress, WatchedData, WatchedGpuData, CppException> place;
    std::string condition;
    /// A breakpoint with a refusal is not made, and this text says why.
    std::string refusal;
    HitCondition hits;
    /// A breakpoint with a message prints it and does not stop.
    std::vector<LogPiece> log_message;

    /// The debugger may stop at a quiet breakpoint when the user should see no stop.
    bool is_quiet() const { return hits != HitCondition{} || !log_message.empty(); }
    bool is_on_code() const { return !is_on_data() && !std::holds_alternative<CppException>(place); }
    bool is_on_data() const {
        return std::holds_alternative<WatchedData>(place) || std::holds_alternative<WatchedGpuData>(place);
    }
    /// An address means nothing in another run.
    bool names_address() const {
        if (const auto* const data = std::get_if<WatchedGpuData>(&place))
            return data->range.buffer == 0 && !data->range.block;
        return std::holds_alternative<CodeAddress>(place) || std::holds_alternative<WatchedData>(place);
    }
    bool operator==(const BreakpointSpec&) const = default;
};

}  // namespace gpudap::debugger
